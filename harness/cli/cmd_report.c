// warpdiff report: writes a bug report, with a repro that has been tried.
#include "harness/base/error.h"
#include "harness/campaign/matrix.h"
#include "harness/check/known_bug.h"
#include "harness/cli/file_targets.h"
#include "harness/cli/settings.h"
#include "harness/diagnose/reduce.h"
#include "harness/report/writeup.h"
#include <stdlib.h>

// Where a report goes, and what it is on.
typedef struct {
  const CliArgs *args;
  const char *folder;
  BundleTarget target;
  Store *store; // NULL for a file.
  bool reduce;
} Output;

static void print_json(const Output *output, const Report *report, const Repro *repro) {
  const Test *test = report->failure->test;
  g_auto(GStrv) files = bundle_names(repro->files);
  g_autofree char *bad = repro_commands(repro, SIDE_BAD, "");
  g_autofree char *good = repro_commands(repro, SIDE_GOOD, "");
  g_autoptr(GVariant) common = g_variant_ref_sink(g_variant_new_parsed(
      "{'title': <%^ay>, 'folder': <%^ay>, 'files': <%^as>, 'form': <%s>, 'check': <%s>,"
      " 'confirmed': <%b>, 'note': <%^ay>, 'bad_commands': <%^ay>, 'good_commands': <%^ay>}",
      report->title, output->folder, files, repro_form_name(repro->way.form),
      repro_check_name(repro->check), repro->check == CHECK_CONFIRMED, repro->verdict, bad, good));
  g_autoptr(GVariantDict) fields = g_variant_dict_new(common);
  g_variant_dict_insert(fields, output->store ? "id" : "case", "^ay", test->name);
  naming_add_fields(report->naming, fields);
  if (!output->store)
    g_variant_dict_insert(fields, "lines", "u",
                          report->reduced ? reduce_count_lines(test->source) : 0);
  cli_print_json(g_variant_dict_end(fields));
}

static void print_text(const Output *output, const Report *report, const Repro *repro) {
  const Test *test = report->failure->test;
  g_auto(GStrv) files = bundle_names(repro->files);
  g_autofree char *list = g_strjoinv(", ", files);
  g_autofree char *folder = g_filename_display_name(output->folder);
  g_autofree char *name = g_filename_display_name(test->name);
  g_autofree char *bad = repro_commands(repro, SIDE_BAD, "  ");
  g_autofree char *good = repro_commands(repro, SIDE_GOOD, "  ");
  g_print("%s  %s\nWrote %s in %s\n\nFails with:\n%s", name, report->title, list, folder, bad);
  if (*good)
    g_print("Passes with:\n%s", good);
  g_print("\n%s%s\n", repro->check == CHECK_CONFIRMED ? "" : "NOT CONFIRMED. ", repro->verdict);
  g_autofree char *known = naming_words(report->naming);
  if (known)
    g_print("Before you send it: %s.\n", known);
  g_autofree char *db = settings_db_option(output->args);
  if (test->generated && !report->reduced)
    g_print("The kernel is not reduced. For a smaller one, first run:\n  warpdiff reduce %s%s\n",
            name, db);
}

static int write_report(const Output *output, Report *report, const Runner *runner) {
  g_autoptr(GError) error = NULL;
  if (!report_examine(report, runner, &error))
    return cli_fail(error);
  compile_stop_workers();
  device_rest(runner->device); // A GPU in exclusive mode has room for one process.
  g_autoptr(Repro) repro = repro_make(report, runner, &error);
  if (!repro)
    return cli_fail(error);
  g_autoptr(Ir) ir = NULL;
  if (ir_suits(report))
    ir = ir_find(report, runner, output->reduce, &error);
  if (error || !writeup_add(output->store, report, runner, repro, ir, &error))
    return cli_fail(error);
  g_autofree char *moved_to = NULL;
  bool written = bundle_write(repro->files, output->folder, &output->target, &moved_to, &error);
  if (moved_to)
    g_printerr("The report of an earlier release may have been edited, so it is kept in %s\n",
               moved_to);
  if (!written)
    return cli_fail(error);
  if (output->args->json)
    print_json(output, report, repro);
  else
    print_text(output, report, repro);
  return repro->check == CHECK_CONFIRMED ? EXIT_CLEAN : EXIT_UNTESTED;
}

static int report_file(const CliArgs *args, const char *folder, bool reduce) {
  const char *path = checking_given.run ? "." : args->operands[0];
  g_autofree char *real = realpath(path, NULL);
  g_autofree char *base = g_path_get_basename(checking_given.run && real ? real : path);
  const Output output = {args, folder, {base, real ? real : base}, NULL, reduce};
  g_autoptr(GError) error = NULL;
  g_auto(FileTarget) file = {0};
  if (!bundle_check_folder(folder, &output.target, &error) ||
      !file_target_open(&file, args, reduce ? USE_LEAST : USE_WHOLE, &error) ||
      !check_has_failure(file.test, file.found, &error))
    return cli_fail(error);
  g_autoptr(Report) report = report_of_check(file.found, reduce ? file.reduced->source : NULL);
  report->naming = check_name_bug(file.found, file.checking.runner->arch);
  return write_report(&output, report, file.checking.runner);
}

// A GPU of another architecture is of no use, so the interpreter takes its place.
static Device *open_gpu_or_interpreter(const Report *report, const Config *config, GError **error) {
  if (config->device == DEVICE_PTX)
    return device_open(DEVICE_PTX, 0, error);
  g_autoptr(Device) device = device_open(DEVICE_AUTO, 0, error);
  if (!device)
    return NULL;
  const DeviceInfo *info = device_info(device);
  if (info->gpu && !g_str_has_prefix(report->failure->arch, info->arch))
    return device_open(DEVICE_PTX, 0, error);
  return g_steal_pointer(&device);
}

// Where nothing here can run the failure, the CPU stands for having no device.
static Device *open_device(const Report *report, const Toolchains *set, const Config *config,
                           GError **error) {
  if (failure_is_on_host(report->failure) || !report_launches(report))
    return device_open(DEVICE_CPU, 0, error);
  g_autoptr(Device) device = open_gpu_or_interpreter(report, config, error);
  if (!device)
    return NULL;
  Runner runner = runner_new(set, device, config);
  runner.arch = report->failure->arch;
  bool needs_gpu;
  if (!failure_needs_gpu(report->failure, &runner, &needs_gpu, error))
    return NULL;
  if (needs_gpu)
    return device_open(DEVICE_CPU, 0, error);
  return g_steal_pointer(&device);
}

// A toolchain that a campaign was given by its path is known only once it is named again.
static bool add_named_toolchains(const Toolchains *set, GError **error) {
  for (char **list = checking_given.toolchains; list && *list; list++) {
    g_auto(GStrv) specs = settings_split(*list);
    g_autoptr(GPtrArray) named = matrix_choose(set, (const char *const *)specs, error);
    if (!named)
      return false;
  }
  return true;
}

static int report_stored(const CliArgs *args, const Config *config, char letter, gint64 id,
                         const char *folder, bool reduce) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Store) store = store_open(args->db, false, &error);
  if (!store)
    return cli_fail(error);
  g_autoptr(Toolchains) set = toolchains_discover();
  if (!add_named_toolchains(set, &error))
    return cli_fail(error);
  g_autoptr(Report) report = report_load(store, set, letter, id, &error);
  if (!report)
    return cli_fail(error);
  // Each database has its own B1, and so has a new one that takes an old one's place.
  const Test *test = report->failure->test;
  const char *found = letter == 'B' ? report->bug->created : report->campaign->started;
  g_autofree char *real = realpath(args->db, NULL);
  g_autofree char *identity = g_strjoin("\n", test->name, found, real, NULL);
  const Output output = {args, folder, {test->name, identity}, store, reduce};
  if (!bundle_check_folder(folder, &output.target, &error))
    return cli_fail(error);
  g_autoptr(Device) device = open_device(report, set, config, &error);
  if (!device)
    return cli_fail(error);
  Runner runner = runner_new(set, device, config);
  runner.arch = report->failure->arch;
  if (!test->generated)
    runner_allow_users_code(&runner, 0);
  return write_report(&output, report, &runner);
}

int cmd_report(int argc, char **argv) {
  g_autofree char *folder = NULL;
  gboolean whole = FALSE;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The folder to write", "DIR"},
      {"no-reduce", 0, 0, G_OPTION_ARG_NONE, &whole,
       "Report your file, and clang's IR, as they are", NULL},
      FILE_TARGET_OPTIONS,
      CHECKING_DEVICE_OPTION,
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
  unsigned device = config->device;
  if (!settings_choose("--device", checking_given.device, device_names, &device, &error))
    return cli_fail(error);
  config->device = device;
  gint64 id = 0;
  char letter = checking_given.run ? '\0' : settings_parse_id(args.operands[0], &id);
  if (!folder)
    wd_fail(&error, WD_ERROR_INPUT, "report needs a folder to write: add -o DIR");
  else if (checking_given.run || file_target_is(args.operands[0]))
    return report_file(&args, folder, !whole);
  else if (!letter)
    wd_fail(&error, WD_ERROR_INPUT, "\"%s\" is not an id, such as B7 or D1234; see `warpdiff list`",
            args.operands[0]);
  return error ? cli_fail(error) : report_stored(&args, config, letter, id, folder, !whole);
}
