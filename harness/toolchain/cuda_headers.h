// Whether a front end can read the headers of CUDA's that generated kernels include.
#pragma once

#include "harness/toolchain/toolchain.h"

typedef enum {
  CUDA_HEADERS_SMALL_FLOATS, // For __half, __nv_bfloat16 and the 8-bit floats.
  CUDA_HEADERS_ATOMIC,       // libcu++'s <cuda/atomic>.
  CUDA_HEADERS_COUNT
} CudaHeaders;

// NVRTC and clang borrow the headers, which may be missing, too old or too new for them. So the
// first call for a toolchain compiles a trivial source. The answer never changes after that, and
// is no if the trial does not finish. Safe to call from many threads.
bool cuda_headers_are_usable(const Toolchain *front, CudaHeaders headers);
// For the user: what was left out because a trial did not finish, or NULL. It is never freed.
const char *cuda_headers_warning(void);
// Whether a generated source includes any of them.
bool cuda_headers_are_included(const char *source);
