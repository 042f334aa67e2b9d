source: slct-constant-as-float.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: [5, 1]}
  - {name: out, type: i32, count: 1, output: true, expect: 5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`slct.s32.s32(a, b, 0x7fffffff)`'
  effect: It gives `b`, as if the constant were a NaN
