// Rich types, large kernels, and kernels whose functions are in another file.
#include "generators/families/family.h"
#include "generators/lang/text.h"
#include "generators/lower/lower.h"
#include "generators/shrink/pattern.h"
#include "generators/shrink/shrink.h"
#include "harness/campaign/matrix.h"
#include "harness/test/generated.h"
#include "harness/toolchain/by_hand.h"
#include "tests/unit/children.h"

static Generated *generate(const char *family, uint64_t seed) {
  const FamilySettings settings = {(const char *[]){family, NULL}, .narrow = true, .wide = true,
                                   .floats = true};
  return family_generate(seed, &settings);
}

// One thread stores the u64.
static Kernel *storing(const char *expression, const char **problem) {
  g_autofree char *text = g_strdup_printf("warpdiff-kernel 5 test 1 1 1 1 1 1\noutput u64 1 1\n"
                                          "(program (block (store 0 0 (const u32 0) %s)))",
                                          expression);
  return text_read(text, problem);
}

// clang-format off
#define WIDE(high, low) "(join.u128 (const u64 " #high ") (const u64 " #low "))"
#define SIGNED(high, low) "(to_i128.u128 " WIDE(high, low) ")"
#define LOWEST SIGNED(8000000000000000, 0)
#define MINUS_ONE "(to_i128.i32 (const i32 ffffffff))"
#define LOW(e) "(to_u64.i128 " e ")"
#define HIGH(e) "(to_u64.u128 (shr.u128 " e " (const u32 40)))"
#define F16(bits) "(to_f16.u16 (const u16 " #bits "))"
#define OF_F16(e) "(to_u64.u16 (to_u16.f16 " e "))"
#define FP8(t, bits) "(to_u64.u8 (to_u8." t " (to_" t ".f32 (const f32 " #bits "))))"

// The values were worked out on paper.
static const struct {
  const char *expression;
  Value value;
  unsigned hazards;
} examples[] = {
  {HIGH("(div.u128 " WIDE(6, 0) " " WIDE(0, 2) ")"), 3, 0},
  {LOW("(rem.i128 (to_i128.i32 (const i32 fffffff9)) " SIGNED(0, 2) ")"), UINT64_MAX, 0},
  {HIGH("(to_u128.f64 (const f64 4400000000000000))"), 2, 0},
  {LOW("(add.i128 " LOWEST " " MINUS_ONE ")"), 0, HAZARD_OVERFLOW},
  {LOW("(sub.i128 " SIGNED(0, 0) " " LOWEST ")"), 0, HAZARD_OVERFLOW},
  {LOW("(mul.i128 " SIGNED(1, 0) " " SIGNED(0, 8000000000000000) ")"), 0, HAZARD_OVERFLOW},
  {LOW("(shl.i128 " SIGNED(0, 1) " (const u32 7f))"), 0, HAZARD_OVERFLOW},
  {LOW("(shr.i128 " SIGNED(0, 1) " (const u32 80))"), 0, HAZARD_COUNT},
  {LOW("(div.i128 " LOWEST " " MINUS_ONE ")"), 0, HAZARD_LOWEST},
  {LOW("(rem.i128 " LOWEST " " SIGNED(0, 0) ")"), 0, HAZARD_ZERO},
  {LOW("(to_i128.f32 (const f32 7f000000))"), 0, HAZARD_RANGE},
  {OF_F16("(add.f16 " F16(6800) " " F16(3c00) ")"), 0x6800, 0}, // 2048 + 1 is a tie.
  {OF_F16("(min.f16 " F16(7fff) " " F16(3c00) ")"), 0x3c00, 0},
  {OF_F16("(min.f16 " F16(0) " " F16(8000) ")"), 0x8000, 0},
  {OF_F16("(sub.f16 " F16(7c00) " " F16(7c00) ")"), 0, HAZARD_NAN},
  {FP8("e4m3", 447a0000), 0x7e, 0}, // 1000 saturates.
  {FP8("e5m2", bf900000), 0xbc, 0}, // -1.125 is a tie.
  {"(to_u64.u32 (to_u32.i8x3 (reverse.i8x3 (to_i8x3.u32 (const u32 ff010283)))))", 0x830201, 0},
  {"(to_u64.u16x3 (to_u16x3.i8x3 (to_i8x3.u32 (const u32 10283))))", 0x10002ff83, 0},
};
// clang-format on

static void test_examples(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
    g_test_message("%s", examples[i].expression);
    const char *problem = NULL;
    Kernel *kernel = storing(examples[i].expression, &problem);
    g_assert_cmpstr(problem, ==, NULL);
    g_autoptr(Answer) answer = interp_run(kernel, false);
    g_assert_cmphex(answer->hazards, ==, examples[i].hazards);
    if (!answer->hazards)
      g_assert_cmphex(answer->outputs[0][0], ==, examples[i].value);
    g_assert_false(lower_can(kernel));
    g_autoptr(Generated) repaired = interp_repair(kernel);
    g_assert_nonnull(repaired);
  }
}

static void test_no_constant_or_array_is_rich(void) {
  const char *problem = NULL;
  g_assert_null(storing("(to_u64.u128 (const u128 1))", &problem));
  g_assert_null(text_read("warpdiff-kernel 5 test 1 1 1 1 1 1\ninput u128 1 1 5\n(program (block))",
                          &problem));
  g_assert_cmpstr(problem, ==, "an array has a wrong type, size or value");
}

static void test_every_type_is_drawn(void) {
  uint64_t seen = 0, all = type_bit(TYPE_COUNT) - type_bit(TYPE_FIRST_RICH);
  for (uint64_t seed = 0; seed < 200 && (seen & all) != all; seed++) {
    g_autoptr(Generated) generated = generate("types", seed);
    g_autoptr(GPtrArray) nodes = node_list(generated->kernel->program);
    for (unsigned i = 0; i < nodes->len; i++)
      if (((const Node *)nodes->pdata[i])->kind == NODE_VAR)
        seen |= type_bit(((const Node *)nodes->pdata[i])->type);
  }
  g_assert_cmphex(seen & all, ==, all);
}

// Beside CUDA's headers, clang compiles such operations as max to calls of libdevice.
static void test_headers_need_libdevice(void) {
  const char *problem = NULL;
  g_autoptr(Kernel) half = storing(OF_F16(F16(0)), &problem);
  g_autoptr(Kernel) wide = storing(HIGH(WIDE(1, 2)), &problem);
  g_assert_true(kernel_needs_libdevice(half));
  g_assert_false(kernel_needs_libdevice(wide));
}

// A planted bug: one operation is compiled as another, which shows only if its result reaches an
// output.
typedef struct {
  const Op *right, *wrong;
  unsigned tested_ops;
} Planted;

static bool find_difference(const Generated *good, const Answer *bad, Witness *witness) {
  for (unsigned ref = 0; ref < good->kernel->storage_count; ref++) {
    const Storage *storage = &good->kernel->storage[ref];
    for (unsigned i = 0; storage->kind == STORAGE_OUTPUT && i < storage->count; i++) {
      if (good->answer->outputs[ref][i] == bad->outputs[ref][i])
        continue;
      *witness =
          (Witness){good->answer->writers[ref][i].store, good->answer->writers[ref][i].thread};
      return true;
    }
  }
  return false;
}

static bool shows(const Planted *bug, const Generated *generated, Witness *witness) {
  g_autoptr(Kernel) miscompiled = kernel_copy(generated->kernel);
  g_autoptr(GPtrArray) nodes = node_list(miscompiled->program);
  for (unsigned i = 0; i < nodes->len; i++)
    if (((Node *)nodes->pdata[i])->op == bug->right)
      ((Node *)nodes->pdata[i])->op = bug->wrong;
  g_autoptr(Answer) bad = interp_run(miscompiled, false);
  return find_difference(generated, bad, witness);
}

static int first_that_shows(Generated *const *candidates, unsigned count, Witness *witness,
                            void *data) {
  Planted *bug = data;
  for (unsigned i = 0; i < count; i++) {
    bug->tested_ops += kernel_ops(candidates[i]->kernel);
    if (shows(bug, candidates[i], witness))
      return (int)i;
  }
  return SHRINK_NONE;
}

static Generated *first_showing(const Planted *bug, const char *family, Witness *witness) {
  for (uint64_t seed = 0;; seed++) {
    g_autoptr(Generated) generated = generate(family, seed);
    if (shows(bug, generated, witness))
      return g_steal_pointer(&generated);
  }
}

static void test_rich_kernels_are_reduced(void) {
  static const char *const bugs[][2] = {
      {"sub.u128", "add.u128"}, {"sub.f16x2", "add.f16x2"}, {"xor.u32x3", "or.u32x3"}};
  for (size_t i = 0; i < G_N_ELEMENTS(bugs); i++) {
    Planted bug = {op_find(bugs[i][0]), op_find(bugs[i][1]), 0};
    Witness witness;
    g_autoptr(Generated) start = first_showing(&bug, "types", &witness);
    g_autoptr(Generated) end =
        shrink(start, witness, &(Shrinker){first_that_shows, .data = &bug, .batch = 1});
    g_assert_cmpuint(kernel_ops(end->kernel), <=, 8);
    g_assert_true(shows(&bug, end, &witness));
  }
}

// Compile time goes with the operations that are tested.
static void test_large_kernel_is_reduced(void) {
  Planted bug = {op_find("mulhi.u32"), op_find("mul24.u32"), 0};
  Witness witness;
  g_autoptr(Generated) start = first_showing(&bug, "large", &witness);
  g_assert_cmpuint(kernel_ops(start->kernel), >, 1000);
  g_autoptr(Generated) end =
      shrink(start, witness, &(Shrinker){first_that_shows, .data = &bug, .batch = 1});
  g_assert_cmpuint(kernel_ops(end->kernel), <=, 3);
  g_assert_cmpuint(bug.tested_ops, <, 5 * kernel_ops(start->kernel));
}

static void test_breaking_keeps_rich_answers(void) {
  unsigned rewrites = 0;
  for (uint64_t seed = 0; seed < 12; seed++) {
    g_autoptr(Generated) whole = generate("types", seed);
    g_autoptr(GPtrArray) patterns = pattern_suggest(whole->kernel);
    Kernel *kernel = kernel_copy(whole->kernel);
    rewrites += pattern_break((const Pattern **)patterns->pdata, patterns->len, kernel);
    g_autoptr(Generated) broken = generated_new(kernel);
    g_assert_nonnull(broken);
    g_assert_false(find_difference(whole, broken->answer, &(Witness){0}));
  }
  g_assert_cmpuint(rewrites, >, 100);
}

// With compilers

typedef struct {
  Toolchains *set;
  Device *device;
  Build *build;
  Runner runner;
} Bench;

static void bench_clear(Bench *bench) {
  build_unref(bench->build);
  g_clear_pointer(&bench->device, device_close);
  g_clear_pointer(&bench->set, toolchains_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

// Skips the test if the device or the build is missing.
static bool bench_open(Bench *bench, DeviceChoice device, const char *build_name) {
  g_autoptr(GError) missing = NULL;
  bench->set = toolchains_discover();
  bench->device = device_open(device, 0, &missing);
  g_autoptr(Build) build = NULL;
  if (bench->device)
    build = build_parse_one(bench->set, build_name, &missing);
  if (!build) {
    g_test_skip(missing->message);
    return false;
  }
  bench->build = build_without_contraction(build);
  const char *arch = device == DEVICE_GPU ? device_info(bench->device)->arch : "sm_90";
  bench->runner =
      (Runner){bench->set, bench->device, arch, .compile_timeout = 300, .kernel_timeout = 5};
  return true;
}

static GPtrArray *run_batch(const Bench *bench, GPtrArray *batch) {
  g_autoptr(GError) error = NULL;
  GPtrArray *results = batch_run(&bench->runner, (Generated **)batch->pdata, batch->len,
                                 (const Build *const *)&bench->build, 1, &error);
  g_assert_no_error(error);
  return results;
}

static GPtrArray *new_batch(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
}

// No compiler starts within the limit.
static void test_slow_large_kernel_is_no_hang(void) {
  g_auto(Bench) bench = {0};
  if (!bench_open(&bench, DEVICE_CPU, "host-gcc -O2"))
    return;
  bench.runner.compile_timeout = 0.001;
  g_autoptr(GPtrArray) batch = new_batch();
  g_ptr_array_add(batch, generate("large", 1));
  g_ptr_array_add(batch, generate("arith", 1));
  g_autoptr(GPtrArray) results = run_batch(&bench, batch);
  g_assert_cmpint(((Result *)results->pdata[0])->status, ==, STATUS_NOT_RUN);
  g_assert_cmpint(((Result *)results->pdata[1])->status, ==, STATUS_COMPILER_HANG);
  g_autoptr(Result) alone = generated_try(batch->pdata[0], bench.build, &bench.runner, NULL);
  g_assert_cmpint(alone->status, ==, STATUS_NOT_RUN);
}

static GPtrArray *batch_with_calls(unsigned count) {
  GPtrArray *batch = new_batch();
  for (uint64_t seed = 0; batch->len < count; seed++) {
    g_autoptr(Generated) one = generate(seed % 2 ? "types" : "memory", seed);
    g_autofree char *source = print_calling_unit((const Kernel **)&one->kernel, 1);
    if (strstr(source, "__CUDACC_RDC__") && !kernel_needs(one->kernel).headers)
      g_ptr_array_add(batch, g_steal_pointer(&one));
  }
  return batch;
}

static void test_functions_are_linked_in(void) {
  g_auto(Bench) bench = {0};
  if (!bench_open(&bench, DEVICE_CPU, "nvcc -rdc=true -Xptxas=-O0"))
    return;
  g_autoptr(GPtrArray) batch = batch_with_calls(4);
  g_autoptr(GError) error = NULL;
  g_autoptr(Compiled) compiled = generated_compile_front((Generated **)batch->pdata, batch->len,
                                                         bench.build, &bench.runner, &error);
  g_assert_no_error(error);
  g_assert_cmpint(compiled->status, ==, COMPILE_OK);
  g_autofree char *ptx = compiled_ptx_text(compiled);
  g_assert_nonnull(strstr(ptx, ".extern .func"));
}

// With -c, a crash of the linker would not show.
static void test_command_runs_the_linker(void) {
  g_auto(Bench) bench = {0};
  if (!bench_open(&bench, DEVICE_CPU, "nvcc -rdc=true"))
    return;
  const ByHandProgram program = {"sm_90", (const char *[]){NULL}, (const char *[]){"a.cu", NULL},
                                 NULL};
  const Toolchain *tool;
  g_autoptr(GPtrArray) words = by_hand_program(bench.set, bench.build, &program, NULL, &tool);
  g_assert_cmpstr(words->pdata[words->len - 1], ==, "-dlink");
}

static void test_linked_on_gpu(const void *build_name) {
  g_auto(Bench) bench = {0};
  if (!bench_open(&bench, DEVICE_GPU, build_name))
    return;
  g_autoptr(GError) unusable = NULL;
  if (strstr(build_name, "-dlto") && !matrix_prove(&bench.runner, bench.build, &unusable)) {
    g_test_skip(unusable->message); // As where the toolkit has no nvvm/lib64.
    return;
  }
  g_autoptr(GPtrArray) batch = batch_with_calls(16);
  g_autoptr(GPtrArray) results = run_batch(&bench, batch);
  for (unsigned i = 0; i < results->len; i++) {
    const Result *result = results->pdata[i];
    if (result->status != STATUS_OK)
      g_test_fail_printf("kernel %u: %s: %s", i, status_name(result->status), result->detail);
  }
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/types/examples", test_examples);
  g_test_add_func("/types/no-constant-or-array", test_no_constant_or_array_is_rich);
  g_test_add_func("/types/all-drawn", test_every_type_is_drawn);
  g_test_add_func("/types/libdevice", test_headers_need_libdevice);
  g_test_add_func("/types/reduced", test_rich_kernels_are_reduced);
  g_test_add_func("/types/breaking", test_breaking_keeps_rich_answers);
  g_test_add_func("/large/reduced", test_large_kernel_is_reduced);
  g_test_add_func("/large/slow-is-no-hang", test_slow_large_kernel_is_no_hang);
  g_test_add_func("/linked/compiles", test_functions_are_linked_in);
  g_test_add_func("/linked/command", test_command_runs_the_linker);
  g_test_add_data_func("/linked/gpu/rdc", "nvcc -rdc=true -Xptxas=-O0", test_linked_on_gpu);
  g_test_add_data_func("/linked/gpu/lto", "nvcc -rdc=true -dlto -Xptxas=-O0", test_linked_on_gpu);
  return g_test_run();
}
