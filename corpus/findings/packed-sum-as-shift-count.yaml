source: packed-sum-as-shift-count.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 0x00ff0000}
  - {name: b, type: u8, count: 1, fill: 1}
  - {name: out, type: i16, count: 1, fill: 8, output: true, expect: 8}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`shr.s16(a, __vadd2(b, c) >> 24)`, where `c` is a byte'
  effect: The upper lane of `b` is added to the lower lane of `c`
