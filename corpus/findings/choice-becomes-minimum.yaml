source: choice-becomes-minimum.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 1, fill: -0.0}
  - {name: out, type: u32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: clang
  versions: 14..
  reduced: '`a < 0.0f ? a : 0.0f`'
  effect: It becomes a minimum, so -0 stays negative
