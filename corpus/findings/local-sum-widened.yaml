source: local-sum-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: -2147483648}
  - {name: index, type: u32, count: 1, fill: 2}
  - {name: wide, type: u64, count: 1, fill: 0}
  - {name: limit, type: i32, count: 1, fill: 0}
  - {name: a, type: u32, count: 4, fill: 0}
  - {name: b, type: u32, count: 1, fill: 0}
  - {name: c, type: i64, count: 1, fill: 0}
  - {name: d, type: u32, count: 1, fill: 0}
  - {name: e, type: u32, count: 1, fill: 0}
  - {name: other, type: u64, count: 1, fill: 2}
  - {name: mask, type: i64, count: 1, fill: 7}
  - {name: out_a, type: u32, count: 4, fill: 0}
  - {name: out_sum, type: u64, count: 1, output: true, expect: 0x40000000}
  - {name: out_b, type: u32, count: 1, fill: 0}
  - {name: out_c, type: i64, count: 1, fill: 0}
  - {name: out_d, type: u32, count: 1, fill: 0}
  - {name: out_e, type: u32, count: 1, fill: 0}
  - {name: out_long, type: u64, count: 1, fill: 0}
  - {name: out_word, type: i32, count: 1, fill: 0}
verdict: miscompile
bug:
  stage: nvvm
  versions: 13.0..
  reduced: '`(long long)(int)(a - 0x40000000u)`, where `(long long)a` is at hand'
  effect: The sum does not wrap
