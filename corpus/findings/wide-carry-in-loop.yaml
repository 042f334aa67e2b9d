source: wide-carry-in-loop.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 0x1cd86c3a}
  - {name: in1, type: u64, count: 1, fill: 0}
  - {name: out0, type: i64, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: A 128-bit multiply-add in a loop
  effect: A carry is lost
