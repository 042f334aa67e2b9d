// Generated kernels as tests. Each has one right answer, which the interpreter has computed.
#pragma once

#include "generators/lang/print.h"
#include "harness/test/test.h"

// Takes `generated`, which may be NULL for a test whose batch is still to be filled.
Test *generated_test_new(Generated *generated);
// A test of batch[index] that borrows the batch, and is not freed.
Test generated_test_in(GPtrArray *batch, unsigned index);
// The source of the test's whole batch.
char *generated_source(const Test *test, Dialect dialect);
// The same as the two files that a build which links units gets.
void generated_linked_sources(const Test *test, char **calling, char **called);
// The same as PTX.
char *generated_ptx(const Test *test, const char *arch);
// For people: the kernel as PTX if the stored build has no front end, and else as CUDA C++.
char *generated_show(const Kernel *kernel, const char *build_name, const char *arch);

// Whether the architecture and the build have all the operations of the kernel.
bool generated_can_compile(const char *arch, const Build *build, const Kernel *kernel);
// test_try for a kernel by itself.
Result *generated_try(const Generated *generated, const Build *build, const Runner *runner,
                      GError **error);

// The same as test_try for many kernels and builds at once, and far cheaper: the kernels compile
// together, but for large ones and those that need headers, and builds that share a front end share
// its run. A batch that does not compile is split until the kernels to blame stand alone. The
// Result of kernel k in build b is at [b * count + k].
GPtrArray *batch_run(const Runner *runner, Generated *const *kernels, unsigned count,
                     const Build *const *builds, unsigned build_count, GError **error);

// The kernel's target on a GPU of `arch`: that, or sm_90a on sm_90 if it has wgmma. Kernels that
// are compiled together share the more special one. The functions here that get kernels choose it.
const char *generated_arch(const Kernel *kernel, const char *arch);
const char *generated_shared_arch(Generated *const *kernels, unsigned count, const char *arch);

// The front end's work on these kernels. In a build that has none, they are lowered to PTX.
Compiled *generated_compile_trees(const Kernel *const *kernels, unsigned count, const Build *build,
                                  const CompileOptions *options, GError **error);

// For batch_run: the steps of the kind, for many kernels.

Compiled *generated_compile_front(Generated *const *kernels, unsigned count, const Build *build,
                                  const Runner *runner, GError **error);
Compiled *generated_compile_finish(const Compiled *front, const Build *build, const Runner *runner,
                                   GError **error);
// Whether the compile ran out of time, and a kernel is so large that it may only have been slow.
bool generated_may_be_slow(Generated *const *kernels, unsigned count, Status status);
// Whether the build's flags leave the kernel's floats as the interpreter has them.
bool generated_is_exact(const Generated *generated, const Build *build);
// Runs kernels[i] as the image's kernel names[i], for each name that is not NULL. The Results are
// not judged, and are NULL for the others.
GPtrArray *generated_run(Generated *const *kernels, char *const *names, unsigned count,
                         const Image *image, const Runner *runner, GError **error);
