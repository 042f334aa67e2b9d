source: int-to-float-toward-zero.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 953529587}
  - {name: out0, type: f32, count: 1, output: true, expect: 953529536}
verdict: miscompile
wrong_in: [clang@14..19]
