// Watches a user's launches, so that a refused launch or a fault is seen even if the program checks
// no errors, and so that a run that launches nothing is known for one. It changes no device code.
// What it sees goes, a line each, to the file that WARPDIFF_WATCH names:
//
//   launched        a kernel was launched
//   refused WORDS   a launch was refused because of its size
//   unfit WORDS     a launch failed for a reason of the machine's, such as an old driver
//   fault WORDS     a kernel faulted
//   error NUMBER    CUDA's number for that refusal or fault
//   crowded         the GPU had no memory for it
//   blind WORDS     launches cannot be seen
//
// A program is linked with this file and --wrap. A project's link is its own, so there this file is
// built with WD_INJECTED as a library, which the driver loads and which listens through CUPTI.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOTE(...)                                                                                  \
  if (FILE *file = fopen(getenv("WARPDIFF_WATCH") ? getenv("WARPDIFF_WATCH") : "", "a")) {         \
    fprintf(file, __VA_ARGS__);                                                                    \
    fclose(file);                                                                                  \
  }

struct Sizes {
  unsigned grid[3], block[3];
};

// The runtime and the driver give these errors the same numbers.
static const struct {
  int status;
  const char *kind, *words;
} errors[] = {
    {1, "refused", "invalid argument (cudaErrorInvalidValue)"},
    {9, "refused", "invalid configuration argument (cudaErrorInvalidConfiguration)"},
    {701, "refused", "too many resources requested for launch (cudaErrorLaunchOutOfResources)"},
    {720, "refused", "too many blocks in cooperative launch (cudaErrorCooperativeLaunchTooLarge)"},
    {912, "refused", "a cluster misconfiguration (cudaErrorInvalidClusterSize)"},
    {700, "fault", "an illegal memory access was encountered (cudaErrorIllegalAddress)"},
    {702, "fault", "the launch timed out and was terminated (cudaErrorLaunchTimeout)"},
    {710, "fault", "device-side assert triggered (cudaErrorAssert)"},
    {714, "fault", "hardware stack error (cudaErrorHardwareStackError)"},
    {715, "fault", "an illegal instruction was encountered (cudaErrorIllegalInstruction)"},
    {716, "fault", "misaligned address (cudaErrorMisalignedAddress)"},
    {717, "fault", "operation not supported on this address space (cudaErrorInvalidAddressSpace)"},
    {718, "fault", "invalid program counter (cudaErrorInvalidPc)"},
    {719, "fault", "unspecified launch failure (cudaErrorLaunchFailure)"},
};

static int note_call(int status, const char *call) {
  static bool noted;
  if (status == 2)
    NOTE("crowded\n")
  for (const auto &error : errors) {
    if (noted || error.status != status || strcmp(error.kind, "fault"))
      continue;
    noted = true;
    NOTE("fault %s, seen at %s\nerror %d\n", error.words, call, status)
  }
  return status;
}

// `sizes` is NULL for a graph.
static int note_launch(int status, const char *call, const Sizes *sizes) {
  static bool launched, failed;
  if (status == 0 && !launched) {
    launched = true;
    NOTE("launched\n")
  }
  // An empty grid is refused too, but many a correct program launches one for an empty input.
  if (status == 0 || failed || !sizes || !sizes->grid[0] || !sizes->grid[1] || !sizes->grid[2])
    return note_call(status, call);
  failed = true;
  for (const auto &error : errors) {
    if (error.status != status)
      continue;
    if (!strcmp(error.kind, "refused"))
      NOTE("refused %s, for blocks of %ux%ux%u threads\nerror %d\n", error.words, sizes->block[0],
           sizes->block[1], sizes->block[2], status)
    return note_call(status, call);
  }
  NOTE("unfit %s failed with CUDA's error %d\n", call, status)
  return note_call(status, call);
}

#ifndef WD_INJECTED

struct Dim3 {
  unsigned x, y, z;
};

#define WRAP(name, parameters, arguments, result)                                                  \
  extern "C" int __real_##name parameters __attribute__((weak));                                   \
  extern "C" int __wrap_##name parameters {                                                        \
    const char *call = #name;                                                                      \
    int status = __real_##name arguments;                                                          \
    return result;                                                                                 \
  }
// With per-thread default streams, each call has a twin whose name has a suffix.
#define WATCH(name, suffix, ...) WRAP(name, __VA_ARGS__) WRAP(name##suffix, __VA_ARGS__)

static int note_dims(int status, const char *call, Dim3 g, Dim3 b) {
  const Sizes sizes = {{g.x, g.y, g.z}, {b.x, b.y, b.z}};
  return note_launch(status, call, &sizes);
}

#define BY_DIMS                                                                                    \
  (void *k, Dim3 g, Dim3 b, void **a, size_t s, void *q), (k, g, b, a, s, q),                      \
      note_dims(status, call, g, b)
WATCH(cudaLaunchKernel, _ptsz, BY_DIMS)
WATCH(__cudaLaunchKernel, _ptsz, BY_DIMS)
WATCH(cudaLaunchCooperativeKernel, _ptsz, BY_DIMS)
// A launch's configuration starts with its sizes.
WATCH(cudaLaunchKernelExC, _ptsz, (Sizes *c, void *k, void **a), (c, k, a),
      note_launch(status, call, c))
WATCH(cuLaunchKernelEx, _ptsz, (Sizes *c, void *k, void **a, void **e), (c, k, a, e),
      note_launch(status, call, c))
WATCH(cuLaunchKernel, _ptsz,
      (void *k, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
       unsigned s, void *q, void **a, void **e),
      (k, gx, gy, gz, bx, by, bz, s, q, a, e), note_dims(status, call, {gx, gy, gz}, {bx, by, bz}))
WATCH(cudaGraphLaunch, _ptsz, (void *g, void *q), (g, q), note_launch(status, call, NULL))
WATCH(cudaDeviceSynchronize, _ptsz, (void), (), note_call(status, call))
WATCH(cudaMalloc, _ptsz, (void *p, size_t n), (p, n), note_call(status, call))
WATCH(cudaMallocAsync, _ptsz, (void *p, size_t n, void *q), (p, n, q), note_call(status, call))
WATCH(cudaEventSynchronize, _ptsz, (void *e), (e), note_call(status, call))
WATCH(cudaStreamSynchronize, _ptsz, (void *q), (q), note_call(status, call))
WATCH(cudaMemcpy, _ptds, (void *to, void *from, size_t n, int k), (to, from, n, k),
      note_call(status, call))

#else

#include <dlfcn.h>

// The start of CUpti_CallbackData.
struct Call {
  int has_returned;
  const char *name;
  const char *arguments;
  const int *status;
};

static bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

static void on_call(void *, int, unsigned, const Call *call) {
  if (!call->has_returned || !call->status)
    return;
  const char *name = call->name + strlen(starts_with(call->name, "cuda") ? "cuda" : "cu");
  // The arguments start with a configuration, or with the kernel and then the sizes.
  if (starts_with(name, "LaunchKernelEx"))
    note_launch(*call->status, call->name, *(const Sizes *const *)call->arguments);
  else if (starts_with(name, "LaunchKernel") || starts_with(name, "LaunchCooperativeKernel"))
    note_launch(*call->status, call->name, (const Sizes *)(call->arguments + sizeof(void *)));
  else if (starts_with(name, "GraphLaunch"))
    note_launch(*call->status, call->name, NULL);
  else if (strstr(name, "Synchronize") || starts_with(name, "Memcpy"))
    note_call(*call->status, call->name);
}

// One that the program has loaded already comes first, as two do not work side by side.
static void *open_cupti() {
  const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
  for (const char *name : names)
    if (void *cupti = dlopen(name, RTLD_NOW | RTLD_NOLOAD))
      return cupti;
  if (const char *path = getenv("WARPDIFF_CUPTI"))
    return dlopen(path, RTLD_NOW);
  for (const char *name : names)
    if (void *cupti = dlopen(name, RTLD_NOW))
      return cupti;
  return NULL;
}

extern "C" int InitializeInjection() {
  enum { DRIVER_CALLS = 1, RUNTIME_CALLS = 2 };
  void *cupti = open_cupti(), *subscriber;
  if (!cupti) {
    NOTE("blind CUPTI, which comes with the CUDA toolkit, was not found\n")
    return 1;
  }
  auto subscribe = (int (*)(void **, void *, void *))dlsym(cupti, "cuptiSubscribe");
  auto enable = (int (*)(unsigned, void *, int))dlsym(cupti, "cuptiEnableDomain");
  int status = subscribe(&subscriber, (void *)on_call, NULL);
  if (status == 0)
    status = enable(1, subscriber, DRIVER_CALLS) | enable(1, subscriber, RUNTIME_CALLS);
  if (status != 0)
    NOTE("blind CUPTI gave error %d, as it does when a profiler is using it\n", status)
  return 1;
}

#endif
