source: wide-difference-in-loop.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: [2147483647, -5]}
  - {name: out, type: i64, count: 1, fill: 0, output: true, expect: 8589934608}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`v += (long long)a - (long long)b` in a loop of four turns'
  effect: The difference is taken in 32 bits
