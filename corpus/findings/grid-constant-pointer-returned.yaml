source: grid-constant-pointer-returned.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: u16, count: 1, output: true, expect: 7}
  - name: s
    fields:
      - {name: m, type: u16, value: 7}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: A function that is not inlined returns the address of a `__grid_constant__` parameter
  effect: The address is never made generic
