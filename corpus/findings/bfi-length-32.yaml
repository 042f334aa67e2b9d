source: bfi-length-32.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u32, count: 1, output: true, expect: 64}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`bfi(a, b, 6, 32)`'
  effect: Nothing is inserted
