source: set-complemented-twice.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: [1, 2]}
  - {name: out, type: i32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 13.4..
  reduced: '`-~~set.lt(a, b)`, in PTX'
  effect: It gives the opposite flag
