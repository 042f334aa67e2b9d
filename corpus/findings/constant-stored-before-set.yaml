source: constant-stored-before-set.cu
kernel: k
grid: 1
block: 1
args:
  - {name: a, type: f64, count: 1, fill: 1}
  - {name: a_tag, type: i16, count: 1, fill: 1}
  - {name: b, type: f64, count: 1, fill: 1}
  - {name: b_tag, type: i16, count: 1, fill: 1}
  - {name: c, type: f64, count: 1, fill: 1}
  - {name: d, type: f64, count: 1, fill: 1}
  - {name: e, type: f64, count: 1, fill: 1}
  - {name: c_tag, type: i16, count: 1, fill: 1}
  - {name: changed, type: u32, count: 1, fill: 1}
  - {name: less, type: f64, count: 1, fill: 1}
  - {name: row_read, type: u32, count: 1, fill: 1}
  - {name: cell_read, type: u32, count: 1, fill: 1}
  - {name: out, type: f64, count: 1, output: true, expect: 1.7976931348623157e+308}
  - {name: last, type: f64, value: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: A local struct with a constant `double` in it is copied in a loop
  effect: The constant is stored before its registers are set
