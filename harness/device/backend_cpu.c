// The CPU backend: a shared object, called in the executor itself. It is never unloaded, since
// C++ objects and sanitizer runtimes do not come out cleanly.
#include "harness/base/error.h"
#include "harness/device/backend.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 64 << 20 };

typedef void LaunchFunction(const unsigned grid[3], const unsigned block[3], void **args);

static void *object;

static bool cpu_open(G_GNUC_UNUSED int gpu_index, G_GNUC_UNUSED DeviceInfo *info,
                     G_GNUC_UNUSED GError **error) {
  return true;
}

static bool cpu_load(const Request *request, GError **error) {
  int file = memfd_create("kernels", 0);
  if (file < 0 || write(file, request->code, request->code_size) != (ssize_t)request->code_size)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot hold the kernels in memory: %s",
                   g_strerror(errno));
  // Not /proc/self: a sanitizer's symbolizer opens this name from another process.
  g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
  object = dlopen(path, RTLD_NOW);
  if (!object) {
    const char *why = dlerror();
    g_set_error_literal(error, RUN_ERROR, RUN_NOT_LOADED,
                        g_str_has_prefix(why, path) ? why + strlen(path) + strlen(": ") : why);
  }
  return object != NULL;
}

static bool cpu_find_kernel(const char *name, KernelEntry *entry, GError **error) {
  g_autofree char *launcher = g_strconcat(name, "_launch", NULL);
  entry->handle = dlsym(object, launcher);
  if (!entry->handle)
    g_set_error(error, RUN_ERROR, RUN_NOT_LOADED, "no kernel named %s", name);
  return entry->handle != NULL;
}

static bool cpu_find_symbol(const char *name, Region *region, GError **error) {
  void *address = dlsym(object, name);
  const ElfW(Sym) *symbol = NULL;
  if (!address || !dladdr1(address, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) {
    g_set_error(error, RUN_ERROR, RUN_NOT_LOADED, "no variable named %s", name);
    return false;
  }
  *region = (Region){(guintptr)address, symbol->st_size};
  return true;
}

static bool cpu_map(size_t least, Region *region, GError **error) {
  size_t size = backend_round_up(least, (size_t)getpagesize());
  char *all = mmap(NULL, size + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED || mprotect(all + GUARD_BYTES, size, PROT_READ | PROT_WRITE))
    return wd_fail(error, WD_ERROR_MACHINE, "cannot allocate a buffer of %zu bytes: %s", size,
                   g_strerror(errno));
  *region = (Region){(guintptr)all + GUARD_BYTES, size};
  return true;
}

static void cpu_unmap(Region region) {
  munmap((char *)region.address - GUARD_BYTES, region.size + 2 * GUARD_BYTES);
}

static bool cpu_stage(Span *spans, size_t count, G_GNUC_UNUSED GError **error) {
  for (size_t i = 0; i < count; i++)
    spans[i].host = (guint8 *)spans[i].address;
  return true;
}

static bool cpu_run(const KernelEntry *entry, const Launch *launch, void **args,
                    G_GNUC_UNUSED const Span *spans, G_GNUC_UNUSED GError **error) {
  ((LaunchFunction *)entry->handle)(launch->grid, launch->block, args);
  return true;
}

const Backend backend_cpu = {
    .name = "cpu",
    .guarded = true,
    .cpu_time = true,
    .open = cpu_open,
    .load = cpu_load,
    .find_kernel = cpu_find_kernel,
    .find_symbol = cpu_find_symbol,
    .map = cpu_map,
    .unmap = cpu_unmap,
    .stage = cpu_stage,
    .run = cpu_run,
};
