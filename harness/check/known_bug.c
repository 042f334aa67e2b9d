// Names the known bug that a check has met.
#include "harness/check/known_bug.h"
#include "harness/bugs/stored_test.h"
#include "harness/check/kernel_verdict.h"
#include "harness/toolchain/front_arch.h"

// The build's toolchain that holds the blamed stage.
static const Toolchain *blamed_in(const Build *build, ToolchainKind stage) {
  if (toolchain_kind_is(stage, TRAIT_ASSEMBLER))
    return build_last_stage(build)->tool;
  return build->front.tool;
}

// Of Toolchain: the blamed stage's in each of these builds, unless it is in `except`.
static GPtrArray *blamed_in_each(const GPtrArray *names, ToolchainKind stage, GPtrArray *except) {
  GPtrArray *tools = g_ptr_array_new();
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(Build) build = build_read(NULL, names->pdata[i], NULL);
    const Toolchain *tool = build ? blamed_in(build, stage) : NULL;
    if (tool && !(except && g_ptr_array_find(except, tool, NULL)))
      g_ptr_array_add(tools, (void *)tool);
  }
  return tools;
}

// As naming_of_code, with the versions in which the check saw it fail and pass.
static Naming name_code(const CheckResult *result, Sighting sighting, Status status,
                        const char *detail, const char *ptx) {
  g_autoptr(GPtrArray) fails_in = blamed_in_each(result->wrong, sighting.stage, NULL);
  g_autoptr(GPtrArray) passes_in = blamed_in_each(result->agreeing, sighting.stage, fails_in);
  sighting.fails_in = fails_in;
  sighting.passes_in = passes_in;
  return naming_of_code(&sighting, status, detail, ptx);
}

static Naming name_failure(const CheckResult *result, ToolchainKind stage, const char *arch) {
  const Failure *failure = result->failure;
  const Sighting sighting =
      shapes_sighting(stage, blamed_in(failure->bad, stage), failure->bad, arch);
  const char *ptx = result->bad_ptx;
  if (failure->test->ptx)
    ptx = failure->test->source;
  return name_code(result, sighting, failure->result->status, failure->result->detail, ptx);
}

static Naming name_kernel(const CheckResult *result, const KernelVerdict *kernel,
                          ToolchainKind stage, const char *arch) {
  Sighting sighting = {stage, .tool = stored_toolchain_named(kernel->bad_name)};
  if (kernel->bad) {
    sighting.tool = blamed_in(kernel->bad, stage);
    sighting.in_second_front = front_arch_is_second(kernel->bad, arch);
  }
  return name_code(result, sighting, STATUS_WRONG_VALUE, NULL, kernel->test->source);
}

Naming check_name_bug(const CheckResult *result, const char *arch) {
  if (result->verdict != VERDICT_MISCOMPILE && result->verdict != VERDICT_COMPILER_CRASH)
    return (Naming){0};
  ToolchainKind stage = toolchain_kind_named(result->stage);
  const KernelVerdict *kernel = result->kernels ? kernels_worst(result->kernels) : NULL;
  if (kernel && kernel->test && kernel->verdict == VERDICT_MISCOMPILE)
    return name_kernel(result, kernel, stage, arch);
  if (result->failure)
    return name_failure(result, stage, arch);
  return (Naming){0};
}
