// Where a recorded kernel comes from, as far as its code, its PTX and NVRTC's calls tell.
#pragma once

#include "harness/record/recording.h"

typedef enum { MAKER_UNKNOWN, MAKER_NVCC, MAKER_NVRTC, MAKER_TRITON, MAKER_XLA } Maker;

// Each text may be NULL.
typedef struct {
  Maker maker;
  bool jit;            // The driver compiled its PTX.
  bool ptx_is_source;  // Its code was made from its PTX, and did not only come with it.
  char *front_version; // That of nvcc or NVRTC: "13.0".
  char *ptxas_version, *ptxas_options, *ptxas_path;
  char *file; // Of the kernel's first line.
  guint line; // Or 0.
  // From NVRTC: the source, the name and the text of each header that it was given, its options.
  char *source;
  GStrv headers, options;
} Origin;

Origin *origin_find(const Recording *recording, const RecordedKernel *kernel);
// Its file, from the current folder if it is inside that. NULL if it has none.
char *origin_short_file(const Origin *origin);
void origin_free(Origin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Origin, origin_free)
