// Fetches a toolchain into a staging folder, trims it, proves it, and only then moves it in.
#include "harness/toolchain/install.h"
#include "harness/base/error.h"
#include "harness/base/scratch.h"
#include "harness/toolchain/clients.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/home.h"
#include "harness/toolchain/search.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TRIES_PER_CLIENT = 3 }; // Some versions are listed but do not install.
static const char NO_MATCH[] = "\n  no such version is offered";

bool install_knows(ToolchainKind kind) { return client_check_kind(kind, NULL); }

// Notes why one way failed, so that the next can be tried. False if none should be.
static bool note(GString *causes, GError *failure, GError **error) {
  if (!g_error_matches(failure, WD_ERROR, WD_ERROR_UNTESTED)) {
    g_propagate_error(error, failure);
    return false;
  }
  if (!strstr(causes->str, failure->message))
    g_string_append_printf(causes, "\n  %s", failure->message);
  g_error_free(failure);
  return true;
}

static void fail_to_get(const char *spec, ToolchainKind kind, const GString *causes, bool listed,
                        GError **error) {
  static const char by_hand[] = "get it by hand and run `warpdiff toolchains add PATH`";
  if (listed)
    wd_fail(error, WD_ERROR_UNTESTED,
            "cannot get %s:%s\nSee `warpdiff toolchains list --available %s`, or %s.", spec,
            causes->str, toolchain_kind_name(kind), by_hand);
  else
    wd_fail(
        error, WD_ERROR_UNTESTED,
        "cannot get %s:%s\nCheck that a package client is installed and reaches its index, or %s.",
        spec, causes->str, by_hand);
}

static void limit_to_driver(ToolchainSpec *spec) {
  g_autoptr(GPtrArray) found = search_new();
  search_driver(found);
  if (!found->len || spec->kind == TOOLCHAIN_CLANG)
    return;
  g_autofree char *release = toolchain_release(found->pdata[0]);
  g_strlcpy(spec->high, release, sizeof spec->high);
}

static GStrv name_releases(const ToolchainSpec *spec, GPtrArray *versions) {
  g_ptr_array_sort(versions, version_order);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_autofree char *last = NULL;
  for (guint i = spec->form == SPEC_RANGE ? 0 : versions->len - 1; i < versions->len; i++) {
    g_autofree char *name = kind_short_name(spec->kind, versions->pdata[i]);
    if (g_strcmp0(name, last) != 0)
      g_strv_builder_add(names, name);
    g_free(last);
    last = g_steal_pointer(&name);
  }
  return g_strv_builder_end(names);
}

static bool parse_package(const char *text, ToolchainSpec *spec, GError **error) {
  if (!spec_parse(text, spec, error) || !client_check_kind(spec->kind, error))
    return false;
  if (spec->label || spec->path)
    return wd_fail(
        error, WD_ERROR_INPUT,
        "\"%s\" is no package; for a build of your own, run `warpdiff toolchains add PATH`", text);
  return true;
}

GStrv install_available(const char *spec, GError **error) {
  ToolchainSpec wanted;
  if (!parse_package(spec, &wanted, error))
    return NULL;
  if (wanted.form == SPEC_DEFAULT)
    limit_to_driver(&wanted);
  g_autoptr(GPtrArray) fitting = g_ptr_array_new();
  g_autoptr(GString) causes = g_string_new(NULL);
  bool listed = false;
  for (Client client = 0; client < CLIENT_COUNT; client++) {
    GError *failure = NULL;
    const char *const *versions = client_versions(client, wanted.kind, &failure);
    if (!versions && !note(causes, failure, error))
      return NULL;
    for (; versions && *versions; versions++, listed = true)
      if (spec_admits(&wanted, *versions))
        g_ptr_array_add(fitting, (char *)*versions);
  }
  if (fitting->len)
    return name_releases(&wanted, fitting);
  if (listed)
    g_string_append(causes, NO_MATCH);
  fail_to_get(spec, wanted.kind, causes, listed, error);
  return NULL;
}

GStrv install_expand(const char *spec, GError **error) {
  ToolchainSpec wanted;
  if (!spec_parse(spec, &wanted, error) || !client_check_kind(wanted.kind, error))
    return NULL;
  if (wanted.form == SPEC_DEFAULT || wanted.form == SPEC_RANGE)
    return install_available(spec, error);
  return g_strdupv((char *[]){(char *)spec, NULL});
}

// The toolchain of one kind in a tree, if it starts.
static Toolchain *find_in(const char *tree, ToolchainKind kind, GError **error) {
  g_autoptr(GPtrArray) found = search_new();
  search_tree(found, tree);
  search_identify(found);
  for (guint i = 0; i < found->len; i++) {
    const Toolchain *tool = found->pdata[i];
    if (tool->kind == kind && tool->version)
      return g_ptr_array_steal_index(found, i);
  }
  wd_fail(error, WD_ERROR_UNTESTED, "the package holds no %s that starts",
          toolchain_kind_name(kind));
  return NULL;
}

// For -dlto, nvlink loads nvvm/lib64/libnvvm.so, which the wheels have under another name in lib.
static bool link_nvvm(const char *tree, GError **error) {
  g_auto(GStrv) found = search_glob(tree, "lib/libnvvm.so.*");
  g_autofree char *folder = g_build_filename(tree, "nvvm", "lib64", NULL);
  if (!found[0] || mkdir(folder, 0755) != 0)
    return true;
  g_autofree char *target = g_strconcat("../../lib", strrchr(found[0], '/'), NULL);
  g_autofree char *link = g_build_filename(folder, "libnvvm.so", NULL);
  if (symlink(target, link) != 0)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot make %s: %s", link, g_strerror(errno));
  return true;
}

// Moves what the toolchain needs from where the client put it to `tree`.
static bool trim(const Toolchain *tool, const char *tree, GError **error) {
  if (!client_is_lone(tool->kind)) {
    if (!home_move(tool->root, tree, error))
      return false;
    return link_nvvm(tree, error);
  }
  bool library = tool->kind == TOOLCHAIN_NVRTC;
  g_autofree char *real = search_real_path(tool->path);
  g_autofree char *folder = g_path_get_dirname(real);
  g_auto(GStrv) files =
      search_glob(folder, library ? "libnvrtc{,-builtins}.so.*" : toolchain_kind_name(tool->kind));
  for (char **file = files; *file; file++) {
    g_autofree char *to =
        g_build_filename(tree, library ? "lib" : "bin", strrchr(*file, '/'), NULL);
    if (!home_move(*file, to, error))
      return false;
  }
  return true;
}

// Some of the wheels do not mark their programs as such.
static void mark_programs(const char *fetched) {
  g_auto(GStrv) files = search_glob(fetched, "nvidia/*/{bin,nvvm/bin,compute-sanitizer}/*");
  for (char **file = files; *file; file++)
    chmod(*file, 0755);
}

static char *install_version(const Home *home, Client client, ToolchainKind kind,
                             const char *version, GError **error) {
  g_autofree char *fetched = g_build_filename(home->staging, "fetched", NULL);
  g_autofree char *tree = g_build_filename(home->staging, "tree", NULL);
  scratch_remove_tree(fetched);
  scratch_remove_tree(tree);
  if (!client_fetch(client, kind, version, fetched, error))
    return NULL;
  mark_programs(fetched);
  g_autoptr(Toolchain) raw = find_in(fetched, kind, error);
  if (!raw || !trim(raw, tree, error))
    return NULL;
  // Proved after one move, it is known to survive the next.
  g_autoptr(Toolchain) tool = find_in(tree, kind, error);
  if (!tool || !compile_prove(tool, error))
    return NULL;
  compile_stop_workers(); // The next install will have the same path.
  g_autofree char *expected = kind_short_name(kind, version);
  if (kind != TOOLCHAIN_SANITIZER && !g_str_equal(expected, tool->name)) { // It counts by years.
    wd_fail(error, WD_ERROR_UNTESTED, "the package of %s holds %s", expected, tool->name);
    return NULL;
  }
  g_autofree char *name = g_strconcat(toolchain_kind_name(kind), "@", version, NULL);
  g_autofree char *folder = search_home("toolchains");
  g_autofree char *place = g_build_filename(folder, name, NULL);
  if (!home_move(tree, place, error))
    return NULL;
  return g_steal_pointer(&name);
}

static char *install_missing(const Home *home, const ToolchainSpec *wanted, const char *name,
                             GError **error) {
  g_autoptr(GString) causes = g_string_new(NULL);
  bool listed = false, tried = false;
  for (Client client = 0; client < CLIENT_COUNT; client++) {
    GError *failure = NULL;
    const char *const *versions = client_versions(client, wanted->kind, &failure);
    if (!versions && !note(causes, failure, error))
      return NULL;
    guint count = versions ? g_strv_length((char **)versions) : 0;
    listed |= count > 0;
    for (int tries = 0; count-- > 0 && tries < TRIES_PER_CLIENT;) {
      if (!spec_admits(wanted, versions[count]))
        continue;
      tries++;
      tried = true;
      failure = NULL;
      char *installed = install_version(home, client, wanted->kind, versions[count], &failure);
      if (installed || !note(causes, failure, error))
        return installed;
    }
  }
  if (listed && !tried)
    g_string_append(causes, NO_MATCH);
  fail_to_get(name, wanted->kind, causes, listed, error);
  return NULL;
}

char *install_toolchain(const char *name, bool *fresh, GError **error) {
  ToolchainSpec wanted;
  if (!parse_package(name, &wanted, error))
    return NULL;
  g_autoptr(Home) home = home_open(error);
  if (!home)
    return NULL;
  g_auto(GStrv) present = search_kept("toolchains", &wanted);
  if (fresh)
    *fresh = !present[0];
  if (present[0])
    return g_path_get_basename(present[0]);
  return install_missing(home, &wanted, name, error);
}
