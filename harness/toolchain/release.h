// Puts another version into a build. An NVRTC or an nvcc stands for its whole CUDA release, with
// the ptxas beside it or inside it. Any other compiler stands for itself alone.
#pragma once

#include "harness/toolchain/build.h"

// What `tool` puts in the place of a compiler of this kind, or NULL. For ptxas that is the front
// end itself if it has none beside it.
const Toolchain *release_member(const Toolchains *set, const Toolchain *tool, ToolchainKind kind);
// With `tool` at every stage that it stands for, which may be none.
Build *build_with_release(const Toolchains *set, const Build *build, const Toolchain *tool);
// With a release_member as its assembler. One that is inside a front end takes no PTX from another
// maker's, and then the build stays as it is.
Build *build_with_release_assembler(const Toolchains *set, const Build *build,
                                    const Toolchain *member);
