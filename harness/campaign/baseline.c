// Puts a baseline into builds, and sorts bugs by the side on which they show.
#include "harness/campaign/baseline.h"
#include "harness/base/error.h"
#include "harness/bugs/history.h"
#include "harness/toolchain/flags.h"

const char *change_name(Change change) {
  static const char *const names[] = {"regressed", "unsorted", "fixed", "shared", "absent", "skip"};
  return names[change];
}

const Toolchain *baseline_find(const Toolchains *set, const char *spec, GError **error) {
  g_autoptr(GPtrArray) tools = toolchains_select(set, spec, error);
  const Toolchain *tool = tools ? tools->pdata[0] : NULL;
  if (tool && tools->len == 1 && tool->kind <= TOOLCHAIN_HOST_CLANG)
    return tool;
  if (tool)
    wd_fail(error, WD_ERROR_INPUT, "\"%s\" is not one compiler; name one such as nvrtc@12.9", spec);
  g_prefix_error(error, "--baseline: ");
  return NULL;
}

static bool is_release(ToolchainKind kind) {
  return kind == TOOLCHAIN_NVRTC || kind == TOOLCHAIN_NVCC;
}

// What `tool` puts in the place of a compiler of this kind, or NULL. For ptxas that is the front
// end itself if it has none beside it.
static const Toolchain *standing_for(const Toolchains *set, const Toolchain *tool,
                                     ToolchainKind kind) {
  if (tool->kind == kind)
    return tool;
  if (!is_release(tool->kind) || !(is_release(kind) || kind == TOOLCHAIN_PTXAS))
    return NULL;
  const Toolchain *beside = toolchains_beside(set, tool, kind);
  return beside ? beside : tool;
}

static Build *with_tools(const Build *build, const Toolchain *front, const Toolchain *assembler) {
  bool inside = assembler && is_release(assembler->kind);
  if (inside && !is_release(front->kind)) // It takes no PTX from another front end.
    return build_ref(build);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  flags_add(words, build->front.flags);
  if (inside)
    flags_add_for_ptxas(words, build->assembler.flags);
  g_auto(GStrv) flags = g_strv_builder_end(words);
  return build_new(inside ? assembler : front, (const char *const *)flags,
                   inside ? NULL : assembler, (const char *const *)build->assembler.flags);
}

static const Toolchain *replace(const Toolchains *set, const Toolchain *tool,
                                const Toolchain *old) {
  const Toolchain *other = old ? standing_for(set, tool, old->kind) : NULL;
  return other ? other : old;
}

Build *baseline_build(const Toolchains *set, const Toolchain *baseline, const Build *build) {
  return with_tools(build, replace(set, baseline, build->front.tool),
                    replace(set, baseline, build->assembler.tool));
}

// One side of the comparison, for one bug.
typedef struct {
  const Toolchain *tool; // At the blamed stage.
  gint64 campaign;       // Whose hits with that tool count, as in store_was_hit. Or -1 for none.
  Grade grade;
  char *note;
} Side;

static bool try_side(const Baseline *c, const Bug *bug, const Build *bad, ToolchainKind stage,
                     Side *side, GError **error) {
  side->grade = GRADE_SKIP;
  // An assembler is judged on the PTX that showed the bug.
  g_autoptr(Build) build = bad->front.tool->kind == stage
                               ? baseline_build(c->runner->toolchains, side->tool, bad)
                               : with_tools(bad, bad->front.tool, side->tool);
  if (build->front.tool != side->tool && build->assembler.tool != side->tool) {
    side->note = g_strdup_printf("no ptxas is installed beside %s", side->tool->name);
    return true;
  }
  if (!history_try(c->store, c->runner, bug, build, &side->grade, &side->note, error))
    return false;
  // The bug's smallest kernel may miss it in a version where others have hit it.
  bool hit = false;
  if (side->campaign >= 0 && !store_was_hit(c->store, bug->id, side->tool->name, c->runner->arch,
                                            side->campaign, &hit, error))
    return false;
  side->grade = hit ? GRADE_BAD : side->grade;
  const char *result;
  return side->grade == GRADE_SKIP || side->tool->kind != stage ||
         history_note(c->store, bug, side->tool, c->runner->arch, side->grade == GRADE_BAD, &result,
                      error);
}

static const Toolchain *today_for(const Baseline *c, ToolchainKind stage) {
  const Toolchain *newest = NULL;
  for (unsigned i = 0; i < c->today->len; i++) {
    const Toolchain *given = c->today->pdata[i];
    const Toolchain *tool = standing_for(c->runner->toolchains, given, stage);
    bool exact = given->kind == stage, was_exact = newest && newest->kind == stage;
    if (!tool || tool == standing_for(c->runner->toolchains, c->baseline, stage))
      continue;
    if (!newest || (exact && !was_exact) ||
        toolchain_compare_versions(tool->version, newest->version) > 0)
      newest = tool;
  }
  return newest ? newest : toolchains_default(c->runner->toolchains, stage);
}

static bool sort_bug(const Baseline *c, Sorted *sorted, GError **error) {
  static const Change changes[][3] = {
      // By today's grade, and then by the baseline's: good, bad, skip.
      [GRADE_GOOD] = {CHANGE_ABSENT, CHANGE_FIXED, CHANGE_SKIP},
      [GRADE_BAD] = {CHANGE_REGRESSED, CHANGE_SHARED, CHANGE_UNSORTED},
      [GRADE_SKIP] = {CHANGE_SKIP, CHANGE_SKIP, CHANGE_SKIP}};
  const Bug *bug = sorted->bug;
  g_autoptr(GError) missing = NULL;
  g_autoptr(GPtrArray) usual = toolchains_select(c->runner->toolchains, bug->stage, &missing);
  g_autoptr(Build) bad =
      usual ? build_parse_installed(c->runner->toolchains, bug->bad_build, &missing) : NULL;
  if (!bad) {
    sorted->note = g_strdup(missing->message);
    return true;
  }
  ToolchainKind stage = ((const Toolchain *)usual->pdata[0])->kind;
  Side now = {today_for(c, stage), .campaign = c->campaign ? c->campaign : -1};
  Side then = {standing_for(c->runner->toolchains, c->baseline, stage), .campaign = 0};
  bool same = !then.tool || then.tool == now.tool;
  bool ok = try_side(c, bug, bad, stage, &now, error) &&
            (same || try_side(c, bug, bad, stage, &then, error));
  sorted->today = now.tool->name;
  sorted->change = changes[now.grade][same ? now.grade : then.grade];
  if (sorted->change == CHANGE_SKIP || sorted->change == CHANGE_UNSORTED)
    sorted->note = g_strdup(now.grade == GRADE_SKIP ? now.note : then.note);
  g_free(now.note);
  g_free(then.note);
  return ok;
}

static void sorted_free(void *data) {
  g_free(((Sorted *)data)->note);
  g_free(data);
}

static int by_change(const void *a, const void *b) {
  return (int)(*(Sorted *const *)a)->change - (int)(*(Sorted *const *)b)->change;
}

GPtrArray *baseline_sort(const Baseline *c, const GPtrArray *bugs, GError **error) {
  g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(sorted_free);
  for (unsigned i = 0; i < bugs->len; i++) {
    const Bug *bug = bugs->pdata[i];
    g_ptr_array_add(all, g_memdup2(&(Sorted){bug, CHANGE_SKIP, bug->stage, NULL}, sizeof(Sorted)));
    if (!sort_bug(c, all->pdata[i], error))
      return NULL;
  }
  g_ptr_array_sort(all, by_change);
  return g_steal_pointer(&all);
}
