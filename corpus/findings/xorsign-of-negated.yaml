source: xorsign-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [0x3c003c00, 0x40004000]}
  - {name: out, type: u32, count: 1, output: true, expect: 0x40004000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.5..13.3
  fixed_in: 13.4
  reduced: '`max.xorsign.abs.f16x2(-a, -b)`, or the same with `abs`'
  effect: The first operand keeps the sign of `a`
