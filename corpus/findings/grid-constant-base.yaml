source: grid-constant-base.cu
kernel: k
grid: 1
block: 1
args:
  - {name: out, type: i64, count: 1, output: true, expect: 7}
  - name: d
    fields:
      - {name: a, type: i64, value: 7}
      - {name: b, type: i8, value: 1}
verdict: compiler-crash
bug:
  stage: nvvm
  versions: 13.1..
  reduced: A base of a `__grid_constant__` parameter, after a `const_cast`
  effect: An internal compiler error, or IR that is not valid
