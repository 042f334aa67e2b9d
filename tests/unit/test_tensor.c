// The tensor family: what its interpreter refuses, and its answers against the PTX interpreter's
// and the GPU's. TENSOR_KERNELS says how many kernels each build gets.
#include "generators/families/family.h"
#include "generators/lang/tensor.h"
#include "generators/lang/text.h"
#include "harness/base/cores.h"
#include "harness/test/generated.h"
#include "tests/unit/children.h"

enum {
  UNIT = 6,
  SHOWN = 5,
  KERNELS_ON_GPU = 480,
  RIGHT_FOR_ONE_WRONG = 400,
  KERNELS_ELSE = 12,
  SEEDS_TO_SEARCH = 200
};

static Generated *generate(uint64_t seed) {
  const FamilySettings settings = {(const char *[]){"tensor", NULL}, .narrow = true, .wide = true,
                                   .floats = true};
  return family_generate(seed, &settings);
}

// Sums

// Each element is 8 × a × b + c, from pairs of f16 and an f32. NULL if the kernel is refused.
static Generated *product_of(const char *a, const char *b, const char *c) {
  g_autofree char *text = g_strdup_printf(
      "warpdiff-kernel 5 tensor 1 1 1 32 1 1\noutput f32 1 32\n"
      "(program (block (assign 0 (const f32 %s)) (intrinsic mma.m16n8k8.f32.f16.f16.f32 "
      "(const u32 %s) (const u32 %s) (const u32 %s) (var f32 0) (var f32 0) (var f32 0) (var f32 "
      "0) "
      "(assign 1 (result f32)) (assign 2 (result f32)) (assign 3 (result f32)) "
      "(assign 4 (result f32))) (store 0 0 (builtin u32 0) (var f32 1))))\n",
      c, a, a, b);
  const char *problem = NULL;
  Kernel *kernel = text_read(text, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return generated_new(kernel);
}

static void test_sums(void) {
  g_autoptr(Generated) plain = product_of("40004000", "42004200", "3f800000");
  g_assert_cmphex(plain->answer->outputs[0][0], ==, 0x42440000); // 49
  g_autoptr(Generated) cancelled = product_of("4000c000", "42004200", "80000000");
  g_assert_cmphex(cancelled->answer->outputs[0][0], ==, 0);
  g_assert_null(product_of("80008000", "42004200", "80000000")); // All terms are -0.
  g_assert_null(product_of("38003800", "42004200", "0"));        // A half.
  g_assert_null(product_of("10001", "42004200", "0"));           // Subnormal.
  g_assert_null(product_of("7c007c00", "42004200", "0"));        // Infinite.
  g_assert_null(product_of("6400e400", "64006400", "3f800000")); // 2^20 - 2^20 + ... + 1
}

// Rules

static bool is_named(const Node *node, const char *prefix) {
  return intrinsic_of(node) && g_str_has_prefix(intrinsic_of(node)->row.name, prefix);
}

// The first statement of the body that is so named, or -1.
static int find_statement(const Kernel *kernel, const char *prefix) {
  const Node *body = kernel_body(kernel);
  for (unsigned i = 0; i < body->count; i++)
    if (is_named(body->kids[i], prefix))
      return (int)i;
  return -1;
}

// A well-defined kernel whose body has such a statement, and its place.
static Kernel *kernel_with(const char *prefix, unsigned *place) {
  for (uint64_t seed = 0; seed < SEEDS_TO_SEARCH; seed++) {
    g_autoptr(Generated) generated = generate(seed);
    int found = find_statement(generated->kernel, prefix);
    *place = (unsigned)found;
    if (found >= 0)
      return kernel_copy(generated->kernel);
  }
  g_error("no kernel has %s", prefix);
}

// Takes the kernel.
static void expect_refused(Kernel *kernel) {
  g_assert_cmpstr(kernel_check(kernel), ==, NULL);
  g_autoptr(Generated) generated = generated_new(kernel);
  g_assert_null(generated);
}

static void remove_named(Node *node, const char *prefix) {
  for (unsigned i = node->count; i-- > 0;) {
    if (is_named(node->kids[i], prefix))
      node_remove(node, i);
    else
      remove_named(node->kids[i], prefix);
  }
}

static void test_pipelines(void) {
  static const char *const needed[] = {"wgmma.fence", "wgmma.commit", "wgmma.wait", "wgmma.proxy"};
  unsigned place;
  g_autoptr(Kernel) kernel = kernel_with("wgmma.async", &place);
  g_assert_false(intrinsic_can_print(kernel, DIALECT_NVIDIA));
  g_assert_cmpstr(generated_arch(kernel, "sm_90"), ==, "sm_90a");
  g_assert_cmpstr(generated_arch(kernel, "sm_100"), ==, "sm_100");
  for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
    Kernel *lacking = kernel_copy(kernel);
    remove_named(lacking->program, needed[i]);
    expect_refused(lacking);
  }
  Kernel *unpublished = kernel_copy(kernel);
  node_remove(kernel_body(unpublished), (unsigned)find_statement(kernel, "wgmma.proxy") + 1);
  expect_refused(unpublished);
  Kernel *meddling = kernel_copy(kernel);
  Node *sum = kernel_body(meddling)->kids[place]->kids[0];
  Node *zero = node_const(meddling, sum->type, 0);
  node_insert(meddling, kernel_body(meddling), place + 1,
              node_with(meddling, NODE_ASSIGN, TYPE_VOID, sum->ref, zero, NULL));
  expect_refused(meddling);
}

static void test_fragments(void) {
  unsigned place;
  g_autoptr(Kernel) kernel = kernel_with("wmma.store", &place);
  Kernel *swapped = kernel_copy(kernel);
  Node **registers = kernel_body(swapped)->kids[place]->kids;
  Node *first = registers[0];
  registers[0] = registers[1];
  registers[1] = first;
  expect_refused(swapped);
  Kernel *reading = kernel_copy(kernel);
  Node *read = node_copy(reading, kernel_body(reading)->kids[place]->kids[0]);
  node_insert(reading, kernel_body(reading), place,
              node_with(reading, NODE_ASSIGN, TYPE_VOID, reading->variable_count++, read, NULL));
  expect_refused(reading);
}

// nvcc reads a linked build's source for the host too, and has no -dlto for sm_90a.
static void test_linked(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(Build) linked = build_parse_one(set, "nvcc -rdc=true", &error);
  if (!linked) {
    g_test_skip(error->message);
    return;
  }
  unsigned place;
  g_autoptr(Generated) wmma = generated_new(kernel_with("wmma.store", &place));
  const Runner runner = {set, NULL, RUNNER_DEFAULT_ARCH, .compile_timeout = 300};
  g_autoptr(Result) result = generated_try(wmma, linked, &runner, &error);
  g_assert_no_error(error);
  g_assert_cmpint(result->status, ==, STATUS_NOT_RUN);
  g_autoptr(Kernel) wgmma = kernel_with("wgmma.m64", &place);
  g_autoptr(Build) optimising = build_parse_one(set, "nvcc -rdc=true -dlto", NULL);
  g_assert_true(generated_can_compile(runner.arch, linked, wgmma));
  g_assert_false(generated_can_compile(runner.arch, optimising, wgmma));
}

// compute_100 has no wgmma, and nvcc says so, though the PTX would be retargeted to sm_90a.
static void test_second_front_end(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(Build) second = build_parse_one(set, "nvcc -arch=compute_100 | ptxas", &error);
  if (!second) {
    g_test_skip(error->message);
    return;
  }
  unsigned place;
  g_autoptr(Kernel) wmma = kernel_with("wmma.store", &place);
  g_autoptr(Kernel) wgmma = kernel_with("wgmma.m64", &place);
  g_assert_true(generated_can_compile(RUNNER_DEFAULT_ARCH, second, wmma));
  g_assert_false(generated_can_compile(RUNNER_DEFAULT_ARCH, second, wgmma));
}

// Running

typedef struct {
  const char *name;
  DeviceChoice device;
  const char *builds[4];
} Setting;

// Unoptimised where it runs on the GPU, since optimised code may be wrong.
static const Setting settings[] = {
    {"ptx", DEVICE_PTX, {"ptxas -O0"}},
    {"nvrtc", DEVICE_PTX, {"nvrtc | ptxas -O0", "nvrtc | ptxas -O3 --maxrregcount=24"}},
    {"clang", DEVICE_PTX, {"clang -O1 | ptxas -O0"}},
    {"gpu", DEVICE_GPU, {"ptxas -O0", "nvrtc | ptxas -O0"}},
};

typedef struct {
  unsigned right, wrong;
} Score;

typedef struct {
  Runner runner;
  GPtrArray *builds;
  unsigned kernels;
  GMutex lock;
  Score total;
  GTree *scores; // By each trait of a kernel, so that a misread layout stands out.
} Run;

static void add_descriptor_traits(GHashTable *traits, const Node *product) {
  static const char *const swizzles[] = {"none", "128", "64", "32"};
  for (unsigned i = 0; i < product->count; i++) {
    if (product->kids[i]->kind != NODE_ELEMENT || product->kids[i + 2]->kind != NODE_CONST)
      continue;
    g_hash_table_add(traits, g_strdup_printf("wgmma swizzle %s%s",
                                             swizzles[product->kids[i + 2]->value >> 30],
                                             product->kids[i + 3]->value ? ", transposed" : ""));
  }
}

// Such as "wgmma m64n8k16" and "wgmma bf16".
static GHashTable *traits_of(const Kernel *kernel) {
  GHashTable *traits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (unsigned i = 0; i < nodes->len; i++) {
    const Intrinsic *intrinsic = intrinsic_of(nodes->pdata[i]);
    if (!intrinsic)
      continue;
    g_auto(GStrv) words = g_strsplit(intrinsic->row.name, ".", -1);
    for (char **word = words; *word; word++)
      g_hash_table_add(traits, g_strdup_printf("%s %s", words[0], *word));
    if (g_str_equal(intrinsic->row.label, "wgmma"))
      add_descriptor_traits(traits, nodes->pdata[i]);
  }
  return traits;
}

static void count(Score *score, bool is_right) {
  score->right += is_right;
  score->wrong += !is_right;
}

static void note(Run *run, const Kernel *kernel, uint64_t seed, const Build *build,
                 const Result *result) {
  bool is_right = result->status == STATUS_OK;
  g_autoptr(GHashTable) traits = traits_of(kernel);
  g_autofree char **names = (char **)g_hash_table_get_keys_as_array(traits, NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
  count(&run->total, is_right);
  for (char **name = names; *name; name++) {
    if (!g_tree_lookup(run->scores, *name))
      g_tree_insert(run->scores, g_strdup(*name), g_new0(Score, 1));
    count(g_tree_lookup(run->scores, *name), is_right);
  }
  if (!is_right && run->total.wrong <= SHOWN)
    g_printerr("gen --family tensor --seed %" G_GUINT64_FORMAT " in %s: %s: %s\n", seed,
               build->name, status_name(result->status), result->detail ? result->detail : "");
}

static bool is_left_out(const Run *run, const Build *build, const Kernel *kernel,
                        const Result *result) {
  if (!generated_can_compile(run->runner.arch, build, kernel))
    return true;
  bool interpreter_lacks = runner_interprets(&run->runner) && kernel_needs(kernel).specific;
  return interpreter_lacks && !status_fails(result->status);
}

static void try_unit(void *after_first, void *data) {
  Run *run = data;
  unsigned first = GPOINTER_TO_UINT(after_first) - 1;
  g_autoptr(GPtrArray) unit = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  for (unsigned seed = first; seed < MIN(first + UNIT, run->kernels); seed++)
    g_ptr_array_add(unit, generate(seed));
  Generated **kernels = (Generated **)unit->pdata;
  const Build **builds = (const Build **)run->builds->pdata;
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) results =
      batch_run(&run->runner, kernels, unit->len, builds, run->builds->len, &error);
  g_assert_no_error(error);
  for (unsigned i = 0; i < results->len; i++) {
    const Kernel *kernel = kernels[i % unit->len]->kernel;
    const Build *build = builds[i / unit->len];
    if (!is_left_out(run, build, kernel, results->pdata[i]))
      note(run, kernel, first + i % unit->len, build, results->pdata[i]);
  }
}

static gboolean show_score(void *name, void *value, G_GNUC_UNUSED void *data) {
  const Score *score = value;
  if (score->wrong)
    g_printerr("%s: %u of %u wrong; ", (char *)name, score->wrong, score->wrong + score->right);
  return FALSE;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data) {
  return strcmp(a, b);
}

static void test_setting(const void *data) {
  const Setting *setting = data;
  g_autoptr(GError) missing = NULL;
  g_autoptr(Device) device = device_open(setting->device, 0, &missing);
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  for (const char *const *name = setting->builds; *name && !missing; name++) {
    g_autoptr(GPtrArray) parsed = build_parse(set, *name, &missing);
    if (parsed)
      g_ptr_array_add(builds, build_without_contraction(parsed->pdata[0]));
  }
  if (missing) {
    g_test_skip(missing->message);
    return;
  }
  g_autoptr(GTree) scores = g_tree_new_full(compare_names, NULL, g_free, g_free);
  Run run = {{set, device, RUNNER_DEFAULT_ARCH, .compile_timeout = 300, .kernel_timeout = 30},
             builds,
             KERNELS_ELSE,
             .scores = scores};
  if (device_info(device)->gpu) {
    run.runner.arch = device_info(device)->arch;
    run.runner.kernel_timeout = 2;
    run.kernels = KERNELS_ON_GPU;
  }
  const char *asked = g_getenv("TENSOR_KERNELS");
  if (asked)
    run.kernels = (unsigned)strtoul(asked, NULL, 10);
  GThreadPool *pool = g_thread_pool_new(try_unit, &run, (int)cores_count(), FALSE, NULL);
  for (unsigned first = 0; first < run.kernels; first += UNIT)
    g_thread_pool_push(pool, GUINT_TO_POINTER(first + 1), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  g_tree_foreach(scores, show_score, NULL);
  g_test_message("%u runs were right", run.total.right);
  unsigned allowed = 0;
  if (device_info(device)->gpu) // ptxas has wmma-accumulator-overwritten at -O0 too.
    allowed = run.total.right / RIGHT_FOR_ONE_WRONG;
  g_assert_cmpuint(run.total.wrong, <=, allowed);
  g_assert_cmpuint(run.total.right, >, 0);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/tensor/sums", test_sums);
  g_test_add_func("/tensor/pipelines", test_pipelines);
  g_test_add_func("/tensor/fragments", test_fragments);
  g_test_add_func("/tensor/linked", test_linked);
  g_test_add_func("/tensor/second-front-end", test_second_front_end);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
    g_autofree char *path = g_strconcat("/tensor/runs/", settings[i].name, NULL);
    g_test_add_data_func(path, &settings[i], test_setting);
  }
  return g_test_run();
}
