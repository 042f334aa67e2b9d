// What the stages of a build share. For toolchain/ alone.
//
// Each stage fills in stage->result, and returns false only when nothing was learnt.
#pragma once

#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/flags.h"
#include "harness/toolchain/kinds.h"

typedef struct {
  const BuildStep *step;
  const CompileOptions *options;
  const char *source; // Or the PTX, for an assembler.
  bool to_ptx;        // A separate assembler follows.
  Scratch *scratch;   // The tool runs in it, so that commands have plain file names.
  Compiled *result;
  const char *stem; // What the source is written as, without its ending.
} Stage;

bool stage_nvrtc(Stage *stage, GError **error);
bool stage_clang(Stage *stage, GError **error);
bool stage_host(Stage *stage, GError **error);

// Laid over the environment of NVIDIA's compilers.
extern const char stage_allocator_settings[];

// "90a" for "sm_90a".
const char *stage_arch_number(const char *arch);
// Writes the source as `input`, runs the tool with `arguments`, classifies how it ended, and if all
// is well reads `output` into *code.
bool stage_run(Stage *stage, GStrvBuilder *arguments, const char *input, const char *output,
               GBytes **code, GError **error);
// The stem with an ending such as ".cu". The scratch owns the string.
const char *stage_file(const Stage *stage, const char *ending);
// Adds a line to the result's commands.
void stage_record(Stage *stage, const char *const *arguments);
// Sets the result's status and log from how the tool ended and what it printed.
bool stage_classify(Stage *stage, ProcessEnd end, int code, const char *log, GError **error);
// A file that the tool wrote, or NULL if it is missing or empty.
GBytes *stage_read(Stage *stage, const char *name);
// Fills a folder in the scratch: `text` under the first of `names`, and under the
// others a line that includes it.
bool stage_write_headers(Stage *stage, const char *folder, const char *const *names,
                         const char *text, GError **error);
// Adds the CUDA headers, each folder after `option`.
void stage_add_cuda_headers(const Stage *stage, GStrvBuilder *arguments, const char *option);
