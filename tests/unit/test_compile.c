// Compiling: with the real compilers that are installed, and with mocks for each way to fail.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/toolchain/cache.h"
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/pass_limit.h"
#include "tests/unit/children.h"
#include <sys/stat.h>

static const CompileOptions BARE = {.arch = "sm_90", .timeout = 120};
static const CompileOptions USERS = {.arch = "sm_90", .timeout = 120, .headers = true};
static const char KERNEL[] = "extern \"C\" __global__ void k(float *p) {\n"
                             "  p[threadIdx.x] = fmodf(p[0], p[1]) * p[2] + min(p[3], p[4]);\n}\n";
static Toolchains *set;

// NULL, with the test marked as skipped, if the compiler is not installed.
static GPtrArray *builds_or_skip(const char *text) {
  g_autoptr(GError) error = NULL;
  GPtrArray *builds = build_parse(set, text, &error);
  if (!builds) {
    g_assert_error(error, WD_ERROR, WD_ERROR_UNTESTED);
    g_test_skip(error->message);
  }
  return builds;
}

static Compiled *expect(CompileStatus status, const Build *build, const char *source,
                        const CompileOptions *options) {
  g_autoptr(GError) error = NULL;
  Compiled *compiled = compile_build(build, source, options, &error);
  g_assert_no_error(error);
  if (compiled->status != status)
    g_test_message("%s\n%s", compiled->command, compiled->log);
  g_assert_cmpint(compiled->status, ==, status);
  g_assert_cmpint(compiled->image.code != NULL, ==, status == COMPILE_OK);
  return compiled;
}

static bool holds(GBytes *bytes, const char *text) {
  return memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), text, strlen(text));
}

static void test_real(const void *text) {
  g_autoptr(GPtrArray) builds = builds_or_skip(text);
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  CompileOptions options = USERS;
  options.file_name = "-my `kernel`.cu";
  options.directory = scratch_path(scratch, "café, $HOME");
  mkdir(options.directory, 0700);
  // Both have the name of a system header.
  scratch_write(scratch, "café, $HOME/error.h", KERNEL, -1, NULL);
  scratch_write(scratch, "café, $HOME/stdint.h", "#error taken for the system's\n", -1, NULL);
  for (guint i = 0; builds && i < builds->len; i++) {
    g_autoptr(Build) build = build_without_contraction(builds->pdata[i]);
    g_autoptr(Compiled) good = expect(
        COMPILE_OK, build, "\xEF\xBB\xBF#include <stdint.h>\r\n#include \"error.h\"\r\n", &options);
    g_assert_true(holds(good->image.code, "\177ELF"));
    g_assert_true(holds(good->ptx, "mul.rn.f32"));
  }
  if (!builds)
    return;
  g_autoptr(Compiled) bad = expect(COMPILE_REJECTED, builds->pdata[0],
                                   "\nint x = y; // out of memory, internal error\n", &options);
  g_assert_true(g_regex_match_simple("-my `kernel`.cu[:(]2", bad->log, 0, 0));
}

// A result from the cache shares its bytes with the first.
static void test_cache(void) {
  g_autoptr(GPtrArray) high = builds_or_skip("nvrtc | ptxas -O3");
  g_autoptr(GPtrArray) low = builds_or_skip("nvrtc | ptxas -O0");
  if (!high || !low)
    return;
  CompileOptions options = BARE;
  options.cache = cache_new(1 << 20);
  g_autoptr(Compiled) first = expect(COMPILE_OK, high->pdata[0], KERNEL, &options);
  g_autoptr(Compiled) again = expect(COMPILE_OK, high->pdata[0], KERNEL, &options);
  g_assert_true(again->image.code == first->image.code);
  g_autoptr(Compiled) other_level = expect(COMPILE_OK, low->pdata[0], KERNEL, &options);
  g_assert_false(g_bytes_equal(other_level->image.code, first->image.code));
  options.arch = "sm_80";
  g_autoptr(Compiled) other_arch = expect(COMPILE_OK, high->pdata[0], KERNEL, &options);
  g_assert_true(holds(other_arch->ptx, "sm_80"));
  cache_free(options.cache);

  CompileCache *small =
      cache_new(g_bytes_get_size(first->ptx) + g_bytes_get_size(first->image.code));
  cache_add(small, "old", first);
  cache_add(small, "new", first);
  cache_add(small, "failed", &(Compiled){.status = COMPILE_CRASHED});
  g_assert_null(cache_find(small, "old"));
  g_assert_null(cache_find(small, "failed"));
  g_autoptr(Compiled) kept = cache_find(small, "new");
  g_assert_nonnull(kept);
  cache_free(small);
}

static void test_clang_with_cuda_headers(void) {
  g_autoptr(GPtrArray) builds = builds_or_skip("clang -O2");
  if (builds && !toolchains_default(set, TOOLCHAIN_CLANG)->include)
    g_test_skip("needs the CUDA headers");
  else if (builds)
    compiled_free(expect(COMPILE_OK, builds->pdata[0],
                         "#include <cuda_fp16.h>\n"
                         "__global__ void k(__half *h) { h[0] = __hadd(h[1], h[2]); }",
                         &USERS));
}

static void test_nvcc_with_newer_language(void) {
  g_autoptr(GPtrArray) builds = builds_or_skip("nvcc");
  if (builds)
    compiled_free(expect(COMPILE_OK, builds->pdata[0],
                         "template <auto n> __global__ void k(int *p) { *p = n; }", &BARE));
}

static void test_real_crash(void) {
  g_autoptr(GPtrArray) builds = builds_or_skip("clang@19 -O2");
  if (!builds)
    return;
  g_autofree char *source = NULL;
  g_assert_true(g_file_get_contents("corpus/two-byte-vector.cu", &source, NULL, NULL));
  g_autoptr(Compiled) compiled = expect(COMPILE_CRASHED, builds->pdata[0], source, &USERS);
  g_autofree char *signature = compiled_signature(compiled);
  g_assert_cmpstr(signature, ==,
                  "error in backend: Copy one register into another with a different width");
}

static void test_version_is_lowered(void) {
  static const char text[] = "// .version 1.0\n.version 99.9\n.target sm_80\n.address_size 64\n";
  g_autoptr(GBytes) ptx = g_bytes_new_static(text, strlen(text));
  Toolchain driver = {TOOLCHAIN_DRIVER, "driver@560", .cuda = 1206};
  g_autoptr(Compiled) jit =
      compile_ptx(&(BuildStep){&driver, (char *[]){"-O1", NULL}}, ptx, &BARE, NULL);
  g_assert_true(holds(jit->image.code, "1.0\n.version 8.5\n.target"));
  g_assert_cmpint(jit->image.kind, ==, IMAGE_PTX);
  g_assert_cmpint(jit->image.jit_level, ==, 1);
}

// Skips the test unless the default toolchain of the build's front end has a second one.
static Build *second_front_or_skip(const char *text) {
  g_autoptr(GPtrArray) builds = builds_or_skip(text);
  if (!builds)
    return NULL;
  if (front_arch_is_second(builds->pdata[0], "sm_90"))
    return build_ref(builds->pdata[0]);
  g_test_skip("needs CUDA " FRONT_ARCH_SECOND_SINCE " or later");
  return NULL;
}

static void test_second_front(const void *text) {
  g_autoptr(Build) build = second_front_or_skip(text);
  if (!build)
    return;
  g_autoptr(Compiled) compiled = expect(
      COMPILE_OK, build, "extern \"C\" __global__ void k(int *p) { *p = __CUDA_ARCH__; }", &BARE);
  g_assert_true(holds(compiled->ptx, ".target sm_90\n"));
  g_assert_true(holds(compiled->ptx, ", 1000;"));
  g_autoptr(Build) usual = front_arch_build(set, build, NULL);
  g_assert_cmpstr(usual->front.flags[0], ==, NULL);
  g_assert_false(build_has_operations(build, "sm_80", (OpNeeds){.sm = 90}, false));
}

static void test_too_new_for_retargeting(void) {
  static const char source[] = "extern \"C\" __global__ void k(long long *p) {\n"
                               "  asm(\"add.f32x2 %0, %0, %0;\" : \"+l\"(*p));\n}\n";
  g_autoptr(Build) build = second_front_or_skip("nvrtc -arch=compute_100");
  if (!build)
    return;
  g_autoptr(Compiled) refused = expect(COMPILE_REJECTED, build, source, &BARE);
  g_assert_true(compiled_lacks_instruction(refused, build, "sm_90"));
  g_autoptr(Compiled) invalid = expect(COMPILE_REJECTED, build, "int x = y;", &BARE);
  g_assert_false(compiled_lacks_instruction(invalid, build, "sm_90"));
}

static void test_old_version_lacks_second_front(void) {
  g_autoptr(Build) old = build_read(NULL, "nvrtc@12.6 -arch=compute_100 | ptxas@13.0", NULL);
  g_autofree char *lack = front_arch_lack(old);
  g_assert_cmpstr(lack, ==, "not applicable: nvrtc@12.6 has no front end for compute_100");
  g_assert_false(build_has_operations(old, "sm_90", (OpNeeds){0}, false));
  g_assert_false(front_arch_offers_second(old->front.tool, "sm_90"));
}

// LLVM's count of passes would go on from the compile before.
static void test_each_limit_starts_afresh(const void *text) {
  g_autoptr(GPtrArray) builds = builds_or_skip(text);
  if (!builds)
    return;
  g_autoptr(Build) build = pass_limit_build(builds->pdata[0], 3);
  for (int run = 0; run < 2; run++) {
    g_autoptr(Compiled) compiled =
        compile_front(build, "extern \"C\" __global__ void k(int *p) { *p = 1; }", &BARE, NULL);
    g_auto(GStrv) passes = pass_limit_names(compiled->log);
    g_assert_cmpuint(g_strv_length(passes), ==, 3);
  }
}

static void test_host(const void *text) {
  g_autoptr(GPtrArray) builds = builds_or_skip(text);
  if (!builds)
    return;
  g_autoptr(GError) error = NULL;
  g_autoptr(Compiled) compiled = compile_build(
      builds->pdata[0], "extern \"C\" void k_launch(int *p) { p[0] += p[1]; }", &BARE, &error);
  if (error && strstr(error->message, "no sanitizer runtime")) {
    g_test_skip(error->message);
    return;
  }
  g_assert_no_error(error);
  g_assert_cmpint(compiled->image.kind, ==, IMAGE_HOST);
  g_assert_true(holds(compiled->image.code, "__ubsan_handle_add_overflow_abort"));
  g_assert_nonnull(strstr(compiled->image.preload, "asan"));
}

static void test_disassemble(void) {
  g_autoptr(GPtrArray) builds = builds_or_skip("nvrtc");
  if (!builds)
    return;
  g_autoptr(Compiled) compiled = expect(COMPILE_OK, builds->pdata[0], KERNEL, &BARE);
  g_autoptr(GError) error = NULL;
  g_autofree char *sass = compile_disassemble(set, &compiled->image, &error);
  if (toolchains_default(set, TOOLCHAIN_NVDISASM))
    g_assert_nonnull(strstr(sass, "FFMA"));
  else
    g_assert_nonnull(strstr(error->message, "toolchains install nvdisasm"));
}

// Either the status and the signature, or for a status of COMPILE_OK the error.
typedef struct {
  const char *act;
  CompileStatus status;
  const char *signature;
  WdErrorCode code;
} Failure;

static void check_failure(const Toolchain *tool, const char *source, const Failure *failure) {
  g_test_message("%s", failure->act);
  g_autoptr(Build) build = build_new(tool, NULL, NULL, NULL);
  CompileOptions options = BARE;
  options.timeout = failure->status == COMPILE_HUNG ? 0.2 : options.timeout;
  if (failure->status == COMPILE_OK) {
    g_autoptr(GError) error = NULL;
    g_assert_null(compile_build(build, source, &options, &error));
    g_assert_error(error, WD_ERROR, (int)failure->code);
    return;
  }
  g_autoptr(Compiled) compiled = expect(failure->status, build, source, &options);
  g_autofree char *signature = compiled_signature(compiled);
  g_assert_cmpstr(signature, ==, failure->signature);
}

#define SAY(text) "cat >&2 <<'END'\n" text "\nEND\nexit 1"

static void test_program_failures(void) {
  static const Failure failures[] = {
      {"kill -SEGV $$", COMPILE_CRASHED, "killed by signal 11 (Segmentation fault)", 0},
      {"exit 134", COMPILE_CRASHED, "killed by signal 6 (Aborted)", 0},
      {SAY("ptxas fatal   : (C7907) Internal compiler error."), COMPILE_CRASHED,
       "Internal compiler error.", 0},
      {SAY("kernel.cpp:3:1: internal compiler error: in fold, at /a/b/fold.cc:123"),
       COMPILE_CRASHED, "internal compiler error: in fold, at fold.cc", 0},
      {SAY("LLVM ERROR: Cannot select: 0x55d0: i16 = bswap 0x55e8\nIn function: k7"),
       COMPILE_CRASHED, "LLVM ERROR: Cannot select: i16 = bswap", 0},
      {SAY("Stack dump:\n3.\tRunning pass 'Function Pass Manager' on module 'kernel.cu'.\n"
           "4.\tRunning pass 'NVPTX DAG->DAG' on function '@k12'"),
       COMPILE_CRASHED, "Running pass 'NVPTX DAG->DAG'", 0},
      {SAY("ptxas kernel.ptx, line 41; error   : Unknown symbol '%r17' in 'k3'"), COMPILE_REJECTED,
       "error: Unknown symbol '%REGISTER' in NAME", 0},
      {"exit 0", COMPILE_REJECTED, "error: no output was written", 0},
      {"sleep 100", COMPILE_HUNG, "does not finish", 0},
      {"kill -KILL $$", .code = WD_ERROR_MACHINE},
      {"exit 137", .code = WD_ERROR_MACHINE},
      {SAY("LLVM ERROR: out of memory\nStack dump:"), .code = WD_ERROR_MACHINE},
      {SAY("gcc: fatal error: Killed signal terminated program cc1plus"), .code = WD_ERROR_MACHINE},
      {SAY("nvcc error   : 'cicc' died due to signal 9 (Kill signal)"), .code = WD_ERROR_MACHINE},
      {SAY("error: write failed: No space left on device"), .code = WD_ERROR_MACHINE},
      {"exec ./no-such-compiler", .code = WD_ERROR_UNTESTED},
  };
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
    g_autofree char *script = g_strconcat("#!/bin/sh\n", failures[i].act, "\n", NULL);
    const char *path = scratch_write(scratch, "nvcc", script, -1, NULL);
    chmod(path, 0700);
    check_failure(&(Toolchain){TOOLCHAIN_NVCC, "nvcc@13.0", .path = (char *)path}, KERNEL,
                  &failures[i]);
  }
}

static void check_memory_limit(const Toolchain *tool) {
  g_autoptr(Build) build = build_new(tool, NULL, NULL, NULL);
  CompileOptions options = BARE;
  options.memory_limit = 40 << 20;
  g_autoptr(Compiled) compiled = expect(COMPILE_HUNG, build, "swell and hang", &options);
  g_assert_cmpstr(compiled->log, ==, "did not finish within 40 MiB\n");
}

// It is a child of the compiler that takes the memory, as under nvcc.
static void test_memory_limit(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *script = "#!/bin/sh\ndd if=/dev/zero bs=60M count=1 | sleep 1000\n";
  const char *path = scratch_write(scratch, "nvcc", script, -1, NULL);
  chmod(path, 0700);
  check_memory_limit(&(Toolchain){TOOLCHAIN_NVCC, "nvcc@13.0", .path = (char *)path});
}

static void test_unfinished_header_trial(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *path = scratch_write(scratch, "nvcc", "#!/bin/sh\nkill -KILL $$\n", -1, NULL);
  chmod(path, 0700);
  const Toolchain tool = {TOOLCHAIN_NVCC, "nvcc@13.0", .path = (char *)path};
  g_assert_null(cuda_headers_warning());
  g_assert_false(cuda_headers_are_usable(&tool, CUDA_HEADERS_ATOMIC));
  g_assert_nonnull(strstr(cuda_headers_warning(), tool.name));

  const char *mark = scratch_write(scratch, "mark", "", -1, NULL);
  g_autofree char *script = g_strdup_printf("#!/bin/sh\nrm '%s'\n", mark);
  chmod(scratch_write(scratch, "nvcc", script, -1, NULL), 0700);
  g_assert_false(cuda_headers_are_usable(&tool, CUDA_HEADERS_ATOMIC));
  g_assert_true(g_file_test(mark, G_FILE_TEST_EXISTS)); // It was not tried again.
}

static void expect_compile_count(const Build *build, const char *source, const char *count) {
  g_autoptr(Compiled) compiled = expect(COMPILE_OK, build, source, &BARE);
  g_assert_true(holds(compiled->ptx, count));
}

static void test_nvrtc_workers(void) {
  static const Failure failures[] = {
      {"crash", COMPILE_CRASHED, "killed by signal 6 (Aborted)", 0},
      {"quit", COMPILE_CRASHED, "exited with status N", 0},
      {"hang", COMPILE_HUNG, "does not finish", 0},
      {"killed", .code = WD_ERROR_MACHINE},
      {"starve", .code = WD_ERROR_MACHINE},
  };
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  Toolchain tool = {TOOLCHAIN_NVRTC, "nvrtc@13.0",
                    .path = (char *)scratch_path(scratch, "mock.so")};
  check_failure(&tool, "", &(Failure){"no library", .code = WD_ERROR_UNTESTED});
  const char *make[] = {"cc", "-shared", "-fPIC", "tests/toolchain/mock_nvrtc.c",
                        "-o", tool.path, NULL};
  g_autoptr(ProcessResult) made = process_run(&(ProcessSpec){.argv = make}, NULL);
  g_assert_true(process_succeeded(made));
  for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
    check_failure(&tool, failures[i].act, &failures[i]);
  check_memory_limit(&tool);

  g_autoptr(Build) plain = build_new(&tool, NULL, NULL, NULL);
  g_autoptr(Build) debug = build_new(&tool, (const char *[]){"-G", NULL}, NULL, NULL);
  expect_compile_count(plain, "fine", "1");
  expect_compile_count(debug, "fine", "1");
  expect_compile_count(plain, "fine", "2");
  expect_compile_count(plain, "worn", "1");
  compile_stop_workers();
  expect_compile_count(plain, "fine", "1");
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_autoptr(Toolchains) found = set = toolchains_discover();
  g_test_add_data_func("/compile/nvrtc", "nvrtc", test_real);
  g_test_add_data_func("/compile/nvrtc-then-ptxas", "nvrtc | ptxas -O1", test_real);
  g_test_add_data_func("/compile/nvcc", "nvcc", test_real);
  g_test_add_data_func("/compile/clang", "clang@all -O2", test_real);
  g_test_add_func("/compile/cache", test_cache);
  g_test_add_func("/compile/clang-with-cuda-headers", test_clang_with_cuda_headers);
  g_test_add_func("/compile/nvcc-with-newer-language", test_nvcc_with_newer_language);
  g_test_add_func("/compile/real-crash", test_real_crash);
  g_test_add_func("/compile/version-is-lowered", test_version_is_lowered);
  g_test_add_data_func("/compile/second-front/nvrtc", "nvrtc --gpu-architecture=compute_100",
                       test_second_front);
  g_test_add_data_func("/compile/second-front/nvcc", "nvcc -arch compute_100 | ptxas",
                       test_second_front);
  g_test_add_func("/compile/second-front/too-new", test_too_new_for_retargeting);
  g_test_add_func("/compile/second-front/lacking", test_old_version_lacks_second_front);
  g_test_add_data_func("/compile/limit/nvrtc", "nvrtc | ptxas", test_each_limit_starts_afresh);
  g_test_add_data_func("/compile/limit/nvcc", "nvcc | ptxas", test_each_limit_starts_afresh);
  g_test_add_data_func("/compile/host-gcc", "host-gcc -fsanitize=address,undefined", test_host);
  g_test_add_data_func("/compile/host-clang", "host-clang -fsanitize=undefined,address", test_host);
  g_test_add_func("/compile/disassemble", test_disassemble);
  g_test_add_func("/compile/program-failures", test_program_failures);
  g_test_add_func("/compile/memory-limit", test_memory_limit);
  g_test_add_func("/compile/unfinished-header-trial", test_unfinished_header_trial);
  g_test_add_func("/compile/nvrtc-workers", test_nvrtc_workers);
  int status = g_test_run();
  compile_stop_workers();
  return status;
}
