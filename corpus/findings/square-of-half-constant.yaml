source: square-of-half-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 0x3c00}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.5..13.3
  fixed_in: 13.4
  reduced: '`fma.relu.f16x2(v, v, a)`, where one lane of `v` is a constant'
  effect: That lane gives 0
