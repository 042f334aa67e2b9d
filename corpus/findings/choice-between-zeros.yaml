source: choice-between-zeros.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 1, fill: 0}
  - {name: out, type: u32, count: 1, output: true, expect: 0x80000000}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`-0.0f < a ? a : -0.0f`'
  effect: It becomes a maximum, which gives 0 for 0
