// Makes the signature of each known bug's case, and of each find. It takes compilers, but no GPU.
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/base/text.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/shapes.h"
#include "harness/test/user.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/front_arch.h"
#include "tools/catalogue.h"

#define HEADING "Made by `make catalogue` from the cases and the finds. Do not edit.\n"
#define COMPILE_SECONDS 30

typedef struct {
  const CatalogueEntry *entry; // For its case,
  const Find *find;            // or else this.
  char *digest;
  char *signature; // As text, or NULL.
  GError *problem; // Why that could not be made.
} Line;

typedef struct {
  GArray *lines;
  const Runner *runner;
} Work;

static void line_clear(void *data) {
  Line *line = data;
  g_free(line->digest);
  g_free(line->signature);
  g_clear_error(&line->problem);
}

// Takes the signature, which may be NULL.
static char *shape_text(Signature *made, Status status, const char *detail, const Kernel *kernel) {
  g_autoptr(Signature) signature = made;
  if (!signature)
    return g_strdup(SHAPES_NONE);
  g_autoptr(Signature) shape = shapes_signature(signature, status, detail, kernel);
  return signature_text(shape, NULL);
}

// Finds

static char *describe_find(const Find *find, const Runner *runner, GError **error) {
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(find->kernel, &problem);
  if (!kernel) {
    wd_fail(error, WD_ERROR_INPUT, "%s: %s", find->file, problem);
    return NULL;
  }
  g_autoptr(Build) build = NULL;
  if (toolchain_kind_is(toolchain_kind_named(find->stage), TRAIT_ASSEMBLER)) {
    build = build_parse_one(runner->toolchains, find->build, error);
    if (!build)
      return NULL;
  }
  const Description failure = {find->stage, find->status, find->detail, kernel, .build = build};
  const CompileOptions options = {.arch = runner->arch, .timeout = runner->compile_timeout};
  bool compiled;
  Signature *signature = describe_failure(&failure, &options, &compiled, error);
  if (!signature)
    return NULL;
  return shape_text(signature, find->status, find->detail, kernel);
}

// Cases

// The default if that has the bug, and else the newest that has.
static const Toolchain *choose_tool(const CatalogueEntry *entry, const Toolchains *set,
                                    GError **error) {
  g_auto(GStrv) specs = case_bug_toolchains(entry->bug);
  ToolchainKind kind = toolchain_kind_named(bug_stage_info(entry->bug->stage)->toolchains[0]);
  const Toolchain *usual = toolchains_default(set, kind);
  // Wrong code of an assembler is described by its input, which is the same for every version.
  bool any_will_do = entry->wrong_code && entry->bug->stage == BUG_IN_PTXAS;
  if (usual && (any_will_do || catalogue_standing(entry, usual) == CATALOGUE_AFFECTED))
    return usual;
  g_autoptr(GPtrArray) tools = toolchains_select(set, specs[0], error);
  if (!tools)
    return NULL;
  return tools->pdata[tools->len - 1];
}

static Build *choose_build(const CatalogueEntry *entry, const Test *test, const Toolchains *set,
                           GError **error) {
  const Toolchain *tool = choose_tool(entry, set, error);
  if (!tool)
    return NULL;
  if (test->ptx)
    return build_new(tool, NULL, tool, NULL);
  if (entry->bug->stage == BUG_IN_CLANG)
    return build_new(tool, (const char *[]){"-O3", NULL}, toolchains_for(set, JOB_ASSEMBLE), NULL);
  g_autoptr(Build) usual = build_parse_one(set, FINDS_USUAL_BUILD, error);
  if (!usual)
    return NULL;
  g_autoptr(Build) build = build_with_tool(set, usual, tool);
  if (entry->bug->stage == BUG_IN_NVVM_SECOND)
    return front_arch_build(set, build, FRONT_ARCH_SECOND);
  return g_steal_pointer(&build);
}

static char *describe_compiled(const Compiled *compiled, bool wrong_code) {
  g_autoptr(Result) result = NULL;
  if (wrong_code || compiled->status == COMPILE_OK)
    result = result_new(STATUS_WRONG_VALUE, NULL);
  else
    result = result_from_compiled(compiled);
  Signature *signature = describe_message("", result->status, result->detail);
  g_autofree char *ptx = ptx_text(compiled->ptx);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  if (!signature && module)
    signature = signature_of_ptx("", module);
  return shape_text(signature, result->status, result->detail, NULL);
}

static char *describe_case(const CatalogueEntry *entry, const Runner *runner, GError **error) {
  g_autoptr(Test) test = test_load(entry->path, error);
  if (!test)
    return NULL;
  g_autoptr(Build) build = choose_build(entry, test, runner->toolchains, error);
  if (!build)
    return NULL;
  g_autoptr(Artifact) artifact = test_compile(test, build, runner, error);
  if (!artifact)
    return NULL;
  Compiled compiled = *artifact->compiled;
  g_autoptr(GBytes) source = g_bytes_new(test->source, strlen(test->source));
  if (test->ptx)
    compiled.ptx = source;
  if (entry->wrong_code && !compiled.ptx) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s gives no PTX: %s", build->name, compiled.log);
    return NULL;
  }
  if (!entry->wrong_code && compiled.status == COMPILE_OK) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s compiles it", build->name);
    return NULL;
  }
  return describe_compiled(&compiled, entry->wrong_code);
}

static char *digest_of_case(const CatalogueEntry *entry, GError **error) {
  g_autoptr(Test) test = test_load(entry->path, error);
  if (!test)
    return NULL;
  g_autofree char *flags = g_strjoinv(" ", test->c->flags);
  g_autofree char *all = g_strjoin("\n", bug_stage_info(entry->bug->stage)->name,
                                   verdict_name(test->verdict), flags, test->source, NULL);
  return finds_digest(all);
}

// The file

static GArray *list_lines(GError **error) {
  g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
  g_array_set_clear_func(lines, line_clear);
  const GPtrArray *entries = catalogue_entries(), *finds = finds_all();
  for (guint i = 0; i < entries->len; i++) {
    Line line = {entries->pdata[i], .digest = digest_of_case(entries->pdata[i], error)};
    if (!line.digest)
      return NULL;
    g_array_append_val(lines, line);
  }
  for (guint i = 0; i < finds->len; i++) {
    const Find *find = finds->pdata[i];
    Line line = {.find = find, .digest = g_strdup(find->digest)};
    g_array_append_val(lines, line);
  }
  return g_steal_pointer(&lines);
}

// Returns how many lines are left with no signature.
static guint keep_unchanged(GArray *lines, const char *old) {
  g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_auto(GStrv) old_lines = g_strsplit(old, "\n", -1);
  for (char **text = old_lines; *text; text++) {
    g_auto(GStrv) fields = g_strsplit(*text, " ", 4);
    if (g_strv_length(fields) == 4)
      g_hash_table_insert(made, g_strdup(fields[0]), g_strdup(fields[3]));
  }
  guint missing = 0;
  for (guint i = 0; i < lines->len; i++) {
    Line *line = &g_array_index(lines, Line, i);
    line->signature = g_strdup(g_hash_table_lookup(made, line->digest));
    missing += !line->signature;
  }
  return missing;
}

static bool make_line(void *context, guint index, GError **error G_GNUC_UNUSED) {
  const Work *work = context;
  Line *line = &g_array_index(work->lines, Line, index);
  if (line->signature)
    return true;
  if (line->find)
    line->signature = describe_find(line->find, work->runner, &line->problem);
  else
    line->signature = describe_case(line->entry, work->runner, &line->problem);
  return true;
}

static bool make_missing(GArray *lines, GError **error) {
  g_autoptr(Toolchains) set = toolchains_discover();
  const Runner runner = {set, .arch = RUNNER_DEFAULT_ARCH, .compile_timeout = COMPILE_SECONDS};
  return parallel_run(lines->len, make_line, &(Work){lines, &runner}, error);
}

char *remake_signatures(const char *old, bool may_compile, GPtrArray *problems, GError **error) {
  g_autoptr(GArray) lines = list_lines(error);
  if (!lines)
    return NULL;
  guint missing = keep_unchanged(lines, old);
  if (missing && !may_compile)
    text_add(problems, SHAPES_FILE " lacks %u cases or finds; run `make catalogue`", missing);
  if (missing && may_compile && !make_missing(lines, error))
    return NULL;
  GString *text = g_string_new(HEADING);
  for (guint i = 0; i < lines->len; i++) {
    const Line *line = &g_array_index(lines, Line, i);
    const char *kind = line->find ? "find" : "case";
    const char *name = line->find ? line->find->cause : line->entry->name;
    if (line->signature)
      g_string_append_printf(text, "%s %s %s %s\n", line->digest, kind, name, line->signature);
    if (line->problem)
      text_add(problems, "No signature for the %s %s: %s", kind, name, line->problem->message);
  }
  return g_string_free(text, FALSE);
}
