// Reads a case file, but for its arguments and constants.
#include "harness/base/error.h"
#include "harness/config/case_bug.h"
#include "harness/config/case_data.h"

enum { MAX_THREADS = 1024 };

static const char *const verdict_names[] = {
    [VERDICT_AGREE] = "agree",           [VERDICT_FLOAT_VARIATION] = "float-variation",
    [VERDICT_MISCOMPILE] = "miscompile", [VERDICT_COMPILER_CRASH] = "compiler-crash",
    [VERDICT_KERNEL_BUG] = "kernel-bug", [VERDICT_NONDETERMINISTIC] = "nondeterministic",
    [VERDICT_DIVERGENT] = "divergent",   [VERDICT_UNEXPECTED] = "unexpected",
    [VERDICT_UNTESTED] = "untested",     NULL,
};

const char *verdict_name(Verdict verdict) { return verdict_names[verdict]; }

static bool read_source(const DocNode *node, Case *c, GError **error) {
  const char *name = "";
  if (!doc_text(node, &name, error))
    return false;
  g_autofree char *lower = g_ascii_strdown(name, -1);
  c->ptx = g_str_has_suffix(lower, ".ptx");
  if (!c->ptx && !g_str_has_suffix(lower, ".cu") && !g_str_has_suffix(lower, ".cuh"))
    return doc_fail(node, error, "\"%s\" is not a .cu, .cuh or .ptx file", name);
  c->source = fill_find_file(c->directory, name);
  if (g_file_test(c->source, G_FILE_TEST_IS_REGULAR))
    return true;
  return doc_fail(node, error, "there is no file %s; paths start at the case file's folder",
                  c->source);
}

static bool read_kernel(const DocNode *node, char **name, guint *line, GError **error) {
  const char *text = NULL;
  if (!doc_text(node, &text, error))
    return false;
  *name = g_strdup(text);
  if (node)
    *line = node->line;
  return true;
}

static bool read_extents(const DocNode *node, const unsigned max[3], unsigned extents[3],
                         GError **error) {
  extents[0] = extents[1] = extents[2] = 1;
  if (node->kind != DOC_LIST)
    return doc_uint(node, 1, max[0], &extents[0], error);
  if (node->count < 1 || node->count > 3)
    return doc_fail(node, error, "expected a number or [x, y, z]");
  for (guint i = 0; i < node->count; i++)
    if (!doc_uint(node->items[i], 1, max[i], &extents[i], error))
      return false;
  return true;
}

static bool read_shape(const DocNode *root, Case *c, GError **error) {
  static const unsigned max_grid[] = {G_MAXINT32, 65535, 65535};
  static const unsigned max_block[] = {MAX_THREADS, MAX_THREADS, 64};
  if (!read_extents(doc_get(root, "grid"), max_grid, c->grid, error) ||
      !read_extents(doc_get(root, "block"), max_block, c->block, error))
    return false;
  unsigned threads = c->block[0] * c->block[1] * c->block[2];
  if (threads > MAX_THREADS)
    return doc_fail(doc_get(root, "block"), error, "%u threads are over CUDA's limit of %d",
                    threads, MAX_THREADS);
  return doc_uint(doc_get(root, "shared"), 0, CASE_MAX_SHARED, &c->shared_bytes, error);
}

static bool read_flags(const DocNode *node, Case *c, GError **error) {
  if (!doc_arguments(node, &c->flags, error))
    return false;
  if (!c->flags)
    c->flags = g_new0(char *, 1);
  return true;
}

static bool read_known_answer(const DocNode *root, Case *c, GError **error) {
  const DocNode *verdict = doc_get(root, "verdict"), *wrong_in = doc_get(root, "wrong_in");
  int index = 0;
  if (!doc_choice(verdict, verdict_names, &index, error) ||
      !doc_texts(wrong_in, &c->wrong_in, NULL, error))
    return false;
  c->has_verdict = verdict;
  c->verdict = (Verdict)index;
  if (!c->wrong_in)
    c->wrong_in = g_new0(char *, 1);
  for (char **spec = c->wrong_in; *spec; spec++)
    if (!g_regex_match_simple(
            "^[a-z][a-z-]*(@(all|[0-9]+(\\.\\.?[0-9]+)*(\\.\\.)?))?(\\+[\\w.-]+)?$", *spec, 0, 0))
      return doc_fail(wrong_in, error, "\"%s\" is not a toolchain, such as clang@19 or %s", *spec,
                      "nvrtc@12.6..13.3");
  return verdict || !wrong_in || doc_fail(wrong_in, error, "it needs a `verdict` too");
}

static bool read_bug(const DocNode *root, Case *c, GError **error) {
  const DocNode *node = doc_get(root, "bug");
  if (!node)
    return true;
  if (doc_get(root, "wrong_in"))
    return doc_fail(node, error, "it says which toolchains are wrong; remove `wrong_in`");
  g_autoptr(CaseBug) bug = case_bug_read(node, error);
  if (!bug)
    return false;
  if (!c->has_verdict) // As in a copy of a known bug's case, to be checked like any other.
    return true;
  g_strfreev(c->wrong_in);
  c->wrong_in = case_bug_toolchains(bug);
  return true;
}

static bool read_case(const DocNode *root, Case *c, GError **error) {
  static const char *const required[] = {"source", "kernel", "grid", "block", NULL};
  static const char *const keys[] = {
      "source", "kernel", "grid",      "block",   "shared",  "args",     "constants", "flags",
      "repeat", "range",  "tolerance", "same_as", "verdict", "wrong_in", "bug",       NULL};
  return doc_allow(root, keys, error) && doc_require(root, required, error) &&
         read_source(doc_get(root, "source"), c, error) &&
         read_kernel(doc_get(root, "kernel"), &c->kernel, &c->kernel_line, error) &&
         read_kernel(doc_get(root, "same_as"), &c->same_as, &c->same_as_line, error) &&
         read_shape(root, c, error) && read_flags(doc_get(root, "flags"), c, error) &&
         doc_uint(doc_get(root, "repeat"), 1, CASE_MAX_REPEAT, &c->repeat, error) &&
         read_known_answer(root, c, error) && read_bug(root, c, error) &&
         case_read_data(root, c, error);
}

Case *case_load(const char *path, GError **error) {
  g_autoptr(Doc) doc = doc_load(path, error);
  if (!doc)
    return NULL;
  g_autofree char *here = g_get_current_dir();
  g_autofree char *absolute = fill_find_file(here, path);
  g_autoptr(Case) c = g_new(Case, 1);
  *c = (Case){.path = g_strdup(path), .directory = g_path_get_dirname(absolute), .repeat = 1};
  if (!read_case(doc_root(doc), c, error))
    return NULL;
  return g_steal_pointer(&c);
}

void case_free(Case *c) {
  if (!c)
    return;
  for (size_t i = 0; i < c->arg_count; i++)
    g_free(c->args[i].name);
  for (size_t i = 0; i < c->data_count; i++) {
    g_free(c->data[i].name);
    fill_clear(&c->data[i].fill);
    fill_clear(&c->data[i].expect);
  }
  g_free(c->args);
  g_free(c->data);
  g_free((void *)c->outputs);
  g_free(c->path);
  g_free(c->directory);
  g_free(c->source);
  g_free(c->kernel);
  g_free(c->same_as);
  g_strfreev(c->flags);
  g_strfreev(c->wrong_in);
  g_free(c);
}

bool case_check_params(const Case *c, const size_t *sizes, size_t count, GError **error) {
  if (count != c->arg_count)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s:%u: args: %zu given, but the kernel takes %zu; list one for each parameter",
                   c->path, c->args_line, c->arg_count, count);
  for (size_t i = 0; i < count; i++)
    if (sizes[i] != c->args[i].size)
      return wd_fail(error, WD_ERROR_INPUT,
                     "%s:%u: \"%s\" has %zu bytes, but the kernel's parameter has %zu; check its "
                     "type, and the order of the arguments",
                     c->path, c->args[i].line, c->args[i].name, c->args[i].size, sizes[i]);
  return true;
}
