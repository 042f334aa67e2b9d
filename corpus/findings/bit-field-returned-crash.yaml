source: bit-field-returned-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: 5}
  - {name: out, type: i32, count: 1, output: true, expect: 5}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14
  fixed_in: 16
  reduced: A function returns a struct with a bit-field of three bytes
  effect: clang crashes
  seen_on_gpu: false
