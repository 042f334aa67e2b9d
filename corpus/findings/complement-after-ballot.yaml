source: complement-after-ballot.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u32, count: 32, fill: [0x2a8b6ef0, 0x60d38416, 0x17fff, 0x107, 5, 0x6e41bbbf, 0x7f55ff80, 0x1a48a00, 6, 0x7fff, 0xffffff, 4, 0xffd301ff, 0xdfe8ddec, 0x3bc8caf1, 3, 0xb4997178, 0x80008000, 0x7fff0001, 0xd3a46558, 0xd431cf16, 0xffff, 83, 31, 0xa6a878c, 0x3eee06f6, 0x7fff, 0xffff, 0xff818180, 6, 18, 0xcf55d243]}
  - {name: in1, type: u32, count: 32, fill: 0xffffffff}
  - {name: in2, type: u32, count: 32, fill: [0, 0x2d00278f, 0x9c001ddf, 0x4a00c6c5, 0xfff9, 235, 0, 0, 0x810080af, 4, 7, 0, 0x80008154, 0, 0xc900103e, 0xc6008de1, 0, 0, 0xe0000000, 0, 0x81008000, 0xaf009c7f, 0xff00ffff, 1, 0, 0x81008001, 0x400, 0x80000001, 0, 0x5500d3ef, 0xe20020f2, 0x83000993]}
  - {name: in3, type: u32, count: 32, fill: [0, 1, 2, 2, 1, 2, 0, 0, 1, 2, 2, 0, 2, 0, 1, 2, 0, 0, 1, 0, 1, 2, 2, 2, 0, 1, 2, 2, 0, 1, 1, 2]}
  - {name: out0, type: u32, count: 32, fill: 0, output: true, expect: [0, 0x2d00278d, 0x9c001ddc, 0x9c001ddc, 0x2d00278e, 0x9c001ddc, 0, 0, 0x2d00278d, 0x9c001ddc, 0x9c001ddc, 0, 0x9c001ddc, 0, 0x2d00278e, 0x9c001ddc, 0, 0, 0x2d00278e, 0, 0x2d00278d, 0x9c001ddc, 0x9c001ddc, 0x9c001ddc, 0, 0x2d00278d, 0x9c001ddc, 0x9c001ddc, 0, 0x2d00278d, 0x2d00278d, 0x9c001ddc]}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`v - (a & v)` on a shuffled value, in a loop that a ballot ends'
  effect: It gives `a & v`
