source: narrow-parameter-packed.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out0, type: u32, count: 1, output: true, expect: 1}
  - {name: n0, type: i16, value: 1}
  - {name: n1, type: u16, value: 1}
  - {name: n2, type: u16, value: 42405}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`__vmins2((unsigned)n, m)`, where `n` is a 16-bit parameter'
  effect: The next parameter is read too
