source: wmma-accumulator-overwritten.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u16, count: 256, fill: 0x3c00}
  - {name: out, type: f32, count: 256, output: true, expect: 17}
  - {name: start, type: f32, value: 1}
  - {name: wanted, type: i32, value: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`if (p) mma_sync(c, a, b, c)`, where each element of `c` has been set to one `x`'
  effect: Half of the result starts from an element of the other half, and not from `x`, even at -O0
  workaround: Start the product from another fragment, which is filled inside the branch
  even_unoptimised: true
