// The device tests' kernels for the CPU and the mock driver. kernels_ptx.h has their GPU twins.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

unsigned table[4];

#define KERNEL(name, body)                                                                         \
  void name##_launch(const unsigned grid[3], const unsigned block[3], void **args) {               \
    volatile unsigned *in = *(unsigned **)args[0], *out = *(unsigned **)args[1];                   \
    int n = *(int *)args[2];                                                                       \
    (void)in, (void)out, (void)n;                                                                  \
    for (int i = 0; i < (int)(grid[0] * block[0]); i++) {                                          \
      body;                                                                                        \
    }                                                                                              \
  }

KERNEL(load_at, out[i] = in[i + n] + 1)
KERNEL(store_at, out[i + n] = in[i] + 1)
KERNEL(skip_one, if (i != n) out[i] = in[i] + 1)
KERNEL(say, if (i < n) printf("%d:%u\n", i, in[i]))
KERNEL(stop, __builtin_trap())
KERNEL(spin, while (in[0] == 0) continue)
KERNEL(look_up, out[i] = table[i % 4])
KERNEL(via_shared, out[i] = in[i] + 1)

// These have no twins.
KERNEL(overflow, out[i] = (unsigned)(n + i))
KERNEL(off_stack, volatile unsigned local[4] = {0}; volatile unsigned *p = local; out[i] = p[n])
KERNEL(flood, for (;;) printf("%4000d\n", i))
KERNEL(often_wrong, static int runs; runs += !i; out[i] = in[i] + (runs % 3 != 0))
KERNEL(seldom_wrong, static int runs; runs += !i; out[i] = in[i] + (runs % 20 != 0))
KERNEL(killed, raise(SIGKILL))

// Hangs only the first time, as if another process had held the GPU.
KERNEL(held_up, const char *mark = getenv("HELD_UP_FILE"); if (mark && !unlink(mark)) pause();
       out[i] = in[i] + 1)
