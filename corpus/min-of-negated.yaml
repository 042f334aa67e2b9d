source: min-of-negated.cu
kernel: k
grid: 1
block: 32
args:
  - {name: a, type: i32, count: 32, fill: [5, -100, 50, 0]}
  - {name: b, type: i32, count: 32, fill: [9, 9, 60, -40]}
  - {name: out, type: i32, count: 32, fill: 0, output: true, expect: [-37, -100, -37, -40]}
  - {name: n, type: i32, value: 37}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.6..13.3
  fixed_in: 13.4
  reduced: '`min(min(-n, a), b)`'
  effect: The negation is lost
