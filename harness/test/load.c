// Reads users' tests from their files.
#include "harness/base/error.h"
#include "harness/config/document.h"
#include "harness/test/arch.h"
#include "harness/test/kinds.h"
#include <errno.h>
#include <sys/stat.h>

Test *test_new(const TestKind *kind, const char *name) {
  Test *test = g_new0(Test, 1);
  *test = (Test){.kind = kind,
                 .name = g_strdup(name),
                 .flags = g_new0(char *, 1),
                 .arguments = g_new0(char *, 1),
                 .sources = g_new0(char *, 1),
                 .rules = printout_rules_new(),
                 .ignore = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref)};
  return test;
}

static bool read_source(Test *test, const char *path, GError **error) {
  struct stat about;
  if (stat(path, &about) != 0)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
  if (!S_ISREG(about.st_mode) || about.st_size > TEST_MAX_BYTES)
    return wd_fail(error, WD_ERROR_INPUT, "%s: a source must be a file of at most %d MiB", path,
                   TEST_MAX_BYTES >> 20);
  g_autofree char *text = NULL;
  size_t size;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(path, &text, &size, &cause))
    return wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
  while (size > 0 && !text[size - 1]) // NVRTC's PTX is often saved with its NUL.
    size--;
  if (strlen(text) != size)
    return wd_fail(error, WD_ERROR_INPUT, "%s is not plain text; save it as UTF-8", path);
  test->source =
      text_replace(text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0), "\\r\\n?", "\n");
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  test->directory = g_path_get_dirname(whole);
  test->file_name = g_path_get_basename(whole);
  return true;
}

static bool add_sources(Test *test, char *const *paths, const char *directory, GError **error) {
  g_autoptr(GPtrArray) sources = words_new();
  words_add(sources, (const char *const *)test->sources);
  for (; paths && *paths; paths++) {
    g_autofree char *path = g_canonicalize_filename(*paths, directory);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return wd_fail(error, WD_ERROR_INPUT, "%s: there is no such source file", *paths);
    WORDS_ADD(sources, path);
  }
  words_store(&test->sources, sources);
  return true;
}

bool test_extend(Test *test, char *const *flags, char *const *sources, char *const *arguments,
                 GError **error) {
  if (test->kind != TEST_PROGRAM && (sources || arguments))
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s is no program with main, so it takes no arguments or further sources",
                   test->name);
  if (test->kind == TEST_PROJECT && flags)
    return wd_fail(error, WD_ERROR_INPUT, "give a project's -I and -D in its --build command");
  test_take_flags(test, flags, NULL);
  if (arguments) {
    g_strfreev(test->arguments);
    test->arguments = g_strdupv((char **)arguments);
  }
  return add_sources(test, sources, NULL, error);
}

static bool load_case(Test *test, GError **error) {
  const Case *c = test->c = case_load(test->name, error);
  if (!c)
    return false;
  test->ptx = c->ptx;
  test->has_verdict = c->has_verdict;
  test->verdict = c->verdict;
  test->wrong_in = g_strdupv(c->wrong_in);
  test_take_flags(test, c->flags, c->directory);
  return read_source(test, c->source, error);
}

static bool read_verdict(Test *test, const DocNode *node, GError **error) {
  const char *names[VERDICT_UNTESTED + 2] = {0};
  for (int i = 0; i <= VERDICT_UNTESTED; i++)
    names[i] = verdict_name((Verdict)i);
  int choice = 0;
  bool ok = doc_choice(node, names, &choice, error);
  test->has_verdict = node != NULL;
  test->verdict = (Verdict)choice;
  return ok;
}

static bool load_program_file(Test *test, const DocNode *root, GError **error) {
  static const char *const keys[] = {"program", "sources", "args",     "flags", "ignore",
                                     "config",  "verdict", "wrong_in", NULL};
  const char *program = NULL, *config = NULL;
  g_auto(GStrv) flags = NULL;
  g_auto(GStrv) ignore = NULL;
  g_auto(GStrv) sources = NULL;
  g_auto(GStrv) arguments = NULL;
  if (!doc_allow(root, keys, error) || !doc_text(doc_get(root, "program"), &program, error) ||
      !doc_text(doc_get(root, "config"), &config, error) ||
      !doc_arguments(doc_get(root, "flags"), &flags, error) ||
      !doc_texts(doc_get(root, "sources"), &sources, NULL, error) ||
      !doc_texts(doc_get(root, "args"), &arguments, NULL, error) ||
      !doc_texts(doc_get(root, "ignore"), &ignore, NULL, error) ||
      !doc_texts(doc_get(root, "wrong_in"), &test->wrong_in, NULL, error) ||
      !read_verdict(test, doc_get(root, "verdict"), error))
    return false;
  if (!test_ignore(test, (const char *const *)ignore, error))
    return doc_blame(doc_get(root, "ignore"), error);
  g_autofree char *whole = g_canonicalize_filename(test->name, NULL);
  g_autofree char *folder = g_path_get_dirname(whole);
  g_autofree char *source = g_canonicalize_filename(program, folder);
  g_autofree char *config_path = config ? g_canonicalize_filename(config, folder) : NULL;
  test_take_flags(test, flags, folder);
  test_extend(test, NULL, NULL, arguments, NULL);
  if (!add_sources(test, sources, folder, error))
    return doc_blame(doc_get(root, "sources"), error);
  if (config && !(test->config = config_load(config_path, error)))
    return doc_blame(doc_get(root, "config"), error);
  return read_source(test, source, error) || doc_blame(doc_get(root, "program"), error);
}

static bool load_yaml(Test *test, GError **error) {
  g_autoptr(Doc) doc = doc_load(test->name, error);
  if (!doc)
    return false;
  if (doc_get(doc_root(doc), "program"))
    return load_program_file(test, doc_root(doc), error);
  test->kind = TEST_CASE;
  return load_case(test, error);
}

static bool has_main(const Test *test) {
  g_autofree char *code = text_replace(test->source, "//.*|/\\*(?s:.*?)\\*/", " ");
  return text_has(code, "\\bmain\\s*\\(|(?i:^\\s*program\\s+\\w)");
}

// NULL unless it is named like a source of C, C++ or CUDA, and can be read.
static Test *load_if_source(const char *path) {
  if (!text_has(path, "(?i)\\.(cu|c|cc|cpp|cxx)\\z"))
    return NULL;
  return test_load_source(path, NULL);
}

bool test_is_program(const char *path) {
  g_autoptr(Test) test = load_if_source(path);
  return test && has_main(test);
}

bool test_is_part(const char *path) {
  g_autoptr(Test) test = load_if_source(path);
  return test && !has_main(test);
}

static bool load_program(Test *test, GError **error) {
  if (!read_source(test, test->name, error))
    return false;
  if (has_main(test))
    return true;
  g_autofree char *quoted = process_quote((const char *[]){test->name, NULL});
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s has no main function; a lone kernel needs a case file, which `warpdiff check "
                 "--init %s` drafts",
                 test->name, quoted);
}

Test *test_load(const char *path, GError **error) {
  g_autoptr(Test) test = test_new(TEST_PROGRAM, path);
  bool ok = text_has(path, "(?i)\\.ya?ml\\z") ? load_yaml(test, error) : load_program(test, error);
  return ok ? g_steal_pointer(&test) : NULL;
}

Test *test_load_source(const char *path, GError **error) {
  g_autoptr(Test) test = test_new(TEST_PROGRAM, path);
  test->ptx = text_has(path, "(?i)\\.ptx\\z");
  return read_source(test, path, error) ? g_steal_pointer(&test) : NULL;
}

Test *test_new_project(const char *build_command, const char *run_command) {
  Test *test = test_new(TEST_PROJECT, run_command);
  test->directory = g_get_current_dir();
  test->build_command = g_strdup(build_command);
  test->run_command = g_strdup(run_command);
  return test;
}

bool test_ignore(Test *test, const char *const *patterns, GError **error) {
  for (; patterns && *patterns; patterns++) {
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(*patterns, G_REGEX_RAW, 0, &cause);
    if (!regex)
      return wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
    g_ptr_array_add(test->ignore, regex);
  }
  return true;
}

char *test_named_source(const Test *test) {
  g_autofree char *name = g_utf8_make_valid(test->file_name, -1);
  return g_strdup_printf("#line 1 \"%s\"\n%s\n", g_strdelimit(name, "\"\\\n\r", '_'), test->source);
}
