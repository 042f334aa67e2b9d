# The most distinct bugs for each core-minute; docs/performance.md says why. It needs only CUDA.
time: 8m
families: [arith, arith, float, float, float, float, loop, loop, uniform, uniform, warp, warp, constant, control, memory, atomic, object, object, object, object, tensor, types, large]
builds:
  - ptxas -O3
  - nvrtc | ptxas -O3
  - nvrtc -arch=compute_100 | ptxas -O3
share_batches: true
timeouts:
  compile: 15s
triage:
  share: 0.75
