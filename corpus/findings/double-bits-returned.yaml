source: double-bits-returned.ptx
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 7}
  - {name: out, type: u32, count: 1, output: true, expect: 0}
# Every build is wrong on the GPU, so `check` has none to compare with.
verdict: divergent
bug:
  stage: ptxas
  versions: 12.0..
  reduced: A function returns the low word of a double by `st.param.b32`
  effect: Its value is converted, even at -O0
  even_unoptimised: true
