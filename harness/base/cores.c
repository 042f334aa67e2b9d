// Counts the processors in our affinity mask. GLib counts the machine's.
#include "harness/base/cores.h"
#include <sched.h>

enum { SETS = 8 }; // Of 1,024 processors each. Linux takes up to 8,192.

unsigned cores_count(void) {
  cpu_set_t allowed[SETS];
  if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
    return 1;
  return (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
}
