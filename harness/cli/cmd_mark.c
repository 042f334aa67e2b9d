// warpdiff mark: sets a bug's status.
#include "harness/base/error.h"
#include "harness/cli/settings.h"
#include "harness/report/describe.h"
#include <inttypes.h>

static const char *const statuses[] = {"new", "reported", "known", "invalid", "duplicate", NULL};

static bool find_original(Store *store, Bug *bug, const char *other, GError **error) {
  bool duplicate = g_str_equal(bug->status, "duplicate");
  bug->duplicate_of = 0;
  if (duplicate != (other != NULL))
    return wd_fail(
        error, WD_ERROR_INPUT,
        "a duplicate, and only a duplicate, names another bug: warpdiff mark B7 duplicate B2");
  if (!duplicate)
    return true;
  g_autoptr(Bug) original = settings_load_bug(store, other, error);
  if (!original)
    return false;
  bug->duplicate_of = original->duplicate_of ? original->duplicate_of : original->id;
  if (bug->duplicate_of != bug->id)
    return true;
  return wd_fail(error, WD_ERROR_INPUT, "B%" PRId64 " would be a duplicate of itself", bug->id);
}

static bool mark(Store *store, GStrv operands, const char *url, Bug **marked, GError **error) {
  unsigned status = 0;
  Bug *bug = *marked = settings_load_bug(store, operands[0], error);
  if (!bug || !settings_choose("STATUS", operands[1], statuses, &status, error))
    return false;
  record_set(&bug->status, statuses[status]);
  if (url)
    record_set(&bug->url, *url ? url : NULL);
  if (!find_original(store, bug, operands[2], error))
    return false;
  return store_save_mark(store, bug, error);
}

int cmd_mark(int argc, char **argv) {
  g_autofree char *url = NULL;
  const GOptionEntry options[] = {
      {"url", 0, 0, G_OPTION_ARG_STRING, &url, "Where it is reported or described", "URL"}, {0}};
  const CliCommand command = {
      "BUG STATUS [OTHER]",
      "Sets a bug's status: new, reported, known, invalid or duplicate.",
      "Examples:\n  warpdiff mark B7 reported --url https://example.com/bugs/123\n"
      "  warpdiff mark B7 duplicate B2",
      options,
      2,
      3};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Store) store = NULL;
  g_autoptr(Bug) bug = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(store = store_open(args.db, false, &error)) || !store_begin(store, &error) ||
      !store_end(store, mark(store, args.operands, url, &bug, &error), &error))
    return cli_fail(error);
  g_autoptr(GVariantDict) fields = describe_fields(&bugs_table, bug);
  if (args.json)
    cli_print_json(g_variant_dict_end(fields));
  else if (bug->duplicate_of)
    g_print("B%" PRId64 " is now a duplicate of B%" PRId64 ".\n", bug->id, bug->duplicate_of);
  else
    g_print("B%" PRId64 " is now %s.\n", bug->id, bug->status);
  return EXIT_CLEAN;
}
