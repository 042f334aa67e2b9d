source: virtual-argument-misaligned.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u8, count: 1, fill: 5}
  - {name: out, type: i32, count: 1, output: true, expect: 5}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14
  fixed_in: 16
  reduced: A virtual call passes a struct of one byte
  effect: ptxas rejects the PTX, as the argument's alignment is not the prototype's
  seen_on_gpu: false
