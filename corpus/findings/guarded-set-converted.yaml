source: guarded-set-converted.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 3, fill: [1, 2, 3]}
  - {name: wanted, type: u32, count: 1, fill: 0}
  - {name: out, type: f32, count: 1, output: true, expect: 1}
# Every build is wrong on the GPU, so `check` has none to compare with.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`@p set.lt.f32.f32 r, a, b`, where `p` is false'
  effect: The bits that `r` had are converted as an integer, even at -O0
  workaround: Set another register with no guard, and choose with `selp`
  even_unoptimised: true
