// warpdiff report: writes a bug report, with a repro that has been tried.
#include "harness/base/error.h"
#include "harness/cli/file_targets.h"
#include "harness/cli/settings.h"
#include "harness/report/writeup.h"
#include <stdlib.h>

// A GPU of another architecture is of no use, and the CPU then stands for having none.
static Device *open_device(const Report *report, GError **error) {
  bool gpu = !build_is_host(report->builds[SIDE_BAD]) && report_launches(report);
  g_autoptr(Device) device = device_open(gpu ? DEVICE_AUTO : DEVICE_CPU, 0, error);
  const DeviceInfo *info = device ? device_info(device) : NULL;
  return info && info->gpu && !g_str_has_prefix(report->arch, info->arch)
             ? device_open(DEVICE_CPU, 0, error)
             : g_steal_pointer(&device);
}

static void print_result(const CliArgs *args, const char *folder, const Report *report,
                         const Repro *repro) {
  g_auto(GStrv) files = bundle_names(repro->files);
  g_autofree char *bad = repro_commands(repro, SIDE_BAD, args->json ? "" : "  ");
  g_autofree char *good = repro_commands(repro, SIDE_GOOD, args->json ? "" : "  ");
  if (args->json) {
    cli_print_json(g_variant_new_parsed(
        "{'id': <%s>, 'title': <%^ay>, 'folder': <%^ay>, 'files': <%^as>, 'form': <%s>,"
        " 'check': <%s>, 'note': <%^ay>, 'bad_commands': <%^ay>, 'good_commands': <%^ay>}",
        report->id, report->title, folder, files, repro_form_name(repro->form),
        repro_check_name(repro->check), repro->verdict, bad, good));
    return;
  }
  g_autofree char *list = g_strjoinv(", ", files), *shown = g_filename_display_name(folder);
  g_print("%s  %s\nWrote %s in %s\n\nFails with:\n%s%s%s\n%s%s\n", report->id, report->title, list,
          shown, bad, *good ? "Passes with:\n" : "", good,
          repro->check == CHECK_CONFIRMED ? "" : "NOT CONFIRMED. ", repro->verdict);
  g_autofree char *db = settings_db_option(args);
  if (!report->reduced)
    g_print("The kernel is not reduced. For a smaller one, first run:\n  warpdiff reduce %s%s\n",
            report->id, db);
}

// Each database has its own B1, and so has a new one that takes an old one's place.
static char *identify(const Report *report, const char *db) {
  g_autofree char *real = realpath(db, NULL);
  const char *found = *report->id == 'B' ? report->bug->created : report->campaign->started;
  return g_strjoin("\n", report->id, found, real, NULL);
}

static int report_stored(const CliArgs *args, const Config *config, char letter, gint64 id,
                         const char *folder) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Store) store = store_open(args->db, false, &error);
  g_autoptr(Toolchains) set = store ? toolchains_discover() : NULL;
  g_autoptr(Report) report = store ? report_load(store, set, letter, id, &error) : NULL;
  if (!report)
    return cli_fail(error);
  g_autofree char *identity = identify(report, args->db);
  const BundleTarget target = {report->id, identity};
  if (!bundle_check_folder(folder, &target, &error))
    return cli_fail(error);
  g_autoptr(Device) device = open_device(report, &error);
  if (!device)
    return cli_fail(error);
  Runner runner = runner_new(set, device, config);
  runner.arch = report->arch;
  bool examined = report_examine(report, &runner, &error);
  compile_stop_workers();
  device_rest(device); // A GPU in exclusive mode has room for one process.
  g_autoptr(Repro) repro = examined ? repro_make(report, &runner, &error) : NULL;
  if (!repro || !writeup_add(store, report, &runner, repro, &error))
    return cli_fail(error);
  if (!file_target_save_report(repro->files, folder, &target, &error))
    return cli_fail(error);
  print_result(args, folder, report, repro);
  return repro->check == CHECK_CONFIRMED ? EXIT_CLEAN : EXIT_UNTESTED;
}

int cmd_report(int argc, char **argv) {
  g_autofree char *folder = NULL;
  gboolean whole = FALSE;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The folder to write", "DIR"},
      {"no-reduce", 0, 0, G_OPTION_ARG_NONE, &whole, "Report your file as it is", NULL},
      FILE_TARGET_OPTIONS,
      {0}};
  const CliCommand command = {
      "TARGET -o DIR",
      "Writes a bug report with a stand-alone repro, after building and running the repro.",
      "Examples:\n  warpdiff report B7 -o reports/b7\n  warpdiff report D1234 -o d1234 --json\n"
      "  warpdiff report scan.yaml -o scan-report",
      options,
      1,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Config) config = NULL;
  if (!checking_parse(&command, argc, argv, &args, &error) ||
      !(config = config_load(args.config, &error)))
    return cli_fail(error);
  gint64 id;
  char letter = settings_parse_id(args.operands[0], &id);
  if (!folder)
    wd_fail(&error, WD_ERROR_INPUT, "report needs a folder to write: add -o DIR");
  else if (file_target_is(args.operands[0]))
    return file_target_report(&args, folder, !whole);
  else if (!letter)
    wd_fail(&error, WD_ERROR_INPUT, "\"%s\" is not an id, such as B7 or D1234; see `warpdiff list`",
            args.operands[0]);
  return error ? cli_fail(error) : report_stored(&args, config, letter, id, folder);
}
