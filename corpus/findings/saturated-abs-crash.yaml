source: saturated-abs-crash.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 2, fill: 5}
  - {name: out, type: u32, count: 1, output: true, expect: 0}
  - {name: n, type: u32, value: 1}
verdict: compiler-crash
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`min(cvt.sat.u8(-abs(a)), v)`, where `v` comes from a loop'
  effect: ptxas crashes
