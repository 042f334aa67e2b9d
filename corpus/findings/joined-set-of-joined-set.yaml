source: joined-set-of-joined-set.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: [1, 2]}
  - {name: out, type: u32, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`set.ge.or(set.ge.or(a, b, !false), 0, !false)`'
  effect: It is folded to false
