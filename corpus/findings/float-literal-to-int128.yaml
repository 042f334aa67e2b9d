source: float-literal-to-int128.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: u64, count: 1, output: true, expect: 0x8000000000000000}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`(__int128)9.223372e18f`'
  effect: The result is the decimal number, and not the value of the float
  workaround: Put the float in a variable first
