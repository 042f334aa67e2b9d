source: counter-wraps-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i64, count: 1, fill: 0}
  - {name: out0, type: i64, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`(long long)i < a`, where `i` wraps in unsigned arithmetic'
  effect: The widened `i` does not wrap
