source: local-sum-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 1}
  - {name: a, type: u32, count: 1, fill: 0}
  - {name: b, type: u32, count: 1, fill: 0}
  - {name: c, type: u32, count: 1, fill: 0}
  - {name: d, type: i32, count: 1, fill: 0}
  - {name: e, type: i64, count: 1, fill: 0}
  - {name: f, type: i64, count: 1, fill: 0}
  - {name: g, type: i32, count: 1, fill: 0}
  - {name: h, type: u32, count: 1, fill: 0}
  - {name: i, type: i16, count: 1, fill: 0}
  - {name: j, type: i32, count: 1, fill: 0}
  - {name: bins, type: u32, count: 1, fill: 0}
  - {name: out_d, type: i32, count: 1, fill: 0}
  - {name: out_e, type: i64, count: 1, fill: 0}
  - {name: out_f, type: i64, count: 1, fill: 0}
  - {name: out_g, type: i32, count: 1, fill: 0}
  - {name: out_h, type: u32, count: 1, fill: 0}
  - {name: out_wide, type: i64, count: 1, output: true, expect: 3}
  - {name: out_sum, type: i64, count: 1, output: true, expect: -2147483648}
  - {name: out_i, type: i16, count: 1, fill: 0}
  - {name: out_j, type: i32, count: 1, fill: 0}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`(long long)(int)(a + 0x7ffffffdu)` after a branch, where `a` is also widened'
  effect: The sum does not wrap
