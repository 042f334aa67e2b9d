// Chooses the way, starts commands, and tells what they have changed in the layer.
#include "harness/sandbox/sandbox.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include "harness/sandbox/ways.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127, PROBE_SECONDS = 60 };
enum { ARG_WAY = 2, ARG_FOLDER, ARG_LAYER, ARG_OURS, ARG_COMMAND };

struct Sandbox {
  bool overlay;
  Scratch *scratch;
  char *folder, *ours, *layer;
  char *kept;        // A copy of the layer at the start, or NULL if that is a new layer.
  GHashTable *start; // What stamp_tree gave at the start.
};

bool path_is_within(const char *path, const char *folder) {
  if (!g_str_has_prefix(path, folder))
    return false;
  char next = path[strlen(folder)];
  return next == '\0' || next == '/' || g_str_equal(folder, "/");
}

// The first letter of a stamp. An overlay marks a removed file with a character device.
enum { STAMP_FILE_OR_LINK = 'f', STAMP_REMOVED = 'r', STAMP_OTHER = '-' };

static char stamp_letter(mode_t mode) {
  if (S_ISREG(mode) || S_ISLNK(mode))
    return STAMP_FILE_OR_LINK;
  return S_ISCHR(mode) ? STAMP_REMOVED : STAMP_OTHER;
}

// Adds each path below `path`, with a stamp: a text that changes when it does.
static void add_stamps(const char *path, GHashTable *stamps) {
  struct stat about;
  if (lstat(path, &about) != 0)
    return;
  char *stamp = g_strdup_printf("%o", about.st_mode);
  if (!S_ISDIR(about.st_mode))
    text_set(&stamp, "%c %s %ld.%ld %ld", stamp_letter(about.st_mode), stamp, about.st_mtim.tv_sec,
             about.st_mtim.tv_nsec, about.st_size);
  g_hash_table_insert(stamps, g_strdup(path), stamp);
  if (!S_ISDIR(about.st_mode))
    return;
  g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    add_stamps(inner, stamps);
  }
}

static GHashTable *new_table(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static GHashTable *stamp_tree(const char *path) {
  GHashTable *stamps = new_table();
  add_stamps(path, stamps);
  return stamps;
}

static void mark_start(Sandbox *sandbox) {
  g_clear_pointer(&sandbox->start, g_hash_table_unref);
  sandbox->start = stamp_tree(sandbox->layer);
}

static bool copy_whole(const char *from, const char *to, GError **error) {
  const ProcessSpec spec = {.argv = (const char *[]){"cp", "-a", "--reflink=auto", from, to, NULL}};
  g_autoptr(ProcessResult) copied = process_run(&spec, error);
  if (!copied)
    return false;
  if (process_succeeded(copied))
    return true;
  return wd_fail(error, WD_ERROR_MACHINE, "%s; free some space or set TMPDIR to another folder",
                 g_strchomp(copied->err));
}

static bool make_layer(Sandbox *sandbox, GError **error) {
  scratch_remove_tree(sandbox->layer);
  if (sandbox->kept)
    return copy_whole(sandbox->kept, sandbox->layer, error);
  mkdir(sandbox->layer, 0700);
  return sandbox->overlay || copy_fill(sandbox->folder, sandbox->layer, sandbox->ours, error);
}

static bool overlays_work(Sandbox *sandbox) {
  static GMutex lock;
  static bool tried, work;
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
  if (tried || g_strcmp0(g_getenv("WARPDIFF_SANDBOX"), "copy") == 0)
    return work;
  sandbox->overlay = true;
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, NULL);
  const ProcessSpec spec = {words_get(argv), .timeout = PROBE_SECONDS};
  g_autoptr(ProcessResult) probe = process_run(&spec, NULL);
  tried = true;
  work = probe && process_succeeded(probe);
  return work;
}

Sandbox *sandbox_new(GError **error) {
  g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
  sandbox->scratch = scratch_new(error);
  if (!sandbox->scratch)
    return NULL;
  sandbox->folder = realpath(".", NULL);
  g_autofree char *own = realpath(scratch_directory(sandbox->scratch), NULL);
  if (!sandbox->folder || !own) {
    wd_fail(error, WD_ERROR_MACHINE, "cannot find the current folder: %s", g_strerror(errno));
    return NULL;
  }
  sandbox->ours = g_path_get_dirname(own);
  sandbox->layer = g_build_filename(own, "layer", NULL);
  sandbox->overlay = overlays_work(sandbox);
  if (!make_layer(sandbox, error))
    return NULL;
  mark_start(sandbox);
  return g_steal_pointer(&sandbox);
}

void sandbox_free(Sandbox *sandbox) {
  if (!sandbox)
    return;
  scratch_free(sandbox->scratch);
  g_free(sandbox->folder);
  g_free(sandbox->ours);
  g_free(sandbox->layer);
  g_free(sandbox->kept);
  g_clear_pointer(&sandbox->start, g_hash_table_unref);
  g_free(sandbox);
}

const char *sandbox_folder(const Sandbox *sandbox) { return sandbox->folder; }

static char *redirect(const Sandbox *sandbox, const char *word) {
  if (sandbox->overlay || strstr(word, sandbox->ours))
    return g_strdup(word);
  return copy_redirect(sandbox->folder, sandbox->layer, word);
}

bool sandbox_guards(const Sandbox *sandbox, const char *source, GError **error) {
  g_autofree char *redirected = redirect(sandbox, source);
  if (g_str_equal(redirected, source) || copy_is_sealed())
    return true;
  return wd_fail(error, WD_ERROR_UNTESTED,
                 "the program names %s by its absolute path, and this system cannot keep it from "
                 "writing there; make the path relative, or give it as an argument",
                 sandbox->folder);
}

GPtrArray *sandbox_command(const Sandbox *sandbox, const char *const *command) {
  GPtrArray *argv = words_new();
  g_ptr_array_add(argv, g_file_read_link("/proc/self/exe", NULL));
  WORDS_ADD(argv, "--sandbox", sandbox->overlay ? "overlay" : "copy", sandbox->folder,
            sandbox->layer, sandbox->ours);
  for (; command && *command; command++)
    g_ptr_array_add(argv, redirect(sandbox, *command));
  return argv;
}

void sandbox_hide_layer(const Sandbox *sandbox, GString *text) {
  g_string_replace(text, sandbox->layer, "", 0);
}

bool sandbox_keep(Sandbox *sandbox, GError **error) {
  text_set(&sandbox->kept, "%s-kept", sandbox->layer);
  scratch_remove_tree(sandbox->kept);
  mark_start(sandbox);
  return copy_whole(sandbox->layer, sandbox->kept, error);
}

static char *users_name(const Sandbox *sandbox, const char *path) {
  const char *name = path + strlen(sandbox->layer);
  if (path_is_within(name, sandbox->folder))
    name = strchr(name + strlen(sandbox->folder) - 1, '/') + 1;
  return g_strdup(name);
}

GHashTable *sandbox_changes(const Sandbox *sandbox) {
  GHashTable *changes = new_table();
  g_autoptr(GHashTable) now = stamp_tree(sandbox->layer);
  GHashTableIter files;
  g_hash_table_iter_init(&files, now);
  for (char *path, *stamp; g_hash_table_iter_next(&files, (void **)&path, (void **)&stamp);) {
    if (g_strcmp0(stamp, g_hash_table_lookup(sandbox->start, path)) == 0)
      continue;
    if (*stamp == STAMP_FILE_OR_LINK)
      g_hash_table_insert(changes, users_name(sandbox, path), g_strdup(path));
    else if (*stamp == STAMP_REMOVED)
      g_hash_table_insert(changes, users_name(sandbox, path), NULL);
  }
  // What a build has made is not the user's, and may differ from one toolchain to the next.
  g_hash_table_iter_init(&files, sandbox->start);
  for (char *path, *stamp; g_hash_table_iter_next(&files, (void **)&path, (void **)&stamp);)
    if (*stamp == STAMP_FILE_OR_LINK && !g_hash_table_contains(now, path) &&
        g_file_test(path + strlen(sandbox->layer), G_FILE_TEST_EXISTS))
      g_hash_table_insert(changes, users_name(sandbox, path), NULL);
  return changes;
}

static bool is_unchanged(const Sandbox *sandbox) {
  g_autoptr(GHashTable) now = stamp_tree(sandbox->layer);
  GHashTableIter files;
  g_hash_table_iter_init(&files, now);
  for (char *path, *stamp; g_hash_table_iter_next(&files, (void **)&path, (void **)&stamp);)
    if (g_strcmp0(stamp, g_hash_table_lookup(sandbox->start, path)) != 0)
      return false;
  return g_hash_table_size(now) == g_hash_table_size(sandbox->start);
}

bool sandbox_reset(Sandbox *sandbox, GError **error) {
  if (is_unchanged(sandbox))
    return true;
  if (!make_layer(sandbox, error))
    return false;
  mark_start(sandbox);
  return true;
}

int sandbox_main(int argc, char **argv) {
  if (argc < ARG_COMMAND)
    return STATUS_NOT_STARTED;
  bool overlay = g_str_equal(argv[ARG_WAY], "overlay");
  bool entered =
      (overlay ? overlay_enter : copy_enter)(argv[ARG_FOLDER], argv[ARG_LAYER], argv[ARG_OURS]);
  if (entered && argc == ARG_COMMAND)
    _exit(0);
  if (entered)
    execvp(argv[ARG_COMMAND], argv + ARG_COMMAND);
  perror(entered ? argv[ARG_COMMAND] : "warpdiff: cannot enter the sandbox");
  _exit(STATUS_NOT_STARTED);
}
