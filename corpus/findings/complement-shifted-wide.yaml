source: complement-shifted-wide.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u64, count: 1, output: true, expect: 0xfffff7ffffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`(~a << 42) - 1 + b` in 64 bits'
  effect: The upper word is wrong
