// The GPU backend. A launch is queued on the default stream between its uploads and downloads,
// which go through one pinned staging area, and is then waited for once.
#include "harness/device/backend.h"
#include "harness/device/driver.h"
#include "harness/device/registers.h"

enum {
  GUARD_BYTES = 64 << 20,
  LEAST_STAGING_BYTES = 1 << 20,
  STAGING_ALIGNMENT = 256,
  SPIN_MICROSECONDS = 200,
};

static void *module;
static struct {
  void *bytes;
  size_t size;
} staging;

// Modules

static bool gpu_load(const Request *request, GError **error) {
  g_autofree char *image = g_malloc0(request->code_size + 1); // PTX must end in a NUL.
  if (request->code)
    memcpy(image, request->code, request->code_size);
  char log[4096] = "";
  int options[] = {CU_OPTION_ERROR_LOG, CU_OPTION_ERROR_LOG_SIZE, CU_OPTION_LEVEL};
  void *values[] = {log, GSIZE_TO_POINTER(sizeof log - 1), GINT_TO_POINTER(request->jit_level)};
  unsigned count = 0; // Of those options.
  if (request->kind == IMAGE_PTX)
    count = request->jit_level < 0 ? 2 : 3;
  if (DRIVER_TRY(RUN_NOT_LOADED, error, cuModuleLoadDataEx, &module, image, count,
                 count ? options : NULL, count ? values : NULL))
    return true;
  if (*log) {
    g_autoptr(GError) bare = g_steal_pointer(error);
    g_set_error(error, bare->domain, bare->code, "%s\n%s", bare->message, g_strchomp(log));
  }
  return false;
}

static void gpu_unload(void) { driver.cuModuleUnload(g_steal_pointer(&module)); }

static bool check_lookup(int result, const char *what, const char *name, GError **error) {
  if (result != CU_NOT_FOUND)
    return driver_check(result, RUN_NOT_LOADED, "a look-up in the module", error);
  g_set_error(error, RUN_ERROR, RUN_NOT_LOADED, "no %s named %s", what, name);
  return false;
}

// There is no call for the count: the first index past the end is an invalid value.
static GArray *parameter_sizes(void *function) {
  if (!driver.cuFuncGetParamInfo)
    return NULL;
  g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(size_t));
  size_t offset = 0, size = 0;
  int result;
  while ((result = driver.cuFuncGetParamInfo(function, sizes->len, &offset, &size)) == CU_OK)
    g_array_append_val(sizes, size);
  if (result != CU_INVALID_VALUE)
    return NULL;
  return g_steal_pointer(&sizes);
}

static bool gpu_find_kernel(const char *name, KernelEntry *entry, GError **error) {
  if (!check_lookup(driver.cuModuleGetFunction(&entry->handle, module, name), "kernel", name,
                    error))
    return false;
  entry->param_sizes = parameter_sizes(entry->handle);
  return DRIVER_CALL(error, cuFuncGetAttribute, &entry->registers, CU_FUNCTION_REGISTERS,
                     entry->handle);
}

static bool gpu_find_symbol(const char *name, Region *region, GError **error) {
  CuAddress address = 0;
  int result = driver.cuModuleGetGlobal(&address, &region->size, module, name);
  region->address = address;
  return check_lookup(result, "variable", name, error);
}

// Memory. A failure here ends the executor, so nothing is undone.

static bool guarded_map(size_t least, Region *region, GError **error) {
  const CuAllocation kind = {
      .type = CU_MEMORY_PINNED, .location_type = CU_MEMORY_ON_DEVICE, .location_id = driver.device};
  const CuAccess access = {CU_MEMORY_ON_DEVICE, driver.device, CU_MEMORY_READ_WRITE};
  size_t unit = 1;
  if (!DRIVER_CALL(error, cuMemGetAllocationGranularity, &unit, &kind, CU_MEMORY_LEAST_GRANULARITY))
    return false;
  size_t size = backend_round_up(least, unit);
  CuAddress all = 0;
  unsigned long long memory = 0;
  bool mapped = DRIVER_CALL(error, cuMemAddressReserve, &all, size + 2 * GUARD_BYTES, unit, 0, 0) &&
                DRIVER_CALL(error, cuMemCreate, &memory, size, &kind, 0) &&
                DRIVER_CALL(error, cuMemMap, all + GUARD_BYTES, size, 0, memory, 0) &&
                DRIVER_CALL(error, cuMemSetAccess, all + GUARD_BYTES, size, &access, 1) &&
                DRIVER_CALL(error, cuMemRelease, memory); // The mapping keeps it alive.
  *region = (Region){all + GUARD_BYTES, size};
  return mapped;
}

static void guarded_unmap(Region region) {
  driver.cuMemUnmap(region.address, region.size);
  driver.cuMemAddressFree(region.address - GUARD_BYTES, region.size + 2 * GUARD_BYTES);
}

static bool plain_map(size_t least, Region *region, GError **error) {
  CuAddress address = 0;
  bool allocated = DRIVER_CALL(error, cuMemAlloc, &address, MAX(least, 1));
  *region = (Region){address, least};
  return allocated;
}

static void plain_unmap(Region region) { driver.cuMemFree(region.address); }

static bool gpu_stage(Span *spans, size_t count, GError **error) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    total += backend_round_up(spans[i].size, STAGING_ALIGNMENT);
  if (!staging.bytes || total > staging.size) {
    if (staging.bytes)
      driver.cuMemFreeHost(staging.bytes);
    staging.size = total + LEAST_STAGING_BYTES;
    if (!DRIVER_CALL(error, cuMemHostAlloc, &staging.bytes, staging.size, 0))
      return false;
  }
  guint8 *next = staging.bytes;
  for (size_t i = 0; i < count; i++) {
    spans[i].host = next;
    next += backend_round_up(spans[i].size, STAGING_ALIGNMENT);
  }
  return true;
}

// Running

static bool upload(const Span *spans, size_t count, GError **error) {
  for (const Span *span = spans; span < spans + count; span++)
    if (span->size && !span->unwritten &&
        !DRIVER_CALL(error, cuMemcpyHtoDAsync, span->address, span->host, span->size, NULL))
      return false;
  return true;
}

static bool download(const Span *spans, size_t count, GError **error) {
  for (const Span *span = spans; span < spans + count; span++)
    if (span->back_size &&
        !DRIVER_TRY(RUN_FAULT, error, cuMemcpyDtoHAsync, span->host + span->back_at,
                    span->address + span->back_at, span->back_size, NULL))
      return false;
  return true;
}

static bool start(const KernelEntry *entry, const Launch *launch, void **args, GError **error) {
  const unsigned *grid = launch->grid, *block = launch->block, shared = launch->shared_bytes;
  registers_poison();
  // The limit of 48 KB counts static shared memory too, so any amount may need leave.
  if ((!shared || DRIVER_TRY(RUN_NOT_STARTED, error, cuFuncSetAttribute, entry->handle,
                             CU_FUNCTION_MAX_DYNAMIC_SHARED, (int)MIN(shared, G_MAXINT))) &&
      DRIVER_TRY(RUN_NOT_STARTED, error, cuLaunchKernel, entry->handle, grid[0], grid[1], grid[2],
                 block[0], block[1], block[2], shared, NULL, args, NULL))
    return true;
  if (g_error_matches(*error, RUN_ERROR, RUN_NOT_STARTED))
    g_prefix_error(error,
                   "the GPU refused %ux%ux%u blocks of %ux%ux%u threads with %d registers each and "
                   "%u bytes of dynamic shared memory: ",
                   grid[0], grid[1], grid[2], block[0], block[1], block[2], entry->registers,
                   shared);
  return false;
}

// Most kernels end sooner than a sleeping thread wakes on a busy machine, hence the short spin.
// Synchronising also makes the driver write out what the kernel printed.
static int wait_for_stream(void) {
  gint64 until = g_get_monotonic_time() + SPIN_MICROSECONDS;
  int polled;
  while ((polled = driver.cuStreamQuery(NULL)) == CU_NOT_READY && g_get_monotonic_time() < until)
    continue;
  int result = driver.cuCtxSynchronize();
  if (polled == CU_OK || polled == CU_NOT_READY)
    return result;
  return polled;
}

static bool gpu_run(const KernelEntry *entry, const Launch *launch, void **args, const Span *spans,
                    GError **error) {
  bool queued = upload(spans, launch->buffer_count, error) && start(entry, launch, args, error) &&
                download(spans, launch->buffer_count, error);
  int result = wait_for_stream(); // Even after a refusal, since uploads are reading the staging.
  return queued && driver_check(result, RUN_FAULT, "cuCtxSynchronize", error);
}

static bool guarded_open(int gpu_index, DeviceInfo *info, GError **error) {
  if (!driver_open(gpu_index, info, error))
    return false;
  registers_prepare();
  return true;
}

static bool plain_open(int gpu_index, DeviceInfo *info, GError **error) {
  driver.sanitized = true;
  return driver_open(gpu_index, info, error);
}

#define GPU_OPERATIONS                                                                             \
  .load = gpu_load, .unload = gpu_unload, .find_kernel = gpu_find_kernel,                          \
  .find_symbol = gpu_find_symbol, .stage = gpu_stage, .run = gpu_run

const Backend backend_gpu = {.name = "gpu",
                             .guarded = true,
                             .open = guarded_open,
                             .map = guarded_map,
                             .unmap = guarded_unmap,
                             GPU_OPERATIONS};
const Backend backend_gpu_plain = {.name = "gpu-plain",
                                   .open = plain_open,
                                   .map = plain_map,
                                   .unmap = plain_unmap,
                                   GPU_OPERATIONS};
