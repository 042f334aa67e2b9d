source: half-conversion-skipped.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 0x7c00}
  - {name: out0, type: i32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: A half from the low bits of a float that came from a half
  effect: The first half is used
