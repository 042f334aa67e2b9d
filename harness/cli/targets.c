// Reads the TARGET of a command.
#include "harness/cli/targets.h"

Target *targets_load(const CliArgs *args, Store **store, GError **error) {
  gint64 id;
  char letter = settings_parse_id(args->operands[0], &id);
  if (!letter)
    return target_from_file(args->operands[0], error);
  *store = store_open(args->db, false, error);
  return *store ? target_from_store(*store, letter, id, error) : NULL;
}

void targets_say(const char *line) { g_printerr("%s\n", line); }
