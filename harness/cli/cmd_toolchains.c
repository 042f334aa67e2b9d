// warpdiff toolchains: keeps compiler versions side by side.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/suggest.h"
#include "harness/cli/cli.h"
#include "harness/cli/toolchain_table.h"
#include "harness/toolchain/install.h"

static char *label; // From --label, or NULL.

static void print_change(const char *name, const char *status, bool json) {
  if (json)
    cli_print_json(g_variant_new_parsed("{'toolchain': <%s>, 'status': <%s>}", name, status));
  else
    g_print("%s: %s\n", name, status);
}

static int worse(int a, int b) { return MAX(a, b); }

static int list_offers(const Toolchains *set, const char *spec, bool json) {
  g_autofree char *whole = g_strconcat(spec, strchr(spec, '@') ? "" : "@all", NULL);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) names = install_available(whole, &error);
  if (!names)
    return cli_fail(error);
  for (char **name = names; *name; name++) {
    g_autoptr(GPtrArray) present = toolchains_select(set, *name, NULL);
    print_change(*name, present ? "present" : "available", json);
  }
  return EXIT_CLEAN;
}

static int list_available(char **specs, bool json) {
  g_autoptr(Toolchains) set = toolchains_discover();
  int worst = EXIT_CLEAN;
  for (ToolchainKind kind = 0; !*specs && kind < TOOLCHAIN_KIND_COUNT; kind++)
    if (install_knows(kind) && !process_interrupted())
      worst = worse(worst, list_offers(set, toolchain_kind_name(kind), json));
  for (; *specs && !process_interrupted(); specs++)
    worst = worse(worst, list_offers(set, *specs, json));
  return worst;
}

static int list(char **specs G_GNUC_UNUSED, bool json) {
  g_autoptr(Toolchains) set = toolchains_discover();
  toolchain_table_print(set, json);
  return EXIT_CLEAN;
}

// Every spec is read before any download, and one version that fails does not stop the others.
static int install(char **specs, bool json) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GStrvBuilder) all = g_strv_builder_new();
  for (; *specs; specs++) {
    g_auto(GStrv) some = install_expand(*specs, &error);
    if (!some)
      return cli_fail(error);
    g_strv_builder_addv(all, (const char **)some);
  }
  g_auto(GStrv) names = g_strv_builder_end(all);
  int status = EXIT_CLEAN;
  for (char **name = names; *name && status != EXIT_STOPPED; name++) {
    g_printerr("Getting %s…\n", *name);
    bool fresh;
    g_autofree char *installed = install_toolchain(*name, &fresh, &error);
    if (installed)
      print_change(installed, fresh ? "installed" : "already installed", json);
    else
      status = cli_fail(error);
    g_clear_error(&error);
  }
  return status;
}

static int change_each(GStrv (*change)(const char *, GError **), const char *done, char **operands,
                       bool json) {
  for (; *operands; operands++) {
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = change(*operands, &error);
    if (!names)
      return cli_fail(error);
    for (char **name = names; *name; name++)
      print_change(*name, done, json);
  }
  return EXIT_CLEAN;
}

static GStrv add_one(const char *path, GError **error) { return install_add(path, label, error); }

static int add(char **paths, bool json) { return change_each(add_one, "added", paths, json); }

static int remove_each(char **specs, bool json) {
  return change_each(install_remove, "removed", specs, json);
}

typedef int Action(char **operands, bool json);

static Action *choose_action(char **words, bool available, GError **error) {
  static const char *const names[] = {"list", "install", "add", "remove", NULL};
  static Action *const actions[] = {list, install, add, remove_each};
  size_t i = 0;
  while (names[i] && !g_str_equal(names[i], words[0]))
    i++;
  g_autofree char *hint = suggest_name(words[0], names);
  if (!names[i])
    wd_fail(error, WD_ERROR_INPUT, "unknown action \"%s\"; %s", words[0], hint);
  else if (available && actions[i] != list)
    wd_fail(error, WD_ERROR_INPUT, "--available goes only with list");
  else if (label && actions[i] != add)
    wd_fail(error, WD_ERROR_INPUT, "--label goes only with add");
  else if (!available && (actions[i] == list) == (words[1] != NULL))
    wd_fail(error, WD_ERROR_INPUT, "%s %s; see `warpdiff toolchains --help`", names[i],
            words[1] ? "takes toolchains only with --available" : "needs an argument");
  else
    return available ? list_available : actions[i];
  return NULL;
}

int cmd_toolchains(int argc, char **argv) {
  gboolean available = FALSE;
  const GOptionEntry options[] = {
      {"available", 0, 0, G_OPTION_ARG_NONE, &available,
       "With list: ask the package clients what can be installed", NULL},
      {"label", 0, 0, G_OPTION_ARG_STRING, &label,
       "With add: tell it from another build of its version, as in clang@22+NAME", "NAME"},
      {0}};
  const CliCommand command = {
      .usage = "list | install TOOLCHAIN… | add PATH | remove TOOLCHAIN",
      .summary = "Keeps compiler versions side by side, with no need for root.",
      .examples = "Examples:\n"
                  "  warpdiff toolchains list --available nvrtc\n"
                  "  warpdiff toolchains install nvrtc@12.0..13.4 ptxas@13.4 clang@19\n"
                  "  warpdiff toolchains add /opt/cuda-12.4\n"
                  "  warpdiff toolchains add ~/llvm-project/build --label patched\n"
                  "  warpdiff toolchains remove nvrtc@12.4\n",
      .options = options,
      .min_operands = 1,
      .max_operands = G_MAXINT};
  g_auto(CliArgs) args = {0};
  g_autoptr(GError) error = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  Action *action = choose_action(args.operands, available, &error);
  if (!action)
    return cli_fail(error);
  return action(args.operands + 1, args.json);
}
