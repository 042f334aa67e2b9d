// The kind of test that is a generated kernel.
#include "generators/lang/tensor.h"
#include "generators/lower/lower.h"
#include "harness/base/error.h"
#include "harness/test/arch.h"
#include "harness/test/generated_launch.h"
#include "harness/test/kinds.h"
#include "ptx/interp/run.h"

// For the PTX interpreter: 25 for each node that the tree's interpreter may evaluate.
// Unoptimised, one division of 128 bits takes thousands, so rich types get more.
enum { STEPS_PER_THREAD = 1000000, RICH_STEPS_PER_THREAD = 20000000, LEAST_THREADS = 32 };

// A compiler that hangs may take memory without end. A batch needs a twentieth of this.
#define COMPILE_MEMORY ((size_t)4 << 30)
#define SLOW_COMPILE "a kernel this large may take longer than the compile limit"

Test generated_test_in(GPtrArray *batch, unsigned index) {
  return (Test){TEST_GENERATED, .batch = batch, .index = index, .generated = batch->pdata[index]};
}

Test *generated_test_new(Generated *generated) {
  Test *test = g_new0(Test, 1);
  test->kind = TEST_GENERATED;
  test->batch = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  test->generated = generated;
  if (generated)
    g_ptr_array_add(test->batch, generated);
  return test;
}

static const Kernel **kernels_of(Generated *const *batch, unsigned count) {
  const Kernel **kernels = g_new(const Kernel *, count);
  for (unsigned i = 0; i < count; i++)
    kernels[i] = batch[i]->kernel;
  return kernels;
}

const char *generated_arch(const Kernel *kernel, const char *arch) {
  const OpNeeds needs = kernel_needs(kernel);
  g_autofree char *variant = g_strdup_printf("sm_%ua", needs.sm);
  if (needs.specific && arch_is_variant(variant, arch))
    return g_intern_string(variant);
  return arch;
}

const char *generated_shared_arch(Generated *const *kernels, unsigned count, const char *arch) {
  for (unsigned i = 0; i < count; i++)
    arch = generated_arch(kernels[i]->kernel, arch);
  return arch;
}

static const char *arch_for_batch(const Test *test, const char *arch) {
  return generated_shared_arch((Generated **)test->batch->pdata, test->batch->len, arch);
}

char *generated_source(const Test *test, Dialect dialect) {
  g_autofree const Kernel **kernels =
      kernels_of((Generated **)test->batch->pdata, test->batch->len);
  return print_unit(kernels, test->batch->len, dialect);
}

void generated_linked_sources(const Test *test, char **calling, char **called) {
  g_autofree const Kernel **kernels =
      kernels_of((Generated **)test->batch->pdata, test->batch->len);
  *calling = print_calling_unit(kernels, test->batch->len);
  *called = print_called_unit(kernels, test->batch->len);
}

char *generated_ptx(const Test *test, const char *arch) {
  g_autofree const Kernel **kernels =
      kernels_of((Generated **)test->batch->pdata, test->batch->len);
  return lower_unit(kernels, test->batch->len, arch_for_batch(test, arch));
}

char *generated_show(const Kernel *kernel, const char *build_name, const char *arch) {
  g_autoptr(Build) build = build_read(NULL, build_name, NULL);
  if (build && !build_has_front(build) && lower_can(kernel))
    return lower_unit(&kernel, 1, generated_arch(kernel, arch));
  return print_unit(&kernel, 1, DIALECT_NVIDIA);
}

// Compiling

bool generated_can_compile(const char *arch, const Build *build, const Kernel *kernel) {
  OpNeeds needs = kernel_needs(kernel);
  if (build_most_registers(build) < TENSOR_ENOUGH_REGISTERS && tensor_is_in(kernel))
    return false;
  if (!build_has_front(build)) {
    needs.sm = MAX(needs.sm, LOWER_OLDEST_SM);
    if (build->assembler.tool->cuda < LOWER_OLDEST_CUDA || !lower_can(kernel))
      return false;
  } else if (!intrinsic_can_print(kernel, build_dialect(build))) {
    return false;
  }
  return build_has_operations(build, generated_arch(kernel, arch), needs,
                              kernel_needs_libdevice(kernel));
}

bool generated_is_exact(const Generated *generated, const Build *build) {
  return !(kernel_float_modes(generated->kernel) & build_float_modes(build));
}

bool generated_may_be_slow(Generated *const *kernels, unsigned count, Status status) {
  for (unsigned i = 0; i < count && status == STATUS_COMPILER_HANG; i++)
    if (kernel_is_large(kernels[i]->kernel))
      return true;
  return false;
}

static CompileOptions options_for(const Runner *runner) {
  CompileOptions options = {.arch = runner->arch,
                            .timeout = runner->compile_timeout,
                            .cache = runner->cache,
                            .memory_limit = COMPILE_MEMORY};
  if (runner->deadline) {
    double left = (double)(runner->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
    options.timeout = MIN(MAX(left, 1), options.timeout);
  }
  return options;
}

Compiled *generated_compile_trees(const Kernel *const *kernels, unsigned count, const Build *build,
                                  const CompileOptions *options, GError **error) {
  CompileOptions targeted = *options;
  for (unsigned i = 0; i < count; i++)
    targeted.arch = generated_arch(kernels[i], targeted.arch);
  if (build_links_units(build)) {
    g_autofree char *source = print_calling_unit(kernels, count);
    g_autofree char *functions = print_called_unit(kernels, count);
    targeted.functions = functions;
    return compile_front(build, source, &targeted, error);
  }
  if (build_has_front(build)) {
    g_autofree char *source = print_unit(kernels, count, build_dialect(build));
    return compile_front(build, source, &targeted, error);
  }
  char *ptx = lower_unit(kernels, count, targeted.arch);
  Compiled *lowered = g_new(Compiled, 1);
  *lowered = (Compiled){.tool = build->assembler.tool,
                        .log = g_strdup(""),
                        .command = g_strdup(""),
                        .ptx = g_bytes_new_take(ptx, strlen(ptx)),
                        .image.jit_level = -1};
  return lowered;
}

Compiled *generated_compile_front(Generated *const *kernels, unsigned count, const Build *build,
                                  const Runner *runner, GError **error) {
  g_autofree const Kernel **trees = kernels_of(kernels, count);
  const CompileOptions options = options_for(runner);
  return generated_compile_trees(trees, count, build, &options, error);
}

Compiled *generated_compile_finish(const Compiled *front, const Build *build, const Runner *runner,
                                   GError **error) {
  const CompileOptions options = options_for(runner);
  g_autoptr(Compiled) compiled = compile_finish(build, front, &options, error);
  // Past the deadline, a time-out may have been cut short, and so proves nothing.
  if (compiled && runner->deadline && g_get_monotonic_time() >= runner->deadline) {
    wd_fail(error, WD_ERROR_INTERRUPTED, "out of time");
    return NULL;
  }
  return g_steal_pointer(&compiled);
}

static void plant_probe(Compiled *front, PtxProbe probe) {
  g_autofree char *text = compiled_ptx_text(front);
  char *probed = ptx_probe(text, probe);
  g_bytes_unref(front->ptx);
  front->ptx = g_bytes_new_take(probed, strlen(probed));
}

static bool compile(const Test *test, PtxProbe probe, const Runner *runner, Artifact *artifact,
                    GError **error) {
  const Build *build = artifact->build;
  Generated *const *kernels = (Generated **)test->batch->pdata;
  for (unsigned i = 0; i < test->batch->len; i++) {
    const Kernel *kernel = kernels[i]->kernel;
    bool is_left_empty = i != test->index && !build_has_front(build) && !lower_can(kernel);
    if (is_left_empty || generated_can_compile(runner->arch, build, kernel))
      continue;
    artifact->compiled = g_new0(Compiled, 1);
    artifact->unfit =
        g_strdup_printf("the kernel has an operation that this build lacks on %s", runner->arch);
    artifact_reject(artifact, artifact->unfit);
    return true;
  }
  g_autoptr(Compiled) front =
      generated_compile_front(kernels, test->batch->len, build, runner, error);
  if (!front)
    return false;
  if (front->ptx && probe != PTX_UNPROBED)
    plant_probe(front, probe);
  Runner targeted = *runner;
  targeted.arch = arch_for_batch(test, runner->arch);
  Compiled *compiled = artifact->compiled =
      generated_compile_finish(front, build, &targeted, error);
  if (!compiled)
    return false;
  artifact->kernel = print_kernel_name(test->index, test->batch->len);
  if (compiled_lacks_instruction(compiled, build, runner->arch))
    artifact->unfit = compiled_message(compiled);
  if (compiled->status == COMPILE_HUNG &&
      generated_may_be_slow(kernels, test->batch->len, STATUS_COMPILER_HANG))
    artifact->unfit = g_strdup(SLOW_COMPILE);
  if (compiled->status != COMPILE_OK)
    return true;
  if (build->assembler.tool)
    text_set(&compiled->log, "%s%s", front->log, compiled->log);
  if (!generated_is_exact(test->generated, build))
    artifact->unfit = g_strdup("this build may round its floats otherwise");
  return true;
}

// Running

static guint64 steps_per_thread(Generated *const *kernels, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (node_has_rich_types(kernels[i]->kernel->program))
      return RICH_STEPS_PER_THREAD;
  return STEPS_PER_THREAD;
}

static guint64 most_threads(const Launch *launches, unsigned count) {
  guint64 most = LEAST_THREADS;
  for (const Launch *launch = launches; launch < launches + count; launch++) {
    guint64 threads = 1;
    for (unsigned axis = 0; axis < 3; axis++)
      threads *= (guint64)launch->grid[axis] * launch->block[axis];
    most = MAX(most, threads);
  }
  return most;
}

GPtrArray *generated_run(Generated *const *kernels, char *const *names, unsigned count,
                         const Image *image, const Runner *runner, GError **error) {
  g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
  g_autofree Launch *launches = g_new(Launch, count);
  unsigned launched = 0;
  for (unsigned i = 0; i < count; i++)
    if (names[i])
      launch_prepare(&launches[launched++], kernels[i]->kernel, names[i], owner);
  guint64 steps = most_threads(launches, launched) * steps_per_thread(kernels, count);
  const RunOptions options = {.timeout = runner->kernel_timeout,
                              .poison = KERNEL_POISON,
                              .load_timeout = runner->compile_timeout,
                              .trouble = runner->trouble,
                              .interpreter = &(PtxOptions){.steps = steps}};
  g_autoptr(GPtrArray) ran = device_run(runner->device, image, launches, launched, &options, error);
  if (!ran)
    return NULL;
  GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
  g_ptr_array_set_size(results, (int)count);
  for (unsigned i = 0, next = 0; i < count; i++)
    if (names[i])
      results->pdata[i] = result_from_launch(ran->pdata[next++]);
  return results;
}

// The kernels before it in its batch run too, since what they leave behind may matter.
static Result *run(const Test *test, const Artifact *artifact, const Runner *runner,
                   G_GNUC_UNUSED const RunManner *manner, GError **error) {
  g_autoptr(GPtrArray) names = words_new();
  for (unsigned i = 0; i < test->index; i++)
    g_ptr_array_add(names, print_kernel_name(i, test->batch->len));
  WORDS_ADD(names, artifact->kernel);
  const Image image = runner_image(runner, artifact->compiled);
  g_autoptr(GPtrArray) results = generated_run(
      (Generated **)test->batch->pdata, (char **)names->pdata, names->len, &image, runner, error);
  if (!results)
    return NULL;
  Status status = ((const Result *)results->pdata[test->index])->status;
  if (generated_may_be_slow((Generated **)test->batch->pdata, test->batch->len, status))
    return result_new(STATUS_NOT_RUN, SLOW_COMPILE); // In the driver.
  return g_ptr_array_steal_index(results, test->index);
}

static void judge(const Test *test, Result *result) { launch_judge(test->generated, result); }

const TestKind generated_kind = {.runs = 5,
                                 .toolchains = TRAIT_ASSEMBLER | TRAIT_CUDA_FRONT,
                                 .compile = compile,
                                 .run = run,
                                 .judge = judge};

Result *generated_try(const Generated *generated, const Build *build, const Runner *runner,
                      GError **error) {
  g_autoptr(GPtrArray) alone = g_ptr_array_new();
  g_ptr_array_add(alone, (Generated *)generated);
  const Test test = generated_test_in(alone, 0);
  return test_try(&test, build, runner, error);
}
