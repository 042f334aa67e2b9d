// Reads the `bug` of a case file.
#include "harness/config/case_bug.h"
#include "harness/base/text.h"
#include "harness/toolchain/toolchain.h"

#define VERSION "[0-9]+(?:\\.[0-9]+)?"
#define KINDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const BugStageInfo stages[BUG_STAGE_COUNT] = {
    [BUG_IN_PTXAS] = {"ptxas", "ptxas", "CUDA", KINDS("ptxas", "nvrtc", "nvcc")},
    [BUG_IN_NVVM] = {"nvvm", "NVVM", "CUDA", KINDS("nvrtc", "nvcc")},
    [BUG_IN_NVVM_SECOND] = {"nvvm-compute_100", "NVVM for compute_100", "CUDA",
                            KINDS("nvrtc", "nvcc")},
    [BUG_IN_NVCC] = {"nvcc", "nvcc", "CUDA", KINDS("nvcc")},
    [BUG_IN_HEADERS] = {"headers", "CUDA's headers", "CUDA", KINDS("nvrtc", "nvcc")},
    [BUG_IN_CLANG] = {"clang", "clang", "clang", KINDS("clang")},
};

const BugStageInfo *bug_stage_info(BugStage stage) { return &stages[stage]; }

static bool read_stage(const DocNode *node, CaseBug *bug, GError **error) {
  const char *names[BUG_STAGE_COUNT + 1] = {0};
  for (int i = 0; i < BUG_STAGE_COUNT; i++)
    names[i] = stages[i].name;
  int index = 0;
  if (!doc_choice(node, names, &index, error))
    return false;
  bug->stage = (BugStage)index;
  return true;
}

static bool read_line(const DocNode *node, char **line, GError **error) {
  const char *text = NULL;
  if (!doc_text(node, &text, error))
    return false;
  if (!text)
    return true;
  *line = g_strstrip(g_strdup(text));
  if (strchr(*line, '\n'))
    return doc_fail(node, error, "it must be one line");
  return true;
}

static bool read_versions(const DocNode *node, CaseBug *bug, GError **error) {
  g_autofree char *text = NULL;
  if (!read_line(node, &text, error))
    return false;
  if (!text_has(text, "^" VERSION "(\\.\\.(" VERSION ")?)?$"))
    return doc_fail(node, error, "\"%s\" is not a range, such as 12.6..13.3, 12.6.. or 19", text);
  bug->first = text_find(text, "^(" VERSION ")");
  bug->last = text_find(text, "(?:^|\\.\\.)(" VERSION ")$");
  if (bug->last && toolchain_compare_versions(bug->first, bug->last) > 0)
    return doc_fail(node, error, "%s is after %s; put the older one first", bug->first, bug->last);
  return true;
}

static bool read_fix(const DocNode *map, CaseBug *bug, GError **error) {
  const DocNode *node = doc_get(map, "fixed_in");
  if (!read_line(node, &bug->fixed_in, error))
    return false;
  if (!node && bug->last)
    return doc_fail(map, error, "its versions end at %s; give `fixed_in`, or leave them open: %s..",
                    bug->last, bug->first);
  if (!node)
    return true;
  if (!text_has(bug->fixed_in, "^" VERSION "$"))
    return doc_fail(node, error, "\"%s\" is not a version, such as 13.4", bug->fixed_in);
  if (!bug->last || toolchain_compare_versions(bug->last, bug->fixed_in) >= 0)
    return doc_fail(node, error, "`versions` must end before %s", bug->fixed_in);
  return true;
}

static bool read_first_in_nvcc(const DocNode *node, CaseBug *bug, GError **error) {
  if (!read_line(node, &bug->first_in_nvcc, error))
    return false;
  if (!node)
    return true;
  if (!text_has(bug->first_in_nvcc, "^" VERSION "$") ||
      toolchain_compare_versions(bug->first_in_nvcc, bug->first) >= 0)
    return doc_fail(node, error, "it must be a version before %s", bug->first);
  return true;
}

CaseBug *case_bug_read(const DocNode *node, GError **error) {
  static const char *const required[] = {"stage", "versions", "reduced", "effect", NULL};
  static const char *const keys[] = {
      "stage",       "versions",      "fixed_in",         "reduced",   "effect", "workaround",
      "seen_on_gpu", "found_by_fuzz", "even_unoptimised", "nvcc_from", NULL};
  g_autoptr(CaseBug) bug = g_new(CaseBug, 1);
  *bug = (CaseBug){.seen_on_gpu = true, .found_by_fuzz = true};
  if (!doc_allow(node, keys, error) || !doc_require(node, required, error) ||
      !read_stage(doc_get(node, "stage"), bug, error) ||
      !read_versions(doc_get(node, "versions"), bug, error) || !read_fix(node, bug, error) ||
      !read_first_in_nvcc(doc_get(node, "nvcc_from"), bug, error) ||
      !read_line(doc_get(node, "reduced"), &bug->reduced, error) ||
      !read_line(doc_get(node, "effect"), &bug->effect, error) ||
      !read_line(doc_get(node, "workaround"), &bug->workaround, error) ||
      !doc_bool(doc_get(node, "even_unoptimised"), &bug->even_unoptimised, error) ||
      !doc_bool(doc_get(node, "seen_on_gpu"), &bug->seen_on_gpu, error) ||
      !doc_bool(doc_get(node, "found_by_fuzz"), &bug->found_by_fuzz, error))
    return NULL;
  return g_steal_pointer(&bug);
}

void case_bug_free(CaseBug *bug) {
  if (!bug)
    return;
  g_free(bug->first);
  g_free(bug->last);
  g_free(bug->first_in_nvcc);
  g_free(bug->fixed_in);
  g_free(bug->reduced);
  g_free(bug->effect);
  g_free(bug->workaround);
  g_free(bug);
}

const char *case_bug_first(const CaseBug *bug, const char *kind) {
  if (bug->first_in_nvcc && g_str_equal(kind, toolchain_kind_name(TOOLCHAIN_NVCC)))
    return bug->first_in_nvcc;
  return bug->first;
}

GStrv case_bug_toolchains(const CaseBug *bug) {
  const char *const *kinds = stages[bug->stage].toolchains;
  GStrv specs = g_new0(char *, g_strv_length((char **)kinds) + 1);
  for (size_t i = 0; kinds[i]; i++)
    specs[i] = g_strconcat(kinds[i], "@", case_bug_first(bug, kinds[i]), "..", bug->last, NULL);
  return specs;
}
