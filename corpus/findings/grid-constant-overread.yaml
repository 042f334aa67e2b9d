source: grid-constant-overread.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: 4}
  - {name: out, type: u8, count: 1, output: true, expect: 4}
  - name: p
    fields:
      - {name: first, type: u32, value: 0}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`s = S{p.first, …}`, where `p` is `__grid_constant__`'
  effect: The other members are read from past the parameter. Up to 12.2 the compiler crashes
