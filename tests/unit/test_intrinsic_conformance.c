// The intrinsics for atomics and asynchronous copies, against each real toolchain. An atomic access
// has a kernel to itself, with its row's name. The other rows need each other, so they are tried in
// kernels of their families. A GPU gets all of these, and another device a sample.
#include "generators/families/gen.h"
#include "generators/lang/atomic.h"
#include "harness/base/cores.h"
#include "harness/test/generated.h"
#include "tests/unit/children.h"
#include "tests/unit/conformance.h"

#define UNIT 32
#define THREADS 64
#define SEEDS 120
#define MORE_SEEDS 600 // Those that bring another row.
#define SAMPLE_STRIDE 19

typedef struct {
  const char *name, *build;
  DeviceChoice device;
} Row;

static const Row rows[] = {
    {"cpu/gcc", "host-gcc -O0 -fsanitize=undefined", DEVICE_CPU},
    {"interpreter/ptx", "ptxas -O0", DEVICE_PTX},
    {"interpreter/nvrtc", "nvrtc | ptxas -O0", DEVICE_PTX},
    {"interpreter/clang", "clang -O1 | ptxas -O0", DEVICE_PTX},
    {"gpu/ptx", "ptxas -O0", DEVICE_GPU},
    {"gpu/nvrtc", "nvrtc | ptxas -O0", DEVICE_GPU},
    {"gpu/nvrtc-debug", "nvrtc -G", DEVICE_GPU},
    {"gpu/clang", "clang -O0 | ptxas -O0", DEVICE_GPU},
};

// Kernels

static Value draw_whole(Gen *g, Type type) {
  if (type_is_float(type))
    return type_from_int(type, gen_below(g, 100));
  if (gen_chance(g, 0.5)) // So that comparisons succeed.
    return gen_below(g, 2);
  return gen_constant(g, type);
}

// An array of two elements for each thread, with values.
static unsigned add_array(Gen *g, const Slot *slot) {
  unsigned ref = gen_array(g, STORAGE_OUTPUT, slot->type, 2 * THREADS);
  for (unsigned i = 0; i < 2 * THREADS; i++)
    g->kernel->storage[ref].data[i] = draw_whole(g, slot->type);
  if (slot->kind != SLOT_SHARED)
    return ref;
  unsigned shared = kernel_add_storage(g->kernel, STORAGE_SHARED, slot->type, 2 * THREADS);
  Node *own = GEN_FORM(g, TYPE_U32, "(mul a 2)", gen_thread(g));
  gen_store(g, shared, own, gen_load(g, ref, node_copy(g->kernel, own)));
  gen_barrier(g);
  return shared;
}

// Applies the row with each order. If it has no result and stores nothing, threads contend.
static Generated *apply_alone(const Intrinsic *intrinsic) {
  Gen gen, *g = &gen;
  gen_begin(g, intrinsic->row.name, 1, NULL);
  g->kernel->block[0] = THREADS;
  bool contends = !intrinsic->result_count && intrinsic->row.variant[1] != FORM_STORE;
  const char *index = contends ? "(and a 6)" : "(mul a 2)";
  unsigned arrays[8] = {0};
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    if (intrinsic->operands[i].kind >= SLOT_SHARED)
      arrays[i] = add_array(g, &intrinsic->operands[i]);
  for (unsigned round = 0; round < ATOMIC_ORDERS; round++) {
    Node *operands[8];
    for (unsigned i = 0; i < intrinsic->operand_count; i++) {
      const Slot *slot = &intrinsic->operands[i];
      if (slot->kind == SLOT_VALUE)
        operands[i] = gen_input(g, slot->type, draw_whole);
      else if (slot->kind == SLOT_CHOICE)
        operands[i] = gen_unsigned(g, round % g_bit_storage(slot->allowed));
      else
        operands[i] =
            intrinsic_element(g->kernel, arrays[i], GEN_FORM(g, TYPE_U32, index, gen_thread(g)));
    }
    gen_intrinsic(g, intrinsic, operands);
  }
  gen_barrier(g);
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    if (intrinsic->operands[i].kind == SLOT_SHARED)
      gen_output(g, gen_load(g, arrays[i], GEN_FORM(g, TYPE_U32, "(mul a 2)", gen_thread(g))));
  gen_finish(g);
  Kernel *kernel = gen_end(g);
  kernel_prune(kernel);
  return generated_new(kernel);
}

// Adds the names of the kernel's intrinsics to the set. Returns whether it grew.
static bool add_names(GHashTable *names, const Kernel *kernel) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  bool grew = false;
  for (unsigned i = 0; i < nodes->len; i++)
    if (intrinsic_of(nodes->pdata[i]))
      grew |= g_hash_table_add(names, (char *)intrinsic_of(nodes->pdata[i])->row.name);
  return grew;
}

static bool is_atomic(const Intrinsic *intrinsic) {
  return g_str_has_prefix(intrinsic->row.label, "atomic-");
}

static GPtrArray *make_kernels(bool all) {
  GPtrArray *kernels = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  for (unsigned i = 0; i < intrinsic_count(); i++) {
    const Intrinsic *intrinsic = intrinsic_at(i);
    bool is_fence = g_str_equal(intrinsic->row.label, "fence");
    if (!is_fence && !(is_atomic(intrinsic) && (all || i % SAMPLE_STRIDE == 0)))
      continue;
    Generated *one = apply_alone(intrinsic);
    if (!one)
      g_error("the interpreter refuses %s", intrinsic->row.name);
    g_ptr_array_add(kernels, one);
  }
  const FamilySettings settings = {(const char *const[]){"async", NULL}, 1, 1, true, true, false};
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  for (unsigned seed = 0; seed < (all ? MORE_SEEDS : SEEDS / 8); seed++) {
    g_autoptr(Generated) one = family_generate(seed, &settings);
    g_snprintf(one->kernel->family, sizeof one->kernel->family, "async, seed %u", seed);
    if (add_names(names, one->kernel) || (all && seed < SEEDS))
      g_ptr_array_add(kernels, g_steal_pointer(&one));
  }
  return kernels;
}

static const GPtrArray *kernels_for(bool all) {
  static GPtrArray *made[2];
  if (!made[all])
    made[all] = make_kernels(all);
  return made[all];
}

static void test_every_row_is_tried(void) {
  static const char *const labels[] = {
      "fence", "cp.async", "cp.async.bulk", "mbarrier", "named-barrier", "cluster", NULL};
  const GPtrArray *kernels = kernels_for(true);
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < kernels->len; i++)
    add_names(names, ((const Generated *)kernels->pdata[i])->kernel);
  for (unsigned i = 0; i < intrinsic_count(); i++) {
    const Intrinsic *intrinsic = intrinsic_at(i);
    bool is_ours = is_atomic(intrinsic) || g_strv_contains(labels, intrinsic->row.label);
    if (is_ours && !g_hash_table_contains(names, intrinsic->row.name))
      g_test_fail_printf("no kernel has %s", intrinsic->row.name);
  }
}

// Running them

typedef struct {
  Runner runner;
  const Build *build;
  GPtrArray *kernels; // Those that the build takes.
  _Atomic unsigned passed, crashed;
} Run;

static void report(const Run *run, const Kernel *kernel, const Result *result) {
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  add_names(names, kernel);
  g_autofree char **list = (char **)g_hash_table_get_keys_as_array(names, NULL);
  g_autofree char *joined = g_strjoinv(" ", list);
  g_printerr("%s (%s) in %s: %s: %s\n", kernel->family, joined, run->build->name,
             status_name(result->status), result->detail ? result->detail : "");
}

static void try_unit(void *after_first, void *data) {
  Run *run = data;
  unsigned first = GPOINTER_TO_UINT(after_first) - 1, count = MIN(UNIT, run->kernels->len - first);
  Generated **unit = (Generated **)run->kernels->pdata + first;
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) results = batch_run(&run->runner, unit, count, &run->build, 1, &error);
  g_assert_no_error(error);
  for (unsigned i = 0; results && i < count; i++) {
    const Result *result = results->pdata[i];
    bool may_lack =
        !device_info(run->runner.device)->gpu && kernel_cluster_blocks(unit[i]->kernel) > 1;
    if (result->status == STATUS_OK || (may_lack && !status_fails(result->status)))
      run->passed++;
    else
      report(run, unit[i]->kernel, result);
    run->crashed += result->status == STATUS_COMPILER_CRASH;
  }
}

static void test_build(const void *data) {
  const Row *row = data;
  g_auto(ConformanceSetup) setup = {0};
  if (!conformance_open(&setup, row->device, row->build))
    return;
  Build *build = setup.build;
  bool on_gpu = device_info(setup.device)->gpu;
  const GPtrArray *kernels = kernels_for(on_gpu || g_getenv("CONFORMANCE_BUILD"));
  g_autoptr(GPtrArray) taken = g_ptr_array_new();
  for (unsigned i = 0; i < kernels->len; i++)
    if (generated_can_compile(setup.runner.arch, build,
                              ((const Generated *)kernels->pdata[i])->kernel))
      g_ptr_array_add(taken, kernels->pdata[i]);
  Run run = {setup.runner, build, .kernels = taken};
  GThreadPool *pool = g_thread_pool_new(try_unit, &run, (int)cores_count(), FALSE, NULL);
  for (unsigned first = 0; first < taken->len; first += UNIT)
    g_thread_pool_push(pool, GUINT_TO_POINTER(first + 1), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  compile_stop_workers();
  g_test_message("%u of %u kernels conform in %s", run.passed, kernels->len, build->name);
  g_assert_cmpuint(run.passed + run.crashed, ==, taken->len);
  // Under -G, NVIDIA's compilers crash on the kernel of shared.compare.exch.u16.
  g_assert_cmpuint(run.crashed, <=, strstr(build->name, " -G") ? 1 : 0);
  g_assert_cmpuint(taken->len, >, kernels->len / 2);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/intrinsics/every-row-is-tried", test_every_row_is_tried);
  // All kernels in any other build, with no GPU: CONFORMANCE_BUILD='clang@22 -O2' with
  // -p /intrinsics/other.
  Row other = {"other", g_getenv("CONFORMANCE_BUILD"), DEVICE_PTX};
  if (other.build && g_str_has_prefix(other.build, "host-"))
    other.device = DEVICE_CPU;
  if (other.build)
    g_test_add_data_func("/intrinsics/other", &other, test_build);
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autofree char *path = g_strconcat("/intrinsics/", rows[i].name, NULL);
    g_test_add_data_func(path, &rows[i], test_build);
  }
  return g_test_run();
}
