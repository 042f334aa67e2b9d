// Runs a launch that was taken from a program, with its memory at the addresses that it had there.
// So pointers stay valid wherever they are: in parameters, in buffers and in tensor maps.
//
// It happens in a process of its own, which is replaced after a fault or a time-out. As with a
// Device, whatever the kernel does is a result, and many threads may share a Replayer.
#pragma once

#include "harness/device/device.h"

enum { REPLAY_PAGE_BYTES = 64 << 10 };

typedef struct {
  guint64 address, size;
  char *symbol;     // Unless NULL, it is this variable of the module, wherever that is loaded.
  GPtrArray *pages; // The paths of the files that hold its content.
} ReplayRegion;

typedef struct {
  char *id; // Launches with the same one have the same regions.
  const char *kernel;
  unsigned grid[3], block[3], cluster[3], shared_bytes; // `cluster` may be zeros.
  bool cooperative;
  GPtrArray *params; // Of GBytes.
  GArray *regions;   // Of ReplayRegion.
} ReplayLaunch;

typedef struct {
  guint region, page;
  GBytes *content;
} ReplayChange;

typedef struct {
  RunStatus status;
  char *message;   // Unless RUN_OK.
  char *printed;   // Never NULL.
  GArray *changes; // Of ReplayChange, in order: the pages that the kernel has changed.
} ReplayResult;

typedef struct Replayer Replayer;

// Starts nothing yet. `wrapper` is as for device_open_under, or NULL.
Replayer *replay_new(const char *const *wrapper, int gpu_index);
// Has the process reserve the launch's addresses as it starts. Calling this for every launch
// before the first run saves starting again.
void replay_expect(Replayer *replayer, const ReplayLaunch *launch);
// A launch whose addresses cannot be had is RUN_NOT_STARTED.
ReplayResult *replay_run(Replayer *replayer, const ReplayLaunch *launch, const Image *image,
                         double timeout, GError **error);
// Ends the process, and so frees the GPU. The next run starts another.
void replay_rest(Replayer *replayer);
Replayer *replay_ref(Replayer *replayer);
void replay_unref(Replayer *replayer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replayer, replay_unref)
void replay_result_free(ReplayResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplayResult, replay_result_free)

// The body of `warpdiff --replayer GPU_INDEX`.
int replay_main(int argc, char **argv);
