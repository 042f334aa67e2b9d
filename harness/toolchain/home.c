// The lock on WARPDIFF_HOME, and the changes that need no package client: add and remove.
#include "harness/toolchain/home.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/install.h"
#include "harness/toolchain/search.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

char *install_home(void) { return search_home(""); }

static bool fail_to_write(const char *path, GError **error) {
  return wd_fail(error, WD_ERROR_MACHINE,
                 "cannot write %s: %s; set WARPDIFF_HOME to another folder", path,
                 g_strerror(errno));
}

static bool take_lock(int fd, GError **error) {
  // On a file system with no locks, we go on without one.
  while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (process_interrupted())
      return wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
    g_usleep(G_USEC_PER_SEC / 10);
  }
  return true;
}

Home *home_open(GError **error) {
  g_autofree char *root = install_home(), *lock = search_home("lock");
  int fd = -1;
  if (g_mkdir_with_parents(root, 0777) == 0)
    fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (fd < 0) {
    fail_to_write(root, error);
    return NULL;
  }
  g_autoptr(Home) home = g_new0(Home, 1);
  home->lock = fd;
  if (!take_lock(fd, error))
    return NULL;
  home->staging = search_home(".warpdiff-staging");
  scratch_remove_tree(home->staging); // Left by one that was killed.
  if (g_mkdir_with_parents(home->staging, 0777) == 0)
    return g_steal_pointer(&home);
  fail_to_write(home->staging, error);
  return NULL;
}

void home_close(Home *home) {
  if (home->staging)
    scratch_remove_tree(home->staging);
  close(home->lock);
  g_free(home->staging);
  g_free(home);
}

bool home_move(const char *from, const char *to, GError **error) {
  g_autofree char *above = g_path_get_dirname(to);
  if (g_mkdir_with_parents(above, 0777) != 0 || rename(from, to) != 0)
    return fail_to_write(to, error);
  return true;
}

// The working toolchains at a path, one for each name.
static GPtrArray *find_working(const char *path, GError **error) {
  g_autoptr(GPtrArray) found = search_new();
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    search_tree(found, path);
  else
    search_file(found, path);
  search_identify(found);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GError) failure = NULL;
  for (guint i = 0; i < found->len;) {
    Toolchain *tool = found->pdata[i];
    if (tool->version && tool->kind != TOOLCHAIN_HOST_CLANG && // That one comes with clang.
        !g_hash_table_contains(names, tool->name) &&
        compile_prove(tool, failure ? NULL : &failure)) {
      g_hash_table_add(names, tool->name);
      i++;
    } else {
      g_ptr_array_remove_index(found, i);
    }
  }
  if (process_interrupted())
    wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  else if (found->len)
    return g_steal_pointer(&found);
  else if (failure)
    g_propagate_error(error, g_steal_pointer(&failure));
  else
    wd_fail(error, WD_ERROR_INPUT,
            "%s: %s; give a CUDA toolkit, a conda or pip tree, an LLVM build, or one program or "
            "library under its usual name, such as ptxas",
            path, access(path, F_OK) ? g_strerror(errno) : "no toolchain that starts is there");
  return NULL;
}

// Where none is given: the label that the file already has, or a new one if another build has its
// version, or else NULL.
static char *choose_label(const Toolchains *set, const Toolchain *tool) {
  const GPtrArray *all = toolchains_all(set);
  bool taken = false;
  for (guint i = 0; i < all->len; i++) {
    const Toolchain *other = all->pdata[i];
    if (other->kind != tool->kind || !g_str_equal(other->version, tool->version))
      continue;
    if (search_same_file(other->path, tool->path))
      return g_strdup(other->label);
    taken |= !other->label;
  }
  if (!taken)
    return NULL;
  return search_label_for(tool->path);
}

static char *link_for(const Toolchain *tool) {
  g_autofree char *added = search_home("added"), *name = kind_full_name(tool);
  return g_build_filename(added, name, NULL);
}

// Stored results go by a label, so it is not passed on to another file unasked.
static bool check_label_is_free(const Toolchain *tool, GError **error) {
  g_autofree char *link = link_for(tool);
  if (!g_file_test(link, G_FILE_TEST_EXISTS) || search_same_file(link, tool->path))
    return true;
  const char *name = strrchr(link, '/') + 1;
  return wd_fail(
      error, WD_ERROR_INPUT,
      "%s is another file; choose another --label, or run `warpdiff toolchains remove %s`", name,
      name);
}

GStrv install_add(const char *path, const char *label, GError **error) {
  if (label && !label_check(label, error))
    return NULL;
  g_autoptr(GPtrArray) tools = find_working(path, error);
  if (!tools)
    return NULL;
  g_autoptr(Home) home = home_open(error);
  if (!home)
    return NULL;
  g_autoptr(Toolchains) set = toolchains_discover();
  for (guint i = 0; i < tools->len; i++) {
    Toolchain *tool = tools->pdata[i];
    tool->label = label ? g_strdup(label) : choose_label(set, tool);
    if (tool->label && !check_label_is_free(tool, error))
      return NULL;
  }
  g_autofree char *draft = g_build_filename(home->staging, "link", NULL);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    g_autofree char *link = link_for(tool);
    if (symlink(tool->path, draft) != 0) {
      fail_to_write(draft, error);
      return NULL;
    }
    if (!home_move(draft, link, error))
      return NULL;
    g_strv_builder_add(names, strrchr(link, '/') + 1);
  }
  return g_strv_builder_end(names);
}

GStrv install_remove(const char *spec, GError **error) {
  ToolchainSpec wanted;
  if (!spec_parse(spec, &wanted, error))
    return NULL;
  g_autoptr(Home) home = home_open(error);
  if (!home)
    return NULL;
  g_auto(GStrv) paths = search_kept("{toolchains,added}", &wanted);
  if (!paths[0]) {
    wd_fail(error, WD_ERROR_INPUT,
            "%s was not installed or added by warpdiff; see `warpdiff toolchains list`", spec);
    return NULL;
  }
  bool several = false; // One version may be both added and installed.
  for (int i = 1; paths[i]; i++)
    several |= !g_str_equal(strrchr(paths[i], '/'), strrchr(paths[0], '/'));
  if (several && wanted.form != SPEC_RANGE && wanted.form != SPEC_PATH) {
    wd_fail(error, WD_ERROR_INPUT,
            "there are several of %s; give a range, @all, or a whole version as `warpdiff "
            "toolchains list` shows it",
            spec);
    return NULL;
  }
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (int i = 0; paths[i]; i++) {
    g_autofree char *doomed = g_strdup_printf("%s/%d", home->staging, i);
    if (!home_move(paths[i], doomed, error))
      return NULL;
    g_strv_builder_add(names, strrchr(paths[i], '/') + 1);
  }
  return g_strv_builder_end(names);
}
