source: set-with-false-predicate.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i64, count: 1, fill: 4}
  - {name: in1, type: i64, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`(float)set.ge.or(a, b, !false) != 1.0f`'
  effect: True is taken as 1, not all ones
