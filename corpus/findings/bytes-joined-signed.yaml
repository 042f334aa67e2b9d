source: bytes-joined-signed.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0}
  - {name: in1, type: i32, count: 1, fill: 1}
  - {name: in2, type: u32, count: 1, fill: 1}
  - {name: in3, type: i32, count: 1, fill: 1}
  - {name: in4, type: u32, count: 1, fill: 2}
  - {name: in5, type: i32, count: 1, fill: 1}
  - {name: in6, type: u32, count: 1, fill: 3}
  - {name: in7, type: i32, count: 1, fill: 1}
  - {name: in8, type: u32, count: 1, fill: 4}
  - {name: in9, type: i32, count: 1, fill: 1}
  - {name: in10, type: u32, count: 1, fill: 5}
  - {name: in11, type: i32, count: 1, fill: 1}
  - {name: in12, type: u32, count: 1, fill: 6}
  - {name: in13, type: i32, count: 1, fill: 1}
  - {name: in14, type: u32, count: 1, fill: 7}
  - {name: in15, type: i32, count: 1, fill: 1}
  - {name: in16, type: i32, count: 1, fill: 11}
  - {name: in17, type: u8, count: 1, fill: 254}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xfe00}
  - {name: out1, type: i32, count: 1, output: true, expect: -512}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`v = b[10] | b[11] << 8` from a local array, and `(short)v`'
  effect: '`v` is sign-extended too'
