// The set of toolchains: where they are looked for, which is the default, and what a spec selects.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/toolchain/search.h"

#define SYSTEM_ROOTS "/usr/local/cuda:/usr/local/cuda-*:/opt/cuda:/usr/lib/x86_64-linux-gnu"

struct Toolchains {
  GPtrArray *all;
  const Toolchain *defaults[TOOLCHAIN_KIND_COUNT];
};

static GStrv split_variable(const char *name, const char *fallback) {
  const char *value = g_getenv(name);
  return g_strsplit(value ? value : fallback, ":", -1);
}

static void search_variable(GPtrArray *found, const char *name,
                            void (*search)(GPtrArray *, const char *)) {
  g_auto(GStrv) folders = split_variable(name, "");
  for (char **folder = folders; *folder; folder++)
    if (**folder)
      search(found, *folder);
}

// The user's own: what the shell would run, with the rest of its toolkit, then the usual places.
static void search_system(GPtrArray *found) {
  search_variable(found, "PATH", search_folder);
  for (guint i = 0, on_path = found->len; i < on_path; i++) {
    const Toolchain *tool = found->pdata[i];
    if (tool->kind == TOOLCHAIN_NVCC)
      search_tree(found, tool->root);
  }
  search_variable(found, "CUDA_HOME", search_tree);
  search_variable(found, "CUDA_PATH", search_tree);
  search_variable(found, "LD_LIBRARY_PATH", search_folder);
  g_auto(GStrv) patterns = split_variable("WARPDIFF_SYSTEM_ROOTS", SYSTEM_ROOTS);
  for (char **pattern = patterns; *pattern; pattern++) {
    g_auto(GStrv) roots = search_glob("", *pattern);
    for (char **root = roots; *root; root++)
      search_tree(found, *root);
  }
  search_driver(found);
}

static void search_added(GPtrArray *found) {
  g_autofree char *folder = search_home("added");
  g_auto(GStrv) links = search_glob(folder, "*@*");
  for (char **link = links; *link; link++) {
    g_autofree char *target = g_file_read_link(*link, NULL);
    if (target)
      search_file(found, target);
  }
}

// An install's folder states its version, so nothing has to be started.
static void search_install(GPtrArray *found, const char *folder) {
  ToolchainSpec spec;
  if (!spec_parse(strrchr(folder, '/') + 1, &spec, NULL) || spec.form != SPEC_VERSION)
    return;
  g_autoptr(GPtrArray) inside = search_new();
  search_tree(inside, folder);
  while (inside->len) {
    g_autoptr(Toolchain) tool = g_ptr_array_steal_index(inside, 0);
    bool included = (spec.kind == TOOLCHAIN_NVCC && tool->kind == TOOLCHAIN_PTXAS) ||
                    (spec.kind == TOOLCHAIN_CLANG && tool->kind == TOOLCHAIN_HOST_CLANG);
    if (tool->kind == spec.kind || included) {
      tool->version = g_strdup(spec.low);
      g_ptr_array_add(found, g_steal_pointer(&tool));
    }
  }
}

static void search_installs(GPtrArray *found) {
  g_autofree char *home = search_home("toolchains");
  g_auto(GStrv) folders = search_glob(home, "*@*");
  for (char **folder = folders; *folder; folder++)
    search_install(found, *folder);
}

static void borrow_files(Toolchain *tool, const Toolchain *from) {
  if (!tool->include)
    tool->include = g_strdup(from->include);
  if (!tool->libdevice)
    tool->libdevice = g_strdup(from->libdevice);
}

// Of two with one version, the first found stands for both. Of two that differ only past the
// short name, the second is named in full.
static bool admit(Toolchains *set, Toolchain *tool) {
  for (guint i = 0; i < set->all->len; i++) {
    Toolchain *earlier = set->all->pdata[i];
    if (earlier->kind == tool->kind && g_str_equal(earlier->version, tool->version)) {
      borrow_files(earlier, tool);
      return false;
    }
    if (g_str_equal(earlier->name, tool->name)) {
      g_free(tool->name);
      tool->name = g_strconcat(toolchain_kind_name(tool->kind), "@", tool->version, NULL);
    }
  }
  g_ptr_array_add(set->all, tool);
  return true;
}

static int by_kind_and_version(const void *a, const void *b) {
  const Toolchain *x = *(Toolchain *const *)a, *y = *(Toolchain *const *)b;
  return x->kind != y->kind ? (int)x->kind - (int)y->kind
                            : toolchain_compare_versions(x->version, y->version);
}

// NVRTC and clang come with no headers: they take those of their own release, else the default's.
static void lend_toolkit(const Toolchains *set, Toolchain *tool) {
  const Toolchain *lenders[] = {toolchains_beside(set, tool, TOOLCHAIN_NVCC),
                                set->defaults[TOOLCHAIN_NVCC], set->defaults[TOOLCHAIN_PTXAS]};
  for (size_t i = 0; i < G_N_ELEMENTS(lenders); i++)
    if (lenders[i])
      borrow_files(tool, lenders[i]);
  if (tool->kind == TOOLCHAIN_CLANG && set->defaults[TOOLCHAIN_PTXAS])
    tool->cuda = set->defaults[TOOLCHAIN_PTXAS]->cuda;
}

static bool is_numbered(const Toolchain *tool) {
  return strchr(strrchr(tool->path, '/'), '-') && tool->kind != TOOLCHAIN_SANITIZER;
}

Toolchains *toolchains_discover(void) {
  g_autoptr(GPtrArray) found = search_new();
  search_system(found);
  guint system_count = found->len;
  search_added(found);
  search_installs(found);
  search_identify(found);

  Toolchains *set = g_new0(Toolchains, 1);
  set->all = search_new();
  for (guint i = 0; i < found->len; i++) {
    Toolchain *tool = found->pdata[i];
    if (!tool->version || !admit(set, tool))
      continue;
    found->pdata[i] = NULL;
    if (i < system_count && !set->defaults[tool->kind] && !is_numbered(tool))
      set->defaults[tool->kind] = tool;
  }
  g_ptr_array_sort(set->all, by_kind_and_version);
  for (guint i = set->all->len; i-- > 0;) {
    const Toolchain *tool = set->all->pdata[i];
    if (!set->defaults[tool->kind])
      set->defaults[tool->kind] = tool;
  }
  for (guint i = 0; i < set->all->len; i++) {
    Toolchain *tool = set->all->pdata[i];
    if (tool->kind == TOOLCHAIN_NVRTC || tool->kind == TOOLCHAIN_CLANG)
      lend_toolkit(set, tool);
  }
  return set;
}

void toolchains_free(Toolchains *set) {
  if (!set)
    return;
  g_ptr_array_unref(set->all);
  g_free(set);
}

const GPtrArray *toolchains_all(const Toolchains *set) { return set->all; }

const Toolchain *toolchains_default(const Toolchains *set, ToolchainKind kind) {
  return set->defaults[kind];
}

const Toolchain *toolchains_beside(const Toolchains *set, const Toolchain *tool,
                                   ToolchainKind kind) {
  const Toolchain *best = NULL;
  for (guint i = 0; kind_table[tool->kind].from_toolkit && i < set->all->len; i++) {
    const Toolchain *other = set->all->pdata[i];
    if (other->kind != kind || other->cuda != tool->cuda)
      continue;
    if (g_str_equal(other->version, tool->version))
      return other;
    best = other;
  }
  return best;
}

static void fail_to_select(const Toolchains *set, const ToolchainSpec *spec, const char *text,
                           GError **error) {
  g_autoptr(GString) others = g_string_new(NULL);
  for (guint i = 0; i < set->all->len; i++) {
    const Toolchain *tool = set->all->pdata[i];
    if (tool->kind == spec->kind)
      g_string_append_printf(others, "%s%s", others->len ? ", " : " (found: ", tool->name);
  }
  const char *advice = toolchain_kind_advice(spec->kind);
  g_autofree char *exact = *spec->low && strstr(advice, "toolchains install")
                               ? g_strdup_printf("run `warpdiff toolchains install %s`", text)
                               : NULL;
  wd_fail(error, WD_ERROR_UNTESTED, "%s is not installed%s%s; %s", text, others->str,
          others->len ? ")" : "", exact ? exact : advice);
}

GPtrArray *toolchains_select(const Toolchains *set, const char *spec, GError **error) {
  ToolchainSpec wanted;
  if (!spec_parse(spec, &wanted, error))
    return NULL;
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (guint i = 0; i < set->all->len; i++) {
    Toolchain *tool = set->all->pdata[i];
    if (tool->kind != wanted.kind || !spec_admits(&wanted, tool->version) ||
        (wanted.form == SPEC_DEFAULT && tool != set->defaults[tool->kind]))
      continue;
    if (wanted.form == SPEC_VERSION) // The one of that very name, else the newest that fits.
      g_ptr_array_set_size(chosen, 0);
    g_ptr_array_add(chosen, tool);
    if (g_ascii_strcasecmp(tool->name, spec) == 0)
      break;
  }
  if (chosen->len)
    return g_steal_pointer(&chosen);
  if (process_interrupted()) // The search was cut short.
    wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  else
    fail_to_select(set, &wanted, spec, error);
  return NULL;
}
