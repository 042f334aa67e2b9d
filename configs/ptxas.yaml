# The quickest way to ptxas's bugs: one PTX, assembled without and with optimisation.
builds:
  - nvrtc | ptxas -O0
  - nvrtc | ptxas -O3
