// The pieces that repros are made of. Each follows a line that names it, and a repro takes only
// those that it needs. They come after the kernel's source, so they avoid names such as N that it
// may have defined as macros. The repro defines POISON_BYTE, GUARD_START and the exit statuses.
//# headers
#include <stdio.h>
#include <string.h>
//# gpu_headers
#include <stdlib.h>
//# posix_headers
#include <signal.h>
#include <unistd.h>
//# host_headers
#include <sys/mman.h>
// Not from <stdlib.h>, since the kernel has an abs of its own.
extern "C" void *malloc(size_t) noexcept;
extern "C" void _Exit(int) noexcept;
//# driver_headers
#include <cuda.h>
//# nvrtc_headers
#include <nvrtc.h>
//# check

#define REPRO_TRY(call) \
  if (int error = (call)) fprintf(stderr, "could not run: %s gave %d\n", #call, error), _Exit(2)
//# host_memory

// Each buffer lies against a page that may not be touched.
static char *allocate(size_t size) {
  size_t guard = 64 << 20, mapped = (size + 4095) / 4096 * 4096;
  char *all = (char *)mmap(0, mapped + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REPRO_TRY(mprotect(all + guard, mapped, PROT_READ | PROT_WRITE));
  return all + guard + (GUARD_START ? 0 : mapped - size);
}

static void copy(void *to, const void *from, size_t size) { memcpy(to, from, size); }
//# plain_memory

static char *allocate(size_t size) {
  void *buffer;
  REPRO_TRY(cudaMalloc(&buffer, size));
  return (char *)buffer;
}
//# guarded_memory

// Each buffer lies against an unmapped page, since cudaMalloc would hide a stray access.
static char *allocate(size_t size) {
  CUmemAllocationProp kind = {};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr all;
  size_t page, guard = 64 << 20;
  REPRO_TRY(cudaFree(0));
  REPRO_TRY(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  size_t mapped = (size + page - 1) / page * page;
  REPRO_TRY(cuMemAddressReserve(&all, mapped + 2 * guard, page, 0, 0));
  REPRO_TRY(cuMemCreate(&memory, mapped, &kind, 0));
  REPRO_TRY(cuMemMap(all + guard, mapped, 0, memory, 0));
  REPRO_TRY(cuMemSetAccess(all + guard, mapped, &access, 1));
  return (char *)all + guard + (GUARD_START ? 0 : mapped - size);
}
//# gpu

static void copy(void *to, const void *from, size_t size) {
  REPRO_TRY(cudaMemcpy(to, from, size, cudaMemcpyDefault));
}

static void finish() {
  REPRO_TRY(cudaGetLastError());
  if (cudaError_t error = cudaDeviceSynchronize()) {
    fprintf(stderr, "FAIL: the kernel faults (%s)\n", cudaGetErrorName(error));
    _Exit(ON_FAULT);
  }
}
//# data

struct Data {
  char *bytes;
  size_t size;
};

// `count` elements, in which the pattern repeats.
template <class Element, size_t period>
static Data repeat(size_t count, const Element (&pattern)[period]) {
  Element *all = (Element *)malloc(count * sizeof(Element));
  for (size_t i = 0; i < count; i++)
    all[i] = pattern[i % period];
  return {(char *)all, count * sizeof(Element)};
}
//# data_file

// The file has the bits of each element, in hex.
static Data from_file(size_t count, size_t size, const char *name) {
  Data all = {(char *)malloc(count * size), count * size};
  FILE *file = fopen(name, "r");
  for (size_t i = 0; i < count; i++) {
    unsigned long long bits = 0;
    REPRO_TRY(!file || fscanf(file, "%llx", &bits) != 1);
    memcpy(all.bytes + i * size, &bits, size);
  }
  fclose(file);
  return all;
}
//# upload

static char *upload(Data data) {
  char *buffer = allocate(data.size);
  copy(buffer, data.bytes, data.size);
  return buffer;
}
//# poisoned

// An element that is never stored to keeps these bytes.
static Data poisoned(size_t size) { return repeat<unsigned char>(size, {POISON_BYTE}); }
//# pointer_field

static void set_pointer(char *field, char *pointer) { memcpy(field, &pointer, sizeof pointer); }
//# compare

// Compares bits, but any NaN equals any other.
template <class Element>
static int compare(const char *name, const char *format, const char *buffer, Data expected) {
  char *actual = (char *)malloc(expected.size);
  copy(actual, buffer, expected.size);
  size_t count = expected.size / sizeof(Element);
  int wrong = 0;
  for (size_t i = 0; i < count; i++) {
    Element got, wanted;
    memcpy(&got, actual + i * sizeof got, sizeof got);
    memcpy(&wanted, expected.bytes + i * sizeof got, sizeof got);
    bool same = !memcmp(&got, &wanted, sizeof got) || (got != got && wanted != wanted);
    if (same ? count <= 4 : wrong++ < 8)
      printf(format, name, i, wanted, got);
  }
  return wrong;
}
//# printed

static int terminal = dup(1);
static FILE *captured = tmpfile();

static void capture_printed() { dup2(fileno(captured), 1); }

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
//# hang

static void stop(int) {
  fputs("FAIL: the kernel does not finish\n", stderr);
  _Exit(1);
}

static void watch() {
  signal(SIGALRM, stop);
  alarm(3);
}
//# host_fault

static void stop(int number) {
  fprintf(stderr, "FAIL: the kernel faults (%s)\n", strsignal(number));
  _Exit(1);
}

static void watch() {
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (int number : faults)
    signal(number, stop);
}
//# conclude

static int conclude(int wrong) {
  puts(wrong ? "FAIL: wrong results" : "PASS");
  return wrong ? ON_WRONG_RESULTS : 0;
}
//# registers

// The failing code depends on what earlier kernels left in the registers. This one fills them.
__global__ void __launch_bounds__(1024) poison_registers() {
  __shared__ volatile unsigned cell;
  cell = POISON_BYTE * 0x01010101u;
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
  REPRO_TRY(nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL));
  bool failed = nvrtcCompileProgram(program, argc - 1, argv + 1);
  REPRO_TRY(nvrtcGetProgramLogSize(program, &size));
  char *log = new char[size];
  REPRO_TRY(nvrtcGetProgramLog(program, log));
  if (failed)
    fprintf(stderr, "%s\n", log), _Exit(ON_REJECTION);
  bool is_cubin = !nvrtcGetCUBINSize(program, &size) && size;
  REPRO_TRY(is_cubin ? NVRTC_SUCCESS : nvrtcGetPTXSize(program, &size));
  char *code = new char[size];
  REPRO_TRY(is_cubin ? nvrtcGetCUBIN(program, code) : nvrtcGetPTX(program, code));
  return code;
}
//# only_compile

static int run(int argc, char **argv) {
  get_code(argc, argv);
  puts("PASS");
  return 0;
}
//# load_compiled

static CUmodule load(int argc, char **argv) {
  CUmodule module;
  REPRO_TRY(cudaFree(0));
  REPRO_TRY(cuModuleLoadData(&module, get_code(argc, argv)));
  return module;
}
//# load_file

// The arguments are a cubin or a PTX file, and for PTX perhaps the driver's optimisation level.
static CUmodule load(int argc, char **argv) {
  static char code[129 << 20];
  FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
  REPRO_TRY(!file || !fread(code, 1, sizeof code - 1, file));
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void *level = (void *)(size_t)(argc > 2 ? argv[2][0] - '0' : 0);
  CUmodule module;
  REPRO_TRY(cudaFree(0));
  REPRO_TRY(cuModuleLoadDataEx(&module, code, argc > 2, &option, &level));
  return module;
}
//# set_symbol

static void set_symbol(CUmodule module, const char *name, Data data) {
  CUdeviceptr address;
  REPRO_TRY(cuModuleGetGlobal(&address, NULL, module, name));
  REPRO_TRY(cuMemcpyHtoD(address, data.bytes, data.size));
}
//# main

} // namespace repro

int main(int argc, char **argv) { return repro::run(argc, argv); }
