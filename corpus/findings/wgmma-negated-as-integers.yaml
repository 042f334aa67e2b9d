source: wgmma-negated-as-integers.ptx
kernel: k
grid: 1
block: 128
args:
  - {name: in, type: u32, count: 3, fill: 0x3c003c00}
  - {name: out, type: f32, count: 128, output: true, expect: -16}
# The interpreter lacks wgmma, so `check` cannot prove whose fault the difference is.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`wgmma` with a scale of -1 for A, which is in registers of which one is a constant'
  effect: The registers are negated as integers
