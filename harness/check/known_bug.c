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

static Naming name_failure(const CheckResult *result, const Sighting *seen, const char *arch) {
  const Failure *failure = result->failure;
  Sighting sighting =
      shapes_sighting(seen->stage, blamed_in(failure->bad, seen->stage), failure->bad, arch);
  sighting.fails_in = seen->fails_in;
  sighting.passes_in = seen->passes_in;
  const char *ptx = result->bad_ptx;
  if (failure->test->ptx)
    ptx = failure->test->source;
  return naming_of_code(&sighting, failure->result->status, failure->result->detail, ptx);
}

static Naming name_kernel(const KernelVerdict *kernel, const Sighting *seen, const char *arch) {
  Sighting sighting = *seen;
  sighting.tool = stored_toolchain_named(kernel->bad_name);
  if (kernel->bad) {
    sighting.tool = blamed_in(kernel->bad, seen->stage);
    sighting.in_second_front = front_arch_is_second(kernel->bad, arch);
  }
  return naming_of_code(&sighting, STATUS_WRONG_VALUE, NULL, kernel->test->source);
}

Naming check_name_bug(const CheckResult *result, const char *arch) {
  if (result->verdict != VERDICT_MISCOMPILE && result->verdict != VERDICT_COMPILER_CRASH)
    return (Naming){0};
  ToolchainKind stage = toolchain_kind_named(result->stage);
  g_autoptr(GPtrArray) fails_in = blamed_in_each(result->wrong, stage, NULL);
  g_autoptr(GPtrArray) passes_in = blamed_in_each(result->agreeing, stage, fails_in);
  const Sighting seen = {stage, .fails_in = fails_in, .passes_in = passes_in};
  const KernelVerdict *kernel = result->kernels ? kernels_worst(result->kernels) : NULL;
  if (kernel && kernel->test && kernel->verdict == VERDICT_MISCOMPILE)
    return name_kernel(kernel, &seen, arch);
  if (result->failure)
    return name_failure(result, &seen, arch);
  return (Naming){0};
}
