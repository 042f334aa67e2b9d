source: carry-test-in-loop.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i64, count: 1, fill: 0x7570ed96374d6640}
  - {name: in1, type: i64, count: 1, fill: 4}
  - {name: out0, type: u64, count: 1, output: true, expect: 3}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`a + i < a`, unsigned, as the way out of a counted loop'
  effect: The loop ends at once
