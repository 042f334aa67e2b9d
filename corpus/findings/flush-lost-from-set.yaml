source: flush-lost-from-set.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 2, fill: [0, 1e-40]}
  - {name: out, type: u32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`set.lt.ftz.u32.f32(a, b) != 0`'
  effect: Denormals are not flushed
