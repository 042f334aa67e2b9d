source: clamp-of-nan.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: inf}
  - {name: out0, type: f32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`fmaxf(fminf(x - x, 1.0f), 0.0f)`'
  effect: A NaN gives 0, not 1
