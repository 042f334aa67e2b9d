source: remainder-of-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: -2147483648}
  - {name: in1, type: i32, count: 1, fill: 5}
  - {name: out0, type: i32, count: 1, output: true, expect: -3}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: '`abs(a) % b`, with a wrapping `abs`'
  effect: The sign is lost for `INT_MIN`
