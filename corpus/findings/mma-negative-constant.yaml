source: mma-negative-constant.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u32, count: 2, fill: 0x3c004000}
  - {name: out, type: u32, count: 32, output: true, expect: 0x40800000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`mma.m16n8k8` on `f16` or `bf16`, where B is a constant whose upper half is negative'
  effect: The lower half changes its sign
