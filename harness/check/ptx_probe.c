// Rewrites PTX so that a kernel that reads what it never wrote, or whose threads race, shows it.
#include "harness/base/text.h"
#include "harness/check/ptx.h"
#include "harness/toolchain/compile.h"

#define DIRTY_BYTE 0x35

#define DECLARATION "\\.(reg|local|shared)\\s[^;(){}]*;"
#define BODY_START "(?:\\.entry|\\.func)\\b[^;{]*\\{"

typedef struct {
  GString *out;
  bool dirty;
  guint labels;
  GPtrArray *shared; // The declarations outside functions so far.
} Filler;

static void fill_register(Filler *filler, const char *type, const char *name) {
  if (g_str_equal(type, "pred")) {
    g_string_append_printf(filler->out, "\nsetp.eq.u32 %s, 1, %d;", name, filler->dirty);
    return;
  }
  const char *bits = g_str_has_suffix(type, "x2") ? "32" : type + strcspn(type, G_CSET_DIGITS);
  bool real = strchr(type, 'f') != NULL;
  if (!g_strv_contains((const char *[]){"16", "32", "64", NULL}, bits))
    return;
  // A float may live in a plain register, where a small integer would vanish in a sum.
  const char *dirt = *bits == '1' ? "0x4135" : *bits == '3' ? "0x41353535" : "0x4035353541353535";
  if (real && !g_str_has_suffix(type, "x2") && *bits != '1')
    g_string_append_printf(filler->out, "\nmov.%s %s, %s;", type, name,
                           filler->dirty ? "11.25" : "0.0");
  else
    g_string_append_printf(filler->out, "\nmov.b%s %s, %s;", bits, name,
                           filler->dirty ? dirt : "0");
}

static void fill_registers(Filler *filler, const char *declaration) {
  g_autofree char *type = text_find(declaration, "^\\.reg\\s+\\.(\\w+)\\s+[^.\\s]");
  g_auto(GStrv) names = text_find_all(declaration, "[\\s,]([%\\w$]+(?:<\\d+>)?)\\s*(?=[,;])");
  for (char **name = names; type && *name; name++) {
    char *range = strchr(*name, '<');
    if (!range) {
      fill_register(filler, type, *name);
      continue;
    }
    *range = '\0';
    for (guint64 i = 0, count = g_ascii_strtoull(range + 1, NULL, 10); i < count; i++) {
      g_autofree char *numbered = g_strdup_printf("%s%" G_GUINT64_FORMAT, *name, i);
      fill_register(filler, type, numbered);
    }
  }
}

// Local memory is filled by its own thread, and shared memory by the block's first.
static void fill_memory(Filler *filler, const char *declaration) {
  bool shared = strstr(declaration, ".shared") != NULL;
  g_autofree char *name = text_find(declaration, "([\\w$]+)\\s*(?:\\[\\d*\\])?\\s*;");
  g_autofree char *count = text_find(declaration, "\\[(\\d*)\\]");
  g_autofree char *bits = text_find(declaration, "\\.[bsuf](8|16|32|64)\\s");
  if (!name || !bits)
    return;
  g_autofree char *size = g_strdup("%dynamic_smem_size");
  if (!count || *count)
    text_set(&size, "%" G_GUINT64_FORMAT,
             g_ascii_strtoull(count ? count : "1", NULL, 10) * g_ascii_strtoull(bits, NULL, 10) /
                 8);
  guint label = filler->labels++;
  g_string_append_printf(filler->out,
                         "\n{ .reg .b32 wd_n, wd_t; .reg .b64 wd_at; .reg .pred wd_p;"
                         " mov.u32 wd_n, %s; mov.u64 wd_at, %s;",
                         size, name);
  for (const char *axis = "xyz"; shared && *axis; axis++)
    g_string_append_printf(filler->out,
                           " mov.u32 wd_t, %%tid.%c; setp.ne.u32 wd_p, wd_t, 0;"
                           " @wd_p bra WD_END%u;",
                           *axis, label);
  g_string_append_printf(filler->out,
                         " mov.u32 wd_t, %d;\nWD_FILL%u: setp.eq.u32 wd_p, wd_n, 0;"
                         " @wd_p bra WD_END%u; st.%s.u8 [wd_at], wd_t; add.u64 wd_at, wd_at, 1;"
                         " sub.u32 wd_n, wd_n, 1; bra WD_FILL%u;\nWD_END%u: %s }",
                         filler->dirty ? DIRTY_BYTE : 0, label, label, shared ? "shared" : "local",
                         label, label, shared ? "barrier.sync 0;" : "mov.u32 wd_t, 0;");
}

static void fill_module_shared(Filler *filler, const char *body) {
  const char *end = strstr(body, "\n}");
  for (guint i = 0; i < filler->shared->len; i++) {
    const char *declaration = filler->shared->pdata[i];
    g_autofree char *name = text_find(declaration, "([\\w$]+)\\s*(?:\\[\\d*\\])?\\s*;");
    // One that the kernel does not name would only use up its shared memory.
    if (name && g_strstr_len(body, end ? end - body : -1, name))
      fill_memory(filler, declaration);
  }
}

static char *fill(const char *code, bool dirty) {
  g_autoptr(GPtrArray) shared = words_new();
  Filler filler = {g_string_new(NULL), dirty, .shared = shared};
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(BODY_START "|" DECLARATION "|[{}]"), code, 0, &match);
  int done = 0, depth = 0, start, end;
  bool in_kernel = false;
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_autofree char *found = g_match_info_fetch(match, 0);
    g_string_append_len(filler.out, code + done, end - done);
    done = end;
    depth += (code[end - 1] == '{') - (code[end - 1] == '}');
    if (g_str_has_prefix(found, ".entry"))
      fill_module_shared(&filler, code + end);
    if (depth == 1 && code[end - 1] == '{')
      in_kernel = g_str_has_prefix(found, ".entry");
    // After another word, as in st.shared, it is no declaration.
    if (code[end - 1] != ';' || (start > 0 && g_ascii_isalnum(code[start - 1])))
      continue;
    bool is_shared = g_str_has_prefix(found, ".shared");
    if (depth == 0 && is_shared)
      g_ptr_array_add(shared, g_steal_pointer(&found));
    else if (depth > 0 && g_str_has_prefix(found, ".reg"))
      fill_registers(&filler, found);
    else if (depth == 1 && (in_kernel || !is_shared))
      fill_memory(&filler, found);
  }
  return g_string_free(g_string_append(filler.out, code + done), FALSE);
}

static char *mirror(const char *code) {
#define READ(names) "(?<=[;{:\\s])mov\\.[bu]32\\s+([%\\w]+)\\s*,\\s*%(" names ")\\.([xyz])\\s*;"
  unsigned traits = ptx_traits(code);
  // Every read must change, or two threads would take one place.
  g_autofree char *rest = text_replace(code, READ("ctaid|tid"), "");
  if (text_has(rest, "%(?:ctaid|tid|cluster)|@\\S+\\s+(?:;|$)"))
    return g_strdup(code);
  return text_replace(code, traits & PTX_WARP ? READ("ctaid") : READ("ctaid|tid"),
                      "{ .reg .b32 wd_n; mov.u32 wd_n, %n\\2.\\3; mov.u32 \\1, %\\2.\\3;"
                      " sub.u32 \\1, wd_n, \\1; sub.u32 \\1, \\1, 1; }");
}

char *ptx_probe(const char *ptx, PtxProbe probe) {
  if (probe == PTX_UNPROBED)
    return g_strdup(ptx);
  g_autofree char *code = text_replace(ptx, "(\"[^\"\\n]*\")|//.*", "\\1");
  if (probe == PTX_COPIED)
    return compile_add_copies(code);
  return probe == PTX_MIRRORED ? mirror(code) : fill(code, probe == PTX_START_DIRTY);
}
