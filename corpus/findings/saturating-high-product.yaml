source: saturating-high-product.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 0xc793825073d80690}
  - {name: in1, type: i32, count: 1, fill: 1}
  - {name: in2, type: i32, count: 1, fill: 0x73d80690}
  - {name: out0, type: u64, count: 1, output: true, expect: 0xfbff4e816703178f}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`mad.hi.sat(a, a, b)` beside `mad.wide.u32(a, a, c)`'
  effect: The sum is wrong
