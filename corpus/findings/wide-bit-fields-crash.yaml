source: wide-bit-fields-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, fill: [5, 7]}
  - {name: out, type: u32, count: 1, output: true, expect: 7}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: A struct with 9 to 13 bytes of adjacent bit-fields, passed by value
  effect: clang crashes
