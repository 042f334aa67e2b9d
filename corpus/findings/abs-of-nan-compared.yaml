source: abs-of-nan-compared.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: -inf}
  - {name: out0, type: i32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`fabsf(x - x) >= -3.0f`'
  effect: True for a NaN
