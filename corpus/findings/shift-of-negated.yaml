source: shift-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i64, count: 1, fill: 1}
  - {name: in1, type: i64, count: 1, fill: -3}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`(v >> 1) - v`, where `v` is a negation'
  effect: The shift comes before the negation
