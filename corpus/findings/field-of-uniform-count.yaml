source: field-of-uniform-count.cu
kernel: k
grid: 1
block: 2
args:
  - {name: in0, type: u32, count: 2, fill: [1, 0]}
  - {name: in1, type: u32, count: 2, fill: [2524445793, 320144952]}
  - {name: in2, type: u32, count: 2, fill: 62580}
  - {name: in3, type: u32, count: 2, fill: 4294901760}
  - {name: in4, type: u32, count: 2, fill: 2}
  - {name: in5, type: u32, count: 2, fill: 16}
  - {name: in6, type: u32, count: 2, fill: 4294901761}
  - {name: in7, type: u32, count: 2, fill: [4, 2]}
  - {name: in8, type: u64, count: 2, fill: 2147418113}
  - {name: out0, type: u64, count: 2, fill: 11936128518282651045, output: true, expect: 2147418113}
  - {name: out1, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: [0, 1]}
  - {name: out2, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: 1}
  - {name: out3, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: 1}
  - {name: out4, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: 1}
  - {name: out5, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: 1}
  - {name: out6, type: u32, count: 2, fill: 0xa5a5a5a5, output: true, expect: 4294967295}
  - {name: n0, type: u32, value: 1}
  - {name: n1, type: u32, value: 1}
  - {name: n2, type: u32, value: 0}
  - {name: n3, type: u32, value: 0xa5a5a5a5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`bfe` of a parameter, at a position that differs between threads'
  effect: All threads use the same position
