source: float-bits-converted.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 2, fill: [1, 3]}
  - {name: out, type: u64, count: 1, fill: 1, output: true, expect: 0}
# Every build is wrong on the GPU, so `check` has none to compare with.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`shl.b64` by the bits of a float sum'
  effect: The count is the sum's value, even at -O0
  even_unoptimised: true
