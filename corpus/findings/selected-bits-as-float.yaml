source: selected-bits-as-float.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: in2, type: f32, count: 1, fill: 0}
  - {name: in3, type: f32, count: 1, fill: 1}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
  - {name: out1, type: f32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cvt.rmi.s16(__uint_as_float(a != b))`, beside a call'
  effect: A denormal converts to 1
