source: min-of-negations-hang.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 1}
  - {name: in1, type: i32, count: 1, fill: 2}
  - {name: in2, type: i32, count: 1, fill: 3}
  - {name: out0, type: i32, count: 1, output: true, expect: -2}
verdict: compiler-crash
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`max(min(-a, -b), ~c)`'
  effect: The compiler never finishes
