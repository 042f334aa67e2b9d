program: silent-overrun.cu
flags: [-DFROM_POOL]
verdict: kernel-bug
