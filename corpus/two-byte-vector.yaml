source: two-byte-vector.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 256, fill: [0x2211]}
  - {name: out, type: u64, count: 256, fill: 0, output: true}
verdict: compiler-crash
bug:
  stage: clang
  versions: 19
  fixed_in: 22
  reduced: A vector of two bytes, passed to a function that is not inlined
  effect: clang crashes
  found_by_fuzz: false
