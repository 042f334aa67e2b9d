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

static Naming name_failure(const CheckResult *result, ToolchainKind stage, const char *arch) {
  const Failure *failure = result->failure;
  const Sighting sighting =
      shapes_sighting(stage, blamed_in(failure->bad, stage), failure->bad, arch);
  const char *ptx = result->bad_ptx;
  if (failure->test->ptx)
    ptx = failure->test->source;
  return naming_of_code(&sighting, failure->result->status, failure->result->detail, ptx);
}

static Naming name_kernel(const KernelVerdict *kernel, ToolchainKind stage, const char *arch) {
  Sighting sighting = {stage, .tool = stored_toolchain_named(kernel->bad_name)};
  if (kernel->bad) {
    sighting.tool = blamed_in(kernel->bad, stage);
    sighting.in_second_front = front_arch_is_second(kernel->bad, arch);
  }
  return naming_of_code(&sighting, STATUS_WRONG_VALUE, NULL, kernel->test->source);
}

// Whether a build goes wrong in a version that has the bug's fix.
static bool outlives_fix(const CheckResult *result, const CatalogueEntry *entry,
                         ToolchainKind stage) {
  for (guint i = 0; i < result->wrong->len; i++) {
    g_autoptr(Build) build = build_read(NULL, result->wrong->pdata[i], NULL);
    if (build && catalogue_standing(entry, blamed_in(build, stage)) == CATALOGUE_FIXED)
      return true;
  }
  return false;
}

Naming check_name_bug(const CheckResult *result, const char *arch) {
  if (result->verdict != VERDICT_MISCOMPILE && result->verdict != VERDICT_COMPILER_CRASH)
    return (Naming){0};
  ToolchainKind stage = toolchain_kind_named(result->stage);
  const KernelVerdict *kernel = result->kernels ? kernels_worst(result->kernels) : NULL;
  Naming naming = {0};
  if (kernel && kernel->test && kernel->verdict == VERDICT_MISCOMPILE)
    naming = name_kernel(kernel, stage, arch);
  else if (result->failure)
    naming = name_failure(result, stage, arch);
  if (naming.entry && outlives_fix(result, naming.entry, stage))
    return (Naming){0};
  return naming;
}
