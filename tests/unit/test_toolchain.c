// Discovery, specs and builds, on a machine made of scripts that only print a version.
#include "generators/lang/float_mode.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/toolchain/build.h"
#include <sys/stat.h>

#define NVIDIA(release, patch) "Cuda compilation tools, release " release ", V" release "." patch

static const char *const machine[][2] = {
    {"wrap/g++", "g++ (GCC) 11.4.0"},
    {"wrap/ptxas", NVIDIA("12.9", "86")},
    {"wrap/nvdisasm", "no version here"},
    {"bin/gcc", "gcc (Debian 12.2.0-14) 12.2.0"},
    {"bin/clang", "Debian clang version 14.0.6"},
    {"bin/clang-22", "clang version 22.1.8 (1~deb12u1)"},
    {"bin/clang-format", "clang version 99.0.0"},
    {"cuda [é]/bin/nvcc", NVIDIA("12.9", "86")},
    {"cuda [é]/bin/ptxas", NVIDIA("12.9", "86")},
    {"cuda [é]/lib64/libnvrtc.so.12", NVIDIA("12.9", "86")},
    {"cuda [é]/include/cuda_runtime.h", ""},
    {"other é/bin/nvcc", NVIDIA("12.9", "86")},
    {"other é/bin/ptxas", NVIDIA("12.9", "86")},
    {"home/toolchains/nvrtc@12.4.127/lib/libnvrtc.so.12", ""},
    {"home/toolchains/nvrtc@12.9.41/lib/libnvrtc.so.12", ""},
    {"home/toolchains/nvrtc@12.10.1/lib/libnvrtc.so.12", ""},
    {"home/toolchains/ptxas@12.10.1/bin/ptxas", ""},
};

static Toolchains *set;

static void make_machine(Scratch *scratch) {
  for (size_t i = 0; i < G_N_ELEMENTS(machine); i++) {
    g_autofree char *folder = g_path_get_dirname(scratch_path(scratch, machine[i][0]));
    g_mkdir_with_parents(folder, 0700);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\necho '%s'\n", machine[i][1]);
    chmod(scratch_write(scratch, machine[i][0], script, -1, NULL), 0700);
  }
  g_autofree char *path =
      g_strjoin(":", scratch_path(scratch, "wrap"), scratch_path(scratch, "bin"), NULL);
  g_setenv("PATH", path, TRUE);
  g_setenv("CUDA_HOME", scratch_path(scratch, "cuda [é]"), TRUE);
  g_setenv("WARPDIFF_HOME", scratch_path(scratch, "home"), TRUE);
  g_setenv("WARPDIFF_SYSTEM_ROOTS", "", TRUE);
  g_unsetenv("CUDA_PATH");
  g_unsetenv("LD_LIBRARY_PATH");
}

static void test_defaults(void) {
  const Toolchain *ptxas = toolchains_default(set, TOOLCHAIN_PTXAS);
  g_assert_true(g_str_has_suffix(ptxas->path, "/wrap/ptxas"));
  g_assert_true(g_str_has_suffix(toolchains_default(set, TOOLCHAIN_HOST_GCC)->path, "/wrap/g++"));
  g_assert_true(g_str_has_suffix(toolchains_default(set, TOOLCHAIN_CLANG)->include, "]/include"));
  g_assert_null(toolchains_default(set, TOOLCHAIN_NVDISASM));
}

static void test_select(void) {
  static const char *const rows[][2] = {
      {"nvrtc", "nvrtc@12.9"},
      {"NVRTC@All", "nvrtc@12.4 nvrtc@12.9.41 nvrtc@12.9 nvrtc@12.10"},
      {"nvrtc@12", "nvrtc@12.10"},
      {"nvrtc@12.9.41", "nvrtc@12.9.41"},
      {"nvrtc@12.0..12.4", "nvrtc@12.4"},
      {"nvrtc@12.10..13", "nvrtc@12.10"},
      {"nvrtc@12.9..", "nvrtc@12.9.41 nvrtc@12.9 nvrtc@12.10"},
      {"clang", "clang@14"},
      {"host-clang@all", "host-clang@14 host-clang@22"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(GPtrArray) tools = toolchains_select(set, rows[i][0], NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint j = 0; j < tools->len; j++)
      g_string_append_printf(names, " %s", ((Toolchain *)tools->pdata[j])->name);
    g_assert_cmpstr(names->str + 1, ==, rows[i][1]);
  }
}

static Build *parse(const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) builds = build_parse(set, text, &error);
  g_assert_no_error(error);
  return build_ref(builds->pdata[builds->len - 1]);
}

static void test_names(void) {
  static const char *const rows[][2] = {
      {"nvrtc|ptxas  -O1", "nvrtc@12.9 | ptxas@12.9 -O1"},
      {"nvrtc@all -G | ptxas", "nvrtc@12.10 -G | ptxas@12.10"},
      {"nvrtc@12.4 | ptxas -O1 --maxrregcount 32",
       "nvrtc@12.4 -Xptxas=-O1 -Xptxas=--maxrregcount=32"},
      {"clang@22 -O2", "clang@22 -O2 | ptxas@12.9"},
      {"nvcc \"-DA=b | c\" | ptxas@all", "nvcc@12.9 '-DA=b | c' | ptxas@12.10"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(Build) build = parse(rows[i][0]);
    g_autoptr(Build) again = parse(build->name);
    g_assert_cmpstr(build->name, ==, rows[i][1]);
    g_assert_cmpstr(again->name, ==, rows[i][1]);
  }
}

static void test_refusals(void) {
  static const struct {
    const char *text, *message;
    WdErrorCode code;
  } rows[] = {
      {"nvrct", "*did you mean \"nvrtc\"*", WD_ERROR_INPUT},
      {"nvrtc@new", "bad version*", WD_ERROR_INPUT},
      {"nvrtc@13..12", "*backwards*", WD_ERROR_INPUT},
      {"nvrtc@", "bad version*", WD_ERROR_INPUT},
      {"clang@22+", "bad label*", WD_ERROR_INPUT},
      {"clang@all+fix", "*range takes no label*", WD_ERROR_INPUT},
      {"clang@22+fix", "*found: clang@14*--label*", WD_ERROR_UNTESTED},
      {"/nowhere/clang", "*No such file*", WD_ERROR_UNTESTED},
      {"/bin/sh", "*usual name*", WD_ERROR_INPUT},
      {"nvrtc |", "*toolchain is missing*", WD_ERROR_INPUT},
      {"nvrtc '-G", "*quote*", WD_ERROR_INPUT},
      {"ptxas | driver", "*must start with*", WD_ERROR_INPUT},
      {"nvrtc@11.1 | nvcc", "*must be ptxas or driver*", WD_ERROR_INPUT},
      {"nvrtc | ptxas | ptxas", "*more than two*", WD_ERROR_INPUT},
      {"nvrtc | driver -G", "*-O0 to -O4*", WD_ERROR_INPUT},
      {"driver -G", "*-O0 to -O4*", WD_ERROR_INPUT},
      {"host-gcc | ptxas", "*no assembler*", WD_ERROR_INPUT},
      {"nvrtc@12.1", "*found: nvrtc@12.4*toolchains install nvrtc@12.1*", WD_ERROR_UNTESTED},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(build_parse(set, rows[i].text, &error));
    g_assert_error(error, WD_ERROR, (int)rows[i].code);
    g_assert_true(g_pattern_match_simple(rows[i].message, error->message));
  }
}

static void test_meaning(void) {
  enum { C = FLOAT_CONTRACT, ALL = FLOAT_CONTRACT | FLOAT_FLUSH | FLOAT_FAST };
  static const struct {
    const char *text;
    bool unoptimised;
    unsigned modes, modes_without_contraction;
  } rows[] = {
      {"nvrtc", false, C, 0},
      {"nvrtc -G", true, C, 0},
      {"nvcc -G -dopt=on", false, C, 0},
      {"nvcc -rdc=true -dlto", false, C, 0},
      {"nvcc -dlto --fmad=false", false, C, 0},
      {"nvcc -dlto --fmad=false -Xptxas --fmad=false", false, C, 0},
      {"nvcc -dlto --fmad=false -Xnvlink=-Xnvvm=-fma=0", false, 0, 0},
      {"nvcc -O0 -fmad true", false, C, C},
      {"nvcc -Xptxas -v,-O0 --fmad=false", true, 0, 0},
      {"nvrtc@12.4 --ftz=true | ptxas -O0", true, C | FLOAT_FLUSH, FLOAT_FLUSH},
      {"nvrtc --prec-div=false | ptxas --opt-level 0", true, C | FLOAT_FAST, FLOAT_FAST},
      {"nvrtc --use_fast_math | ptxas -O0 -O3", false, ALL, ALL},
      {"clang -O0", false, C, 0},
      {"clang -O2 -ffast-math | ptxas -O0", true, ALL, ALL},
      {"host-gcc", true, 0, 0},
      {"host-clang -O2 -ffp-contract=fast", false, C, C},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(Build) build = parse(rows[i].text);
    g_autoptr(Build) exact = build_without_contraction(build);
    g_test_message("%s", build->name);
    g_assert_cmpint(build_is_unoptimised(build), ==, rows[i].unoptimised);
    g_assert_cmpuint(build_float_modes(build), ==, rows[i].modes);
    g_assert_cmpuint(build_float_modes(exact), ==, rows[i].modes_without_contraction);
  }
}

static void test_shared_front(void) {
  g_autoptr(Build) a = parse("nvrtc | ptxas -O0"), b = parse("nvrtc | ptxas@12.10");
  g_autoptr(Build) whole = parse("nvrtc"), other = parse("nvrtc -G | ptxas -O0");
  g_assert_true(build_shares_front(a, b));
  g_assert_false(build_shares_front(a, whole));
  g_assert_false(build_shares_front(a, other));
}

static void test_plain_command(void) {
  static const char *const rows[][3] = {
      {"nvrtc --fmad=false -minimal | ptxas -O1", "nvcc -arch=sm_90 --fmad=false -Xptxas=-O1",
       "nvcc@12.9"},
      {"nvrtc | ptxas@12.10", "nvcc -arch=sm_90", NULL},
      {"clang@22 -O1", "clang++ -x cuda -std=c++17 --cuda-gpu-arch=sm_90 -O1 -Xcuda-ptxas -O3",
       "clang@22"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(Build) build = parse(rows[i][0]);
    const Toolchain *program;
    g_auto(GStrv) argv = build_plain_command(set, build, "sm_90", &program);
    g_autofree char *line = process_quote((const char *const *)argv);
    g_assert_cmpstr(line, ==, rows[i][1]);
    g_assert_cmpstr(program ? program->name : NULL, ==, rows[i][2]);
  }
}

static void test_path(const void *scratch) {
  g_autoptr(Toolchains) own = toolchains_discover();
  g_autofree char *text =
      g_strdup_printf("'%s' | ptxas", scratch_path((Scratch *)scratch, "other é/bin/nvcc"));
  g_autoptr(GPtrArray) builds = build_parse(own, text, NULL);
  const Build *build = builds->pdata[0];
  g_assert_true(g_pattern_match_simple("nvcc@12.9+?????? | ptxas@12.9+??????", build->name));
  g_assert_true(g_str_has_suffix(build->assembler.tool->path, "other é/bin/ptxas"));
  g_autoptr(GPtrArray) again = build_parse(own, build->name, NULL);
  g_assert_true(((Build *)again->pdata[0])->front.tool == build->front.tool);
  g_autoptr(GPtrArray) plain = build_parse(own, "nvcc@12.9 | ptxas", NULL);
  g_assert_cmpstr(((Build *)plain->pdata[0])->name, ==, "nvcc@12.9 | ptxas@12.9");
}

static void test_order(void) {
  static const char *const rising[] = {"9", "22", "22+1a", "22+fix", "22.1", "22.1+0", "23"};
  for (size_t i = 0; i < G_N_ELEMENTS(rising); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(rising); j++)
      g_assert_cmpint(toolchain_compare_versions(rising[i], rising[j]) < 0, ==, i < j);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  make_machine(scratch);
  g_autoptr(Toolchains) found = set = toolchains_discover();
  g_test_add_func("/toolchain/defaults", test_defaults);
  g_test_add_func("/toolchain/select", test_select);
  g_test_add_data_func("/toolchain/path", scratch, test_path);
  g_test_add_func("/toolchain/order", test_order);
  g_test_add_func("/build/names", test_names);
  g_test_add_func("/build/refusals", test_refusals);
  g_test_add_func("/build/meaning", test_meaning);
  g_test_add_func("/build/shared-front", test_shared_front);
  g_test_add_func("/build/plain-command", test_plain_command);
  return g_test_run();
}
