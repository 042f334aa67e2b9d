source: shift-by-cnot-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 0}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
verdict: compiler-crash
bug:
  stage: ptxas
  versions: 13.1..
  reduced: '`shl.b16(a, cnot(b))`'
  effect: ptxas crashes
