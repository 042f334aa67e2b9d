source: conversion-between-halves-dropped.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u16, count: 1, fill: 0x4700}
  - {name: out, type: i32, count: 1, output: true, expect: 7}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: 'An f16 is converted to a bf16, or the other way round, and that to an integer'
  effect: The first conversion is dropped
