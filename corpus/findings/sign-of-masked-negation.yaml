source: sign-of-masked-negation.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f64, count: 1, fill: 1}
  - {name: in1, type: i64, count: 1, fill: -1}
  - {name: out0, type: f64, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm-compute_100
  versions: 13.1..
  reduced: '`copysign(a, -d)`, where a mask keeps the bits of `d` from being a NaN'
  effect: The mask is dropped, and `neg.f64` does not turn the sign of the NaN
