// The set of toolchains: where they are looked for, which is the default, and what a spec selects.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/toolchain/install.h"
#include "harness/toolchain/search.h"
#include <errno.h>
#include <unistd.h>

#define SYSTEM_ROOTS "/usr/local/cuda:/usr/local/cuda-*:/opt/cuda:/usr/lib/x86_64-linux-gnu"

struct Toolchains {
  GPtrArray *owned;
  // Each is sorted and never changes, so that it can be read while the set grows. `all` is the
  // last.
  GPtrArray *lists;
  GPtrArray *_Atomic all;
  const Toolchain *defaults[TOOLCHAIN_KIND_COUNT];
  GMutex growing;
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
    guint first = found->len;
    if (target)
      search_file(found, target);
    for (guint i = first; i < found->len; i++)
      ((Toolchain *)found->pdata[i])->label = g_strdup(toolchain_name_label(strrchr(*link, '/')));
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

// The one with the same kind, version and label, or NULL.
static Toolchain *find_twin(const Toolchains *set, const Toolchain *tool) {
  for (guint i = 0; i < set->owned->len; i++) {
    Toolchain *other = set->owned->pdata[i];
    if (other->kind == tool->kind && g_str_equal(other->version, tool->version) &&
        g_strcmp0(other->label, tool->label) == 0)
      return other;
  }
  return NULL;
}

// Of two that differ only past the short name, the second is named in full.
static void give_name(const Toolchains *set, Toolchain *tool) {
  if (tool->label)
    text_set(&tool->name, "%s+%s", tool->name, tool->label);
  for (guint i = 0; i < set->owned->len; i++) {
    if (!g_str_equal(((Toolchain *)set->owned->pdata[i])->name, tool->name))
      continue;
    g_free(tool->name);
    tool->name = kind_full_name(tool);
    return;
  }
}

// Of two with one version and label, the first stands for both, unless the user added the second.
// That is another build, and gets a label. Returns whether the set took `tool`.
static bool admit(Toolchains *set, Toolchain *tool, bool added) {
  Toolchain *twin = find_twin(set, tool);
  if (twin && added && !tool->label && !search_same_file(twin->path, tool->path)) {
    tool->label = search_label_for(tool->path);
    twin = find_twin(set, tool);
  }
  if (twin) {
    borrow_files(twin, tool);
    return false;
  }
  give_name(set, tool);
  g_ptr_array_add(set->owned, tool);
  return true;
}

static int by_kind_and_version(const void *a, const void *b) {
  const Toolchain *x = *(Toolchain *const *)a, *y = *(Toolchain *const *)b;
  if (x->kind != y->kind)
    return (int)x->kind - (int)y->kind;
  int order = toolchain_compare_versions(x->version, y->version);
  return order ? order : g_strcmp0(x->label, y->label);
}

static void make_list(Toolchains *set) {
  GPtrArray *list = g_ptr_array_new();
  g_ptr_array_extend(list, set->owned, NULL, NULL);
  g_ptr_array_sort(list, by_kind_and_version);
  g_ptr_array_add(set->lists, list);
  set->all = list;
}

// NVRTC and clang come with no headers: they take those of their own release, else the default's.
static void lend_toolkit(const Toolchains *set, Toolchain *tool) {
  if (tool->kind != TOOLCHAIN_NVRTC && tool->kind != TOOLCHAIN_CLANG)
    return;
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

// For the kinds that have none yet: the newest, and one with a label only if all have.
static void choose_defaults(Toolchains *set) {
  const GPtrArray *all = set->all;
  for (guint i = all->len; i-- > 0;) {
    const Toolchain *tool = all->pdata[i], *chosen = set->defaults[tool->kind];
    if (!chosen || (chosen->label && !tool->label))
      set->defaults[tool->kind] = tool;
  }
}

Toolchains *toolchains_discover(void) {
  g_autoptr(GPtrArray) found = search_new();
  search_system(found);
  guint system_end = found->len;
  search_added(found);
  guint added_end = found->len;
  search_installs(found);
  search_identify(found);

  Toolchains *set = g_new0(Toolchains, 1);
  g_mutex_init(&set->growing);
  set->owned = search_new();
  set->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  for (guint i = 0; i < found->len; i++) {
    Toolchain *tool = found->pdata[i];
    if (!tool->version || !admit(set, tool, i >= system_end && i < added_end))
      continue;
    found->pdata[i] = NULL;
    if (i < system_end && !set->defaults[tool->kind] && !is_numbered(tool))
      set->defaults[tool->kind] = tool;
  }
  make_list(set);
  choose_defaults(set);
  for (guint i = 0; i < set->owned->len; i++)
    lend_toolkit(set, set->owned->pdata[i]);
  return set;
}

void toolchains_free(Toolchains *set) {
  if (!set)
    return;
  g_ptr_array_unref(set->lists);
  g_ptr_array_unref(set->owned);
  g_mutex_clear(&set->growing);
  g_free(set);
}

const GPtrArray *toolchains_all(const Toolchains *set) { return set->all; }

const Toolchain *toolchains_default(const Toolchains *set, ToolchainKind kind) {
  return set->defaults[kind];
}

static int closeness(const Toolchain *tool, const Toolchain *other) {
  bool same_folder = tool->label && g_strcmp0(tool->root, other->root) == 0;
  bool same_label = g_strcmp0(tool->label, other->label) == 0;
  bool same_version = g_str_equal(tool->version, other->version);
  return 8 * same_folder + 4 * same_label + 2 * !other->label + same_version;
}

const Toolchain *toolchains_beside(const Toolchains *set, const Toolchain *tool,
                                   ToolchainKind kind) {
  const GPtrArray *all = set->all;
  const Toolchain *best = NULL;
  for (guint i = 0; kind_table[tool->kind].from_toolkit && i < all->len; i++) {
    const Toolchain *other = all->pdata[i];
    if (other == tool && tool->kind == kind)
      return tool;
    if (other->kind != kind || other->cuda != tool->cuda)
      continue;
    if (!best || closeness(tool, other) >= closeness(tool, best))
      best = other;
  }
  return best;
}

// Selecting

static Toolchain *find_file(const Toolchains *set, ToolchainKind kind, const char *path) {
  for (guint i = 0; i < set->owned->len; i++) {
    Toolchain *tool = set->owned->pdata[i];
    if (tool->kind == kind && search_same_file(tool->path, path))
      return tool;
  }
  return NULL;
}

// A new one always gets a label, so that its stored results are never taken for another build's. An
// nvcc brings the ptxas that it runs.
static void admit_path(Toolchains *set, const ToolchainSpec *spec) {
  g_autoptr(GPtrArray) found = search_new();
  search_file(found, spec->path);
  if (found->len && spec->kind == TOOLCHAIN_NVCC) {
    g_autofree char *ptxas =
        g_build_filename(((Toolchain *)found->pdata[0])->root, "bin/ptxas", NULL);
    search_file(found, ptxas);
  }
  search_identify(found);
  for (guint i = 0; i < found->len; i++) {
    Toolchain *tool = found->pdata[i];
    if (!tool->version || find_file(set, tool->kind, tool->path))
      continue;
    tool->label = search_label_for(tool->path);
    lend_toolkit(set, tool);
    if (admit(set, tool, true))
      found->pdata[i] = NULL;
  }
  make_list(set);
  choose_defaults(set);
}

static Toolchain *select_path(Toolchains *set, const ToolchainSpec *spec, GError **error) {
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&set->growing);
  if (access(spec->path, F_OK) != 0) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s: %s", spec->path, g_strerror(errno));
    return NULL;
  }
  if (!find_file(set, spec->kind, spec->path))
    admit_path(set, spec);
  Toolchain *tool = find_file(set, spec->kind, spec->path);
  if (!tool)
    wd_fail(error, WD_ERROR_UNTESTED,
            "%s: this is no %s that starts; give its file under the usual name", spec->path,
            toolchain_kind_name(spec->kind));
  return tool;
}

static void fail_to_select(const Toolchains *set, const ToolchainSpec *spec, const char *text,
                           GError **error) {
  g_autoptr(GPtrArray) others = words_new();
  const GPtrArray *all = set->all;
  for (guint i = 0; i < all->len; i++) {
    const Toolchain *tool = all->pdata[i];
    if (tool->kind == spec->kind)
      WORDS_ADD(others, tool->name);
  }
  g_autofree char *found = g_strjoinv(", ", (char **)words_get(others));
  if (*found)
    text_set(&found, " (found: %s)", found);
  g_autofree char *advice = g_strdup(toolchain_kind_advice(spec->kind));
  if (spec->label)
    text_set(&advice, "name it by its path, or run `warpdiff toolchains add PATH --label LABEL`");
  else if (*spec->low && install_knows(spec->kind))
    text_set(&advice, "run `warpdiff toolchains install %s`", text);
  wd_fail(error, WD_ERROR_UNTESTED, "%s is not installed%s; %s", text, found, advice);
}

GPtrArray *toolchains_select(const Toolchains *set, const char *spec, GError **error) {
  ToolchainSpec wanted;
  if (!spec_parse(spec, &wanted, error))
    return NULL;
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  if (wanted.form == SPEC_PATH) {
    Toolchain *tool = select_path((Toolchains *)set, &wanted, error);
    if (!tool)
      return NULL;
    g_ptr_array_add(chosen, tool);
    return g_steal_pointer(&chosen);
  }
  const GPtrArray *all = set->all;
  for (guint i = 0; i < all->len; i++) {
    Toolchain *tool = all->pdata[i];
    if (tool->kind != wanted.kind || !spec_admits(&wanted, tool->version) ||
        !spec_admits_label(&wanted, tool->label))
      continue;
    if (wanted.form == SPEC_DEFAULT && tool != set->defaults[tool->kind])
      continue;
    if (wanted.form != SPEC_RANGE) // The one of that very name, else the newest that fits.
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
