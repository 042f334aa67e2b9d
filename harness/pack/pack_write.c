// Compiles a test's builds, and writes them and the test as a pack.
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/json.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/base/version.h"
#include "harness/diagnose/sweep.h"
#include "harness/pack/archive.h"
#include "harness/pack/pack.h"
#include "harness/test/arch.h"
#include "harness/test/generated_launch.h"

enum { LONGEST_LOG = 16 << 10 };

typedef struct {
  Failure *failure;
  GHashTable *members;
  GKeyFile *index;
  guint files, builds;
} Writing;

static void set(Writing *w, const char *group, const char *key, const char *text) {
  if (!text)
    return;
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_key_file_set_string(w->index, group, key, valid);
}

static void set_redacted(Writing *w, const char *group, const char *key, const char *text) {
  if (!text)
    return;
  g_autofree char *redacted = redact_message(text);
  set(w, group, key, redacted);
}

// The name of the member that takes the place of a file which the case names.
static char *put_file(Writing *w, const DocNode *node, GError **error) {
  const Test *test = w->failure->test;
  if (g_str_equal(node->key, "source")) {
    const char *name = test->ptx ? "source.ptx" : "source.cu";
    g_autofree char *source = redact_source(test->source);
    archive_put_text(w->members, name, source);
    return g_strdup(name);
  }
  g_autofree char *path = fill_find_file(test->c->directory, node->text);
  char *data;
  size_t size;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(path, &data, &size, &cause)) {
    doc_fail(node, error, "%s", cause->message);
    return NULL;
  }
  char *name = g_strdup_printf("data-%u.npy", ++w->files);
  g_hash_table_insert(w->members, g_strdup(name), g_bytes_new_take(data, size));
  return name;
}

static bool put_scalar(Writing *w, const DocNode *node, GString *out, GError **error) {
  g_autofree char *text = NULL;
  if (g_strcmp0(node->key, "source") == 0 || g_strcmp0(node->key, "file") == 0)
    text = put_file(w, node, error);
  else
    text = redact_paths(node->text);
  if (!text)
    return false;
  g_autofree char *quoted = json_from_variant(g_variant_new_string(text));
  g_string_append(out, quoted);
  return true;
}

// In YAML's flow style, with every scalar quoted.
static bool put_node(Writing *w, const DocNode *node, GString *out, GError **error) {
  if (node->kind == DOC_SCALAR)
    return put_scalar(w, node, out, error);
  if (node->kind == DOC_EMPTY)
    return true;
  const char *brackets = node->kind == DOC_MAP ? "{}" : "[]";
  const char *separator = node->key ? "," : ",\n";
  g_string_append_c(out, brackets[0]);
  for (guint i = 0; i < node->count; i++) {
    const DocNode *item = node->items[i];
    if (i > 0)
      g_string_append(out, separator);
    if (node->kind == DOC_MAP)
      g_string_append_printf(out, "%s: ", item->key);
    if (!put_node(w, item, out, error))
      return false;
  }
  g_string_append_c(out, brackets[1]);
  return true;
}

static bool put_case(Writing *w, GError **error) {
  g_autoptr(Doc) doc = doc_load(w->failure->test->c->path, error);
  g_autoptr(GString) yaml = g_string_new(NULL);
  if (!doc || !put_node(w, doc_root(doc), yaml, error))
    return false;
  archive_put_text(w->members, "case.yaml", yaml->str);
  return true;
}

static void put_kernel(Writing *w) {
  const Failure *failure = w->failure;
  const Generated *generated = failure->test->generated;
  g_autofree char *text = text_write(generated->kernel);
  g_autofree char *source = generated_source(failure->test, DIALECT_NVIDIA);
  archive_put_text(w->members, "kernel", text);
  archive_put_text(w->members, "source.cu", source);
  if (failure_is_of_ptx(failure)) {
    g_autofree char *ptx = generated_ptx(failure->test, failure->arch);
    archive_put_text(w->members, "source.ptx", ptx);
  }
  archive_put_text(w->members, "printed", generated->answer->printed);
  g_hash_table_insert(w->members, g_strdup("expected"), launch_expected(generated));
  set(w, "pack", "symptom", status_name(failure->result->status));
  set_redacted(w, "pack", "detail", failure->result->detail);
  set_redacted(w, "pack", "build", failure->bad->name);
  set(w, "pack", "stage", failure->stage);
  if (failure->flaky)
    set(w, "pack", "flaky", "true");
}

// Takes the code. Builds that have the same share one member.
static void put_member(Writing *w, const char *group, const char *key, GBytes *code) {
  g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
  char *member = g_strdup_printf("code-%.24s", sum);
  set(w, group, key, member);
  g_hash_table_insert(w->members, member, code);
}

static void put_code(Writing *w, const char *group, const Artifact *artifact) {
  const Image *image = &artifact->compiled->image;
  // A kernel that works on a path in its source must still give what the case expects.
  const Test *test = w->failure->test;
  const char *needed = NULL;
  if (test->c && test->c->has_expect && !test->ptx)
    needed = test->source;
  put_member(w, group, "code", redact_image(image->code, needed));
  if (image->kind == IMAGE_CUBIN && artifact->compiled->ptx)
    put_member(w, group, "ptx", redact_image(artifact->compiled->ptx, needed));
  set(w, group, "image", archive_image_kinds[image->kind]);
  if (image->kind == IMAGE_PTX)
    g_key_file_set_integer(w->index, group, "jit-level", image->jit_level);
  set(w, group, "kernel", artifact->kernel);
  set(w, group, "same-as", artifact->same_as);
}

static void put_step(Writing *w, const Step *step) {
  g_autofree char *group = g_strdup_printf("build %u", ++w->builds);
  set(w, group, "axis", step->axis);
  set(w, group, "toolchain", step->toolchain);
  set(w, group, "arch", step->arch);
  set_redacted(w, group, "name", step->name);
  if (step->limit >= 0)
    g_key_file_set_integer(w->index, group, "limit", step->limit);
  set_redacted(w, group, "pass", step->pass);
  const Result *result = step->result;
  if (result->status != STATUS_OK)
    set(w, group, "symptom", status_name(result->status));
  if (result->invalid_ptx)
    g_key_file_set_boolean(w->index, group, "invalid-ptx", TRUE);
  // A failure that can be looked for is known by its detail. A user's rejected source cannot be.
  if (result->status == STATUS_REJECTED && w->failure->test->c && !result->invalid_ptx)
    set_redacted(w, group, "detail", result_words(result));
  else
    set_redacted(w, group, "detail", result->detail);
  if (step->artifact) {
    put_code(w, group, step->artifact);
  } else if (step->log) {
    g_autofree char *log = redact_message(step->log);
    size_t length = strlen(log);
    set(w, group, "log", log + length - MIN(length, LONGEST_LOG));
  }
}

// Every version of the kinds that are named, or with none named of all that can build the test.
static bool add_axes(Sweep *sweep, GPtrArray *steps, GError **error) {
  bool named[TOOLCHAIN_KIND_COUNT] = {0};
  for (guint i = 0; i < sweep->named->len; i++) {
    const Toolchain *tool = sweep->named->pdata[i];
    named[tool->kind] = true;
    if (!plan_suits(sweep->failure, tool->kind))
      return wd_fail(error, WD_ERROR_INPUT, "%s cannot build %s; leave it out of --toolchain",
                     tool->name, sweep->test->name);
  }
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    GPtrArray *versions = NULL;
    if (named[kind])
      versions = plan_axis(sweep, kind, NULL, error);
    else if (!sweep->named->len && plan_is_usual(sweep->failure, kind))
      versions = plan_axis(sweep, kind, NULL, NULL);
    if (versions)
      g_ptr_array_extend_and_steal(steps, versions);
    else if (named[kind])
      return false;
  }
  if (!steps->len)
    return wd_fail(error, WD_ERROR_UNTESTED,
                   "no toolchain here can build %s; see `warpdiff doctor`", sweep->test->name);
  return true;
}

static bool add_passes(Sweep *sweep, GPtrArray *steps, GError **error) {
  guint count = steps->len;
  for (guint i = 0; i < count; i++) {
    const Step *step = steps->pdata[i];
    bool has_passes = toolchain_kind_is(toolchain_kind_named(step->axis), TRAIT_PASSES);
    if (!has_passes || step->result->status == STATUS_REJECTED)
      continue;
    sweep_say(sweep, "Compiling the passes of %s…", step->toolchain);
    if (!passes_list(sweep, step, steps, error))
      return false;
  }
  if (steps->len == count)
    return wd_fail(error, WD_ERROR_INPUT,
                   "--over passes needs a clang that can build %s among the toolchains",
                   sweep->test->name);
  return true;
}

static bool check_usable(const Failure *failure, const GPtrArray *steps, GError **error) {
  for (guint i = 0; i < steps->len; i++) {
    const Step *step = steps->pdata[i];
    if (step->artifact || status_is_crash(step->result->status) || step->result->invalid_ptx)
      return true;
    if (step->result->status == STATUS_REJECTED && failure->test->generated)
      return true;
  }
  const Step *last = steps->pdata[steps->len - 1];
  return wd_fail(error, WD_ERROR_UNTESTED, "no toolchain builds %s, so nothing is packed; `%s`: %s",
                 failure->test->name, last->name, last->log ? last->log : last->result->detail);
}

static bool put_arch(Writing *w, const SweepOptions *given, const char *arch, GError **error) {
  Config config = *given->config;
  SweepOptions options = *given;
  if (arch)
    config.arch = (char *)arch;
  if (!config.arch && w->failure->test->c) {
    const Runner no_gpu = runner_new(NULL, NULL, &config);
    config.arch = (char *)arch_for_test(w->failure->test, &no_gpu);
  }
  options.config = &config;
  g_auto(Sweep) sweep = {0};
  g_autoptr(GPtrArray) steps = g_ptr_array_new();
  if (!sweep_start(&sweep, w->failure, &options, NULL, error) || !add_axes(&sweep, steps, error))
    return false;
  g_ptr_array_extend_and_steal(steps, sweep_reference_steps(&sweep));
  if (!sweep_compile(&sweep, steps, error) || !check_usable(w->failure, steps, error))
    return false;
  if (options.over && !add_passes(&sweep, steps, error))
    return false;
  for (guint i = 0; i < steps->len; i++)
    put_step(w, steps->pdata[i]);
  if (w->builds > PACK_MAX_BUILDS)
    return wd_fail(error, WD_ERROR_INPUT, "a pack holds at most %d builds; pack fewer toolchains",
                   PACK_MAX_BUILDS);
  return true;
}

static bool put_archs(Writing *w, const SweepOptions *options, const char *const *archs,
                      GError **error) {
  if (!archs || failure_is_on_host(w->failure))
    return put_arch(w, options, NULL, error);
  for (const char *const *arch = archs; *arch; arch++)
    if (!put_arch(w, options, *arch, error))
      return false;
  return true;
}

static bool put_all(Writing *w, const SweepOptions *options, const char *const *archs,
                    GError **error) {
  const Failure *failure = w->failure;
  if (failure->test->packed)
    return wd_fail(error, WD_ERROR_INPUT, "%s is a pack already", failure->test->name);
  if (!failure->test->generated && !failure->test->c)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is a whole program; only a case file, a bug or a divergence can be packed",
                   failure->test->name);
  g_autofree char *name = g_path_get_basename(failure->test->name);
  set(w, "pack", "name", name);
  set(w, "pack", "warpdiff", WARPDIFF_VERSION);
  if (failure->test->generated)
    put_kernel(w);
  else if (!put_case(w, error))
    return false;
  if (!put_archs(w, options, archs, error))
    return false;
  g_autofree char *index = g_key_file_to_data(w->index, NULL, NULL);
  archive_put_text(w->members, "index", index);
  return true;
}

Failure *pack_write(Failure *failure, const SweepOptions *options, const char *const *archs,
                    const char *path, GError **error) {
  g_autoptr(GHashTable) members = archive_new();
  g_autoptr(GKeyFile) index = g_key_file_new();
  Writing w = {failure, members, index, 0, 0};
  if (!output_check(OUTPUT_PACK, path, error) || !put_all(&w, options, archs, error))
    return NULL;
  g_autoptr(GBytes) file = archive_join(members, path, error);
  if (!file)
    return NULL;
  g_autoptr(Failure) packed = pack_read_bytes(file, path, error);
  if (!packed)
    return NULL;
  if (!output_write(OUTPUT_PACK, path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error))
    return NULL;
  return g_steal_pointer(&packed);
}
