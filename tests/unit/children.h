// Workers and executors are started as copies of the running program, here a test.
#pragma once

#include "harness/device/device.h"
#include "harness/toolchain/compile.h"
#include <stdlib.h>

// Call it first in main. In such a copy it does that job and exits. A copy that went on would run
// the tests again, and start copies of its own.
static inline void serve_if_child(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--nvrtc-worker"))
    exit(compile_nvrtc_worker_main(argc, argv));
  if (argc > 1 && g_str_equal(argv[1], "--executor"))
    exit(device_executor_main(argc, argv));
}
