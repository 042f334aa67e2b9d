// Tries a failing kernel in the builds next to the one that failed.
#include "harness/triage/blame.h"

#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define LEVELS 4

// After an error, no build passes and none fails.
typedef struct {
  const Lab *lab;
  const Exhibit *exhibit;
  const Outcome *outcome;
  GPtrArray *builds; // Owns those that were made.
  GError *error;
} Inquiry;

static const char *const level_flags[LEVELS] = {"-O0", "-O1", "-O2", "-O3"};

static Build *keep(Inquiry *q, Build *build) {
  g_ptr_array_add(q->builds, build);
  return build;
}

static Build *make(Inquiry *q, const Toolchain *front, const char *const *front_flags,
                   const Toolchain *assembler, const char *const *assembler_flags) {
  return front ? keep(q, build_new(front, front_flags, assembler, assembler_flags)) : NULL;
}

static const char *const *flags_of(const BuildStep *step) {
  return (const char *const *)step->flags;
}

static Outcome *attempt(Inquiry *q, const Build *build) {
  return build && !q->error ? exhibit_try(q->lab, q->exhibit, build, &q->error) : NULL;
}

static bool fails(Inquiry *q, const Build *build) {
  g_autoptr(Outcome) outcome = attempt(q, build);
  return outcome && outcome_same(q->outcome, outcome);
}

// Against a compiler's failure it is enough to compile.
static bool passes(Inquiry *q, const Build *build) {
  g_autoptr(Outcome) outcome = attempt(q, build);
  return outcome &&
         (symptom_in_compiler(q->outcome->symptom) ? !symptom_in_compiler(outcome->symptom)
                                                   : outcome->symptom == SYMPTOM_NONE);
}

static GStrv without(const char *const *flags, const char *prefix, const char *added) {
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  for (; *flags; flags++)
    if (!g_str_has_prefix(*flags, prefix))
      g_strv_builder_add(kept, *flags);
  if (added)
    g_strv_builder_add(kept, added);
  return g_strv_builder_end(kept);
}

static const Toolchain *ptxas_for(const Toolchains *set, const Build *build) {
  if (build->assembler.tool && build->assembler.tool->kind == TOOLCHAIN_PTXAS)
    return build->assembler.tool;
  return build->front.tool->kind == TOOLCHAIN_CLANG
             ? toolchains_default(set, TOOLCHAIN_PTXAS)
             : toolchains_beside(set, build->front.tool, TOOLCHAIN_PTXAS);
}

// The same PTX through ptxas at this level, with no other flag.
static Build *through_ptxas(Inquiry *q, const Build *build, unsigned level) {
  const Toolchain *ptxas = ptxas_for(q->lab->toolchains, build);
  g_autofree char *passed = g_strconcat("-Xptxas=", level_flags[level], NULL);
  g_auto(GStrv) flags = without(flags_of(&build->front), "-Xptxas=-O", ptxas ? NULL : passed);
  return make(q, build->front.tool, (const char *const *)flags, ptxas, FLAGS(level_flags[level]));
}

// The same build but for the optimisation level of `tool`. NULL if it has no levels.
static Build *at_level(Inquiry *q, const Build *build, const Toolchain *tool, unsigned level) {
  const BuildStep *front = &build->front, *assembler = &build->assembler;
  if (tool->kind == TOOLCHAIN_NVRTC || tool->kind == TOOLCHAIN_NVCC)
    return NULL;
  g_auto(GStrv) flags =
      without(flags_of(tool == front->tool ? front : assembler), "-O", level_flags[level]);
  if (tool == front->tool)
    return make(q, tool, (const char *const *)flags, assembler->tool, flags_of(assembler));
  if (!assembler->tool)
    return through_ptxas(q, build, level);
  return make(q, front->tool, flags_of(front), tool, (const char *const *)flags);
}

static Build *exact(Inquiry *q, const Build *build) {
  return build ? keep(q, build_without_contraction(build)) : NULL;
}

// A front end with little or no optimisation, through an assembler with none.
static Build *plain(Inquiry *q, const Build *like, const Toolchain *front, bool unoptimised) {
  if (!front)
    return NULL;
  bool nvidia = front->kind == TOOLCHAIN_NVRTC || front->kind == TOOLCHAIN_NVCC;
  const char *flag = nvidia ? unoptimised ? "-G" : NULL : unoptimised ? "-O0" : "-O2";
  Build *build = exact(q, make(q, front, FLAGS(flag), NULL, NULL));
  return build_is_host(like) ? build : through_ptxas(q, build, 0);
}

static bool uses_intrinsics(const Exhibit *exhibit) {
  g_autoptr(GPtrArray) nodes = node_list(exhibit->specimen->kernel->program);
  bool found = false;
  for (unsigned i = 0; i < nodes->len; i++) {
    const Op *op = ((const Node *)nodes->pdata[i])->op;
    found |= op && op->row->portable && !op->row->ptx;
  }
  return found;
}

// Under clang the intrinsics are our own definitions. If `strict`, they cannot speak against
// NVIDIA's: the two would also differ if we had misread what one does.
static Build *other_front_end(Inquiry *q, const Build *bad, bool strict) {
  static const ToolchainKind cuda[] = {TOOLCHAIN_NVRTC, TOOLCHAIN_NVCC, TOOLCHAIN_CLANG};
  static const ToolchainKind host[] = {TOOLCHAIN_HOST_GCC, TOOLCHAIN_HOST_CLANG};
  Build *own = plain(q, bad, bad->front.tool, true);
  if (passes(q, own))
    return own;
  bool on_host = build_is_host(bad);
  for (size_t i = 0; i < (on_host ? G_N_ELEMENTS(host) : G_N_ELEMENTS(cuda)); i++) {
    const Toolchain *front = toolchains_default(q->lab->toolchains, on_host ? host[i] : cuda[i]);
    if (!front || front == bad->front.tool ||
        (strict && front->kind == TOOLCHAIN_CLANG && trial_dialect(bad) == DIALECT_NVIDIA &&
         !symptom_in_compiler(q->outcome->symptom) && uses_intrinsics(q->exhibit)))
      continue;
    for (int unoptimised = 0; unoptimised < 2; unoptimised++) {
      Build *other = plain(q, bad, front, unoptimised);
      if (passes(q, other))
        return other;
    }
  }
  return NULL;
}

static bool is_sanitised(const Build *build) {
  g_auto(GStrv) others = without(flags_of(&build->front), "-fsanitize", NULL);
  return g_strv_length(others) < g_strv_length(build->front.flags);
}

// ptxas has bugs at -O0 too. It is at fault if it gives two answers for PTX that means the same.
static const Toolchain *unoptimised_assembler(Inquiry *q, const Build *bad) {
  if (build_is_host(bad) || symptom_in_compiler(q->outcome->symptom) || q->exhibit->unit->len > 1)
    return NULL;
  const Build *build = through_ptxas(q, bad, 0);
  g_autoptr(Outcome) outcome =
      build->assembler.tool && !q->error
          ? trial_with_copies(q->lab, q->exhibit->specimen, build, &q->error)
          : NULL;
  return outcome && outcome->symptom == SYMPTOM_NONE ? build->assembler.tool : NULL;
}

// The verdict's builds belong to the inquiry.
static Blame cross(Inquiry *q, Build *bad, bool strict) {
  const Toolchain *front = bad->front.tool, *crashed = q->outcome->tool;
  if (is_sanitised(bad) && q->outcome->symptom == SYMPTOM_FAULT)
    return (Blame){.bad = bad};
  for (unsigned level = 0; level < LEVELS && !build_is_host(bad); level += LEVELS - 1) {
    Build *other = through_ptxas(q, bad, level);
    const Toolchain *last = bad->assembler.tool ? bad->assembler.tool : other->assembler.tool;
    if (!g_str_equal(other->name, bad->name) && passes(q, other))
      return (Blame){last ? last : front, bad, other, NULL};
  }
  Build *good = other_front_end(q, bad, strict);
  const Toolchain *assembler = good ? unoptimised_assembler(q, bad) : NULL;
  if (assembler)
    return (Blame){bad->assembler.tool ? bad->assembler.tool : assembler, bad, good, NULL};
  bool certain = crashed && q->outcome->symptom != SYMPTOM_REJECTED;
  return (Blame){good || certain ? crashed ? crashed : front : NULL, bad, good, NULL};
}

// NVRTC into ptxas is the quickest build, and one cause should have one stage whatever found it.
static Build *plainer(Inquiry *q, Build *bad) {
  const Toolchains *set = q->lab->toolchains;
  if (build_is_host(bad))
    return bad;
  if (!bad->assembler.tool || bad->assembler.tool->kind == TOOLCHAIN_DRIVER) {
    Build *other = through_ptxas(q, bad, build_is_unoptimised(bad) ? 0 : LEVELS - 1);
    bad = other->assembler.tool && fails(q, other) ? other : bad;
  }
  const Toolchain *last = bad->assembler.tool ? bad->assembler.tool : bad->front.tool;
  const Toolchain *nvrtc = toolchains_beside(set, last, TOOLCHAIN_NVRTC);
  Build *other =
      exact(q, make(q, nvrtc, FLAGS(NULL), bad->assembler.tool, flags_of(&bad->assembler)));
  return other && !g_str_equal(other->name, bad->name) && fails(q, other) ? other : bad;
}

static Build *without_needless_flags(Inquiry *q, Build *bad) {
  for (int stage = 0; stage < 2; stage++) {
    const Build *start = bad;
    for (char **flag = stage ? start->assembler.flags : start->front.flags; *flag; flag++) {
      g_auto(GStrv) rest = without(flags_of(stage ? &bad->assembler : &bad->front), *flag, NULL);
      const char *const *fewer = (const char *const *)rest;
      Build *other = make(q, bad->front.tool, stage ? flags_of(&bad->front) : fewer,
                          bad->assembler.tool, stage ? fewer : flags_of(&bad->assembler));
      bad = fails(q, other) ? other : bad;
    }
  }
  return bad;
}

// Also makes the highest level that passes the good build, as the cheapest way around the bug.
static char *survey_levels(Inquiry *q, Blame *blame) {
  unsigned failing = 0;
  for (unsigned level = 0; level < LEVELS; level++) {
    Build *build = at_level(q, blame->bad, blame->tool, level);
    if (fails(q, build))
      failing |= 1u << level;
    else if (passes(q, build))
      blame->good = build;
  }
  GString *text = g_string_new(blame_stage(blame));
  int lowest = g_bit_nth_lsf(failing, -1);
  if (lowest > 0 && lowest < LEVELS - 1 && failing + (1u << lowest) == 1u << LEVELS)
    g_string_append_printf(text, " %s and up", level_flags[lowest]);
  else
    for (int level = MAX(lowest, 0); level < LEVELS && failing + 1 != 1u << LEVELS; level++)
      if (failing >> level & 1)
        g_string_append_printf(text, "%s %s", level > lowest ? "," : "", level_flags[level]);
  return g_string_free(text, FALSE);
}

static Blame *inquire(Inquiry q, const Build *build, bool refine, GError **error) {
  g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  q.builds = builds;
  Build *bad = plainer(&q, keep(&q, build_ref(build)));
  Blame found = cross(&q, refine ? without_needless_flags(&q, bad) : bad, refine);
  found.levels = refine && found.tool ? survey_levels(&q, &found) : NULL;
  found.bad = build_ref(found.bad);
  found.good = found.good ? build_ref(found.good) : NULL;
  g_autoptr(Blame) blame = g_memdup2(&found, sizeof found);
  if (!q.error)
    return g_steal_pointer(&blame);
  g_propagate_error(error, q.error);
  return NULL;
}

Blame *blame_find(const Lab *lab, const Exhibit *exhibit, const Build *build,
                  const Outcome *outcome, GError **error) {
  return inquire((Inquiry){lab, exhibit, outcome, NULL, NULL}, build, false, error);
}

Blame *blame_refine(const Lab *lab, const Exhibit *exhibit, const Build *build,
                    const Outcome *outcome, GError **error) {
  return inquire((Inquiry){lab, exhibit, outcome, NULL, NULL}, build, true, error);
}

void blame_free(Blame *blame) {
  if (!blame)
    return;
  build_unref(blame->bad);
  g_clear_pointer(&blame->good, build_unref);
  g_free(blame->levels);
  g_free(blame);
}

Build *blame_swap_tool(const Toolchains *set, const Build *build, const Toolchain *tool) {
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  if (tool->kind == front->kind) {
    const Toolchain *beside = toolchains_beside(set, tool, TOOLCHAIN_PTXAS);
    front = tool;
    assembler = assembler && assembler->kind == TOOLCHAIN_PTXAS && beside ? beside : assembler;
  } else {
    assembler = tool;
  }
  return build_new(front, flags_of(&build->front), assembler, flags_of(&build->assembler));
}
