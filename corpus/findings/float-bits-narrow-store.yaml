source: float-bits-narrow-store.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: out0, type: i8, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: Storing the low byte of a half's bits
  effect: Its value is converted, even at -O0
  even_unoptimised: true
