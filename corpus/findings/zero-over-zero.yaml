source: zero-over-zero.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: 1}
  - {name: in1, type: i32, count: 1, fill: 0}
  - {name: in2, type: f32, count: 1, fill: 2}
  - {name: out0, type: f32, count: 1, output: true, expect: nan}
verdict: miscompile
bug:
  stage: nvvm-compute_100
  versions: 13.4..
  reduced: '`(a + 0.0f / (float)b) * c`'
  effect: The quotient is 0 where it should be a NaN
