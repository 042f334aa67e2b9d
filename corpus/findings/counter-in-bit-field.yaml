source: counter-in-bit-field.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [3, 0]}
  - {name: out, type: i32, count: 1, output: true, expect: -2}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: 'A loop''s counter, stored in `int field : 2` and read back'
  effect: The sign is not extended
