// JUnit files, and the escaping that they share with the dashboard.
#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "tests/unit/files.h"

static void test_escaping(void) {
  static const char *const rows[][2] = {
      {"<a href=\"x\">&'", "&lt;a href=&quot;x&quot;&gt;&amp;&apos;"},
      {"]]> &#x1b; %s", "]]&gt; &amp;#x1b; %s"},
      {"\x1b[1m\x01\x7f\xc2\x9b", "\\x1b[1m\\x01\\x7f\\x9b"},
      {"a\r\nb\tc\rd", "a\nb\tc\\x0dd"},
      {"é→😀", "é→😀"},
      {"\xff\xc3<\xe2\x82", "\\xff\\xc3&lt;\\xe2\\x82"},
      {"\xef\xbf\xbf\xed\xa0\x80", "\\xef\\xbf\\xbf\\xed\\xa0\\x80"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(GString) page = g_string_new(NULL);
    page_add(page, "%s", rows[i][0]);
    g_assert_cmpstr(page->str, ==, rows[i][1]);
  }
}

static void test_file(void) {
  const char *path = write_file("junit.xml", "", -1);
  g_autoptr(Junit) junit = junit_new("warpdiff.replay");
  junit_add(junit, "B1", JUNIT_PASSED, NULL, NULL);
  junit_add(junit, "B2", JUNIT_PASSED, "known", "a < b");
  junit_add(junit, "B3", JUNIT_FAILED, "\"new\"", "</failure>");
  junit_add(junit, "B4", JUNIT_SKIPPED, "no GPU", NULL);
  g_assert_true(junit_write(junit, path, NULL));
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){0}, 0, 0, 0);
  g_assert_true(g_markup_parse_context_parse(parser, text, -1, NULL));
  g_assert_true(g_markup_parse_context_end_parse(parser, NULL));
  g_assert_nonnull(strstr(text, "tests=\"4\" failures=\"1\" errors=\"0\" skipped=\"1\""));
  g_assert_nonnull(strstr(text, "<system-out>known\na &lt; b</system-out>"));
  g_assert_nonnull(strstr(text, "<failure message=\"&quot;new&quot;\">&lt;/failure&gt;</failure>"));
  g_assert_nonnull(strstr(text, "<skipped message=\"no GPU\"></skipped>"));
}

static void test_folder_is_refused(void) {
  g_autofree char *folder = g_path_get_dirname(write_file("any", "", -1));
  g_autoptr(Junit) junit = junit_new("warpdiff.fuzz");
  g_autoptr(GError) error = NULL;
  g_assert_false(junit_write(junit, folder, &error));
  assert_refused(error, "not a plain file");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/junit/escaping", test_escaping);
  g_test_add_func("/junit/file", test_file);
  g_test_add_func("/junit/folder-is-refused", test_folder_is_refused);
  return g_test_run();
}
