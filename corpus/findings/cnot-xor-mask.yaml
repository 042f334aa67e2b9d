source: cnot-xor-mask.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 3, fill: [1, 2, 3]}
  - {name: out, type: u32, count: 1, output: true, expect: 0xffffffff}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`cnot(a) ^ -(b != c)`'
  effect: It gives 1 where it should give all ones
