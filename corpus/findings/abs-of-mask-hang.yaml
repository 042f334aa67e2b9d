source: abs-of-mask-hang.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: [2, 1]}
  - {name: out, type: i32, count: 1, output: true, expect: 1}
verdict: compiler-crash
bug:
  stage: ptxas
  versions: 13.0..
  reduced: '`m & abs(m)`, where `m` comes from `set`'
  effect: ptxas never finishes
  seen_on_gpu: false
