// warpdiff bisect: the versions, or the pass, in which something fails.
#include "harness/base/error.h"
#include "harness/bugs/history.h"
#include "harness/cli/checking.h"
#include "harness/cli/targets.h"

#define MAX_RUNS 100000

static void print_json(const Failure *failure, const Bisection *b) {
  g_auto(GVariantBuilder) steps = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (guint i = 0; i < b->steps->len; i++) {
    const BisectStep *s = b->steps->pdata[i];
    g_variant_builder_add_parsed(&steps,
                                 "{'toolchain': <%s>, 'result': <%s>, 'build': <%^ay>, "
                                 "'limit': <%mi>, 'note': <%^ay>, 'runs': <%u>, 'failures': <%u>}",
                                 s->toolchain, grade_name(s->result), s->build, s->limit >= 0,
                                 s->limit, s->note, s->runs, s->failures);
  }
  cli_print_json(g_variant_new_parsed(
      "{'target': <%^ay>, 'over': <%s>, 'arch': <%s>, 'reference': <%ms>, 'failure': <%ms>, "
      "'versions': %v, 'first_bad': <%ms>, 'fixed_in': <%ms>, 'pass': <%ms>, 'flaky': <%b>}",
      failure->test->name, b->axis, b->arch, b->reference,
      b->status ? status_name(b->status) : NULL, g_variant_builder_end(&steps), b->first_bad,
      b->fixed_in, b->pass, b->flaky));
}

static void print_strip(const Bisection *b) {
  const char *before = "";
  for (guint i = 0; i < b->steps->len; i++) {
    const BisectStep *s = b->steps->pdata[i];
    g_autofree char *label =
        s->limit < 0 ? g_strdup(s->toolchain) : g_strdup_printf("limit %d", s->limit);
    g_print(*s->note ? "  %-14s %-5s " : "  %-14s %s", label, grade_name(s->result));
    if (s->failures && s->failures < s->runs)
      g_print("in %u of %u runs: ", s->failures, s->runs);
    g_print("%s\n", *s->note && g_str_equal(s->note, before) ? "the same" : s->note);
    before = s->note;
  }
}

static void print_conclusion(const Failure *failure, const Bisection *b) {
  const BisectStep *first = b->steps->pdata[0];
  if (b->pass) {
    g_print("First bad pass of %s: %s\n", b->first_bad, b->pass);
  } else if (b->first_bad) {
    g_print("First bad: %s%s\n", b->first_bad,
            g_str_equal(first->toolchain, b->first_bad) ? " (the oldest tried)" : "");
    g_print("Fixed in:  %s\n", b->fixed_in ? b->fixed_in : "no version tried");
  } else {
    g_print(b->counts[GRADE_GOOD] ? "No version is bad.\n" : "No version could be tested.\n");
  }
  if (b->flaky)
    g_print("It fails in only some runs, so a good result is less sure; --runs asks for more.\n");
  if (b->first_bad && !failure->test->generated && !failure->test->packed &&
      !status_in_compiler(b->status))
    g_print("`warpdiff check` tells whether the compiler or the kernel is at fault.\n");
}

static void print_text(const Failure *failure, const Bisection *b) {
  const BisectStep *shown = b->steps->pdata[b->steps->len - 1];
  for (guint i = b->steps->len; i-- > 0;)
    if (((const BisectStep *)b->steps->pdata[i])->result == GRADE_BAD)
      shown = b->steps->pdata[i];
  g_print("%s over %s, for %s\n", failure->test->name, b->axis,
          failure_is_on_host(failure) ? "the CPU" : b->arch);
  g_print("Builds:    like `%s`\n", shown->build);
  g_print("Reference: %s\n\n", b->reference                    ? b->reference
                               : status_in_compiler(b->status) ? "a version that compiles is good"
                                                               : "none, as no result was compared");
  print_strip(b);
  g_print("\n");
  print_conclusion(failure, b);
}

typedef struct {
  SettingFlags settings;
  char *over, *runs, *timeout, *build, *run;
  gboolean install;
} Flags;

static void flags_clear(Flags *flags) {
  settings_clear(&flags->settings);
  g_free(flags->over);
  g_free(flags->runs);
  g_free(flags->timeout);
  g_free(flags->build);
  g_free(flags->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static Failure *load(const CliArgs *args, const Flags *flags, Store **store, Bug **bug,
                     GError **error) {
  if (*args->operands ? flags->run || flags->build : !flags->run) {
    wd_fail(error, WD_ERROR_INPUT,
            "give either a TARGET, or --run CMD for a project; see `warpdiff bisect --help`");
    return NULL;
  }
  g_autoptr(Failure) failure = flags->run
                                   ? bisect_user_test(test_new_project(flags->build, flags->run))
                                   : targets_load(args, store, bug, error);
  if (failure && !failure->test->generated && !checking_apply(failure->own_test, error))
    return NULL;
  return g_steal_pointer(&failure);
}

static int bisect(const CliArgs *args, const Flags *flags) {
  static const char *const axes[] = {"nvrtc",     "nvcc",     "ptxas",      "clang",
                                     AXIS_PASSES, "host-gcc", "host-clang", NULL};
  g_autoptr(GError) error = NULL;
  g_autoptr(Config) config = NULL;
  g_autoptr(Store) store = NULL;
  g_autoptr(Bug) bug = NULL;
  g_autoptr(Failure) failure = NULL;
  unsigned axis = G_N_ELEMENTS(axes) - 1;
  guint64 runs = 0;
  double timeout = 0;
  if (!settings_choose("--over", flags->over, axes, &axis, &error) ||
      !cli_number("--runs", flags->runs, 1, MAX_RUNS, &runs, &error) ||
      !cli_duration("--timeout", flags->timeout, &timeout, &error) ||
      !(config = settings_load(args, &flags->settings, &error)) ||
      !(failure = load(args, flags, &store, &bug, &error)))
    return cli_fail(error);
  g_autoptr(Device) device =
      device_open(failure_is_on_host(failure) ? DEVICE_CPU : config->device, 0, &error);
  if (!device)
    return cli_fail(error);
  if (device_info(device)->fallback)
    g_printerr("No GPU: %s.\nOnly a compiler's crash can be bisected here.\n",
               device_info(device)->fallback);
  g_auto(GStrv) specs = settings_split(flags->settings.toolchain);
  const BisectOptions options = {config,         axes[axis],  (const char *const *)specs,
                                 flags->install, (guint)runs, targets_say,
                                 timeout};
  g_autoptr(Bisection) bisection = bisect_run(failure, &options, device, &error);
  if (!bisection)
    return cli_fail(error);
  (args->json ? print_json : print_text)(failure, bisection);
  if (bug && !history_save_bisection(store, bug, bisection, &error))
    return cli_fail(error);
  return bisection->first_bad            ? EXIT_FOUND
         : bisection->counts[GRADE_GOOD] ? EXIT_CLEAN
                                         : EXIT_UNTESTED;
}

int cmd_bisect(int argc, char **argv) {
  g_auto(Flags) flags = {0};
  const GOptionEntry options[] = {
      {"over", 0, 0, G_OPTION_ARG_STRING, &flags.over,
       "nvrtc, nvcc, ptxas, clang or passes (the blamed stage)", "AXIS"},
      {"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.settings.toolchain,
       "The versions to try (all installed), or a stage to hold fixed", "T,…"},
      {"install", 0, 0, G_OPTION_ARG_NONE, &flags.install, "Fetch the versions that it needs",
       NULL},
      {"runs", 0, 0, G_OPTION_ARG_STRING, &flags.runs, "Run each build at least this often", "N"},
      {"timeout", 0, 0, G_OPTION_ARG_STRING, &flags.timeout,
       "The limit for one run of a kernel (1s), program (30s) or project (30m)", "TIME"},
      {"build", 0, 0, G_OPTION_ARG_FILENAME, &flags.build, "Build the project in this folder",
       "CMD"},
      {"run", 0, 0, G_OPTION_ARG_FILENAME, &flags.run, "Run the project in this folder", "CMD"},
      CHECKING_SOURCE_OPTIONS,
      SETTINGS_RUNNER_OPTIONS(flags.settings),
      {0}};
  const CliCommand command = {
      "TARGET",
      "Finds the versions in which a bug, a divergence, a case file, a program or a pack fails.",
      "Examples:\n  warpdiff bisect B7\n  warpdiff bisect kernel.yaml --over nvrtc --install\n"
      "  warpdiff bisect kernel.yaml --over passes --toolchain clang@16\n"
      "  warpdiff bisect --build make --run ./tests --over ptxas",
      options,
      0,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  return checking_parse(&command, argc, argv, &args, &error) ? bisect(&args, &flags)
                                                             : cli_fail(error);
}
