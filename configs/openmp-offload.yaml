# Builds an OpenMP program for the GPU with GCC and with clang:
#
#   warpdiff check program.c --config configs/openmp-offload.yaml
#
# Debian and Ubuntu have GCC's half as gcc-offload-nvptx, and clang's as libomp-dev.
commands:
  - name: gcc-offload
    # The driver compiles this PTX for any later GPU. --no-verify keeps a ptxas on PATH from
    # rejecting the old targets of GCC's own libraries.
    build: >-
      gcc -O2 -fopenmp -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80
      -foffload-options=nvptx-none=-Wa,--no-verify -foffload-options=-lm
      -fcf-protection=none -fno-stack-protector {source} -o {output} -lm
    unoptimised: -O0
    env: OMP_TARGET_OFFLOAD=MANDATORY
    proof_env: GOMP_DEBUG=1
    proof: ": launch "
  - name: clang-offload
    build: clang -O2 -fopenmp --offload-arch=native {source} -o {output} -lm
    unoptimised: -O0
    env: OMP_TARGET_OFFLOAD=MANDATORY
    proof_env: LIBOMPTARGET_INFO=16
    proof: Launching kernel
