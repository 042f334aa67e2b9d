source: local-pointer-taken-as-global.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [0, 1]}
  - {name: out, type: u16, count: 1, output: true, expect: 7}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: An array in a struct holds pointers to a device variable and to a local
  effect: The local is read with `ld.global`
