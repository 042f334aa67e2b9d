source: lop3-repeated-operand.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0xfffffe00}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`a ^ lop3(b, a, a)`'
  effect: The joined table is wrong
