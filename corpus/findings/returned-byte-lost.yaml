source: returned-byte-lost.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u8, count: 2, fill: [14, 2]}
  - {name: out, type: u32, count: 2, output: true, expect: [14, 7]}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: 'A function that is not inlined returns the bytes `{a, a / b}`'
  effect: What was set before the division is lost from that word of the result, even at -O0
  workaround: Inline the function
  even_unoptimised: true
