source: unsigned-widened-with-sign.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 0xfffffffd}
  - {name: out, type: u64, count: 1, output: true, expect: 0x1fffffffa}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cvt.s64.u32(a) << 1`'
  effect: The sign is extended
