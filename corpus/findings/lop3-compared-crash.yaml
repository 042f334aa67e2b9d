source: lop3-compared-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 1}
verdict: compiler-crash
bug:
  stage: ptxas
  versions: 12.2..
  reduced: '`if (lop3(a, b, a))`'
  effect: ptxas crashes
