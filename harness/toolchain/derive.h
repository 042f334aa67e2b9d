// Makes builds that are like another but for one thing. Each function returns a new build, or NULL
// if there is no such build.
#pragma once

#include "harness/toolchain/build.h"

enum { BUILD_LEVELS = 4 }; // -O0 to -O3.

// The ptxas that the build names, or else the one that goes with its front end. May be NULL,
// as it is for a build that links units, whose PTX is not the whole kernel.
const Toolchain *build_own_ptxas(const Toolchains *set, const Build *build);

// With more flags for its front end.
Build *build_with_front_flags(const Build *build, const char *const *flags);
// Without one of the flags of the stage that `tool` runs.
Build *build_without_flag(const Build *build, const Toolchain *tool, const char *flag);
// With `tool` at this optimisation level. NVRTC and nvcc have no levels.
Build *build_at_level(const Build *build, const Toolchain *tool, unsigned level);

// With `tool` in the place of its stage of that kind. A front end brings its own ptxas.
Build *build_with_tool(const Toolchains *set, const Build *build, const Toolchain *tool);
// With a front end of any kind. One of another kind gets its usual flags, with contraction off;
// between NVRTC and nvcc, the architecture that the build names stays.
Build *build_with_front(const Toolchains *set, const Build *build, const Toolchain *front);
// A stored build as build_parse_installed gives it, but with ptxas for a driver that is not here.
Build *build_on_this_machine(const Toolchains *set, const Build *stored, GError **error);
// With this assembler, which gets what the front end would have passed to its own.
Build *build_with_assembler(const Build *build, const Toolchain *assembler, bool unoptimised);
// The same PTX through `ptxas` at this level, with no other flag. Given NULL, the front end's own
// assembler gets the level, if it has one.
Build *build_through_ptxas(const Build *build, const Toolchain *ptxas, unsigned level);
// With its own ptxas as a stage, in the place of the driver or of the assembler inside its front
// end.
Build *build_staged(const Toolchains *set, const Build *build);
// With the front end that is quickest to run, NVRTC, for the same architecture, and contraction
// off.
Build *build_with_quickest_front(const Toolchains *set, const Build *build);

// The builds that could show its front end to be at fault: that one unoptimised, and then each
// other default front end. None contracts, and none has an assembler that optimises. If the build
// names an architecture, the same build without that comes before them all.
GPtrArray *build_other_fronts(const Toolchains *set, const Build *build);
