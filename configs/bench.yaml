# The fixed profile of `make bench`: 32-bit arith kernels of at least 80 operations.
families: [arith]
generator: {min_ops: 80, narrow: false, wide: false, floats: false}
builds:
  - nvrtc | ptxas -O0
  - nvrtc | ptxas -O3
