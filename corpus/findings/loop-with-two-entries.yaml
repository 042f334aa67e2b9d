source: loop-with-two-entries.cu
kernel: k
grid: 1
block: 2
args:
  - {name: in, type: i32, count: 4, fill: [1, 1, 133, 66]}
  - {name: out, type: u32, count: 6, fill: 0, output: true, expect: [4, 4, 1, 67, 67, 1]}
  - {name: first, type: u32, value: 0}
  - {name: end, type: u32, value: 20}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.2..
  reduced: A counted loop around one that some threads enter by `goto`
  effect: The threads share the outer counter, and so skip turns
