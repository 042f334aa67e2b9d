# The fixed profile of `make bench`: 32-bit arith kernels with a median of just over 80 operations.
families: [arith]
generator: {min_ops: 77, narrow: false, wide: false, floats: false}
builds:
  - nvrtc | ptxas -O0
  - nvrtc | ptxas -O3
