source: byte-parameter-in-sad.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i16, count: 2, fill: [1, 1]}
  - {name: out, type: i16, count: 1, output: true, expect: -6}
  - {name: n, type: i8, value: -6}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`sad.s16(a, b, n)`, where `n` is a `signed char` parameter'
  effect: '`n` loses its sign'
