// Makes a recording: sets up its folder, says how to have commands load the recorder, and closes
// it.
#pragma once

#include "harness/base/scratch.h"
#include "harness/record/recording.h"
#include "harness/toolchain/toolchain.h"

enum { SESSION_SAMPLES = 3, SESSION_BUDGET_MIB = 2048 };

typedef struct {
  const char *pattern; // For the kernels to keep, or NULL for all.
  guint samples;       // Of each kernel and shape.
  guint64 budget;      // In bytes.
} SessionOptions;

bool session_has_recorder(void);

// Each of these adds "NAME=value" entries to a list of words.

// Has the driver load the recorder. Fails with WD_ERROR_UNTESTED if that is not installed.
bool session_load_recorder(const Toolchains *toolchains, GPtrArray *env, GError **error);
// Keeps compilers' caches, which would hide their work, inside `folder` or turns them off.
void session_empty_caches(const char *folder, GPtrArray *env);
// Has nvcc leave each kernel's PTX and lines in its code. The flags that the list has for it are
// kept.
void session_keep_ptx(GPtrArray *env);
// Makes `folder`, which must be new or empty, and has the recorder write there.
bool session_begin(const char *folder, const SessionOptions *options, GPtrArray *env,
                   GError **error);

// Once the commands have ended, writes the index. Fails with WD_ERROR_MACHINE if the recorder could
// not write.
Recording *session_end(const char *folder, GError **error);

// Has the recorder launch `image` in the place of the kernel. `folder` may hold many such.
bool session_replace(Scratch *folder, const Recording *recording, const RecordedKernel *kernel,
                     const Image *image, GError **error);
