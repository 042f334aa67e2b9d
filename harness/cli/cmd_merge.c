// warpdiff merge: joins other databases into this one.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/bugs/stored.h"
#include "harness/cli/cli.h"
#include "harness/store/merge.h"
#include <inttypes.h>

// Before anything is written.
static bool check_sources(const CliArgs *args, GError **error) {
  for (char **path = args->operands; *path; path++) {
    if (!cli_check_other_file(args, "--db", *path, error))
      return false;
    g_autoptr(Store) source = store_open_to_read(*path, error);
    if (!source)
      return false;
  }
  return true;
}

static bool merge_file(Store *store, const char *path, bool bugs_only, MergeCounts *added,
                       GError **error) {
  g_autoptr(Store) source = store_open_to_read(path, error);
  if (!source || !stored_update(store, NULL, error))
    return false;
  g_autoptr(GPtrArray) signatures = stored_current_rows(source, NULL, error);
  return signatures && store_merge(store, source, signatures, bugs_only, added, error);
}

int cmd_merge(int argc, char **argv) {
  gboolean bugs_only = FALSE;
  const GOptionEntry options[] = {{"bugs-only", 0, 0, G_OPTION_ARG_NONE, &bugs_only,
                                   "Take only the bugs, for a campaign to start from", NULL},
                                  {0}};
  const CliCommand command = {
      "DB…",
      "Adds other databases to this one, and joins equal bugs. They are only read.",
      "Examples:\n  warpdiff merge shard-1.db shard-2.db --db team.db\n"
      "  warpdiff merge --bugs-only team.db --db shard-1.db",
      options,
      1,
      G_MAXINT};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Store) store = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error) || !check_sources(&args, &error) ||
      !(store = store_open(args.db, true, &error)))
    return cli_fail(error);
  MergeCounts added = {0};
  for (char **path = args.operands; *path; path++) {
    if (process_interrupted())
      return EXIT_STOPPED;
    if (!merge_file(store, *path, bugs_only, &added, &error))
      return cli_fail(error);
  }
  if (args.json)
    cli_print_json(g_variant_new_parsed(
        "{'campaigns': <%x>, 'divergences': <%x>, 'bugs': <%x>, 'new_bugs': <%x>}", added.campaigns,
        added.divergences, added.bugs, added.unmarked_bugs));
  else
    g_print("Added campaigns: %" PRId64 ", divergences: %" PRId64 ", bugs: %" PRId64 ".\n",
            added.campaigns, added.divergences, added.bugs);
  return EXIT_CLEAN;
}
