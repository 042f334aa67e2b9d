// A program that shows a failure without warpdiff, and the commands that build and run it.
#pragma once

#include "harness/report/inputs.h"
#include "harness/report/report.h"

typedef enum {
  FORM_PLAIN,       // The kernel and a main, for one nvcc, clang or host compiler command.
  FORM_NVRTC,       // A program that hands the kernel to NVRTC.
  FORM_STAGED,      // The build's own commands, and a program that loads what they make.
  FORM_INTERPRETED, // The front end's command, and `warpdiff interpret` on its PTX.
  FORM_COUNT
} ReproForm;

// One way to write a repro.
typedef struct {
  ReproForm form;
  bool from_ptx;          // In stages: it starts from the attached PTX, and not from the source.
  bool libdevice;         // In stages: clang links that library, which takes a toolkit.
  bool poisons_registers; // It first fills them, as the executor does.
  Inputs *inputs;         // For a program that is run. Borrowed, and NULL once it is checked.
} ReproWay;

#define REPRO_KERNEL_FILE "repro.kernel"

// The exit statuses of a repro that checks its own results.
enum { REPRO_PASSES, REPRO_SHOWS_BUG, REPRO_CANNOT_RUN, REPRO_FAILS_OTHERWISE };

// From worst to best.
typedef enum {
  CHECK_NOT_BUILT,
  CHECK_NOT_SHOWN,  // It ran, but not as the report says.
  CHECK_NOT_RUN,    // It was built, but its device is not here.
  CHECK_GOOD_FAILS, // It shows the bug, but the good commands did not pass.
  CHECK_CONFIRMED,
} ReproCheck;

// One command. It is shown with a plain name, and run with the tool's path.
typedef struct {
  GStrv words;
  char *wanted;          // "nvcc@12.4", or NULL for the repro itself.
  bool is_utility;       // It is a program that any machine has, and no toolchain.
  bool is_warpdiff;      // It takes the place of the repro.
  const Toolchain *tool; // NULL or with no path if that is not installed.
} ReproStep;

typedef struct Repro {
  ReproWay way;
  const char *file; // "repro.cu"
  Bundle *files;
  GPtrArray *steps[SIDE_COUNT]; // Of ReproStep. Empty where there is no good build.
  ReproCheck check;
  char *verdict;             // A sentence on how the check went.
  char *outputs[SIDE_COUNT]; // What the last command printed, or NULL.
  struct Repro *on_gpu;      // FORM_INTERPRETED: the best of the other forms, or NULL.
} Repro;

// Tries the ways that suit an examined report until one is confirmed, and returns the best.
Repro *repro_make(const Report *report, const Runner *runner, GError **error);
void repro_free(Repro *repro);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repro, repro_free)

const char *repro_form_name(ReproForm form);
const char *repro_check_name(ReproCheck check);
// One side's commands, one to a line, each after `indent`.
char *repro_commands(const Repro *repro, Side side, const char *indent);

// For a failure that needs NVIDIA's second front end, or PTX from it: lines that say so, and how to
// see it on each kind of GPU. Else NULL.
char *repro_arch_note(const Report *report, const Repro *repro);

// For repro_make: a repro that is not yet checked, or NULL if that way does not suit.
Repro *repro_plan(const Report *report, const Toolchains *set, ReproWay way);
// For repro_plan: the text of repro->file. Data too large for it is added to the files.
char *repro_source(const Report *report, const Repro *repro);
// For those two: the kernel, as both builds take it when they are run stage by stage.
char *repro_staged_kernel(const Report *report);
// Whether its buffers lie against unmapped pages of the GPU, which takes the driver's API.
bool repro_guards_gpu_buffers(const Report *report);
