// Chooses a subject's builds, compiles and runs them, and finds the reference among them.
#include "harness/check/lineup.h"
#include "harness/base/error.h"
#include "harness/check/parallel.h"

enum { FAULT_RUNS = 3 };
static const guint RUNS[] = {[SUBJECT_CASE] = 5, [SUBJECT_PROGRAM] = 3, [SUBJECT_PROJECT] = 2};

static void entry_free(void *data) {
  Entry *entry = data;
  build_unref(entry->build);
  artifact_free(entry->artifact);
  observation_free(entry->seen);
  for (int i = 0; i < PTX_PROBE_COUNT; i++)
    observation_free(entry->probed.seen[i]);
  build_unref(entry->probed.build);
  g_free(entry->name);
  g_free(entry->flake);
  g_free(entry->difference);
  g_free(entry);
}

void lineup_free(Lineup *lineup) {
  if (!lineup)
    return;
  g_ptr_array_unref(lineup->entries);
  g_strfreev(lineup->exact_flags);
  g_free(lineup);
}

bool entry_is_clang(const Entry *entry) {
  return entry->build && entry->build->front.tool->kind == TOOLCHAIN_CLANG;
}

GStrv check_exact_flags(const Subject *subject) {
  g_autoptr(GPtrArray) flags = words_new();
  for (char **flag = subject->flags; *flag; flag++)
    if (!text_has(*flag, "^--?fmad="))
      WORDS_ADD(flags, *flag);
  WORDS_ADD(flags, "--fmad=false");
  return g_strdupv((char **)words_get(flags));
}

// Planning

static void add_build(Lineup *lineup, const Build *build) {
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->build && g_str_equal(entry->build->name, build->name))
      return;
  }
  const Entry entry = {build_ref(build), .optimised = !build_is_unoptimised(build)};
  g_ptr_array_add(lineup->entries, g_memdup2(&entry, sizeof entry));
}

static bool add_tool(Lineup *lineup, const Toolchain *tool, GError **error) {
  // The nvcc of its release still shows the program's own bugs.
  const Toolchain *nvcc = toolchains_beside(lineup->rig->set, tool, TOOLCHAIN_NVCC);
  if (tool->kind == TOOLCHAIN_NVRTC && lineup->subject.kind == SUBJECT_PROGRAM && nvcc) {
    lineup->replaced = tool;
    tool = nvcc;
  }
  g_autoptr(Build) build = subject_build_for(&lineup->subject, lineup->rig, tool, true, error);
  if (build)
    add_build(lineup, build);
  return build != NULL;
}

static void add_command(Lineup *lineup, const ConfigCommand *command) {
  for (int optimised = 1; optimised >= !*command->unoptimised; optimised--) {
    const Entry entry = {.command = command, .optimised = optimised};
    g_ptr_array_add(lineup->entries, g_memdup2(&entry, sizeof entry));
  }
}

static bool is_newest(const GPtrArray *tools, guint index) {
  return index + 1 == tools->len ||
         ((Toolchain *)tools->pdata[index + 1])->kind != ((Toolchain *)tools->pdata[index])->kind;
}

// The defaults come first. A program or a project takes seconds to build, so it gets each nvcc with
// its own ptxas, and of clang only the newest, which is likeliest to take the toolkit's headers.
static void add_installed(Lineup *lineup) {
  const Subject *subject = &lineup->subject;
  const Toolchains *set = lineup->rig->set;
  const GPtrArray *tools = toolchains_all(set);
  for (int pass = 0; pass < 2; pass++) {
    for (guint i = 0; i < tools->len; i++) {
      const Toolchain *tool = tools->pdata[i];
      bool usual = tool == toolchains_default(set, tool->kind);
      bool fronts = subject->kind == SUBJECT_CASE ? !subject->ptx
                                                  : toolchains_default(set, TOOLCHAIN_NVCC) != NULL;
      bool wanted = tool->kind == TOOLCHAIN_PTXAS ? !fronts || (!usual && subject->c)
                    : tool->kind == TOOLCHAIN_DRIVER
                        ? subject->ptx
                        : subject->c || tool->kind == TOOLCHAIN_NVCC ||
                              (tool->kind == TOOLCHAIN_CLANG && is_newest(tools, i));
      if (wanted && usual == (pass == 0))
        add_tool(lineup, tool, NULL);
    }
  }
}

static bool add_named(Lineup *lineup, const char *name, const GPtrArray *commands, GError **error) {
  for (guint i = 0; commands && i < commands->len; i++) {
    const ConfigCommand *command = commands->pdata[i];
    if (g_str_equal(command->name, name)) {
      add_command(lineup, command);
      return true;
    }
  }
  bool whole = strpbrk(name, " |") != NULL;
  g_autoptr(GPtrArray) found = whole ? build_parse(lineup->rig->set, name, error)
                                     : toolchains_select(lineup->rig->set, name, error);
  for (guint i = 0; found && i < found->len; i++) {
    if (whole)
      add_build(lineup, found->pdata[i]);
    else if (!add_tool(lineup, found->pdata[i], error))
      return false;
  }
  return found != NULL;
}

Lineup *lineup_plan(const Subject *subject, const CheckOptions *options, const Rig *rig, bool exact,
                    GError **error) {
  g_autoptr(Lineup) lineup = g_new(Lineup, 1);
  *lineup = (Lineup){*subject, .rig = rig, .entries = g_ptr_array_new_with_free_func(entry_free)};
  if (exact)
    lineup->subject.flags = lineup->exact_flags = check_exact_flags(subject);
  const Config *config = subject->config ? subject->config : options->config;
  const GPtrArray *commands = config && subject->kind == SUBJECT_PROGRAM ? config->commands : NULL;
  const char *const *names = subject->config && commands ? NULL : options->toolchains;
  for (const Build *const *build = options->builds; build && *build; build++)
    add_build(lineup, *build);
  for (const char *const *name = names; name && *name; name++)
    if (!add_named(lineup, *name, commands, error))
      return NULL;
  for (guint i = 0; !names && commands && i < commands->len; i++)
    add_command(lineup, commands->pdata[i]);
  if (!names && !commands && !options->builds)
    add_installed(lineup);
  if (!lineup->entries->len) {
    wd_fail(error, WD_ERROR_UNTESTED, "no toolchain here can build %s; %s", subject->name,
            toolchain_kind_advice(subject->ptx ? TOOLCHAIN_PTXAS : TOOLCHAIN_NVCC));
    return NULL;
  }
  bool cuda = false;
  for (guint i = 0; i < lineup->entries->len; i++)
    cuda |= ((Entry *)lineup->entries->pdata[i])->build != NULL;
  g_autoptr(GPtrArray) references = subject_reference_builds(subject, rig);
  for (guint i = 0; cuda && (rig->device || subject->c) && i < references->len; i++)
    add_build(lineup, references->pdata[i]);
  return g_steal_pointer(&lineup);
}

// Running

static bool observe(const Lineup *lineup, Entry *entry, guint times, GError **error) {
  g_clear_pointer(&entry->seen, observation_free);
  g_clear_pointer(&entry->flake, g_free);
  entry->seen =
      evidence_observe(&lineup->subject, entry->artifact, lineup->rig, times, &entry->flake, error);
  return entry->seen != NULL;
}

// Programs and projects run here too. A case's runs take no time and share one executor.
static bool compile_entry(void *context, guint index, GError **error) {
  const Lineup *lineup = context;
  const Subject *subject = &lineup->subject;
  Entry *entry = lineup->entries->pdata[index];
  g_autoptr(GError) cause = NULL;
  entry->artifact = entry->build ? subject_compile(subject, entry->build, lineup->rig, &cause)
                                 : subject_compile_command(subject, entry->command,
                                                           entry->optimised, lineup->rig, &cause);
  if (cause && cause->code != WD_ERROR_UNTESTED) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (cause) {
    entry->name = g_strdup(entry->build ? entry->build->name : entry->command->name);
    entry->seen = observation_new(OBSERVED_NOT_RUN, cause->message);
    return true;
  }
  if (!subject->c && !observe(lineup, entry, RUNS[subject->kind], error))
    return false;
  g_autofree char *ptx = ptx_text(entry->artifact->compiled->ptx);
  entry->name = g_strdup(entry->artifact->name);
  entry->has_ptx = *ptx != '\0';
  entry->traits = ptx_traits(ptx);
  return true;
}

// A fault costs a new executor and a hang costs seconds, so once several builds have failed and
// none has ended, the rest are spared, but for those that can put a fault down to the source.
static bool run_cases(const Lineup *lineup, guint times, GError **error) {
  guint hung = 0, failed = 0, ended = 0;
  for (guint i = 0; i < lineup->entries->len; i++) {
    Entry *entry = lineup->entries->pdata[i];
    if (entry->seen && entry->seen->kind != OBSERVED_RAN)
      continue;
    if (!ended && (entry->optimised ? failed >= 2 : hung >= 1) &&
        entry->artifact->compiled->status == COMPILE_OK) {
      observation_free(entry->seen);
      entry->seen = observation_new(OBSERVED_NOT_RUN, "the builds before it all failed");
    } else if (!observe(lineup, entry, times, error)) {
      return false;
    }
    hung += entry->seen->kind == OBSERVED_HANG && !entry->optimised;
    failed += entry->seen->kind == OBSERVED_FAULT || entry->seen->kind == OBSERVED_HANG;
    ended += entry->seen->kind == OBSERVED_RAN;
  }
  return true;
}

// An unoptimised build is best, then one that meets the case's claims or exits with success.
static int rank_as_reference(const Subject *subject, const Entry *entry) {
  g_autofree char *shortfall = observation_shortfall(subject, entry->seen);
  return 2 * !entry->optimised + (!shortfall && !entry->seen->status);
}

static void find_reference(Lineup *lineup) {
  const Subject *subject = &lineup->subject;
  lineup->reference = NULL;
  int best = -1;
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->seen->kind != OBSERVED_RAN || rank_as_reference(subject, entry) <= best)
      continue;
    best = rank_as_reference(subject, entry);
    lineup->reference = entry;
  }
  lineup->confirmed = subject->c && subject->c->has_expect && best == 3;
}

// Unoptimised code may be too slow or too large for a launch that is otherwise sound.
static bool takes_part(const Entry *entry) {
  ObservedKind kind = entry->seen->kind;
  return kind == OBSERVED_RAN || kind == OBSERVED_FAULT ||
         (entry->optimised && (kind == OBSERVED_HANG || kind == OBSERVED_REFUSED));
}

static void compare(Lineup *lineup) {
  find_reference(lineup);
  lineup->agreeing = 0;
  for (guint i = 0; i < lineup->entries->len; i++) {
    Entry *entry = lineup->entries->pdata[i];
    g_clear_pointer(&entry->difference, g_free);
    if (!lineup->reference || !takes_part(entry))
      continue;
    // Two results may each be within the tolerance of `expect`, and not of each other.
    const Observation *wanted = lineup->reference->seen;
    g_autofree char *shortfall = observation_shortfall(&lineup->subject, entry->seen);
    entry->difference = observation_describe(&lineup->subject, entry->seen, wanted);
    bool all_expected =
        lineup->confirmed && entry->seen->outputs && g_str_equal(entry->seen->out, wanted->out);
    for (size_t j = 0; all_expected && j < lineup->subject.c->output_count; j++)
      all_expected = lineup->subject.c->outputs[j]->expect.kind != FILL_NONE;
    if (all_expected) {
      g_free(entry->difference);
      entry->difference = g_steal_pointer(&shortfall);
    }
    lineup->agreeing += !entry->optimised && !entry->difference;
  }
}

bool lineup_has_differences(const Lineup *lineup) {
  for (guint i = 0; i < lineup->entries->len; i++)
    if (((Entry *)lineup->entries->pdata[i])->difference)
      return true;
  g_autofree char *shortfall =
      lineup->reference ? observation_shortfall(&lineup->subject, lineup->reference->seen) : NULL;
  return shortfall != NULL;
}

// A case stays at the first of its rounds that shows anything.
static bool run_rounds(Lineup *lineup, GError **error) {
  const Case *c = lineup->subject.c;
  if (!parallel_run(lineup->entries->len, compile_entry, lineup, error) ||
      (c && !run_cases(lineup, RUNS[SUBJECT_CASE], error)))
    return false;
  compare(lineup);
  guint first = lineup->subject.round;
  while (c && lineup->subject.round + 1 < c->repeat && lineup->reference &&
         !lineup_has_differences(lineup)) {
    lineup->subject.round++;
    if (!run_cases(lineup, 1, error))
      return false;
    compare(lineup);
  }
  if (lineup->subject.round == first)
    return true;
  // Inputs that gave a difference once and not again are a flake, not an agreement.
  bool differed = lineup_has_differences(lineup);
  if (!run_cases(lineup, RUNS[SUBJECT_CASE], error))
    return false;
  compare(lineup);
  if (differed && lineup->reference && !lineup_has_differences(lineup))
    text_set(&((Entry *)lineup->reference)->flake, "one of the repeats differed, and then did not");
  return true;
}

// A fault that sets one build apart from the others counts only if it comes again.
static bool repeat_fault(const Lineup *lineup, Entry *entry, GError **error) {
  for (guint i = 1; i < FAULT_RUNS && !entry->flake; i++) {
    g_autoptr(Observation) again =
        subject_run(&lineup->subject, entry->artifact, lineup->rig, NULL, error);
    if (!again)
      return false;
    if (again->kind != OBSERVED_FAULT)
      entry->flake = observation_summary(entry->seen);
  }
  return true;
}

// A date, or a time that is printed coarsely, may stay the same over one build's first runs. It
// shows itself for what it is when the builds that differ run again, later.
static bool run_again(Lineup *lineup, GError **error) {
  for (guint i = 0; i < lineup->entries->len; i++) {
    Entry *entry = lineup->entries->pdata[i];
    bool involved = entry->difference || entry == lineup->reference;
    if (!involved || entry->flake || entry->seen->kind != OBSERVED_RAN)
      continue;
    g_autoptr(Observation) again =
        subject_run(&lineup->subject, entry->artifact, lineup->rig, NULL, error);
    if (!again)
      return false;
    entry->flake = observation_describe(&lineup->subject, again, entry->seen);
  }
  compare(lineup);
  return true;
}

bool lineup_run(Lineup *lineup, GError **error) {
  bool ok = run_rounds(lineup, error);
  if (ok && !lineup->subject.c && lineup_has_differences(lineup))
    ok = run_again(lineup, error);
  for (guint i = 0; ok && i < lineup->entries->len; i++) {
    Entry *entry = lineup->entries->pdata[i];
    if (entry->difference && entry->seen->kind == OBSERVED_FAULT)
      ok = repeat_fault(lineup, entry, error);
  }
  return ok;
}
