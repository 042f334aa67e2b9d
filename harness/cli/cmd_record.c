// warpdiff record: runs a command as it is, and keeps samples of its launches.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/cli/cli.h"
#include "harness/record/session.h"
#include "harness/record/watch.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SAMPLES = 10000, MOST_BUDGET_MIB = 1 << 24, STATUS_SIGNAL = 128 };

static bool prepare(const char *folder, const SessionOptions *options, Scratch *scratch,
                    GPtrArray *env, GError **error) {
  g_autoptr(Toolchains) toolchains = toolchains_discover();
  text_add(env, RECORD_WATCH_VARIABLE "=%s", scratch_path(scratch, "watch"));
  session_empty_caches(scratch_directory(scratch), env);
  session_keep_ptx(env);
  return session_load_recorder(toolchains, env, error) &&
         session_begin(folder, options, env, error);
}

typedef struct {
  bool json;
  struct sigaction hangup; // Ours, as nohup may have set it. GLib resets the child's.
} ChildSetup;

static void set_up_child(void *data) {
  const ChildSetup *setup = data;
  sigaction(SIGHUP, &setup->hangup, NULL);
  if (setup->json)
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static GPid child;

static void pass_on(int number) { kill(child, number); }

// It is for the command to end on a signal, after which the recording still needs its index. The
// terminal sends Ctrl-C to both of us.
static int wait_for_child(void) {
  struct sigaction interrupt, terminate;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &interrupt);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = pass_on}, &terminate);
  int ending = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &ending, 0));
  sigaction(SIGINT, &interrupt, NULL);
  sigaction(SIGTERM, &terminate, NULL);
  return ending;
}

// The command has the terminal and the open files, as it would by hand. JSON keeps stdout to
// itself.
static bool run_command(const CliArgs *args, GPtrArray *env, int *status, GError **error) {
  g_auto(GStrv) environment = process_environment(words_get(env));
  ChildSetup setup = {.json = args->json};
  sigaction(SIGHUP, NULL, &setup.hangup);
  GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                      G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_DO_NOT_REAP_CHILD;
  g_autoptr(GError) cause = NULL;
  if (!g_spawn_async(NULL, args->operands, environment, flags, set_up_child, &setup, &child,
                     &cause))
    return wd_fail(error, WD_ERROR_INPUT, "cannot run %s: %s", args->operands[0], cause->message);
  int ending = wait_for_child();
  *status = WIFSIGNALED(ending) ? STATUS_SIGNAL + WTERMSIG(ending) : WEXITSTATUS(ending);
  return true;
}

static guint print_summary(const CliArgs *args, const char *folder, const Recording *recording,
                           int status) {
  guint kept = 0, samples = 0, skipped[SKIP_COUNT] = {0};
  for (guint i = 0; i < recording->kernels->len; i++) {
    const RecordedKernel *kernel = recording->kernels->pdata[i];
    samples += kernel->samples->len;
    if (kernel->samples->len)
      kept++;
    else
      skipped[kernel->skip]++;
  }
  if (args->json) {
    cli_print_json(g_variant_new_parsed("{'recording': <%^ay>, 'status': <%i>, 'launches': <%t>, "
                                        "'samples': <%u>, 'kept': <%u>, 'not_kept': <%u>}",
                                        folder, status, recording->launches, samples, kept,
                                        recording->kernels->len - kept));
    return kept;
  }
  g_printerr("%s exited with status %d. Launches: %" G_GUINT64_FORMAT
             ". Kept in %s: %u, of %u kernel%s.\n",
             args->operands[0], status, recording->launches, folder, samples, kept,
             kept == 1 ? "" : "s");
  for (RecordSkip skip = SKIP_NONE; skip < SKIP_COUNT; skip++)
    if (skipped[skip])
      g_printerr("Not kept: %u kernel%s because %s.\n", skipped[skip],
                 skipped[skip] == 1 ? "," : "s, each", recording_skip_reason(skip));
  g_autofree char *next = process_quote((const char *[]){"warpdiff", "check", folder, NULL});
  if (kept)
    g_printerr("Next: %s\n", next);
  return kept;
}

static int record(const CliArgs *args, const char *folder, const SessionOptions *options) {
  g_autoptr(GError) error = NULL;
  g_autofree char *program = g_find_program_in_path(args->operands[0]);
  if (!program) {
    wd_fail(&error, WD_ERROR_INPUT, "cannot run %s: there is no such program", args->operands[0]);
    return cli_fail(error);
  }
  g_autoptr(Scratch) scratch = scratch_new(&error);
  g_autoptr(GPtrArray) env = words_new();
  int status = 0;
  if (!scratch || !prepare(folder, options, scratch, env, &error) ||
      !run_command(args, env, &status, &error))
    return cli_fail(error);
  g_autoptr(Recording) recording = session_end(folder, &error);
  if (!recording)
    return cli_fail(error);
  if (print_summary(args, folder, recording, status))
    return EXIT_CLEAN;
  g_auto(Watch) watch = watch_read(scratch_path(scratch, "watch"));
  if (watch.blind)
    wd_fail(&error, WD_ERROR_UNTESTED, "launches cannot be seen: %s", watch.blind);
  else if (!watch.launched)
    wd_fail(&error, WD_ERROR_UNTESTED, "%s launched no kernel", args->operands[0]);
  else if (!recording->kernels->len && options->pattern)
    wd_fail(&error, WD_ERROR_UNTESTED, "no kernel's name fits \"%s\"", options->pattern);
  else
    wd_fail(&error, WD_ERROR_UNTESTED,
            "no launch was kept; for code with no PTX, record its build too, or add -lineinfo");
  return cli_fail(error);
}

int cmd_record(int argc, char **argv) {
  g_autofree char *folder = NULL, *pattern = NULL, *samples_text = NULL, *budget_text = NULL;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The new folder to write", "DIR"},
      {"kernel", 0, 0, G_OPTION_ARG_STRING, &pattern, "Keep only kernels whose names match",
       "REGEX"},
      {"samples", 0, 0, G_OPTION_ARG_STRING, &samples_text,
       "Launches to keep of each kernel and shape (3)", "N"},
      {"budget", 0, 0, G_OPTION_ARG_STRING, &budget_text, "The most to write, in MiB (2048)", "N"},
      {0}};
  const CliCommand command = {
      "-o DIR -- COMMAND…",
      "Runs a command, and keeps its kernels with samples of their launches.",
      "Examples:\n  warpdiff record -o run -- python3 train.py --steps 2\n"
      "  warpdiff record -o run --kernel softmax -- sh -c 'make -B && ./test'",
      options,
      1,
      G_MAXINT};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  guint64 samples = SESSION_SAMPLES, budget = SESSION_BUDGET_MIB;
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !cli_number("--samples", samples_text, 1, MOST_SAMPLES, &samples, &error) ||
      !cli_number("--budget", budget_text, 1, MOST_BUDGET_MIB, &budget, &error))
    return cli_fail(error);
  if (!folder) {
    wd_fail(&error, WD_ERROR_INPUT, "name the folder to write with -o DIR");
    return cli_fail(error);
  }
  return record(&args, folder, &(SessionOptions){pattern, (guint)samples, budget << 20});
}
