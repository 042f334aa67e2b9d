source: loop-with-negative-bound.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u32, count: 32, fill: [0x22b858c, 3, 0x4805e618, 0, 0x49c92287, 6, 0x800001, 2, 0x80ff8f81, 1, 4, 0x3ba82c92, 0x95fa28d5, 2, 0xfffffffe, 0x285d8001, 0xa53d356, 239, 105, 256, 152, 4, 0xd90ddbf1, 0xb3a83540, 0xfffffff8, 0x8001, 0xff000000, 261, 0xd0801307, 0xffffffe3, 0x19073, 0xfc000001]}
  - {name: in1, type: u32, count: 32, fill: [1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0]}
  - {name: in2, type: u32, count: 32, fill: 0}
  - {name: in3, type: u32, count: 32, fill: [0, 5, 4, 6, 2, 2, 0, 2, 3, 0, 0, 7, 0, 4, 0, 3, 0, 3, 0, 5, 7, 2, 2, 3, 1, 0, 6, 4, 5, 0, 0, 2]}
  - {name: in4, type: u64, count: 32, fill: [0, 0x7ffffffe80000000, 0xd7680001000008b4, 0x400000000000000, 0x4a5e3beefbb3da00, 0x86d580010e8a4d40, 0, 170, 0, 0, 0, 0x9affffffffffff53, 0, 0x906104160048640, 0, 0, 0, 0xa981a866070882, 0, 0, 416, 175, 0, 0, 0, 0, 0, 0x2993a3a448472f86, 0, 0, 0, 0]}
  - {name: out0, type: u64, count: 32, fill: 0xa5a5a5a5a5a5a5a5, output: true, expect: [0xa5a5a5a5a5a5a5a5, 0x7ffffffe80000000, 0xd7680001000008b4, 0x400000000000000, 0x4a5e3beefbb3da00, 0x86d580010e8a4d40, 0xa5a5a5a5a5a5a5a5, 170, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0x9affffffffffff53, 0xa5a5a5a5a5a5a5a5, 0x906104160048640, 0xa5a5a5a5a5a5a5a5, 0, 0xa5a5a5a5a5a5a5a5, 0xa981a866070882, 0xa5a5a5a5a5a5a5a5, 0, 416, 175, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0x2993a3a448472f86, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5, 0xa5a5a5a5a5a5a5a5]}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`if ((int)i > n) continue;` in a counted loop'
  effect: A negative `n` is taken as unsigned
