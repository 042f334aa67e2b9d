source: wmma-in-both-branches-crash.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: f32, count: 256, fill: 1}
  - {name: transposed, type: i32, count: 1, fill: 1}
  - {name: out, type: f32, count: 256, output: true, expect: 8}
  - {name: stride, type: i32, value: 16}
verdict: compiler-crash
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`c ? mma_sync(…) : mma_sync(…)` on tf32 fragments, with another layout of A on each side'
  effect: The compiler crashes
