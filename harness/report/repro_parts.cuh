// The pieces that repros are made of. Each follows a line that names it, and a repro takes only
// those that it needs.
//# headers
#include <stdio.h>
#include <string.h>
#include <unistd.h>
//# signal_headers
#include <signal.h>
//# host_headers
#include <sys/mman.h>
//# driver_headers
#include <cuda.h>
//# nvrtc_headers
#include <nvrtc.h>
//# check

#define CHECK(call) \
  if (int error = (call)) fprintf(stderr, "could not run: %s gave %d\n", #call, error), _exit(2)
//# host_memory

// Each buffer lies against a page that may not be touched.
static void *allocate(size_t size) {
  size_t guard = 64 << 20, mapped = (size + 4095) / 4096 * 4096;
  char *all = (char *)mmap(0, mapped + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(all + guard, mapped, PROT_READ | PROT_WRITE));
  return all + guard$PLACE;
}
#define COPY(to, from, size) memcpy(to, from, size)
#define FILL(to, byte, size) memset(to, byte, size)
//# plain_memory

static void *allocate(size_t size) {
  void *buffer;
  CHECK(cudaMalloc(&buffer, size));
  return buffer;
}
//# guarded_memory

// Each buffer lies against an unmapped page, since cudaMalloc would hide a stray access.
static void *allocate(size_t size) {
  CUmemAllocationProp kind = {};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr all;
  size_t page, guard = 64 << 20;
  CHECK(cudaFree(0));
  CHECK(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  size_t mapped = (size + page - 1) / page * page;
  CHECK(cuMemAddressReserve(&all, mapped + 2 * guard, page, 0, 0));
  CHECK(cuMemCreate(&memory, mapped, &kind, 0));
  CHECK(cuMemMap(all + guard, mapped, 0, memory, 0));
  CHECK(cuMemSetAccess(all + guard, mapped, &access, 1));
  return (char *)all + guard$PLACE;
}
//# cuda_copies
#define COPY(to, from, size) CHECK(cudaMemcpy(to, from, size, cudaMemcpyDefault))
#define FILL(to, byte, size) CHECK(cudaMemset(to, byte, size))
//# upload

template <class T, size_t N> static T *upload(const T (&values)[N]) {
  T *buffer = (T *)allocate(sizeof values);
  COPY(buffer, values, sizeof values);
  return buffer;
}
//# poisoned

// An element that is never stored to keeps these bytes.
template <class T> static T *poisoned(size_t count) {
  T *buffer = (T *)allocate(count * sizeof(T));
  FILL(buffer, $POISON, count * sizeof(T));
  return buffer;
}
//# compare

// Compares bits, but any NaN equals any other.
template <class T, size_t N>
static int compare(const char *name, const T *buffer, const T (&expected)[N], const char *format) {
  static T actual[N];
  COPY(actual, buffer, sizeof actual);
  int wrong = 0;
  for (size_t i = 0; i < N; i++) {
    T a = actual[i], e = expected[i];
    bool same = !memcmp(&a, &e, sizeof a) || (a != a && e != e);
    if (same ? N <= 4 : wrong++ < 8)
      printf(format, name, i, e, a);
  }
  return wrong;
}
//# printed

static int terminal = dup(1);
static FILE *captured = tmpfile();

// Shows the lines of `text` that `other` lacks. Both start with a newline.
static int lacking(const char *label, const char *text, const char *other) {
  int count = 0;
  for (const char *end; (end = strchr(text + 1, '\n')); text = end)
    if (!memmem(other, strlen(other), text, end - text + 1) && count++ < 8)
      printf("%s %.*s", label, (int)(end - text), text + 1);
  return count;
}

// Threads print in any order.
static int compare_printed(const char *expected) {
  static char actual[1 << 22] = "\n";
  fflush(stdout);
  dup2(terminal, 1);
  ssize_t size = pread(fileno(captured), actual + 1, sizeof actual - 2, 0);
  int wrong = lacking("expected", expected, actual) + lacking("got     ", actual, expected);
  return wrong ? wrong : size + 1 != (ssize_t)strlen(expected);
}
//# on_signal

static void stop(int number) {
  fprintf(stderr, "FAIL: the kernel %s (%s)\n", number == SIGALRM ? "does not finish" : "faults",
          strsignal(number));
  _exit(1);
}
//# finish

static void finish() {
  CHECK(cudaGetLastError());
  if (cudaError_t error = cudaDeviceSynchronize())
    fprintf(stderr, "FAIL: the kernel faults (%s)\n", cudaGetErrorName(error)), _exit(1);
}
//# registers

// The failing code depends on what earlier kernels left in the registers. This one fills them.
__global__ void __launch_bounds__(1024) poison_registers() {
  __shared__ volatile unsigned cell;
  cell = $POISON * 0x01010101u;
  bool flags[7];
  unsigned held[60];
#pragma unroll
  for (int i = 0; i < 7; i++) flags[i] = cell;
#pragma unroll
  for (int i = 0; i < 60; i++) held[i] = cell;
#pragma unroll
  for (int i = 0; i < 60; i++)
    if (flags[i % 7]) cell = held[i];
}
//# nvrtc

// The arguments are NVRTC's options. Gives a cubin, or PTX for -arch=compute_NN.
static char *get_code(int argc, char **argv) {
  nvrtcProgram program;
  size_t size;
  CHECK(nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL));
  bool failed = nvrtcCompileProgram(program, argc - 1, argv + 1);
  CHECK(nvrtcGetProgramLogSize(program, &size));
  char *log = new char[size];
  CHECK(nvrtcGetProgramLog(program, log));
  if (failed)
    fprintf(stderr, "%s\n", log), _exit($REJECTED);
  bool is_cubin = !nvrtcGetCUBINSize(program, &size) && size;
  CHECK(is_cubin ? NVRTC_SUCCESS : nvrtcGetPTXSize(program, &size));
  char *code = new char[size];
  CHECK(is_cubin ? nvrtcGetCUBIN(program, code) : nvrtcGetPTX(program, code));
  return code;
}
//# load_compiled

static CUmodule load(int argc, char **argv) {
  CUmodule module;
  CHECK(cudaFree(0));
  CHECK(cuModuleLoadData(&module, get_code(argc, argv)));
  return module;
}
//# load_file

// The arguments are a cubin or a PTX file, and for PTX perhaps the driver's optimisation level.
static CUmodule load(int argc, char **argv) {
  static char code[64 << 20];
  FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
  CHECK(!file || !fread(code, 1, sizeof code - 1, file));
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void *level = (void *)(size_t)(argc > 2 ? argv[2][0] - '0' : 0);
  CUmodule module;
  CHECK(cudaFree(0));
  CHECK(cuModuleLoadDataEx(&module, code, argc > 2, &option, &level));
  return module;
}
