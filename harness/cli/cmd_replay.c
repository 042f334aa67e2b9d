// warpdiff replay: runs the stored bugs on today's toolchains.
#include "harness/base/error.h"
#include "harness/bugs/history.h"
#include "harness/cli/changes.h"
#include "harness/cli/junit_file.h"
#include "harness/cli/settings.h"
#include "harness/toolchain/release.h"
#include <inttypes.h>

typedef struct {
  Store *store;
  const Runner *runner;
  const GPtrArray *named; // The Toolchains of --toolchain, or else of the config's builds.
  JunitFile *results;
  bool json;
  unsigned tested, skipped, regressed;
} Session;

static void print_result(Session *s, const Bug *bug, const char *toolchain, const char *result,
                         const char *note) {
  g_autofree char *id = g_strdup_printf("B%" PRId64, bug->id);
  if (s->json)
    cli_print_json(g_variant_new_parsed(
        "{'id': <%s>, 'toolchain': <%s>, 'arch': <%s>, 'result': <%s>, 'note': <%ms>, "
        "'ptxas_tested': <%b>}",
        id, toolchain, s->runner->arch, result, note, runner_has_gpu(s->runner)));
  else
    g_print("%-6s %-14s %-6s %-10s %s\n", id, toolchain, s->runner->arch, result,
            note ? note : bug->title);
}

static void add_result(Session *s, const Bug *bug, const char *toolchain, const char *result,
                       const char *note) {
  bool skipped = g_str_equal(result, "skip"), regressed = g_str_equal(result, "regressed");
  s->skipped += skipped;
  s->tested += !skipped;
  s->regressed += regressed;
  if (regressed)
    changes_add_case(s->results->junit, bug, toolchain, JUNIT_FAILED, result, note);
  else
    changes_add_case(s->results->junit, bug, toolchain, skipped ? JUNIT_SKIPPED : JUNIT_PASSED,
                     result, note);
  print_result(s, bug, toolchain, result, note);
}

static void add_once(GPtrArray *tools, const Toolchain *tool) {
  if (tool && !g_ptr_array_find(tools, tool, NULL))
    g_ptr_array_add(tools, (Toolchain *)tool);
}

// The named toolchains of this kind, or else those that their releases have. There may be none.
static GPtrArray *named_of_kind(const Session *s, ToolchainKind kind) {
  GPtrArray *tools = g_ptr_array_new();
  for (unsigned i = 0; i < s->named->len; i++)
    if (((const Toolchain *)s->named->pdata[i])->kind == kind)
      add_once(tools, s->named->pdata[i]);
  if (tools->len)
    return tools;
  for (unsigned i = 0; i < s->named->len; i++)
    add_once(tools, release_member(s->runner->toolchains, s->named->pdata[i], kind));
  return tools;
}

static bool replay_in(Session *s, const Bug *bug, const Toolchain *tool, GError **error) {
  if (tool->kind != toolchain_kind_named(bug->stage)) {
    g_autofree char *lack = g_strdup_printf("no %s is installed beside %s", bug->stage, tool->name);
    add_result(s, bug, bug->stage, "skip", lack);
    return true;
  }
  const char *result;
  g_autofree char *note = NULL;
  if (!history_replay(s->store, s->runner, bug, tool, &result, &note, error))
    return false;
  add_result(s, bug, tool->name, result, note);
  return true;
}

static bool replay_bug(Session *s, const Bug *bug, GError **error) {
  g_autoptr(GPtrArray) named = named_of_kind(s, toolchain_kind_named(bug->stage));
  for (unsigned i = 0; i < named->len; i++)
    if (!replay_in(s, bug, named->pdata[i], error))
      return false;
  if (named->len)
    return true;
  g_autoptr(GError) missing = NULL;
  g_autoptr(GPtrArray) usual = toolchains_select(s->runner->toolchains, bug->stage, &missing);
  if (usual)
    return replay_in(s, bug, usual->pdata[0], error);
  add_result(s, bug, bug->stage, "skip", missing->message);
  return true;
}

static int replay_all(Session *s, const GPtrArray *bugs) {
  g_autoptr(GError) error = NULL;
  for (unsigned i = 0; i < bugs->len; i++)
    if (!replay_bug(s, bugs->pdata[i], &error))
      return junit_file_fail(s->results, error);
  g_printerr("%u replayed, %u regressed, %u skipped.\n", s->tested, s->regressed, s->skipped);
  if (s->regressed)
    return junit_file_finish(s->results, EXIT_FOUND);
  return junit_file_finish(s->results, s->skipped && !s->tested ? EXIT_UNTESTED : EXIT_CLEAN);
}

static bool has_rival(const Session *s, const Toolchain *baseline) {
  g_autoptr(GPtrArray) today = named_of_kind(s, baseline->kind);
  if (!today->len)
    return baseline != toolchains_default(s->runner->toolchains, baseline->kind);
  return today->len > 1 || today->pdata[0] != baseline;
}

static Changes *compare(Session *s, GPtrArray *bugs, const char *spec, GError **error) {
  const Toolchain *baseline = baseline_find(s->runner->toolchains, spec, error);
  if (!baseline)
    return NULL;
  if (!has_rival(s, baseline)) {
    wd_fail(error, WD_ERROR_INPUT,
            "--baseline: %s would be compared with itself; name another version in --toolchain",
            baseline->name);
    return NULL;
  }
  return changes_new(&(Baseline){s->store, s->runner, baseline, s->named, 0}, bugs, error);
}

static int replay_against(Session *s, GPtrArray *bugs, const char *baseline) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Changes) changes = compare(s, bugs, baseline, &error);
  if (!changes)
    return junit_file_fail(s->results, error);
  for (unsigned i = 0; s->json && i < changes->sorted->len; i++) {
    const Sorted *one = changes->sorted->pdata[i];
    print_result(s, one->bug, one->today, change_name(one->change), one->note);
  }
  if (!s->json)
    changes_print(changes);
  changes_add_cases(changes, s->results->junit);
  if (changes_are_bad(changes))
    return junit_file_finish(s->results, EXIT_FOUND);
  bool all_skipped = bugs->len && changes->counts[CHANGE_SKIP] == bugs->len;
  return junit_file_finish(s->results, all_skipped ? EXIT_UNTESTED : EXIT_CLEAN);
}

static GPtrArray *valid_bugs(Store *store, GError **error) {
  GPtrArray *bugs = store_bugs(store, false, error);
  if (!bugs)
    return NULL;
  for (unsigned i = bugs->len; i-- > 0;)
    if (g_str_equal(((const Bug *)bugs->pdata[i])->status, "invalid"))
      g_ptr_array_remove_index(bugs, i);
  return bugs;
}

static GPtrArray *choose_bugs(Store *store, GStrv ids, GError **error) {
  if (!*ids)
    return valid_bugs(store, error);
  g_autoptr(GPtrArray) bugs = g_ptr_array_new_with_free_func(bugs_free);
  for (; *ids; ids++) {
    Bug *bug = settings_load_bug(store, *ids, error);
    if (!bug)
      return NULL;
    g_ptr_array_add(bugs, bug);
  }
  return g_steal_pointer(&bugs);
}

// A build of the config that is not installed is left to `fuzz` to refuse.
static GPtrArray *named_toolchains(const Toolchains *set, const Config *config, const char *list,
                                   GError **error) {
  g_auto(GStrv) specs = settings_split(list);
  if (specs)
    return matrix_choose(set, (const char *const *)specs, error);
  GPtrArray *tools = g_ptr_array_new();
  for (char **text = config->builds; text && *text; text++) {
    g_autoptr(GPtrArray) builds = build_parse(set, *text, NULL);
    for (unsigned i = 0; builds && i < builds->len; i++) {
      const Build *build = builds->pdata[i];
      if (build_has_front(build))
        add_once(tools, build->front.tool);
      add_once(tools, build->assembler.tool);
    }
  }
  return tools;
}

int cmd_replay(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  const GOptionEntry options[] = {{"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.toolchain,
                                   "Put these at the blamed stage (the default of its kind)",
                                   "T,…"},
                                  CHANGES_OPTIONS(flags),
                                  SETTINGS_RUNNER_OPTIONS(flags),
                                  {0}};
  const CliCommand command = {
      "[BUG…]",
      "Runs the stored bugs again, and records which are fixed and which have regressed.",
      "Examples:\n  warpdiff replay\n  warpdiff replay B7 --toolchain ptxas@all\n"
      "  warpdiff replay --baseline nvrtc@12.9",
      options,
      0,
      G_MAXINT};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Config) config = NULL;
  g_autoptr(Store) store = NULL;
  g_autoptr(GPtrArray) bugs = NULL;
  g_autoptr(Runner) runner = NULL;
  g_auto(JunitFile) results = {0};
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !junit_file_open(&results, "warpdiff.replay", &args, flags.junit, &error))
    return cli_fail(error);
  config = settings_load(&args, &flags, &error);
  if (config)
    store = store_open(args.db, false, &error);
  if (store)
    bugs = choose_bugs(store, args.operands, &error);
  if (bugs)
    runner = settings_open_runner(config, &error);
  if (!runner)
    return junit_file_fail(&results, error);
  g_autoptr(GPtrArray) named =
      named_toolchains(runner->toolchains, config, flags.toolchain, &error);
  if (!named)
    return junit_file_fail(&results, error);
  Session session = {store, runner, named, &results, args.json, 0, 0, 0};
  if (runner_interprets(runner) && bugs->len) {
    g_printerr(RUNNER_INTERPRETER_NOTE "\n");
    junit_add(results.junit, "ptxas", JUNIT_SKIPPED, RUNNER_INTERPRETER_NOTE, NULL);
  }
  if (flags.baseline)
    return replay_against(&session, bugs, flags.baseline);
  return replay_all(&session, bugs);
}
