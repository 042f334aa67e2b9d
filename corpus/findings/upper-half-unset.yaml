source: upper-half-unset.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u32, count: 32, fill: 0x3c003c00}
  - {name: in1, type: u16, count: 32, fill: 0x3c00}
  - {name: out0, type: u32, count: 32, output: true, expect: 0x3c00}
  - {name: n0, type: u32, value: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`fma.f16x2` of a half that is widened to 32 bits'
  effect: The upper lane comes from a register that is never set
