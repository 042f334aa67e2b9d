source: shift-by-cnot.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u16, count: 1, output: true, expect: 2}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`shl.b16(a, cnot(b))`'
  effect: The count is lost. From 13.1 on, ptxas mostly crashes instead
