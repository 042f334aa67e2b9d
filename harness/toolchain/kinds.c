// The table of toolchain kinds, and the arithmetic of versions.
#include "harness/toolchain/kinds.h"
#include "harness/base/error.h"
#include "harness/base/suggest.h"
#include <stdlib.h>

#define NUMBERS "([0-9]+(?:\\.[0-9]+)+)"
#define NVIDIA_BANNER "release [0-9.]+, V" NUMBERS
#define CLANG_FILES "^clang(-[0-9]+)?$"
#define CLANG_BANNER "clang version " NUMBERS
#define INSTALL(kind) "run `warpdiff toolchains install " kind "`"

const KindInfo kind_table[TOOLCHAIN_KIND_COUNT] = {
    [TOOLCHAIN_NVRTC] = {"nvrtc", "^libnvrtc\\.so(\\.[0-9]+)*$", NVIDIA_BANNER, 2, true,
                         TRAIT_CUDA_FRONT | TRAIT_OWN_ASSEMBLER | TRAIT_LIBRARY,
                         "the fastest CUDA front end", INSTALL("nvrtc")},
    [TOOLCHAIN_NVCC] = {"nvcc", "^nvcc$", NVIDIA_BANNER, 2, true,
                        TRAIT_CUDA_FRONT | TRAIT_OWN_ASSEMBLER | TRAIT_PROGRAMS | TRAIT_PROJECTS |
                            TRAIT_TOOLKIT,
                        "builds whole programs and repros", INSTALL("nvcc")},
    [TOOLCHAIN_CLANG] = {"clang", CLANG_FILES, CLANG_BANNER, 1, false,
                         TRAIT_CUDA_FRONT | TRAIT_PROGRAMS | TRAIT_PASSES,
                         "a second CUDA front end",
                         "run `sudo apt-get install clang` or `warpdiff toolchains install clang`"},
    [TOOLCHAIN_PTXAS] = {"ptxas", "^ptxas(-[a-z]+)?$", NVIDIA_BANNER, 2, true,
                         TRAIT_ASSEMBLER | TRAIT_PROJECTS, "assembles PTX for a GPU",
                         INSTALL("ptxas")},
    [TOOLCHAIN_DRIVER] = {"driver", NULL, NULL, 1, false, TRAIT_ASSEMBLER | TRAIT_JIT,
                          "runs kernels on a GPU",
                          "install NVIDIA's GPU driver, which brings libcuda.so.1"},
    [TOOLCHAIN_HOST_GCC] = {"host-gcc", "^(gcc(-[0-9]+)?|g\\+\\+)$", "\\) " NUMBERS, 1, false,
                            TRAIT_HOST, "runs kernels on the CPU",
                            "run `sudo apt-get install g++`"},
    [TOOLCHAIN_HOST_CLANG] = {"host-clang", CLANG_FILES, CLANG_BANNER, 1, false,
                              TRAIT_HOST | TRAIT_PASSES, "a second compiler for the CPU",
                              "run `sudo apt-get install clang`"},
    [TOOLCHAIN_SANITIZER] = {"compute-sanitizer", "^compute-sanitizer$", "[Vv]ersion " NUMBERS, 2,
                             false, 0, "finds bugs in your own kernels",
                             INSTALL("compute-sanitizer")},
    [TOOLCHAIN_NVDISASM] = {"nvdisasm", "^nvdisasm$", NVIDIA_BANNER, 2, true, 0,
                            "puts machine code in reports", INSTALL("nvdisasm")},
    [TOOLCHAIN_CUPTI] = {"cupti", "^libcupti\\.so\\.[0-9]{2}$", NULL, 1, false, 0,
                         "shows which kernels a program launches", INSTALL("cupti")},
};

#define KINDS(...) ((const ToolchainKind[]){__VA_ARGS__, TOOLCHAIN_KIND_COUNT})

static const ToolchainKind *const job_kinds[JOB_COUNT] = {
    [JOB_KERNEL] = KINDS(TOOLCHAIN_NVRTC, TOOLCHAIN_NVCC, TOOLCHAIN_CLANG),
    [JOB_SOURCE] = KINDS(TOOLCHAIN_NVCC, TOOLCHAIN_NVRTC, TOOLCHAIN_CLANG),
    [JOB_PROGRAM] = KINDS(TOOLCHAIN_NVCC),
    [JOB_SECOND_FRONT] = KINDS(TOOLCHAIN_CLANG),
    [JOB_ASSEMBLE] = KINDS(TOOLCHAIN_PTXAS),
    [JOB_JIT] = KINDS(TOOLCHAIN_DRIVER),
    [JOB_HOST] = KINDS(TOOLCHAIN_HOST_GCC, TOOLCHAIN_HOST_CLANG),
    [JOB_HOST_PASSES] = KINDS(TOOLCHAIN_HOST_CLANG),
    [JOB_SANITIZE] = KINDS(TOOLCHAIN_SANITIZER),
    [JOB_DISASSEMBLE] = KINDS(TOOLCHAIN_NVDISASM),
};

const Toolchain *toolchains_for(const Toolchains *set, ToolchainJob job) {
  for (const ToolchainKind *kind = job_kinds[job]; *kind != TOOLCHAIN_KIND_COUNT; kind++)
    if (toolchains_default(set, *kind))
      return toolchains_default(set, *kind);
  return NULL;
}

ToolchainKind toolchain_job_kind(ToolchainJob job) { return job_kinds[job][0]; }

const char *toolchain_job_advice(ToolchainJob job) { return kind_table[job_kinds[job][0]].advice; }

ToolchainKind toolchain_kind_named(const char *name) {
  ToolchainKind kind = 0;
  while (kind < TOOLCHAIN_KIND_COUNT && g_strcmp0(kind_table[kind].name, name) != 0)
    kind++;
  return kind;
}

bool toolchain_kind_is(ToolchainKind kind, unsigned traits) {
  return kind != TOOLCHAIN_KIND_COUNT && (kind_table[kind].traits & traits) != 0;
}

bool toolchain_is(const Toolchain *tool, unsigned traits) {
  return tool && toolchain_kind_is(tool->kind, traits);
}

bool toolchain_makes_cubins(const Toolchain *tool) {
  return toolchain_is(tool, TRAIT_ASSEMBLER) && !toolchain_is(tool, TRAIT_JIT);
}

const char *toolchain_kind_purpose(ToolchainKind kind) { return kind_table[kind].purpose; }

const char *toolchain_kind_name(ToolchainKind kind) { return kind_table[kind].name; }

const char *toolchain_kind_advice(ToolchainKind kind) { return kind_table[kind].advice; }

bool kind_has_file(ToolchainKind kind, const char *path) {
  g_autofree char *name = g_path_get_basename(path);
  const char *files = kind_table[kind].files;
  return files && g_regex_match_simple(files, name, G_REGEX_RAW, 0);
}

static bool is_past_numbers(const char *at) { return *at == '\0' || *at == '+'; }

static long take_number(const char **at) {
  if (is_past_numbers(*at))
    return 0;
  char *end;
  long number = strtol(*at, &end, 10);
  *at = end + !is_past_numbers(end);
  return number;
}

// Compares no more numbers than `bound` has.
static int compare_to_bound(const char *version, const char *bound) {
  while (!is_past_numbers(bound)) {
    long ours = take_number(&version), theirs = take_number(&bound);
    if (ours != theirs)
      return ours < theirs ? -1 : 1;
  }
  return 0;
}

int toolchain_compare_versions(const char *a, const char *b) {
  int order = compare_to_bound(a, b);
  if (order == 0)
    order = -compare_to_bound(b, a);
  if (order == 0)
    order = g_strcmp0(toolchain_name_label(a), toolchain_name_label(b));
  return order;
}

const char *toolchain_name_label(const char *name) {
  const char *plus = strchr(name, '+');
  return plus ? plus + 1 : NULL;
}

int version_release(const char *version) {
  long major = take_number(&version), minor = take_number(&version);
  return (int)(CLAMP(major, 0, 9999) * 100 + CLAMP(minor, 0, 99));
}

char *toolchain_release(const Toolchain *tool) {
  if (!tool || !tool->cuda)
    return NULL;
  return g_strdup_printf("%d.%d", tool->cuda / 100, tool->cuda % 100);
}

int release_ptx_isa(int release) {
  int isa = (release / 100 - 4) * 10 + MIN(release % 100, 9);
  if (release >= 1206 && release < 1300) // 12.6 brought no new ISA.
    isa--;
  return isa;
}

char *kind_short_name(ToolchainKind kind, const char *version) {
  const char *end = version;
  for (int i = 0; i < kind_table[kind].name_parts; i++)
    take_number(&end);
  return g_strdup_printf("%s@%.*s", kind_table[kind].name, (int)(end - version) - (*end != '\0'),
                         version);
}

char *kind_full_name(const Toolchain *tool) {
  g_autofree char *name = g_strconcat(kind_table[tool->kind].name, "@", tool->version, NULL);
  return g_strjoin("+", name, tool->label, NULL);
}

static bool parse_kind(const char *name, ToolchainKind *kind, GError **error) {
  const char *names[TOOLCHAIN_KIND_COUNT + 1] = {0};
  for (*kind = 0; *kind < TOOLCHAIN_KIND_COUNT; ++*kind) {
    names[*kind] = kind_table[*kind].name;
    if (g_ascii_strcasecmp(name, names[*kind]) == 0)
      return true;
  }
  g_autofree char *hint = suggest_name(name, names);
  return wd_fail(error, WD_ERROR_INPUT, "unknown toolchain \"%s\"; %s", name, hint);
}

static bool is_version(const char *text) {
  return g_regex_match_simple("^[0-9]{1,6}(\\.[0-9]{1,6}){0,3}\\z", text, G_REGEX_RAW, 0);
}

bool label_check(const char *label, GError **error) {
  if (g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}\\z", label, G_REGEX_RAW, 0))
    return true;
  return wd_fail(error, WD_ERROR_INPUT,
                 "bad label \"%s\"; write up to 40 letters and digits, with . _ or - among them",
                 label);
}

static bool parse_path(const char *text, ToolchainSpec *spec, GError **error) {
  spec->form = SPEC_PATH;
  g_autofree char *name = g_strndup(text, strcspn(text, "@"));
  if (parse_kind(name, &spec->kind, NULL)) {
    spec->path = text + strlen(name) + 1;
    return true;
  }
  spec->path = text;
  for (spec->kind = 0; spec->kind < TOOLCHAIN_KIND_COUNT; spec->kind++)
    if (kind_has_file(spec->kind, text))
      return true;
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s: this is not the usual name of a compiler's file, such as bin/clang or "
                 "bin/ptxas; for a whole folder, run `warpdiff toolchains add`",
                 text);
}

// Reads what follows the @ in `text`.
static bool parse_versions(const char *text, const char *versions, ToolchainSpec *spec,
                           GError **error) {
  spec->form = SPEC_RANGE;
  if (g_ascii_strcasecmp(versions, "all") == 0)
    return true;
  g_auto(GStrv) ends = g_strsplit(versions, "..", 2);
  const char *low = ends[0], *high = low;
  if (low && ends[1])
    high = ends[1];
  else
    spec->form = SPEC_VERSION;
  if (!low || !is_version(low) || (*high && !is_version(high)))
    return wd_fail(error, WD_ERROR_INPUT,
                   "bad version in \"%s\"; after the @, write one like 12.4, a range like "
                   "12.0..13.4 or 12.0.., or all",
                   text);
  if (compare_to_bound(low, high) > 0)
    return wd_fail(error, WD_ERROR_INPUT, "the range in \"%s\" is backwards; write %s@%s..%s", text,
                   kind_table[spec->kind].name, high, low);
  g_strlcpy(spec->low, low, sizeof spec->low);
  g_strlcpy(spec->high, high, sizeof spec->high);
  return true;
}

bool spec_parse(const char *text, ToolchainSpec *spec, GError **error) {
  *spec = (ToolchainSpec){0};
  if (strchr(text, '/'))
    return parse_path(text, spec, error);
  g_autofree char *name = g_strndup(text, strcspn(text, "+"));
  char *at = strchr(name, '@');
  if (at)
    *at = '\0';
  if (!parse_kind(name, &spec->kind, error))
    return false;
  if (at && !parse_versions(text, at + 1, spec, error))
    return false;
  spec->label = toolchain_name_label(text);
  if (!spec->label)
    return true;
  if (spec->form == SPEC_RANGE)
    return wd_fail(error, WD_ERROR_INPUT, "\"%s\": a range takes no label; write %s+%s", text, name,
                   spec->label);
  spec->form = SPEC_LABEL;
  return label_check(spec->label, error);
}

bool spec_admits_label(const ToolchainSpec *spec, const char *label) {
  if (spec->form == SPEC_DEFAULT || spec->form == SPEC_RANGE)
    return true;
  return spec->form != SPEC_PATH && g_strcmp0(spec->label, label) == 0;
}

bool spec_admits(const ToolchainSpec *spec, const char *version) {
  return compare_to_bound(version, spec->low) >= 0 && compare_to_bound(version, spec->high) <= 0;
}

Toolchain *toolchain_new(ToolchainKind kind, const char *path) {
  Toolchain *tool = g_new0(Toolchain, 1);
  tool->kind = kind;
  tool->path = g_canonicalize_filename(path, NULL);
  return tool;
}

void toolchain_free(Toolchain *tool) {
  if (!tool)
    return;
  g_free(tool->name);
  g_free(tool->version);
  g_free(tool->label);
  g_free(tool->path);
  g_free(tool->root);
  g_free(tool->include);
  g_free(tool->libdevice);
  g_free(tool);
}

int version_order(const void *a, const void *b) {
  return toolchain_compare_versions(*(char *const *)a, *(char *const *)b);
}

bool toolchain_spec_kind(const char *spec, ToolchainKind *kind, GError **error) {
  ToolchainSpec parsed;
  if (!spec_parse(spec, &parsed, error))
    return false;
  *kind = parsed.kind;
  return true;
}

bool toolchain_spec_admits(const char *spec, const char *name) {
  ToolchainSpec wanted, given;
  return spec_parse(spec, &wanted, NULL) && spec_parse(name, &given, NULL) &&
         wanted.kind == given.kind && spec_admits(&wanted, given.low) &&
         spec_admits_label(&wanted, given.label);
}
