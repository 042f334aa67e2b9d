source: signed-field-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, fill: [-1, -65536]}
  - {name: out, type: i32, count: 2, output: true, expect: [-65536, -1]}
verdict: miscompile
bug:
  stage: clang
  versions: 14..19
  fixed_in: 22
  reduced: '`(a & 0xffff0000) >> 16` for an `int`, as in the absolute value of its upper half'
  effect: The field is taken as unsigned
