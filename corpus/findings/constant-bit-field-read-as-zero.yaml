source: constant-bit-field-read-as-zero.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 7, fill: [11, 12, 13, 14, 15, 16, 1]}
  - {name: out, type: u32, count: 2, output: true, expect: [1, 1]}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.3..
  reduced: A bit-field that is initialised with a constant, in an array of structs that also has a variable index
  effect: It is read as 0
