// A build is a front end with flags, then an assembler with flags. It is written the same way in
// configs, in the database and on the screen:
//
//   nvrtc@13.0 --fmad=false | ptxas@13.0 -O3
//   clang@22 -O2 | driver
//   nvcc@13.0 -G                  (its own assembler)
//   ptxas@13.0 -O3                (no front end: it takes PTX, and generated kernels as PTX)
//   clang@14 -O2                  (where there is no ptxas: it ends at PTX, for the interpreter)
//   host-gcc@12 -O2               (for the CPU device)
//
// Builds never change once made. They borrow their toolchains from a Toolchains set.
#pragma once

#include "generators/lang/print.h"
#include "harness/base/image.h"
#include "harness/toolchain/toolchain.h"

typedef struct {
  const Toolchain *tool;
  GStrv flags; // Never NULL.
} BuildStep;

typedef struct {
  BuildStep front;     // With no front end, the assembler's tool again and no flags.
  BuildStep assembler; // .tool is NULL where the front end finishes the job itself.
  char *name;          // The written form, with versions. Parsing it gives this build again.
} Build;

// If `front` is an assembler, the build has no front end: it is `assembler` alone, or else that
// one.
Build *build_new(const Toolchain *front, const char *const *front_flags, const Toolchain *assembler,
                 const char *const *assembler_flags);
// With no assembler: the front end passes `assembler_flags` to its own.
Build *build_new_alone(const Toolchain *front, char *const *flags, char *const *assembler_flags);
Build *build_ref(const Build *build);
void build_unref(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_unref)

// The builds that `text` stands for: several if it says @all or a range. Fails as
// toolchains_select does. A bare `ptxas` is the one of the front end's version. If there is none,
// NVRTC and nvcc use their own, with the flags passed through -Xptxas; clang, which has none of
// its own, uses the default ptxas, and does so too where `text` names no assembler, if there is
// one.
GPtrArray *build_parse(const Toolchains *set, const char *text, GError **error);

// For the name of a build that was stored. The first gives the one build that it stands for. The
// second puts the default of its kind in the place of a toolchain that is not installed, and lets
// clang end at PTX if its assembler has none.
Build *build_parse_one(const Toolchains *set, const char *name, GError **error);
Build *build_parse_installed(const Toolchains *set, const char *name, GError **error);
// The same, but a toolchain that is not installed gets a record with no path. `set` may be NULL.
Build *build_read(const Toolchains *set, const char *name, GError **error);
// The first such toolchain of a build, or NULL.
const Toolchain *build_missing_tool(const Build *build);

bool build_has_front(const Build *build);
// True for a front end that has no assembler behind it, and none of its own.
bool build_ends_at_ptx(const Build *build);
// Its assembler, or if it has none its front end.
const BuildStep *build_last_stage(const Build *build);

// How generated kernels are printed for its front end.
Dialect build_dialect(const Build *build);
// Whether it and the architecture have operations with these needs.
bool build_has_operations(const Build *build, const char *arch, OpNeeds needs, bool libdevice);
// True for nvcc with -rdc=true and its own assembler, which links several sources into one image.
bool build_links_units(const Build *build);
// True for a build for the CPU under a sanitizer.
bool build_is_sanitised(const Build *build);

// True if both run the same front end with the same flags to PTX, so that one run serves both.
bool build_shares_front(const Build *a, const Build *b);
ImageKind build_image_kind(const Build *build);
bool build_is_host(const Build *build);
// True if the last stage does not optimise: ptxas or the driver at -O0, -G, a host compiler at -O0.
bool build_is_unoptimised(const Build *build);

// What its --maxrregcount says, or G_MAXUINT.
unsigned build_most_registers(const Build *build);
// True if the front end does not optimise: -G, or clang at -O0.
bool build_front_is_unoptimised(const Build *build);
// True if their front ends share their code, and so their bugs: NVRTC and nvcc, or two clangs.
bool build_fronts_are_related(const Build *a, const Build *b);

// The FLOAT_* liberties (generators/lang/float_mode.h) that the build's flags and defaults allow.
unsigned build_float_modes(const Build *build);
// The same build with contraction turned off, unless its flags already say either way.
Build *build_without_contraction(const Build *build);

// NVRTC's option for 128-bit integers if `source` has them, or else NULL.
const char *build_int128_option(const char *source);

// The start of the one command with which a person builds a whole program this way; add the source
// and -o. NVRTC and nvcc give `nvcc -arch=sm_90 FLAGS -Xptxas=FLAG`, and the others their own
// driver. NULL if there is no such command, as for the driver's JIT at a given level.
// argv[0] is a plain name. *program is the toolchain whose path can take its place, or NULL if that
// is not installed: for nvcc, the one of the last stage's release.
GStrv build_plain_command(const Toolchains *set, const Build *build, const char *arch,
                          const Toolchain **program);
