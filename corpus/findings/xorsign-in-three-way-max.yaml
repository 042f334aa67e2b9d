source: xorsign-in-three-way-max.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [0xc000, 0xc200]}
  - {name: other, type: u16, count: 1, fill: 0x3c00}
  - {name: out, type: u16, count: 1, output: true, expect: 0x4200}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.4..
  reduced: '`max.f16` of one half of `max.xorsign.abs.f16x2(a, b)`'
  effect: It gives the plain maximum of the three
