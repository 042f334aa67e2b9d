// `make catalogue`: brings the files that are made from corpus/ up to date. With --check it changes
// nothing and compiles nothing, and exits 1 if one is out of date.
#include "tools/catalogue.h"
#include "harness/base/text.h"
#include "harness/bugs/shapes.h"
#include "harness/toolchain/compile.h"

static bool update(const char *path, bool check, GPtrArray *problems, GError **error) {
  g_autofree char *old = NULL;
  if (!g_file_get_contents(path, &old, NULL, error))
    return false;
  g_autofree char *fresh = NULL;
  if (g_str_equal(path, SHAPES_FILE))
    fresh = remake_signatures(old, !check, problems, error);
  else
    fresh = remake_page(old);
  if (!fresh)
    return false;
  if (g_str_equal(old, fresh))
    return true;
  if (!check)
    return g_file_set_contents(path, fresh, -1, error);
  text_add(problems, "%s is out of date; run `make catalogue`", path);
  return true;
}

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--nvrtc-worker"))
    return compile_nvrtc_worker_main(argc, argv);
  bool check = argc == 2 && g_str_equal(argv[1], "--check");
  if (argc > 1 && !check) {
    g_printerr("Usage: %s [--check], in the root of the source tree\n", argv[0]);
    return 2;
  }
  static const char *const paths[] = {"README.md", "docs/findings.md", SHAPES_FILE};
  g_autoptr(GPtrArray) problems = words_new();
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autoptr(GError) error = NULL;
    if (!update(paths[i], check, problems, &error))
      text_add(problems, "%s", error->message);
  }
  compile_stop_workers();
  for (guint i = 0; i < problems->len; i++)
    g_printerr("%s\n", (char *)problems->pdata[i]);
  return problems->len > 0;
}
