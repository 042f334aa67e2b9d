// Checks a user's file and reduces it.
#include "harness/cli/file_targets.h"
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/base/process.h"
#include "harness/check/reduce.h"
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

bool file_target_open(FileTarget *job, const CliArgs *args, bool reduce, GError **error) {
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
  g_auto(FileTarget) job = {0};
  g_autoptr(GError) error = NULL;
  if (output && !output_check(OUTPUT_SOURCE, output, &error))
    return cli_fail(error);
  if (!file_target_open(&job, args, true, &error))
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
