// Turns a pack into a failure whose test has the packed steps.
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/pack/archive.h"
#include "harness/pack/pack.h"
#include "harness/test/generated_launch.h"
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
  const char *path;
  GHashTable *members;
  GKeyFile *index;
} Reader;

bool pack_is(const char *path) {
  char start[sizeof ARCHIVE_MAGIC] = "";
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return false;
  FILE *file = fopen(path, "rbe");
  if (!file)
    return false;
  size_t size = fread(start, 1, sizeof start - 1, file);
  fclose(file);
  return (size && g_str_equal(start, ARCHIVE_MAGIC)) || text_has(path, "(?i)\\.pack\\z");
}

static char *member_text(const Reader *r, const char *name) {
  GBytes *bytes = g_hash_table_lookup(r->members, name);
  return ptx_text(bytes);
}

static char *get(const Reader *r, const char *group, const char *key) {
  return g_key_file_get_string(r->index, group, key, NULL);
}

static Result *read_result(const Reader *r, const char *group) {
  g_autofree char *status = get(r, group, "symptom");
  Result *result = result_new(status_find(status), NULL);
  result->detail = get(r, group, "detail");
  result->invalid_ptx = g_key_file_get_boolean(r->index, group, "invalid-ptx", NULL);
  return result;
}

static Failure *read_case(const Reader *r, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return NULL;
  GHashTableIter members;
  g_hash_table_iter_init(&members, r->members);
  for (void *name, *bytes; g_hash_table_iter_next(&members, &name, &bytes);) {
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (g_str_has_prefix(name, "code-"))
      continue;
    if (!scratch_write(scratch, name, size ? data : "", (gssize)size, error))
      return NULL;
  }
  Failure *failure = bisect_user_test(test_load(scratch_path(scratch, "case.yaml"), error));
  if (!failure) {
    g_prefix_error(error, "%s: ", r->path);
    return NULL;
  }
  failure->own_test->scratch = g_steal_pointer(&scratch);
  return failure;
}

static Failure *read_kernel(const Reader *r, GError **error) {
  g_autofree char *text = member_text(r, "kernel"), *printed = member_text(r, "printed");
  g_autofree char *bad = get(r, "pack", "build"), *stage = get(r, "pack", "stage");
  Kernel *kernel = text_read(text, &(const char *){NULL});
  Generated *generated = NULL;
  if (kernel)
    generated = generated_new(kernel);
  g_autoptr(Failure) failure = failure_of_test(generated_test_new(generated));
  failure->result = read_result(r, "pack");
  failure->stage = g_intern_string(stage);
  failure->flaky = g_key_file_get_boolean(r->index, "pack", "flaky", NULL);
  if (bad)
    failure->bad = build_read(NULL, bad, NULL);
  GBytes *packed = g_hash_table_lookup(r->members, "expected");
  bool has_failure =
      status_fails(failure->result->status) && failure->result->detail && failure->bad;
  if (!generated || !packed || !has_failure) {
    archive_damaged(r->path, "its kernel cannot be read", error);
    return NULL;
  }
  g_autoptr(GBytes) expected = launch_expected(generated);
  if (g_bytes_equal(packed, expected) && g_str_equal(printed, generated->answer->printed))
    return g_steal_pointer(&failure);
  wd_fail(error, WD_ERROR_UNTESTED,
          "%s expects other values than this warpdiff's interpreter gives; pack it again", r->path);
  return NULL;
}

static Artifact *read_code(const Reader *r, const char *group, const Failure *failure,
                           const char *name) {
  g_autofree char *member = get(r, group, "code"), *kind = get(r, group, "image");
  g_autofree char *kernel = get(r, group, "kernel"), *same_as = get(r, group, "same-as");
  if (!member || !kernel)
    return NULL;
  GBytes *code = g_hash_table_lookup(r->members, member);
  if (!code || !g_bytes_get_size(code))
    return NULL;
  Image image = {.jit_level = g_key_file_get_integer(r->index, group, "jit-level", NULL)};
  while (archive_image_kinds[image.kind] && g_strcmp0(archive_image_kinds[image.kind], kind) != 0)
    image.kind++;
  if (!archive_image_kinds[image.kind] || (image.kind == IMAGE_HOST) != failure_is_on_host(failure))
    return NULL;
  // The copy is aligned, and has the NUL that PTX needs after it.
  GString *copy = g_string_new_len(g_bytes_get_data(code, NULL), (gssize)g_bytes_get_size(code));
  g_autoptr(GBytes) aligned = g_string_free_to_bytes(copy);
  image.code = aligned;
  Artifact *artifact = artifact_from_image(name, &image, kernel, same_as);
  g_autofree char *ptx_member = get(r, group, "ptx");
  GBytes *ptx = ptx_member ? g_hash_table_lookup(r->members, ptx_member) : NULL;
  if (ptx && g_bytes_get_size(ptx))
    artifact->compiled->ptx = g_bytes_new(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
  return artifact;
}

// NULL if a part of it is missing.
static Step *read_step(const Reader *r, const char *group, const Failure *failure) {
  g_autofree char *axis = get(r, group, "axis"), *toolchain = get(r, group, "toolchain");
  g_autofree char *arch = get(r, group, "arch"), *name = get(r, group, "name");
  if (!axis || !toolchain || !arch || !name)
    return NULL;
  g_autoptr(Step) step = step_new(axis, toolchain, arch, NULL);
  text_set(&step->name, "%s", name);
  if (g_str_equal(axis, AXIS_PASSES))
    step->limit = g_key_file_get_integer(r->index, group, "limit", NULL);
  step->pass = get(r, group, "pass");
  step->log = get(r, group, "log");
  step->artifact = read_code(r, group, failure, name);
  Result *result = read_result(r, group);
  step_set(step, result);
  if (result->status == STATUS_OK && !step->artifact)
    return NULL;
  if (result->status != STATUS_OK && !result->detail)
    return NULL;
  if (result->status == STATUS_NOT_RUN && step->artifact)
    result->built = step->artifact->compiled->image.kind != IMAGE_PTX;
  return g_steal_pointer(&step);
}

static bool read_steps(const Reader *r, Failure *failure, GError **error) {
  failure->own_test->packed = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
  g_auto(GStrv) groups = g_key_file_get_groups(r->index, NULL);
  for (char **group = groups; *group; group++) {
    if (!g_str_has_prefix(*group, "build "))
      continue;
    Step *step = read_step(r, *group, failure);
    if (!step || failure->test->packed->len == PACK_MAX_BUILDS) {
      step_free(step);
      return archive_damaged(r->path, "a build cannot be read", error);
    }
    g_ptr_array_add(failure->test->packed, step);
  }
  if (!failure->test->packed->len)
    return archive_damaged(r->path, "it has no builds", error);
  return true;
}

Failure *pack_read_bytes(GBytes *file, const char *path, GError **error) {
  g_autoptr(GHashTable) members = archive_split(file, path, error);
  if (!members)
    return NULL;
  g_autoptr(GKeyFile) index = g_key_file_new();
  const Reader r = {path, members, index};
  g_autofree char *text = member_text(&r, "index");
  if (!g_key_file_load_from_data(index, text, strlen(text), G_KEY_FILE_NONE, NULL)) {
    archive_damaged(path, "its index cannot be read", error);
    return NULL;
  }
  g_autoptr(Failure) failure = NULL;
  if (g_hash_table_contains(members, "case.yaml"))
    failure = read_case(&r, error);
  else
    failure = read_kernel(&r, error);
  if (!failure || !read_steps(&r, failure, error))
    return NULL;
  text_set(&failure->own_test->name, "%s", path);
  return g_steal_pointer(&failure);
}

Failure *pack_read(const char *path, GError **error) {
  struct stat about;
  if (stat(path, &about) == 0 && about.st_size > PACK_MAX_BYTES) {
    wd_fail(error, WD_ERROR_INPUT, "%s is over the limit of %d MiB for a pack", path,
            PACK_MAX_BYTES >> 20);
    return NULL;
  }
  char *data;
  size_t size;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(path, &data, &size, &cause)) {
    wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }
  g_autoptr(GBytes) file = g_bytes_new_take(data, size);
  return pack_read_bytes(file, path, error);
}
