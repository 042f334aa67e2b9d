// warpdiff check: judges a user's kernels, programs and projects.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/check/application.h"
#include "harness/check/known_bug.h"
#include "harness/cli/launch_targets.h"
#include "harness/cli/saving.h"
#include "harness/pack/pack.h"
#include <stdio.h>

enum { LOG_LINES = 20 };

static struct {
  char *init, *kernel, *output;
  gboolean save;
} given;

static const GOptionEntry options[] = {
    CHECKING_OPTIONS,
    CHECKING_DEVICE_OPTION,
    {"init", 0, 0, G_OPTION_ARG_FILENAME, &given.init,
     "Draft a case file for this CUDA or PTX source, or recording", "FILE"},
    {"kernel", 0, 0, G_OPTION_ARG_STRING, &given.kernel,
     "With --init: the kernel, if the source has several", "NAME"},
    {"save", 0, 0, G_OPTION_ARG_NONE, &given.save,
     "Store each case that shows a compiler's bug in the database", NULL},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output,
     "With --init of a recording: the new folder for the case", "DIR"},
    {0},
};

static const CliCommand command = {
    "PATH… [-- ARG…]",
    "Says whether a wrong result is your code's doing or the compiler's. A PATH is a case file, a\n"
    "program with main, a pack, a recording, or a folder of cases and programs. A program may be\n"
    "followed by its further sources, and after -- by its arguments.",
    "  warpdiff check --init scan.cu > scan.yaml\n"
    "  warpdiff check scan.yaml --toolchain nvrtc@12.4,clang@19\n"
    "  warpdiff check main.cu util.cu -I include -D N=64 -- input.txt\n"
    "  warpdiff check --build 'cmake -B out && cmake --build out' --run out/test\n"
    "  git bisect run warpdiff check scan.yaml",
    options,
    0,
    G_MAXINT,
};

// A known verdict passes, and any other fails, unless nothing could be tested.
static int status_of(const Test *test, const CheckResult *result) {
  if (test->has_verdict && result->as_known)
    return EXIT_CLEAN;
  if (result->verdict == VERDICT_UNTESTED)
    return EXIT_UNTESTED;
  return !test->has_verdict && result->verdict <= VERDICT_FLOAT_VARIATION ? EXIT_CLEAN : EXIT_FOUND;
}

static void add_option(GPtrArray *words, const char *option, const char *value) {
  if (value)
    WORDS_ADD(words, option, value);
}

// Another command on the same test, with the options that this one was given.
static char *repeat_with(const char *name, const Test *test, const CliArgs *args) {
  g_autoptr(GPtrArray) words = words_new();
  g_auto(GStrv) flags = checking_flags();
  WORDS_ADD(words, "warpdiff", name);
  add_option(words, "--build", checking_given.build);
  add_option(words, "--run", checking_given.run);
  if (!checking_given.run)
    WORDS_ADD(words, test->name);
  words_add(words, (const char *const *)checking_given.sources);
  words_add(words, (const char *const *)flags);
  add_option(words, "--config", args->config);
  for (char **list = checking_given.toolchains; list && *list; list++)
    if (!g_str_equal(name, "bisect") || !strpbrk(*list, " |")) // It takes no whole builds.
      add_option(words, "--toolchain", *list);
  for (char **pattern = checking_given.ignore; pattern && *pattern; pattern++)
    add_option(words, "--ignore", *pattern);
  add_option(words, "--timeout", checking_given.timeout);
  add_option(words, "--device", checking_given.device);
  if (g_str_equal(name, "report"))
    add_option(words, "-o", "report");
  if (checking_given.arguments)
    WORDS_ADD(words, "--");
  words_add(words, (const char *const *)checking_given.arguments);
  return process_quote(words_get(words));
}

static bool is_for_user_to_mend(Verdict verdict) {
  return verdict != VERDICT_MISCOMPILE && verdict != VERDICT_COMPILER_CRASH &&
         verdict != VERDICT_DIVERGENT && verdict != VERDICT_UNTESTED;
}

static char *next_command(const Test *test, const CheckResult *result, const CliArgs *args) {
  Verdict verdict = result->verdict;
  bool compiler = verdict == VERDICT_MISCOMPILE || verdict == VERDICT_COMPILER_CRASH;
  if (status_of(test, result) == EXIT_CLEAN)
    return NULL;
  if (result->compared && !result->agreeing->len && !result->failure) // Only interpreted.
    return NULL;
  if (verdict == VERDICT_UNTESTED)
    return result->log || result->agreeing->len ? NULL : g_strdup("warpdiff doctor");
  if (is_for_user_to_mend(verdict))
    return repeat_with("check", test, args);
  if (compiler && result->kernels && kernels_worst(result->kernels))
    return repeat_with("report", test, args);
  if (!test->source || !result->failure)
    return repeat_with("bisect", test, args);
  return repeat_with(compiler ? "report" : "reduce", test, args);
}

static void print_list(const char *title, const GPtrArray *sentences) {
  if (sentences->len)
    g_print("  %s:\n", title);
  for (guint i = 0; i < sentences->len; i++) {
    g_autofree char *indented = text_replace(sentences->pdata[i], "\\n", "\n        ");
    g_print("    - %s\n", indented);
  }
}

static void print_naming(const CheckResult *result, Naming naming) {
  g_autofree char *words = naming_words(naming);
  if (!words)
    return;
  g_print("  Known bug: %s.\n", words);
  const char *workaround = catalogue_workaround(naming.entry);
  if (workaround && !result->workaround && naming.kind == NAMING_SAME)
    g_print("  Workaround: %s.\n", workaround);
}

static void print_text(const Test *test, const CheckResult *result, Naming naming, const char *next,
                       bool brief) {
  g_autofree char *name = g_filename_display_name(test->name);
  g_print("%s: %s", name, verdict_name(result->verdict));
  if (result->stage)
    g_print(" in %s", result->stage);
  if (test->has_verdict && result->as_known)
    g_print(", as known");
  else if (test->has_verdict && result->verdict != VERDICT_UNTESTED)
    g_print(", but known as %s%s", verdict_name(result->due),
            result->due == result->verdict ? " in other toolchains" : "");
  g_print("\n");
  if (brief)
    return;
  g_print("  %s\n", result->summary);
  print_list("Evidence", result->evidence);
  print_naming(result, naming);
  if (result->workaround) {
    g_autofree char *indented = text_replace(result->workaround, "\\n", "\n    ");
    g_print("  Workaround: %s\n", indented);
  }
  if (result->launches)
    g_print("  Launches: %" G_GUINT64_FORMAT ". Kernels compared: %u of %u.\n", result->launches,
            result->compared, result->kernels->len);
  print_list("Not checked", result->unchecked);
  if (next)
    g_print("  %s: %s\n", is_for_user_to_mend(result->verdict) ? "After a change" : "Next", next);
}

static GVariant *strings(GPtrArray *texts) {
  GVariantBuilder array = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
  for (guint i = 0; i < texts->len; i++)
    g_variant_builder_add(&array, "^ay", texts->pdata[i]);
  return g_variant_builder_end(&array);
}

static GVariant *list_kernels(const CheckResult *result) {
  GVariantBuilder array = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (guint i = 0; result->kernels && i < result->kernels->len; i++) {
    const KernelVerdict *kernel = result->kernels->pdata[i];
    if (kernel->verdict == VERDICT_AGREE)
      continue;
    const char *why = kernel->reason;
    if (kernel->evidence->len && kernel->verdict != VERDICT_UNTESTED)
      why = kernel->evidence->pdata[0];
    g_variant_builder_add_parsed(&array, "{'name': <%^ay>, 'verdict': <%s>, 'why': <%^ay>}",
                                 kernel->name, verdict_name(kernel->verdict), why ? why : "");
  }
  return g_variant_builder_end(&array);
}

static void print_json(const Test *test, const CheckResult *result, Naming naming,
                       const char *next) {
  g_autofree char *valid = next ? g_utf8_make_valid(next, -1) : NULL;
  g_autoptr(GVariant) common = g_variant_ref_sink(g_variant_new_parsed(
      "{'case': <%^ay>, 'verdict': <%s>, 'stage': <%ms>, 'wrong': %v, 'agreeing': %v, 'summary': "
      "<%s>, 'evidence': %v, 'not_checked': %v, 'known': <%ms>, 'passed': <%b>, 'next': <%ms>, "
      "'launches': <%t>, 'compared': <%u>, 'workaround': <%ms>, 'kernels': %v}",
      test->name, verdict_name(result->verdict), result->stage, strings(result->wrong),
      strings(result->agreeing), result->summary, strings(result->evidence),
      strings(result->unchecked), test->has_verdict ? verdict_name(result->due) : NULL,
      status_of(test, result) == EXIT_CLEAN, valid, result->launches, result->compared,
      result->workaround, list_kernels(result)));
  g_autoptr(GVariantDict) fields = g_variant_dict_new(common);
  naming_add_fields(naming, fields);
  cli_print_json(g_variant_dict_end(fields));
}

static void print_log(const char *log) {
  g_auto(GStrv) lines = g_strsplit(log, "\n", LOG_LINES + 1);
  for (int i = 0; i < LOG_LINES && lines[i] && (*lines[i] || lines[i + 1]); i++)
    g_printerr("%.300s\n", lines[i]);
}

static int print_result(const Checking *checking, const Test *test, const CheckResult *result,
                        const CliArgs *args, bool many) {
  int status = status_of(test, result);
  g_autofree char *next = next_command(test, result, args);
  Naming naming = check_name_bug(result, checking->runner->arch);
  if (args->json)
    print_json(test, result, naming, next);
  else
    print_text(test, result, naming, next, many && status == EXIT_CLEAN);
  fflush(stdout);
  if (result->log && status != EXIT_CLEAN)
    print_log(result->log);
  if (given.save && !test->c && saving_is_due(result))
    g_printerr("Not saved, since only case files are. `warpdiff check --init` drafts one.\n");
  return status;
}

// Consumes the test. If that is NULL, `error` says why.
static int check_one(const Checking *checking, Test *loaded, GError *error, const CliArgs *args,
                     bool many) {
  g_autoptr(Test) test = loaded;
  g_autoptr(GError) cause = error;
  g_autoptr(CheckResult) result = test ? checking_run(checking, test, &cause) : NULL;
  if (!result)
    return cli_fail(cause);
  int status = print_result(checking, test, result, args, many);
  if (given.save && test->c && saving_is_due(result) &&
      !saving_add(args, result, checking->runner, &cause))
    return cli_fail(cause);
  return status;
}

static int check_pack(const Checking *checking, char *path, const CliArgs *args, bool many) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Failure) pack = pack_read(path, &error);
  const SweepOptions wanted = {checking->config, .toolchains = checking->options.toolchains,
                               .timeout = checking->runner->kernel_timeout};
  bool ready =
      pack && (!pack->test->c ||
               test_ignore(pack->own_test, (const char *const *)checking_given.ignore, &error));
  g_autoptr(CheckResult) result =
      ready ? pack_check(pack, &wanted, checking->runner->device, &error) : NULL;
  return result ? print_result(checking, &(Test){.name = path}, result, args, many)
                : cli_fail(error);
}

static int check_recording(const Checking *checking, char *path, const CliArgs *args, bool many) {
  g_autoptr(GError) error = NULL;
  g_autoptr(CheckResult) result = checking_run_recording(checking, path, &error);
  if (!result)
    return cli_fail(error);
  return print_result(checking, &(Test){.name = path}, result, args, many);
}

static int worse(int a, int b) {
  static const int order[] = {EXIT_STOPPED, EXIT_USAGE, EXIT_FOUND, EXIT_UNTESTED};
  for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
    if (a == order[i] || b == order[i])
      return order[i];
  return EXIT_CLEAN;
}

static int check_paths(const Checking *checking, const CliArgs *args) {
  g_autoptr(GPtrArray) paths = words_new(), skipped = words_new();
  for (char **operand = args->operands; *operand; operand++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) inside = NULL;
    if (g_file_test(*operand, G_FILE_TEST_IS_DIR) && !application_is_recording(*operand))
      inside = check_list_folder(*operand, skipped, &error);
    if (error)
      return cli_fail(error);
    words_add(paths, inside ? words_get(inside) : (const char *[]){*operand, NULL});
  }
  for (guint i = 0; i < skipped->len; i++)
    g_printerr("Not checked: %s\n", (char *)skipped->pdata[i]);
  int status = EXIT_CLEAN;
  for (guint i = 0; i < paths->len && status != EXIT_STOPPED; i++) {
    if (application_is_recording(paths->pdata[i])) {
      status = worse(status, check_recording(checking, paths->pdata[i], args, paths->len > 1));
      continue;
    }
    if (pack_is(paths->pdata[i])) {
      status = worse(status, check_pack(checking, paths->pdata[i], args, paths->len > 1));
      continue;
    }
    GError *error = NULL;
    Test *test = test_load(paths->pdata[i], &error);
    status = worse(status, check_one(checking, test, error, args, paths->len > 1));
  }
  return status;
}

static bool check_usage(const CliArgs *args, GError **error) {
  if (given.kernel && !given.init)
    return wd_fail(error, WD_ERROR_INPUT, "--kernel is for --init; a case file names its own");
  if (given.save && (checking_given.run || given.init))
    return wd_fail(error, WD_ERROR_INPUT, "--save is for case files, and not for --run or --init");
  if (given.save && !store_check(args->db, error))
    return false;
  if ((given.init && application_is_recording(given.init)) != (given.output != NULL))
    return wd_fail(error, WD_ERROR_INPUT, "--init of a recording needs -o DIR, and only that does");
  if ((*args->operands != NULL) + (checking_given.run != NULL) + (given.init != NULL) != 1)
    return wd_fail(error, WD_ERROR_INPUT,
                   "give either paths, or --run, or --init; see `warpdiff check --help`");
  return true;
}

static int draft_from_recording(const Checking *checking) {
  g_autoptr(GError) error = NULL;
  g_autofree char *path = g_build_filename(given.init, given.kernel, NULL);
  if (!launch_target_draft(checking, path, given.output, &error))
    return cli_fail(error);
  g_print("Wrote %s/case.yaml\n", given.output);
  return EXIT_CLEAN;
}

int cmd_check(int argc, char **argv) {
  g_auto(CliArgs) args = {0};
  g_auto(Checking) checking = {0};
  g_autoptr(GError) error = NULL;
  if (!checking_parse(&command, argc, argv, &args, &error) || !check_usage(&args, &error) ||
      !checking_open(&checking, args.config, &error))
    return cli_fail(error);
  if (checking_given.run)
    return check_one(&checking, test_new_project(checking_given.build, checking_given.run), NULL,
                     &args, false);
  if (!given.init)
    return check_paths(&checking, &args);
  if (given.output)
    return draft_from_recording(&checking);
  g_auto(GStrv) flags = checking_flags();
  g_autofree char *draft =
      check_draft(given.init, given.kernel, (const char *const *)flags, checking.runner, &error);
  if (!draft)
    return cli_fail(error);
  fputs(draft, stdout);
  return EXIT_CLEAN;
}
