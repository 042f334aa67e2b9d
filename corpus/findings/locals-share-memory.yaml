source: locals-share-memory.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 10, fill: [1, 2, 3, 4, 0, 6, 7, 8, 3, 3]}
  - {name: out, type: i32, count: 3, fill: 0, output: true, expect: [4, 8, 0]}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: Two local structs with arrays, after inlined calls that take such a struct by value
  effect: Both get the same place in local memory
