source: bit-fields-by-value-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 6}
  - {name: in1, type: u32, count: 1, fill: 6}
  - {name: in2, type: i32, count: 1, fill: 0}
  - {name: out0, type: i32, count: 1, output: true, expect: 0}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14
  fixed_in: 16
  reduced: An aligned struct of bit-fields, passed by value
  effect: clang crashes
