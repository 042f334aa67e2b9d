// Linked into a user's program with --wrap, so that a refused launch or a fault is seen even if the
// program checks no errors. It changes no device code.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static cudaError_t note(cudaError_t status, const char *call, const dim3 *block) {
  bool fault = status == 700 || status == 702 || status == 710 || (status >= 714 && status <= 719);
  const char *path = getenv("WARPDIFF_WATCH");
  FILE *file = path && (fault || (block && status != cudaSuccess)) ? fopen(path, "a") : NULL;
  if (!file)
    return status;
  if (fault)
    fprintf(file, "fault %s (%s), seen at %s\n", cudaGetErrorString(status),
            cudaGetErrorName(status), call);
  else if (status != cudaErrorInvalidValue && status != cudaErrorInvalidConfiguration &&
           status != cudaErrorLaunchOutOfResources)
    fprintf(file, "unfit %s\n", cudaGetErrorString(status)); // Such as a driver that is too old.
  else
    fprintf(file, "refused %s (%s), for blocks of %ux%ux%u threads\n", cudaGetErrorString(status),
            cudaGetErrorName(status), block->x, block->y, block->z);
  fclose(file);
  return status;
}

#define WATCH(name, parameters, arguments, block)                                                  \
  extern "C" cudaError_t __real_##name parameters __attribute__((weak));                           \
  extern "C" cudaError_t __wrap_##name parameters {                                                \
    return note(__real_##name arguments, #name, block);                                            \
  }
// An empty grid is refused too, but many a correct program launches one for an empty input.
#define WATCH_LAUNCH(name)                                                                         \
  WATCH(name, (void *k, dim3 g, dim3 b, void **a, size_t s, cudaStream_t q), (k, g, b, a, s, q),   \
        g.x &&g.y &&g.z ? &b : NULL)

WATCH_LAUNCH(cudaLaunchKernel)
WATCH_LAUNCH(__cudaLaunchKernel)
WATCH(cudaDeviceSynchronize, (void), (), NULL)
WATCH(cudaStreamSynchronize, (cudaStream_t q), (q), NULL)
WATCH(cudaEventSynchronize, (cudaEvent_t e), (e), NULL)
WATCH(cudaMemcpy, (void *to, const void *from, size_t n, cudaMemcpyKind k), (to, from, n, k), NULL)
