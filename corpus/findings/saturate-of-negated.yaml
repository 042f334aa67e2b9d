source: saturate-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 1}
  - {name: out, type: i16, count: 1, output: true, expect: 32767}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cvt.sat.s16.u32(sub.u32(0, a))`'
  effect: The difference is saturated as if it were negative
