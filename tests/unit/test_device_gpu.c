// The GPU device on a real GPU. It needs a driver and no other file.
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "tests/device/kernels_ptx.h"
#include "tests/device/scenarios.h"
#include "tests/unit/children.h"

static bool open_gpu(Fixture *fixture) {
  g_autoptr(GError) error = NULL;
  *fixture = (Fixture){device_open(DEVICE_GPU, 0, &error),
                       {IMAGE_PTX, g_bytes_new_static(KERNELS_PTX, strlen(KERNELS_PTX)), -1, NULL}};
  if (error)
    g_test_skip(error->message);
  return !error;
}

static void test_jit_levels(const Fixture *fixture) {
  const DeviceInfo *info = device_info(fixture->device);
  g_test_message("%s, %s, driver %s", info->name, info->arch, info->driver);
  Fixture at_level = *fixture;
  for (at_level.image.jit_level = 0; at_level.image.jit_level <= 4; at_level.image.jit_level++) {
    g_autoptr(GPtrArray) results = RUN(&at_level, PATIENT, CALL("load_at", 0));
    expect_copy(results, 0);
    g_test_message("level %d: %d registers", at_level.image.jit_level,
                   expect(results, 0, RUN_OK, NULL)->registers);
  }
}

// Some of the 16 registers have served the kernel for other things, and a few cannot be poisoned.
static void test_registers(const Fixture *fixture) {
  g_autoptr(GPtrArray) results = RUN(fixture, PATIENT, CALL("unset", -1), CALL("unset", 0));
  const guint32 *set = words_of(expect(results, 0, RUN_OK, NULL));
  const guint32 *unset = words_of(expect(results, 1, RUN_OK, NULL));
  for (unsigned i = 0; i < THREADS; i++) {
    g_assert_cmpuint(set[i], ==, 0);
    g_assert_cmpuint(unset[i], >=, 6);
  }
}

// Stops the executors, and removes and returns the log of the last.
static char *take_log(Device *device, const char *path) {
  device_rest(device);
  char *log = NULL;
  g_assert_true(g_file_get_contents(path, &log, NULL, NULL));
  scratch_remove_tree(path);
  return log;
}

static void test_memcheck(const Fixture *fixture) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *path = scratch_path(scratch, "log");
  const char *wrapper[] = {"compute-sanitizer",
                           "--report-api-errors",
                           "no",
                           "--padding",
                           "64",
                           "--log-file",
                           path,
                           NULL};
  g_autoptr(GError) error = NULL;
  g_autoptr(Device) device = device_open_under(wrapper, 0, &error);
  g_autofree char *start_log = device ? take_log(device, path) : NULL;
  if (!device || !strstr(start_log, " 0 errors")) {
    g_test_skip(device ? start_log : error->message);
    return;
  }
  const Fixture checked = {device, fixture->image};
  g_autoptr(GPtrArray) good = RUN(&checked, PATIENT, CALL("load_at", 0));
  expect_copy(good, 0);
  g_autofree char *clean_log = take_log(device, path);
  g_assert_nonnull(strstr(clean_log, " 0 errors"));
  g_ptr_array_unref(RUN(&checked, PATIENT, CALL("load_at", 1)));
  g_autofree char *log = take_log(device, path);
  g_test_message("%s", log);
  g_assert_nonnull(strstr(log, "Invalid __global__ read"));
}

// Speed

// A cubin from the ptxas on PATH, or NULL.
static GBytes *assemble(const char *arch) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *cubin = scratch_path(scratch, "kernels.cubin");
  const char *argv[] = {"ptxas", "-arch",
                        arch,    "-o",
                        cubin,   scratch_write(scratch, "kernels.ptx", KERNELS_PTX, -1, NULL),
                        NULL};
  process_result_free(process_run(&(ProcessSpec){.argv = argv}, NULL));
  char *code;
  size_t size;
  return g_file_get_contents(cubin, &code, &size, NULL) ? g_bytes_new_take(code, size) : NULL;
}

static void test_cubin(const Fixture *fixture) {
  g_autoptr(GBytes) cubin = assemble(device_info(fixture->device)->arch);
  if (!cubin) {
    g_test_skip("no ptxas for this GPU is on PATH");
    return;
  }
  const Fixture assembled = {fixture->device, {.kind = IMAGE_CUBIN, .code = cubin}};
  g_autoptr(GPtrArray) results = RUN(&assembled, PATIENT, CALL("load_at", 0));
  expect_copy(results, 0);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  add_scenarios("gpu", open_gpu, true);
  add_rig_test("gpu", "jit-levels", open_gpu, test_jit_levels);
  add_rig_test("gpu", "registers", open_gpu, test_registers);
  add_rig_test("gpu", "memcheck", open_gpu, test_memcheck);
  add_rig_test("gpu", "cubin", open_gpu, test_cubin);
  return g_test_run();
}
