source: negated-zero-as-index.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u64, count: 2, fill: [5, 7]}
  - {name: out, type: u64, count: 1, output: true, expect: 7}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`b + ((0 - (a & 0)) << 2)` in 64 bits, in PTX'
  effect: The upper word is one too small
