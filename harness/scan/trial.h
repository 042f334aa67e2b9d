// Runs a match that has been cut out on the GPU, and compares it with the PTX interpreter.
//
// Inputs are drawn, always in the same way, from the boundaries of integers and floats, the cut's
// own constants, the pattern's inputs and random bits. Only bits that PTX defines are compared.
//
// A parameter has one value in each launch, so few are tried. If none goes wrong, the launch in
// which most threads got to the match is repeated, with each parameter in turn at each number near
// the pattern's inputs. That finds the n for which abs(n - 2) is 2^31.
#pragma once

#include "harness/run/runner.h"
#include "ptx/cut.h"

// In the order of how much they tell.
typedef enum {
  TRIAL_NOT_RUN,
  TRIAL_RIGHT,   // No input that was tried goes wrong.
  TRIAL_UNCLEAR, // Wrong, but not right at -O0, which avoids the bug. Only scan_run gives it.
  TRIAL_WRONG,
} TrialOutcome;

typedef struct {
  TrialOutcome outcome;
  // TRIAL_WRONG:
  guint64 *inputs; // One for each of the cut's. To be freed.
  unsigned row, output;
  guint64 got, wanted;
  bool along_y; // The threads lay along y.
} Trial;

// `suspects` are the pattern's inputs. Safe to call from many threads, which take turns on the GPU
// and so share one executor. A cut that does not assemble or run is TRIAL_NOT_RUN.
bool trial_run(const PtxCut *cut, const GArray *suspects, const BuildStep *assembler,
               const Runner *runner, Trial *trial, GError **error);
// "with %r1 = 0x5 and k_param_2 = 0x25, %r7 is 0x5 and should be 0xffffffdb". The cut may be any
// with the text of the one that was run.
char *trial_describe(const Trial *trial, const PtxCut *cut);
