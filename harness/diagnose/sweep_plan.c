// Chooses the build that stands for each version on an axis.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/diagnose/sweep.h"
#include "harness/toolchain/derive.h"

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

bool plan_suits(const Failure *failure, ToolchainKind kind) {
  const Test *test = failure->test;
  if (failure_is_on_host(failure))
    return kind == TOOLCHAIN_HOST_GCC || kind == TOOLCHAIN_HOST_CLANG;
  if (test->kind == TEST_GENERATED || test->kind == TEST_CASE)
    return is_assembler(kind) || (kind <= TOOLCHAIN_CLANG && !test->ptx);
  return kind == TOOLCHAIN_NVCC || kind == TOOLCHAIN_PTXAS ||
         (kind == TOOLCHAIN_CLANG && test->kind == TEST_PROGRAM);
}

// The assembler or the front end, if just one is named.
static const Toolchain *held(const Sweep *sweep, bool assembler) {
  const Toolchain *found = NULL;
  for (guint i = 0; i < sweep->named->len; i++) {
    const Toolchain *tool = sweep->named->pdata[i];
    if (is_assembler(tool->kind) != assembler || !plan_suits(sweep->failure, tool->kind))
      continue;
    if (found && found != tool)
      return NULL;
    found = tool;
  }
  return found;
}

// The failing build with another front end. NVRTC and nvcc bring the assembler of their release.
static Build *with_front(const Sweep *sweep, const Build *stored, const Toolchain *tool,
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
  g_autoptr(Build) build = build_parse_one(sweep->runner.toolchains, text, error);
  return !build || alike ? g_steal_pointer(&build) : build_without_contraction(build);
}

// The build that `tool` stands for. For a stored kernel and an assembler, its failing build, in
// which ptxas stands in for a driver that is not here.
static Build *usual_build(const Sweep *sweep, const Toolchain *tool, GError **error) {
  const Failure *failure = sweep->failure;
  if (failure->test->kind != TEST_GENERATED)
    return test_build_for(failure->test, &sweep->runner, tool, true, error);
  g_autofree char *name =
      toolchains_default(sweep->runner.toolchains, TOOLCHAIN_DRIVER)
          ? g_strdup(failure->bad->name)
          : text_replace(failure->bad->name, "\\| driver\\S*(?: -O4)?", "| ptxas");
  g_autoptr(Build) stored = build_parse_installed(sweep->runner.toolchains, name, error);
  return !stored || is_assembler(tool->kind) ? g_steal_pointer(&stored)
                                             : with_front(sweep, stored, tool, error);
}

static Build *build_for(const Sweep *sweep, const Toolchain *tool, const Build *like,
                        GError **error) {
  bool assembler = is_assembler(tool->kind);
  const Toolchain *other = held(sweep, !assembler);
  if (assembler && like)
    return build_with_assembler(like, tool, false);
  g_autoptr(Build) build = usual_build(sweep, assembler && other ? other : tool, error);
  return build && (assembler || other)
             ? build_with_assembler(build, assembler ? tool : other, false)
             : g_steal_pointer(&build);
}

static GPtrArray *packed_axis(const Sweep *sweep, const char *axis, GError **error) {
  g_autoptr(GPtrArray) steps = sweep_packed(sweep, axis);
  if (steps->len)
    return g_steal_pointer(&steps);
  wd_fail(error, WD_ERROR_UNTESTED, "%s holds no %s%s; pack it again with `--toolchain %s@all`",
          sweep->test->name, axis, sweep->options->toolchains ? " that was asked for" : "", axis);
  return NULL;
}

GPtrArray *plan_axis(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error) {
  const char *axis = toolchain_kind_name(kind);
  if (sweep->test->packed)
    return packed_axis(sweep, axis, error);
  g_autofree char *spec = g_strconcat(axis, "@all", NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(sweep->runner.toolchains, spec, error);
  if (!tools)
    return NULL;
  bool limited = false;
  for (guint i = 0; i < tools->len; i++)
    limited |= g_ptr_array_find(sweep->named, tools->pdata[i], NULL);
  g_autoptr(GPtrArray) steps = g_ptr_array_new();
  for (guint i = 0; i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    if (limited && !g_ptr_array_find(sweep->named, tool, NULL))
      continue;
    g_autoptr(Build) build = build_for(sweep, tool, like, error);
    if (!build)
      return NULL;
    g_ptr_array_add(steps, sweep_step(sweep, axis, tool->name, build));
  }
  return g_steal_pointer(&steps);
}
