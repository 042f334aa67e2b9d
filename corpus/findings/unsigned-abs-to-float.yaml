source: unsigned-abs-to-float.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 0x80000000}
  - {name: out, type: f32, count: 1, output: true, expect: 2147483648}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`(float)(a >> 31 ? 0u - a : a)`, unsigned'
  effect: 2³¹ comes out negative
