source: byte-converted-as-signed.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: -3}
  - {name: out, type: f64, count: 1, output: true, expect: 4294967293}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`(double)(unsigned)(signed char)a` in a function that is not inlined'
  effect: The byte is converted with its sign
