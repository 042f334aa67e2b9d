source: relu-compared-with-operand.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 7}
  - {name: in1, type: i32, count: 1, fill: 1}
  - {name: in2, type: i32, count: 1, fill: 7}
  - {name: out0, type: u32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`__viaddmax_s32_relu(a, b, c) == c`'
  effect: True where it should be false
