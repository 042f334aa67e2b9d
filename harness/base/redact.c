// Finds absolute paths in text and in compiled code.
//
// A name may hold spaces or any other character, so text alone does not say where a path ends. The
// file system does: a path is followed for as long as it names folders that exist. From there on it
// is read as plain names between slashes.
#include "harness/base/redact.h"
#include "harness/base/text.h"

enum { LONGEST_NAME = 255, LONGEST_PATH = 4096 };

// A backslash is part of a name in an octal escape, and in Markdown's escape of `_`.
#define NAME "(?:[\\w.+@~%\\x80-\\xff-]|\\\\[0-7_])++"
#define FIRST_SLASH "/(?!(?:dev/(?!shm/)|proc/|sys/))(?=" NAME "/" NAME ")"
// In text a path follows a separator, an opening curly quote, an escaped line end, an
// option such as -I, or file://.
static const char PATH_IN_TEXT[] =
    "(?:^|[\\s\"'`=(\\[{<>,;:|@\\x98\\x9c]|\\\\[nt]|(?<![\\w.-])-[A-Za-z]+|file://)\\K" FIRST_SLASH;

typedef struct {
  size_t length;
  size_t folders_length; // Up to its last name, or all of it if that is a folder's.
  guint names;
  bool local; // It starts in a folder of this machine.
} Path;

static bool is_name_character(char c) {
  return g_ascii_isalnum(c) || (c & 0x80) || (c && strchr("_.+@~%-", c));
}

static size_t plain_name_length(const char *text) {
  size_t length = 0;
  for (;;) {
    if (is_name_character(text[length]))
      length++;
    else if (text[length] == '\\' && text[length + 1] && strchr("01234567_", text[length + 1]))
      length += 2;
    else
      return length;
  }
}

// clang writes the bytes of an accented letter as octal escapes.
static bool start_passes(const char *text, size_t length, GFileTest test) {
  g_autofree char *path = g_strndup(text, length);
  if (g_file_test(path, test))
    return true;
  if (!strchr(path, '\\') || g_str_has_suffix(path, "\\") || strstr(path, "\\0"))
    return false;
  g_autofree char *unescaped = g_strcompress(path);
  return g_file_test(unescaped, test);
}

// The length of the longest name at `text + at` that continues the path to a folder, or 0.
static size_t folder_name_length(const char *text, size_t at) {
  size_t most = 0;
  while (most < LONGEST_NAME && text[at + most] && !strchr("/\n", text[at + most]))
    most++;
  for (size_t length = most; length > 0; length--) {
    const char *rest = text + at + length;
    bool ends_sentence = rest[0] == '.' && !is_name_character(rest[1]);
    if (is_name_character(*rest) && !ends_sentence)
      continue;
    if (start_passes(text, at + length, G_FILE_TEST_IS_DIR))
      return length;
  }
  return 0;
}

static bool is_own_folder(const char *text, size_t length) {
  g_autofree char *folder = g_strndup(text, length);
  g_autofree char *current = g_get_current_dir();
  return g_str_equal(folder, g_get_home_dir()) || g_str_equal(folder, current);
}

// `text` starts with a slash.
static Path read_path(const char *text) {
  Path path = {0};
  bool exists = true;
  while (text[path.length] == '/' && path.length < LONGEST_PATH) {
    size_t start = path.length + strspn(text + path.length, "/");
    size_t length = exists ? folder_name_length(text, start) : 0;
    exists = length > 0;
    if (!exists)
      length = plain_name_length(text + start);
    if (length == 0)
      break;
    path.names++;
    path.length = start + length;
    path.folders_length = exists ? path.length : start;
    if (path.names == 1 && exists)
      path.local = is_own_folder(text, path.length);
    if (path.names == 2 && start_passes(text, path.length, G_FILE_TEST_EXISTS))
      path.local = true;
  }
  return path;
}

static char *shorten_paths(const char *text, bool only_local) {
  GString *out = g_string_new(NULL);
  size_t done = 0;
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(PATH_IN_TEXT), text, 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    int slash;
    g_match_info_fetch_pos(match, 0, &slash, NULL);
    if ((size_t)slash < done)
      continue;
    Path path = read_path(text + slash);
    bool is_home = text_has(text + slash, "\\A/(?:home|Users)/");
    if (!path.local && (only_local || (path.names < 3 && !is_home)))
      continue;
    if (is_home && path.names == 2) // Its last name is a person's.
      path.folders_length = path.length;
    g_string_append_len(out, text + done, slash - (gssize)done);
    if (path.folders_length == path.length)
      g_string_append_c(out, '.');
    done = (size_t)slash + path.folders_length;
  }
  g_string_append(out, text + done);
  return g_string_free(out, FALSE);
}

char *redact_code(const char *text) { return shorten_paths(text, true); }

char *redact_paths(const char *text) { return shorten_paths(text, false); }

char *redact_message(const char *text) {
  g_autofree char *plain = redact_paths(text);
  const char *host = g_get_host_name();
  g_autofree char *whole = g_regex_escape_string(host, -1);
  g_autofree char *first = g_regex_escape_string(host, (int)strcspn(host, "."));
  // Alone between quotes it is a key or a value of our own, such as "gpu". A bug's URL is there to
  // be followed, and may have a part like the host's name.
  g_autofree char *pattern = g_strdup_printf(
      "\"url\":\"[^\"]*\"(*SKIP)(*FAIL)|"
      "\"%s\"(*SKIP)(*FAIL)|(?:(?<![\\w-])|(?<=\\\\n))(?:%s|%s)(?![\\w-])|(?<=-scratch-)%s",
      first, whole, first, whole);
  return text_replace(plain, pattern, "HOST");
}

// A NUL must follow the `size` bytes of `data`.
static void overwrite_paths(char *data, size_t size, const char *needed) {
  for (size_t at = 0; at < size; at++) {
    if (data[at] != '/' || !is_name_character(data[at + 1]))
      continue;
    Path path = read_path(data + at);
    g_autofree char *whole = g_strndup(data + at, path.length);
    if (path.local && text_has(whole, "\\A" FIRST_SLASH) && !(needed && strstr(needed, whole)))
      memset(data + at, '_', path.folders_length);
    if (path.local)
      at += path.length - 1;
  }
}

// The numbers are the bytes of a string, as in `{47, 116, 109, 112}` or `.b8 47` on lines of their
// own. Returns the length of the list.
static size_t overwrite_numbers(char *list, const char *needed) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  g_autoptr(GPtrArray) places = g_ptr_array_new();
  char *at = list;
  while (g_ascii_isdigit(*at) && bytes->len < LONGEST_PATH) {
    g_ptr_array_add(places, at);
    g_string_append_c(bytes, (char)g_ascii_strtoull(at, &at, 10));
    if (bytes->str[bytes->len - 1] == '\0')
      break;
    at += strspn(at, ", \t\n");
    if (g_str_has_prefix(at, ".b8"))
      at += strlen(".b8") + strspn(at + strlen(".b8"), " \t");
  }
  overwrite_paths(bytes->str, bytes->len, needed);
  for (guint i = 0; i < places->len; i++) {
    char *number = places->pdata[i];
    size_t digits = strspn(number, G_CSET_DIGITS);
    if (bytes->str[i] == '_' && digits >= 2) {
      memset(number, ' ', digits);
      number[digits - 2] = '0' + '_' / 10;
      number[digits - 1] = '0' + '_' % 10;
    }
  }
  return (size_t)(at - list);
}

static void overwrite_lists(char *data, size_t size, const char *needed) {
  for (size_t at = 1; at < size; at++) {
    char *number = data + at;
    bool is_slash = number[0] == '4' && number[1] == '7' && !g_ascii_isalnum(number[2]);
    if (is_slash && number[-1] && strchr("{, \t", number[-1]))
      at += overwrite_numbers(number, needed) - 1;
  }
}

GBytes *redact_image(GBytes *image, const char *needed) {
  size_t size;
  const char *data = g_bytes_get_data(image, &size);
  GString *copy = g_string_new_len(data, (gssize)size);
  overwrite_paths(copy->str, size, needed);
  overwrite_lists(copy->str, size, needed);
  return g_string_free_to_bytes(copy);
}

char *redact_source(const char *text) {
  char *source = redact_code(text);
  overwrite_lists(source, strlen(source), NULL);
  return source;
}
