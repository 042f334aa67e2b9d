source: fmod-binning.cu
kernel: k
grid: 1
block: 32
args:
  - {name: x, type: f32, count: 32, fill: [0.75, 0.3, 123.456, -0.9]}
  - {name: offset, type: f32, count: 32, fill: 0, output: true, expect: [0x1.458p-26, 0x1.4fp-26, 0x1.275p-18, -0x1.4f81d8p-17]}
  - {name: cell, type: f32, value: 1.0e-5}
verdict: miscompile
bug:
  stage: clang
  versions: 14..
  reduced: '`__builtin_fmodf(x, y)`'
  effect: The remainder is not exact
  found_by_fuzz: false
