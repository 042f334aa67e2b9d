source: neg16-not-wrapped.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u16, count: 1, fill: 0x8000}
  - {name: out, type: i32, count: 1, output: true, expect: -32768}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`(int)(short)-a`, where `a` is an `unsigned short`'
  effect: -32768 comes out as 32768
