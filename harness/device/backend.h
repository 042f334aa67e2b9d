// What an executor needs from the GPU or the CPU. A process uses one backend, from one thread.
//
// An error in the domain RUN_ERROR is the image's or the kernel's doing, and its code is a
// RunStatus. Any other error is the machine's.
#pragma once

#include "harness/device/protocol.h"

#define RUN_ERROR (g_quark_from_static_string("warpdiff-run"))

// What goes with the RUN_ERROR that has just been set. The next reply takes and clears it.
extern Fault backend_fault;

// Memory that kernels can reach.
typedef struct {
  guint64 address;
  size_t size;
} Region;

// One buffer with its canary, where the kernel sees it and where the executor does.
typedef struct {
  guint64 address;
  guint8 *host;
  size_t size;
  size_t data_at, canary_at, canary_size;
  size_t back_at, back_size; // The part that is looked at after the run.
  bool unwritten;            // There is nothing to upload.
} Span;

typedef struct {
  void *handle;
  int registers;
  GArray *param_sizes; // Of size_t, or NULL if unknown. The caller frees it.
} KernelEntry;

typedef struct {
  const char *name;
  bool guarded;  // Regions lie between unmapped pages. Otherwise they have exactly the asked size.
  bool cpu_time; // Time limits are in CPU time.
  bool (*open)(int gpu_index, DeviceInfo *info, GError **error);
  bool (*load)(const Request *request, GError **error);
  void (*unload)(void); // NULL if the executor serves a single request.
  bool (*find_kernel)(const char *name, KernelEntry *entry, GError **error);
  bool (*find_symbol)(const char *name, Region *region, GError **error);
  bool (*map)(size_t least, Region *region, GError **error);
  void (*unmap)(Region region);
  bool (*stage)(Span *spans, size_t count, GError **error); // Sets each `host`.
  // `spans` has one entry for each of the launch's buffers.
  bool (*run)(const KernelEntry *entry, const Launch *launch, void **args, const Span *spans,
              GError **error);
} Backend;

extern const Backend backend_cpu, backend_gpu, backend_gpu_plain;

static inline size_t backend_round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}
