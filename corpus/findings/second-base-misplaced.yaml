source: second-base-misplaced.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u64, count: 8, fill: 0}
  - {name: out, type: i32, count: 2, output: true, expect: 32}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`struct S : A, B`, with a gap between the bases and a member in the padding that ends `B`'
  effect: The device lays the class out without the gap, so its members and array elements are not where the host has them
  workaround: Name the more aligned base first
