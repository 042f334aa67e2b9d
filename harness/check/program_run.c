// Runs a program or a project in its sandbox, and reads what the watch on launches has seen.
#include "harness/base/error.h"
#include "harness/check/trial.h"

struct ProgramRuns {
  Sandbox *sandbox;
  Observation *first; // Later runs are held against it, to learn which numbers are timings.
};

ProgramRuns *program_runs_new(Sandbox *sandbox) {
  return g_memdup2(&(ProgramRuns){sandbox, NULL}, sizeof(ProgramRuns));
}

void program_runs_free(ProgramRuns *runs) {
  sandbox_free(runs->sandbox);
  observation_free(runs->first);
  g_free(runs);
}

typedef struct {
  const Subject *subject;
  const Artifact *artifact;
  double timeout;
  const char *const *wrapper;
  ProcessResult *ended;
  char *watched; // See launch_watch.cuh.
} Run;

static void run_clear(Run *run) {
  process_result_free(run->ended);
  g_free(run->watched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool start(Run *run, const char *const *more_env, GError **error) {
  const Subject *subject = run->subject;
  Sandbox *sandbox = run->artifact->runs->sandbox;
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch || !sandbox_reset(sandbox, error))
    return false;
  g_autoptr(GPtrArray) command = words_new(), env = words_new();
  words_add(command, run->wrapper);
  if (subject->kind == SUBJECT_PROJECT)
    WORDS_ADD(command, "sh", "-c", subject->run_command);
  else
    text_add(command, "%s/program", scratch_directory(run->artifact->scratch));
  words_add(command, (const char *const *)subject->arguments);

  // compute-sanitizer gets into the process by the same door as the watch.
  for (char **entry = run->artifact->env; entry && *entry; entry++)
    if (!run->wrapper || !g_str_has_prefix(*entry, "CUDA_INJECTION64_PATH="))
      WORDS_ADD(env, *entry);
  words_add(env, more_env);
  const char *watch = scratch_path(scratch, "watch");
  text_add(env, "WARPDIFF_WATCH=%s", watch);
  text_add(env, "TMPDIR=%s", scratch_directory(scratch));
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, words_get(command));
  const ProcessSpec spec = {words_get(argv), words_get(env), NULL, run->timeout,
                            SUBJECT_MAX_OUTPUT};
  run->ended = process_run(&spec, error);
  if (!g_file_get_contents(watch, &run->watched, NULL, NULL))
    run->watched = g_strdup("");
  return run->ended != NULL;
}

static const char FAULT_WORDS[] =
    "(?i)^(.*(?:illegal (?:memory access|address|instruction)|CUDA_ERROR_ILLEGAL|"
    "misaligned address|unspecified launch failure|device-side assert).*)";

static const struct {
  const char *pattern;
  ObservedKind kind;
} watched_failures[] = {
    {"^fault (.*)", OBSERVED_FAULT},
    {"^refused (.*)", OBSERVED_REFUSED},
    {"^unfit (.*)", OBSERVED_NOT_RUN},
};

static bool has_launched(const Run *run) { return text_has(run->watched, "^launched$"); }

static ObservedKind judge_end(const Run *run, char **words) {
  const ProcessResult *ended = run->ended;
  if (ended->end == PROCESS_FLOODED) {
    *words = g_strdup_printf("printed more than %d MiB", SUBJECT_MAX_OUTPUT >> 20);
    return OBSERVED_HANG;
  }
  if (ended->end == PROCESS_TIMED_OUT) {
    *words = g_strdup_printf("did not finish in %g s", run->timeout);
    return OBSERVED_HANG;
  }
  // Autotuners and tests of error handling make launches fail on purpose.
  bool passed =
      run->subject->kind == SUBJECT_PROJECT && process_succeeded(ended) && has_launched(run);
  for (size_t i = 0; !passed && i < G_N_ELEMENTS(watched_failures); i++) {
    *words = text_find(run->watched, watched_failures[i].pattern);
    if (*words)
      return watched_failures[i].kind;
  }
  if (!process_succeeded(ended))
    *words = text_find(ended->err, FAULT_WORDS);
  if (!*words && ended->end == PROCESS_SIGNALLED)
    *words = g_strdup_printf("killed by signal %d (%s)", ended->code, g_strsignal(ended->code));
  return *words ? OBSERVED_FAULT : OBSERVED_RAN;
}

static char *explain_idleness(const Run *run) {
  const Build *build = run->artifact->build;
  bool watched = build != NULL;
  if (run->wrapper && run->subject->kind == SUBJECT_PROJECT)
    watched = false;
  if (!watched || has_launched(run))
    return NULL;
  g_autofree char *blind = text_find(run->watched, "^blind (.*)");
  if (blind)
    return g_strdup_printf("There is no telling whether it launches a kernel: %s.", blind);
  return g_strdup("It launches no kernel.");
}

// Each build has folders of its own, which must not count as a difference.
static char *comparable_text(const char *text, const void *context) {
  const Run *run = context;
  g_autoptr(GString) plain = g_string_new(text);
  sandbox_hide_layer(run->artifact->runs->sandbox, plain);
  g_autofree char *relative = text_replace(plain->str, "[^\\s'\"=:]*" SCRATCH_PATTERN, ".");
  return subject_filter(run->subject, relative, false);
}

static Observation *observe(const Run *run) {
  g_autofree char *words = NULL;
  ObservedKind kind = judge_end(run, &words);
  Observation *seen = observation_new(kind, words ? words : "");
  seen->status = run->ended->code;
  g_free(seen->out);
  g_free(seen->err);
  seen->out = comparable_text(run->ended->out, run);
  seen->err = comparable_text(run->ended->err, run);
  if (kind != OBSERVED_RAN) {
    text_set(&seen->detail, "%s\n%s", words, run->ended->err);
    return seen;
  }
  seen->files = written_collect(run->artifact->runs->sandbox, comparable_text, run);
  seen->idle = explain_idleness(run);
  return seen;
}

static void learn_timings(const Run *run, const Observation *seen) {
  ProgramRuns *runs = run->artifact->runs;
  PrintoutRules *rules = run->subject->rules;
  if (runs->first) {
    printout_learn_timings(rules, runs->first->out, seen->out);
    printout_learn_timings(rules, runs->first->err, seen->err);
    written_learn_timings(rules, runs->first->files, seen->files);
    return;
  }
  runs->first = observation_new(OBSERVED_RAN, "");
  text_set(&runs->first->out, "%s", seen->out);
  text_set(&runs->first->err, "%s", seen->err);
  runs->first->files = g_ptr_array_ref(seen->files);
}

// Sets *why if the build ran without using what it was meant to try.
static bool check_use(const Run *run, const char **why, GError **error) {
  const Artifact *artifact = run->artifact;
  if (run->subject->kind == SUBJECT_PROJECT) {
    if (shim_collect(run->subject, (Artifact *)artifact))
      return true;
    if (!shim_saw_deferred(artifact))
      *why = "neither command compiled anything for this GPU with the toolchain; they must take "
             "nvcc from PATH, CUDACXX or CUDA_HOME, or use Triton";
    else if (artifact->build->assembler.tool)
      *why = "the driver assembles its PTX, so no ptxas can be chosen";
    return true;
  }
  const ConfigCommand *command = artifact->command;
  if (!command || !command->proof)
    return true;
  g_auto(Run) proof = {run->subject, artifact, .timeout = run->timeout};
  if (!start(&proof, (const char *const *)command->proof_env, error))
    return false;
  if (!strstr(proof.ended->err, command->proof) && !strstr(proof.ended->out, command->proof))
    *why = "it launched nothing on the GPU, so it fell back to the host";
  return true;
}

static Observation *run_once(Run *run, GError **error) {
  ProgramRuns *runs = run->artifact->runs;
  if (!runs->sandbox)
    runs->sandbox = sandbox_new(error);
  if (!runs->sandbox || !start(run, NULL, error))
    return NULL;
  const ProcessResult *ended = run->ended;
  if (ended->end == PROCESS_SIGNALLED && process_signal_is_external(ended->code)) {
    wd_fail(error, WD_ERROR_MACHINE,
            "%s was stopped from outside (%s); is the machine out of memory?", run->subject->name,
            g_strsignal(ended->code));
    return NULL;
  }
  g_autoptr(Observation) seen = observe(run);
  if (run->wrapper || seen->kind == OBSERVED_HANG)
    return g_steal_pointer(&seen);
  const char *unused = NULL;
  if (!check_use(run, &unused, error))
    return NULL;
  if (unused) {
    seen->kind = OBSERVED_NOT_RUN;
    text_set(&seen->message, "%s", unused);
  } else if (seen->kind == OBSERVED_RAN) {
    learn_timings(run, seen);
  }
  return g_steal_pointer(&seen);
}

Observation *program_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                         const RunManner *manner, GError **error) {
  // A program has the GPU to itself, as it does by hand: it may want all of its memory, and a GPU
  // in exclusive mode serves one process. Runs of one artifact also share its sandbox.
  static GMutex gpu;
  bool on_cpu = artifact->build && build_is_host(artifact->build);
  g_autoptr(GMutexLocker) locked = on_cpu ? NULL : g_mutex_locker_new(&gpu);
  if (!on_cpu && rig->device)
    device_rest(rig->device);
  g_auto(Run) run = {subject, artifact, rig->program_timeout, .wrapper = manner->wrapper};
  if (subject->kind == SUBJECT_PROJECT)
    run.timeout = rig->project_timeout;
  return run_once(&run, error);
}
