source: unused-reduction-diverges.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u64, count: 32, fill: 1}
  - {name: in1, type: u32, count: 32, fill: 3}
  - {name: in2, type: u32, count: 32, fill: [0xf, 0xf, 0xf, 0xf, 0xf0, 0xf0, 0xf0, 0xf0, 0xf00, 0xf00, 0xf00, 0xf00, 0xf000, 0xf000, 0xf000, 0xf000, 0xf0000, 0xf0000, 0xf0000, 0xf0000, 0xf00000, 0xf00000, 0xf00000, 0xf00000, 0xf000000, 0xf000000, 0xf000000, 0xf000000, 0xf0000000, 0xf0000000, 0xf0000000, 0xf0000000]}
  - {name: in3, type: i32, count: 32, fill: 1}
  - {name: in4, type: i32, count: 32, fill: 1}
  - {name: in5, type: u32, count: 32, fill: 5}
  - {name: in6, type: u32, count: 32, fill: 4}
  - {name: in7, type: u32, count: 32, fill: [0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000, 0xffff0000]}
  - {name: in8, type: u32, count: 32, fill: 0}
  - {name: in9, type: u32, count: 32, fill: 0}
  - {name: out0, type: i32, count: 32, output: true, expect: 1}
  - {name: out1, type: u32, count: 32, output: true, expect: 0}
  - {name: out2, type: u64, count: 32, output: true, expect: 1}
  - {name: out3, type: u32, count: 32, output: true, expect: 5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.6..
  reduced: An unused `__reduce_max_sync` under partial masks, then a full shuffle
  effect: The warp is not joined again
