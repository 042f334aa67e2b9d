source: flag-times-minus-one.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0}
  - {name: in1, type: u32, count: 1, fill: 0}
  # As bits, since floats that differ only in the sign of zero count as equal.
  - {name: out0, type: u32, count: 1, output: true, expect: 0x80000000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`(a != b ? 1.0f : 0.0f) * -1.0f`'
  effect: It gives 0, not -0
