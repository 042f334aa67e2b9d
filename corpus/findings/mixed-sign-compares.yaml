source: mixed-sign-compares.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 1}
  - {name: in1, type: i32, count: 1, fill: -3}
  - {name: in2, type: u64, count: 1, fill: 0xffffffffffffffff}
  - {name: in3, type: u64, count: 1, fill: 0}
  - {name: in4, type: u64, count: 1, fill: 1}
  - {name: out0, type: u64, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.6..13.3
  fixed_in: 13.4
  reduced: '`(unsigned)a >= (unsigned)b ? c : a >= b ? d : e`'
  effect: The signed comparison takes the unsigned one's answer
