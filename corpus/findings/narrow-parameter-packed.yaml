source: narrow-parameter-packed.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u32, count: 32, fill: 0x9d5418be}
  - {name: in1, type: u32, count: 32, fill: 0xffff0000}
  - {name: in2, type: u32, count: 32, fill: 0}
  - {name: out0, type: u32, count: 32, output: true, expect: 0xffff0000}
  - {name: n0, type: u16, value: 0}
  - {name: n1, type: i8, value: 4}
  - {name: n2, type: i8, value: -91}
verdict: miscompile
