source: derived-argument-unset.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f64, count: 1, fill: 5}
  - {name: out, type: f64, count: 1, output: true, expect: 5}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..13.0
  fixed_in: 13.1
  reduced: A derived class with a virtual method is copied or passed by value
  effect: A member of its base is never set
