// Compiles a target's builds, and writes them and the target as a pack.
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/json.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/base/version.h"
#include "harness/bisect/archive.h"
#include "harness/bisect/hunt.h"
#include "harness/bisect/pack.h"
#include "harness/check/arch.h"
#include "harness/triage/launch.h"

enum { LONGEST_LOG = 16 << 10 };

typedef struct {
  Target *target;
  GHashTable *members;
  GKeyFile *index;
  guint files, builds;
} Writing;

static void set(Writing *w, const char *group, const char *key, const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  if (valid)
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
  const Subject *subject = w->target->subject;
  if (g_str_equal(node->key, "source")) {
    const char *name = subject->ptx ? "source.ptx" : "source.cu";
    g_autofree char *source = redact_source(subject->source);
    archive_put(w->members, name, source, -1);
    return g_strdup(name);
  }
  g_autofree char *path = fill_find_file(subject->c->directory, node->text);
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

// In YAML's flow style, with every scalar quoted.
static bool put_node(Writing *w, const DocNode *node, GString *out, GError **error) {
  if (node->kind == DOC_SCALAR) {
    bool file = g_strcmp0(node->key, "source") == 0 || g_strcmp0(node->key, "file") == 0;
    g_autofree char *text = file ? put_file(w, node, error) : redact_paths(node->text);
    g_autofree char *quoted = text ? json_from_variant(g_variant_new_string(text)) : NULL;
    g_string_append(out, quoted ? quoted : "");
    return text != NULL;
  }
  if (node->kind == DOC_EMPTY)
    return true;
  bool map = node->kind == DOC_MAP;
  g_string_append_c(out, map ? '{' : '[');
  for (guint i = 0; i < node->count; i++) {
    const DocNode *item = node->items[i];
    g_string_append(out, !i ? "" : node->key ? "," : ",\n");
    if (map)
      g_string_append_printf(out, "%s: ", item->key);
    if (!put_node(w, item, out, error))
      return false;
  }
  g_string_append_c(out, map ? '}' : ']');
  return true;
}

static bool put_case(Writing *w, GError **error) {
  g_autoptr(Doc) doc = doc_load(w->target->subject->c->path, error);
  g_autoptr(GString) yaml = g_string_new(NULL);
  if (!doc || !put_node(w, doc_root(doc), yaml, error))
    return false;
  archive_put(w->members, "case.yaml", yaml->str, -1);
  return true;
}

static void put_kernel(Writing *w) {
  const Target *target = w->target;
  const Specimen *specimen = target->exhibit->specimen;
  g_autofree char *text = text_write(specimen->kernel);
  g_autofree char *source = exhibit_source(target->exhibit, DIALECT_NVIDIA);
  archive_put(w->members, "kernel", text, -1);
  archive_put(w->members, "source.cu", source, -1);
  archive_put(w->members, "printed", specimen->answer->printed, -1);
  g_hash_table_insert(w->members, g_strdup("expected"), launch_expected(specimen));
  set(w, "pack", "symptom", symptom_name(target->symptom));
  set_redacted(w, "pack", "detail", target->detail);
  set_redacted(w, "pack", "build", target->bad_build);
  set(w, "pack", "stage", target->stage);
  set(w, "pack", "flaky", target->flaky ? "true" : NULL);
}

static void put_attempt(Writing *w, const Attempt *attempt) {
  g_autofree char *group = g_strdup_printf("build %u", ++w->builds);
  set(w, group, "axis", attempt->axis);
  set(w, group, "toolchain", attempt->toolchain);
  set(w, group, "arch", attempt->arch);
  set_redacted(w, group, "name", attempt->name);
  if (g_str_equal(attempt->axis, AXIS_PASSES))
    g_key_file_set_integer(w->index, group, "limit", attempt->limit);
  set_redacted(w, group, "pass", attempt->pass);
  set(w, group, "symptom", attempt->symptom ? symptom_name(attempt->symptom) : NULL);
  set_redacted(w, group, "detail", attempt->detail);
  const Artifact *artifact = attempt->artifact;
  if (!artifact) {
    if (attempt->log) {
      g_autofree char *log = redact_message(attempt->log);
      size_t length = strlen(log);
      set(w, group, "log", log + length - MIN(length, LONGEST_LOG));
    }
    return;
  }
  const Image *image = &artifact->compiled->image;
  // A kernel that works on a path in its source must still give what the case expects.
  const Subject *subject = w->target->subject;
  const char *needed = subject && subject->c->has_expect && !subject->ptx ? subject->source : NULL;
  GBytes *code = redact_image(image->code, needed);
  g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
  g_autofree char *member = g_strdup_printf("code-%.24s", sum);
  g_hash_table_insert(w->members, g_strdup(member), code);
  set(w, group, "code", member);
  set(w, group, "image", archive_image_kinds[image->kind]);
  if (image->kind == IMAGE_PTX)
    g_key_file_set_integer(w->index, group, "jit-level", image->jit_level);
  set(w, group, "kernel", artifact->kernel);
  set(w, group, "same-as", artifact->same_as);
}

// Every version of the kinds that are named, or with none named of all that can build the target.
static bool add_axes(Hunt *hunt, GPtrArray *attempts, GError **error) {
  bool named[TOOLCHAIN_KIND_COUNT] = {0};
  for (guint i = 0; i < hunt->named->len; i++) {
    const Toolchain *tool = hunt->named->pdata[i];
    named[tool->kind] = true;
    if (!plan_suits(hunt->target, tool->kind))
      return wd_fail(error, WD_ERROR_INPUT, "%s cannot build %s; leave it out of --toolchain",
                     tool->name, hunt->target->name);
  }
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    bool usual = !hunt->named->len && plan_suits(hunt->target, kind) && kind != TOOLCHAIN_DRIVER;
    GPtrArray *some =
        named[kind] || usual ? plan_axis(hunt, kind, NULL, usual ? NULL : error) : NULL;
    if (some)
      g_ptr_array_extend_and_steal(attempts, some);
    else if (named[kind])
      return false;
  }
  return attempts->len ||
         wd_fail(error, WD_ERROR_UNTESTED, "no toolchain here can build %s; see `warpdiff doctor`",
                 hunt->target->name);
}

static bool add_passes(Hunt *hunt, GPtrArray *attempts, GError **error) {
  guint count = attempts->len;
  for (guint i = 0; i < count; i++) {
    const Attempt *attempt = attempts->pdata[i];
    if (!g_str_has_suffix(attempt->axis, "clang") || attempt->symptom == SYMPTOM_REJECTED)
      continue;
    hunt_say(hunt, "Compiling the passes of %s…", attempt->toolchain);
    if (!passes_list(hunt, attempt, attempts, error))
      return false;
  }
  return attempts->len > count ||
         wd_fail(error, WD_ERROR_INPUT,
                 "--over passes needs a clang that can build %s among the toolchains",
                 hunt->target->name);
}

static bool check_usable(const Target *target, const GPtrArray *attempts, GError **error) {
  for (guint i = 0; i < attempts->len; i++) {
    const Attempt *attempt = attempts->pdata[i];
    if (attempt->artifact || (symptom_in_compiler(attempt->symptom) &&
                              (attempt->symptom != SYMPTOM_REJECTED || target->exhibit)))
      return true;
  }
  const Attempt *last = attempts->pdata[attempts->len - 1];
  return wd_fail(error, WD_ERROR_UNTESTED, "no toolchain builds %s, so nothing is packed; `%s`: %s",
                 target->name, last->name, last->log ? last->log : last->detail);
}

static bool put_arch(Writing *w, const BisectOptions *given, const char *arch, GError **error) {
  Config config = *given->config;
  BisectOptions options = *given;
  config.arch = arch ? (char *)arch : config.arch;
  if (!config.arch && w->target->subject) {
    const Rig no_gpu = rig_new(NULL, NULL, NULL);
    config.arch = (char *)arch_for_subject(w->target->subject, &no_gpu);
  }
  options.config = &config;
  g_auto(Hunt) hunt = {0};
  g_autoptr(GPtrArray) attempts = g_ptr_array_new();
  if (!hunt_start(&hunt, w->target, &options, NULL, error) || !add_axes(&hunt, attempts, error))
    return false;
  g_ptr_array_extend_and_steal(attempts, hunt_reference_attempts(&hunt));
  if (!hunt_compile(&hunt, attempts, error) || !check_usable(w->target, attempts, error) ||
      (options.over && !add_passes(&hunt, attempts, error)))
    return false;
  for (guint i = 0; i < attempts->len; i++)
    put_attempt(w, attempts->pdata[i]);
  return w->builds <= PACK_MAX_BUILDS ||
         wd_fail(error, WD_ERROR_INPUT, "a pack holds at most %d builds; pack fewer toolchains",
                 PACK_MAX_BUILDS);
}

static bool put_all(Writing *w, const BisectOptions *options, const char *const *archs,
                    GError **error) {
  const Target *target = w->target;
  if (target->packed)
    return wd_fail(error, WD_ERROR_INPUT, "%s is a pack already", target->name);
  if (target->subject && !target->subject->c)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is a whole program; only a case file, a bug or a divergence can be packed",
                   target->name);
  g_autofree char *name = g_path_get_basename(target->name);
  set(w, "pack", "name", name);
  set(w, "pack", "warpdiff", WARPDIFF_VERSION);
  if (!target->subject)
    put_kernel(w);
  else if (!put_case(w, error))
    return false;
  bool once = !archs || target_on_host(target);
  for (guint i = 0; once ? i == 0 : archs[i] != NULL; i++)
    if (!put_arch(w, options, once ? NULL : archs[i], error))
      return false;
  g_autofree char *index = g_key_file_to_data(w->index, NULL, NULL);
  archive_put(w->members, "index", index, -1);
  return true;
}

Target *pack_write(Target *target, const BisectOptions *options, const char *const *archs,
                   const char *path, GError **error) {
  g_autoptr(GHashTable) members = archive_new();
  g_autoptr(GKeyFile) index = g_key_file_new();
  Writing w = {target, members, index, 0, 0};
  if (!output_check(OUTPUT_PACK, path, error) || !put_all(&w, options, archs, error))
    return NULL;
  g_autoptr(GBytes) file = archive_join(members, path, error);
  g_autoptr(Target) packed = file ? pack_read_bytes(file, path, error) : NULL;
  if (!packed ||
      !output_write(OUTPUT_PACK, path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error))
    return NULL;
  return g_steal_pointer(&packed);
}
