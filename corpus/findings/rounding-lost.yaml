source: rounding-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: 50.872673}
  - {name: out0, type: u32, count: 1, output: true, expect: 51}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`__float2uint_rz(__uint2float_rd(__float2uint_ru(x)))`'
  effect: It truncates
