source: neg16-not-wrapped.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i16, count: 1, fill: -32768}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xffff8000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`(unsigned)neg.s16(a)`'
  effect: '-32768 does not wrap'
