// Runs a program or a project in its sandbox, and reads what the watch on launches has seen.
#include "harness/base/error.h"
#include "harness/record/watch.h"
#include "harness/test/kinds.h"

struct ProgramRuns {
  GMutex lock;      // For all below.
  Sandbox *sandbox; // Or NULL. A program's is lent to one run at a time.
  Result *first;    // Later runs are held against it, to learn which numbers are timings.
};

ProgramRuns *program_runs_new(Sandbox *sandbox) {
  ProgramRuns *runs = g_new0(ProgramRuns, 1);
  runs->sandbox = sandbox;
  return runs;
}

void program_runs_free(ProgramRuns *runs) {
  sandbox_free(runs->sandbox);
  result_free(runs->first);
  g_free(runs);
}

typedef struct {
  const Test *test;
  const Artifact *artifact;
  double timeout;
  const char *const *wrapper;
  Sandbox *sandbox;
  ProcessResult *ended;
  Watch watch;
} Run;

static void run_clear(Run *run) {
  process_result_free(run->ended);
  watch_clear(&run->watch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool start(Run *run, const char *const *more_env, GError **error) {
  const Test *test = run->test;
  Sandbox *sandbox = run->sandbox;
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch || !sandbox_reset(sandbox, error))
    return false;
  g_autoptr(GPtrArray) command = words_new(), env = words_new();
  words_add(command, run->wrapper);
  if (test->kind == TEST_PROJECT)
    WORDS_ADD(command, "sh", "-c", test->run_command);
  else
    text_add(command, "%s/program", scratch_directory(run->artifact->scratch));
  words_add(command, (const char *const *)test->arguments);

  // compute-sanitizer gets into the process by the same door as the watch.
  for (char **entry = run->artifact->env; entry && *entry; entry++)
    if (!run->wrapper || !g_str_has_prefix(*entry, "CUDA_INJECTION64_PATH="))
      WORDS_ADD(env, *entry);
  words_add(env, test->recorder);
  words_add(env, more_env);
  const char *watch = scratch_path(scratch, "watch");
  text_add(env, RECORD_WATCH_VARIABLE "=%s", watch);
  text_add(env, "TMPDIR=%s", scratch_directory(scratch));
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, words_get(command));
  const ProcessSpec spec = {words_get(argv), words_get(env), .timeout = run->timeout,
                            .output_limit = TEST_MAX_OUTPUT};
  run->ended = process_run(&spec, error);
  run->watch = watch_read(watch);
  return run->ended != NULL;
}

static const char FAULT_WORDS[] =
    "(?i)^(.*(?:illegal (?:memory access|address|instruction)|CUDA_ERROR_ILLEGAL|"
    "misaligned address|unspecified launch failure|device-side assert).*)";

static Status find_watched_failure(const Watch *watch, char **words) {
  const struct {
    const char *words;
    Status status;
  } failures[] = {{watch->fault, STATUS_FAULT},
                  {watch->refused, STATUS_REFUSED},
                  {watch->unfit, STATUS_NOT_RUN}};
  for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
    *words = g_strdup(failures[i].words);
    if (*words)
      return failures[i].status;
  }
  return STATUS_OK;
}

static Status judge_end(const Run *run, char **words) {
  const ProcessResult *ended = run->ended;
  if (ended->end == PROCESS_FLOODED) {
    *words = g_strdup_printf("printed more than %d MiB", TEST_MAX_OUTPUT >> 20);
    return STATUS_HANG;
  }
  if (ended->end == PROCESS_TIMED_OUT) {
    *words = g_strdup_printf("did not finish in %g s", run->timeout);
    return STATUS_HANG;
  }
  // Autotuners and tests of error handling make launches fail on purpose.
  bool passed = run->test->kind == TEST_PROJECT && process_succeeded(ended) && run->watch.launched;
  Status watched = passed ? STATUS_OK : find_watched_failure(&run->watch, words);
  if (watched != STATUS_OK)
    return watched;
  if (!process_succeeded(ended))
    *words = text_find(ended->err, FAULT_WORDS);
  if (!*words && ended->end == PROCESS_SIGNALLED)
    *words = g_strdup_printf("killed by signal %d (%s)", ended->code, g_strsignal(ended->code));
  return *words ? STATUS_FAULT : STATUS_OK;
}

static char *explain_idleness(const Run *run) {
  const Build *build = run->artifact->build;
  bool watched = build != NULL;
  if (run->wrapper && run->test->kind == TEST_PROJECT)
    watched = false;
  if (!watched || run->watch.launched)
    return NULL;
  const char *blind = run->watch.blind;
  if (blind)
    return g_strdup_printf("There is no telling whether it launches a kernel: %s.", blind);
  return g_strdup("It launches no kernel.");
}

// Each build has folders of its own, which must not count as a difference.
static char *comparable_text(const char *text, const void *context) {
  const Run *run = context;
  g_autoptr(GString) plain = g_string_new(text);
  sandbox_hide_layer(run->sandbox, plain);
  scratch_hide_paths(plain);
  return test_filter(run->test, plain->str, false);
}

static Result *observe(const Run *run) {
  g_autofree char *words = NULL;
  Status kind = judge_end(run, &words);
  Result *seen = result_new(kind, words);
  seen->built = true;
  seen->lacked_memory = run->watch.lacked_memory;
  seen->replaced = run->watch.replaced;
  seen->blind = g_strdup(run->watch.blind);
  if (run->watch.out_of_resources)
    seen->fault.cause = FAULT_OUT_OF_RESOURCES;
  seen->exit_status = run->ended->code;
  g_free(seen->out);
  g_free(seen->err);
  seen->out = comparable_text(run->ended->out, run);
  seen->err = comparable_text(run->ended->err, run);
  if (kind != STATUS_OK) {
    text_set(&seen->log, "%s\n%s", words, run->ended->err);
    return seen;
  }
  seen->files = written_collect(run->sandbox, run->test->rules, comparable_text, run);
  seen->idle = explain_idleness(run);
  return seen;
}

static void learn_timings(const Run *run, const Result *seen) {
  ProgramRuns *runs = run->artifact->runs;
  PrintoutRules *rules = run->test->rules;
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&runs->lock);
  if (runs->first) {
    printout_learn_timings(rules, runs->first->out, seen->out);
    printout_learn_timings(rules, runs->first->err, seen->err);
    written_learn_timings(rules, runs->first->files, seen->files);
    return;
  }
  runs->first = result_new(STATUS_OK, NULL);
  text_set(&runs->first->out, "%s", seen->out);
  text_set(&runs->first->err, "%s", seen->err);
  runs->first->files = g_ptr_array_ref(seen->files);
}

// Sets *why if the build ran without using what it was meant to try.
static bool check_use(const Run *run, const char **why, GError **error) {
  const Artifact *artifact = run->artifact;
  if (run->test->kind == TEST_PROJECT) {
    if (program_collect_ptx(run->test, (Artifact *)artifact) || run->test->recorder)
      return true;
    if (!toolkit_saw_deferred(artifact->scratch))
      *why = "neither command compiled anything for this GPU with the toolchain; they must take "
             "nvcc from PATH, CUDACXX or CUDA_HOME, or use Triton";
    else if (artifact->build->assembler.tool)
      *why = "the driver assembles its PTX, so no ptxas can be chosen";
    return true;
  }
  const ConfigCommand *command = artifact->command;
  if (!command || !command->proof)
    return true;
  g_auto(Run) proof = {run->test, artifact, run->timeout, .sandbox = run->sandbox};
  if (!start(&proof, (const char *const *)command->proof_env, error))
    return false;
  if (!strstr(proof.ended->err, command->proof) && !strstr(proof.ended->out, command->proof))
    *why = "it launched nothing on the GPU, so it fell back to the host";
  return true;
}

static Result *run_in_sandbox(Run *run, GError **error) {
  if (!start(run, NULL, error))
    return NULL;
  const ProcessResult *ended = run->ended;
  if (ended->end == PROCESS_SIGNALLED && process_signal_is_external(ended->code)) {
    wd_fail(error, WD_ERROR_MACHINE,
            "%s was stopped from outside (%s); is the machine out of memory?", run->test->name,
            g_strsignal(ended->code));
    return NULL;
  }
  g_autoptr(Result) seen = observe(run);
  if (run->wrapper || seen->status == STATUS_HANG)
    return g_steal_pointer(&seen);
  const char *unused = NULL;
  if (!check_use(run, &unused, error))
    return NULL;
  if (unused) {
    seen->status = STATUS_NOT_RUN;
    text_set(&seen->detail, "%s", unused);
  } else if (seen->status == STATUS_OK) {
    learn_timings(run, seen);
  }
  return g_steal_pointer(&seen);
}

static Result *run_once(const Test *test, const Artifact *artifact, const Runner *runner,
                        const RunManner *manner, GError **error) {
  ProgramRuns *runs = artifact->runs;
  g_auto(Run) run = {test, artifact, runner->program_timeout, .wrapper = manner->wrapper};
  if (test->kind == TEST_PROJECT)
    run.timeout = runner->project_timeout;
  g_mutex_lock(&runs->lock);
  g_autoptr(Sandbox) sandbox = g_steal_pointer(&runs->sandbox);
  g_mutex_unlock(&runs->lock);
  if (!sandbox)
    sandbox = sandbox_new(error);
  if (!sandbox)
    return NULL;
  if (test->source && !sandbox_guards(sandbox, test->source, error))
    return NULL;
  run.sandbox = sandbox;
  Result *result = run_in_sandbox(&run, error);
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&runs->lock);
  if (!runs->sandbox)
    runs->sandbox = g_steal_pointer(&sandbox);
  return result;
}

// Sharing the GPU

static GRWLock gpu;

// A project's runs share its built files, and frameworks take most of the GPU's memory for
// themselves.
static bool must_run_alone(const Test *test, const Runner *runner) {
  if (test->kind == TEST_PROJECT || test->recorder)
    return true;
  return runner_has_gpu(runner) && device_info(runner->device)->exclusive;
}

// Whether it lacked something that the other runs may have had. Any other failure is its own, and
// must count even if it does not come again.
static bool may_be_crowded_out(const Result *result) {
  static const char lack[] = "(?i)out.?of.?memory|memory.?allocation|alloc_failed|bad_alloc|"
                             "busy or unavailable|already in use";
  return result->lacked_memory || text_has(result->err, lack) || text_has(result->out, lack);
}

static Result *run_alone(const Test *test, const Artifact *artifact, const Runner *runner,
                         const RunManner *manner, GError **error) {
  g_autoptr(GRWLockWriterLocker) alone = g_rw_lock_writer_locker_new(&gpu);
  if (runner->device)
    device_rest(runner->device);
  return run_once(test, artifact, runner, manner, error);
}

Result *program_run(const Test *test, const Artifact *artifact, const Runner *runner,
                    const RunManner *manner, GError **error) {
  bool uses_gpu = artifact->command ? artifact->command->gpu : !build_is_host(artifact->build);
  if (!uses_gpu)
    return run_once(test, artifact, runner, manner, error);
  if (must_run_alone(test, runner))
    return run_alone(test, artifact, runner, manner, error);
  g_rw_lock_reader_lock(&gpu);
  g_autoptr(Result) result = run_once(test, artifact, runner, manner, error);
  g_rw_lock_reader_unlock(&gpu);
  if (result && may_be_crowded_out(result))
    return run_alone(test, artifact, runner, manner, error);
  return g_steal_pointer(&result);
}
