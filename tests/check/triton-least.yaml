# Triton 3.9 made the PTX, for sm_90, from
#   i = tl.program_id(0) * 128 + tl.arange(0, 128)
#   tl.store(out + i, tl.minimum(tl.minimum(-n, tl.load(a + i)), tl.load(b + i)))
source: triton-least.ptx
kernel: least
grid: 1
block: 128
args:
  - {name: a, type: i32, count: 128, fill: [5, -100, 50, 0]}
  - {name: b, type: i32, count: 128, fill: [9, 9, 60, -40]}
  - {name: out, type: i32, count: 128, expect: [-37, -100, -37, -40]}
  - {name: n, type: i32, value: 37}
  - {name: global_scratch, type: u64, value: 0}
  - {name: profile_scratch, type: u64, value: 0}
