// What is taken out of published text and code, and what stays.
#include "harness/base/redact.h"
#include "harness/base/scratch.h"
#include <sys/stat.h>

static char *folder; // It exists, and has a space and an accent in its name.

// In `given`, @ stands for the folder.
static void expect(char *(*redact)(const char *), const char *given, const char *wanted) {
  g_autoptr(GString) text = g_string_new(given);
  g_string_replace(text, "@", folder, 0);
  g_autofree char *redacted = redact(text->str);
  g_assert_cmpstr(redacted, ==, wanted);
}

static void test_local_paths(void) {
  expect(redact_code, "nvcc -I@ -L@/ '-DX=@/a.h' -isystem@", "nvcc -I. -L./ '-DX=a.h' -isystem.");
  expect(redact_code, "@/gone/a.h:3: error in ‘@/b.h’, see @.", "a.h:3: error in ‘b.h’, see ..");
  expect(redact_code, "PATH=@:/usr/bin file://@/a.h", "PATH=.:. file://a.h");
  g_autofree char *escaped = g_strescape(folder, NULL);
  g_autofree char *line = g_strdup_printf(".file 1 \"%s\" \"a.h\"", escaped);
  expect(redact_code, line, ".file 1 \".\" \"a.h\"");
}

static void test_what_is_no_path_stays(void) {
  const char *text = "a /b/c; x/usr/bin ../usr/bin /dev/null /proc/self/exe // /* c */ </h1> "
                     "https://example.com/usr/bin/x \"$CUDA_HOME/lib/x\" {47, 1, 47}";
  expect(redact_source, text, text);
  expect(redact_paths, text, text);
  expect(redact_source, "\"/api/v1/items\"", "\"/api/v1/items\"");
}

static void test_paths_of_other_machines(void) {
  expect(redact_message, "[\"/lustre/ann/x.h\\n/home/bob\\\"\"]", "[\"x.h\\n.\\\"\"]");
  g_autofree char *said = g_strdup_printf("ran on %s.", g_get_host_name());
  expect(redact_message, said, "ran on HOST.");
  g_autofree char *link = g_strdup_printf("{\"url\":\"https://bugs.%s.com/7\"}", g_get_host_name());
  expect(redact_message, link, link);
}

static void test_images_keep_their_size(void) {
  g_autoptr(GString) image = g_string_new(NULL);
  g_string_printf(image, "\177ELF%c\001%s/a.h%c{", 0, folder, 0);
  for (const char *c = folder; *c; c++)
    g_string_append_printf(image, "%u, ", (unsigned char)*c);
  g_string_append(image, "0}");
  g_autoptr(GBytes) given = g_bytes_new(image->str, image->len);
  g_autoptr(GBytes) redacted = redact_image(given, NULL);
  size_t size;
  const char *data = g_bytes_get_data(redacted, &size);
  g_assert_cmpuint(size, ==, image->len);
  const char *path = data + strlen("\177ELF") + 2;
  g_assert_cmpstr(path + strspn(path, "_"), ==, "a.h");
  g_assert_true(g_regex_match_simple("^\\{( *95, )+0\\}$", path + strlen(path) + 1, 0, 0));

  g_autofree char *needed = g_strconcat(folder, "/a.h", NULL);
  g_autoptr(GBytes) kept = redact_image(given, needed);
  g_assert_true(g_bytes_equal(kept, given));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  folder = (char *)scratch_path(scratch, "my café (1)");
  mkdir(folder, 0700);
  g_test_add_func("/redact/local-paths", test_local_paths);
  g_test_add_func("/redact/what-is-no-path-stays", test_what_is_no_path_stays);
  g_test_add_func("/redact/paths-of-other-machines", test_paths_of_other_machines);
  g_test_add_func("/redact/images-keep-their-size", test_images_keep_their_size);
  return g_test_run();
}
