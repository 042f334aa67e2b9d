// The report on a program whose builds differ. The program needs no GPU, so the CPU stands for one.
#include "harness/base/words.h"
#include "harness/check/report.h"
#include "harness/sandbox/sandbox.h"
#include <unistd.h>

// Its result goes to a file.
static const char PROGRAM[] = "#include <stdio.h>\n"
                              "__global__ void k() {}\nint answer();\n"
                              "int main(int argc, char **argv) {\n"
                              "  if (argc == 2) fprintf(fopen(argv[1], \"w\"), \"%d\", answer());\n"
                              "}\n";
static const char ANSWER[] = "#ifdef __CUDACC_DEBUG__\nint answer() { return 1; }\n"
                             "#else\nint answer() { return 2; }\n#endif\n";

static void test_sources_and_arguments(void) {
  g_autoptr(Toolchains) set = toolchains_discover();
  const Toolchain *nvcc = toolchains_default(set, TOOLCHAIN_NVCC);
  if (!nvcc) {
    g_test_skip("needs nvcc");
    return;
  }
  g_autofree char *folder = g_dir_make_tmp("report-XXXXXX", NULL);
  g_assert_cmpint(chdir(folder), ==, 0);
  g_file_set_contents("main.cu", PROGRAM, -1, NULL);
  g_file_set_contents("answer.cu", ANSWER, -1, NULL);
  g_file_set_contents("p.yaml", "program: main.cu\nsources: [answer.cu]\nargs: [my result]\n", -1,
                      NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(Subject) subject = subject_load("p.yaml", &error);
  g_assert_no_error(error);
  g_autoptr(Device) device = device_open(DEVICE_CPU, 0, NULL);
  Rig rig = rig_new(set, NULL, NULL);
  rig.device = device;
  g_autoptr(Build) bad = build_new(nvcc, NULL, NULL, NULL);
  g_autoptr(Build) good = build_new(nvcc, (const char *[]){"-G", NULL}, NULL, NULL);
  g_autoptr(GPtrArray) none = words_new();
  const CheckResult found = {VERDICT_DIVERGENT, .summary = "",     .wrong = none, .agreeing = none,
                             .evidence = none,  .unchecked = none, .bad = bad,    .good = good};
  g_autoptr(CheckReport) report = check_report(subject, &found, subject->source, &rig, &error);
  g_assert_no_error(error);
  g_assert_cmpstr(report->proof, ==, "These commands were run, and they show the bug.");
  g_assert_nonnull(strstr(g_hash_table_lookup(report->files, "report.md"),
                          "repro.cu answer.cu -o repro && ./repro 'my result'\n"));
  scratch_remove_tree(folder);
}

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--ptxas-shim"))
    return subject_shim_main(argc, argv);
  if (argc > 1 && g_str_equal(argv[1], "--nvcc-shim"))
    return subject_nvcc_shim_main(argc, argv);
  if (argc > 1 && g_str_equal(argv[1], "--executor"))
    return device_executor_main(argc, argv);
  if (argc > 1 && g_str_equal(argv[1], "--sandbox"))
    return sandbox_main(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/program-report/sources-and-arguments", test_sources_and_arguments);
  return g_test_run();
}
