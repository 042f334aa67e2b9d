source: byte-read-after-overwrite.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 3, fill: [1, 1, 5]}
  - {name: out, type: u32, count: 2, output: true, expect: [5, 1]}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: 'The signed low byte of `a`, by `prmt` and `bfe`, beside `p ? load : a`'
  effect: The byte comes from the loaded value
