source: int128-to-float-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i64, fill: [3, 5]}
  - {name: out, type: f32, count: 1, output: true, expect: 15}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14..
  reduced: An `__int128` is converted to `float`
  effect: clang crashes
  found_by_fuzz: false
