source: store-in-virtual-call-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f64, count: 1, fill: 8}
  - {name: in1, type: f32, count: 1, fill: 1}
  - {name: in2, type: f32, count: 1, fill: 1}
  - {name: in3, type: f32, count: 1, fill: 1}
  - {name: in4, type: f32, count: 1, fill: 8}
  - {name: in5, type: i32, count: 1, fill: 8}
  - {name: in6, type: i8, count: 1, fill: -7}
  - {name: in7, type: i8, count: 1, fill: 8}
  - {name: in8, type: i8, count: 1, fill: 1}
  - {name: in9, type: u32, count: 1, fill: 1}
  - {name: in10, type: u32, count: 1, fill: 0}
  - {name: in11, type: u32, count: 1, fill: 2}
  - {name: in12, type: u32, count: 1, fill: 1}
  - {name: in13, type: i8, count: 1, fill: 1}
  - {name: in14, type: f32, count: 1, fill: 1}
  - {name: in15, type: u16, count: 1, fill: 1}
  - {name: out0, type: f64, count: 1, output: true, expect: 9}
  - {name: out1, type: f32, count: 1, output: true, expect: 1}
  - {name: out2, type: u16, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 13.1..
  reduced: 'A virtual method sets a member of a local object, which a second virtual method then copies'
  effect: The member keeps its earlier value
