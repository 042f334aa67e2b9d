// Drafts a case file from a kernel's parameters.
#include "harness/base/error.h"
#include "harness/check/check.h"
#include "harness/test/arch.h"
#include "harness/test/case.h"
#include "harness/test/kinds.h"

#define THREADS 256

static const struct {
  const char *pattern, *type;
} types[] = {
    {"\\bbool\\b", "bool"},
    {"bfloat16", "bf16"},
    {"half", "f16"},
    {"\\bfloat\\d?\\b", "f32"},
    {"\\bdouble\\d?\\b", "f64"},
    {"unsigned char|uint8_t|uchar", "u8"},
    {"\\bchar|int8_t", "i8"},
    {"unsigned short|uint16_t|ushort", "u16"},
    {"\\bshort|int16_t", "i16"},
    {"unsigned long|uint64_t|size_t|ulong", "u64"},
    {"\\blong|int64_t", "i64"},
    {"unsigned|\\buint", "u32"},
    {"\\bint(?:\\d|32_t)?\\b", "i32"},
};

static GStrv split_parameters(const char *list) {
  return text_find_all(list, "((?:[^,<]|<[^>]*>)+)");
}

// Each of the `count` parameters as the source declares it: "const float *in". NULL unless just one
// definition fits.
static GStrv declared_parameters(const Test *test, const char *entry, guint count) {
  g_autofree char *name = ptx_demangle(entry, false);
  g_autofree char *last = text_find(name, "(\\w+)(?:<.*)?$");
  if (test->ptx || !last)
    return NULL;
  g_autofree char *code = text_replace(test->source, "//.*|/\\*(?s:.*?)\\*/", " ");
  g_autofree char *pattern =
      g_strdup_printf("__global__[^;{]*?\\b%s\\s*\\(([^()]*)\\)\\s*\\{", last);
  g_auto(GStrv) lists = text_find_all(code, pattern);
  g_auto(GStrv) found = NULL;
  for (char **list = lists; *list; list++) {
    g_auto(GStrv) parameters = split_parameters(*list);
    if (g_strv_length(parameters) != count)
      continue;
    if (found)
      return NULL;
    found = g_steal_pointer(&parameters);
  }
  return g_steal_pointer(&found);
}

// The same from the mangled name, which has no names but sees through typedefs: "float const*".
static GStrv mangled_parameters(const char *entry, guint count) {
  g_autofree char *whole = ptx_demangle(entry, true);
  g_autofree char *list = text_find(whole, "\\(([^()]*)\\)$");
  g_auto(GStrv) parameters = split_parameters(list ? list : "");
  if (g_strv_length(parameters) != count)
    return NULL;
  return g_steal_pointer(&parameters);
}

// `written` is from the source, and may be empty. `mangled` may be NULL.
static void add_argument(GString *draft, guint index, const PtxParam *param, const char *written,
                         const char *mangled, guint64 threads) {
  static const char NAME[] = "[\\w>][\\s*&]+\\K(?!(?:const|int|long|short|char|__restrict__)\\b)"
                             "([A-Za-z_]\\w*)(?=\\s*(?:\\[\\w*\\]\\s*)?\\z)";
  g_autofree char *name = text_find(written, NAME);
  g_autofree char *nameless = text_replace(written, NAME, "");
  const char *declared = mangled ? mangled : nameless;
  const char *type = NULL;
  for (size_t i = 0; !type && i < G_N_ELEMENTS(types); i++)
    if (text_has(declared, types[i].pattern))
      type = types[i].type;
  if (name)
    g_string_append_printf(draft, "  - {name: %s, ", name);
  else
    g_string_append_printf(draft, "  - {name: arg%u, ", index);
  bool real = *param->type == 'f';
  if (param->array) {
    size_t unit = MIN(param->align, 8);
    g_string_append_printf(draft,
                           "align: %zu, fields: [{name: words, type: u%zu, value: 0, length: "
                           "%zu}]}  # A struct: list its fields.\n",
                           param->align, unit * 8, param->size / unit);
  } else if (*declared ? strpbrk(declared, "*[") != NULL : param->size == 8 && !real) {
    g_string_append_printf(draft, "type: %s, count: %" G_GUINT64_FORMAT ", fill: iota%s}%s\n",
                           type ? type : "u32", threads * 8,
                           text_has(declared, "\\bconst\\b[^*]*[*\\[]") ? "" : ", output: true",
                           type ? "" : "  # The type is a guess.");
  } else {
    g_autofree char *plain = g_strdup_printf("%c%zu", real ? 'f' : 'i', param->size * 8);
    type = type ? type : plain;
    bool count = param->size >= 4 && strchr("iu", *type);
    g_string_append_printf(draft, "type: %s, value: %" G_GUINT64_FORMAT "}\n", type,
                           count ? threads : 1);
  }
}

static char *compile_to_ptx(const Test *test, const char *kernel, const Runner *runner,
                            GError **error) {
  const Toolchain *tool = toolchains_for(runner->toolchains, JOB_SOURCE);
  if (!tool) {
    wd_fail(error, WD_ERROR_UNTESTED, "no CUDA compiler is here; %s",
            toolchain_job_advice(JOB_KERNEL));
    return NULL;
  }
  g_autoptr(GPtrArray) flags = words_new();
  test_add_flags(test, tool->kind, flags);
  // Any assembler makes it stop at PTX.
  g_autoptr(Build) build = build_new(tool, words_get(flags), tool, NULL);
  g_autofree char *source = case_mark(test->source, kernel, NULL);
  const CompileOptions options = {arch_for_test(test, runner), runner->compile_timeout,
                                  test->file_name, test->directory, .headers = true};
  g_autoptr(Compiled) compiled = compile_front(build, source, &options, error);
  if (compiled && compiled->status != COMPILE_OK)
    wd_fail(error, WD_ERROR_UNTESTED, "%s does not compile %s:\n%s", tool->name, test->name,
            g_strchomp(compiled->log));
  return compiled && compiled->status == COMPILE_OK ? ptx_text(compiled->ptx) : NULL;
}

static char *yaml_quote(const char *text) {
  g_autofree char *doubled = text_replace(text, "'", "''");
  return text_has(text, "\\A(?:\\w|-[A-Z])[\\w./=-]*\\z") ? g_strdup(text)
                                                          : g_strdup_printf("'%s'", doubled);
}

// The way from one absolute folder to another path: "../include".
static char *relative_path(const char *from, const char *to) {
  g_auto(GStrv) here = text_find_all(from, "([^/]+)");
  g_auto(GStrv) there = text_find_all(to, "([^/]+)");
  guint shared = 0;
  while (here[shared] && g_strcmp0(here[shared], there[shared]) == 0)
    shared++;
  if (shared == 0)
    return g_strdup(to);
  g_autoptr(GPtrArray) steps = words_new();
  for (guint i = shared; here[i]; i++)
    WORDS_ADD(steps, "..");
  words_add(steps, (const char *const *)there + shared);
  if (!steps->len)
    return g_strdup(".");
  return g_strjoinv("/", (char **)words_get(steps));
}

// The draft belongs beside the source, and a case's paths start from its own folder.
static void add_flags(GString *draft, const Test *test) {
  if (!*test->flags)
    return;
  g_autoptr(GPtrArray) words = words_new();
  for (char **flag = test->flags; *flag; flag++) {
    g_autofree char *word = g_strdup(*flag);
    if (g_str_has_prefix(word, "-I")) {
      g_autofree char *path = relative_path(test->directory, word + strlen("-I"));
      text_set(&word, "-I%s", path);
    }
    g_ptr_array_add(words, yaml_quote(word));
  }
  g_autofree char *list = g_strjoinv(", ", (char **)words_get(words));
  g_string_append_printf(draft, "flags: [%s]\n", list);
}

// With no kernel `given`, the others are offered in comments.
static void add_kernel_names(GString *draft, char *const *entries, const char *given) {
  g_auto(GStrv) names =
      given ? g_strdupv((char *[]){(char *)given, NULL}) : case_readable_names(entries);
  for (char **name = names; *name; name++) {
    g_autofree char *quoted = yaml_quote(*name);
    g_string_append_printf(draft, "%skernel: %s\n", name == names ? "" : "# ", quoted);
  }
}

static bool has_dynamic_shared(const PtxModule *module) {
  g_autoptr(GPtrArray) variables = ptx_variables(module, PTX_SHARED);
  for (guint i = 0; i < variables->len; i++)
    if (((const PtxVariable *)variables->pdata[i])->external)
      return true;
  return false;
}

static void add_constants(GString *draft, const PtxModule *module) {
  g_autoptr(GPtrArray) variables = ptx_variables(module, PTX_CONST);
  for (guint i = 0; i < variables->len; i++) {
    const PtxVariable *constant = variables->pdata[i];
    if (!constant->initial)
      g_string_append_printf(draft, "# %s%s is constant memory; set it under `constants`.\n",
                             constant->name, constant->dimensions);
  }
}

// The block that the kernel demands, or else the usual one within its __launch_bounds__.
static char *choose_block(const char *ptx, const char *entry) {
  char *required = ptx_required_block(ptx, entry);
  if (required)
    return required;
  g_autofree char *name = g_regex_escape_string(entry, -1);
  g_autofree char *pattern =
      g_strdup_printf("\\.entry\\s+%s\\s*\\([^{;]*?\\.maxntid\\s+(\\d+)", name);
  g_autofree char *most = text_find(ptx, pattern);
  if (most && g_ascii_strtoull(most, NULL, 10) < THREADS)
    return g_steal_pointer(&most);
  return g_strdup(G_STRINGIFY(THREADS));
}

// The draft is for the first of `entries`.
static char *write_draft(const Test *test, const char *ptx, const PtxModule *module,
                         char *const *entries, const char *given) {
  g_autofree char *source = yaml_quote(test->file_name);
  g_autofree char *block = choose_block(ptx, entries[0]);
  guint64 threads = g_ascii_strtoull(block, NULL, 10);
  GString *draft = g_string_new(
      "# A draft. Set the launch, the sizes and the values to those of your program.\n");
  g_string_append_printf(draft, "source: %s\n", source);
  add_kernel_names(draft, entries, given);
  add_flags(draft, test);
  if (strchr(block, ','))
    text_set(&block, "[%s]", block);
  g_string_append_printf(draft, "grid: 1\nblock: %s\n", block);
  if (has_dynamic_shared(module))
    g_string_append(draft, "shared: 16384\n");
  g_autoptr(GArray) params = ptx_params(ptx, entries[0]);
  g_auto(GStrv) written = declared_parameters(test, entries[0], params->len);
  g_auto(GStrv) mangled = mangled_parameters(entries[0], params->len);
  g_string_append(draft, params->len ? "args:\n" : "");
  for (guint i = 0; i < params->len; i++)
    add_argument(draft, i, &g_array_index(params, PtxParam, i), written ? written[i] : "",
                 mangled ? mangled[i] : NULL, threads);
  add_constants(draft, module);
  return g_string_free(draft, FALSE);
}

char *check_draft(const char *path, const char *kernel, const char *const *flags,
                  const Runner *runner, GError **error) {
  g_autoptr(Test) test = test_load_source(path, error);
  if (!test)
    return NULL;
  test_take_flags(test, (char *const *)flags, NULL);
  g_autofree char *ptx =
      test->ptx ? g_strdup(test->source) : compile_to_ptx(test, kernel, runner, error);
  if (!ptx)
    return NULL;
  g_autoptr(GError) cause = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &cause);
  if (!module) {
    wd_fail(error, WD_ERROR_INPUT, "%s: cannot read its PTX: %s", path, cause->message);
    return NULL;
  }
  if (kernel) {
    g_autofree char *entry = case_find_entry(ptx, kernel, false, &cause);
    if (entry)
      return write_draft(test, ptx, module, (char *[]){entry, NULL}, kernel);
    wd_fail(error, WD_ERROR_INPUT, "%s: %s", path, cause->message);
    return NULL;
  }
  g_auto(GStrv) entries = ptx_entries(ptx);
  if (*entries)
    return write_draft(test, ptx, module, entries, NULL);
  wd_fail(error, WD_ERROR_INPUT,
          "%s defines no kernel; if it has only templates, name one, as in --kernel 'scan<int, 4>'",
          path);
  return NULL;
}
