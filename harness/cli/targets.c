// Reads the TARGET of a command.
#include "harness/cli/targets.h"
#include "harness/bugs/stored_test.h"
#include "harness/pack/pack.h"

Failure *targets_load(const CliArgs *args, Store **store, Bug **bug, GError **error) {
  const char *target = args->operands[0];
  gint64 id;
  char letter = settings_parse_id(target, &id);
  if (!letter && pack_is(target))
    return pack_read(target, error);
  if (!letter)
    return bisect_user_test(test_load(target, error));
  *store = store_open(args->db, false, error);
  if (!*store)
    return NULL;
  if (letter == 'D') {
    g_autoptr(Divergence) divergence = store_load(*store, &divergences_table, id, error);
    return divergence ? stored_failure_of_divergence(*store, NULL, divergence, error) : NULL;
  }
  g_autoptr(Bug) loaded = store_load(*store, &bugs_table, id, error);
  if (!loaded)
    return NULL;
  Failure *failure = stored_failure_of_bug(*store, NULL, loaded, error);
  if (bug)
    *bug = g_steal_pointer(&loaded);
  return failure;
}

void targets_say(const char *line) { g_printerr("%s\n", line); }
