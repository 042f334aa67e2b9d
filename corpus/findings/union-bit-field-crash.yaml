source: union-bit-field-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: u32, count: 1, output: true, expect: 5}
verdict: compiler-crash
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`U u = {5}`, where the first member of the union is a bit-field'
  effect: An internal compiler error
