source: bit-fields-misaligned.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 5, fill: [1, 2, 300, 4000, 50000]}
  - {name: out, type: i32, count: 1, output: true, expect: 54303}
verdict: miscompile
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: A struct with a bit-field at an odd byte, passed by value
  effect: It is stored to the argument at a misaligned offset
