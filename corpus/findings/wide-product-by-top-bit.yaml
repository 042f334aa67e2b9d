source: wide-product-by-top-bit.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: i64, count: 1, output: true, expect: 0x180000000}
  - {name: a, type: i32, value: 1}
  - {name: b, type: i32, value: 2}
verdict: miscompile
bug:
  stage: clang
  versions: 14
  fixed_in: 16
  reduced: '`(long long)a * 0x80000000`'
  effect: The constant is taken as negative
