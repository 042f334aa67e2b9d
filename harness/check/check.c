// The order of the checks, and how a result compares with a known verdict.
#include "harness/base/error.h"
#include "harness/check/lineup.h"
#include "harness/check/parallel.h"

typedef enum { PART_LINEUP, PART_HOST, PART_SANITIZER, PART_COUNT } Part;

typedef struct {
  const CheckOptions *options;
  const Rig *rig;
  Subject subject; // At the round that the other checks are to use.
  Lineup *first, *exact;
  Evidence *found[PART_COUNT];
  guint next_part;
} Inquiry;

static void inquiry_clear(Inquiry *inquiry) {
  lineup_free(inquiry->first);
  lineup_free(inquiry->exact);
  for (int i = 0; i < PART_COUNT; i++)
    evidence_free(inquiry->found[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

static Lineup *last_lineup(const Inquiry *inquiry) {
  return inquiry->exact ? inquiry->exact : inquiry->first;
}

static bool contraction_may_matter(const Lineup *lineup) {
  bool multiplies = false;
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->flake)
      return false;
    multiplies |= entry->traits & PTX_FLOAT_MULTIPLY || entry->command;
  }
  return multiplies && lineup_has_differences(lineup);
}

static bool run_lineups(Inquiry *inquiry, GError **error) {
  Evidence *evidence = inquiry->found[PART_LINEUP];
  if (!lineup_run(inquiry->first, error) || !probe_failures(inquiry->first, evidence, error))
    return false;
  if (evidence_has_finding(evidence) || !contraction_may_matter(inquiry->first))
    return true;
  inquiry->exact =
      lineup_plan(&inquiry->first->subject, inquiry->options, inquiry->rig, true, error);
  if (!inquiry->exact || !lineup_run(inquiry->exact, error))
    return false;
  return inquiry->exact->subject.round == inquiry->first->subject.round ||
         probe_failures(inquiry->exact, evidence, error);
}

static bool run_part(void *context, guint index, GError **error) {
  Inquiry *inquiry = context;
  Part part = (Part)(inquiry->next_part + index);
  const ConfigCommand *command = ((Entry *)inquiry->first->entries->pdata[0])->command;
  Evidence *evidence = inquiry->found[part];
  if (part == PART_LINEUP)
    return run_lineups(inquiry, error);
  if (part == PART_HOST)
    return command || evidence_from_host(&inquiry->subject, inquiry->rig, evidence, error);
  return !inquiry->rig->device || inquiry->options->skip_sanitizer ||
         evidence_from_sanitizer(&inquiry->subject, command, inquiry->rig, evidence, error);
}

// Side by side, unless the lineup must first find the inputs that show something.
static bool run_parts(Inquiry *inquiry, GError **error) {
  const Case *c = inquiry->subject.c;
  if (c && c->repeat > 1 && c->has_random) {
    if (!run_lineups(inquiry, error))
      return false;
    inquiry->subject.round = last_lineup(inquiry)->subject.round;
    inquiry->next_part = PART_HOST;
  }
  // The sanitizer's processes cannot have a GPU in exclusive mode while ours do.
  const Device *device = inquiry->rig->device;
  if (device && device_info(device)->exclusive) {
    for (guint i = 0; i < PART_COUNT - inquiry->next_part; i++)
      if (!run_part(inquiry, i, error))
        return false;
    return true;
  }
  return parallel_run(PART_COUNT - inquiry->next_part, run_part, inquiry, error);
}

// A format counts only if something is printed.
static void check_formats(const Lineup *lineup, Evidence *evidence) {
  const Observation *seen = lineup->reference ? lineup->reference->seen : evidence->host;
  for (guint i = 0; seen && *seen->out && i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (!entry->has_ptx)
      continue;
    g_autofree char *ptx = ptx_text(entry->artifact->compiled->ptx);
    g_autofree char *warnings =
        g_strconcat(entry->artifact->compiled->log, "\n", evidence->warnings, NULL);
    evidence_from_formats(&lineup->subject, ptx, warnings, evidence);
    return;
  }
}

// A bug of clang is in the front end. The others are in the last stage, unless the front end is
// blamed.
static bool is_known_wrong(const Subject *subject, const Rig *rig, const Entry *entry,
                           bool front_blamed) {
  for (char **spec = subject->wrong_in; entry->build && spec && *spec; spec++) {
    g_autoptr(GPtrArray) tools = toolchains_select(rig->set, *spec, NULL);
    const Build *build = entry->build;
    const Toolchain *last = build->assembler.tool ? build->assembler.tool : build->front.tool;
    for (guint i = 0; tools && i < tools->len; i++) {
      const Toolchain *tool = tools->pdata[i];
      if (tool->kind == TOOLCHAIN_CLANG || front_blamed ? tool == build->front.tool : tool == last)
        return true;
    }
  }
  return false;
}

static void compare_with_known(const Lineup *lineup, CheckResult *result) {
  const Subject *subject = &lineup->subject;
  bool listed = subject->wrong_in && *subject->wrong_in, tried = false, spread = false;
  bool front_blamed = !g_strcmp0(result->stage, "nvrtc") || !g_strcmp0(result->stage, "nvcc");
  for (guint i = 0; listed && i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    bool known = is_known_wrong(subject, lineup->rig, entry, front_blamed);
    bool wrong = g_ptr_array_find_with_equal_func(result->wrong, entry->name, g_str_equal, NULL);
    tried |= known && (entry->optimised || wrong) && entry->seen->kind != OBSERVED_REJECTED;
    if (wrong && !known)
      text_add(result->evidence, "`%s` is not among the toolchains known to be wrong.",
               entry->name);
    spread |= wrong && !known;
  }
  result->due = listed && !tried ? VERDICT_AGREE : subject->verdict;
  result->as_known = result->verdict == result->due && !spread;
}

// NVRTC and nvcc hold an assembler. A crash is that one's if their release's ptxas has it alone.
static void place_crash(const Lineup *lineup, CheckResult *result) {
  const Build *bad = result->bad;
  const Toolchain *ptxas =
      result->verdict == VERDICT_COMPILER_CRASH && bad && !bad->assembler.tool
          ? toolchains_beside(lineup->rig->set, bad->front.tool, TOOLCHAIN_PTXAS)
          : NULL;
  if (!ptxas || !lineup->subject.c)
    return;
  g_autoptr(Build) staged = build_new(bad->front.tool, (const char *const *)bad->front.flags, ptxas,
                                      (const char *[]){NULL});
  g_autoptr(Artifact) artifact = subject_compile(&lineup->subject, staged, lineup->rig, NULL);
  if (artifact && artifact->compiled->status >= COMPILE_CRASHED &&
      artifact->compiled->tool == ptxas)
    result->stage = toolchain_kind_name(TOOLCHAIN_PTXAS);
}

CheckResult *check_subject(const Subject *subject, const CheckOptions *options, const Rig *rig,
                           GError **error) {
  g_auto(Inquiry) inquiry = {options, rig, .subject = *subject};
  for (int i = 0; i < PART_COUNT; i++)
    inquiry.found[i] = evidence_new();
  if (!(inquiry.first = lineup_plan(subject, options, rig, false, error)) ||
      !run_parts(&inquiry, error))
    return NULL;
  Evidence *evidence = inquiry.found[PART_SANITIZER];
  Lineup *last = last_lineup(&inquiry);
  bool compiles = false;
  for (guint i = 0; i < last->entries->len; i++)
    compiles |= ((Entry *)last->entries->pdata[i])->seen->kind != OBSERVED_REJECTED;
  if (compiles)
    evidence_merge(evidence, inquiry.found[PART_HOST]);
  evidence_merge(evidence, inquiry.found[PART_LINEUP]);
  check_formats(last, evidence);
  evidence_weigh(evidence);
  if (!evidence->bugs->len && !probe_builds(last, evidence, error))
    return NULL;
  evidence_weigh(evidence);
  CheckResult *result = verdict_reach(inquiry.first, last, evidence);
  place_crash(last, result);
  if (subject->has_verdict)
    compare_with_known(last, result);
  return result;
}

void check_result_free(CheckResult *result) {
  if (!result)
    return;
  g_free(result->summary);
  g_ptr_array_unref(result->wrong);
  g_ptr_array_unref(result->agreeing);
  g_ptr_array_unref(result->evidence);
  g_ptr_array_unref(result->unchecked);
  g_free(result->log);
  build_unref(result->bad);
  build_unref(result->good);
  g_free(result);
}
