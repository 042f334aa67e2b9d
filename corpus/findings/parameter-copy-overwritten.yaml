source: parameter-copy-overwritten.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i64, count: 1, fill: 5}
  - {name: out, type: i64, count: 1, output: true, expect: 1}
  - name: p
    fields:
      - {name: words, type: i64, value: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`P copy = p; p = …;` for a large kernel parameter'
  effect: The copy sees the new value
