source: sign-mask-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i64, fill: [-3]}
  - {name: out, type: u64, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: '`(unsigned long long)(unsigned)(a >> 63)`, for a `long long`'
  effect: Only the lowest bit has the sign
