program: silent-overrun.cu
verdict: kernel-bug
