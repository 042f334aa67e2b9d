source: char-argument-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xfffffffc}
  - {name: out0, type: u32, count: 1, output: true, expect: 65532}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.4
  fixed_in: 13.5
  reduced: '`(unsigned short)(signed char)a` in a function that is not inlined'
  effect: The sign spreads past 16 bits
