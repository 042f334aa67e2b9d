// Finds toolchains by the names of their files, and learns their versions.
#include "harness/toolchain/search.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>

enum { PROBE_SECONDS = 30, PROBE_THREADS = 16, LABEL_DIGITS = 6 };

GPtrArray *search_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_free);
}

char *search_home(const char *folder) {
  const char *chosen = g_getenv("WARPDIFF_HOME");
  g_autofree char *usual = g_build_filename(g_get_user_data_dir(), "warpdiff", NULL);
  if (!chosen || !*chosen)
    chosen = usual;
  g_autofree char *path = g_build_filename(chosen, folder, NULL);
  return g_canonicalize_filename(path, NULL);
}

GStrv search_glob(const char *folder, const char *pattern) {
  g_autoptr(GString) whole = g_string_new(NULL);
  for (; *folder; folder++) {
    if (strchr("\\*?[]{},", *folder))
      g_string_append_c(whole, '\\');
    g_string_append_c(whole, *folder);
  }
  if (whole->len)
    g_string_append_c(whole, '/');
  g_string_append(whole, pattern);
  glob_t matches = {0};
  if (glob(whole->str, GLOB_BRACE, NULL, &matches) != 0) {
    globfree(&matches);
    return g_new0(char *, 1);
  }
  GStrv paths = g_strdupv(matches.gl_pathv);
  globfree(&matches);
  return paths;
}

char *search_real_path(const char *path) {
  char *real = realpath(path, NULL);
  return real ? real : g_strdup(path);
}

bool search_same_file(const char *a, const char *b) {
  g_autofree char *real_a = realpath(a, NULL), *real_b = realpath(b, NULL);
  return real_a && g_strcmp0(real_a, real_b) == 0;
}

char *search_label_for(const char *path) {
  g_autofree char *real = search_real_path(path);
  char *label = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
  label[LABEL_DIGITS] = '\0';
  return label;
}

static char *root_of(const char *path) {
  g_autofree char *real = search_real_path(path);
  return g_canonicalize_filename("../..", real);
}

// The folder of the nvcc that really runs, as a dry run gives it, or NULL.
static char *ask_nvcc_folder(const char *path) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  if (!scratch)
    return NULL;
  const ProcessSpec spec = {(const char *[]){path, "--dryrun", "-E", "-x", "cu", "/dev/null", NULL},
                            (const char *[]){"TMPDIR=.", NULL}, scratch_directory(scratch),
                            .timeout = PROBE_SECONDS};
  g_autoptr(ProcessResult) result = process_run(&spec, NULL);
  if (!result)
    return NULL;
  return text_find(result->err, "^#\\$ _HERE_=(.+)$");
}

// An nvcc with no profile beside it is a script or a cache that starts the real one.
static void see_past_wrapper(Toolchain *nvcc) {
  g_autofree char *profile = g_build_filename(nvcc->root, "bin/nvcc.profile", NULL);
  if (g_file_test(profile, G_FILE_TEST_EXISTS))
    return;
  g_autofree char *bin = ask_nvcc_folder(nvcc->path);
  if (!bin)
    return;
  g_autofree char *real = g_build_filename(bin, "nvcc", NULL);
  g_free(nvcc->root);
  nvcc->root = root_of(real);
}

static void add_file(GPtrArray *found, ToolchainKind kind, const char *path) {
  Toolchain *tool = toolchain_new(kind, path);
  tool->root = root_of(tool->path);
  if (kind == TOOLCHAIN_NVCC)
    see_past_wrapper(tool);
  g_ptr_array_add(found, tool);
}

void search_file(GPtrArray *found, const char *path) {
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    bool is_library = kind == TOOLCHAIN_NVRTC || kind == TOOLCHAIN_CUPTI;
    if (kind_has_file(kind, path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        (is_library || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)))
      add_file(found, kind, path);
  }
}

void search_folder(GPtrArray *found, const char *folder) {
  // Plain names come before numbered ones, since the first of a kind may become its default.
  g_auto(GStrv) paths =
      search_glob(folder, "{nvcc,ptxas,ptxas-*,nvdisasm,compute-sanitizer,gcc,g++,clang,"
                          "clang-[0-9]*,gcc-[0-9]*,libnvrtc.so*,libcupti.so.??}");
  for (char **path = paths; *path; path++)
    search_file(found, *path);
}

void search_tree(GPtrArray *found, const char *root) {
  g_auto(GStrv) folders =
      search_glob(root, "{bin,lib64,lib,.,targets/x86_64-linux/lib,compute-sanitizer,"
                        "extras/CUPTI/lib64,{,nvidia/,lib/python*/site-packages/nvidia/"
                        "}{cu[0-9]*,cuda_*}/{bin,lib}}");
  for (char **folder = folders; *folder; folder++)
    search_folder(found, *folder);
}

static char *version_in_file_name(const char *path) {
  g_autofree char *real = search_real_path(path);
  return text_find(real, "\\.so\\.([0-9]{2,}\\.[0-9]+(?:\\.[0-9]+)?)$");
}

void search_driver(GPtrArray *found) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return;
  int (*get_version)(int *) = (int (*)(int *))dlsym(library, "cuDriverGetVersion");
  int cuda = 0;
  Dl_info place;
  // A toolkit's link-time stub answers with an error.
  if (get_version && get_version(&cuda) == 0 && cuda && dladdr((void *)get_version, &place)) {
    Toolchain *tool = toolchain_new(TOOLCHAIN_DRIVER, place.dli_fname);
    tool->cuda = cuda / 1000 * 100 + cuda % 1000 / 10;
    tool->version = version_in_file_name(tool->path);
    if (!tool->version)
      tool->version = toolchain_release(tool);
    g_ptr_array_add(found, tool);
  }
  dlclose(library);
}

// The library's own call gives only two numbers, but it holds the banner that it writes into PTX.
static char *nvrtc_version(const char *path) {
  static const char lead[] = "Cuda compilation tools, release ";
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  if (!file || !g_mapped_file_get_length(file))
    return NULL;
  const char *at = g_mapped_file_get_contents(file), *end = at + g_mapped_file_get_length(file);
  while ((at = memmem(at, (size_t)(end - at), lead, strlen(lead)))) {
    g_autofree char *banner = g_strndup(at, (size_t)MIN(end - at, 80));
    char *version = text_find(banner, kind_table[TOOLCHAIN_NVRTC].banner);
    if (version)
      return version;
    at++;
  }
  return NULL;
}

// clang is slow to start, and Debian's packages state their version in a folder's name.
static char *debian_clang_version(const char *root) {
  g_autofree char *major = text_find(root, "^/usr/lib/llvm-([0-9]+)$");
  if (!major)
    return NULL;
  g_autofree char *pattern = g_strconcat(major, ".*.*", NULL);
  g_auto(GStrv) folders = search_glob("/usr/lib/clang", pattern);
  if (g_strv_length(folders) != 1)
    return NULL;
  return g_path_get_basename(folders[0]);
}

static void ask_version(void *data, void *unused G_GNUC_UNUSED) {
  Toolchain *tool = data;
  if (tool->kind == TOOLCHAIN_NVRTC) {
    tool->version = nvrtc_version(tool->path);
    return;
  }
  if (tool->kind == TOOLCHAIN_CUPTI)
    tool->version = text_find(tool->path, "\\.(\\d+)\\z");
  if (tool->kind == TOOLCHAIN_CLANG)
    tool->version = debian_clang_version(tool->root);
  if (tool->version)
    return;
  const ProcessSpec spec = {.argv = (const char *[]){tool->path, "--version", NULL},
                            .env = (const char *[]){"LC_ALL=C", NULL},
                            .timeout = PROBE_SECONDS};
  g_autoptr(ProcessResult) result = process_run(&spec, NULL);
  if (result && process_succeeded(result))
    tool->version = text_find(result->out, kind_table[tool->kind].banner);
}

static char *first_match(const char *root, const char *pattern) {
  g_auto(GStrv) paths = search_glob(root, pattern);
  return g_strdup(paths[0]);
}

static void describe(Toolchain *tool) {
  tool->name = kind_short_name(tool->kind, tool->version);
  if (!kind_table[tool->kind].from_toolkit)
    return;
  tool->cuda = version_release(tool->version);
  const char *root = tool->root;
  g_autofree char *header = first_match(root, "{,targets/x86_64-linux/}include/cuda_runtime.h");
  // Not /usr/include, as in Debian's packages: NVRTC cannot read the C library's headers.
  if (header && !g_str_equal(root, "/usr"))
    tool->include = g_path_get_dirname(header);
  tool->libdevice = first_match(root, "{nvvm/,,lib/nvidia-cuda-toolkit/}libdevice/libdevice.10.bc");
}

void search_identify(GPtrArray *found) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GThreadPool *pool = g_thread_pool_new(ask_version, NULL, PROBE_THREADS, TRUE, NULL);
  for (guint i = 0; i < found->len; i++) {
    Toolchain *tool = found->pdata[i];
    g_autofree char *real = realpath(tool->path, NULL);
    if (!real || tool->version || tool->kind == TOOLCHAIN_HOST_CLANG)
      continue;
    bool first = g_hash_table_add(seen, g_strdup_printf("%u %s", tool->kind, real));
    if (first || tool->label)
      g_thread_pool_push(pool, tool, NULL);
  }
  g_thread_pool_free(pool, FALSE, TRUE);
  for (guint i = 0; i < found->len; i++) {
    Toolchain *tool = found->pdata[i];
    if (tool->kind == TOOLCHAIN_HOST_CLANG && !tool->version) // It follows the same file as clang.
      tool->version = g_strdup(((Toolchain *)found->pdata[i - 1])->version);
    if (tool->version)
      describe(tool);
  }
}

// An added one that has no label is shown with one if another build of its version hides it.
static bool is_meant(const ToolchainSpec *spec, const char *kept) {
  const char *name = strrchr(kept, '/') + 1;
  ToolchainSpec own;
  if (!spec_parse(name, &own, NULL) || own.form == SPEC_RANGE) // The user put it there.
    return false;
  if (spec->form == SPEC_PATH)
    return search_same_file(spec->path, kept);
  if (!spec_admits(spec, own.low))
    return false;
  g_autofree char *made = search_label_for(kept);
  return spec_admits_label(spec, own.label) || spec_admits_label(spec, made);
}

GStrv search_kept(const char *folders, const ToolchainSpec *spec) {
  g_autofree char *home = search_home("");
  g_autofree char *pattern = g_strdup_printf("%s/%s@*", folders, toolchain_kind_name(spec->kind));
  g_auto(GStrv) paths = search_glob(home, pattern);
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  for (char **path = paths; *path; path++)
    if (is_meant(spec, *path))
      g_strv_builder_add(kept, *path);
  return g_strv_builder_end(kept);
}
