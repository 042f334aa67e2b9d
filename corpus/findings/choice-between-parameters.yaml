source: choice-between-parameters.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 5, fill: [3, 1, 0, 7, 9]}
  - {name: out, type: u32, count: 2, output: true, expect: [7, 1]}
verdict: miscompile
bug:
  stage: ptxas
  versions: 13.3..
  reduced: '`c ? a : b` on the parameters of a function, compiled for compute_100, beside a local array'
  effect: The result is read from the array
  workaround: Inline the function
