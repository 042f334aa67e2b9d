source: predicate-unset.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: i32, count: 32, fill: 0}
  - {name: in1, type: i32, count: 32, fill: 0}
  - {name: in2, type: u32, count: 32, fill: 0}
  - {name: out0, type: u32, count: 32, output: true, expect: 0xfffffffd}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`set.eq.xor(-(a >= 9), i, flag)` in an unrolled loop'
  effect: It reads a predicate that is never set
