source: different-each-run.cu
kernel: k
grid: 1
block: 1
args:
  - {name: seed, type: u64, value: 0x9e3779b97f4a7c15}
  - {name: rounds, type: i32, value: 5}
constants:
  - {name: table, type: u64, count: 24, fill: random}
verdict: kernel-bug
