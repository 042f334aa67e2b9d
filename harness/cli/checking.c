// Sets up the toolchains, the GPU and the limits for trying a user's files.
#include "harness/cli/checking.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/check/application.h"
#include "harness/cli/settings.h"
#include "harness/cli/targets.h"
#include <sys/ioctl.h>
#include <unistd.h>

CheckingGiven checking_given;

// Moves the sources with no main function out of the operands, if just one program is there.
static void take_sources(CliArgs *args) {
  g_autoptr(GPtrArray) others = words_new(), sources = words_new();
  for (char **operand = args->operands; *operand; operand++)
    WORDS_ADD(test_is_part(*operand) ? sources : others, *operand);
  if (others->len != 1 || !sources->len || !test_is_program(others->pdata[0]))
    return;
  words_store(&args->operands, others);
  words_store(&checking_given.sources, sources);
}

GPtrArray *checking_split_options(int argc, char **argv) {
  GPtrArray *words = words_new();
  for (int i = 0; i < argc; i++) {
    bool is_value = i > 0 && text_has(argv[i - 1], "\\A--ignore\\z");
    if (!is_value && text_has(argv[i], "\\A-[ID].")) {
      text_add(words, "%.2s", argv[i]);
      WORDS_ADD(words, argv[i] + 2);
    } else {
      WORDS_ADD(words, argv[i]);
    }
  }
  return words;
}

bool checking_parse(const CliCommand *command, int argc, char **argv, CliArgs *args,
                    GError **error) {
  int end = 0;
  while (end < argc && !g_str_equal(argv[end], "--"))
    end++;
  g_autoptr(GPtrArray) words = checking_split_options(end, argv);
  CliCommand lenient = *command;
  lenient.min_operands = 0;
  lenient.max_operands = G_MAXINT;
  if (!cli_parse(&lenient, (int)words->len, (char **)words_get(words), args, error))
    return false;
  if (end < argc && *args->operands) {
    checking_given.arguments = g_strdupv(argv + end + 1);
  } else if (end < argc) {
    g_strfreev(args->operands);
    args->operands = g_strdupv(argv + end + 1);
  }
  take_sources(args);
  if (checking_given.build && !checking_given.run)
    return wd_fail(error, WD_ERROR_INPUT, "--build needs --run, the command that runs the test");
  if (checking_given.run && *args->operands)
    return wd_fail(error, WD_ERROR_INPUT, "give either a TARGET, or --run CMD for a project");
  if (checking_given.run)
    return true;
  return cli_check_operands(command, args, error);
}

GStrv checking_flags(void) {
  g_autoptr(GPtrArray) flags = words_new();
  for (char **folder = checking_given.includes; folder && *folder; folder++)
    text_add(flags, "-I%s", *folder);
  for (char **macro = checking_given.defines; macro && *macro; macro++)
    text_add(flags, "-D%s", *macro);
  if (!flags->len)
    return NULL;
  return g_strdupv((char **)words_get(flags));
}

// Whether the user has redirected some input for a program, whose runs get none.
static bool would_lose_input(const Test *test) {
  int waiting = 0;
  if (test->kind != TEST_PROGRAM || isatty(STDIN_FILENO))
    return false;
  if (ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0)
    return false;
  return text_has(test->source, "\\b(?:scanf|getchar|stdin|cin|STDIN_FILENO)\\b");
}

bool checking_apply(Test *test, GError **error) {
  if (would_lose_input(test))
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s would not get this standard input; check it as a project, with --build "
                   "'nvcc ...' --run './a.out < FILE'",
                   test->name);
  g_auto(GStrv) flags = checking_flags();
  if (!test_extend(test, flags, checking_given.sources, checking_given.arguments, error))
    return false;
  if (test_ignore(test, (const char *const *)checking_given.ignore, error))
    return true;
  g_prefix_error(error, "--ignore: ");
  return false;
}

bool checking_open(Checking *checking, const char *config, GError **error) {
  double timeout = 0;
  if (!cli_duration("--timeout", checking_given.timeout, &timeout, error))
    return false;
  checking->config = config_load(config, error);
  if (!checking->config)
    return false;
  unsigned device = checking->config->device;
  if (!settings_choose("--device", checking_given.device, device_names, &device, error))
    return false;
  checking->config->device = device;
  Runner *runner = checking->runner = runner_open(checking->config, error);
  if (!runner)
    return false;
  runner_allow_users_code(runner, timeout);
  if (runner_has_gpu(runner)) // Code for any other could not be compared.
    runner->arch = device_info(runner->device)->arch;
  if (checking_given.toolchains) {
    g_autofree char *all = g_strjoinv(",", checking_given.toolchains);
    checking->toolchains = text_find_all(all, "\\s*([^,]*[^,\\s])");
  }
  checking->options = (CheckOptions){(const char *const *)checking->toolchains,
                                     .config = checking->config, .say = targets_say};
  return true;
}

CheckResult *checking_run(const Checking *checking, Test *test, GError **error) {
  if (!checking_apply(test, error))
    return NULL;
  return application_check(test, &checking->options, checking->runner, error);
}

CheckResult *checking_run_recording(const Checking *checking, const char *path, GError **error) {
  const CheckingGiven *given = &checking_given;
  if (given->toolchains || given->includes || given->defines || given->ignore || given->arguments) {
    wd_fail(
        error, WD_ERROR_INPUT,
        "%s is a recording, which is built already; `warpdiff bisect` tries other versions on it",
        path);
    return NULL;
  }
  return application_check_recording(path, &checking->options, checking->runner, error);
}

void checking_clear(Checking *checking) {
  runner_close(checking->runner);
  config_free(checking->config);
  g_strfreev(checking->toolchains);
}
