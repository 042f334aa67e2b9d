source: union-padding-in-call.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: i32, count: 1, output: true, expect: -1}
verdict: miscompile
bug:
  stage: clang
  versions: 14..
  reduced: A union is returned, passed, or is a kernel parameter
  effect: Bytes that are padding in one member are lost from the others
