// Launches another build of a kernel in its place. That build is a module of its own, so the
// variables of the program's module are copied to it before each launch, and back afterwards.
#include "harness/record/recorder/recorder.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *read_replacement(const Kernel *kernel, const char *ending) {
  const char *folder = getenv(RECORD_REPLACE_VARIABLE);
  if (!folder)
    return NULL;
  char path[PATH_MAX];
  Hash name = hash_bytes(kernel->name, strlen(kernel->name));
  snprintf(path, sizeof path, "%s/%s-%s.%s", folder, kernel->code.text, name.text, ending);
  return store_read_file(path, NULL);
}

static bool load(Function *function, const char *image) {
  Kernel *kernel = function->kernel;
  char *ptx = read_replacement(kernel, "ptx");
  if (ptx && !kernel->globals)
    kernel->globals = kernels_list_globals(ptx);
  free(ptx);
  if (!kernel->globals)
    return false;
  if (cuda.cuModuleLoadDataEx(&function->new_module, image, 0, NULL, NULL) != CU_OK)
    return false;
  void *found = NULL;
  if (cuda.cuModuleGetFunction(&found, function->new_module, kernel->name) != CU_OK)
    return false;
  cuda.cuFuncSetAttribute(found, CU_FUNCTION_LARGE_CLUSTERS, 1); // Older GPUs refuse this.
  function->new_function = found;
  return true;
}

void replace_load(Function *function) {
  char *image = read_replacement(function->kernel, "image");
  if (!image)
    return;
  if (load(function, image))
    store_note("replaced\n");
  free(image);
}

static void copy_variables(const Launch *launch, void *to_module, void *from_module) {
  for (char **name = launch->function->kernel->globals; *name; name++) {
    CuAddress to = 0, from = 0;
    size_t to_size = 0, from_size = 0;
    cuda.cuModuleGetGlobal(&to, &to_size, to_module, *name);
    cuda.cuModuleGetGlobal(&from, &from_size, from_module, *name);
    if (to_size && to_size == from_size)
      cuda.cuMemcpyDtoDAsync(to, from, to_size, launch->stream);
  }
}

static void allow_shared(void *function, unsigned bytes) {
  int allowed = 0;
  cuda.cuFuncGetAttribute(&allowed, CU_FUNCTION_MAX_DYNAMIC_SHARED, function);
  if (bytes > (unsigned)allowed)
    cuda.cuFuncSetAttribute(function, CU_FUNCTION_MAX_DYNAMIC_SHARED, (int)bytes);
}

void replace_before(const Launch *launch) {
  const Function *function = launch->function;
  allow_shared(function->new_function, launch->shared_bytes);
  copy_variables(launch, function->new_module, function->module);
}

void replace_after(const Launch *launch) {
  copy_variables(launch, launch->function->module, launch->function->new_module);
}

const CuKernelNode *replace_node(const CuKernelNode *node, size_t size) {
  static _Thread_local CuKernelNode copy;
  if (!node)
    return NULL;
  copy = (CuKernelNode){0};
  memcpy(&copy, node, size);
  const Function *function = kernels_find(copy.function ? copy.function : copy.kernel);
  if (!function || !function->new_function)
    return node;
  allow_shared(function->new_function, copy.shared_bytes);
  copy.function = function->new_function;
  return &copy;
}
