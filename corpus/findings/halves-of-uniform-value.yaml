source: halves-of-uniform-value.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 1}
  - {name: in1, type: i32, count: 1, fill: 1}
  - {name: in2, type: i32, count: 1, fill: 0}
  - {name: in3, type: i32, count: 1, fill: 0}
  - {name: out0, type: i32, count: 1, fill: -1515870811, output: true, expect: 1}
  - {name: out1, type: i32, count: 1, fill: -1515870811, output: true, expect: -5}
  - {name: out2, type: i32, count: 1, fill: -1515870811, output: true, expect: 1}
  - {name: out3, type: i32, count: 1, fill: -1515870811, output: true, expect: 0}
  - {name: out4, type: u32, count: 1, fill: 0xa5a5a5a5, output: true, expect: 4294967293}
  - {name: out5, type: i32, count: 1, fill: -1515870811, output: true, expect: 16843009}
  - {name: n0, type: i32, value: -5}
  - {name: n1, type: i32, value: 0}
  - {name: n2, type: i32, value: -3}
  - {name: n3, type: u32, value: 0}
  - {name: n4, type: u32, value: 0}
  - {name: n5, type: u32, value: 8}
  - {name: n6, type: u32, value: 0xa5a5a5a5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`mov.b32 {l, h}` of a value that a loop makes from parameters'
  effect: The upper half comes from a register that is never set
