source: int-to-float-toward-zero.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 953529587}
  - {name: out0, type: f32, count: 1, output: true, expect: 953529536}
verdict: miscompile
bug:
  stage: clang
  versions: 14..19
  fixed_in: 22
  reduced: '`__int2float_rz(a)`'
  effect: It rounds to the nearest
