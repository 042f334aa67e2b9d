// Reads a recording: the kernels that a program launched, and samples of their launches.
// docs/recordings.md has the format. All of it is checked as it is opened, and whatever is damaged
// fails with WD_ERROR_INPUT. A Recording never changes, and may be shared between threads.
#pragma once

#include "harness/device/replay.h"
#include "harness/record/format.h"

#define RECORDING_INDEX "index"
#define RECORDING_MAGIC "warpdiff-recording "
enum { RECORDING_VERSION = 1, RECORDING_MAX_OBJECT = 256 << 20 };

typedef struct RecordedKernel RecordedKernel;

// One launch, with the memory before it in `launch`.
typedef struct {
  const RecordedKernel *kernel;
  guint64 number; // Among all of the program's launches, from 1.
  ReplayLaunch launch;
  int fault;        // The driver's code for how it faulted in the program, or 0.
  GPtrArray *after; // For each region, the path of each page afterwards, or NULL if it is the same.
} Sample;

// One name in one module. Two builds of a Triton function are two kernels.
struct RecordedKernel {
  char *name; // As the module exports it.
  char *code; // Objects. `ptx` is NULL if the code was not kept, and `source` unless
  // the call to NVRTC or ptxas that made it was seen.
  char *ptx, *source;
  char *arch;         // Of the GPU, or NULL with `ptx`.
  RecordSkip skip;    // Why it has no samples.
  GPtrArray *samples; // Of Sample, in order.
};

typedef struct {
  char *folder; // Absolute.
  guint64 launches;
  guint64 passed_over; // Launches of kernels that had enough samples.
  GPtrArray *kernels;  // Of RecordedKernel, in the order in which they were met.
  // For each run of nvcc or ptxas, a GStrv: its folder, its path and its arguments.
  GPtrArray *commands;
} Recording;

// Whether the folder has an index that starts as a recording's does, or a recording's objects.
bool recording_is_at(const char *folder);
Recording *recording_open(const char *folder, GError **error);
Recording *recording_ref(const Recording *recording);
void recording_unref(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_unref)

// An object by its name, or by its path. It is empty if its file has gone since it was checked.
GBytes *recording_object(const Recording *recording, const char *name);
GBytes *recording_file(const char *path);
// An object that is a list of words.
GStrv recording_words(const Recording *recording, const char *name);
// The code that the program ran. The caller owns its `code`.
Image recording_image(const Recording *recording, const RecordedKernel *kernel);
// "its code comes with no PTX"
const char *recording_skip_reason(RecordSkip skip);
