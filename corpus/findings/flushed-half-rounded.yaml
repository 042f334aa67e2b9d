source: flushed-half-rounded.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u16, count: 1, fill: 0xba00}
  - {name: out, type: i32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cvt.rzi.s32.f16` of `neg.ftz.f16` or `abs.ftz.f16`'
  effect: It rounds to the nearest
