// What the commands share: common options, error reporting, JSON lines and exit statuses.
// Each command is `int cmd_NAME(int argc, char **argv)` in cmd_NAME.c, with a row in main.c.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CLI_DEFAULT_DB "results/warpdiff.db"

enum { EXIT_CLEAN = 0, EXIT_FOUND = 1, EXIT_USAGE = 2, EXIT_UNTESTED = 125, EXIT_STOPPED = 130 };

typedef struct {
  const char *usage;    // After the command's name: "TARGET -o DIR".
  const char *summary;  // What it does.
  const char *examples; // Shown at the foot of --help.
  // Or NULL. Take paths as G_OPTION_ARG_FILENAME, and numbers as strings for cli_number.
  const GOptionEntry *options;
  int min_operands, max_operands; // G_MAXINT for any number.
} CliCommand;

typedef struct {
  char *db;     // Never NULL.
  char *config; // NULL unless given.
  gboolean json;
  GStrv operands; // Never NULL.
} CliArgs;

// Parses a command's own and the common options. argv[0] is the command's name.
// --help prints and exits. Clear `args` afterwards, whether or not this succeeded.
bool cli_parse(const CliCommand *command, int argc, char **argv, CliArgs *args, GError **error);
// The part of that which counts the operands.
bool cli_check_operands(const CliCommand *command, const CliArgs *args, GError **error);
void cli_args_clear(CliArgs *args);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CliArgs, cli_args_clear)

// These read `text`, the value of `option` ("--count"). If it is NULL they leave *value as it is.
bool cli_number(const char *option, const char *text, guint64 min, guint64 max, guint64 *value,
                GError **error);
bool cli_duration(const char *option, const char *text, double *seconds, GError **error);

// Fails if `path`, the value of `option`, is the database. NULL is not.
bool cli_check_other_file(const CliArgs *args, const char *option, const char *path,
                          GError **error);

// Prints the error and returns its exit status.
int cli_fail(const GError *error);

// Prints one JSON object on a line. `object` is an a{sv} (see GVariantDict or
// g_variant_new_parsed) of strings, numbers, booleans, maybes (null), arrays and more a{sv}.
// Pass paths as bytestrings, since they need not be UTF-8. Consumes a floating reference.
void cli_print_json(GVariant *object);
