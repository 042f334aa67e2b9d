// Runs attempts until their results can be trusted, and grades them.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/hunt.h"
#include "harness/triage/launch.h"

enum { KERNEL_RUNS = 5, PROGRAM_RUNS = 3, PROJECT_RUNS = 2, FLAKY_FACTOR = 10 };

static guint input_rounds(const Hunt *hunt) {
  const Case *c = hunt->target->subject ? hunt->target->subject->c : NULL;
  return c && c->has_random ? c->repeat : 1;
}

static guint runs_wanted(const Hunt *hunt) {
  const Subject *subject = hunt->target->subject;
  guint usual = !subject || subject->c             ? KERNEL_RUNS
                : subject->kind == SUBJECT_PROGRAM ? PROGRAM_RUNS
                                                   : PROJECT_RUNS;
  guint runs = hunt->options->runs ? hunt->options->runs : usual;
  return MAX(MAX(runs, hunt->flaky ? usual * FLAKY_FACTOR : 0),
             subject && subject->c ? subject->c->repeat : 1);
}

// Faults and hangs take seconds each, so one is enough. Wrong values are counted.
static bool is_due(const Attempt *attempt, guint run) {
  return attempt->artifact && attempt->runs == run &&
         (!attempt->symptom || symptom_in_results(attempt->symptom));
}

// Takes `detail`.
static void count_run(Hunt *hunt, Attempt *attempt, Symptom symptom, char *detail) {
  attempt->runs++;
  attempt->failures += symptom_fails(symptom);
  hunt->flaky |= attempt->failures && attempt->failures < attempt->runs;
  if (attempt->symptom)
    g_free(detail);
  else
    attempt_set(attempt, symptom, detail);
}

static bool run_exhibit(Hunt *hunt, Attempt *attempt, GError **error) {
  const Specimen *specimen = hunt->target->exhibit->specimen;
  g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
  Launch launch;
  launch_prepare(&launch, specimen->kernel, g_strdup(attempt->artifact->kernel), owner);
  const RunOptions options = {.timeout = hunt->rig.kernel_timeout,
                              .poison = KERNEL_POISON,
                              .load_timeout = hunt->rig.compile_timeout};
  g_autoptr(GPtrArray) results =
      device_run(hunt->device, &attempt->artifact->compiled->image, &launch, 1, &options, error);
  if (!results)
    return false;
  g_autoptr(Outcome) outcome = launch_judge(specimen, results->pdata[0]);
  text_set(&hunt->reference, "the interpreter's answer");
  count_run(hunt, attempt, outcome->symptom, g_steal_pointer(&outcome->detail));
  return true;
}

static bool run_subject(Hunt *hunt, const Subject *subject, const Reference *reference,
                        Attempt *attempt, GError **error) {
  static const Symptom symptoms[] = {
      [OBSERVED_RAN] = SYMPTOM_WRONG_VALUE,      [OBSERVED_REJECTED] = SYMPTOM_UNCHECKED,
      [OBSERVED_CRASH] = SYMPTOM_COMPILER_CRASH, [OBSERVED_NOT_RUN] = SYMPTOM_UNCHECKED,
      [OBSERVED_FAULT] = SYMPTOM_FAULT,          [OBSERVED_HANG] = SYMPTOM_HANG,
      [OBSERVED_REFUSED] = SYMPTOM_UNCHECKED};
  g_autoptr(Observation) seen = subject_run(subject, attempt->artifact, &hunt->rig, NULL, error);
  if (!seen)
    return false;
  char *words = seen->kind == OBSERVED_REJECTED
                    ? g_strconcat("it did not load: ", seen->message, NULL)
                    : reference_describe(subject, reference, seen);
  count_run(hunt, attempt, words ? symptoms[seen->kind] : SYMPTOM_NONE, words);
  return true;
}

static Reference *find_reference(Hunt *hunt, const Subject *subject, GError **error) {
  if (!hunt->yardsticks) {
    g_autoptr(GPtrArray) attempts = hunt_reference_attempts(hunt);
    if (!hunt_compile(hunt, attempts, error))
      return NULL;
    hunt->yardsticks = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++)
      if (((Attempt *)attempts->pdata[i])->artifact)
        g_ptr_array_add(hunt->yardsticks, ((Attempt *)attempts->pdata[i])->artifact);
  }
  Reference *reference = subject_reference_from(subject, hunt->yardsticks, &hunt->rig, error);
  if (!reference)
    return NULL;
  const Observation *seen = reference->observation;
  hunt->mute = seen && (seen->idle || observation_is_empty(seen));
  text_set(&hunt->reference, "%s", reference->name);
  return reference;
}

static void give_up(const GPtrArray *attempts, const char *why) {
  for (guint i = 0; i < attempts->len; i++) {
    Attempt *attempt = attempts->pdata[i];
    if (attempt->artifact && !attempt->symptom)
      attempt_set(attempt, SYMPTOM_UNCHECKED, g_strdup(why));
  }
}

// One run of each attempt that is due. *reference is kept for as long as the inputs stay the same.
static bool run_round(Hunt *hunt, const GPtrArray *attempts, guint run, Reference **reference,
                      GError **error) {
  const Target *target = hunt->target;
  Subject subject = target->subject ? *target->subject : (Subject){0};
  subject.round = run % input_rounds(hunt);
  if (input_rounds(hunt) > 1)
    g_clear_pointer(reference, reference_free);
  for (guint i = 0; i < attempts->len; i++) {
    Attempt *attempt = attempts->pdata[i];
    if (!is_due(attempt, run))
      continue;
    g_autoptr(GError) cause = NULL;
    if (target->subject && !*reference && !(*reference = find_reference(hunt, &subject, &cause))) {
      if (cause->code != WD_ERROR_UNTESTED)
        return wd_fail(error, (WdErrorCode)cause->code, "%s", cause->message);
      give_up(attempts, cause->message);
      return true;
    }
    if (!(target->subject ? run_subject(hunt, &subject, *reference, attempt, error)
                          : run_exhibit(hunt, attempt, error)))
      return false;
  }
  return true;
}

static bool same_failure(Symptom symptom, char *detail, const Attempt *attempt) {
  return symptom_fails(symptom) &&
         outcome_same(&(Outcome){.symptom = symptom, .detail = detail},
                      &(Outcome){.symptom = attempt->symptom, .detail = attempt->detail});
}

// The failure of the user's own version, or else the commonest, or else the newest. A user's source
// that is rejected may well be invalid.
static void choose_failure(Hunt *hunt, const GPtrArray *attempts) {
  guint best = 0;
  for (guint i = 0; i < attempts->len; i++) {
    const Attempt *attempt = attempts->pdata[i];
    guint score = 0;
    for (guint j = 0; attempt->symptom != SYMPTOM_REJECTED && j < attempts->len; j++)
      score += same_failure(attempt->symptom, attempt->detail, attempts->pdata[j]);
    ToolchainKind kind = plan_kind(attempt->axis);
    const Toolchain *own = hunt->rig.set && kind < TOOLCHAIN_KIND_COUNT
                               ? toolchains_default(hunt->rig.set, kind)
                               : NULL;
    if (score && own && g_str_equal(own->name, attempt->toolchain))
      score = G_MAXUINT;
    if (score && score >= best) {
      best = score;
      hunt->symptom = attempt->symptom;
      text_set(&hunt->detail, "%s", attempt->detail);
    }
  }
}

bool hunt_try(Hunt *hunt, const GPtrArray *attempts, GError **error) {
  if (!hunt_compile(hunt, attempts, error))
    return false;
  g_autoptr(Reference) reference = NULL;
  if (!hunt->device)
    give_up(attempts, target_on_host(hunt->target) ? "it compiles, but needs the CPU device to run"
                                                   : "it compiles, but there is no GPU to run it");
  for (guint run = 0; hunt->device && run < runs_wanted(hunt); run++)
    if (!run_round(hunt, attempts, run, &reference, error))
      return false;
  if (!hunt->symptom)
    choose_failure(hunt, attempts);
  if (!hunt->symptom && hunt->mute)
    give_up(attempts, "it runs, but launches no kernel or has no output to compare");
  return true;
}

bool hunt_try_one(Hunt *hunt, Attempt *attempt, GError **error) {
  g_autoptr(GPtrArray) alone = g_ptr_array_new();
  g_ptr_array_add(alone, attempt);
  return hunt_try(hunt, alone, error);
}

BisectResult hunt_grade(const Hunt *hunt, const Attempt *attempt) {
  if (same_failure(hunt->symptom, hunt->detail, attempt))
    return BISECT_BAD;
  if (!attempt->artifact || symptom_in_compiler(attempt->symptom))
    return BISECT_SKIP;
  // Against a compiler's failure it is enough to compile, but the driver compiles only in a run.
  bool compiled = attempt->artifact->compiled->image.kind != IMAGE_PTX;
  return (symptom_in_compiler(hunt->symptom) && compiled) || (!attempt->symptom && attempt->runs)
             ? BISECT_GOOD
             : BISECT_SKIP;
}

Attempt *hunt_last(const Hunt *hunt, const GPtrArray *attempts, BisectResult result) {
  for (guint i = attempts->len; i-- > 0;)
    if (hunt_grade(hunt, attempts->pdata[i]) == result)
      return attempts->pdata[i];
  return NULL;
}
