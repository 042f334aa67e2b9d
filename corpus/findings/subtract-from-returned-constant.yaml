source: subtract-from-returned-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: i32, count: 1, fill: 2}
  - {name: in2, type: i32, count: 1, fill: 2}
  - {name: in3, type: u32, count: 1, fill: 0xfffffffd}
  - {name: out0, type: u32, count: 1, output: true, expect: 0xffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.6..
  reduced: '`min(f() - a, b)`, where `f` returns a constant'
  effect: The subtraction is turned round
