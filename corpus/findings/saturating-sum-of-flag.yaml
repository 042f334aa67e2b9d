source: saturating-sum-of-flag.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: in2, type: i32, count: 1, fill: 1}
  - {name: in3, type: i32, count: 1, fill: 1}
  - {name: out0, type: i32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`f + a < f ? -1 : f + a`, unsigned, where the flag `f` is always 0'
  effect: It always saturates
