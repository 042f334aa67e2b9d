source: dp2a-of-shifted.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 3, fill: [1, 1, 0]}
  - {name: out, type: u32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 13.4..
  reduced: '`__dp2a_hi(a, b << 16, c)`'
  effect: The shift is dropped
