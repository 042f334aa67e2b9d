source: unrolled-counter-wraps.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: u32, count: 4, output: true, expect: [0x80000001, 0x80000000, 0x7fffffff, 0x7ffffffe]}
  - {name: first, type: u32, value: 0x80000001}
  - {name: end, type: u32, value: 0x7ffffffd}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: A loop that counts down past 2³¹ until `setp.ne.u32` is false
  effect: It never ends
