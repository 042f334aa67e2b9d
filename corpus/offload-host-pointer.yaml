program: offload-host-pointer.c
config: ../configs/openmp-offload.yaml
verdict: kernel-bug
