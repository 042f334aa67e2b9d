// Copies the user's folder and its surroundings into the layer, for where there are no overlays.
//
// The nearest files are copied first. What does not fit becomes a link, but only if Landlock can
// keep writes from going through it.
#include "harness/base/error.h"
#include "harness/sandbox/ways.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWN_MIB = 1024, OWN_ENTRIES = 200000, AROUND_MIB = 32, AROUND_ENTRIES = 400 };
enum { MOST_TEXT_BYTES = 1 << 20 }; // Of a file whose paths are redirected.

typedef struct {
  const char *folder, *layer, *ours;
  GQueue waiting;   // The real paths still to be copied.
  GHashTable *seen; // Those that have been.
  gint64 bytes_left, entries_left;
  bool may_link;
  bool left_out; // Something neither fitted nor could be linked.
} Copy;

// 0 if the kernel has no Landlock.
static long landlock_version(void) {
  long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return MAX(version, 0);
}

// Before version 3, Landlock lets a file be truncated.
bool copy_is_sealed(void) { return landlock_version() >= 3; }

char *copy_redirect(const char *folder, const char *layer, const char *text) {
  g_autofree char *typed = g_get_current_dir(); // It may lead through links.
  g_autofree char *real_pattern = g_regex_escape_string(folder, -1);
  g_autofree char *typed_pattern = g_regex_escape_string(typed, -1);
  g_autofree char *pattern = g_strdup_printf("(?:(?<![\\w./-])|(?<=-[a-zA-Z]))(?:%s|%s)(?![\\w.-])",
                                             real_pattern, typed_pattern);
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autofree char *copied = g_build_filename(layer, folder, NULL);
  return g_regex_replace_literal(regex, text, -1, 0, copied, 0, NULL);
}

// The text of a script or a settings file that names the user's folder, redirected. Else NULL.
static char *redirected_text(const Copy *copy, const char *path, const struct stat *about) {
  g_autofree char *text = NULL;
  size_t size;
  if (about->st_size > MOST_TEXT_BYTES || !g_file_get_contents(path, &text, &size, NULL))
    return NULL;
  if (strlen(text) != size || !strstr(text, copy->folder))
    return NULL;
  return copy_redirect(copy->folder, copy->layer, text);
}

static bool copy_file(const Copy *copy, const char *from, const char *to,
                      const struct stat *about) {
  int in = open(from, O_RDONLY | O_CLOEXEC);
  if (in < 0)
    return true; // The command could not have read it either.
  int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, about->st_mode & 0777);
  g_autofree char *text = redirected_text(copy, from, about);
  ssize_t sent = out < 0 ? -1 : 1;
  if (text && out >= 0)
    sent = dprintf(out, "%s", text) < 0 ? -1 : 0;
  while (sent > 0)
    sent = sendfile(out, in, NULL, G_MAXINT);
  int cause = errno;
  futimens(out, (struct timespec[]){about->st_atim, about->st_mtim});
  close(in);
  close(out);
  errno = cause;
  return sent == 0;
}

// Where a link leads in the end, even if nothing is there yet.
static char *link_target(const char *path) {
  char *real = realpath(path, NULL);
  if (real)
    return real;
  g_autofree char *written = g_file_read_link(path, NULL);
  g_autofree char *folder = g_path_get_dirname(path);
  return g_canonicalize_filename(written ? written : path, folder);
}

// Installed programs find their parts by where they really are.
static bool is_installed(const char *path) {
  return path_is_within(path, "/usr") || path_is_within(path, "/dev") ||
         path_is_within(path, "/proc");
}

static bool copy_link(Copy *copy, const char *from, const char *to) {
  g_autofree char *target = link_target(from);
  if (is_installed(target) && !is_installed(from))
    return symlink(target, to) == 0;
  g_autofree char *copied = g_build_filename(copy->layer, target, NULL);
  g_queue_push_tail(&copy->waiting, g_steal_pointer(&target));
  return symlink(copied, to) == 0;
}

static void add_entries(Copy *copy, const char *folder) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));)
    g_queue_push_tail(&copy->waiting, g_build_filename(folder, name, NULL));
}

// Whether `to` is below a link that stands for a folder that did not fit.
static bool is_behind_link(const Copy *copy, const char *to) {
  g_autofree char *above = g_path_get_dirname(to);
  if (!path_is_within(above, copy->layer))
    return false;
  return g_file_test(above, G_FILE_TEST_IS_SYMLINK) || is_behind_link(copy, above);
}

// Programs keep files of their own in these, unless the user's folder is there.
static const char *const SHARED_FOLDERS[] = {"/tmp", "/dev/shm"};

static bool stays_writable(const char *folder, const char *path) {
  for (size_t i = 0; i < G_N_ELEMENTS(SHARED_FOLDERS); i++)
    if (path_is_within(path, SHARED_FOLDERS[i]))
      return !path_is_within(folder, SHARED_FOLDERS[i]);
  return false;
}

static bool copy_entry(Copy *copy, const char *from) {
  g_autofree char *to = g_build_filename(copy->layer, from, NULL);
  g_autofree char *above = g_path_get_dirname(to);
  struct stat about;
  if (!g_hash_table_add(copy->seen, g_strdup(from)) || path_is_within(from, copy->ours) ||
      is_behind_link(copy, to) || lstat(from, &about) != 0)
    return true;
  g_mkdir_with_parents(above, 0755);
  bool exists = g_file_test(to, G_FILE_TEST_IS_DIR); // As the folder above an earlier copy.
  gint64 size = S_ISREG(about.st_mode) ? about.st_size : 0;
  bool is_history = g_str_has_suffix(from, "/.git"); // Large, and only read.
  if (!exists && (is_history || size > copy->bytes_left || copy->entries_left <= 0)) {
    if (copy->may_link && !stays_writable(copy->folder, from))
      return symlink(from, to) == 0;
    copy->left_out |= !is_history;
    return true;
  }
  copy->bytes_left -= size;
  copy->entries_left--;
  if (S_ISREG(about.st_mode))
    return copy_file(copy, from, to, &about);
  if (S_ISLNK(about.st_mode))
    return copy_link(copy, from, to);
  if (!S_ISDIR(about.st_mode))
    return true;
  add_entries(copy, from);
  return exists || mkdir(to, 0755) == 0;
}

static bool copy_tree(Copy *copy, const char *root, GError **error) {
  g_queue_push_tail(&copy->waiting, g_strdup(root));
  while (!g_queue_is_empty(&copy->waiting)) {
    g_autofree char *path = g_queue_pop_head(&copy->waiting);
    if (copy_entry(copy, path))
      continue;
    wd_fail(error, WD_ERROR_MACHINE,
            "cannot copy %s: %s; free some space or set TMPDIR to another folder", path,
            g_strerror(errno));
    g_queue_clear_full(&copy->waiting, g_free);
    return false;
  }
  return true;
}

bool copy_fill(const char *folder, const char *layer, const char *ours, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Copy copy = {folder,      layer,
               ours,        G_QUEUE_INIT,
               seen,        (gint64)OWN_MIB << 20,
               OWN_ENTRIES, .may_link = copy_is_sealed()};
  if (!copy_tree(&copy, folder, error))
    return false;
  if (copy.left_out)
    return wd_fail(error, WD_ERROR_INPUT,
                   "on this system, commands run in a copy of the current folder and of what its "
                   "links lead to, which may hold %d MiB in %d files; run in a smaller one",
                   OWN_MIB, OWN_ENTRIES);
  copy.bytes_left = (gint64)AROUND_MIB << 20;
  copy.entries_left = AROUND_ENTRIES;
  g_autofree char *above = g_path_get_dirname(folder);
  while (!g_str_equal(above, "/")) {
    if (!copy_tree(&copy, above, error))
      return false;
    g_autofree char *done = above;
    above = g_path_get_dirname(done);
  }
  return true;
}

static void allow_writes(int rules, guint64 writes, const char *folder) {
  const struct landlock_path_beneath_attr rule = {writes, open(folder, O_PATH | O_CLOEXEC)};
  syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  close(rule.parent_fd);
}

static bool forbid_other_writes(const char *folder, const char *ours) {
  enum { MOVE = 1 << 13, TRUNCATE = 1 << 14 }; // Of versions 2 and 3.
  long version = landlock_version();
  if (version < 2) // Version 1 would forbid moving a file between the sandbox's own folders.
    return true;
  guint64 writes = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                   LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                   LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM | MOVE;
  if (version >= 3)
    writes |= TRUNCATE;
  int rules = (int)syscall(SYS_landlock_create_ruleset, &writes, sizeof writes, 0);
  allow_writes(rules, writes, ours);
  allow_writes(rules, writes, "/proc");
  for (size_t i = 0; i < G_N_ELEMENTS(SHARED_FOLDERS); i++)
    if (stays_writable(folder, SHARED_FOLDERS[i]))
      allow_writes(rules, writes, SHARED_FOLDERS[i]);
  g_autoptr(GDir) devices = g_dir_open("/dev", 0, NULL);
  for (const char *name; devices && (name = g_dir_read_name(devices));) {
    g_autofree char *path = g_build_filename("/dev", name, NULL);
    if (!g_str_equal(name, "shm") && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
      allow_writes(rules, LANDLOCK_ACCESS_FS_WRITE_FILE, path);
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}

bool copy_enter(const char *folder, const char *layer, const char *ours) {
  g_autofree char *copied = g_build_filename(layer, folder, NULL);
  g_setenv("PWD", copied, TRUE);
  return forbid_other_writes(folder, ours) && chdir(copied) == 0;
}
