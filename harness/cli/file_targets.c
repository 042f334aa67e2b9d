// Checks a user's file, reduces it and writes its report.
#include "harness/cli/file_targets.h"
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/base/process.h"
#include "harness/check/reduce.h"
#include "harness/check/report.h"
#include "harness/cli/settings.h"
#include "harness/cli/targets.h"
#include "harness/pack/pack.h"
#include <stdio.h>
#include <stdlib.h>

enum { REDUCE_SECONDS = 120 };

char *file_target_time;

typedef struct {
  Checking checking;
  Test *test;
  CheckResult *found;
  Test *reduced;
} Job;

static void job_clear(Job *job) {
  test_free(job->reduced);
  check_result_free(job->found);
  test_free(job->test);
  checking_clear(&job->checking);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

bool file_target_is(const char *target) {
  return !settings_parse_id(target, &(gint64){0}) &&
         (strpbrk(target, "./") || g_file_test(target, G_FILE_TEST_EXISTS));
}

static bool begin(Job *job, const CliArgs *args, bool reduce, GError **error) {
  double seconds = REDUCE_SECONDS;
  if (pack_is(args->operands[0]))
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is a pack, which `check` and `bisect` take; give the bug or the case file "
                   "that it was made from",
                   args->operands[0]);
  if (!cli_duration("--time", file_target_time, &seconds, error) ||
      !(job->test = test_load(args->operands[0], error)) ||
      !checking_open(&job->checking, args->config, error) ||
      !(job->found = checking_run(&job->checking, job->test, error)))
    return false;
  if (!reduce)
    return true;
  job->reduced =
      check_reduce(job->test, job->found, job->checking.runner, seconds, targets_say, error);
  return job->reduced != NULL;
}

int file_target_reduce(const CliArgs *args, const char *output) {
  g_auto(Job) job = {0};
  g_autoptr(GError) error = NULL;
  if (output && !output_check(OUTPUT_SOURCE, output, &error))
    return cli_fail(error);
  if (!begin(&job, args, true, &error))
    return cli_fail(error);
  const char *source = job.reduced->source;
  guint lines_before = reduce_count_lines(job.test->source), lines = reduce_count_lines(source);
  bool saved = false;
  if (output)
    saved = output_write(OUTPUT_SOURCE, output, source, strlen(source), &error);
  g_printerr("Reduced from %u lines to %u.\n", lines_before, lines);
  if (args->json)
    cli_print_json(g_variant_new_parsed(
        "{'case': <%^ay>, 'verdict': <%s>, 'lines_before': <%u>, 'lines': <%u>, 'source': <%^ay>}",
        job.test->name, verdict_name(job.found->verdict), lines_before, lines, source));
  else if (!saved)
    fputs(source, stdout);
  if (error)
    return cli_fail(error);
  return process_interrupted() ? EXIT_STOPPED : EXIT_CLEAN;
}

static void add_to_bundle(void *name, void *text, void *bundle) {
  bundle_add(bundle, name, g_strdup(text));
}

bool file_target_save_report(Bundle *bundle, const char *folder, const BundleTarget *target,
                             GError **error) {
  g_autofree char *moved_to = NULL;
  bool written = bundle_write(bundle, folder, target, &moved_to, error);
  if (moved_to)
    g_printerr("The report of an earlier release may have been edited, so it is kept in %s\n",
               moved_to);
  return written;
}

int file_target_report(const CliArgs *args, const char *folder, bool reduce) {
  g_auto(Job) job = {0};
  g_autoptr(GError) error = NULL;
  g_autofree char *base = g_path_get_basename(args->operands[0]);
  g_autofree char *real = realpath(args->operands[0], NULL);
  const BundleTarget target = {base, real ? real : base};
  g_autoptr(CheckReport) report = NULL;
  if (!bundle_check_folder(folder, &target, &error) || !begin(&job, args, reduce, &error) ||
      !(report = check_report(job.test, job.found, reduce ? job.reduced->source : job.test->source,
                              job.checking.runner, &error)))
    return cli_fail(error);
  g_autoptr(Bundle) bundle = bundle_new();
  g_hash_table_foreach(report->files, add_to_bundle, bundle);
  if (!file_target_save_report(bundle, folder, &target, &error))
    return cli_fail(error);
  g_auto(GStrv) files = bundle_names(bundle);
  g_autofree char *list = g_strjoinv(", ", files), *shown = g_filename_display_name(folder);
  if (args->json)
    cli_print_json(g_variant_new_parsed("{'case': <%^ay>, 'folder': <%^ay>, 'files': <%^as>, "
                                        "'confirmed': <%b>, 'note': <%^ay>, 'lines': <%u>}",
                                        job.test->name, folder, files, report->proved,
                                        report->proof,
                                        reduce ? reduce_count_lines(job.reduced->source) : 0));
  else
    g_print("Wrote %s in %s\n%s\n", list, shown, report->proof);
  return report->proved ? EXIT_CLEAN : EXIT_UNTESTED;
}
