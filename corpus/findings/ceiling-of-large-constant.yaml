source: ceiling-of-large-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: f64, count: 1, output: true, expect: 1e19}
verdict: miscompile
bug:
  stage: nvcc
  versions: 12.2..
  reduced: '`ceil(1e19)`'
  effect: It gives -2⁶³
  workaround: Put the double in a variable first
