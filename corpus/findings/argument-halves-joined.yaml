source: argument-halves-joined.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [1, 2]}
  - {name: out, type: u32, count: 1, output: true, expect: 0x20001}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`p.low | p.high << 16` in a function that is not inlined, where the struct `p` is passed by value'
  effect: Both halves come from `low`
