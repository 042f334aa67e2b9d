source: signed-field-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xffff0003}
  - {name: out0, type: u32, count: 1, output: true, expect: 0x10003}
verdict: miscompile
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: The absolute value of `(short)(a >> 16)`
  effect: The field is taken as unsigned
