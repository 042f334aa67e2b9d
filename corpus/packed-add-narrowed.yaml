source: packed-add-narrowed.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u32, count: 32, fill: [0, 41, 0x7fff, 0x1234ffff]}
  - {name: out, type: i32, count: 32, fill: 0, output: true}
verdict: miscompile
wrong_in: [ptxas@12.0..13.0, nvrtc@12.0..13.0, nvcc@12.0..13.0]
