source: saturate-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0x80000000}
  - {name: out0, type: i32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cvt.sat.u8(-a)`'
  effect: '`-INT_MIN` does not wrap'
