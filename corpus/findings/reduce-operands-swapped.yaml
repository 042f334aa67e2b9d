source: reduce-operands-swapped.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 1, fill: 7}
  - {name: out, type: u32, count: 1, output: true, expect: 7}
verdict: miscompile
bug:
  stage: clang
  versions: 19
  fixed_in: 22
  reduced: '`__reduce_add_sync(1, a)`'
  effect: The mask and the value change places, in clang's header
