// The mock libcuda, made to load what the ptxas in this folder writes: the path of a shared object.
#define cuModuleLoadDataEx unused_load
#define cuFuncGetParamInfo unused_parameters
#include "tests/device/mock_cuda.c" // NOLINT(bugprone-suspicious-include)
#undef cuModuleLoadDataEx

enum { INVALID_IMAGE = 200 };
unsigned table[4];

// NOLINTNEXTLINE(misc-unused-parameters)
int cuModuleLoadDataEx(void **module, const char *image, unsigned n, int *options, void **values) {
  *module = *image == '/' ? dlopen(image, RTLD_NOW) : NULL;
  return *module ? sticky : INVALID_IMAGE;
}
