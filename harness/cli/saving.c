// Files a checked case as a bug.
#include "harness/cli/saving.h"
#include "harness/bugs/saved.h"
#include "harness/check/known_bug.h"
#include "harness/cli/settings.h"

bool saving_is_due(const CheckResult *result) {
  return result->verdict == VERDICT_MISCOMPILE || result->verdict == VERDICT_COMPILER_CRASH;
}

bool saving_add(const CliArgs *args, const CheckResult *result, const Runner *runner,
                GError **error) {
  const Failure *failure = result->failure;
  if (!failure || !failure->stage) {
    g_printerr("Not saved, since no CUDA build shows it.\n");
    return true;
  }
  g_autoptr(Store) store = store_open(args->db, true, error);
  gint64 id;
  bool is_new;
  Naming naming = check_name_bug(result, runner->arch);
  if (!store || !saved_add(store, failure, naming, runner, &id, &is_new, error))
    return false;
  g_autofree char *db = settings_db_option(args);
  g_printerr("%s as B%" G_GINT64_FORMAT "; see `warpdiff show B%" G_GINT64_FORMAT "%s`.\n",
             is_new ? "Saved" : "Already saved", id, id, db);
  return true;
}
