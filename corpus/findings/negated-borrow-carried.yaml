source: negated-borrow-carried.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xfffffffd}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: in2, type: u32, count: 1, fill: 0}
  - {name: in3, type: u32, count: 1, fill: 0}
  - {name: in4, type: u32, count: 1, fill: 1}
  - {name: in5, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xfffffffc}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`addc(a, b, c, -subc(d, e, f, d))`'
  effect: Off by two
