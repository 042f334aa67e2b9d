source: wgmma-repeated-upper-word.ptx
kernel: k
grid: 1
block: 128
args:
  - {name: in, type: u32, count: 4, fill: [0x78007800, 0x80000000, 0x3c003c00, 0x3c003c00]}
  - {name: out, type: f32, count: 128, output: true, expect: 16}
# The interpreter lacks wgmma, so `check` cannot prove whose fault the difference is.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`wgmma` with the upper word of a `mul.wide` in two registers of A'
  effect: They get the lower word
