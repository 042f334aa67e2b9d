source: conversion-repeated-unextended.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: f32, count: 3, fill: [-3, 2, 2]}
  - {name: mask, type: i32, count: 3, fill: [0, 0, -1]}
  - {name: out, type: f32, count: 2, fill: 0, output: true, expect: [0.5, 0]}
  - {name: masked, type: i32, count: 1, output: true, expect: -3}
  - {name: narrow, type: i16, count: 1, output: true, expect: -3}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`(int)cvt.rmi.s16(x)` in a branch, after `__frcp_rd`'
  effect: The upper half is left as it was
