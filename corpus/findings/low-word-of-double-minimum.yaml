source: low-word-of-double-minimum.cu
kernel: k
grid: 1
block: 2
args:
  - {name: in, type: f64, count: 6, fill: [1.0000000000000002, 0.5, 0.5, 1.0000000000000002, 0, 0]}
  - {name: out, type: f64, count: 2, output: true, expect: 1}
  - {name: low, type: i32, value: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: The low word of `fmax(a, b)` for doubles, in one arm of a choice
  effect: The wrong operand is chosen. 13.2 to 13.4 stop with an internal error
