// Keeps and compiles steps.
#include "harness/diagnose/step.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/toolchain/toolkit.h"

Step *step_new(const char *axis, const char *toolchain, const char *arch, const Build *build) {
  Step *step = g_new0(Step, 1);
  step->axis = g_strdup(axis);
  step->toolchain = g_strdup(toolchain);
  step->arch = g_strdup(arch);
  step->name = g_strdup(toolchain);
  step->limit = -1;
  step->result = result_new(STATUS_OK, NULL);
  step->tried = !build;
  if (!build)
    return step;
  step->build = build_ref(build);
  text_set(&step->name, "%s", build->name);
  if (build_is_host(build))
    text_set(&step->arch, ARCH_HOST);
  return step;
}

void step_set(Step *step, Result *result) {
  result_free(step->result);
  step->result = result;
}

void step_free(Step *step) {
  if (!step)
    return;
  char *texts[] = {step->axis, step->toolchain, step->arch, step->name, step->pass, step->log};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  build_unref(step->build);
  artifact_free(step->artifact);
  result_free(step->result);
  g_free(step);
}

// Whether the build failed before its assembler got any PTX.
static bool failed_in_front(const Artifact *artifact) {
  if (artifact->compiled->status == COMPILE_OK || artifact->compiled->ptx || artifact->unfit)
    return false;
  // A program keeps only the PTX for this GPU, and its ptxas may have crashed on another's.
  return !artifact->scratch || !toolkit_saw_crash(artifact->scratch, "");
}

bool step_compile(Step *step, const Test *test, const Runner *runner, GError **error) {
  if (step->tried)
    return true;
  step->tried = true;
  g_autoptr(GError) cause = NULL;
  g_autoptr(Artifact) artifact = test_compile(test, step->build, runner, &cause);
  if (g_error_matches(cause, WD_ERROR, WD_ERROR_UNTESTED)) {
    step_set(step, result_new(STATUS_NOT_RUN, cause->message));
    return true;
  }
  if (!artifact) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  Compiled *compiled = artifact->compiled;
  text_set(&step->name, "%s", artifact->name);
  step->log = compiled->log;
  compiled->log = text_replace(step->log, "^BISECT: .*\\n", ""); // No part of a crash's detail.
  if (compiled->status != COMPILE_OK || artifact->unfit)
    step_set(step, artifact_result(artifact, runner));
  if (toolchain_kind_is(toolchain_kind_named(step->axis), TRAIT_ASSEMBLER) &&
      failed_in_front(artifact)) {
    g_autofree char *why = g_strconcat("the front end fails: ", result_words(step->result), NULL);
    step_set(step, result_new(STATUS_NOT_RUN, why));
  }
  if (compiled->status == COMPILE_OK)
    step->artifact = g_steal_pointer(&artifact);
  return true;
}

bool steps_have_artifact(const GPtrArray *steps) {
  for (guint i = 0; i < steps->len; i++)
    if (((const Step *)steps->pdata[i])->artifact)
      return true;
  return false;
}
