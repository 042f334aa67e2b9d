source: high-products-in-loop.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 4, fill: [0, 7, 0, 0xffffffff]}
  - {name: out, type: u32, count: 1, output: true, expect: 42}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`sum += mul.hi(a, b)` in a loop that changes neither factor'
  effect: Of four unrolled turns, two add nothing
