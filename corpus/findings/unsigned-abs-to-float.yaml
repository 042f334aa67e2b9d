source: unsigned-abs-to-float.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0x80000000}
  - {name: out0, type: f32, count: 1, output: true, expect: 2.14748365e+09}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`__uint2float_ru(a < 0 ? -a : a)`'
  effect: '2³¹ comes out negative'
