// Says what a campaign came to.
#include "harness/cli/summary.h"
#include "harness/base/process.h"
#include "harness/bugs/naming.h"
#include "harness/cli/settings.h"
#include <inttypes.h>

#define NONE_TAKEN "no build could take any of these kernels, so nothing was tested"
#define UNSUPPORTED "the interpreter could not run them"

static const char *build_name(const Summary *all, unsigned index) {
  return ((const Build *)all->matrix->builds->pdata[index])->name;
}

static bool never_loads(const BuildCounts *build) {
  return build->not_loaded.kernels && !build->ran && !build->refused.kernels;
}

static bool is_never_supported(const BuildCounts *build) {
  return build->unsupported.kernels && !build->ran;
}

static bool any_is_untested(const Summary *all) {
  for (unsigned i = 0; i < all->matrix->builds->len; i++)
    if (never_loads(&all->campaign->builds[i]) || is_never_supported(&all->campaign->builds[i]))
      return true;
  return all->campaign->none_taken;
}

static bool any_build_runs(const Summary *all) {
  for (unsigned i = 0; i < all->matrix->builds->len; i++)
    if (runner_can_run(&all->devices->first, all->matrix->builds->pdata[i]))
      return true;
  return false;
}

static void add_unrun(GVariantBuilder *list, const char *build, const char *cause,
                      const Unrun *unrun) {
  if (!unrun->kernels)
    return;
  g_autofree char *message = g_utf8_make_valid(unrun->message, -1);
  g_variant_builder_add_parsed(list,
                               "{'build': <%s>, 'cause': <%s>, 'kernels': <%t>, 'message': <%s>}",
                               build, cause, unrun->kernels, message);
}

static GVariant *unrun_to_json(const Summary *all) {
  GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (unsigned i = 0; i < all->matrix->builds->len; i++) {
    add_unrun(&list, build_name(all, i), "not-loaded", &all->campaign->builds[i].not_loaded);
    add_unrun(&list, build_name(all, i), "refused", &all->campaign->builds[i].refused);
    add_unrun(&list, build_name(all, i), "unsupported", &all->campaign->builds[i].unsupported);
    add_unrun(&list, build_name(all, i), "undecided", &all->campaign->builds[i].undecided);
  }
  return g_variant_builder_end(&list);
}

// `build` is NULL for a sum over builds.
static void print_unrun(const char *build, const char *cause, const Unrun *unrun) {
  if (!unrun->kernels)
    return;
  g_autofree char *message = g_utf8_make_valid(unrun->message, -1);
  g_print("%" PRIu64 " kernels were not checked ", unrun->kernels);
  if (build)
    g_print("in \"%s\"", build);
  else
    g_print("in one build or another");
  g_print(", as %s: %s\n", cause, message);
}

// What the interpreter lacks says nothing about a build, unless it left that build untested.
static void print_all_unrun(const Summary *all) {
  Unrun unsupported = {0}, undecided = {0};
  for (unsigned i = 0; i < all->matrix->builds->len; i++) {
    const BuildCounts *build = &all->campaign->builds[i];
    print_unrun(build_name(all, i), "their image did not load", &build->not_loaded);
    print_unrun(build_name(all, i), "their launch was refused", &build->refused);
    if (is_never_supported(build))
      print_unrun(build_name(all, i), UNSUPPORTED, &build->unsupported);
    else
      batch_add_unrun(&unsupported, build->unsupported.kernels, build->unsupported.message);
    batch_add_unrun(&undecided, build->undecided.kernels, build->undecided.message);
  }
  print_unrun(NULL, UNSUPPORTED, &unsupported);
  print_unrun(NULL, "the interpreter could not judge them", &undecided);
  if (all->campaign->left_out)
    g_print("%" PRIu64
            " kernels were left out, as no build of their batch has all that they need.\n",
            all->campaign->left_out);
}

static GVariant *kernels_by_build(const Summary *all) {
  GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (unsigned i = 0; i < all->matrix->builds->len; i++)
    g_variant_builder_add_parsed(&list, "{'build': <%s>, 'kernels': <%t>}", build_name(all, i),
                                 all->campaign->builds[i].kernels);
  return g_variant_builder_end(&list);
}

static void print_shares(const Summary *all) {
  g_print("In this run, each build got this many kernels:\n");
  for (unsigned i = 0; i < all->matrix->builds->len; i++)
    g_print("%10" PRIu64 "  %s\n", all->campaign->builds[i].kernels, build_name(all, i));
}

// Of the bugs that were hit.
static unsigned count_catalogued(const Summary *all) {
  unsigned count = 0;
  for (unsigned i = 0; i < all->bugs->len; i++)
    count += naming_is_known(naming_stored(all->bugs->pdata[i]));
  return count;
}

static void print_json(const Summary *all) {
  const CampaignSummary *s = all->campaign;
  const Display *display = all->display;
  const Tally *t = &s->tally;
  const DeviceInfo *device = device_info(all->devices->first.device);
  unsigned regressed = display->regressed;
  GVariant *baseline = NULL;
  if (all->changes) {
    regressed = all->changes->counts[CHANGE_REGRESSED];
    baseline = changes_to_json(all->changes);
  }
  cli_print_json(g_variant_new_parsed(
      "{'device': <%s>, 'kernels': <%t>, 'builds': <%u>, 'divergences': <%x>, 'bugs': <%x>,"
      " 'new_bugs': <%x>, 'seconds': <%d>, 'median_ops': <%u>, 'compiler_cpu_share': <%d>,"
      " 'campaign': <%x>, 'seed': <%t>, 'compared': <%t>, 'regressed': <%u>, 'queued': <%x>,"
      " 'unconfirmed': <%x>, 'suspect': <%x>, 'first_bug_seconds': <%md>, 'cpu_busy': <%d>,"
      " 'main_megabytes': <%d>, 'worker_megabytes': <%d>, 'interrupted': <%b>, 'gpus': <%u>,"
      " 'blocks_left': <%u>, 'baseline': <%m@a{sv}>, 'not_run': <%@aa{sv}>,"
      " 'kernels_by_build': <%@aa{sv}>, 'interpreter_cpu_share': <%d>, 'ptxas_tested': <%b>,"
      " 'catalogued': <%u>, 'left_out': <%t>}",
      device_names[device->kind], s->totals.kernels, all->matrix->builds->len, t->divergences,
      t->bugs, t->new_bugs, s->totals.seconds, s->median_ops, s->compiler_cpu_share, s->id,
      all->plan->config->seed, s->totals.compared, regressed, t->queued, t->unconfirmed, t->suspect,
      display->first_bug_seconds > 0, display->first_bug_seconds, s->cpu_busy, s->main_megabytes,
      s->worker_megabytes, process_interrupted(), device->gpu ? all->devices->count : 0,
      s->batches_left, baseline, unrun_to_json(all), kernels_by_build(all),
      s->interpreter_cpu_share, device->gpu, count_catalogued(all), s->left_out));
}

static void print_words(const Summary *all, const char *db) {
  const CampaignSummary *s = all->campaign;
  if (process_interrupted())
    g_print("Stopped early; all results so far are kept.\n");
  bool shared = plan_shares_batches(all->plan);
  if (shared)
    print_shares(all);
  g_print("%" PRIu64 " kernels %s %u builds, in %.0f s (%.1f a second).\n"
          "%" PRId64 " divergences from %" PRId64 " bugs, %" PRId64 " of them new.\n",
          s->totals.kernels, shared ? "shared among" : "in", all->matrix->builds->len,
          s->totals.seconds, (double)s->totals.kernels / s->totals.seconds, s->tally.divergences,
          s->tally.bugs, s->tally.new_bugs);
  unsigned catalogued = count_catalogued(all);
  if (catalogued)
    g_print("The catalogue of known bugs has %u of them; `warpdiff list` names each.\n",
            catalogued);
  if (!any_build_runs(all))
    g_print("No build runs on this device, so the compilers were tested only for crashes.\n");
  else if (device_runs(all->devices->first.device, IMAGE_HOST))
    g_print("Kernels ran on the CPU, so no GPU code was checked.\n");
  if (runner_interprets(&all->devices->first))
    g_print(RUNNER_INTERPRETER_NOTE "\n");
  print_all_unrun(all);
  if (all->changes)
    changes_print(all->changes);
  display_advice(&s->tally, db);
  if (s->batches_left)
    g_print("Trouble with the machine left %u batches of seeds untested.\n", s->batches_left);
  if (!all->plan->row->finished)
    g_print("To go on with this campaign:\n  warpdiff fuzz --resume%s\n", db);
  else if (!s->tally.divergences && !any_is_untested(all))
    g_print("For a longer run with new seeds:\n  warpdiff fuzz --time 1h%s\n", db);
}

void summary_print(const Summary *summary, const CliArgs *args) {
  g_autofree char *db = settings_db_option(args);
  if (args->json)
    print_json(summary);
  else
    print_words(summary, db);
  for (unsigned i = 0; i < summary->matrix->builds->len; i++)
    if (never_loads(&summary->campaign->builds[i]))
      g_printerr(
          "warpdiff: no image of \"%s\" loaded, so it was not tested; run `warpdiff doctor`, "
          "or leave that build out\n",
          build_name(summary, i));
  if (summary->campaign->none_taken)
    g_printerr("warpdiff: " NONE_TAKEN "; give it more seeds, or other builds\n");
}

// Why the bug fails the campaign, or NULL.
static const char *news_of(const Summary *all, const Bug *bug) {
  if (all->plan->baseline)
    return "unsorted";
  if (g_hash_table_contains(all->display->regressed_ids, GSIZE_TO_POINTER(bug->id)))
    return "regressed";
  if (bug->campaign == all->campaign->id && g_str_equal(bug->status, "new"))
    return "new";
  return NULL;
}

void summary_add_cases(const Summary *all, Junit *junit) {
  const CampaignSummary *s = all->campaign;
  g_autofree char *counts = g_strdup_printf(
      "%" PRIu64 " kernels, %" PRId64 " divergences: %" PRId64 " not triaged, %" PRId64
      " suspect; %u batches untested",
      s->totals.kernels, s->tally.divergences, s->tally.queued, s->tally.suspect, s->batches_left);
  if (s->tally.queued || s->tally.suspect)
    junit_add(junit, "campaign", JUNIT_FAILED, counts, NULL);
  else if (s->none_taken)
    junit_add(junit, "campaign", JUNIT_FAILED, NONE_TAKEN, NULL);
  else if (s->batches_left)
    junit_add(junit, "campaign", JUNIT_SKIPPED, counts, NULL);
  else
    junit_add(junit, "campaign", JUNIT_PASSED, counts, NULL);
  if (runner_interprets(&all->devices->first))
    junit_add(junit, "ptxas", JUNIT_SKIPPED, RUNNER_INTERPRETER_NOTE, NULL);
  for (unsigned i = 0; i < all->matrix->builds->len; i++) {
    if (never_loads(&s->builds[i]))
      junit_add(junit, build_name(all, i), JUNIT_FAILED, "None of its images loaded",
                s->builds[i].not_loaded.message);
    else if (is_never_supported(&s->builds[i]))
      junit_add(junit, build_name(all, i), JUNIT_FAILED, "The interpreter ran none of its kernels",
                s->builds[i].unsupported.message);
  }
  if (all->changes) {
    changes_add_cases(all->changes, junit);
    return;
  }
  for (unsigned i = 0; i < all->bugs->len; i++) {
    const Bug *bug = all->bugs->pdata[i];
    const char *news = news_of(all, bug);
    if (news)
      changes_add_case(junit, bug, NULL, JUNIT_FAILED, news, NULL);
    else
      changes_add_case(junit, bug, NULL, JUNIT_PASSED, "known", NULL);
  }
}

static bool has_news(const Summary *all) {
  if (all->changes)
    return changes_are_bad(all->changes) || all->changes->counts[CHANGE_SKIP];
  if (all->plan->baseline)
    return all->bugs->len > 0;
  return all->campaign->tally.new_bugs || all->display->new_bugs || all->display->regressed;
}

int summary_status(const Summary *all) {
  const CampaignSummary *s = all->campaign;
  if (has_news(all) || s->tally.queued || s->tally.suspect)
    return EXIT_FOUND;
  if (s->batches_left || any_is_untested(all))
    return EXIT_UNTESTED;
  if (process_interrupted() && !s->totals.kernels)
    return EXIT_STOPPED;
  return EXIT_CLEAN;
}
