// Runs compute-sanitizer's four tools side by side, and reads their reports.
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/evidence.h"

enum { SLOWDOWN = 4 };

static const struct {
  const char *name;
  CheckKind kind;
  const char *options[5];
  unsigned clears;
} tools[] = {
    {"memcheck",
     CHECK_MEMCHECK,
     {"--padding", "256"},
     CLEAR_OF_OVERRUNS | CLEAR_OF_PRIVATE_OVERRUNS},
    {"racecheck", CHECK_RACECHECK, {NULL}, CLEAR_OF_SHARED_RACES},
    {"initcheck", CHECK_INITCHECK, {"--check-api-memory-access", "no"}, 0},
    {"synccheck", CHECK_SYNCCHECK, {NULL}, CLEAR_OF_BAD_SYNC},
};

// Other failed calls are mostly probes that a runtime makes on purpose. An empty grid is an invalid
// value or configuration, and harmless. A read of 100 bytes or more from shared memory is wgmma's,
// for which memcheck takes a wider range than the tensor cores read.
#define FINDING                                                                                    \
  "Invalid (?!__shared__ read of size \\d{3})(?:__|atomic)|"                                       \
  "Uninitialized __|(?:Error|Warning): Race reported|Barrier error|"                               \
  "Use-after-free|Use-before-alloc|Out-of-range|Misaligned|"                                       \
  "Program hit \\w*(?:LaunchOutOfResources|LAUNCH_OUT_OF_RESOURCES)"

// A report as one line, without addresses, parameter lists and the host's stack.
static char *tidy_report(const char *lines) {
  static const char *const noise[][2] = {
      {" in /.*/", " in "},
      {"\\n=+ +Address 0x\\w+$", ""},
      {"\\n=+ +(?:Address|Access(?: (?:to|at))?) 0x\\w+", ", which"},
      {"\\n=+ +", " "},
      {"\\+0x[0-9a-f]+| \\[\\d+ hazards?\\]|^(?:Error|Warning): |\\.$", ""},
  };
  char *report = g_strdup(lines);
  for (size_t i = 0; i < G_N_ELEMENTS(noise); i++) {
    g_autofree char *before = report;
    report = text_replace(before, noise[i][0], noise[i][1]);
  }
  return report;
}

// A whole program is built with line information, which the libraries that it links lack.
static bool is_in_library(const Test *test, const char *report) {
  if (test->kind->has_host_code && !text_has(report, " in .*:\\d+"))
    return true;
  return text_has(report, "\\b(?:cub|thrust|cutlass|cute|Kokkos)::");
}

// Why correct code may get such a report, or NULL. initcheck reports a read, whatever becomes of
// its value. Libraries place their own barriers, and have races that do no harm.
static const char *find_excuse(const Test *test, const char *report) {
  if (g_str_has_prefix(report, "Uninitialized"))
    return "That is a bug unless the value goes unused, as the padding of a struct does.";
  if (text_has(report, "\\A(?:Race|Barrier|Invalid __shared__)") && is_in_library(test, report))
    return "That is inside a library, where correct programs get such reports too.";
  return NULL;
}

// The first report that shows a bug. If there is none, the first of the others is a doubt.
static char *find_bug(const Test *test, const char *tool, const char *log, GPtrArray *doubts) {
  g_auto(GStrv) reports =
      text_find_all(log, "^=+ ((?:" FINDING ").*(?:\\n=+ {2,}(?:at|by|and|Add|Acc).*){0,3})");
  g_autofree char *doubt = NULL;
  for (char **lines = reports; *lines; lines++) {
    g_autofree char *report = tidy_report(*lines);
    const char *excuse = find_excuse(test, report);
    if (!excuse)
      return g_strdup_printf("compute-sanitizer's %s reports: %s.", tool, report);
    if (!doubt)
      doubt = g_strdup_printf("compute-sanitizer's %s reports: %s. %s", tool, report, excuse);
  }
  if (doubt)
    WORDS_ADD(doubts, doubt);
  return NULL;
}

// `evidence` starts empty.
static void read_log(const Test *test, guint tool, const Build *build, const char *log,
                     bool finished, Evidence *evidence) {
  const char *name = tools[tool].name;
  char *bug = find_bug(test, name, log, evidence->doubts);
  if (bug)
    evidence_report(evidence, tools[tool].kind, build, bug);
  if (bug || evidence->doubts->len)
    return;
  g_autofree char *trouble = text_find(log, "^=+ (?:Internal Sanitizer )?Error: (.*?)\\.?$");
  g_autofree char *count = text_find(log, "^=+ \\w+ SUMMARY: (\\d+)");
  g_auto(GStrv) harmless = text_find_all(log, "^=+ (Program hit|CUDA API Error)");
  if (trouble || !count || !finished ||
      g_ascii_strtoull(count, NULL, 10) > g_strv_length(harmless)) {
    text_add(evidence->unchecked, "compute-sanitizer's %s: %s.", name,
             trouble ? trouble : "it did not run to a clean end");
  } else {
    evidence_report(evidence, tools[tool].kind, build, NULL);
    text_add(evidence->notes, "compute-sanitizer's %s runs clean.", name);
    evidence->sanitized |= tools[tool].kind == CHECK_MEMCHECK;
    evidence->cleared |= tools[tool].clears;
  }
}

typedef struct {
  const Test *test;
  const Artifact *artifact;
  Runner runner;
  const Toolchain *sanitizer;
  Evidence *found[G_N_ELEMENTS(tools)];
} Work;

static Result *run_under(const Work *work, GPtrArray *wrapper, GError **error) {
  Runner runner = work->runner;
  if (!work->test->c)
    return test_run(work->test, work->artifact, &runner,
                    &(RunManner){.wrapper = words_get(wrapper)}, error);
  g_autoptr(Device) device = runner.device = device_open_under(words_get(wrapper), 0, error);
  return device ? test_run(work->test, work->artifact, &runner, NULL, error) : NULL;
}

static bool run_tool(void *context, guint index, GError **error) {
  Work *work = context;
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return false;
  const char *path = scratch_path(scratch, "log");
  bool api = index == 0 && work->test->kind->has_host_code;
  g_autoptr(GPtrArray) wrapper = words_new();
  WORDS_ADD(wrapper, work->sanitizer->path, "--tool", tools[index].name, "--log-file", path,
            "--print-limit", api ? "2000" : "4", "--show-backtrace", "no", "--check-exit-code",
            "no", "--target-processes", "all", "--max-connections", "64", "--report-api-errors",
            api ? "explicit" : "no");
  words_add(wrapper, tools[index].options);
  g_autoptr(GError) cause = NULL;
  g_autoptr(Result) seen = run_under(work, wrapper, &cause);
  if (cause && cause->code == WD_ERROR_INTERRUPTED)
    return wd_fail(error, WD_ERROR_INTERRUPTED, "%s", cause->message);
  g_autofree char *log = NULL;
  g_file_get_contents(path, &log, NULL, NULL);
  g_autofree char *valid = g_utf8_make_valid(log ? log : "", -1);
  if (cause)
    text_set(&valid, "%s\n= Error: %.*s\n", valid, (int)strcspn(cause->message, "\n"),
             cause->message);
  bool finished = seen && seen->status == STATUS_OK && !seen->idle;
  read_log(work->test, index, work->artifact->build, valid, finished, work->found[index]);
  return true;
}

// Unoptimised, so that a miscompile is not taken for the user's bug.
static Artifact *compile_with_lines(const Test *test, const Build *plain, const Runner *runner,
                                    GError **error) {
  g_autoptr(Build) build = build_with_lines(plain);
  return test_compile(test, build, runner, error);
}

// Runs a tool that has found something on the code of the other front ends too.
static bool ask_other_builds(Work *work, guint tool, const GPtrArray *builds, Evidence *evidence,
                             GError **error) {
  for (guint i = 1; i < builds->len; i++) {
    if (!build_front_is_unoptimised(builds->pdata[i]))
      continue;
    g_autoptr(Artifact) artifact =
        compile_with_lines(work->test, builds->pdata[i], &work->runner, NULL);
    if (!artifact || artifact->compiled->status != COMPILE_OK)
      continue;
    g_autoptr(Evidence) found = evidence_new();
    Work other = *work;
    other.artifact = artifact;
    other.found[tool] = found;
    if (!run_tool(&other, tool, error))
      return false;
    // Only the report is wanted: a clean run of one build clears no other.
    g_ptr_array_set_size(found->notes, 0);
    g_ptr_array_set_size(found->unchecked, 0);
    found->cleared = 0;
    found->sanitized = false;
    evidence_merge(evidence, found);
  }
  return true;
}

static bool run_tools(Work *work, GError **error) {
  if (!device_info(work->runner.device)->exclusive)
    return parallel_run(G_N_ELEMENTS(tools), run_tool, work, error);
  device_rest(work->runner.device);
  for (guint i = 0; i < G_N_ELEMENTS(tools); i++)
    if (!run_tool(work, i, error))
      return false;
  return true;
}

bool evidence_from_sanitizer(const Test *test, const ConfigCommand *command, const Runner *runner,
                             Evidence *evidence, GError **error) {
  Work work = {test, .runner = *runner,
               .sanitizer = toolchains_for(runner->toolchains, JOB_SANITIZE)};
  if (!work.sanitizer) {
    text_add(evidence->unchecked, "compute-sanitizer: %s.", toolchain_job_advice(JOB_SANITIZE));
    return true;
  }
  g_autoptr(GError) cause = NULL;
  g_autoptr(GPtrArray) builds = command ? g_ptr_array_new() : test_reference_builds(test, runner);
  g_autoptr(Artifact) artifact = NULL;
  if (command)
    artifact = test_compile_command(test, command, false, runner, &cause);
  else if (builds->len)
    artifact = compile_with_lines(test, builds->pdata[0], runner, &cause);
  else
    wd_fail(&cause, WD_ERROR_UNTESTED, "there is no unoptimised build");
  if (!artifact || artifact->compiled->status != COMPILE_OK) {
    text_add(evidence->unchecked, "compute-sanitizer: %s.",
             cause ? cause->message : "its build did not compile");
    return !process_interrupted() || wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  }
  work.artifact = artifact;
  work.runner.kernel_timeout *= SLOWDOWN;
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
    work.found[i] = evidence_new();
  bool ok = run_tools(&work, error);
  for (guint i = 0; i < G_N_ELEMENTS(tools); i++) {
    // After a bad access the other tools have nothing to add, and where memcheck could not run,
    // their silence means nothing.
    bool finds = evidence_has_finding(work.found[i]);
    bool is_silent = !finds && !work.found[i]->doubts->len;
    if (!evidence_has_finding(evidence) && (i == 0 || evidence->sanitized || !is_silent)) {
      evidence_merge(evidence, work.found[i]);
      if (ok && finds)
        ok = ask_other_builds(&work, i, builds, evidence, error);
    }
    evidence_free(work.found[i]);
  }
  return ok;
}
