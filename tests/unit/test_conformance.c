// Every operation alone, on boundary and random operands, against each real toolchain. This is what
// shows that the evaluators and the preludes read the operations as the compilers do.
#include "generators/families/family.h"
#include "harness/base/cores.h"
#include "harness/test/generated.h"
#include "tests/unit/children.h"
#include "tests/unit/conformance.h"

#define UNIT 64
// Every kernel here loads and stores in the same way, and checks of pointers are slow to compile.
#define SANITISE_VALUES                                                                            \
  "-fsanitize=undefined,float-cast-overflow -fno-sanitize=null,alignment,pointer-overflow"

typedef struct {
  const char *name, *build;
  DeviceChoice device;
} Row;

// Unoptimised where it runs on the GPU, since optimised code may be wrong: that is what we look
// for.
static const Row rows[] = {
    {"cpu/gcc", "host-gcc -O0 " SANITISE_VALUES, DEVICE_CPU},
    {"cpu/clang", "host-clang -O0", DEVICE_CPU}, // -O1 is too slow to compile.
    {"compiles/nvrtc", "nvrtc | ptxas -O0", DEVICE_CPU},
    {"compiles/clang", "clang -O1 | ptxas -O0", DEVICE_CPU},
    {"compiles/ptx", "ptxas -O0", DEVICE_CPU},
    {"gpu/ptx", "ptxas -O0", DEVICE_GPU},
    {"gpu/nvrtc", "nvrtc | ptxas -O0", DEVICE_GPU},
    {"gpu/nvrtc-debug", "nvrtc -G", DEVICE_GPU},
    {"gpu/nvcc", "nvcc | ptxas -O0", DEVICE_GPU},
    {"gpu/clang", "clang -O0 | ptxas -O0", DEVICE_GPU},
    {"gpu/clang-headers", "clang -O0 --cuda-headers | ptxas -O0", DEVICE_GPU},
    {"gpu/driver", "nvrtc | driver -O0", DEVICE_GPU},
};

typedef struct {
  Runner runner;
  const Build *build;
  unsigned op_count; // It tries so many, from the first.
  _Atomic unsigned passed;
  _Atomic unsigned left_out, lacking_headers; // The first has none that needs headers.
} Run;

// Only an operation that states its needs, or takes a library, may be left out, and only where they
// are not met. The headers write DPX in a PTX that clang has from 17 on.
static bool is_left_out(const Run *run, const Op *op, const Kernel *kernel) {
  const OpNeeds *needs = &op->row->needs;
  if (needs->sm || needs->clang || needs->nvrtc || kernel_needs(kernel).headers ||
      op->row->group == GROUP_REMAINDER)
    return !generated_can_compile(run->runner.arch, run->build, kernel);
  return strstr(run->build->name, "--cuda-headers") && g_str_has_prefix(op->name, "vi") &&
         strtoul(run->build->front.tool->version, NULL, 10) < 17;
}

// How many of the kernels ran, and gave the interpreter's answer.
static unsigned count_right(const Run *run, Generated **unit, unsigned count) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) results = batch_run(&run->runner, unit, count, &run->build, 1, &error);
  g_assert_no_error(error);
  unsigned right = 0;
  for (unsigned i = 0; results && i < count; i++) {
    const Result *result = results->pdata[i];
    if (result->status == STATUS_OK)
      right++;
    else
      g_printerr("%s in %s: %s: %s\n", unit[i]->kernel->family, run->build->name,
                 status_name(result->status), result->detail ? result->detail : "");
  }
  return right;
}

// How many of the kernels are in the PTX of a unit that compiled to the end.
static unsigned count_compiled(const Run *run, Generated **unit, unsigned count) {
  const Kernel *kernels[UNIT];
  for (unsigned i = 0; i < count; i++)
    kernels[i] = unit[i]->kernel;
  const CompileOptions options = {.arch = run->runner.arch, .timeout = run->runner.compile_timeout};
  g_autoptr(GError) error = NULL;
  g_autoptr(Compiled) front = generated_compile_trees(kernels, count, run->build, &options, &error);
  g_autoptr(Compiled) compiled = front ? compile_finish(run->build, front, &options, &error) : NULL;
  g_assert_no_error(error);
  if (!compiled)
    return 0;
  if (compiled->status != COMPILE_OK) {
    g_printerr("%s and after in %s:\n%s\n", kernels[0]->family, run->build->name, compiled->log);
    return 0;
  }
  g_autofree char *ptx = compiled_ptx_text(compiled);
  unsigned found = 0;
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *name = print_kernel_name(i, count);
    g_autofree char *entry = g_strdup_printf(".entry %s(", name);
    found += strstr(ptx, entry) != NULL;
  }
  return found;
}

// Constants matter only to what a compiler for the GPU makes of them, and to the lowering.
static Conformance extent_for(const Run *run) {
  if (!build_has_front(run->build))
    return CONFORM_STYLES;
  if (runner_has_gpu(&run->runner) || runner_interprets(&run->runner))
    return CONFORM_CONSTANTS;
  return CONFORM_INPUTS;
}

// The rich types have no lowering to PTX.
static unsigned count_ops(const Build *build) {
  unsigned count = op_count();
  while (!build_has_front(build) && op_at(count - 1)->row->group == GROUP_RICH)
    count--;
  return count;
}

static void try_unit(void *after_first, void *data) {
  Run *run = data;
  unsigned first = GPOINTER_TO_UINT(after_first) - 1;
  g_autoptr(GPtrArray) unit = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  for (unsigned i = first; i < MIN(first + UNIT, run->op_count); i++) {
    g_autoptr(Generated) one = family_conformance(op_at(i), 1, extent_for(run));
    g_assert_nonnull(one);
    if (!is_left_out(run, op_at(i), one->kernel))
      g_ptr_array_add(unit, g_steal_pointer(&one));
    else if (kernel_needs(one->kernel).headers)
      run->lacking_headers++;
    else
      run->left_out++;
  }
  if (!unit->len)
    return;
  if (runner_can_run(&run->runner, run->build))
    run->passed += count_right(run, (Generated **)unit->pdata, unit->len);
  else
    run->passed += count_compiled(run, (Generated **)unit->pdata, unit->len);
}

static void test_build(const void *data) {
  const Row *row = data;
  g_auto(ConformanceSetup) setup = {0};
  if (!conformance_open(&setup, row->device, row->build))
    return;
  Build *build = setup.build;
  Run run = {setup.runner, build, .op_count = count_ops(build)};
  GThreadPool *pool = g_thread_pool_new(try_unit, &run, (int)cores_count(), FALSE, NULL);
  for (unsigned first = 0; first < run.op_count; first += UNIT)
    g_thread_pool_push(pool, GUINT_TO_POINTER(first + 1), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  compile_stop_workers();
  g_test_message("%u of %u operations conform in %s", run.passed, run.op_count, build->name);
  g_assert_cmpuint(run.passed + run.left_out + run.lacking_headers, ==, run.op_count);
  g_test_message("%u lack headers, and %u something else", run.lacking_headers, run.left_out);
  g_assert_cmpuint(run.left_out, <, run.op_count / 10);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  // Any other build, to compile only: CONFORMANCE_BUILD='clang@14 -O2' with -p /conformance/other.
  // With CONFORMANCE_INTERPRET set too, it runs on the PTX interpreter.
  Row other = {"other", g_getenv("CONFORMANCE_BUILD"), DEVICE_CPU};
  if (g_getenv("CONFORMANCE_INTERPRET"))
    other.device = DEVICE_PTX;
  if (other.build)
    g_test_add_data_func("/conformance/other", &other, test_build);
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autofree char *path = g_strconcat("/conformance/", rows[i].name, NULL);
    g_test_add_data_func(path, &rows[i], test_build);
  }
  return g_test_run();
}
