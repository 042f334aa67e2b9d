source: negated-flag-to-float.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: 0}
  - {name: out, type: f64, count: 1, output: true, expect: -1}
verdict: miscompile
bug:
  stage: clang
  versions: 16..19
  fixed_in: 22
  reduced: '`(double)(float)-(p & q)`, for two flags'
  effect: It gives 1, not -1
