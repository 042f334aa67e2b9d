// Option parsing, error reporting and JSON output for all commands.
#include "harness/cli/cli.h"
#include "harness/base/error.h"
#include "harness/base/json.h"
#include "harness/base/suggest.h"
#include "harness/config/literal.h"
#include <sys/stat.h>

static void add_names(GPtrArray *names, const GOptionEntry *entries) {
  for (; entries && entries->long_name; entries++)
    if (*entries->long_name)
      g_ptr_array_add(names, g_strconcat("--", entries->long_name, NULL));
}

// Names the first long option that is not known, with the nearest one that is.
static char *find_unknown_option(char **argv, const GOptionEntry *own, const GOptionEntry *common) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  add_names(names, own);
  add_names(names, common);
  g_ptr_array_add(names, g_strdup("--help"));
  g_ptr_array_add(names, NULL);
  const char *const *known = (const char *const *)names->pdata;
  for (; *argv && !g_str_equal(*argv, "--"); argv++) {
    g_autofree char *option = g_strndup(*argv, strcspn(*argv, "="));
    if (g_str_has_prefix(option, "--") && !g_strv_contains(known, option)) {
      g_autofree char *hint = suggest_name(option, known);
      return g_strdup_printf("unknown option \"%s\"; %s", option, hint);
    }
  }
  return NULL;
}

bool cli_check_operands(const CliCommand *command, const CliArgs *args, GError **error) {
  int count = (int)g_strv_length(args->operands);
  const char *usage = command->usage ? command->usage : "";
  if (count < command->min_operands)
    return wd_fail(error, WD_ERROR_INPUT, "an argument is missing; usage: %s %s", g_get_prgname(),
                   usage);
  if (count > command->max_operands)
    return wd_fail(error, WD_ERROR_INPUT, "unexpected argument \"%s\"; usage: %s %s",
                   args->operands[command->max_operands], g_get_prgname(), usage);
  return true;
}

// GLib does not take a short option joined to its value, as in -j8.
static GStrv spell_out(int argc, char **argv) {
  GStrv words = g_new0(char *, (gsize)argc + 1);
  bool options = true;
  for (int i = 0; i < argc; i++) {
    options &= !g_str_equal(argv[i], "--");
    if (options && g_regex_match_simple("^-j[0-9]+$", argv[i], 0, 0))
      words[i] = g_strconcat("--jobs=", argv[i] + 2, NULL);
    else
      words[i] = g_strdup(argv[i]);
  }
  return words;
}

bool cli_parse(const CliCommand *command, int argc, char **argv, CliArgs *args, GError **error) {
  *args = (CliArgs){0};
  const GOptionEntry common[] = {
      {"db", 0, 0, G_OPTION_ARG_FILENAME, &args->db, "The database (" CLI_DEFAULT_DB ")", "FILE"},
      {"config", 0, 0, G_OPTION_ARG_FILENAME, &args->config, "Read settings from YAML", "FILE"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &args->json, "Print one JSON object per line", NULL},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &args->operands, NULL, NULL},
      {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, command->examples);
  if (command->options)
    g_option_context_add_main_entries(context, command->options, NULL);
  g_option_context_add_main_entries(context, common, NULL);

  g_autoptr(GError) failure = NULL;
  g_auto(GStrv) words = spell_out(argc, argv);
  if (!g_option_context_parse_strv(context, &words, &failure)) {
    g_autofree char *unknown = NULL;
    if (failure->code == G_OPTION_ERROR_UNKNOWN_OPTION)
      unknown = find_unknown_option(words, command->options, common);
    if (unknown)
      return wd_fail(error, WD_ERROR_INPUT, "%s", unknown);
    return wd_fail(error, WD_ERROR_INPUT, "%s; see `%s --help`", failure->message, g_get_prgname());
  }
  if (!args->db)
    args->db = g_strdup(CLI_DEFAULT_DB);
  if (!args->operands)
    args->operands = g_new0(char *, 1);
  if (!*args->db) // SQLite would open a temporary database, and the results would be lost.
    return wd_fail(error, WD_ERROR_INPUT, "--db: the file name is empty");
  return cli_check_operands(command, args, error);
}

void cli_args_clear(CliArgs *args) {
  g_free(args->db);
  g_free(args->config);
  g_strfreev(args->operands);
  *args = (CliArgs){0};
}

bool cli_number(const char *option, const char *text, guint64 min, guint64 max, guint64 *value,
                GError **error) {
  if (!text || literal_integer(text, (gint64)min, max, value, error))
    return true;
  g_prefix_error(error, "%s: ", option);
  return false;
}

bool cli_duration(const char *option, const char *text, double *seconds, GError **error) {
  if (!text || literal_duration(text, seconds, error))
    return true;
  g_prefix_error(error, "%s: ", option);
  return false;
}

bool cli_check_other_file(const CliArgs *args, const char *option, const char *path,
                          GError **error) {
  if (!path)
    return true;
  g_autofree char *own = g_canonicalize_filename(args->db, NULL);
  g_autofree char *other = g_canonicalize_filename(path, NULL);
  struct stat a, b;
  bool same = g_str_equal(own, other) || (stat(path, &a) == 0 && stat(args->db, &b) == 0 &&
                                          a.st_dev == b.st_dev && a.st_ino == b.st_ino);
  return !same || wd_fail(error, WD_ERROR_INPUT,
                          "%s: this is the database itself; give %s another file", path, option);
}

int cli_fail(const GError *error) {
  static const int statuses[] = {
      [WD_ERROR_INPUT] = EXIT_USAGE,         [WD_ERROR_UNTESTED] = EXIT_UNTESTED,
      [WD_ERROR_MISFIT] = EXIT_UNTESTED,     [WD_ERROR_MACHINE] = EXIT_UNTESTED,
      [WD_ERROR_INTERRUPTED] = EXIT_STOPPED,
  };
  g_printerr("warpdiff: %s\n", error->message);
  if (error->domain == WD_ERROR)
    return statuses[error->code];
  return EXIT_UNTESTED;
}

void cli_print_json(GVariant *object) {
  g_autofree char *line = json_from_variant(object);
  g_print("%s\n", line);
}
