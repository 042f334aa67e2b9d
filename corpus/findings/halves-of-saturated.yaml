source: halves-of-saturated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: 0.81152344}
  - {name: out0, type: u32, count: 1, output: true, expect: 0x3f4f4000}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`abs.f16x2` of the bits of `__saturatef(x)`'
  effect: The lower half keeps its sign
