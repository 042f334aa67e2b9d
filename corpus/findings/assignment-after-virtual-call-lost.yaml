source: assignment-after-virtual-call-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 7}
  - {name: out, type: u32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 13.0..
  reduced: A local object is assigned to, and then read through a pointer that its virtual method returned in a struct
  effect: The assignment is dropped
