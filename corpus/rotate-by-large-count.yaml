source: rotate-by-large-count.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 32, fill: 0x0123456789abcdef}
  - {name: count, type: u32, count: 32, fill: [4, 68, 128, 136]}
  - {name: out, type: u64, count: 32, fill: 0, output: true, expect: [0x123456789abcdef0, 0x123456789abcdef0, 0x0123456789abcdef, 0x23456789abcdef01]}
verdict: miscompile
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: A 64-bit rotation by a variable
  effect: Wrong for counts of 64 and up
