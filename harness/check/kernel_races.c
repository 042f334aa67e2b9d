// Screens many kernels with racecheck in one process, since each start of it takes seconds.
#include "harness/base/text.h"
#include "harness/check/kernel_verdict.h"

enum { SCREEN_SECONDS = 20, MOST_SANITIZED = 3 };

// Triton and XLA place their barriers themselves.
static bool could_race(const KernelVerdict *verdict) {
  if (!verdict->good || verdict->good->compiled->status != COMPILE_OK)
    return false;
  if (verdict->verdict > VERDICT_FLOAT_VARIATION && verdict->verdict != VERDICT_UNTESTED)
    return false;
  const LaunchKernel *kernel = verdict->test->kernel;
  bool by_hand = kernel->origin->maker == MAKER_NVCC || kernel->origin->maker == MAKER_NVRTC;
  return by_hand && !kernel->from_library && kernel->traits & PTX_SHARED_MEMORY &&
         !verdict->test->sample->fault;
}

// It stops at the first kernel that does not run, as a new process would start the log again.
static void screen(const GPtrArray *suspects, const char *const *wrapper) {
  g_autoptr(Replayer) replayer = replay_new(wrapper, 0);
  for (guint i = 0; i < suspects->len; i++)
    replay_expect(replayer, &((const KernelVerdict *)suspects->pdata[i])->test->sample->launch);
  gint64 deadline = g_get_monotonic_time() + (gint64)SCREEN_SECONDS * G_USEC_PER_SEC;
  for (guint i = 0; i < suspects->len && g_get_monotonic_time() < deadline; i++) {
    const KernelVerdict *verdict = suspects->pdata[i];
    g_autoptr(ReplayResult) result =
        replay_run(replayer, &verdict->test->sample->launch, &verdict->good->compiled->image,
                   SCREEN_SECONDS, NULL);
    if (!result || result->status != RUN_OK)
      return;
  }
}

bool kernels_look_for_races(GPtrArray *verdicts, const Runner *runner, GError **error) {
  const Toolchain *sanitizer = toolchains_for(runner->toolchains, JOB_SANITIZE);
  g_autoptr(GPtrArray) suspects = g_ptr_array_new();
  for (guint i = 0; i < verdicts->len; i++)
    if (could_race(verdicts->pdata[i]))
      g_ptr_array_add(suspects, verdicts->pdata[i]);
  if (!sanitizer || !suspects->len || !runner_has_gpu(runner))
    return true;
  g_autoptr(Scratch) scratch = scratch_new(error);
  const char *path = scratch ? scratch_write(scratch, "log", "", -1, error) : NULL;
  if (!path)
    return false;
  screen(suspects, (const char *[]){sanitizer->path, "--tool", "racecheck", "--log-file", path,
                                    "--report-api-errors", "no", "--show-backtrace", "no", NULL});
  g_autoptr(GBytes) log = recording_file(path);
  g_autofree char *text = ptx_text(log);
  if (!strstr(text, "Race reported"))
    return true;
  for (guint i = 0, tried = 0; i < suspects->len && tried < MOST_SANITIZED; i++) {
    KernelVerdict *verdict = suspects->pdata[i];
    g_autofree char *plain = text_find(verdict->name, "\\A([\\w:]+)");
    if (!plain || !strstr(text, plain))
      continue;
    tried++;
    if (!kernel_sanitize(verdict, runner, error))
      return false;
  }
  return true;
}
