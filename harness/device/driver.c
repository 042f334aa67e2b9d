// Opens the CUDA driver and sorts its errors into the kernel's and the machine's.
#include "harness/device/driver.h"

#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/device/backend.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

enum { PRINTF_FIFO_BYTES = 32 << 20, STUB_LIBRARY = 34, LAUNCH_TIMEOUT = 702, UNKNOWN = 999 };

Driver driver;

// The CUresults that each step can blame on the code. Whatever is not listed is never a finding.
static const int BLAMED[][12] = {
    // A bad image, another architecture, PTX that is invalid, too new or cannot be compiled here.
    [RUN_NOT_LOADED] = {CU_INVALID_VALUE, 200, 209, 218, 221, 222, 223, 225, 300, 302, 303},
    // A bad shape, too many registers, a cooperative or cluster launch that does not fit.
    [RUN_NOT_STARTED] = {CU_INVALID_VALUE, 701, 720, 912},
    // An illegal address, instruction or jump, an assertion, a stack overflow, a trap.
    [RUN_FAULT] = {700, 710, 714, 715, 716, 717, 718, 719, 721},
    // The limit that a GPU with a display sets.
    [RUN_HUNG] = {LAUNCH_TIMEOUT},
};

static bool is_blamed(int result, RunStatus status) {
  for (size_t i = 0; i < G_N_ELEMENTS(BLAMED[status]); i++)
    if (BLAMED[status][i] == result)
      return true;
  return driver.sanitized && status == RUN_FAULT && result == UNKNOWN;
}

static char *describe(int result) {
  const char *name = NULL;
  driver.cuGetErrorName(result, &name);
  return g_strdup_printf("%s (%d)", name ? name : "CUDA error", result);
}

bool driver_check(int result, RunStatus status, const char *call, GError **error) {
  if (result == CU_OK)
    return true;
  // Once a kernel is under way, any call may be the one that reports how it ended.
  if (status == RUN_NOT_STARTED && !is_blamed(result, status))
    status = RUN_FAULT;
  if (status == RUN_FAULT && !is_blamed(result, status))
    status = RUN_HUNG;
  g_autofree char *text = describe(result);
  if (!is_blamed(result, status))
    return wd_fail(error, WD_ERROR_MACHINE, "%s gave %s; check the GPU with nvidia-smi", call,
                   text);
  enum { CU_OUT_OF_RESOURCES = 701, CU_MISALIGNED = 716 };
  if (result == CU_OUT_OF_RESOURCES)
    backend_fault.cause = FAULT_OUT_OF_RESOURCES;
  if (result == CU_MISALIGNED)
    backend_fault.cause = FAULT_MISALIGNED;
  g_set_error_literal(error, RUN_ERROR, (int)status, text);
  return false;
}

// With no driver library, only the kernel's own driver shows that a GPU is there.
static bool fail_for_no_driver(const char *cause, GError **error) {
  if (g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS))
    return wd_fail(error, WD_ERROR_MACHINE,
                   "there is an NVIDIA GPU, but its driver's library is not found (%s); check "
                   "LD_LIBRARY_PATH",
                   cause);
  return wd_fail(error, WD_ERROR_UNTESTED, "the NVIDIA driver is not installed (%s)", cause);
}

static bool load_library(GError **error) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    const char *cause = dlerror();
    if (g_str_has_prefix(cause, "libcuda.so.1: ") && strstr(cause, strerror(ENOENT)))
      return fail_for_no_driver(cause, error);
    return wd_fail(error, WD_ERROR_MACHINE, "the NVIDIA driver does not load (%s); reinstall it",
                   cause);
  }
  // Asked first, since the stub of an old toolkit lacks newer functions.
  driver.cuDriverGetVersion = dlsym(library, "cuDriverGetVersion");
  int version;
  if (driver.cuDriverGetVersion && driver.cuDriverGetVersion(&version) == STUB_LIBRARY)
    return fail_for_no_driver("the libcuda.so.1 found is a toolkit's stub", error);
#define ENTRY(name, suffix, parameters) {#name #suffix, &driver.name},
  static const struct {
    const char *name;
    void *member;
  } needed[] = {CUDA_FUNCTIONS(ENTRY)};
  for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
    void *function = dlsym(library, needed[i].name);
    if (!function)
      return wd_fail(error, WD_ERROR_MACHINE,
                     "the NVIDIA driver lacks %s; install version 525 or later", needed[i].name);
    memcpy(needed[i].member, &function, sizeof function);
  }
#define LOOK_UP(name, suffix, parameters) driver.name = dlsym(library, #name #suffix);
  CUDA_NEWER_FUNCTIONS(LOOK_UP)
  return true;
}

// The driver's own number is only in its file's name: libcuda.so.580.95.05.
static char *describe_driver(int cuda_version) {
  Dl_info library = {.dli_fname = ""};
  dladdr(driver.cuInit, &library);
  g_autofree char *path = realpath(library.dli_fname, NULL);
  g_autofree char *number = NULL;
  if (path)
    number = text_find(path, "\\.so\\.([0-9]{3}[^/]*)\\z");
  return g_strdup_printf("%s (CUDA %d.%d)", number ? number : "unknown", cuda_version / 1000,
                         cuda_version % 1000 / 10);
}

static bool describe_gpu(DeviceInfo *info, GError **error) {
  char name[256] = "";
  int major = 0, minor = 0, mode = 0, version = 0;
  if (!DRIVER_CALL(error, cuDeviceGetName, name, sizeof name - 1, driver.device) ||
      !DRIVER_CALL(error, cuDeviceGetAttribute, &major, CU_DEVICE_MAJOR, driver.device) ||
      !DRIVER_CALL(error, cuDeviceGetAttribute, &minor, CU_DEVICE_MINOR, driver.device) ||
      !DRIVER_CALL(error, cuDeviceGetAttribute, &mode, CU_DEVICE_COMPUTE_MODE, driver.device) ||
      !DRIVER_CALL(error, cuDriverGetVersion, &version))
    return false;
  info->name = g_utf8_make_valid(name, -1);
  info->arch = g_strdup_printf("sm_%d%d", major, minor);
  info->exclusive = mode == CU_MODE_EXCLUSIVE_PROCESS;
  info->driver = describe_driver(version);
  return true;
}

bool driver_open(int gpu_index, DeviceInfo *info, GError **error) {
  const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
  if (visible && (!*visible || g_str_equal(visible, "-1")))
    return wd_fail(error, WD_ERROR_UNTESTED, "CUDA_VISIBLE_DEVICES hides every GPU");
  if (!load_library(error) || !DRIVER_CALL(error, cuInit, 0) ||
      !DRIVER_CALL(error, cuDeviceGetCount, &info->gpu_count))
    return false;
  if (info->gpu_count == 0)
    return wd_fail(error, WD_ERROR_MACHINE,
                   "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  if (gpu_index < 0 || gpu_index >= info->gpu_count)
    return wd_fail(error, WD_ERROR_INPUT, "there is no GPU %d; choose one from 0 to %d", gpu_index,
                   info->gpu_count - 1);
  void *context = NULL;
  return DRIVER_CALL(error, cuDeviceGet, &driver.device, gpu_index) && describe_gpu(info, error) &&
         DRIVER_CALL(error, cuDevicePrimaryCtxSetFlags, driver.device, CU_CONTEXT_BLOCKING_SYNC) &&
         DRIVER_CALL(error, cuDevicePrimaryCtxRetain, &context, driver.device) &&
         DRIVER_CALL(error, cuCtxSetCurrent, context) &&
         DRIVER_CALL(error, cuCtxSetLimit, CU_PRINTF_FIFO_LIMIT, PRINTF_FIFO_BYTES);
}
