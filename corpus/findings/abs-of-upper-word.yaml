source: abs-of-upper-word.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u64, count: 1, fill: 0x8000000000000001}
  - {name: out, type: i64, count: 1, output: true, expect: 0x7fffffffffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 13.1..
  reduced: The sign of a 64-bit absolute value
  effect: It comes from the upper word alone, so -2⁶³ + 1 stays negative
