// Runs one build's code on the GPU and its PTX on the interpreter, and compares the two.
#include "harness/diagnose/ptx_verdict.h"
#include "ptx/interp/run.h"

static bool same_outputs(const Result *interpreted, const Result *gpu) {
  for (guint i = 0; i < interpreted->outputs->len; i++) {
    size_t size;
    const guint8 *ours = g_bytes_get_data(interpreted->outputs->pdata[i], &size);
    const guint8 *open = g_bytes_get_data(interpreted->open->pdata[i], NULL);
    const guint8 *theirs = g_bytes_get_data(gpu->outputs->pdata[i], NULL);
    for (size_t at = 0; at < size; at++)
      if ((ours[at] ^ theirs[at]) & ~open[at])
        return false;
  }
  return true;
}

bool ptx_verdict_allows(const Result *interpreted, const Result *gpu) {
  if (interpreted->interpreted->path_marks)
    return true;
  if (gpu->status != STATUS_OK || !same_outputs(interpreted, gpu))
    return false;
  g_autofree char *our_lines = interp_sort_lines(interpreted->out);
  g_autofree char *their_lines = interp_sort_lines(gpu->out);
  return result_printed_marks(interpreted) || g_str_equal(our_lines, their_lines);
}

bool ptx_verdict_splits_warp(const Result *interpreted) {
  const GPtrArray *findings = interpreted->interpreted->findings;
  for (guint i = 0; i < findings->len; i++)
    if (((const PtxFinding *)findings->pdata[i])->kind == PTX_FINDING_DIVERGENT_BARRIER)
      return true;
  return false;
}

// Judges both results.
static PtxVerdict decide(const Failure *failure, Result *interpreted, Result *gpu) {
  if (status_fails(interpreted->status))
    return PTX_VERDICT_WRONG;
  if (interpreted->status != STATUS_OK || !interpreted->open)
    return PTX_VERDICT_OPEN;
  if (failure->test->generated && ptx_verdict_splits_warp(interpreted)) // Its source never does.
    return PTX_VERDICT_WRONG;
  bool undefined = interpreted->interpreted->findings->len > 0;
  bool allowed = ptx_verdict_allows(interpreted, gpu);
  test_judge(failure->test, interpreted);
  test_judge(failure->test, gpu);
  if (status_fails(interpreted->status))
    return allowed || undefined ? PTX_VERDICT_WRONG : PTX_VERDICT_OPEN;
  bool failed_again = result_same_failure(failure->result, gpu);
  if (interpreted->status != STATUS_OK || undefined || allowed || !failed_again)
    return PTX_VERDICT_OPEN;
  return PTX_VERDICT_RIGHT;
}

bool ptx_verdict_find(const Failure *failure, const Runner *runner, PtxVerdict *verdict,
                      GError **error) {
  const Test *test = failure->test;
  *verdict = PTX_VERDICT_OPEN;
  if (test->kind != TEST_GENERATED && test->kind != TEST_CASE)
    return true;
  g_autoptr(Artifact) artifact = test_compile(test, failure->bad, runner, error);
  if (!artifact)
    return false;
  g_autoptr(Device) interpreter = device_open(DEVICE_PTX, 0, NULL);
  Runner interpreting = *runner;
  interpreting.device = interpreter;
  g_autoptr(Result) interpreted = test_run(test, artifact, &interpreting, NULL, error);
  if (!interpreted)
    return false;
  if (!interpreted->interpreted)
    return true;
  g_autoptr(Result) gpu = NULL;
  if (status_in_results(failure->result->status))
    gpu = test_run(test, artifact, runner, NULL, error);
  else // A fault or a hang takes seconds, and has no values to compare.
    gpu = result_copy_status(failure->result);
  if (!gpu)
    return false;
  *verdict = decide(failure, interpreted, gpu);
  return true;
}
