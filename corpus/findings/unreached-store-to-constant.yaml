source: unreached-store-to-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: 1}
  - {name: out, type: i32, count: 1, output: true, expect: 7}
verdict: compiler-crash
bug:
  stage: clang
  versions: 14..16
  fixed_in: 19
  reduced: A store that is never reached, through a reference to a `__constant__` variable
  effect: ptxas rejects the PTX, which has `st.const`
