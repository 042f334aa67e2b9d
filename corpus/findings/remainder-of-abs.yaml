source: remainder-of-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 0x80000000}
  - {name: divisor, type: i32, count: 1, fill: 5}
  - {name: out, type: i32, count: 1, output: true, expect: -3}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: '`(int)(a >> 31 ? 0u - a : a) % b`, where `a` is unsigned'
  effect: The sign is lost for 2³¹
