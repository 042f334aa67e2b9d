source: argument-copied-whole.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 5, fill: [11, 12, 13, 14, 15]}
  - {name: out, type: u32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`S{arg.first, 1}` in a function that is not inlined, where `arg` is a large struct that is passed by value'
  effect: All of `arg` is copied, and the other members' values are lost
  workaround: Pass the struct by reference
