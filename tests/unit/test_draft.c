// Drafts for a kernel that is named, with the user's flags.
#include "harness/base/error.h"
#include "harness/check/check.h"
#include <sys/stat.h>
#include <unistd.h>

static void test_kernel_and_flags(void) {
  g_autoptr(Toolchains) set = toolchains_discover();
  if (!toolchains_default(set, TOOLCHAIN_NVCC)) {
    g_test_skip("needs nvcc");
    return;
  }
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  g_assert_cmpint(chdir(scratch_directory(scratch)), ==, 0);
  mkdir("src", 0700);
  mkdir("my include", 0700);
  scratch_write(scratch, "my include/count.h", "typedef COUNT Count;\n", -1, NULL);
  scratch_write(scratch, "src/k.cu",
                "#include <count.h>\n__global__ void first() {}\n"
                "// __global__ void scan(char *old, char m) {}\n"
                "template <class T, int N> __global__ void __launch_bounds__(64)\n"
                "scan(T *half_out /* in, out */, Count n) { *half_out = n; }\n",
                -1, NULL);
  g_autoptr(Config) config = config_load(NULL, NULL);
  const Runner runner = runner_new(set, NULL, config);
  const char *flags[] = {"-Imy include", "-DCOUNT=short", NULL};
  g_autoptr(GError) error = NULL;
  g_autofree char *draft = check_draft("src/k.cu", "scan<float, 4>", flags, &runner, &error);
  g_assert_no_error(error);
  g_assert_nonnull(
      strstr(draft, "kernel: 'scan<float, 4>'\nflags: ['-I../my include', -DCOUNT=short]\n"));
  g_assert_nonnull(strstr(draft, "block: 64\nargs:\n  - {name: half_out, type: f32, count"));
  g_assert_nonnull(strstr(draft, "type: i16, value"));
  g_autoptr(Test) test = test_load(scratch_write(scratch, "src/k.yaml", draft, -1, NULL), &error);
  g_assert_no_error(error);
  g_assert_true(g_file_test(test->flags[0] + strlen("-I"), G_FILE_TEST_IS_DIR));

  g_assert_null(check_draft("src/k.cu", "second", flags, &runner, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_INPUT);
  g_assert_nonnull(strstr(error->message, "choose from first"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/draft/kernel-and-flags", test_kernel_and_flags);
  return g_test_run();
}
