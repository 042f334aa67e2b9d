source: atomic-sub-of-top-bit.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, fill: 0x80000005, output: true, expect: 5}
verdict: miscompile
bug:
  stage: headers
  versions: 12.0..
  reduced: '`atomicSub(p, a << 31)`, unsigned'
  effect: Nothing is subtracted, since the header negates the operand as an `int`
  workaround: Write `atomicAdd(p, 0u - v)`
