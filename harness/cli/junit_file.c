// Keeps the JUnit file in step with the exit status.
#include "harness/cli/junit_file.h"
#include "harness/base/text.h"

#define RUN_CASE "run"

bool junit_file_open(JunitFile *file, const char *suite, const CliArgs *args, const char *path,
                     GError **error) {
  *file = (JunitFile){junit_new(suite), path};
  if (!path)
    return true;
  if (!cli_check_other_file(args, "--junit", path, error))
    return false;
  g_autoptr(Junit) unfinished = junit_new(suite);
  junit_add(unfinished, RUN_CASE, JUNIT_FAILED, "It is still running, or it was killed", NULL);
  return junit_write(unfinished, path, error);
}

static int write_cases(const JunitFile *file, int status) {
  g_autoptr(GError) error = NULL;
  if (file->path && !junit_write(file->junit, file->path, &error))
    return cli_fail(error);
  return status;
}

int junit_file_finish(JunitFile *file, int status) {
  if (status == EXIT_UNTESTED)
    junit_add(file->junit, RUN_CASE, JUNIT_FAILED, "What was asked could not be tested", NULL);
  if (status == EXIT_STOPPED)
    junit_add(file->junit, RUN_CASE, JUNIT_FAILED, "It was stopped before it tested anything",
              NULL);
  return write_cases(file, status);
}

int junit_file_fail(JunitFile *file, const GError *error) {
  g_autofree char *first = text_first_line(error->message);
  junit_add(file->junit, RUN_CASE, JUNIT_FAILED, first, error->message);
  int status = cli_fail(error);
  write_cases(file, status);
  return status;
}

void junit_file_clear(JunitFile *file) { g_clear_pointer(&file->junit, junit_free); }
