program: unchecked-launch.cu
verdict: kernel-bug
