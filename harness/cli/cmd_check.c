// warpdiff check: judges a user's kernels, programs and projects.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/pack.h"
#include "harness/cli/checking.h"
#include <stdio.h>

enum { LOG_LINES = 20 };

static struct { char *build, *run, *init; } given;

static const GOptionEntry options[] = {
    CHECKING_OPTIONS,
    {"build", 0, 0, G_OPTION_ARG_FILENAME, &given.build,
     "The command that builds the project in this folder", "CMD"},
    {"run", 0, 0, G_OPTION_ARG_FILENAME, &given.run, "The command that runs its test", "CMD"},
    {"init", 0, 0, G_OPTION_ARG_FILENAME, &given.init,
     "Print a draft of a case file for this CUDA or PTX source", "FILE"},
    {0},
};

static const CliCommand command = {
    "PATH…",
    "Says whether a wrong result is your code's doing or the compiler's. A PATH is a case file, a\n"
    "program with main, a pack, or a folder of cases.",
    "  warpdiff check --init scan.cu > scan.yaml\n"
    "  warpdiff check scan.yaml --toolchain nvrtc@12.4,clang@19\n"
    "  warpdiff check program.cu --ignore 'took .* ms'\n"
    "  warpdiff check --build 'cmake -B out && cmake --build out' --run out/test\n"
    "  git bisect run warpdiff check scan.yaml",
    options,
    0,
    G_MAXINT,
};

// A known verdict passes, and any other fails, unless nothing could be tested.
static int status_of(const Subject *subject, const CheckResult *result) {
  if (subject->has_verdict && result->as_known)
    return EXIT_CLEAN;
  if (result->verdict == VERDICT_UNTESTED)
    return EXIT_UNTESTED;
  return !subject->has_verdict && result->verdict <= VERDICT_FLOAT_VARIATION ? EXIT_CLEAN
                                                                             : EXIT_FOUND;
}

static char *next_command(const Subject *subject, const CheckResult *result) {
  g_autofree char *target = process_quote(
      subject->kind == SUBJECT_PROJECT
          ? (const char *[]){"--build", subject->build_command, "--run", subject->run_command, NULL}
          : (const char *[]){subject->name, NULL});
  bool compiler =
      result->verdict == VERDICT_MISCOMPILE || result->verdict == VERDICT_COMPILER_CRASH;
  if (status_of(subject, result) == EXIT_CLEAN)
    return NULL;
  if (result->verdict == VERDICT_UNTESTED)
    return result->log ? NULL : g_strdup("warpdiff doctor");
  if (!compiler && result->verdict != VERDICT_DIVERGENT)
    return g_strdup_printf("warpdiff check %s", target);
  if (subject->kind == SUBJECT_PROJECT || !result->bad)
    return g_strdup_printf("warpdiff bisect %s", target);
  return g_strdup_printf(compiler ? "warpdiff report %s -o report" : "warpdiff reduce %s", target);
}

static void print_list(const char *title, const GPtrArray *sentences) {
  if (sentences->len)
    g_print("  %s:\n", title);
  for (guint i = 0; i < sentences->len; i++)
    g_print("    - %s\n", (char *)sentences->pdata[i]);
}

static void print_text(const Subject *subject, const CheckResult *result, const char *next,
                       bool brief) {
  g_autofree char *name = g_filename_display_name(subject->name);
  g_print("%s: %s", name, verdict_name(result->verdict));
  if (result->stage)
    g_print(" in %s", result->stage);
  if (subject->has_verdict && result->as_known)
    g_print(", as known");
  else if (subject->has_verdict && result->verdict != VERDICT_UNTESTED)
    g_print(", but known as %s%s", verdict_name(result->due),
            result->due == result->verdict ? " in other toolchains" : "");
  g_print("\n");
  if (brief)
    return;
  g_print("  %s\n", result->summary);
  print_list("Evidence", result->evidence);
  print_list("Not checked", result->unchecked);
  if (next)
    g_print("  %s: %s\n", g_str_has_prefix(next, "warpdiff check") ? "After a change" : "Next",
            next);
}

static GVariant *strings(GPtrArray *texts) {
  GVariantBuilder array = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
  for (guint i = 0; i < texts->len; i++)
    g_variant_builder_add(&array, "^ay", texts->pdata[i]);
  return g_variant_builder_end(&array);
}

static void print_json(const Subject *subject, const CheckResult *result, const char *next) {
  g_autofree char *valid = next ? g_utf8_make_valid(next, -1) : NULL;
  cli_print_json(g_variant_new_parsed(
      "{'case': <%^ay>, 'verdict': <%s>, 'stage': <%ms>, 'wrong': %v, 'agreeing': %v, 'summary': "
      "<%s>, 'evidence': %v, 'not_checked': %v, 'known': <%ms>, 'passed': <%b>, 'next': <%ms>}",
      subject->name, verdict_name(result->verdict), result->stage, strings(result->wrong),
      strings(result->agreeing), result->summary, strings(result->evidence),
      strings(result->unchecked), subject->has_verdict ? verdict_name(result->due) : NULL,
      status_of(subject, result) == EXIT_CLEAN, valid));
}

static void print_log(const char *log) {
  g_auto(GStrv) lines = g_strsplit(log, "\n", LOG_LINES + 1);
  for (int i = 0; i < LOG_LINES && lines[i] && (*lines[i] || lines[i + 1]); i++)
    g_printerr("%.300s\n", lines[i]);
}

static int print_result(const Subject *subject, const CheckResult *result, bool json, bool many) {
  int status = status_of(subject, result);
  g_autofree char *next = next_command(subject, result);
  if (json)
    print_json(subject, result, next);
  else
    print_text(subject, result, next, many && status == EXIT_CLEAN);
  fflush(stdout);
  if (result->log && status != EXIT_CLEAN)
    print_log(result->log);
  return status;
}

// Consumes the subject. If that is NULL, `error` says why.
static int check_one(const Checking *checking, Subject *loaded, GError *error, bool json,
                     bool many) {
  g_autoptr(Subject) subject = loaded;
  g_autoptr(GError) cause = error;
  g_autoptr(CheckResult) result = subject ? checking_run(checking, subject, &cause) : NULL;
  return result ? print_result(subject, result, json, many) : cli_fail(cause);
}

static int check_pack(const Checking *checking, char *path, bool json, bool many) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Target) pack = pack_read(path, &error);
  const BisectOptions wanted = {checking->config, .toolchains = checking->options.toolchains,
                                .timeout = checking->rig.kernel_timeout};
  bool ready =
      pack && (!pack->subject ||
               subject_ignore(pack->subject, (const char *const *)checking_given.ignore, &error));
  g_autoptr(CheckResult) result =
      ready ? pack_check(pack, &wanted, checking->device, &error) : NULL;
  return result ? print_result(&(Subject){.name = path}, result, json, many) : cli_fail(error);
}

static int worse(int a, int b) {
  static const int order[] = {EXIT_STOPPED, EXIT_USAGE, EXIT_FOUND, EXIT_UNTESTED};
  for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
    if (a == order[i] || b == order[i])
      return order[i];
  return EXIT_CLEAN;
}

static int check_paths(const Checking *checking, const CliArgs *args) {
  g_autoptr(GPtrArray) paths = words_new();
  for (char **operand = args->operands; *operand; operand++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) inside =
        g_file_test(*operand, G_FILE_TEST_IS_DIR) ? check_list_folder(*operand, &error) : NULL;
    if (error)
      return cli_fail(error);
    words_add(paths, inside ? words_get(inside) : (const char *[]){*operand, NULL});
  }
  int status = EXIT_CLEAN;
  for (guint i = 0; i < paths->len && status != EXIT_STOPPED; i++) {
    if (pack_is(paths->pdata[i])) {
      status = worse(status, check_pack(checking, paths->pdata[i], args->json, paths->len > 1));
      continue;
    }
    GError *error = NULL;
    Subject *subject = subject_load(paths->pdata[i], &error);
    status = worse(status, check_one(checking, subject, error, args->json, paths->len > 1));
  }
  return status;
}

static bool check_usage(const CliArgs *args, GError **error) {
  if (given.build && !given.run)
    return wd_fail(error, WD_ERROR_INPUT, "--build needs --run, the command that runs the test");
  if ((*args->operands != NULL) + (given.run != NULL) + (given.init != NULL) != 1)
    return wd_fail(error, WD_ERROR_INPUT,
                   "give either paths, or --run, or --init; see `warpdiff check --help`");
  return true;
}

int cmd_check(int argc, char **argv) {
  g_auto(CliArgs) args = {0};
  g_auto(Checking) checking = {0};
  g_autoptr(GError) error = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error) || !check_usage(&args, &error) ||
      !checking_open(&checking, args.config, &error))
    return cli_fail(error);
  if (given.run)
    return check_one(&checking, subject_new_project(given.build, given.run), NULL, args.json,
                     false);
  if (!given.init)
    return check_paths(&checking, &args);
  g_autofree char *draft = check_draft(given.init, NULL, NULL, &checking.rig, &error);
  if (!draft)
    return cli_fail(error);
  fputs(draft, stdout);
  return EXIT_CLEAN;
}
