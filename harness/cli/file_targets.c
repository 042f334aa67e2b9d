// Checks a user's file and reduces it.
#include "harness/cli/file_targets.h"
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/check/application.h"
#include "harness/check/reduce.h"
#include "harness/cli/launch_targets.h"
#include "harness/cli/settings.h"
#include "harness/cli/targets.h"
#include "harness/pack/pack.h"
#include <stdio.h>

enum { REDUCE_SECONDS = 120 };

char *file_target_time;

void file_target_clear(FileTarget *job) {
  test_free(job->reduced);
  check_result_free(job->found);
  test_free(job->test);
  checking_clear(&job->checking);
}

bool file_target_is(const char *target) {
  return !settings_parse_id(target, &(gint64){0}) &&
         (strpbrk(target, "./") || g_file_test(target, G_FILE_TEST_EXISTS));
}

static bool is_launch(const char *path) { return !path || application_is_recording(path); }

// `path` is NULL for a project.
static bool check_target(FileTarget *job, const char *path, bool by_kernel, double seconds,
                         GError **error) {
  if (by_kernel)
    job->test =
        launch_target_case(&job->checking, path, seconds, &job->found, &job->lines_before, error);
  if (job->test || *error)
    return job->test != NULL;
  if (!path)
    return wd_fail(error, WD_ERROR_INPUT,
                   "no launch of the project differs between builds; `warpdiff check` shows the "
                   "evidence");
  job->test = test_load(path, error);
  if (!job->test)
    return false;
  job->lines_before = reduce_count_lines(job->test->source);
  job->found = checking_run(&job->checking, job->test, error);
  return job->found != NULL;
}

bool file_target_open(FileTarget *job, const CliArgs *args, FileTargetUse use, GError **error) {
  const char *path = args->operands[0];
  double seconds = REDUCE_SECONDS;
  if (path && pack_is(path))
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is a pack, which `check` and `bisect` take; give the bug or the case file "
                   "that it was made from",
                   path);
  if (!cli_duration("--time", file_target_time, &seconds, error) ||
      !checking_open(&job->checking, args->config, error))
    return false;
  bool by_kernel = is_launch(path) || (use == USE_LEAST && test_is_program(path));
  if (by_kernel && use == USE_WHOLE)
    return wd_fail(error, WD_ERROR_INPUT,
                   "a launch's memory holds the program's other data too, which only reduction "
                   "takes out; leave out --no-reduce");
  if (!check_target(job, path, by_kernel, use == USE_WHOLE ? 0 : seconds, error))
    return false;
  if (use == USE_WHOLE)
    return true;
  if (by_kernel && job->test->ptx)
    job->reduced = test_copy(job->test);
  else
    job->reduced =
        check_reduce(job->test, job->found, job->checking.runner, seconds, targets_say, error);
  return job->reduced != NULL;
}

int file_target_reduce(const CliArgs *args, const char *output) {
  g_auto(FileTarget) job = {0};
  g_autoptr(GError) error = NULL;
  // A launch's source is of little use without its case.
  bool to_folder =
      output && is_launch(args->operands[0]) && !text_has(output, "(?i)\\.(?:ptx|cu)\\z");
  if (to_folder && !launch_target_check_folder(output, &error))
    return cli_fail(error);
  if (output && !to_folder && !output_check(OUTPUT_SOURCE, output, &error))
    return cli_fail(error);
  if (!file_target_open(&job, args, USE_REDUCED, &error))
    return cli_fail(error);
  const char *source = job.reduced->source;
  guint lines_before = job.lines_before, lines = reduce_count_lines(source);
  bool saved = false;
  if (to_folder)
    saved = launch_target_save(job.test, source, output, &error);
  else if (output)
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
