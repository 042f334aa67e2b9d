source: member-after-padding-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 4, fill: [1, 2, 3, 4]}
  - {name: out, type: i32, count: 1, fill: 0, output: true, expect: 4}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.4..13.0
  nvcc_from: 12.0
  fixed_in: 13.1
  reduced: '`copy = s; s.inner = copy.inner;`, where `inner` ends in padding'
  effect: The member after it is lost
