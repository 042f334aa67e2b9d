// Kernels, parameters and traits of PTX.
#include "harness/check/ptx.h"
#include "harness/base/process.h"
#include "harness/base/text.h"

#define ENTRY "\\.entry\\s+([\\w$]+)\\s*(?:\\(([^)]*)\\))?([^;{]*)\\{"

char *ptx_text(GBytes *ptx) {
  size_t size = 0;
  const char *data = ptx ? g_bytes_get_data(ptx, &size) : NULL;
  return g_strndup(size ? data : "", size);
}

static char *without_comments(const char *ptx) { return text_replace(ptx, "//.*", ""); }

GStrv ptx_entries(const char *ptx) {
  g_autofree char *code = without_comments(ptx);
  return text_find_all(code, ENTRY);
}

// A group of ENTRY.
static char *entry_part(const char *ptx, const char *entry, int group) {
  g_autofree char *code = without_comments(ptx);
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(ENTRY), code, 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (g_str_equal(name, entry))
      return g_match_info_fetch(match, group);
  }
  return g_strdup("");
}

static size_t number_in(const char *text, const char *pattern, size_t otherwise) {
  g_autofree char *digits = text_find(text, pattern);
  return digits ? g_ascii_strtoull(digits, NULL, 10) : otherwise;
}

GArray *ptx_params(const char *ptx, const char *entry) {
  g_autofree char *list = entry_part(ptx, entry, 2);
  g_auto(GStrv) parts = text_find_all(list, "\\.param([^,]*)");
  GArray *params = g_array_new(FALSE, TRUE, sizeof(PtxParam));
  for (char **part = parts; *part; part++) {
    g_autofree char *type = text_find(*part, "\\.([bsuf](?:8|16|32|64|128))\\b");
    PtxParam param = {.array = strchr(*part, '[') != NULL, .pointer = strstr(*part, ".ptr")};
    g_strlcpy(param.type, type ? type : "b64", sizeof param.type);
    size_t element = number_in(param.type, "(\\d+)", 64) / 8;
    param.size = element * number_in(*part, "\\[(\\d+)\\]", 1);
    param.align = param.array ? number_in(*part, "\\.align\\s+(\\d+)", element) : element;
    g_array_append_val(params, param);
  }
  return params;
}

char *ptx_required_block(const char *ptx, const char *entry) {
  g_autofree char *directives = entry_part(ptx, entry, 3);
  return text_find(directives, "\\.reqntid\\s+(\\d+(?:\\s*,\\s*\\d+)*)");
}

char *ptx_demangle(const char *entry, bool params) {
  if (!g_str_has_prefix(entry, "_Z"))
    return g_strdup(entry);
  const ProcessSpec spec = {.argv = (const char *[]){"c++filt", params ? "-i" : "-p", entry, NULL},
                            .timeout = 10};
  g_autoptr(ProcessResult) ran = process_run(&spec, NULL);
  return g_strdup(ran && process_succeeded(ran) ? g_strstrip(ran->out) : entry);
}

#define FLOAT_TYPE "\\.b?f(?:16|32|64)"
static const struct {
  PtxTrait trait;
  const char *pattern;
} signs[] = {
    {PTX_FLOAT_MULTIPLY, "\\b(?:mul|mad|fma)[.a-z]*" FLOAT_TYPE},
    {PTX_FUSABLE, "\\bmul(?:\\.ftz|\\.sat)*" FLOAT_TYPE},
    {PTX_APPROXIMATE, "\\.approx\\b|\\bdiv\\.full\\b|\\btex\\.|mma\\."},
    {PTX_ORDERED_ATOMIC, "\\batom\\.\\S*(?:exch|cas)|\\b(?:atom|red)\\.\\S*" FLOAT_TYPE},
    // An atomic whose old value is used.
    {PTX_ORDERED_ATOMIC, "\\batom\\.\\S+\\s+(%\\w+)\\s*,(?s:.*?)\\1\\b"},
    {PTX_UNSTEADY, "%(?:clock|globaltimer|smid|warpid|gridid|pm\\d)|\\bactivemask\\b"},
    {PTX_WARP, "\\b(?:shfl|vote|match|redux|elect|ldmatrix|stmatrix|movmatrix|tcgen05)\\.|mma\\.|"
               "\\bbar\\.warp|%lane|%cluster|\\b(?:bar|barrier)\\S*\\s+[^0\\s]|\\bmbarrier\\."},
    {PTX_FITTED_GRID, "\\.entry _ZN\\w*?(?:3cub|6thrust)"},
    {PTX_SHARED_MEMORY, "\\.shared\\b"},
    {PTX_DIVIDES, "\\b(?:div|rem)\\.[su]\\d+\\s[^;]*%\\w+\\s*;"},
    {PTX_PRIVATE_MEMORY, "\\.(?:shared|local|const)\\b"},
};

static bool reads_back(const char *code) {
  g_auto(GStrv) steps = text_find_all(
      code, "(\\.entry|\\b(?:ld|st|bar|barrier))(?!\\S*\\.(?:param|local|const|nc))\\b");
  bool stored = false;
  for (char **step = steps; *step; step++) {
    if (g_str_equal(*step, "ld") && stored)
      return true;
    stored = g_str_equal(*step, "st");
  }
  return false;
}

unsigned ptx_traits(const char *ptx) {
  g_autofree char *code = without_comments(ptx);
  unsigned traits = reads_back(code) ? PTX_READS_BACK : 0;
  for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
    if (text_has(code, signs[i].pattern))
      traits |= signs[i].trait;
  return traits;
}
