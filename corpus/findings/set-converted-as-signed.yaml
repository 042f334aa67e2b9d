source: set-converted-as-signed.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 2, fill: [1, 2]}
  - {name: out, type: i32, count: 1, output: true, expect: 2147483647}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`__float2int_rz((float)set.lt.u32(a, b))`'
  effect: All ones is taken as -1, and both conversions are dropped
