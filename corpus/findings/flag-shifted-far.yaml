source: flag-shifted-far.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u64, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`shl.b64(a != b, 0xfffffffd)`'
  effect: The count wraps, and is not clamped
