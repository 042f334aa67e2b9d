// warpdiff scan: looks for known bugs of ptxas in a user's code.
#include "harness/base/demangle.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/cli/checking.h"
#include "harness/cli/settings.h"
#include "harness/scan/scan.h"

enum { MOST_NAMED = 10 };

static const char *const OUTCOME_NAMES[] = {[TRIAL_NOT_RUN] = "not-run",
                                            [TRIAL_RIGHT] = "right",
                                            [TRIAL_UNCLEAR] = "unclear",
                                            [TRIAL_WRONG] = "wrong"};

static GVariant *maybe_number(unsigned number) { return g_variant_new("mu", number != 0, number); }

static void print_json(const ScanMatch *match) {
  const CatalogueEntry *entry = match->pattern->entry;
  g_autofree char *versions = catalogue_versions(entry), *fix = catalogue_fix(entry);
  g_autofree char *source = NULL;
  if (match->source)
    source = g_utf8_make_valid(match->source, -1);
  cli_print_json(g_variant_new_parsed(
      "{'file': <%^ay>, 'kernel': <%^ay>, 'bug': <%s>, 'confirmed': <%b>, 'trial': <%s>, "
      "'evidence': <%ms>, 'function': <%^ay>, 'source': <%ms>, 'line': <%*>, 'ptx_line': <%*>, "
      "'places': <%u>, 'versions': <%s>, 'fix': <%s>, 'workaround': <%ms>, "
      "'built_by': <%ms>}",
      match->file, match->kernel, entry->name, match->outcome == TRIAL_WRONG,
      OUTCOME_NAMES[match->outcome], match->evidence, match->function, source,
      maybe_number(match->line), maybe_number(match->ptx_line), match->places, versions, fix,
      catalogue_workaround(entry), match->built_by));
}

static void print_place(const ScanMatch *match) {
  g_autofree char *file = g_filename_display_name(match->file);
  g_autofree char *kernel = ptx_demangle(match->kernel, false);
  g_print("%s", file);
  if (match->ptx_line)
    g_print(":%u", match->ptx_line);
  g_print(": %s in %s\n", match->pattern->entry->name, kernel);
  if (!g_str_equal(match->function, match->kernel)) {
    g_autofree char *function = ptx_demangle(match->function, false);
    g_print("  function    %s\n", function);
  }
  if (match->source) {
    g_autofree char *source = g_filename_display_name(match->source);
    g_print("  source      %s:%u\n", source, match->line);
  }
}

static void print_match(const ScanMatch *match, bool can_run) {
  const CatalogueEntry *entry = match->pattern->entry;
  print_place(match);
  g_autofree char *versions = catalogue_versions(entry), *fix = catalogue_fix(entry);
  g_print("  bug         %s\n", entry->bug->effect);
  g_print("  versions    ptxas %s, %s\n", versions, fix);
  if (catalogue_workaround(entry))
    g_print("  workaround  %s\n", catalogue_workaround(entry));
  if (match->built_by)
    g_print("  built by    ptxas %s, which has the bug. To try it, give --toolchain ptxas@%s\n",
            match->built_by, match->built_by);
  else if (match->outcome == TRIAL_WRONG)
    g_print("  confirmed   %s\n"
            "              Whether the program ever sees that input is not known.\n",
            match->evidence);
  else if (match->outcome == TRIAL_RIGHT)
    g_print("  confirmed   no: cut out of its kernel, it goes wrong on no input that was tried\n");
  else if (match->outcome == TRIAL_UNCLEAR)
    g_print("  confirmed   no: it goes wrong, but -O0 does not cure it as it does this bug\n");
  else if (can_run)
    g_print("  confirmed   no: it could not be cut out and run\n");
  g_print("\n");
}

static void print_gaps(const GPtrArray *gaps) {
  g_autoptr(GPtrArray) others = words_new();
  unsigned unnamed = 0;
  for (guint i = 0; i < gaps->len; i++) {
    const Gap *gap = gaps->pdata[i];
    g_autofree char *file = g_filename_display_name(gap->file);
    g_autofree char *reason = g_utf8_make_valid(gap->reason, -1);
    if (gap->kind != GAP_NO_CODE)
      g_printerr("%s: not scanned%s: %s\n", file, gap->in_part ? " in full" : "", reason);
    else if (others->len < MOST_NAMED)
      WORDS_ADD(others, file);
    else
      unnamed++;
  }
  if (unnamed)
    text_add(others, "%u more files", unnamed);
  g_autofree char *list = text_list(others);
  if (others->len)
    g_printerr("In folders, and not scanned for lack of PTX: %s\n", list);
}

static const char *plural(guint64 count, const char *ending) { return count == 1 ? "" : ending; }

static char *summarise(const Scan *scan, const ScanRelease *release, const Runner *runner) {
  GString *text = g_string_new(NULL);
  unsigned matches = scan->matches->len, confirmed = 0, of_others = 0;
  for (guint i = 0; i < matches; i++) {
    const ScanMatch *match = scan->matches->pdata[i];
    confirmed += match->outcome == TRIAL_WRONG;
    of_others += match->built_by != NULL;
  }
  g_string_append_printf(
      text, "%u match%s in %" G_GUINT64_FORMAT " kernel%s scanned, for %u known bugs of ", matches,
      plural(matches, "es"), scan->kernels, plural(scan->kernels, "s"), scan->bugs);
  if (release->version)
    g_string_append_printf(text, "ptxas %s.\n", release->version);
  else
    g_string_append(text, "any ptxas.\n");
  if (of_others)
    g_string_append_printf(text, "That includes %u for the release that built the file.\n",
                           of_others);
  if (matches && !runner_has_gpu(runner))
    g_string_append(text, "None was run, since that takes a GPU.\n");
  else if (matches && !release->assembler)
    g_string_append(text, "None was run, since that ptxas is not installed.\n");
  else if (matches)
    g_string_append_printf(text, "%u confirmed on the GPU, with %s.\n", confirmed,
                           release->assembler->name);
  if (scan->left_out)
    g_string_append_printf(text,
                           "Left out: %u match%s for other versions. If another ptxas builds this "
                           "code, name it with --toolchain.\n",
                           scan->left_out, plural(scan->left_out, "es"));
  return g_string_free(text, FALSE);
}

static int exit_status(const Scan *scan) {
  if (scan->matches->len)
    return EXIT_FOUND;
  int status = EXIT_CLEAN;
  for (guint i = 0; i < scan->gaps->len; i++) {
    const Gap *gap = scan->gaps->pdata[i];
    if (gap->kind == GAP_BAD)
      return EXIT_USAGE;
    if (gap->kind == GAP_UNTESTED)
      status = EXIT_UNTESTED;
  }
  return status;
}

static int conclude(const Scan *scan, const ScanRelease *release, const Runner *runner, bool json) {
  for (guint i = 0; i < scan->matches->len; i++) {
    if (json)
      print_json(scan->matches->pdata[i]);
    else
      print_match(scan->matches->pdata[i], runner_has_gpu(runner) && release->assembler);
  }
  print_gaps(scan->gaps);
  g_autofree char *summary = summarise(scan, release, runner);
  if (!scan->functions)
    g_printerr("Nothing was scanned.\n");
  else if (json)
    g_printerr("%s", summary);
  else
    g_print("%s", summary);
  return exit_status(scan);
}

static int scan_paths(const CliArgs *args, const SettingFlags *flags, const char *toolchain) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Config) config = settings_load(args, flags, &error);
  if (!config)
    return cli_fail(error);
  g_autoptr(Runner) runner = runner_open(config, &error);
  if (!runner)
    return cli_fail(error);
  runner_allow_users_code(runner, 0);
  ScanRelease release = {0};
  if (!scan_choose_release(runner->toolchains, toolchain, &release, &error))
    return cli_fail(error);
  g_auto(GStrv) source_flags = checking_flags();
  g_autoptr(Scan) scan = scan_run(args->operands, source_flags, &release, runner, &error);
  int status = scan ? conclude(scan, &release, runner, args->json) : cli_fail(error);
  g_free(release.version);
  return status;
}

int cmd_scan(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  g_autofree char *toolchain = NULL;
  const GOptionEntry options[] = {{"toolchain", 0, 0, G_OPTION_ARG_FILENAME, &toolchain,
                                   "Look for this release's bugs, or with ptxas@all for any (the "
                                   "default ptxas, and each file's own)",
                                   "T"},
                                  CHECKING_COMPILE_OPTIONS,
                                  {"device", 0, 0, G_OPTION_ARG_STRING, &flags.device,
                                   "auto, gpu, or ptx to run no match (auto)", "WHICH"},
                                  {"arch", 0, 0, G_OPTION_ARG_STRING, &flags.arch,
                                   "Compile sources for this (the GPU's, or sm_90)", "sm_NN"},
                                  {0}};
  const CliCommand command = {
      "PATH…",
      "Looks for known bugs of ptxas in PTX, CUDA sources, binaries, recordings and folders.",
      "Examples:\n"
      "  warpdiff scan kernel.cu -I include\n"
      "  warpdiff scan build/libsolver.so\n"
      "  warpdiff scan ~/.triton/cache --toolchain ptxas@12.8",
      options,
      1,
      G_MAXINT};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(GPtrArray) words = checking_split_options(argc, argv);
  if (!cli_parse(&command, (int)words->len, (char **)words_get(words), &args, &error))
    return cli_fail(error);
  return scan_paths(&args, &flags, toolchain);
}
