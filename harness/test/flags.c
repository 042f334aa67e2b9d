// Brings the flags that users write for nvcc into one spelling.
//
// nvcc has many for each option. One that only it understood would give its builds another program
// than clang's, and the difference would pass for a compiler's bug. So
//
//   --define-macro A=1,B --compiler-options -Wall,-Iinc
//
// becomes -DA=1 -DB -Xcompiler=-Wall -I/home/ann/inc.
#include "harness/test/kinds.h"

enum { MOST_OPTIONS_FILES = 32 };

// A name that ends in "=" is spelled so before its value.
static const struct {
  const char *names, *spelling;
} aliases[] = {
    {"D|define-macro", "-D"},
    {"U|undefine-macro", "-U"},
    {"I|include-path", "-I"},
    {"L|library-path", "-L"},
    {"l|library", "-l"},
    {"include|pre-include", "-include="},
    {"isystem|system-include", "-isystem="},
    {"Xcompiler|compiler-options", "-Xcompiler="},
    {"optf|options-file", "-optf="},
};
static const char TAKES_OPTIONS[] = "\\A--?(?:X\\w+|\\w+-options)\\z";
static const char TAKES_VALUE[] =
    "\\A--?(?:std|arch|gencode|gpu-\\w+|generate-code|code|maxrregcount|fmad|ftz|prec-\\w+|ccbin|"
    "compiler-bindir|rdc|relocatable-device-code|default-stream|x|t|threads|Werror|diag-\\w+)\\z";

typedef struct {
  const char *directory; // Paths start here. NULL is the current folder.
  GPtrArray *words;
  guint options_files; // How many have been read.
} Reading;

static void read_flags(Reading *reading, char *const *flags);

static bool exists(const Reading *reading, const char *name) {
  g_autofree char *path = g_canonicalize_filename(name, reading->directory);
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

// nvcc cuts a value at its commas. One that means nothing then was meant whole.
static bool is_list(const Reading *reading, const char *option, const char *value) {
  if (g_str_equal(option, "-D"))
    return text_has(value, "\\A([A-Za-z_]\\w*(?:=[^,(<{\"\\\\]*)?)(?:,(?1))+\\z");
  return !exists(reading, value);
}

// NOLINTNEXTLINE(misc-no-recursion): there is a limit on files.
static void read_options_file(Reading *reading, const char *path) {
  g_autoptr(Test) file = NULL;
  if (reading->options_files++ < MOST_OPTIONS_FILES)
    file = test_load_source(path, NULL);
  g_auto(GStrv) flags = NULL;
  if (file && g_shell_parse_argv(file->source, NULL, &flags, NULL))
    read_flags(reading, flags);
  else if (!file || text_has(file->source, "\\S")) // The compilers will say what is wrong with it.
    text_add(reading->words, "-optf=%s", path);
}

// The host compiler preprocesses device code too, so these options of its are everyone's.
// NOLINTNEXTLINE(misc-no-recursion): what it passes on has no -Xcompiler.
static void read_host_options(Reading *reading, const char *value) {
  g_auto(GStrv) options = text_find_all(value, "([^,\\s]+)");
  g_autoptr(GPtrArray) shared = words_new(), own = words_new();
  for (char **option = options; *option; option++) {
    if (option[1] && text_has(*option, "\\A-(?:[DUI]|include|isystem)\\z")) {
      WORDS_ADD(shared, option[0], option[1]);
      option++;
    } else {
      WORDS_ADD(text_has(*option, "\\A-[DUI]") ? shared : own, *option);
    }
  }
  if (!shared->len) {
    text_add(reading->words, "-Xcompiler=%s", value);
    return;
  }
  g_autofree char *rest = g_strjoinv(",", (char **)words_get(own));
  if (own->len)
    text_add(reading->words, "-Xcompiler=%s", rest);
  read_flags(reading, (char *const *)words_get(shared));
}

// NOLINTNEXTLINE(misc-no-recursion): as for read_options_file.
static void read_item(Reading *reading, const char *option, const char *item) {
  g_autofree char *path = g_canonicalize_filename(item, reading->directory);
  bool is_path = text_has(option, "\\A-(?:[IL]|isystem=)\\z");
  if (g_str_equal(option, "-include="))
    is_path = exists(reading, item); // Or else it is looked for as a header is.
  if (g_str_equal(option, "-optf="))
    read_options_file(reading, path);
  else
    text_add(reading->words, "%s%s", option, is_path ? path : item);
}

// NOLINTNEXTLINE(misc-no-recursion): as for read_options_file.
static void read_option(Reading *reading, const char *option, const char *value) {
  if (g_str_equal(option, "-Xcompiler=")) {
    read_host_options(reading, value);
    return;
  }
  if (!is_list(reading, option, value)) {
    read_item(reading, option, value);
    return;
  }
  g_auto(GStrv) items = text_find_all(value, "([^,]+)");
  for (char **item = items; *item; item++)
    read_item(reading, option, *item);
}

// How the option that `flag` opens with is spelled, or NULL. Sets *value to what is joined to it.
static const char *find_alias(const char *flag, const char **value) {
  g_autofree char *name = text_find(flag, "\\A--?([\\w-]+)(?:=|\\z)");
  for (size_t i = 0; name && i < G_N_ELEMENTS(aliases); i++) {
    g_auto(GStrv) names = g_strsplit(aliases[i].names, "|", -1);
    if (!g_strv_contains((const char *const *)names, name))
      continue;
    const char *sign = strchr(flag, '=');
    *value = sign ? sign + 1 : NULL;
    return aliases[i].spelling;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
    const char *spelling = aliases[i].spelling;
    size_t length = strcspn(spelling, "=");
    if (text_has(spelling, "\\A-(?:[DUIL]|isystem=)\\z") && !strncmp(flag, spelling, length)) {
      *value = flag + length;
      return spelling;
    }
  }
  return NULL;
}

static bool takes(const char *option, const char *next) {
  if (text_has(option, TAKES_OPTIONS))
    return true;
  return text_has(option, TAKES_VALUE) && *next != '-';
}

// NOLINTNEXTLINE(misc-no-recursion): as for read_options_file.
static void read_flags(Reading *reading, char *const *flags) {
  for (; flags && *flags; flags++) {
    const char *value = NULL;
    const char *option = find_alias(*flags, &value);
    if (option && !value && flags[1])
      value = *++flags;
    if (option && value) {
      read_option(reading, option, value);
    } else if (flags[1] && takes(flags[0], flags[1])) {
      text_add(reading->words, "%s=%s", flags[0], flags[1]);
      flags++;
    } else {
      WORDS_ADD(reading->words, *flags);
    }
  }
}

// The file that an #include of `name` would find through the flags, or NULL.
static char *search_folders(const char *const *flags, const char *name) {
  static const char *const options[] = {"-I", "-isystem="};
  for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
    for (const char *const *flag = flags; *flag; flag++) {
      if (!g_str_has_prefix(*flag, options[i]))
        continue;
      g_autofree char *path = g_build_filename(*flag + strlen(options[i]), name, NULL);
      if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    }
  }
  return NULL;
}

static void find_forced_headers(GPtrArray *words) {
  for (guint i = 0; i < words->len; i++) {
    g_autofree char *name = text_find(words->pdata[i], "\\A-include=([^/].*)");
    g_autofree char *path = name ? search_folders(words_get(words), name) : NULL;
    if (path)
      text_set((char **)&words->pdata[i], "-include=%s", path);
  }
}

void test_take_flags(Test *test, char *const *flags, const char *directory) {
  g_autoptr(GPtrArray) words = words_new();
  words_add(words, (const char *const *)test->flags);
  read_flags(&(Reading){directory, words, 0}, flags);
  find_forced_headers(words);
  words_store(&test->flags, words);
}
