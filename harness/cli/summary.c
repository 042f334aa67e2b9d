// Says what a campaign came to.
#include "harness/cli/summary.h"
#include "harness/base/process.h"
#include "harness/cli/settings.h"
#include <inttypes.h>

static void print_json(const Summary *all) {
  const CampaignSummary *s = all->campaign;
  const Display *display = all->display;
  const Tally *t = &s->tally;
  bool gpu = device_info(all->fleet->first.device)->gpu;
  cli_print_json(g_variant_new_parsed(
      "{'device': <%s>, 'kernels': <%t>, 'builds': <%u>, 'divergences': <%x>, 'bugs': <%x>,"
      " 'new_bugs': <%x>, 'seconds': <%d>, 'median_ops': <%u>, 'compiler_cpu_share': <%d>,"
      " 'campaign': <%x>, 'seed': <%t>, 'compared': <%t>, 'regressed': <%u>, 'queued': <%x>,"
      " 'unconfirmed': <%x>, 'suspect': <%x>, 'first_bug_seconds': <%md>, 'cpu_busy': <%d>,"
      " 'main_megabytes': <%d>, 'worker_megabytes': <%d>, 'interrupted': <%b>, 'gpus': <%u>,"
      " 'blocks_left': <%u>, 'baseline': <%m@a{sv}>}",
      gpu ? "gpu" : "cpu", s->totals.kernels, all->matrix->builds->len, t->divergences, t->bugs,
      t->new_bugs, s->totals.seconds, s->median_ops, s->compiler_cpu_share, s->id,
      all->plan->config->seed, s->totals.compared,
      all->changes ? all->changes->counts[CHANGE_REGRESSED] : display->regressed, t->queued,
      t->unconfirmed, t->suspect, display->new_bugs > 0, display->first_bug_seconds, s->cpu_busy,
      s->main_megabytes, s->worker_megabytes, process_interrupted(), gpu ? all->fleet->count : 0,
      s->blocks_left, all->changes ? changes_to_json(all->changes) : NULL));
}

static void print_words(const Summary *all, const char *db) {
  const CampaignSummary *s = all->campaign;
  g_print("%s%" PRIu64 " kernels in %u builds, in %.0f s (%.1f a second).\n"
          "%" PRId64 " divergences from %" PRId64 " bugs, %" PRId64 " of them new.\n",
          process_interrupted() ? "Stopped early; all results so far are kept.\n" : "",
          s->totals.kernels, all->matrix->builds->len, s->totals.seconds,
          (double)s->totals.kernels / s->totals.seconds, s->tally.divergences, s->tally.bugs,
          s->tally.new_bugs);
  if (!device_info(all->fleet->first.device)->gpu)
    g_print("Kernels ran on the CPU, so no GPU code was checked.\n");
  if (all->changes)
    changes_print(all->changes);
  display_advice(&s->tally, db);
  if (s->blocks_left)
    g_print("Trouble with the machine left %u blocks of seeds untested.\n", s->blocks_left);
  if (!all->plan->row->finished)
    g_print("To go on with this campaign:\n  warpdiff fuzz --resume%s\n", db);
  else if (!s->tally.divergences)
    g_print("For a longer run with new seeds:\n  warpdiff fuzz --time 1h%s\n", db);
}

void summary_print(const Summary *summary, const CliArgs *args) {
  g_autofree char *db = settings_db_option(args);
  if (args->json)
    print_json(summary);
  else
    print_words(summary, db);
}

// Why the bug fails the campaign, or NULL.
static const char *news_of(const Summary *all, const Bug *bug) {
  if (all->plan->baseline)
    return "unsorted";
  if (g_hash_table_contains(all->display->regressed_ids, GSIZE_TO_POINTER(bug->id)))
    return "regressed";
  return bug->campaign == all->campaign->id && g_str_equal(bug->status, "new") ? "new" : NULL;
}

void summary_add_cases(const Summary *all, Junit *junit) {
  const CampaignSummary *s = all->campaign;
  g_autofree char *counts = g_strdup_printf("%" PRIu64 " kernels, %" PRId64 " divergences: %" PRId64
                                            " not triaged, %" PRId64 " suspect; %u blocks untested",
                                            s->totals.kernels, s->tally.divergences,
                                            s->tally.queued, s->tally.suspect, s->blocks_left);
  junit_add(junit, "campaign",
            s->tally.queued || s->tally.suspect ? JUNIT_FAILED
            : s->blocks_left                    ? JUNIT_SKIPPED
                                                : JUNIT_PASSED,
            counts, NULL);
  if (all->changes)
    changes_add_cases(all->changes, junit);
  for (unsigned i = 0; !all->changes && i < all->bugs->len; i++) {
    const Bug *bug = all->bugs->pdata[i];
    const char *news = news_of(all, bug);
    changes_add_case(junit, bug, NULL, news ? JUNIT_FAILED : JUNIT_PASSED, news ? news : "known",
                     NULL);
  }
}

int summary_status(const Summary *all) {
  const Tally *t = &all->campaign->tally;
  const Display *display = all->display;
  bool news = t->new_bugs || display->new_bugs || display->regressed;
  if (all->plan->baseline)
    news = all->changes ? changes_are_bad(all->changes) || all->changes->counts[CHANGE_SKIP]
                        : all->bugs->len;
  return news || t->queued || t->suspect ? EXIT_FOUND
         : all->campaign->blocks_left    ? EXIT_UNTESTED
                                         : EXIT_CLEAN;
}
