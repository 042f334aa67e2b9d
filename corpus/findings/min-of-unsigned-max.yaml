source: min-of-unsigned-max.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xffffff45}
  - {name: out0, type: u32, count: 1, output: true, expect: 5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`min(2, (int)max(a, 5u)) & 7`'
  effect: The mask is dropped
