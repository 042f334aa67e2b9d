// Runs compute-sanitizer's four tools side by side, and reads their reports.
#include "harness/base/error.h"
#include "harness/check/evidence.h"
#include "harness/check/parallel.h"

enum { SLOWDOWN = 4 };

static const struct {
  const char *name, *options[5];
  unsigned clears;
} tools[] = {
    {"memcheck", {"--padding", "256"}, CLEAR_OF_OVERRUNS | CLEAR_OF_PRIVATE_OVERRUNS},
    {"racecheck", {NULL}, CLEAR_OF_SHARED_RACES},
    {"initcheck", {"--check-api-memory-access", "no"}, 0},
    {"synccheck", {NULL}, CLEAR_OF_BAD_SYNC},
};

// Other failed calls are mostly probes that a runtime makes on purpose. An empty grid is an invalid
// value or configuration, and harmless.
#define FINDING                                                                                    \
  "Invalid (?:__|atomic)|Uninitialized __|(?:Error|Warning): Race reported|Barrier error|"         \
  "Use-after-free|Use-before-alloc|Out-of-range|Misaligned|"                                       \
  "Program hit \\w*(?:LaunchOutOfResources|LAUNCH_OUT_OF_RESOURCES)"

// The first report as one line, without addresses, parameter lists and the host's stack.
static char *first_report(const char *log) {
  g_autofree char *report =
      text_find(log, "^=+ ((?:" FINDING ").*(?:\\n=+ {2,}(?:at|by|and|Add|Acc).*){0,3})");
  static const char *const noise[][2] = {
      {" in /.*/", " in "},
      {"\\n=+ +(?:Address|Access(?: (?:to|at))?) 0x\\w+", ", which"},
      {"\\n=+ +", " "},
      {"\\+0x[0-9a-f]+| \\[\\d+ hazards?\\]|^(?:Error|Warning): |\\.$", ""},
  };
  for (size_t i = 0; report && i < G_N_ELEMENTS(noise); i++) {
    g_autofree char *before = report;
    report = text_replace(before, noise[i][0], noise[i][1]);
  }
  return g_steal_pointer(&report);
}

void evidence_from_sanitizer_log(const char *tool, const char *log, bool finished,
                                 Evidence *evidence) {
  g_autofree char *report = first_report(log);
  g_autofree char *trouble = text_find(log, "^=+ (?:Internal Sanitizer )?Error: (.*?)\\.?$");
  g_autofree char *count = text_find(log, "^=+ \\w+ SUMMARY: (\\d+)");
  g_auto(GStrv) harmless = text_find_all(log, "^=+ (Program hit|CUDA API Error)");
  if (report) {
    text_add(evidence->bugs, "compute-sanitizer's %s reports: %s.", tool, report);
  } else if (trouble || !count || !finished ||
             g_ascii_strtoull(count, NULL, 10) > g_strv_length(harmless)) {
    text_add(evidence->unchecked, "compute-sanitizer's %s: %s.", tool,
             trouble ? trouble : "it did not run to a clean end");
  } else {
    text_add(evidence->notes, "compute-sanitizer's %s runs clean.", tool);
    evidence->sanitized |= g_str_equal(tool, tools[0].name);
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
      evidence->cleared |= g_str_equal(tool, tools[i].name) ? tools[i].clears : 0;
  }
}

typedef struct {
  const Subject *subject;
  const Artifact *artifact;
  Rig rig;
  const Toolchain *sanitizer;
  Evidence *found[G_N_ELEMENTS(tools)];
} Work;

static Observation *run_under(const Work *work, GPtrArray *wrapper, GError **error) {
  Rig rig = work->rig;
  if (!work->subject->c)
    return subject_run(work->subject, work->artifact, &rig,
                       &(RunManner){.wrapper = words_get(wrapper)}, error);
  g_autoptr(Device) device = rig.device = device_open_under(words_get(wrapper), 0, error);
  return device ? subject_run(work->subject, work->artifact, &rig, NULL, error) : NULL;
}

static bool run_tool(void *context, guint index, GError **error) {
  Work *work = context;
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return false;
  const char *path = scratch_path(scratch, "log");
  bool api = index == 0 && !work->subject->c;
  g_autoptr(GPtrArray) wrapper = words_new();
  WORDS_ADD(wrapper, work->sanitizer->path, "--tool", tools[index].name, "--log-file", path,
            "--print-limit", api ? "2000" : "4", "--show-backtrace", "no", "--check-exit-code",
            "no", "--target-processes", "all", "--max-connections", "64", "--report-api-errors",
            api ? "explicit" : "no");
  words_add(wrapper, tools[index].options);
  g_autoptr(GError) cause = NULL;
  g_autoptr(Observation) seen = run_under(work, wrapper, &cause);
  if (cause && cause->code == WD_ERROR_INTERRUPTED)
    return wd_fail(error, WD_ERROR_INTERRUPTED, "%s", cause->message);
  g_autofree char *log = NULL;
  g_file_get_contents(path, &log, NULL, NULL);
  g_autofree char *valid = g_utf8_make_valid(log ? log : "", -1);
  if (cause)
    text_set(&valid, "%s\n= Error: %.*s\n", valid, (int)strcspn(cause->message, "\n"),
             cause->message);
  evidence_from_sanitizer_log(tools[index].name, valid, seen && seen->kind == OBSERVED_RAN,
                              work->found[index]);
  return true;
}

// Unoptimised, so that a miscompile is not taken for the user's bug.
static Artifact *compile_with_lines(const Subject *subject, const Rig *rig, GError **error) {
  g_autoptr(GPtrArray) builds = subject_reference_builds(subject, rig);
  if (!builds->len) {
    wd_fail(error, WD_ERROR_UNTESTED, "there is no unoptimised build");
    return NULL;
  }
  const Build *plain = builds->pdata[0];
  g_autoptr(GPtrArray) front = words_new(), back = words_new();
  words_add(front, (const char *const *)plain->front.flags);
  words_add(back, (const char *const *)plain->assembler.flags);
  WORDS_ADD(front,
            plain->front.tool->kind == TOOLCHAIN_CLANG ? "-gline-directives-only" : "-lineinfo");
  if (plain->assembler.tool && plain->assembler.tool->kind == TOOLCHAIN_PTXAS)
    WORDS_ADD(back, "-lineinfo");
  g_autoptr(Build) build =
      build_new(plain->front.tool, words_get(front), plain->assembler.tool, words_get(back));
  return subject_compile(subject, build, rig, error);
}

bool evidence_from_sanitizer(const Subject *subject, const ConfigCommand *command, const Rig *rig,
                             Evidence *evidence, GError **error) {
  Work work = {subject, .rig = *rig,
               .sanitizer = toolchains_default(rig->set, TOOLCHAIN_SANITIZER)};
  if (!work.sanitizer) {
    text_add(evidence->unchecked, "compute-sanitizer: %s.",
             toolchain_kind_advice(TOOLCHAIN_SANITIZER));
    return true;
  }
  g_autoptr(GError) cause = NULL;
  g_autoptr(Artifact) artifact = command
                                     ? subject_compile_command(subject, command, false, rig, &cause)
                                     : compile_with_lines(subject, rig, &cause);
  if (!artifact || artifact->compiled->status != COMPILE_OK) {
    text_add(evidence->unchecked, "compute-sanitizer: %s.",
             cause ? cause->message : "its build did not compile");
    return !process_interrupted() || wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  }
  work.artifact = artifact;
  work.rig.kernel_timeout *= SLOWDOWN;
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
    work.found[i] = evidence_new();
  bool ok = true;
  if (subject->kind == SUBJECT_PROJECT) // Its runs share one folder.
    for (guint i = 0; ok && i < G_N_ELEMENTS(tools); i++)
      ok = run_tool(&work, i, error);
  else
    ok = parallel_run(G_N_ELEMENTS(tools), run_tool, &work, error);
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    // After a bad access the other tools have nothing to add, and where memcheck could not run,
    // their silence means nothing.
    if (!evidence->bugs->len && (i == 0 || evidence->sanitized || work.found[i]->bugs->len))
      evidence_merge(evidence, work.found[i]);
    evidence_free(work.found[i]);
  }
  return ok;
}
