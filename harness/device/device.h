// Runs compiled kernels on the GPU or the CPU. All of it happens in an executor process, which is
// replaced after any fault or time-out; the caller's process never touches CUDA. Many threads may
// share a Device.
//
// Each buffer ends against an unmapped page, or starts against one, with canary bytes on its other
// side. One that ends there is aligned to the largest power of two that divides its size. On the
// GPU, registers start poisoned too.
//
// Whatever a kernel does is a RunResult. A call fails only if the device is lost, the machine is
// out of memory, warpdiff is interrupted, or a launch's buffers come to more than 2 GiB.
//
// A busy machine does not make a kernel hang. On the CPU the limit is in CPU time. On the GPU a
// kernel that passes a limit under 10 seconds runs again in a new executor, for at least a second.
//
// A launch may print 64 MiB on the CPU. The GPU keeps 32 MiB of printf calls and drops the oldest.
//
// DEVICE_PTX is the interpreter (ptx/interp/run.h). It runs in the calling thread, sees every
// access outside a buffer, and has limits in steps instead of seconds. Buffers with no data start
// unset. A fault that follows a decision on an inexact or unknown value is RUN_UNSUPPORTED.
#pragma once

#include "harness/base/image.h"
#include <stdbool.h>

typedef enum { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU, DEVICE_PTX } DeviceChoice;
extern const char *const device_names[]; // By DeviceChoice, as users write them. Ends with NULL.

// What a message calls it. Not for DEVICE_AUTO.
static inline const char *device_title(DeviceChoice kind) {
  static const char *const titles[] = {
      [DEVICE_GPU] = "GPU", [DEVICE_CPU] = "CPU", [DEVICE_PTX] = "PTX interpreter"};
  return titles[kind];
}

typedef struct {
  DeviceChoice kind;  // Never DEVICE_AUTO.
  unsigned images;    // A bit for each ImageKind that it runs. Ask device_runs.
  bool gpu;           // Programs and projects, which bring their own launches, can use it.
  gboolean exclusive; // The GPU serves one process at a time.
  int gpu_count;      // How many are visible.
  char *name;         // "NVIDIA H200", or the CPU's model.
  char *arch;         // "sm_90". NULL but on a GPU.
  char *driver;       // "580.95.05 (CUDA 13.0)". NULL but on a GPU.
  char *fallback;     // Why DEVICE_AUTO found no GPU, or NULL.
} DeviceInfo;

typedef struct {
  const void *data; // NULL: every byte starts as RunOptions.poison.
  size_t size;
  bool output;        // Read back after the run.
  const char *symbol; // Not allocated: `data` is copied to this __constant__ or __device__ name.
  const char *name;   // For the interpreter's messages, or NULL.
} LaunchBuffer;

// A pointer inside a parameter: `offset` bytes into a buffer, written `at` bytes into the value.
typedef struct {
  size_t param, at, buffer;
  ptrdiff_t offset;
} LaunchPointer;

typedef struct {
  const void *data; // NULL: zeros, as for a parameter that is only a pointer.
  size_t size;
} LaunchParam;

// Borrows all that it points to.
typedef struct {
  const char *kernel; // As the image exports it.
  unsigned grid[3], block[3], shared_bytes;
  const LaunchParam *params;
  const LaunchBuffer *buffers;
  const LaunchPointer *pointers;
  size_t param_count, buffer_count, pointer_count;
} Launch;

// What the caller expects of its launches on a GPU.
typedef enum {
  TROUBLE_UNLIKELY,
  TROUBLE_IGNORED, // The same, and one that passes its limit is not run again to make sure.
  TROUBLE_LIKELY, // They may well fault or hang, so they get executors that no other launch awaits.
  TROUBLE_WANTED, // The same, and one that passes its limit is not run again to make sure.
} RunTrouble;

typedef struct {
  double timeout; // Seconds for each kernel, or 0 for no limit.
  guint8 poison;
  bool guard_start;    // Buffers start against the unmapped page, instead of ending against it.
  double load_timeout; // Seconds to load the image, which includes the driver's JIT. 0 means 120.
  RunTrouble trouble;
  // For DEVICE_PTX, or NULL. Its poison is the one above. A caller that sets `steps` knows how long
  // the kernel may take, and only then is passing them RUN_HUNG instead of RUN_UNSUPPORTED.
  const struct PtxOptions *interpreter;
} RunOptions;

typedef enum {
  RUN_OK,
  RUN_FAULT,     // An illegal access or instruction, a trap, a sanitizer's report.
  RUN_OVERWROTE, // It ran, but changed a canary.
  RUN_HUNG,
  RUN_NOT_STARTED, // The launch was refused, for instance for too many registers.
  RUN_NOT_LOADED,  // The image was refused, or lacks the kernel.
  RUN_JIT_FAILED,  // The driver's compiler crashed or hung on a PTX image.
  RUN_UNSUPPORTED, // The interpreter cannot tell what it does.
} RunStatus;

// Why a launch failed, where callers act on that.
typedef struct {
  enum { FAULT_OTHER, FAULT_OVERWROTE, FAULT_MISALIGNED, FAULT_OUT_OF_RESOURCES } cause;
  size_t buffer; // FAULT_OVERWROTE: its index in the launch,
  gint64 offset; // and the byte that was written.
} Fault;

typedef struct {
  RunStatus status;
  Fault fault;
  char *message;      // Unless RUN_OK: "CUDA_ERROR_ILLEGAL_ADDRESS (700)". Details follow line 1.
  GPtrArray *outputs; // RUN_OK and RUN_OVERWROTE: GBytes, one for each output buffer in order.
  char *printed;      // What it printed, as valid UTF-8. Never NULL.
  int registers;      // Per thread; 0 if unknown.
  // From DEVICE_PTX, and otherwise NULL.
  struct PtxRun *interpreted; // Its findings and marks. A region is the buffer of that index.
  GPtrArray *open, *marks;    // RUN_OK: GBytes for each output, as in its PtxContent.
} RunResult;

typedef struct Device Device;

// There is no GPU to use if the machine has no NVIDIA driver (a toolkit's stub is none), or if
// CUDA_VISIBLE_DEVICES is empty or -1. Only then DEVICE_AUTO gives the interpreter, and DEVICE_GPU
// fails with WD_ERROR_UNTESTED. A driver that fails or sees no GPU is WD_ERROR_MACHINE for both.
Device *device_open(DeviceChoice choice, int gpu_index, GError **error);
// A GPU whose executors run as `WRAPPER... warpdiff --executor`, for compute-sanitizer. Buffers are
// plain allocations with no guard page or canary, and those without `data` start unwritten. Pass
// `--report-api-errors no`, and to initcheck `--check-api-memory-access no`: the executor probes
// for parameters and reads whole outputs back. The wrapper has ended once the device is closed.
Device *device_open_under(const char *const *wrapper, int gpu_index, GError **error);
const DeviceInfo *device_info(const Device *device);
// Whether it can run images of this kind. A NULL device runs none.
bool device_runs(const Device *device, ImageKind kind);
// Loads the image and runs the launches in order. Returns a RunResult for each: a fault or a hang
// is pinned on its launch, and the rest run in a new executor. With a driver of CUDA 12.4 or later,
// a launch that does not match its kernel's parameters is RUN_NOT_STARTED.
GPtrArray *device_run(Device *device, const Image *image, const Launch *launches, size_t count,
                      const RunOptions *options, GError **error);
// Call it before a campaign's first launch. Launches that may well fault or hang then take turns in
// the whole process, with those that run again after a time-out, so that none times out because
// another has stalled the GPU. After the deadline, by g_get_monotonic_time, a stall is not waited
// out: calls fail with WD_ERROR_MACHINE.
void device_begin_campaign(Device *device, gint64 deadline);
// Stops the idle executors, which start again when needed. Returns the CPU seconds that all have
// used.
double device_rest(Device *device);
// The part of device_rest's figure that went to executors of PTX images, so mostly to compiling.
double device_jit_seconds(Device *device);
// The CPU seconds that the interpreter has taken, in its callers' threads.
double device_interpreter_seconds(Device *device);
void device_close(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)

// The body of `warpdiff --executor`.
int device_executor_main(int argc, char **argv);
