source: prmt-sign-masked.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xfffffffd}
  - {name: in1, type: u32, count: 1, fill: 7}
  - {name: out0, type: u32, count: 1, output: true, expect: 255}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`prmt(a, b, 0xc2ea) & 0xff`'
  effect: The sign comes from the wrong operand
