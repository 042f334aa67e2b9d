source: negated-abs-compared.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: 1}
  - {name: out, type: u32, count: 1, fill: 0, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`-abs(a) > -3`'
  effect: It is taken to be always false
