source: rounding-modes-merged.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: 0}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: in2, type: f32, count: 1, fill: 1}
  - {name: in3, type: f32, count: 1, fill: -0x1p-30}
  - {name: in4, type: f32, count: 1, fill: 0}
  - {name: out0, type: f32, count: 3, fill: 0, output: true, expect: [0x1.000002p0, 0, 0]}
  - {name: n0, type: u32, value: 0}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`__fsub_ru` in one branch and `__fsub_rd` in the other'
  effect: They become one that rounds to the nearest
