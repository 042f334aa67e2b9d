// The CPU device, and the GPU device over a mock driver. Run it from the root of the source tree.
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "tests/device/kernels_ptx.h"
#include "tests/device/scenarios.h"
#include "tests/unit/children.h"

static Scratch *scratch;

static char *output_of(const char *const *argv) {
  g_autoptr(ProcessResult) result = process_run(&(ProcessSpec){.argv = argv}, NULL);
  g_assert_nonnull(result);
  g_assert_cmpstr(result->err, ==, "");
  g_assert_true(process_succeeded(result));
  return g_strchomp(g_strdup(result->out));
}

// Builds kernels.c with one more argument, the first time that `name` is asked for.
static GBytes *shared_object(const char *name, const char *extra) {
  const char *path = scratch_path(scratch, name);
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    g_free(output_of((const char *[]){"gcc", "-shared", "-fPIC", "-I.", "tests/device/kernels.c",
                                      extra, "-o", path, NULL}));
  char *code;
  size_t size;
  g_assert_true(g_file_get_contents(path, &code, &size, NULL));
  return g_bytes_new_take(code, size);
}

static bool open_cpu(Fixture *fixture) {
  *fixture = (Fixture){device_open(DEVICE_CPU, 0, NULL),
                       {.kind = IMAGE_HOST, .code = shared_object("plain.so", "-O1")}};
  return true;
}

static bool open_mock(Fixture *fixture) {
  g_bytes_unref(shared_object("libcuda.so.1", "tests/device/mock_cuda.c"));
  g_autoptr(GError) error = NULL;
  *fixture =
      (Fixture){device_open(DEVICE_GPU, 1, &error),
                {IMAGE_CUBIN, g_bytes_new_static(KERNELS_PTX, strlen(KERNELS_PTX)), -1, NULL}};
  g_assert_no_error(error);
  return true;
}

static void expect_error(const Fixture *fixture, const char *kernel, int code, const char *words) {
  g_autoptr(GError) error = NULL;
  g_assert_null(device_run(fixture->device, &fixture->image, (Launch[]){CALL(kernel, 0)}, 1,
                           &PATIENT, &error));
  g_assert_error(error, WD_ERROR, code);
  g_assert_nonnull(strstr(error->message, words));
}

static void test_sanitizers(const Fixture *fixture) {
  g_autoptr(GBytes) code = shared_object("checked.so", "-fsanitize=address,undefined");
  g_autofree char *runtime =
      output_of((const char *[]){"gcc", "-print-file-name=libasan.so", NULL});
  Fixture checked = {fixture->device, {IMAGE_HOST, code, -1, g_intern_string(runtime)}};
  g_autoptr(GPtrArray) results =
      RUN(&checked, PATIENT, CALL("overflow", G_MAXINT), CALL("load_at", 0), CALL("off_stack", 4));
  expect(results, 0, RUN_FAULT, "runtime error: signed integer overflow*");
  expect_copy(results, 1);
  expect(results, 2, RUN_FAULT, "AddressSanitizer: stack-buffer-overflow*");
}

static void test_endless_printing(const Fixture *fixture) {
  g_autoptr(GPtrArray) results = RUN(fixture, PATIENT, CALL("flood", 0));
  expect(results, 0, RUN_HUNG, "printed more than 64 MiB");
}

static void test_killed(const Fixture *fixture) {
  expect_error(fixture, "killed", WD_ERROR_MACHINE, "out of memory?");
}

static void test_interrupt(const Fixture *fixture) {
  if (!g_test_subprocess()) {
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_passed();
    return;
  }
  process_interrupt();
  expect_error(fixture, "spin", WD_ERROR_INTERRUPTED, "interrupted");
}

static void test_opening(const Fixture *fixture) {
  const DeviceInfo *info = device_info(fixture->device);
  g_autofree char *all =
      g_strdup_printf("%d, %s, %s, %s", info->gpu_count, info->name, info->arch, info->driver);
  g_assert_cmpstr(all, ==, "2, Mock 1, sm_86, unknown (CUDA 12.4)");

  g_autoptr(GError) error = NULL;
  g_assert_null(device_open(DEVICE_AUTO, 2, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_INPUT);
  g_clear_error(&error);
  g_setenv("MOCK_CUDA_FAIL", "cuInit 100", TRUE);
  g_assert_null(device_open(DEVICE_AUTO, 0, &error));
  g_assert_error(error, WD_ERROR, WD_ERROR_MACHINE);
  g_assert_nonnull(strstr(error->message, "(100)"));
  g_unsetenv("MOCK_CUDA_FAIL");
}

static void test_machine_trouble(const Fixture *fixture) {
  static const char *const troubles[][2] = {
      {"cuMemCreate 2", "(2)"},          {"cuModuleLoadDataEx 2", "(2)"},
      {"cuCtxSynchronize 214", "(214)"}, {"cuCtxSynchronize 999", "(999)"},
      {"cuInit 100", "(100)"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++) {
    device_rest(fixture->device);
    g_setenv("MOCK_CUDA_FAIL", troubles[i][0], TRUE);
    expect_error(fixture, "load_at", WD_ERROR_MACHINE, troubles[i][1]);
  }
  g_unsetenv("MOCK_CUDA_FAIL");
  copy_often((void *)fixture);
}

static GPtrArray *run_ptx(const Fixture *fixture, const char *text, int level,
                          double load_timeout) {
  g_autoptr(GBytes) code = g_bytes_new_static(text, strlen(text));
  return RUN((&(Fixture){fixture->device, {IMAGE_PTX, code, level, NULL}}),
             ((RunOptions){.load_timeout = load_timeout}), CALL("load_at", 0));
}

static void test_jit(const Fixture *fixture) {
  g_autoptr(GPtrArray) level_1 = run_ptx(fixture, KERNELS_PTX, 1, 0);
  g_assert_cmpint(expect(level_1, 0, RUN_OK, NULL)->registers, ==, 11);
  g_autoptr(GPtrArray) by_default = run_ptx(fixture, KERNELS_PTX, -1, 0);
  g_assert_cmpint(expect(by_default, 0, RUN_OK, NULL)->registers, ==, 14);
  g_autoptr(GPtrArray) refused = run_ptx(fixture, "junk", -1, 0);
  expect(refused, 0, RUN_NOT_LOADED, "* (218)\nMissing .version directive");
  g_autoptr(GPtrArray) crashed = run_ptx(fixture, "crash-jit", -1, 0);
  expect(crashed, 0, RUN_JIT_FAILED, "killed by signal 6 *");
  g_autoptr(GPtrArray) hung = run_ptx(fixture, "hang-jit", -1, 0.05);
  expect(hung, 0, RUN_JIT_FAILED, "did not finish in 0.05 s");
  g_assert_cmpfloat(device_jit_seconds(fixture->device), >, 0);
}

static void test_held_up(const Fixture *fixture) {
  scratch_write(scratch, "held-up", "", 0, NULL);
  g_autoptr(GPtrArray) results =
      RUN(fixture, ((RunOptions){.timeout = 0.05}), CALL("held_up", 0), CALL("load_at", 0));
  g_assert_false(g_file_test(g_getenv("HELD_UP_FILE"), G_FILE_TEST_EXISTS));
  expect_copy(results, 0);
  expect_copy(results, 1);
  scratch_write(scratch, "held-up", "", 0, NULL);
  const RunOptions hasty = {.timeout = 0.05, .trouble = TROUBLE_WANTED};
  g_autoptr(GPtrArray) undoubted = RUN(fixture, hasty, CALL("held_up", 0));
  expect(undoubted, 0, RUN_HUNG, NULL);
}

static void test_likely_fault_spares_the_executor(const Fixture *fixture) {
  const RunOptions wary = {.timeout = 30, .trouble = TROUBLE_LIKELY};
  g_autoptr(GPtrArray) faulted = RUN(fixture, wary, CALL("stop", 0));
  expect(faulted, 0, RUN_FAULT, NULL);
  g_setenv("MOCK_CUDA_FAIL", "cuInit 999", TRUE); // No other executor can start.
  g_autoptr(GPtrArray) results = RUN(fixture, PATIENT, CALL("load_at", 0));
  g_unsetenv("MOCK_CUDA_FAIL");
  expect_copy(results, 0);
}

static void *fault_often(void *fixture) {
  for (int i = 0; i < 3; i++) {
    g_autoptr(GPtrArray) results =
        RUN(fixture, PATIENT, CALL("load_at", 0), CALL("stop", 0), CALL("load_at", 0));
    expect_copy(results, 0);
    expect(results, 1, RUN_FAULT, NULL);
    expect_copy(results, 2);
  }
  return NULL;
}

static void test_faults_in_threads(const Fixture *fixture) { in_threads(6, fault_often, fixture); }

static void test_exclusive(const Fixture *fixture) {
  device_rest(fixture->device);
  g_setenv("MOCK_CUDA_EXCLUSIVE", scratch_write(scratch, "lock", "", 0, NULL), TRUE);
  copy_often((void *)fixture);
  test_faults_in_threads(fixture);
  Fixture jit = *fixture;
  jit.image.kind = IMAGE_PTX;
  scenario_threads(&jit);
  g_unsetenv("MOCK_CUDA_EXCLUSIVE");
}

static void test_wrapper(const Fixture *fixture) {
  const char *path = scratch_path(scratch, "wrapper.log");
  const char *wrapper[] = {"sh", "-c", "\"$@\"; echo \"$3 ended with $?\" | tee -a \"$0\"", path,
                           NULL};
  g_autoptr(Device) device = device_open_under(wrapper, 0, NULL);
  g_autoptr(GPtrArray) results = RUN((&(Fixture){device, fixture->image}), PATIENT, CALL("stop", 0),
                                     CALL("load_at", 0), CALL("skip_one", 0));
  expect(results, 0, RUN_FAULT, NULL);
  expect_copy(results, 1);
  g_assert_cmphex(words_of(expect(results, 2, RUN_OK, NULL))[0], ==, 0); // Not poisoned.
  device_rest(device);
  g_autofree char *log = NULL;
  g_assert_true(g_file_get_contents(path, &log, NULL, NULL));
  g_assert_cmpstr(log, ==, "gpu-plain ended with 0\ngpu-plain ended with 0\n");

  g_setenv("MOCK_CUDA_FAIL", "cuCtxSynchronize 999", TRUE);
  g_autoptr(GPtrArray) ended =
      RUN((&(Fixture){device, fixture->image}), PATIENT, CALL("load_at", 0));
  expect(ended, 0, RUN_FAULT, "* (999)\ngpu-plain ended with 0");
  g_unsetenv("MOCK_CUDA_FAIL");
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_autoptr(Scratch) folder = scratch = scratch_new(NULL);
  g_setenv("LD_LIBRARY_PATH", scratch_directory(scratch), TRUE);
  g_setenv("HELD_UP_FILE", scratch_path(scratch, "held-up"), TRUE);
  add_scenarios("cpu", open_cpu, false);
  add_rig_test("cpu", "sanitizers", open_cpu, test_sanitizers);
  add_rig_test("cpu", "endless-printing", open_cpu, test_endless_printing);
  add_rig_test("cpu", "killed", open_cpu, test_killed);
  add_rig_test("cpu", "interrupt", open_cpu, test_interrupt);
  add_scenarios("mock", open_mock, true);
  add_rig_test("mock", "opening", open_mock, test_opening);
  add_rig_test("mock", "machine-trouble", open_mock, test_machine_trouble);
  add_rig_test("mock", "jit", open_mock, test_jit);
  add_rig_test("mock", "held-up", open_mock, test_held_up);
  add_rig_test("mock", "likely-fault", open_mock, test_likely_fault_spares_the_executor);
  add_rig_test("mock", "faults-in-threads", open_mock, test_faults_in_threads);
  add_rig_test("mock", "exclusive", open_mock, test_exclusive);
  add_rig_test("mock", "wrapper", open_mock, test_wrapper);
  return g_test_run();
}
