// Checks launches, and hands the guilty one to bisect, reduce or report.
#include "harness/cli/launch_targets.h"
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/base/text.h"
#include "harness/check/application.h"
#include "harness/diagnose/bisect.h"
#include "harness/diagnose/reduce.h"
#include <errno.h>

static bool is_recording(const char *path) { return path && application_is_recording(path); }

static CheckResult *replay(const Checking *checking, const char *path, GError **error) {
  if (runner_has_gpu(checking->runner))
    return checking_run_recording(checking, path, error);
  wd_fail(
      error, WD_ERROR_UNTESTED,
      "%s is a recording, and this needs a GPU to replay it; `warpdiff check` works without one",
      path);
  return NULL;
}

static CheckResult *check_launches(const Checking *checking, const char *path, GError **error) {
  if (is_recording(path))
    return replay(checking, path, error);
  g_autoptr(Test) test = NULL;
  if (path)
    test = test_load(path, error);
  else
    test = test_new_project(checking_given.build, checking_given.run);
  if (!test || !checking_apply(test, error))
    return NULL;
  return application_check_launches(test, &checking->options, checking->runner, error);
}

// A recording has nothing else to fall back on, so for one it is an error that there is none.
static KernelVerdict *find_guilty(const CheckResult *result, const char *path, GError **error) {
  KernelVerdict *worst = result->kernels ? kernels_worst(result->kernels) : NULL;
  if (worst && (worst->verdict == VERDICT_MISCOMPILE || worst->verdict == VERDICT_DIVERGENT)) {
    g_printerr("%s\n", (char *)worst->evidence->pdata[0]);
    return worst;
  }
  if (is_recording(path))
    wd_fail(error, result->verdict == VERDICT_UNTESTED ? WD_ERROR_UNTESTED : WD_ERROR_INPUT,
            "%s has the verdict %s, and this needs a kernel whose builds differ; `warpdiff check` "
            "shows the evidence",
            path, verdict_name(result->verdict));
  return NULL;
}

Failure *launch_target_failure(const CliArgs *args, const char *path, GError **error) {
  g_auto(Checking) checking = {0};
  if (!checking_open(&checking, args->config, error))
    return NULL;
  checking.options.skip_sanitizer = true;
  g_autoptr(CheckResult) result = check_launches(&checking, path, error);
  if (!result)
    return NULL;
  // A kernel that is named may be right here, and wrong in another version.
  KernelVerdict *kernel = NULL;
  if (is_recording(path) && result->compared == 1 && result->kernels->len == 1)
    kernel = result->kernels->pdata[0];
  else
    kernel = find_guilty(result, path, error);
  if (!kernel)
    return NULL;
  Test *test = g_steal_pointer(&kernel->as_case);
  if (!test && build_front_is_unoptimised(kernel->good->build))
    return NULL;
  if (!test) {
    test = g_steal_pointer(&kernel->test);
    test->scratch = g_steal_pointer(&result->scratch);
  }
  text_set(&test->name, "%s", kernel->name);
  Failure *failure = bisect_user_test(test);
  if (!test->ptx)
    failure->stage = kernel->stage;
  return failure;
}

static Test *make_case(const Checking *checking, KernelVerdict *kernel, double seconds,
                       GError **error) {
  Test *test = kernel_as_case(kernel, seconds, &checking->options, checking->runner, error);
  if (!test) {
    if ((*error)->code == WD_ERROR_UNTESTED)
      g_prefix_error(error, "%s cannot be taken out of its program, because ", kernel->name);
    return NULL;
  }
  text_set(&test->name, "%s", kernel->name);
  return test;
}

Test *launch_target_case(const Checking *checking, const char *path, double seconds,
                         CheckResult **found, guint *lines, GError **error) {
  g_autoptr(CheckResult) result = check_launches(checking, path, error);
  if (result && !path && result->verdict == VERDICT_UNTESTED) {
    wd_fail(error, WD_ERROR_UNTESTED,
            "no launch of the project could be compared; `warpdiff check` shows why");
    return NULL;
  }
  KernelVerdict *kernel = result ? find_guilty(result, path, error) : NULL;
  if (!kernel)
    return NULL;
  const Toolchain *driver = toolchains_for(checking->runner->toolchains, JOB_JIT);
  if (!kernel->bad && kernel->test->kernel->origin->jit && driver)
    kernel->bad = test_build_for(kernel->test, checking->runner, driver, true, NULL);
  if (!kernel->bad) {
    wd_fail(error, WD_ERROR_UNTESTED,
            "%s was built by %s, and no installed version goes wrong in the same way; add that one "
            "with `warpdiff toolchains install` or `add`",
            kernel->name, kernel->bad_name);
    return NULL;
  }
  *lines = reduce_count_lines(kernel->as_case ? kernel->as_case->source : kernel->test->source);
  g_autoptr(Test) test = make_case(checking, kernel, seconds, error);
  if (!test)
    return NULL;
  const CheckOptions options = {.builds = (const Build *const[]){kernel->bad, NULL}};
  *found = check_test(test, &options, checking->runner, error);
  return *found ? g_steal_pointer(&test) : NULL;
}

// Saving

bool launch_target_check_folder(const char *folder, GError **error) {
  g_autoptr(GDir) existing = g_dir_open(folder, 0, NULL);
  bool is_taken =
      existing ? g_dir_read_name(existing) != NULL : g_file_test(folder, G_FILE_TEST_EXISTS);
  if (is_taken)
    return wd_fail(error, WD_ERROR_INPUT, "%s is there already; name a new folder", folder);
  return true;
}

bool launch_target_save(const Test *test, const char *source, const char *folder, GError **error) {
  if (!launch_target_check_folder(folder, error))
    return false;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return wd_fail(error, WD_ERROR_INPUT, "cannot make %s: %s", folder, g_strerror(errno));
  g_autoptr(GDir) files = g_dir_open(test->directory, 0, NULL);
  for (const char *name; files && (name = g_dir_read_name(files));) {
    g_autofree char *path = g_build_filename(test->directory, name, NULL), *data = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &data, &size, NULL))
      return wd_fail(error, WD_ERROR_MACHINE, "cannot read %s", path);
    if (!output_put(folder, name, data, size, error))
      return false;
  }
  return output_put(folder, test->file_name, source, strlen(source), error);
}

bool launch_target_draft(const Checking *checking, const char *path, const char *folder,
                         GError **error) {
  if (!launch_target_check_folder(folder, error))
    return false;
  g_autoptr(CheckResult) result = replay(checking, path, error);
  if (!result)
    return false;
  KernelVerdict *kernel = kernels_worst(result->kernels);
  if (!kernel && (result->kernels->len == 1 || !recording_is_at(path)))
    kernel = result->kernels->pdata[0];
  if (!kernel)
    return wd_fail(error, WD_ERROR_INPUT, "no kernel of %s differs; name one, as in %s/KERNEL",
                   path, path);
  if (kernel->verdict == VERDICT_UNTESTED)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot be made a case, because %s", kernel->name,
                   kernel->reason);
  g_autoptr(Test) test = make_case(checking, kernel, 0, error);
  return test && launch_target_save(test, test->source, folder, error);
}
