source: packed-minimum-operand-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: first, type: u32, count: 1, fill: 0xcf39}
  - {name: masks, type: u32, count: 1, fill: 0}
  - {name: second, type: i32, count: 1, fill: 1}
  - {name: from, type: u32, count: 1, fill: 1}
  - {name: to, type: u32, count: 1, fill: 1}
  - {name: step, type: u32, count: 1, fill: 5}
  - {name: new_x, type: u32, count: 1, fill: 1}
  - {name: from2, type: u32, count: 1, fill: 1}
  - {name: to2, type: u32, count: 1, fill: 3}
  - {name: step2, type: u32, count: 1, fill: 1}
  - {name: new_y, type: i32, count: 1, fill: 1}
  - {name: out_mask, type: u32, count: 1, output: true, expect: 0}
  - {name: out, type: u32, count: 1, output: true, expect: 0x39}
  - {name: out_y, type: i32, count: 1, output: true, expect: 1}
  - {name: out_x, type: u32, count: 1, output: true, expect: 0xcf39}
  - {name: a, type: u32, value: 1}
  - {name: b, type: u32, value: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.4..13.4
  fixed_in: 13.5
  reduced: The low byte of `__vibmin_s16x2(a, x)`, stored after a loop that may change `x`
  effect: It takes 0 for `x`
