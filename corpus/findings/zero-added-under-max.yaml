source: zero-added-under-max.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: 8}
  - {name: in1, type: f32, count: 1, fill: -0.0}
  - {name: out0, type: i32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm-compute_100
  versions: 13.4..
  reduced: '`a * fmaxf(b + 0.0f, -8.0f)`'
  effect: The addition is dropped, so -0 stays negative
