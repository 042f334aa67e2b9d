source: packed-add-narrowed.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u32, count: 32, fill: [0, 41, 0x7fff, 0x1234ffff]}
  - {name: out, type: i32, count: 32, fill: 0, output: true}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: '`(short)__vadd2(a, 1)`'
  effect: The constant is not added
