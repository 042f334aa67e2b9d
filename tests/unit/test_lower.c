// Generated kernels as PTX: their styles, and that every lowering assembles.
#include "generators/families/family.h"
#include "generators/lang/text.h"
#include "generators/lower/lower.h"
#include "generators/shrink/pattern.h"
#include "generators/shrink/shrink.h"
#include "harness/test/generated.h"
#include "tests/unit/kernels.h"

#define STYLED_SEEDS 3000
#define ASSEMBLED_SEEDS 96

static const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};

static const char stored[] =
    "warpdiff-kernel 3 test 1 1 1 4 1 1 input i64 1 4 5 fffffffffffffff9 ffffffff 2 output i64 1 4 "
    "(program ~reqntid (block"
    "(assign 0 (load ~nc ~mad i64 0 0 (builtin u32 0)))"
    "(for ~two-entries 1 1 (const u32 0) (const ~register u32 3) (const u32 1) (block"
    " (if ~predicated (lt.i64 ~halves (var i64 0) (const i64 9)) (block"
    "  (assign ~recycled 0 (add.i64 ~carry (var ~repacked i64 0) (to_i64.u32 (var u32 1))))) "
    "(block))))"
    "(store ~generic ~biased 1 0 (builtin u32 0) (min.i64 ~guarded (var i64 0) (const i64 7)))))";

static Kernel *read_stored(void) {
  const char *problem = NULL;
  Kernel *kernel = text_read(stored, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return kernel;
}

static char *lowered(const Kernel *kernel) { return lower_unit(&kernel, 1, "sm_90"); }

// Users' databases hold such kernels, whose bugs may need exactly this PTX.
static void test_stored_kernel_keeps_its_ptx(void) {
  g_autoptr(Kernel) kernel = read_stored();
  g_autofree char *ptx = lowered(kernel);
  g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, ptx, -1);
  g_assert_cmpstr(sum, ==, "b0a10d9a6b4ba846fbd008e491ff7dba");
}

static void test_unknown_style(void) {
  g_autoptr(GString) text = g_string_new(stored);
  g_string_replace(text, "~carry", "~curry", 0);
  const char *problem = NULL;
  g_assert_null(text_read(text->str, &problem));
}

// ptxas takes no position of 257 as an immediate, even in a branch that is never taken.
static void test_field_out_of_range(void) {
  static const char *const values[] = {
      "(ptx_bfe.u32 ~immediate (builtin u32 0) (const u32 101) (const u32 5))",
      "(shl.u32 ~field (builtin u32 0) (const u32 101))",
      "(shr.u32 ~field (builtin u32 0) (const u32 101))",
      "(and.u32 ~field (shr.u32 (builtin u32 0) (const u32 101)) (const u32 7))",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autofree char *text = g_strdup_printf(
        "warpdiff-kernel 3 test 1 1 1 1 1 1 output u32 1 1 (program (block"
        "(if (lt.u32 (const u32 9) (builtin u32 0)) (block (store 0 0 (builtin u32 0) %s)) (block))"
        "))",
        values[i]);
    const char *problem = NULL;
    g_autoptr(Kernel) kernel = text_read(text, &problem);
    g_assert_cmpstr(problem, ==, NULL);
    g_autofree char *ptx = lowered(kernel);
    g_assert_true(g_regex_match_simple("mov.b32 (%\\w+), 257;\\s+bf[ei].*, \\1,", ptx, 0, 0));
  }
}

static void add_styles_that_matter(const Kernel *kernel, const char *ptx, Node *node,
                                   Styles *taken) {
  const Styles own = node->styles;
  for (unsigned i = 0; i < styles_count(&own); i++) {
    Style style = styles_at(&own, i);
    if (styles_have(taken, style))
      continue;
    styles_remove(&node->styles, style);
    g_autofree char *without = lowered(kernel);
    node->styles = own;
    if (!g_str_equal(ptx, without))
      styles_add(taken, style);
  }
}

// Each is drawn, is stored, and makes a difference to some kernel's PTX.
static void test_every_style_is_taken(void) {
  Styles taken = {0};
  for (uint64_t seed = 0; styles_count(&taken) < STYLE_COUNT - 1 && seed < STYLED_SEEDS; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    if (!lower_can(generated->kernel))
      continue;
    g_autofree char *text = text_write(generated->kernel), *ptx = lowered(generated->kernel);
    const char *problem = NULL;
    g_autoptr(Kernel) kernel = text_read(text, &problem);
    g_autofree char *again = lowered(kernel);
    g_assert_cmpstr(ptx, ==, again);
    g_autoptr(GPtrArray) nodes = node_list(kernel->program);
    for (unsigned i = 0; i < nodes->len; i++)
      add_styles_that_matter(kernel, ptx, nodes->pdata[i], &taken);
  }
  for (Style style = STYLE_PLAIN + 1; style < STYLE_COUNT; style++)
    if (!styles_have(&taken, style))
      g_test_fail_printf("no kernel has the style %s", style_name(style));
}

// Follows variables back to all that is assigned to them.
static void assert_plain(const GPtrArray *nodes, const Node *expression, bool *followed) {
  g_assert_cmpuint(styles_count(&expression->styles), ==, 0);
  for (unsigned i = 0; i < expression->count; i++)
    assert_plain(nodes, expression->kids[i], followed);
  if (expression->kind != NODE_VAR || followed[expression->ref])
    return;
  followed[expression->ref] = true;
  for (unsigned i = 0; i < nodes->len; i++) {
    const Node *node = nodes->pdata[i];
    if (node->kind == NODE_ASSIGN && node->ref == expression->ref)
      assert_plain(nodes, node->kids[0], followed);
  }
}

static void test_meetings_are_plain(void) {
  FamilySettings warp = settings;
  warp.families = (const char *[]){"warp", NULL};
  unsigned guards = 0, styled_values = 0;
  for (uint64_t seed = 0; seed < 60; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &warp);
    g_autoptr(GPtrArray) nodes = node_list(generated->kernel->program);
    bool followed[KERNEL_MAX_VARIABLES] = {0};
    for (unsigned i = 0; i < nodes->len; i++) {
      const Node *node = nodes->pdata[i];
      bool is_guard = node->kind == NODE_IF && node_count(node, NODE_COLLECTIVE);
      guards += is_guard;
      if (is_guard || node->kind == NODE_COLLECTIVE)
        assert_plain(nodes, node->kids[0], followed);
      if (node->kind == NODE_COLLECTIVE)
        styled_values += node_count_styles(node->kids[1]);
    }
  }
  g_assert_cmpuint(guards, >, 10);
  g_assert_cmpuint(styled_values, >, 10);
}

static int first_with_carry(Generated *const *candidates, unsigned count, Witness *witness,
                            void *unused G_GNUC_UNUSED) {
  *witness = (Witness){0};
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *ptx = lowered(candidates[i]->kernel);
    if (strstr(ptx, "addc."))
      return (int)i;
  }
  return SHRINK_NONE;
}

static void test_reduction_keeps_only_the_needed_style(void) {
  g_autoptr(Generated) start = generated_new(read_stored());
  g_autoptr(Generated) small =
      shrink(start, (Witness){0}, &(Shrinker){first_with_carry, .batch = 1});
  g_assert_cmpuint(node_count_styles(small->kernel->program), ==, 1);
  g_assert_cmpuint(kernel_ops(small->kernel), ==, 1);

  g_autoptr(GPtrArray) patterns = pattern_suggest(small->kernel);
  const Pattern *first = patterns->pdata[0];
  g_autofree char *text = pattern_text(first);
  g_assert_cmpstr(text, ==, "(add.64 !~carry)");
  unsigned before = node_count_styles(start->kernel->program);
  g_assert_cmpuint(pattern_break(&first, 1, start->kernel), ==, 1);
  g_assert_cmpuint(node_count_styles(start->kernel->program), ==, before - 1);
  g_assert_false(pattern_occurs(&first, 1, start->kernel));
}

static void test_assembles(const void *arch) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(Build) build = build_parse_one(set, "ptxas -O0", &error);
  if (!build) {
    g_test_skip(error->message);
    return;
  }
  g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
  uint64_t first = g_str_hash(arch);
  unsigned long sm = strtoul((const char *)arch + strlen("sm_"), NULL, 10);
  unsigned due = 0;
  for (uint64_t seed = first; seed < first + ASSEMBLED_SEEDS; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    if (!is_only_for_cpp(generated->kernel) && kernel_needs(generated->kernel).sm <= sm)
      due++;
    if (generated_can_compile(arch, build, generated->kernel))
      g_ptr_array_add(kernels, kernel_copy(generated->kernel));
  }
  g_assert_cmpuint(due, >, ASSEMBLED_SEEDS / 2);
  g_assert_cmpuint(kernels->len, >, due * 3 / 4);
  CompileOptions options = {.arch = arch, .timeout = 300};
  for (unsigned i = 0; i < kernels->len; i++)
    options.arch = generated_arch(kernels->pdata[i], options.arch);
  g_autoptr(Compiled) front = generated_compile_trees((const Kernel **)kernels->pdata, kernels->len,
                                                      build, &options, &error);
  g_autoptr(Compiled) compiled = compile_finish(build, front, &options, &error);
  g_assert_no_error(error);
  g_test_message("%s", compiled->log);
  g_assert_cmpint(compiled->status, ==, COMPILE_OK);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/lower/stored-kernel", test_stored_kernel_keeps_its_ptx);
  g_test_add_func("/lower/unknown-style", test_unknown_style);
  g_test_add_func("/lower/field-out-of-range", test_field_out_of_range);
  g_test_add_func("/lower/every-style", test_every_style_is_taken);
  g_test_add_func("/lower/meetings", test_meetings_are_plain);
  g_test_add_func("/lower/reduction", test_reduction_keeps_only_the_needed_style);
  g_test_add_data_func("/lower/assembles/sm_75", "sm_75", test_assembles);
  g_test_add_data_func("/lower/assembles/sm_90", "sm_90", test_assembles);
  return g_test_run();
}
