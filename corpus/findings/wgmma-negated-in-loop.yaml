source: wgmma-negated-in-loop.ptx
kernel: k
grid: 1
block: 128
args:
  - {name: in, type: u32, count: 3, fill: 0x3c003c00}
  - {name: out, type: f32, count: 128, output: true, expect: -48}
# The interpreter lacks wgmma, so `check` cannot prove whose fault the difference is.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..
  reduced: 'The `wgmma` of wgmma-negated-as-integers, twice in a loop that ends between the two'
  effect: The registers of one are negated as integers
