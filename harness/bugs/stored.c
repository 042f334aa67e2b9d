// Reads, adds and recomputes stored signatures.
#include "harness/bugs/stored.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/history.h"

#define MAX_KERNELS_PER_BUG 50
#define COMPILE_SECONDS 60

static GPtrArray *parse_rows(const GPtrArray *rows) {
  GPtrArray *signatures = g_ptr_array_new_with_free_func((GDestroyNotify)signature_free);
  for (unsigned i = 0; i < rows->len; i++) {
    const SignatureRow *row = rows->pdata[i];
    Signature *signature = signature_parse(row->key);
    if (!signature)
      continue;
    signature->bug = row->bug;
    g_ptr_array_add(signatures, signature);
  }
  return signatures;
}

GPtrArray *stored_signatures(Store *store, GError **error) {
  g_autoptr(GPtrArray) rows = store_all(store, &bug_keys_table, error);
  return rows ? parse_rows(rows) : NULL;
}

static bool has_text(const GPtrArray *rows, const char *text) {
  for (unsigned i = 0; i < rows->len; i++)
    if (g_str_equal(((const SignatureRow *)rows->pdata[i])->key, text))
      return true;
  return false;
}

// The text under which the bug can have the signature, or NULL if it has it already.
static char *free_text(const GPtrArray *rows, const Bug *bug, const Signature *signature,
                       const char *remark) {
  for (unsigned i = 0; i < rows->len; i++) {
    const SignatureRow *row = rows->pdata[i];
    g_autoptr(Signature) owned = row->bug == bug->id ? signature_parse(row->key) : NULL;
    if (owned && signature_equal(owned, signature))
      return NULL;
  }
  // The last is the same in every database that has the bug, and differs from all other bugs'.
  g_autofree char *since = g_strconcat("first seen ", bug->created, NULL);
  const char *const remarks[] = {NULL, remark, since};
  for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
    g_autofree char *text = signature_text(signature, remarks[i]);
    if (!has_text(rows, text))
      return g_steal_pointer(&text);
  }
  return NULL;
}

bool stored_add(Store *store, gint64 id, const Signature *signature, const char *remark,
                GError **error) {
  g_autoptr(Bug) bug = store_load(store, &bugs_table, id, error);
  if (!bug)
    return false;
  g_autoptr(GPtrArray) rows = store_all(store, &bug_keys_table, error);
  if (!rows)
    return false;
  g_autofree char *text = free_text(rows, bug, signature, remark);
  return !text || store_save(store, &bug_keys_table, &(SignatureRow){0, id, text}, error);
}

// Recomputing

// Appends to `rows` the signature of one of the bug's kernels, and sets *made if that could be
// done.
static bool recompute_one(Store *store, const Bug *bug, gint64 kernel, const Build *build,
                          GPtrArray *rows, bool *made, GError **error) {
  g_autoptr(Test) test = stored_generated_load(store, kernel, NULL);
  if (!test) // A damaged kernel is reported by the commands that are about it.
    return true;
  const Description failure = {bug->stage,           status_find(bug->kind),
                               bug->detail,          test->generated->kernel,
                               test->batch->len > 1, build};
  const CompileOptions options = {.arch = bug->arch, .timeout = COMPILE_SECONDS};
  bool compiled;
  g_autoptr(Signature) signature = describe_failure(&failure, &options, &compiled, error);
  if (!signature || !compiled)
    return signature != NULL;
  *made = true;
  SignatureRow row = {0, bug->id, free_text(rows, bug, signature, NULL)};
  if (row.key)
    g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
  return true;
}

static bool recompute(Store *store, const Toolchains *toolchains, gint64 id, GPtrArray *rows,
                      bool *made, GError **error) {
  *made = false;
  g_autoptr(Bug) bug = store_load(store, &bugs_table, id, error);
  if (!bug)
    return false;
  ToolchainKind stage;
  if (!toolchain_spec_kind(bug->stage, &stage, NULL))
    return true;
  g_autoptr(Signature) message = describe_message(bug->stage, status_find(bug->kind), bug->detail);
  g_autoptr(Build) build = NULL;
  if (!message && toolchain_kind_is(stage, TRAIT_ASSEMBLER)) {
    build = build_parse_installed(toolchains, bug->bad_build, NULL);
    if (!build)
      return true;
  }
  g_autoptr(GArray) kernels = store_bug_kernels(store, id, MAX_KERNELS_PER_BUG, error);
  if (!kernels)
    return false;
  for (unsigned i = 0; i < kernels->len; i++)
    if (!recompute_one(store, bug, g_array_index(kernels, gint64, i), build, rows, made, error))
      return false;
  return true;
}

// Moves to `replaced` the stored rows that have given way to new ones, whose ids are 0.
static GPtrArray *current_rows(Store *store, const Toolchains *toolchains, GPtrArray *replaced,
                               GError **error) {
  g_autoptr(GPtrArray) rows = store_all(store, &bug_keys_table, error);
  if (!rows)
    return NULL;
  g_autoptr(Toolchains) found = NULL;
  g_autoptr(GHashTable) remade = g_hash_table_new(NULL, NULL); // By bug, whether that worked.
  for (unsigned i = 0; i < rows->len;) {
    const SignatureRow *row = rows->pdata[i];
    g_autoptr(Signature) signature = signature_parse(row->key);
    void *bug = GSIZE_TO_POINTER(row->bug);
    if (!signature && !g_hash_table_contains(remade, bug)) {
      if (!toolchains)
        toolchains = found = toolchains_discover();
      bool made;
      if (!recompute(store, toolchains, row->bug, rows, &made, error))
        return NULL;
      g_hash_table_insert(remade, bug, GINT_TO_POINTER(made));
    }
    if (!signature && g_hash_table_lookup(remade, bug))
      g_ptr_array_add(replaced, g_ptr_array_steal_index(rows, i));
    else
      i++;
  }
  if (found)
    compile_stop_workers();
  return g_steal_pointer(&rows);
}

GPtrArray *stored_current_rows(Store *store, const Toolchains *toolchains, GError **error) {
  g_autoptr(GPtrArray) replaced = g_ptr_array_new_with_free_func(bug_keys_free);
  return current_rows(store, toolchains, replaced, error);
}

// Another process may have done the same meanwhile.
static bool replace_rows(Store *store, const GPtrArray *replaced, const GPtrArray *rows,
                         GError **error) {
  for (unsigned i = 0; i < replaced->len; i++)
    if (!store_delete_signature(store, ((const SignatureRow *)replaced->pdata[i])->key, error))
      return false;
  for (unsigned i = 0; i < rows->len; i++) {
    const SignatureRow *row = rows->pdata[i];
    if (row->id)
      continue;
    g_autoptr(Signature) signature = signature_parse(row->key);
    if (!stored_add(store, row->bug, signature, NULL, error))
      return false;
  }
  return true;
}

bool stored_update(Store *store, const Toolchains *toolchains, GError **error) {
  g_autoptr(GPtrArray) replaced = g_ptr_array_new_with_free_func(bug_keys_free);
  g_autoptr(GPtrArray) rows = current_rows(store, toolchains, replaced, error);
  if (!rows)
    return false;
  if (!replaced->len)
    return true;
  if (!store_begin(store, error))
    return false;
  return store_end(store, replace_rows(store, replaced, rows, error), error);
}
