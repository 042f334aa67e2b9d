source: upper-half-of-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i16, count: 1, fill: 1}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: The upper half, by `mov.b32 {x, r}`, of `(unsigned)a_short`
  effect: It gives the lower half
