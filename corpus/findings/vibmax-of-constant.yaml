source: vibmax-of-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 5}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`__vibmax_u16x2(constant, a, &hi, &lo)`, or `__vimax_s32_relu(a, b) == b`'
  effect: The predicates are wrong
