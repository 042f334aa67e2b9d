source: vote-of-negated-flag.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: i32, count: 32, fill: [1, 0]}
  - {name: out, type: u32, count: 32, output: true, expect: 0x55555555}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`vote.ballot` of `selp.s16(-1, 0, p) < 0`'
  effect: The vote is on the opposite of `p`
