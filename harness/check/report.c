// Puts a report together, and runs its commands.
#include "harness/check/report.h"
#include "harness/base/error.h"
#include "harness/base/redact.h"
#include "harness/check/launcher.h"
#include "harness/sandbox/sandbox.h"
#include "harness/test/arch.h"
#include "harness/test/headers.h"
#include "harness/test/kinds.h"
#include "harness/toolchain/portable.h"

enum { BAD, GOOD, SIDES, MOST_QUOTED_BYTES = 8000 };
static const char *const SIDE_NAMES[] = {"bad", "good"};
// The files of a report and those that its commands make, whose names no header may take.
static const char OWN_FILES[] =
    "(?i)\\A(report\\.md|repro(\\.cu|\\.o)?|kernel\\.(cu|ptx|cubin)|stand_in\\.h|"
    "(bad|good)\\.(ptx|sass)|data\\d+\\.hex)\\z";

typedef struct {
  const Build *build; // NULL for the good side of a crash.
  Artifact *artifact;
  Result *seen;
  char *commands;        // For sh.
  const Toolchain *tool; // The one whose folder they need on PATH.
} Side;

typedef struct {
  const Test *test;
  const CheckResult *found;
  const Runner *runner;
  Side sides[SIDES];
  CheckReport *report;
  const char *arch;
  Headers *headers;
  Test bundled;       // The test as the report holds it. It borrows from `headers`.
  bool has_libdevice; // Whether a crashing clang is given it. Most crash without.
} Writing;

static void writer_clear(Writing *writer) {
  for (Side *side = writer->sides; side < writer->sides + SIDES; side++) {
    artifact_free(side->artifact);
    result_free(side->seen);
    g_free(side->commands);
  }
  check_report_free(writer->report);
  headers_free(writer->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writing, writer_clear)

static void add_file(const Writing *writer, const char *stem, const char *suffix,
                     const char *text) {
  g_hash_table_insert(writer->report->files, g_strconcat(stem, suffix, NULL), redact_source(text));
}

static bool bundle_sources(Writing *writer, GError **error) {
  writer->headers = headers_gather(writer->test, writer->runner->toolchains, OWN_FILES, error);
  if (!writer->headers)
    return false;
  writer->bundled = *writer->test;
  writer->bundled.source = writer->headers->source;
  writer->bundled.flags = (GStrv)words_get(writer->headers->flags);
  GHashTableIter each;
  g_hash_table_iter_init(&each, writer->headers->files);
  for (void *name, *text; g_hash_table_iter_next(&each, &name, &text);)
    add_file(writer, name, "", text);
  return true;
}

// A message without the user's folders, even those in the relative path that they gave.
static char *publishable(const Writing *writer, const char *message) {
  g_autoptr(GString) text = g_string_new(message);
  g_autofree char *base = g_path_get_basename(writer->test->name);
  g_string_replace(text, writer->test->name, base, 0);
  return redact_message(text->str);
}

static bool try_side(Writing *writer, int which, GError **error) {
  Side *side = &writer->sides[which];
  if (!(side->artifact = test_compile(writer->test, side->build, writer->runner, error)) ||
      !(side->seen = test_run(writer->test, side->artifact, writer->runner, NULL, error)))
    return false;
  const Compiled *compiled = side->artifact->compiled;
  const Toolchain *last =
      side->build->assembler.tool ? side->build->assembler.tool : side->build->front.tool;
  g_autofree char *text = ptx_text(compiled->ptx), *ptx = compile_lower_version(text, last->cuda);
  g_autofree char *sass = compile_disassemble(writer->runner->toolchains, &compiled->image, NULL);
  if (*ptx)
    add_file(writer, SIDE_NAMES[which], ".ptx", ptx);
  if (sass)
    add_file(writer, SIDE_NAMES[which], ".sass", sass);
  return true;
}

// Commands

static bool is_crash(const Writing *writer) {
  return status_is_crash(writer->sides[BAD].seen->status);
}

// NVRTC and nvcc of one release mostly give the same PTX. Nothing else is built from the source,
// since clang's own headers would need a toolkit of its own age.
static bool builds_from_source(const Writing *writer) {
  for (const Side *side = writer->sides; side < writer->sides + SIDES && side->build; side++) {
    const Toolchain *program;
    g_auto(GStrv) plain =
        build_plain_command(writer->runner->toolchains, side->build, writer->arch, &program);
    if (!plain || !program || program->kind != TOOLCHAIN_NVCC)
      return !writer->test->c;
  }
  return !writer->test->ptx;
}

static char *publishable_command(const Toolchain *tool, GPtrArray *words) {
  g_autofree char *portable = portable_command(tool, words_get(words));
  return redact_code(portable);
}

static void add_absent_headers(const Writing *writer, GPtrArray *words) {
  for (const char *const *name = compile_clang_absent_names; *name; name++)
    add_file(writer, *name, "", "");
  WORDS_ADD(words, "-idirafter", ".");
}

static void command_from_source(const Writing *writer, Side *side) {
  g_auto(GStrv) plain =
      build_plain_command(writer->runner->toolchains, side->build, writer->arch, &side->tool);
  g_autoptr(GPtrArray) words = words_new();
  words_add(words, (const char *const *)plain);
  bool clang = side->build->front.tool->kind == TOOLCHAIN_CLANG;
  test_add_flags(&writer->bundled, clang ? TOOLCHAIN_CLANG : TOOLCHAIN_NVCC, words);
  WORDS_ADD(words, "repro.cu");
  if (clang && writer->headers->sources->len)
    WORDS_ADD(words, "-x", "none"); // From here on, a file's name tells its language.
  words_add(words, words_get(writer->headers->sources));
  if (is_crash(writer))
    WORDS_ADD(words, "-c");
  else
    WORDS_ADD(words, "-o", "repro");
  if (clang) {
    g_free(words->pdata[0]); // Such as clang-22, since clang++ may be another version.
    words->pdata[0] = g_path_get_basename(side->tool->path);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    portable_add_toolkit(side->tool, !is_crash(writer), builder);
    g_auto(GStrv) toolkit = g_strv_builder_end(builder);
    words_add(words, (const char *const *)toolkit);
    add_absent_headers(writer, words);
  }
  side->commands = publishable_command(side->tool, words);
  if (is_crash(writer))
    return;
  g_autoptr(GPtrArray) run = words_new();
  WORDS_ADD(run, "./repro");
  words_add(run, (const char *const *)writer->test->arguments);
  g_autofree char *line = publishable_command(NULL, run);
  text_set(&side->commands, "%s && %s", side->commands, line);
}

static void command_from_ptx(const Writing *writer, int which, Side *side) {
  const Build *build = side->build;
  const Toolchain *last = build->assembler.tool ? build->assembler.tool : build->front.tool;
  g_autofree char *ran = redact_code(side->artifact->compiled->command);
  g_autofree char *own = text_find(ran, "^ptxas (.*) kernel\\.ptx");
  g_autofree char *made =
      g_strdup_printf("-arch=%s%s", writer->arch, build_is_unoptimised(build) ? " -O0" : "");
  side->tool = toolchains_beside(writer->runner->toolchains, last, TOOLCHAIN_PTXAS);
  if (last->kind == TOOLCHAIN_PTXAS)
    side->tool = last;
  side->commands =
      g_strdup_printf("ptxas %s %s.ptx -o kernel.cubin%s", own ? own : made, SIDE_NAMES[which],
                      is_crash(writer) ? "" : " && nvcc repro.cu -lcuda -o repro && ./repro");
}

// It also gets each of its other names that the sources mention.
static void add_stand_in(const Writing *writer, GPtrArray *words) {
  add_file(writer, "stand_in.h", "", compile_clang_stand_in());
  g_autoptr(GString) all = g_string_new(writer->bundled.source);
  GHashTableIter each;
  g_hash_table_iter_init(&each, writer->headers->files);
  for (void *text; g_hash_table_iter_next(&each, NULL, &text);)
    g_string_append(all, text);
  bool included = false;
  for (const char *const *name = compile_clang_stand_in_names; *name; name++) {
    if (!strstr(all->str, *name) || g_hash_table_contains(writer->headers->files, *name))
      continue;
    add_file(writer, *name, "", "#include \"stand_in.h\"\n");
    included = true;
  }
  if (included)
    WORDS_ADD(words, "-isystem", ".");
  WORDS_ADD(words, "-include", "stand_in.h");
}

static bool starts_with(char *const *words, const char *first, const char *second) {
  return g_str_equal(words[0], first) && g_strcmp0(words[1], second) == 0;
}

// A front end that crashed on a case is given the command that it had, with the report's files in
// the place of this machine's.
static void command_as_run(const Writing *writer, Side *side) {
  side->tool = side->build->front.tool;
  g_auto(GStrv) ran = NULL;
  g_shell_parse_argv(side->artifact->compiled->command, NULL, &ran, NULL);
  g_autoptr(GPtrArray) words = words_new();
  for (char **word = ran; word && *word; word++) {
    const char *header = g_path_is_absolute(*word) ? headers_name(writer->headers, *word) : NULL;
    if (starts_with(word, "-I", "stand-in")) {
      add_stand_in(writer, words);
      word += 3;
    } else if (starts_with(word, "-idirafter", "absent")) {
      add_absent_headers(writer, words);
      word++;
    } else if (!writer->has_libdevice && starts_with(word, "-Xclang", "-mlink-builtin-bitcode")) {
      word += 3;
    } else if (g_str_equal(*word, "-isystem")) {
      word++;
    } else if (text_has(*word, COMPILE_SOURCE_PATTERN)) {
      WORDS_ADD(words, "repro.cu");
    } else if (!g_str_has_prefix(*word, "-I")) {
      WORDS_ADD(words, header ? header : *word);
    }
  }
  side->commands = publishable_command(side->tool, words);
}

static void write_repro(Writing *writer, bool from_source) {
  const Test *test = &writer->bundled;
  Side *bad = &writer->sides[BAD];
  const Result *right = writer->sides[GOOD].seen;
  for (int i = 0; i < SIDES && writer->sides[i].build; i++) {
    g_clear_pointer(&writer->sides[i].commands, g_free);
    if (from_source)
      command_from_source(writer, &writer->sides[i]);
    else if (writer->sides[i].artifact->compiled->ptx)
      command_from_ptx(writer, i, &writer->sides[i]);
    else
      command_as_run(writer, &writer->sides[i]);
  }
  if (!test->c || !right) {
    if (!test->ptx)
      add_file(writer, "repro.cu", "", test->source);
    return;
  }
  bool twin = bad->seen->twin &&
              case_compare(test->c, bad->seen->outputs, right->outputs) != CASE_DIFFERENT;
  const char *entry = from_source ? NULL : twin ? bad->artifact->same_as : bad->artifact->kernel;
  g_autofree char *repro = launcher_write(test, right, entry, twin, writer->report->files);
  add_file(writer, "repro.cu", "", repro);
  if (!from_source && !test->ptx)
    add_file(writer, "kernel.cu", "", test->source);
}

// Proof

// A user's program runs in a sandbox, since it may write anywhere.
static ProcessResult *run_in(const Writing *writer, const char *folder, const char *commands,
                             GPtrArray *env, GError **error) {
  const char *shell[] = {"sh", "-c", "cd \"$0\" && exec sh -c \"$1\"", folder, commands, NULL};
  ProcessSpec spec = {shell, words_get(env), NULL, writer->runner->compile_timeout, 0};
  if (writer->test->c || is_crash(writer))
    return process_run(&spec, error);
  g_autoptr(Sandbox) sandbox = sandbox_new(error);
  if (!sandbox)
    return NULL;
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, shell);
  spec.argv = words_get(argv);
  spec.timeout += writer->runner->program_timeout;
  return process_run(&spec, error);
}

// Adds to *printed what the program left in its folder, so that this is compared too.
static void add_written_files(const Writing *writer, Scratch *scratch, char **printed) {
  g_autoptr(GPtrArray) names = words_new();
  g_autoptr(GDir) folder = g_dir_open(scratch_directory(scratch), 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (!g_str_equal(name, "repro") && !g_hash_table_contains(writer->report->files, name))
      WORDS_ADD(names, name);
  g_ptr_array_sort(names, words_compare);
  for (guint i = 0; i < names->len; i++) {
    const char *path = scratch_path(scratch, names->pdata[i]);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      continue;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
      continue;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *content = NULL;
    if (size > 0 && size <= TEST_MAX_OUTPUT && g_utf8_validate_len(data, size, NULL))
      content = g_strndup(data, size);
    else
      content = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    text_set(printed, "%s%s\n", *printed, content);
  }
}

static ProcessResult *run_commands(const Writing *writer, const Side *side, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  GHashTableIter each;
  g_hash_table_iter_init(&each, writer->report->files);
  for (void *name, *text; scratch && g_hash_table_iter_next(&each, &name, &text);)
    if (!scratch_write(scratch, name, text, -1, error))
      return NULL;
  const Toolchain *nvcc = toolchains_default(writer->runner->toolchains, TOOLCHAIN_NVCC);
  g_autofree char *first = g_path_get_dirname(side->tool ? side->tool->path : "/");
  g_autofree char *second = g_path_get_dirname(nvcc ? nvcc->path : "/");
  g_autofree char *path = g_strdup_printf("PATH=%s:%s:%s", first, second, g_getenv("PATH"));
  if (!scratch)
    return NULL;
  g_autoptr(GPtrArray) env = words_new();
  WORDS_ADD(env, path, "TMPDIR=.");
  if (portable_needs_toolkit(side->commands)) {
    g_autofree char *toolkit = portable_toolkit(side->tool);
    text_add(env, "CUDA_HOME=%s", toolkit);
  }
  ProcessResult *ran = run_in(writer, scratch_directory(scratch), side->commands, env, error);
  if (!ran || is_crash(writer))
    return ran;
  // A compiler's status 1 is not the repro's.
  if (!g_file_test(scratch_path(scratch, "repro"), G_FILE_TEST_EXISTS))
    ran->code = -1;
  if (!writer->test->c)
    add_written_files(writer, scratch, &ran->out);
  return ran;
}

static bool shows_bug(const Writing *writer, const ProcessResult *bad, const ProcessResult *good) {
  if (is_crash(writer)) {
    g_autofree char *signature = compiled_signature(&(Compiled){.log = bad->err});
    g_autofree char *wanted = compiled_signature(writer->sides[BAD].artifact->compiled);
    return !process_succeeded(bad) && (bad->code > 128 || g_str_equal(signature, wanted));
  }
  if (bad->code < 0 || good->code < 0)
    return false;
  const Test *test = writer->test;
  if (test->c && (!process_succeeded(good) || bad->code > 1))
    return false;
  if (bad->code != good->code)
    return true;
  g_autofree char *wrong = test_filter(test, bad->out, test->c != NULL);
  g_autofree char *right = test_filter(test, good->out, test->c != NULL);
  g_autofree char *difference =
      printout_describe(test->rules, "stdout", wrong, right, PRINTOUT_LEARNT_TIMINGS);
  return difference != NULL;
}

static bool prove(Writing *writer, GError **error) {
  CheckReport *report = writer->report;
  g_autoptr(ProcessResult) bad = run_commands(writer, &writer->sides[BAD], error);
  g_autoptr(ProcessResult) good =
      bad && !is_crash(writer) ? run_commands(writer, &writer->sides[GOOD], error) : NULL;
  if (!bad || (!good && !is_crash(writer)))
    return false;
  report->proved = shows_bug(writer, bad, good);
  const ProcessResult *odd = good && !process_succeeded(good) ? good : bad;
  g_autofree char *printed = publishable(writer, *odd->err ? odd->err : odd->out);
  g_autofree char *said = text_find(printed, "(\\S.{0,200})");
  if (report->proved)
    text_set(&report->proof, "These commands were run, and they show the bug.");
  else
    text_set(&report->proof, "These commands were run, but did NOT show the bug: %s",
             said ? said : "they printed nothing");
  return true;
}

static bool write_and_prove(Writing *writer, GError **error) {
  bool from_source = builds_from_source(writer);
  write_repro(writer, from_source);
  if (!prove(writer, error))
    return false;
  const Side *bad = &writer->sides[BAD];
  if (!writer->report->proved && !from_source && !bad->artifact->compiled->ptx &&
      bad->build->front.tool->libdevice) {
    writer->has_libdevice = true;
    write_repro(writer, false);
    return prove(writer, error);
  }
  // nvcc may not give the PTX that NVRTC does.
  if (!writer->report->proved && from_source && writer->test->c &&
      writer->sides[BAD].artifact->compiled->ptx) {
    g_autofree char *first = g_strdup(writer->report->proof);
    write_repro(writer, false);
    if (!prove(writer, error))
      return false;
    if (!writer->report->proved) {
      write_repro(writer, true);
      text_set(&writer->report->proof, "%s", first);
    }
  }
  return true;
}

// The text

static void add_block(GString *text, const char *language, const char *code) {
  g_autofree char *cut = g_utf8_make_valid(code, (gssize)strnlen(code, MOST_QUOTED_BYTES));
  const char *fence = strstr(cut, "```") ? "~~~~~~" : "```";
  g_string_append_printf(text, "%s%s\n%s%s\n%s\n\n", fence, language, g_strchomp(cut),
                         strlen(code) > MOST_QUOTED_BYTES ? "\n…" : "", fence);
}

static void add_list(const Writing *writer, GString *text, const char *title,
                     const GPtrArray *items, const char *mark) {
  if (items->len)
    g_string_append_printf(text, "## %s\n\n", title);
  for (guint i = 0; i < items->len; i++) {
    g_autofree char *item = publishable(writer, items->pdata[i]);
    g_string_append_printf(text, "- %s%s%s\n", mark, item, mark);
  }
  if (items->len)
    g_string_append_c(text, '\n');
}

static void add_versions(const Writing *writer, GString *text) {
  g_autoptr(GPtrArray) lines = words_new();
  for (int i = 0; i < 2 * SIDES && writer->sides[i / 2].build; i++) {
    const Build *build = writer->sides[i / 2].build;
    const Toolchain *tool = i % 2               ? build->assembler.tool
                            : writer->test->ptx ? NULL
                                                : build->front.tool;
    g_autofree char *line =
        tool ? g_strdup_printf("%s %s", toolchain_kind_name(tool->kind), tool->version) : NULL;
    if (line && !g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
      WORDS_ADD(lines, line);
  }
  const DeviceInfo *gpu = writer->runner->device ? device_info(writer->runner->device) : NULL;
  if (gpu)
    text_add(lines, "%s (%s), driver %s", gpu->name, gpu->arch, gpu->driver);
  add_list(writer, text, "Versions", lines, "");
}

static void write_text(const Writing *writer) {
  const CheckResult *found = writer->found;
  const Side *bad = &writer->sides[BAD], *good = &writer->sides[GOOD];
  g_autofree char *what = is_crash(writer) ? g_strdup(bad->seen->log)
                                           : test_describe(writer->test, bad->seen, good->seen);
  g_autofree char *difference =
      publishable(writer, what ? what : "No difference showed in this run.");
  g_autofree char *summary = publishable(writer, found->summary);
  g_autofree char *source = redact_source(writer->bundled.source);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "# %s: %s\n\n%s\n\n", bad->artifact->name,
                  is_crash(writer) ? "the compiler crashes"
                  : found->stage   ? "wrong code"
                                   : "another result than an unoptimised build",
                  summary);
  add_block(text, writer->test->ptx ? "ptx" : "cuda", source);
  if (!is_crash(writer))
    g_string_append_printf(text, "Against what `%s` gives:\n\n", good->artifact->name);
  add_block(text, "", difference);
  g_string_append(text, "## To reproduce\n\nThis shows the bug:\n\n");
  add_block(text, "sh", bad->commands);
  if (good->build) {
    g_string_append(text, "This gives the right result:\n\n");
    add_block(text, "sh", good->commands);
  }
  g_string_append_printf(text, "%s\n\n", writer->report->proof);
  add_list(writer, text, "Builds that fail", found->wrong, "`");
  add_list(writer, text, "Builds that pass", found->agreeing, "`");
  add_list(writer, text, "Evidence, from the source before any reduction", found->evidence, "");
  add_list(writer, text, "Not checked", found->unchecked, "");
  add_versions(writer, text);
  add_file(writer, "report.md", "", text->str);
}

CheckReport *check_report(const Test *test, const CheckResult *found, const char *source,
                          const Runner *runner, GError **error) {
  if (!check_has_failure(test, found, error))
    return NULL;
  g_autoptr(Test) variant = test_with_source(found->failure->test, source);
  g_auto(Writing) writer = {variant,
                            found,
                            runner,
                            {{.build = found->failure->bad}, {.build = found->failure->good}},
                            g_new0(CheckReport, 1),
                            .arch = arch_for_test(test, runner)};
  writer.report->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!bundle_sources(&writer, error))
    return NULL;
  if (!try_side(&writer, BAD, error) || (found->failure->good && !try_side(&writer, GOOD, error)))
    return NULL;
  if (found->failure->good ? writer.sides[GOOD].seen->status != STATUS_OK : !is_crash(&writer)) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s did not do the same again; run `warpdiff check` on it",
            test->name);
    return NULL;
  }
  if (!write_and_prove(&writer, error))
    return NULL;
  write_text(&writer);
  return g_steal_pointer(&writer.report);
}

void check_report_free(CheckReport *report) {
  if (!report)
    return;
  g_hash_table_unref(report->files);
  g_free(report->proof);
  g_free(report);
}
