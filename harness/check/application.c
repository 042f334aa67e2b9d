// The order of the steps for a program or a project, and the runs that prove a workaround.
#include "harness/check/application.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/check/guilty_file.h"
#include "harness/record/session.h"

enum { MORE_SAMPLES = 256, LONE_TRIES = 8, CONFIRMATIONS = 2 };

typedef struct {
  Test test; // With the recorder.
  const CheckOptions *options;
  const Runner *runner;
  GPtrArray *env;   // What test.recorder points to.
  Scratch *scratch; // Holds the recording.
  Artifact *built;
  Result *first; // Of the recorded run.
  Recording *recording;
  GPtrArray *verdicts;
  char *proof;                // What a run with other builds showed, or NULL.
  const KernelVerdict *cured; // The first kernel of those whose good builds changed its result.
  bool tried_front_ends;
} Application;

static void application_clear(Application *app) {
  g_clear_pointer(&app->env, g_ptr_array_unref);
  g_clear_pointer(&app->verdicts, g_ptr_array_unref);
  recording_unref(app->recording);
  result_free(app->first);
  artifact_free(app->built);
  g_clear_pointer(&app->scratch, scratch_free);
  g_free(app->proof);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Application, application_clear)

static bool fails(const Result *result) {
  return result->status != STATUS_OK || result->exit_status != 0;
}

// Recording

// NULL if the options ask for more than one run can give.
static const Toolchain *choose_compiler(const Test *test, const CheckOptions *options,
                                        const Runner *runner) {
  const Config *config = test->config ? test->config : options->config;
  if (test->kind != TEST_PROGRAM && test->kind != TEST_PROJECT)
    return NULL;
  if (!runner_has_gpu(runner) || test->has_verdict || options->builds || !session_has_recorder())
    return NULL;
  if (test->kind == TEST_PROGRAM && config && config->commands)
    return NULL;
  if (options->toolchains) {
    if (!options->toolchains[0] || options->toolchains[1])
      return NULL;
    g_autoptr(GPtrArray) named =
        toolchains_select(runner->toolchains, options->toolchains[0], NULL);
    if (!named || named->len != 1 || !toolchain_is(named->pdata[0], TRAIT_TOOLKIT))
      return NULL;
    return named->pdata[0];
  }
  const Toolchain *nvcc = toolchains_for(runner->toolchains, JOB_PROGRAM);
  if (nvcc || test->kind == TEST_PROGRAM)
    return nvcc;
  return toolchains_for(runner->toolchains, JOB_ASSEMBLE);
}

static bool reset_environment(Application *app, GError **error) {
  g_ptr_array_set_size(app->env, 0);
  app->test.recorder = NULL;
  return session_load_recorder(app->runner->toolchains, app->env, error);
}

// A framework brings a ptxas of its own, and that is the one to compare with.
static void adopt_assemblers(const Application *app) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < app->recording->commands->len; i++) {
    char *path = ((GStrv)app->recording->commands->pdata[i])[1];
    if (g_str_has_suffix(path, "/nvcc") || !g_hash_table_add(seen, path))
      continue;
    g_autofree char *spec = g_strconcat("ptxas@", path, NULL);
    g_autoptr(GPtrArray) added = toolchains_select(app->runner->toolchains, spec, NULL);
  }
}

// Leaves app->recording NULL if there is nothing to replay.
static bool record(Application *app, const Toolchain *compiler, guint samples, GError **error) {
  g_clear_pointer(&app->verdicts, g_ptr_array_unref);
  g_clear_pointer(&app->recording, recording_unref);
  g_clear_pointer(&app->first, result_free);
  g_clear_pointer(&app->built, artifact_free);
  g_clear_pointer(&app->scratch, scratch_free);
  app->scratch = scratch_new(error);
  if (!app->scratch || !reset_environment(app, error))
    return false;
  const char *folder = scratch_directory(app->scratch);
  const SessionOptions wanted = {NULL, samples, (guint64)SESSION_BUDGET_MIB << 20};
  if (!session_begin(folder, &wanted, app->env, error))
    return false;
  app->test.recorder = words_get(app->env);
  g_autoptr(Build) build = test_build_for(&app->test, app->runner, compiler, true, error);
  if (!build)
    return false;
  check_say(app->options, "Running it once, to record its launches.");
  app->built = test_compile(&app->test, build, app->runner, error);
  if (!app->built)
    return false;
  app->first = test_run(&app->test, app->built, app->runner, NULL, error);
  if (!app->first)
    return false;
  if (!app->first->built || app->built->compiled->status != COMPILE_OK)
    return true;
  app->recording = session_end(folder, error);
  if (!app->recording)
    return false;
  adopt_assemblers(app);
  app->verdicts = kernels_judge(app->recording, NULL, app->options, app->runner, error);
  return app->verdicts != NULL;
}

// Proving

typedef enum { EFFECT_UNKNOWN, EFFECT_NONE, EFFECT_CHANGES, EFFECT_CURES } Effect;

static Result *run_replaced(Application *app, const GPtrArray *kernels, GError **error) {
  g_autoptr(Scratch) folder = scratch_new(error);
  if (!folder || !reset_environment(app, error))
    return NULL;
  for (guint i = 0; i < kernels->len; i++) {
    const KernelVerdict *verdict = kernels->pdata[i];
    if (!session_replace(folder, app->recording, verdict->test->kernel->recorded,
                         &verdict->good->compiled->image, error))
      return NULL;
  }
  text_add(app->env, RECORD_REPLACE_VARIABLE "=%s", scratch_directory(folder));
  app->test.recorder = words_get(app->env);
  return test_run(&app->test, app->built, app->runner, NULL, error);
}

// Sets *change to how the program's result differs with the good builds of these kernels.
static bool try_replacing(Application *app, const GPtrArray *kernels, Effect *effect, char **change,
                          GError **error) {
  check_say(app->options, "Running it again, with another build of %s%s.",
            ((const KernelVerdict *)kernels->pdata[0])->name,
            kernels->len > 1 ? " and others" : "");
  g_autoptr(Result) result = run_replaced(app, kernels, error);
  if (!result)
    return false;
  *effect = EFFECT_UNKNOWN;
  if (!result->replaced)
    return true;
  if (fails(app->first) && fails(result)) {
    *effect = EFFECT_NONE;
    return true;
  }
  // A change shows something only if the program does the same as before with nothing replaced.
  g_autoptr(GPtrArray) none = g_ptr_array_new();
  g_autoptr(Result) control = run_replaced(app, none, error);
  if (!control)
    return false;
  if (fails(app->first)) {
    if (fails(control))
      *effect = EFFECT_CURES;
    return true;
  }
  if (fails(result) || !test_same(&app->test, control, app->first))
    return true;
  g_free(*change);
  *change = test_describe(&app->test, result, app->first);
  *effect = *change ? EFFECT_CHANGES : EFFECT_NONE;
  return true;
}

static void state_proof(Application *app, const GPtrArray *kernels, Effect effect,
                        const char *change) {
  const KernelVerdict *first = kernels->pdata[0];
  const char *level = build_front_is_unoptimised(first->good->build) ? "with -G" : "at -O0";
  g_autofree char *with = g_strdup_printf(
      "With only %s built %s", kernels->len > 1 ? "these kernels" : "this kernel", level);
  if (effect == EFFECT_CURES)
    text_set(&app->proof, "%s, your test passes.", with);
  else if (effect == EFFECT_CHANGES)
    text_set(&app->proof, "%s, the program's result changes: %s.", with, change);
  else if (effect == EFFECT_NONE && fails(app->first))
    text_set(&app->proof, "%s, your test still fails, so something else is wrong too.", with);
  else if (effect == EFFECT_NONE)
    text_set(&app->proof, "%s, the program gives the same, so this does not reach its output.",
             with);
  else
    text_set(&app->proof, "A run with another build showed nothing: the program does not do the "
                          "same each time.");
  app->cured = effect >= EFFECT_CHANGES ? first : NULL;
}

static bool is_guilty(const KernelVerdict *verdict) {
  return verdict->verdict == VERDICT_MISCOMPILE || verdict->verdict == VERDICT_DIVERGENT ||
         verdict->verdict == VERDICT_NONDETERMINISTIC;
}

static bool is_suspect(const KernelVerdict *verdict) {
  return verdict->if_it_matters != VERDICT_AGREE && !is_guilty(verdict);
}

static bool is_front_suspect(const KernelVerdict *verdict) {
  return is_suspect(verdict) && build_front_is_unoptimised(verdict->good->build);
}

static GPtrArray *select_kernels(const Application *app, bool (*wanted)(const KernelVerdict *)) {
  GPtrArray *kernels = g_ptr_array_new();
  for (guint i = 0; i < app->verdicts->len; i++)
    if (wanted(app->verdicts->pdata[i]))
      g_ptr_array_add(kernels, app->verdicts->pdata[i]);
  return kernels;
}

static bool prove_guilty(Application *app, GError **error) {
  g_autoptr(GPtrArray) kernels = select_kernels(app, is_guilty);
  g_autofree char *change = NULL;
  Effect effect;
  if (!kernels->len)
    return true;
  if (!try_replacing(app, kernels, &effect, &change, error))
    return false;
  state_proof(app, kernels, effect, change);
  return true;
}

// Halves the list for as long as one half has the effect alone.
static bool narrow(Application *app, GPtrArray *kernels, char **change, GError **error) {
  for (guint tries = 0; kernels->len > 1 && tries < LONE_TRIES; tries++) {
    guint middle = kernels->len / 2;
    Effect effect = EFFECT_NONE;
    for (int second = 0; second < 2 && effect < EFFECT_CHANGES; second++) {
      g_autoptr(GPtrArray) half = g_ptr_array_new();
      for (guint i = 0; i < kernels->len; i++)
        if ((i >= middle) == second)
          g_ptr_array_add(half, kernels->pdata[i]);
      g_autofree char *words = NULL;
      if (!try_replacing(app, half, &effect, &words, error))
        return false;
      if (effect < EFFECT_CHANGES)
        continue;
      g_ptr_array_set_size(kernels, 0);
      g_ptr_array_extend(kernels, half, NULL, NULL);
      g_free(*change);
      *change = g_steal_pointer(&words);
    }
    if (effect < EFFECT_CHANGES)
      break;
  }
  return true;
}

// Gives suspects their verdicts if the program's result depends on them.
static bool prove_suspects(Application *app, bool (*wanted)(const KernelVerdict *),
                           GError **error) {
  g_autoptr(GPtrArray) kernels = select_kernels(app, wanted);
  g_autofree char *change = NULL;
  Effect effect;
  if (!kernels->len)
    return true;
  if (!try_replacing(app, kernels, &effect, &change, error))
    return false;
  if (effect < EFFECT_CHANGES)
    return true;
  if (!narrow(app, kernels, &change, error))
    return false;
  // These runs are all that tells against a suspect, and a flaky test can give them by chance.
  for (int i = 0; i < CONFIRMATIONS; i++) {
    if (!try_replacing(app, kernels, &effect, &change, error))
      return false;
    if (effect < EFFECT_CHANGES)
      return true;
  }
  state_proof(app, kernels, effect, change);
  for (guint i = 0; i < kernels->len; i++) {
    KernelVerdict *verdict = kernels->pdata[i];
    bool in_front = is_front_suspect(verdict);
    verdict->verdict = verdict->if_it_matters;
    if (in_front && !kernel_blame_front_end(verdict, app->options, app->runner, error))
      return false;
  }
  return true;
}

static bool try_front_ends(Application *app, GError **error) {
  if (app->tried_front_ends)
    return true;
  app->tried_front_ends = true;
  check_say(app->options, "Building its kernels with no optimisation in the front end.");
  if (!kernels_try_front_ends(app->verdicts, &app->test, app->runner, error))
    return false;
  return prove_suspects(app, is_front_suspect, error);
}

static bool is_explained(const Application *app) {
  const KernelVerdict *worst = kernels_worst(app->verdicts);
  return worst && worst->verdict != VERDICT_FLOAT_VARIATION;
}

static bool is_unexplained_failure(const Application *app) {
  return app->verdicts && fails(app->first) && !is_explained(app);
}

static bool examine_launches(Application *app, const Toolchain *compiler, GError **error) {
  app->env = words_new();
  if (!record(app, compiler, SESSION_SAMPLES, error))
    return false;
  // What goes wrong may do so only for the data of a later launch.
  bool worth_more = is_unexplained_failure(app) && app->recording->passed_over &&
                    app->first->status != STATUS_HANG;
  if (worth_more && !record(app, compiler, MORE_SAMPLES, error))
    return false;
  if (!app->verdicts)
    return true;
  if (is_unexplained_failure(app) && !prove_suspects(app, is_suspect, error))
    return false;
  return !is_unexplained_failure(app) || try_front_ends(app, error);
}

// The result

static void state_failure(const Application *app, CheckResult *result) {
  g_autofree char *ending = result_summary(app->first);
  text_add(result->evidence, "The program %s.", ending);
  check_quote_output(app->built->name, app->first, result->evidence);
  if (result_was_denied(app->first)) {
    result->verdict = VERDICT_UNTESTED;
    text_set(&result->summary, RESULT_DENIED_SUMMARY);
    return;
  }
  result->verdict = VERDICT_UNEXPECTED;
  text_set(&result->summary, "It fails, and none of the kernels that were compared is the cause.");
}

static CheckResult *sum_up(Application *app) {
  if (!app->verdicts) {
    CheckResult *result = check_result_new();
    result->verdict = VERDICT_UNTESTED;
    result->summary = g_strdup("It could not be recorded.");
    return result;
  }
  bool unexplained = is_unexplained_failure(app);
  CheckResult *result = kernels_sum_up(g_steal_pointer(&app->verdicts), app->recording);
  result->scratch = g_steal_pointer(&app->scratch);
  if (app->proof)
    g_ptr_array_insert(result->evidence, MIN(1, (gint)result->evidence->len), g_strdup(app->proof));
  if (app->cured && app->cured->verdict != VERDICT_KERNEL_BUG)
    result->workaround = kernel_workaround(app->cured, &app->test);
  if (unexplained && result->compared)
    state_failure(app, result);
  if (app->first->blind)
    text_add(result->unchecked, "Its launches, because %s.", app->first->blind);
  return result;
}

CheckResult *application_check_launches(const Test *test, const CheckOptions *options,
                                        const Runner *runner, GError **error) {
  g_auto(Application) app = {*test, options, .runner = runner};
  const Toolchain *compiler = choose_compiler(test, options, runner);
  if (compiler && !examine_launches(&app, compiler, error))
    return NULL;
  return sum_up(&app);
}

// Whole builds

// Frameworks also run nvcc only to ask for its version.
static bool runs_nvcc(const Recording *recording) {
  for (guint i = 0; i < recording->commands->len; i++) {
    char **command = recording->commands->pdata[i];
    if (g_str_has_suffix(command[1], "/nvcc") && g_strv_length(command) > 3)
      return true;
  }
  return false;
}

static bool has_compared(const Application *app) {
  for (guint i = 0; i < app->verdicts->len; i++)
    if (((const KernelVerdict *)app->verdicts->pdata[i])->verdict != VERDICT_UNTESTED)
      return true;
  return false;
}

static bool needs_whole_builds(const Application *app) {
  if (!app->verdicts || !has_compared(app))
    return true;
  const KernelVerdict *worst = kernels_worst(app->verdicts);
  if (worst && worst->verdict == VERDICT_MISCOMPILE)
    return false;
  // They bring other front ends, the checks on the CPU, and the launches that were not kept.
  if (app->test.kind == TEST_PROGRAM || runs_nvcc(app->recording))
    return true;
  return is_unexplained_failure(app);
}

// Whole builds have seen more, so theirs is the verdict unless they have none.
static bool whole_says_more(Verdict whole, Verdict launches) {
  if (whole == VERDICT_UNTESTED || launches == VERDICT_UNTESTED)
    return launches == VERDICT_UNTESTED;
  if (whole == VERDICT_DIVERGENT || whole == VERDICT_NONDETERMINISTIC ||
      whole == VERDICT_UNEXPECTED)
    return launches != VERDICT_MISCOMPILE && launches != VERDICT_KERNEL_BUG && launches != whole;
  return launches != VERDICT_MISCOMPILE;
}

// Gives `whole` what is known of the kernels.
static void adopt_kernels(CheckResult *whole, CheckResult *launches, const KernelVerdict *cured) {
  whole->kernels = g_steal_pointer(&launches->kernels);
  whole->scratch = g_steal_pointer(&launches->scratch);
  whole->launches = launches->launches;
  whole->compared = launches->compared;
  bool passes = whole->verdict <= VERDICT_FLOAT_VARIATION;
  for (guint i = 0; whole->kernels && i < whole->kernels->len; i++) {
    KernelVerdict *verdict = whole->kernels->pdata[i];
    if (verdict->verdict <= VERDICT_FLOAT_VARIATION || verdict->verdict == VERDICT_UNTESTED)
      continue;
    if (passes) {
      text_add(whole->unchecked, "In replay alone, and to no effect on the program: %s",
               (char *)verdict->evidence->pdata[0]);
      verdict->verdict = VERDICT_UNTESTED;
      whole->compared--;
      continue;
    }
    g_ptr_array_insert(whole->evidence, 0, g_strdup(verdict->evidence->pdata[0]));
    if (cured && is_guilty(verdict) && whole->verdict == VERDICT_MISCOMPILE)
      verdict->verdict = VERDICT_MISCOMPILE;
  }
  if (whole->verdict == VERDICT_MISCOMPILE || whole->verdict == VERDICT_DIVERGENT)
    whole->workaround = g_steal_pointer(&launches->workaround);
}

static CheckResult *check_launches_and_builds(const Test *test, const CheckOptions *options,
                                              const Runner *runner, GError **error) {
  const Toolchain *compiler = choose_compiler(test, options, runner);
  if (!compiler)
    return check_test(test, options, runner, error);
  g_auto(Application) app = {*test, options, .runner = runner};
  if (!examine_launches(&app, compiler, error))
    return NULL;
  if (app.verdicts && !app.proof && !prove_guilty(&app, error))
    return NULL;
  if (!needs_whole_builds(&app))
    return sum_up(&app);
  check_say(options, "Building and running it whole, in several ways.");
  g_autoptr(CheckResult) whole = check_test(test, options, runner, error);
  if (!whole)
    return NULL;
  bool differs = whole->verdict == VERDICT_MISCOMPILE || whole->verdict == VERDICT_DIVERGENT;
  if (differs && app.verdicts && !is_explained(&app) && !try_front_ends(&app, error))
    return NULL;
  g_autoptr(CheckResult) launches = sum_up(&app);
  if (!whole_says_more(whole->verdict, launches->verdict))
    return g_steal_pointer(&launches);
  if (whole->verdict == VERDICT_UNTESTED)
    words_add(whole->unchecked, words_get(launches->unchecked));
  adopt_kernels(whole, launches, app.cured);
  return g_steal_pointer(&whole);
}

CheckResult *application_check(const Test *test, const CheckOptions *options, const Runner *runner,
                               GError **error) {
  g_autoptr(CheckResult) result = check_launches_and_builds(test, options, runner, error);
  if (!result)
    return NULL;
  bool differs = result->verdict == VERDICT_MISCOMPILE || result->verdict == VERDICT_DIVERGENT;
  bool wants_file = test->kind == TEST_PROJECT && differs && !result->workaround;
  if (wants_file && !guilty_file_find(test, options, runner, result, error))
    return NULL;
  return g_steal_pointer(&result);
}

// Recordings

// Sets *kernel to the part of the path after the recording's folder, or to NULL.
static char *find_recording(const char *path, char **kernel) {
  *kernel = NULL;
  if (recording_is_at(path))
    return g_strdup(path);
  g_autofree char *folder = g_path_get_dirname(path);
  if (!strchr(path, '/') || g_file_test(path, G_FILE_TEST_IS_REGULAR) || !recording_is_at(folder))
    return NULL;
  *kernel = g_path_get_basename(path);
  return g_steal_pointer(&folder);
}

bool application_is_recording(const char *path) {
  g_autofree char *kernel = NULL;
  g_autofree char *folder = find_recording(path, &kernel);
  return folder != NULL;
}

CheckResult *application_check_recording(const char *path, const CheckOptions *options,
                                         const Runner *runner, GError **error) {
  g_autofree char *kernel = NULL;
  g_autofree char *folder = find_recording(path, &kernel);
  g_autoptr(Recording) recording = recording_open(folder, error);
  if (!recording)
    return NULL;
  GPtrArray *verdicts = kernels_judge(recording, kernel, options, runner, error);
  if (!verdicts)
    return NULL;
  CheckResult *result = kernels_sum_up(verdicts, recording);
  if (result->verdict == VERDICT_MISCOMPILE)
    result->workaround = kernel_workaround(kernels_worst(verdicts), NULL);
  return result;
}
