source: fma-residue.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 256, fill: [0x3fb999999999999a, 0x3fd3333333333333]}
  - {name: out, type: u64, count: 256, fill: 0, output: true}
verdict: float-variation
