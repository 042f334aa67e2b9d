source: rotation-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 1}
  - {name: out0, type: u64, count: 1, output: true, expect: 0xfc00000000000000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`(-a << 58) + (a >> 6)` in 64 bits'
  effect: The negation is lost
