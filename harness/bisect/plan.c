// Chooses the build that stands for each version on an axis.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/hunt.h"
#include "harness/triage/history.h"

#define FLAGS_OF(step) ((const char *const *)(step).flags)

ToolchainKind plan_kind(const char *name) {
  ToolchainKind kind = 0;
  while (kind < TOOLCHAIN_KIND_COUNT && g_strcmp0(toolchain_kind_name(kind), name) != 0)
    kind++;
  return kind;
}

static bool is_nvidia(ToolchainKind kind) {
  return kind == TOOLCHAIN_NVRTC || kind == TOOLCHAIN_NVCC;
}

static bool is_assembler(ToolchainKind kind) {
  return kind == TOOLCHAIN_PTXAS || kind == TOOLCHAIN_DRIVER;
}

bool plan_suits(const Target *target, ToolchainKind kind) {
  const Subject *subject = target->subject;
  if (target_on_host(target))
    return kind == TOOLCHAIN_HOST_GCC || kind == TOOLCHAIN_HOST_CLANG;
  if (!subject || subject->kind == SUBJECT_CASE)
    return is_assembler(kind) || (kind <= TOOLCHAIN_CLANG && !(subject && subject->ptx));
  return kind == TOOLCHAIN_NVCC || kind == TOOLCHAIN_PTXAS ||
         (kind == TOOLCHAIN_CLANG && subject->kind == SUBJECT_PROGRAM);
}

// The assembler or the front end, if just one is named.
static const Toolchain *held(const Hunt *hunt, bool assembler) {
  const Toolchain *found = NULL;
  for (guint i = 0; i < hunt->named->len; i++) {
    const Toolchain *tool = hunt->named->pdata[i];
    if (is_assembler(tool->kind) != assembler || !plan_suits(hunt->target, tool->kind))
      continue;
    if (found && found != tool)
      return NULL;
    found = tool;
  }
  return found;
}

// What a front end would have passed to its own assembler goes to this one.
static Build *with_assembler(const Build *build, const Toolchain *tool, bool unoptimised) {
  g_autoptr(GPtrArray) front = words_new(), given = words_new(), back = words_new();
  words_add(given, FLAGS_OF(build->assembler));
  for (char **flag = build->front.flags; *flag; flag++) {
    g_autofree char *passed = text_find(*flag, "^-Xptxas=(.*)");
    WORDS_ADD(passed ? given : front, passed ? passed : *flag);
  }
  unoptimised |= build_is_unoptimised(build);
  for (guint i = 0; i < given->len; i++)
    if (g_str_has_prefix(given->pdata[i], "-O") ? !unoptimised : tool->kind == TOOLCHAIN_PTXAS)
      WORDS_ADD(back, given->pdata[i]);
  WORDS_ADD(back, unoptimised ? "-O0" : NULL);
  return build_new(build->front.tool, words_get(front), tool, words_get(back));
}

Build *plan_unoptimised(const Hunt *hunt, const Build *build) {
  const Toolchain *ptxas = build->assembler.tool;
  if (!ptxas)
    ptxas = toolchains_beside(hunt->rig.set, build->front.tool, TOOLCHAIN_PTXAS);
  return ptxas ? with_assembler(build, ptxas, true) : NULL;
}

// The failing build with another front end. NVRTC and nvcc bring the assembler of their release.
static Build *with_front(const Hunt *hunt, const Build *stored, const Toolchain *tool,
                         GError **error) {
  ToolchainKind kind = stored->front.tool->kind;
  bool alike = kind == tool->kind || build_is_host(stored);
  const char *const usual[] = {is_nvidia(tool->kind) ? NULL : "-O2", NULL};
  const Toolchain *assembler = stored->assembler.tool;
  bool own = assembler && assembler->kind == TOOLCHAIN_PTXAS && is_nvidia(tool->kind);
  g_autofree char *front = process_quote(alike ? FLAGS_OF(stored->front) : usual);
  g_autofree char *back = process_quote(FLAGS_OF(stored->assembler));
  g_autofree char *text = g_strjoin(" ", tool->name, front, assembler ? "|" : NULL,
                                    assembler && !own ? assembler->name : "ptxas", back, NULL);
  g_autoptr(Build) build = exhibit_build(hunt->rig.set, text, error);
  return !build || alike ? g_steal_pointer(&build) : build_without_contraction(build);
}

// The build that `tool` stands for. For a stored kernel and an assembler, its failing build, in
// which ptxas stands in for a driver that is not here.
static Build *usual_build(const Hunt *hunt, const Toolchain *tool, GError **error) {
  const Target *target = hunt->target;
  if (target->subject)
    return subject_build_for(target->subject, &hunt->rig, tool, true, error);
  g_autofree char *name =
      toolchains_default(hunt->rig.set, TOOLCHAIN_DRIVER)
          ? g_strdup(target->bad_build)
          : text_replace(target->bad_build, "\\| driver\\S*(?: -O4)?", "| ptxas");
  g_autoptr(Build) stored = history_build(hunt->rig.set, name, error);
  return !stored || is_assembler(tool->kind) ? g_steal_pointer(&stored)
                                             : with_front(hunt, stored, tool, error);
}

static Build *build_for(const Hunt *hunt, const Toolchain *tool, const Build *like,
                        GError **error) {
  bool assembler = is_assembler(tool->kind);
  const Toolchain *other = held(hunt, !assembler);
  if (assembler && like)
    return with_assembler(like, tool, false);
  g_autoptr(Build) build = usual_build(hunt, assembler && other ? other : tool, error);
  return build && (assembler || other) ? with_assembler(build, assembler ? tool : other, false)
                                       : g_steal_pointer(&build);
}

static GPtrArray *packed_axis(const Hunt *hunt, const char *axis, GError **error) {
  g_autoptr(GPtrArray) attempts = hunt_packed(hunt, axis);
  if (attempts->len)
    return g_steal_pointer(&attempts);
  wd_fail(error, WD_ERROR_UNTESTED, "%s holds no %s%s; pack it again with `--toolchain %s@all`",
          hunt->target->name, axis, hunt->options->toolchains ? " that was asked for" : "", axis);
  return NULL;
}

GPtrArray *plan_axis(Hunt *hunt, ToolchainKind kind, const Build *like, GError **error) {
  const char *axis = toolchain_kind_name(kind);
  if (hunt->target->packed)
    return packed_axis(hunt, axis, error);
  g_autofree char *spec = g_strconcat(axis, "@all", NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(hunt->rig.set, spec, error);
  if (!tools)
    return NULL;
  bool limited = false;
  for (guint i = 0; i < tools->len; i++)
    limited |= g_ptr_array_find(hunt->named, tools->pdata[i], NULL);
  g_autoptr(GPtrArray) attempts = g_ptr_array_new();
  for (guint i = 0; i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    if (limited && !g_ptr_array_find(hunt->named, tool, NULL))
      continue;
    g_autoptr(Build) build = build_for(hunt, tool, like, error);
    if (!build)
      return NULL;
    g_ptr_array_add(attempts, hunt_attempt(hunt, axis, tool->name, build));
  }
  return g_steal_pointer(&attempts);
}
