// Finds a program's input files, gives them plain names, and watches which of them it reads.
#include "harness/report/inputs.h"
#include "harness/base/error.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

// The files of a report on a program.
static const char RESERVED[] =
    "(?i)\\A(report\\.md|repro(\\.\\w+)?|reduced\\.ll|stand_in\\.h|(bad|good)\\.(ptx|sass))\\z";
// What is never published: the system's own files, and hidden ones.
static const char PRIVATE[] = "\\A/(?:dev|etc|proc|sys)(?:/|\\z)|(?:\\A|/)\\.(?!\\.?(?:/|\\z))";
// A string with no escape in it, outside #include lines.
static const char STRING[] = "^[ \\t]*#[ \\t]*include.*(*SKIP)(*FAIL)|'\\\\?.'(*SKIP)(*FAIL)|"
                             "\"([^\"\\\\\\n]+)\"|\"(?:[^\"\\\\\\n]|\\\\.)*+\"(*SKIP)(*FAIL)";

typedef struct {
  GBytes *contents;
  char *folder; // Where it is from, as a real path.
  int watch;
  bool was_read;
} Input;

// A word that is a path.
typedef struct {
  char *plain;   // What takes its place.
  char *folder;  // The real path of the folder that it is, or that it leads into.
  bool doubtful; // It is a folder's bare name, such as "test", and may be just a word.
} Mention;

struct Inputs {
  const Standalone *program;
  GHashTable *mentions; // Words to Mention.
  GPtrArray *folders;   // Those of the mentions, in order.
  GHashTable *owners;   // Each name that is given out, to the path that has it.
  GHashTable *files;    // Names to Input.
  size_t bytes;
  char *too_large;
  bool settled; // The files are those that it reads.
  int watcher;  // Or -1.
};

static void input_free(void *data) {
  Input *input = data;
  g_bytes_unref(input->contents);
  g_free(input->folder);
  g_free(input);
}

static void mention_free(void *data) {
  Mention *mention = data;
  g_free(mention->plain);
  g_free(mention->folder);
  g_free(mention);
}

// Finding

static bool may_take_name(const Inputs *inputs, const char *name, const char *path) {
  if (text_has(name, RESERVED) || g_hash_table_contains(inputs->program->headers->files, name))
    return false;
  const char *owner = g_hash_table_lookup(inputs->owners, name);
  return !owner || g_str_equal(owner, path);
}

// Returns false if the file is past the limits.
static bool add_file(Inputs *inputs, const char *name, const char *folder, const char *path) {
  g_hash_table_insert(inputs->owners, g_strdup(name), g_strdup(path));
  struct stat about;
  if (g_hash_table_contains(inputs->files, name) || stat(path, &about) != 0 ||
      !S_ISREG(about.st_mode))
    return true;
  if ((size_t)about.st_size > INPUTS_MAX_BYTES - MIN(inputs->bytes, INPUTS_MAX_BYTES) ||
      g_hash_table_size(inputs->files) == INPUTS_MAX_FILES)
    return false;
  char *data;
  size_t size;
  if (!g_file_get_contents(path, &data, &size, NULL))
    return true;
  inputs->bytes += size;
  const Input input = {g_bytes_new_take(data, size), g_strdup(folder), -1, false};
  g_hash_table_insert(inputs->files, g_strdup(name), g_memdup2(&input, sizeof input));
  return true;
}

// Returns its name in the report.
static char *add_named_file(Inputs *inputs, const char *folder, const char *last) {
  g_autofree char *path = g_build_filename(folder, last, NULL);
  char *name = g_strdup(last);
  for (int number = 2; !may_take_name(inputs, name, path); number++)
    text_set(&name, "%d-%s", number, last);
  if (!add_file(inputs, name, folder, path))
    text_set(&inputs->too_large, "%s", last);
  return name;
}

static void add_mention(Inputs *inputs, const char *word) {
  if (!text_has(word, "[^./]") || text_has(word, PRIVATE) ||
      g_hash_table_contains(inputs->mentions, word))
    return;
  bool is_bare = !strchr(word, '/'), is_folder = g_file_test(word, G_FILE_TEST_IS_DIR);
  if (is_bare && !g_file_test(word, G_FILE_TEST_EXISTS))
    return;
  g_autofree char *given = is_folder ? g_strdup(word) : g_path_get_dirname(word);
  g_autofree char *folder = realpath(given, NULL);
  // A string such as "/a.bin" is the end of a path.
  if (!folder || g_str_equal(folder, "/") || !g_file_test(folder, G_FILE_TEST_IS_DIR))
    return;
  Mention mention = {.folder = g_strdup(folder), .doubtful = is_bare && is_folder};
  if (is_folder) {
    mention.plain = g_strdup(g_str_has_suffix(word, "/") ? "./" : ".");
  } else {
    g_autofree char *last = g_path_get_basename(word);
    mention.plain = add_named_file(inputs, folder, last);
  }
  g_hash_table_insert(inputs->mentions, g_strdup(word), g_memdup2(&mention, sizeof mention));
  if (!g_ptr_array_find_with_equal_func(inputs->folders, folder, g_str_equal, NULL))
    WORDS_ADD(inputs->folders, folder);
}

// The part of an argument that may be a path: all of it, or the value of "--input=PATH".
static const char *path_in_argument(const char *argument) {
  const char *equals = strchr(argument, '=');
  if (!equals || g_file_test(argument, G_FILE_TEST_EXISTS))
    return argument;
  return equals + 1;
}

static void add_strings(Inputs *inputs, const char *source) {
  g_auto(GStrv) strings = text_find_all(source, STRING);
  for (char **string = strings; *string; string++)
    add_mention(inputs, *string);
}

static void add_folder(Inputs *inputs, const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!text_has(name, PRIVATE) && may_take_name(inputs, name, path))
      add_file(inputs, name, folder, path);
  }
}

static GHashTable *new_table(GDestroyNotify free_value) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

Inputs *inputs_find(const Standalone *program) {
  Inputs *inputs = g_new(Inputs, 1);
  *inputs = (Inputs){program,           new_table(mention_free), words_new(),
                     new_table(g_free), new_table(input_free),   .watcher = -1};
  for (char **argument = program->test->arguments; argument && *argument; argument++)
    add_mention(inputs, path_in_argument(*argument));
  add_strings(inputs, program->headers->source);
  GHashTableIter each;
  g_hash_table_iter_init(&each, program->headers->files);
  for (void *text; g_hash_table_iter_next(&each, NULL, &text);)
    add_strings(inputs, text);
  for (guint i = 0; i < inputs->folders->len; i++)
    add_folder(inputs, inputs->folders->pdata[i]);
  g_autofree char *current = realpath(".", NULL);
  if (current)
    add_folder(inputs, current);
  return inputs;
}

static void stop_watching(Inputs *inputs) {
  if (inputs->watcher >= 0)
    close(inputs->watcher);
  inputs->watcher = -1;
}

void inputs_free(Inputs *inputs) {
  stop_watching(inputs);
  g_hash_table_unref(inputs->mentions);
  g_ptr_array_unref(inputs->folders);
  g_hash_table_unref(inputs->owners);
  g_hash_table_unref(inputs->files);
  g_free(inputs->too_large);
  g_free(inputs);
}

// Writing the repro

static const char *plain_word(const Inputs *inputs, const char *word) {
  const Mention *mention = g_hash_table_lookup(inputs->mentions, word);
  return mention ? mention->plain : word;
}

GStrv inputs_arguments(const Inputs *inputs) {
  g_autoptr(GPtrArray) words = words_new();
  for (char **argument = inputs->program->test->arguments; argument && *argument; argument++) {
    const char *path = path_in_argument(*argument);
    text_add(words, "%.*s%s", (int)(path - *argument), *argument, plain_word(inputs, path));
  }
  return g_strdupv((char **)words_get(words));
}

static gboolean put_plain_string(const GMatchInfo *match, GString *out, void *inputs) {
  g_autofree char *string = g_match_info_fetch(match, 1);
  g_string_append_printf(out, "\"%s\"", plain_word(inputs, string));
  return FALSE;
}

char *inputs_rewrite_source(const Inputs *inputs, const char *source) {
  char *rewritten = g_regex_replace_eval(text_regex(STRING), source, -1, 0, 0, put_plain_string,
                                         (Inputs *)inputs, NULL);
  return rewritten ? rewritten : g_strdup(source);
}

void inputs_attach(const Inputs *inputs, Bundle *bundle) {
  if (!inputs->settled)
    return;
  GHashTableIter each;
  g_hash_table_iter_init(&each, inputs->files);
  for (void *name, *input; g_hash_table_iter_next(&each, &name, &input);)
    bundle_add_data(bundle, name, ((Input *)input)->contents);
}

const char *inputs_too_large(const Inputs *inputs) { return inputs->too_large; }

// Watching

static bool cannot_watch(GError **error) {
  return wd_fail(error, WD_ERROR_MACHINE,
                 "cannot watch which files the program reads: %s; raise the limits in "
                 "/proc/sys/fs/inotify",
                 g_strerror(errno));
}

// Only the first event counts, so an old output that is replaced and read back is no input.
bool inputs_lend(Inputs *inputs, Scratch *folder, GError **error) {
  stop_watching(inputs);
  if (inputs->settled || !g_hash_table_size(inputs->files))
    return true;
  inputs->watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (inputs->watcher < 0)
    return cannot_watch(error);
  GHashTableIter each;
  g_hash_table_iter_init(&each, inputs->files);
  Input *input;
  for (void *name; g_hash_table_iter_next(&each, &name, (void **)&input);) {
    size_t size;
    const char *data = g_bytes_get_data(input->contents, &size);
    const char *path = scratch_write(folder, name, size ? data : "", (gssize)size, error);
    if (!path)
      return false;
    input->watch = inotify_add_watch(inputs->watcher, path,
                                     IN_ACCESS | IN_CLOSE_NOWRITE | IN_MODIFY | IN_ONESHOT);
    if (input->watch < 0)
      return cannot_watch(error);
  }
  return true;
}

static gboolean has_watch(void *name G_GNUC_UNUSED, void *input, void *watch) {
  return ((const Input *)input)->watch == *(const int *)watch;
}

void inputs_note_reads(Inputs *inputs) {
  struct inotify_event event; // That of a file has no name after it.
  while (inputs->watcher >= 0 && read(inputs->watcher, &event, sizeof event) == sizeof event) {
    Input *input = g_hash_table_find(inputs->files, has_watch, &event.wd);
    if (input && event.mask & (IN_ACCESS | IN_CLOSE_NOWRITE))
      input->was_read = true;
  }
  stop_watching(inputs);
}

bool inputs_is_unchanged(const Inputs *inputs, const char *name, GBytes *contents) {
  const Input *input = g_hash_table_lookup(inputs->files, name);
  return input && g_bytes_equal(input->contents, contents);
}

// Narrowing

static gboolean was_read_from(void *name G_GNUC_UNUSED, void *data, void *folder) {
  const Input *input = data;
  return input->was_read && g_str_equal(input->folder, folder);
}

static gboolean is_just_a_word(void *word G_GNUC_UNUSED, void *data, void *files) {
  const Mention *mention = data;
  return mention->doubtful && !g_hash_table_find(files, was_read_from, mention->folder);
}

static void forget_read(void *name G_GNUC_UNUSED, void *input, void *unused G_GNUC_UNUSED) {
  ((Input *)input)->was_read = false;
}

static GBytes *publishable(GBytes *contents) {
  size_t size;
  const char *data = g_bytes_get_data(contents, &size);
  if (!size)
    return g_bytes_ref(contents);
  if (!g_utf8_validate_len(data, size, NULL))
    return redact_image(contents, NULL);
  g_autofree char *text = g_strndup(data, size);
  char *redacted = redact_code(text);
  return g_bytes_new_take(redacted, strlen(redacted));
}

bool inputs_narrow(Inputs *inputs) {
  if (inputs->settled)
    return false;
  // With such a word changed, the program may have done something else.
  if (g_hash_table_foreach_remove(inputs->mentions, is_just_a_word, inputs->files)) {
    g_hash_table_foreach(inputs->files, forget_read, NULL);
    return true;
  }
  inputs->settled = true;
  GHashTableIter each;
  g_hash_table_iter_init(&each, inputs->files);
  for (Input *input; g_hash_table_iter_next(&each, NULL, (void **)&input);) {
    if (!input->was_read) {
      g_hash_table_iter_remove(&each);
      continue;
    }
    g_autoptr(GBytes) whole = input->contents;
    input->contents = publishable(whole);
  }
  return g_hash_table_size(inputs->files) > 0;
}
