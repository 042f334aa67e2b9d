source: constant-tie-misrounded.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: f32, count: 1, output: true, expect: 71833984}
verdict: miscompile
bug:
  stage: ptxas
  versions: 13.5..
  reduced: '`__fsub_rn(71833992.0f, 12.0f)`'
  effect: The tie is not rounded to even. 12.0 to 12.9 have it too
