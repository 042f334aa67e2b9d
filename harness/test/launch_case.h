// A recorded launch as a case, whose buffers may be anywhere and whose data can be edited.
//
// Each pointer among the parameters gets a buffer that reaches to the next such pointer, or to the
// end of what was recorded there. So a case cannot hold arguments that overlap, or pointers inside
// buffers; whoever needs it to be faithful must run it.
#pragma once

#include "harness/test/launch.h"

typedef struct {
  guint param, at; // Where its pointer is.
  GBytes *data;
  GBytes *expected; // NULL unless it is an output.
  char *symbol;     // Unless NULL, it is this variable, and has no pointer.
} CaseBuffer;

typedef struct {
  char *kernel;
  unsigned grid[3], block[3], shared_bytes;
  unsigned element_bytes;
  GPtrArray *params; // Of GBytes.
  GArray *buffers;   // Of CaseBuffer.
} LaunchCase;

// `right` is the run whose result is expected. Fails with WD_ERROR_UNTESTED, and a reason that can
// follow "because", if a case cannot say what the launch does.
LaunchCase *launch_case_new(const Test *test, const Result *right, GError **error);
LaunchCase *launch_case_copy(const LaunchCase *launch);
void launch_case_free(LaunchCase *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaunchCase, launch_case_free)

// Writes case.yaml into a folder that exists, with the source and the larger buffers beside it.
// `source` is a test with any CUDA or PTX source, and its flags.
bool launch_case_write(const LaunchCase *launch, const Test *source, const char *folder,
                       GError **error);
// The same in a temporary folder, and loaded.
Test *launch_case_test(const LaunchCase *launch, const Test *source, GError **error);
