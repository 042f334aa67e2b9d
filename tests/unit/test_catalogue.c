// The known bugs that are built into the program, and which versions have them.
#include "harness/catalogue/catalogue.h"
#include "harness/config/case.h"

static guint count_cases_with_bugs(const char *folder) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  guint count = 0;
  for (const char *file; (file = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autoptr(Doc) doc = g_str_has_suffix(file, ".yaml") ? doc_load(path, NULL) : NULL;
    count += doc && doc_get(doc_root(doc), "bug");
  }
  return count;
}

static void test_entries(void) {
  const GPtrArray *entries = catalogue_entries();
  g_assert_cmpuint(entries->len, ==,
                   count_cases_with_bugs("corpus") + count_cases_with_bugs("corpus/findings"));
  for (guint i = 0; i < entries->len; i++) {
    const CatalogueEntry *entry = entries->pdata[i];
    g_assert_true(catalogue_find(entry->name) == entry);
    g_assert_true(g_file_test(entry->source, G_FILE_TEST_IS_REGULAR));
  }
  g_assert_null(catalogue_find("min-of"));
  g_assert_true(catalogue_find("min-of-negated")->wrong_code);
  g_assert_false(catalogue_find("lop3-compared-crash")->wrong_code);
  g_assert_false(catalogue_find("unreached-store-to-constant")->wrong_code);
  g_autofree char *fix = catalogue_fix(catalogue_find("min-of-negated"));
  g_assert_cmpstr(fix, ==, "fixed in CUDA 13.4");
}

static void test_standing(void) {
  static const struct {
    const char *bug, *toolchain;
    CatalogueStanding standing;
  } examples[] = {
      {"min-of-negated", "ptxas@12.5", CATALOGUE_EARLIER},
      {"min-of-negated", "ptxas@12.6", CATALOGUE_AFFECTED},
      {"min-of-negated", "nvrtc@12.10", CATALOGUE_AFFECTED},
      {"min-of-negated", "nvcc@13.3.73", CATALOGUE_AFFECTED},
      {"min-of-negated", "ptxas@13.4", CATALOGUE_FIXED},
      {"min-of-negated", "ptxas@13.30", CATALOGUE_FIXED},
      {"min-of-negated", "clang@14", CATALOGUE_UNRELATED},
      {"member-after-padding-lost", "nvcc@12.1", CATALOGUE_AFFECTED},
      {"member-after-padding-lost", "nvrtc@12.1", CATALOGUE_EARLIER},
      {"ceiling-of-large-constant", "nvrtc@13.0", CATALOGUE_UNRELATED},
      {"mul24-overflow", "ptxas@13.0", CATALOGUE_UNRELATED},
      {"rotate-by-large-count", "clang@16.0.6", CATALOGUE_AFFECTED},
      {"rotate-by-large-count", "clang@17", CATALOGUE_UNTRIED},
      {"rotate-by-large-count", "clang@19.1.7", CATALOGUE_FIXED},
      {"fmod-binning", "clang@99", CATALOGUE_AFFECTED},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
    g_auto(GStrv) parts = g_strsplit(examples[i].toolchain, "@", 2);
    Toolchain tool = {.kind = toolchain_kind_named(parts[0]), .version = parts[1]};
    g_test_message("%s in %s", examples[i].bug, examples[i].toolchain);
    g_assert_cmpint(catalogue_standing(catalogue_find(examples[i].bug), &tool), ==,
                    examples[i].standing);
  }
  Toolchain driver = {
      .kind = TOOLCHAIN_DRIVER, .version = "580.65", .path = "libcuda.so.1", .cuda = 1300};
  g_assert_cmpint(catalogue_standing(catalogue_find("min-of-negated"), &driver), ==,
                  CATALOGUE_AFFECTED);
}

static void test_case_takes_its_toolchains_from_the_bug(void) {
  g_autoptr(Case) c = case_load("corpus/min-of-negated.yaml", NULL);
  g_autofree char *specs = g_strjoinv(" ", c->wrong_in);
  g_assert_cmpstr(specs, ==, "ptxas@12.6..13.3 nvrtc@12.6..13.3 nvcc@12.6..13.3");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/catalogue/entries", test_entries);
  g_test_add_func("/catalogue/standing", test_standing);
  g_test_add_func("/catalogue/case", test_case_takes_its_toolchains_from_the_bug);
  return g_test_run();
}
