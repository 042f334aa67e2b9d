// Reduction and patterns, against a made-up compiler that needs no process.
#include "generators/families/family.h"
#include "generators/lang/text.h"
#include "generators/shrink/cut.h"
#include "generators/shrink/edit.h"
#include "generators/shrink/pattern.h"

static const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};

static Kernel *storing(const char *expression) {
  g_autoptr(GString) tree = g_string_new(expression);
  g_string_replace(tree, "A", "(load i32 0 0 (builtin u32 0))", 0);
  g_autofree char *text = g_strdup_printf(
      "warpdiff-kernel 1 test 1 1 1 2 1 1 input i32 1 2 5 fffffff9 output i32 1 2 (program (block "
      "(assign 0 (neg.i32 (load i32 0 0 (builtin u32 0)))) (store 1 0 (builtin u32 0) %s)))",
      tree->str);
  const char *problem = NULL;
  Kernel *kernel = text_read(text, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return kernel;
}

static bool occurs(const char *text, const char *expression) {
  g_autoptr(Pattern) pattern = pattern_parse(text);
  g_autoptr(Kernel) kernel = storing(expression);
  return pattern_occurs((const Pattern **)&pattern, 1, kernel);
}

static void test_matching(void) {
  g_assert_true(occurs("(min.32 !(neg.32))", "(min.i32 (neg.i32 A) A)"));
  g_assert_true(occurs("(min.32 !(neg.32))", "(min.i32 A (var i32 0))"));
  g_assert_true(occurs("(min.32 !(neg.32))", "(min.i32 A (to_i32.u32 (neg.u32 (to_u32.i32 A))))"));
  g_assert_true(occurs("(* !(neg.32))", "(max.i32 A (var i32 0))"));
  g_assert_true(occurs("(min.32 !#)", "(min.i32 A (const i32 3))"));
  g_assert_true(occurs("(min.32 !#)", "(min.i32 A (xor.i32 (const i32 3) (const i32 5)))"));
  g_assert_true(occurs("(min.32 !(neg.32))", "(ptx_min.i32 A (ptx_neg.i32 A))"));
  g_assert_true(occurs("(viminmax3.32 !(neg.32))", "(vimax3_relu.i32 A A (var i32 0))"));
  g_assert_false(occurs("(min.32 !#)", "(min.i32 A (xor.i32 (const i32 3) A))"));
  g_assert_false(occurs("(min.32 !(neg.32))", "(max.i32 (neg.i32 A) A)"));
  g_assert_false(occurs("(min.32 !(neg.32))", "(neg.i32 (min.i32 A A))"));
  g_assert_false(occurs("(min.32 !(neg.32) (neg.32))", "(min.i32 (neg.i32 A) A)"));
  g_assert_false(occurs("(* !(neg.32))", "(var i32 0)"));
}

static void test_pattern_text(void) {
  const char *good[] = {"(min.32 (min.32 !(neg.32)))", "(bfe.32 !# #)", "(* !(mul24.32))"};
  for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
    g_autoptr(Pattern) pattern = pattern_parse(good[i]);
    g_autofree char *text = pattern_text(pattern);
    g_assert_cmpstr(text, ==, good[i]);
  }
  const char *bad[] = {"",          "#", "(min.32)", "!(min.32)", "(min.32 !# !#)", "(nim.32 !#)",
                       "(min.32 !#"};
  for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
    g_assert_null(pattern_parse(bad[i]));
}

static void test_suggestions(void) {
  g_autoptr(Kernel) kernel = storing("(add.i32 (min.i32 (mul24.i32 A A) (const i32 1)) A)");
  kernel_prune(kernel);
  g_autoptr(GPtrArray) patterns = pattern_suggest(kernel);
  g_assert_cmpuint(patterns->len, ==, 3);
  g_autofree char *first = pattern_text(patterns->pdata[0]);
  g_assert_cmpstr(first, ==, "(add.32 (min.32 !(mul24.32) #))");
  g_assert_cmpstr(pattern_culprit(patterns->pdata[0]), ==, "mul24.32");
  g_assert_null(pattern_culprit(patterns->pdata[1]));
}

static void assert_pattern(Pattern *pattern, const char *expected) {
  g_autofree char *text = pattern ? pattern_text(pattern) : NULL;
  g_assert_cmpstr(text, ==, expected);
  pattern_free(pattern);
}

static void test_widening(void) {
  g_autoptr(Pattern) chain = pattern_parse("(add.32 (min.32 !(mul24.32 (neg.32) #) (not.32)))");
  g_autoptr(Pattern) other_user = pattern_parse("(abs.32 !(mul24.32))");
  g_autoptr(Pattern) other_operand = pattern_parse("(min.32 !#)");
  assert_pattern(pattern_core(chain), "(min.32 !(mul24.32 #))");
  assert_pattern(pattern_widen(chain, other_user), "(* !(mul24.32))");
  assert_pattern(pattern_widen(other_operand, chain), "(min.32 !(*))");
  assert_pattern(pattern_widen(other_operand, other_user), NULL);
  assert_pattern(pattern_widen(chain, chain), NULL);
  g_autoptr(Pattern) wide = pattern_widen(chain, other_operand);
  g_assert_true(pattern_names_operand(other_operand));
  g_assert_false(pattern_names_operand(wide));
}

// Databases hold labels in their patterns, which must mean the same in every release.
static void test_labels(void) {
  static const char *const labels[][2] = {
      {"to_u8.i32", "to_8.32"},         {"to_u32_rd.f32", "to_32.f32"},
      {"ptx_rni_u32.f32", "to_32.f32"}, {"ptx_sat_u8.i32", "sat.32"},
      {"ge.u64", "order.64"},           {"vibmin_s16x2.u32", "vibminmax_16x2.32"},
      {"bf16_rz.f32", "to_f16.f32"},    {"ptx_lop3_0x17.u32", "lop3.32"},
      {"vneg2.u32", "vadd2.32"},        {"max.f64", "max.f64"}};
  for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
    g_assert_cmpstr(pattern_label(op_find(labels[i][0])), ==, labels[i][1]);
}

static void assert_same_answer(const Generated *a, const Generated *b) {
  g_assert_cmpstr(a->answer->printed, ==, b->answer->printed);
  for (unsigned ref = 0; ref < a->kernel->storage_count; ref++) {
    const Storage *s = &a->kernel->storage[ref];
    for (size_t i = 0; s->kind == STORAGE_OUTPUT && i < (size_t)s->count * s->width; i++) {
      if (a->answer->outputs[ref][i] == b->answer->outputs[ref][i])
        continue;
      g_autofree char *x = type_show(s->type, a->answer->outputs[ref][i]);
      g_autofree char *y = type_show(s->type, b->answer->outputs[ref][i]);
      if (!strstr(x, "nan") || !strstr(y, "nan"))
        g_assert_cmpstr(x, ==, y);
    }
  }
}

static void test_breaking_keeps_the_answer(void) {
  unsigned rewrites = 0;
  for (unsigned seed = 0; seed < 30; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    g_autoptr(GPtrArray) patterns = pattern_suggest(generated->kernel);
    const Pattern **all = (const Pattern **)patterns->pdata;
    Kernel *copy = kernel_copy(generated->kernel);
    rewrites += pattern_break(all, patterns->len, copy);
    g_assert_false(pattern_occurs(all, patterns->len, copy));
    pattern_break_elsewhere(all, patterns->len, copy, 3);
    g_autoptr(Generated) broken = generated_new(copy);
    g_assert_nonnull(broken);
    assert_same_answer(generated, broken);
  }
  g_assert_cmpuint(rewrites, >, 300);
}

// Each edit of a reduction prunes the kernel, which joins casts.
static void test_pruning_keeps_patterns_broken(void) {
  g_autoptr(Pattern) negation = pattern_parse("(* !(neg.16))");
  g_autoptr(Pattern) narrowing = pattern_parse("(to_8.16 !(*))");
  g_autoptr(Pattern) widening = pattern_parse("(to_32.16 !(*))");
  const Pattern *all[] = {negation, narrowing, widening};
  unsigned rewrites = 0;
  FamilySettings arith = settings;
  arith.families = (const char *[]){"arith", NULL};
  for (unsigned seed = 0; seed < 100; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &arith);
    rewrites += pattern_break(all, G_N_ELEMENTS(all), generated->kernel);
    kernel_prune(generated->kernel);
    g_assert_false(pattern_occurs(all, G_N_ELEMENTS(all), generated->kernel));
  }
  g_assert_cmpuint(rewrites, >, 80);
}

typedef struct {
  const Pattern *bug; // The kernels that have it fail. With none, the dice decide.
  GRand *dice;
  unsigned tested;
  const Pattern *known;
} Compiler;

// Judges each candidate anew, from its stored text.
static int judge(Generated *const *candidates, unsigned count, Witness *witness, void *data) {
  Compiler *compiler = data;
  for (unsigned i = 0; i < count; i++) {
    const char *problem = NULL;
    g_autofree char *text = text_write(candidates[i]->kernel);
    g_autoptr(Kernel) kernel = text_read(text, &problem);
    g_assert_cmpstr(problem, ==, NULL);
    g_autoptr(Answer) answer = interp_run(kernel, false);
    g_assert_cmpuint(answer->hazards, ==, 0);
    compiler->tested++;
    *witness = (Witness){0};
    if (compiler->bug ? pattern_occurs(&compiler->bug, 1, kernel)
                      : kernel_ops(kernel) > 8 && g_rand_double(compiler->dice) < 0.1)
      return (int)i;
  }
  return SHRINK_NONE;
}

static void test_reduction_stays_defined(void) {
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  Compiler compiler = {.dice = dice};
  for (const char *const *family = family_names(); *family; family++) {
    FamilySettings one = settings;
    one.families = (const char *[]){*family, NULL};
    if (g_str_equal(*family, "large")) // test_types.c has one of full size.
      one.min_ops = 60;
    g_autoptr(Generated) start = family_generate(0, &one);
    if (family != family_names()) // Styles add many steps, and cannot make a kernel undefined.
      node_clear_styles(start->kernel->program);
    g_autoptr(Generated) end =
        shrink(start, (Witness){0}, &(Shrinker){judge, NULL, &compiler, 4, .batch_ops = 80});
    g_autoptr(Generated) again = generated_new(kernel_copy(end->kernel));
    g_assert_nonnull(again);
    g_assert_cmpuint(edit_cost(end->kernel), <=, edit_cost(start->kernel));
  }
  g_assert_cmpuint(compiler.tested, >, 3000);
}

static void test_reduction_is_minimal(void) {
  g_autoptr(Pattern) bug = pattern_parse("(xor.32 !(add.32))");
  FamilySettings arith = {(const char *[]){"arith", NULL}, .narrow = true};
  unsigned reduced = 0;
  for (unsigned seed = 0; reduced < 6; seed++) {
    g_autoptr(Generated) start = family_generate(seed, &arith);
    if (!pattern_occurs((const Pattern **)&bug, 1, start->kernel))
      continue;
    g_autoptr(Generated) end = shrink(
        start, (Witness){0}, &(Shrinker){judge, NULL, &(Compiler){.bug = bug}, 8, .batch_ops = 80});
    g_assert_cmpuint(kernel_ops(end->kernel), ==, 2);
    g_assert_cmpuint(kernel_threads(end->kernel), ==, 1);
    g_assert_cmpuint(node_count(end->kernel->program, NODE_FUNCTION), ==, 0);
    reduced++;
  }
}

typedef struct {
  const Pattern *bug;
  guint64 failing;
  unsigned rounds;
} Tally;

static int judge_all(Generated *const *candidates, unsigned count, Witness *witness, void *data) {
  Tally *tally = data;
  *witness = (Witness){0};
  tally->rounds++;
  tally->failing = 0;
  for (unsigned i = 0; i < count; i++)
    if (pattern_occurs(&tally->bug, 1, candidates[i]->kernel))
      tally->failing |= (guint64)1 << i;
  if (!tally->failing)
    return SHRINK_NONE;
  return __builtin_ctzll(tally->failing);
}

static void test_whole_rounds_save_rounds(void) {
  g_autoptr(Pattern) bug = pattern_parse("(xor.32 !(add.32))");
  FamilySettings loop = {(const char *[]){"loop", NULL}, .narrow = true};
  Tally first_only = {.bug = bug}, whole = {.bug = bug};
  for (unsigned seed = 0, reduced = 0; reduced < 4; seed++) {
    g_autoptr(Generated) start = family_generate(seed, &loop);
    if (!pattern_occurs(&whole.bug, 1, start->kernel))
      continue;
    generated_free(
        shrink(start, (Witness){0}, &(Shrinker){judge_all, NULL, &first_only, .batch = 16}));
    const Shrinker shrinker = {judge_all, NULL, &whole, 16, .failing = &whole.failing};
    g_autoptr(Generated) end = shrink(start, (Witness){0}, &shrinker);
    g_assert_cmpuint(kernel_ops(end->kernel), ==, 2);
    reduced++;
  }
  g_assert_cmpuint(whole.rounds, <, first_only.rounds);
}

enum { CROWDED_STORES = KERNEL_MAX_STORAGE / 2 };

// A bug of register pressure: it needs all the stores. `data` counts the successes that are left.
static int judge_crowded(Generated *const *candidates, unsigned count, Witness *witness,
                         void *data) {
  unsigned *successes = data;
  for (unsigned i = 0; i < count && *successes; i++) {
    const Kernel *kernel = candidates[i]->kernel;
    if (node_count(kernel->program, NODE_STORE) < CROWDED_STORES)
      continue;
    *witness = (Witness){kernel_body(kernel)->kids[0], 0};
    --*successes;
    return (int)i;
  }
  return *successes ? SHRINK_NONE : SHRINK_STOP;
}

// Its tree is large, no statement can go, and there is no room for another input or output.
static void test_crowded_kernel_is_reduced(void) {
  g_autoptr(GString) text = g_string_new("warpdiff-kernel 1 test 1 1 1 1 1 1");
  for (unsigned i = 0; i < CROWDED_STORES; i++)
    g_string_append(text, " input u32 1 1 5 output u32 1 1");
  g_string_append(text, " (program (block");
  for (unsigned i = 0; i < CROWDED_STORES; i++) {
    g_autofree char *load = g_strdup_printf("(load u32 %u 0 (builtin u32 0))", 2 * i);
    g_string_append_printf(text, " (store %u 0 (builtin u32 0) ", 2 * i + 1);
    g_string_append(text, "(xor.u32 (add.u32 A (mul.u32 A A)) (or.u32 A (sub.u32 A A))))");
    g_string_replace(text, "A", load, 0);
  }
  g_string_append(text, "))");
  const char *problem = NULL;
  Kernel *kernel = text_read(text->str, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  g_autoptr(Generated) start = generated_new(kernel);
  unsigned successes = 4;
  g_autoptr(Generated) end = shrink(start, (Witness){kernel_body(kernel)->kids[0], 0},
                                    &(Shrinker){judge_crowded, NULL, &successes, .batch = 1});
  g_assert_cmpuint(kernel_ops(end->kernel), <=, kernel_ops(kernel) - 4);
  g_assert_cmpuint(node_count(end->kernel->program, NODE_STORE), ==, CROWDED_STORES);
}

static Kernel *looping(const char *head, const char *value) {
  g_autofree char *text = g_strdup_printf(
      "warpdiff-kernel 3 test 1 1 1 1 1 1 output u32 1 1 (program (block (for %s (const u32 0) "
      "(const u32 2) (const u32 1) (block (store 0 0 (builtin u32 0) %s)))))",
      head, value);
  const char *problem = NULL;
  Kernel *kernel = text_read(text, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return kernel;
}

static void test_general_patterns(void) {
  static const char *const rows[][4] = {
      {"(* !~two-entries)", "~negated ~two-entries 0 0", "(var u32 0)", "~negated 0 0"},
      {"(* !~copied)", "0 4", "(var ~copied u32 0)", "0 4"},
      {"(* !@3)", "0 3", "(var u32 0)", "0 4"}};
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(Kernel) kernel = looping(rows[i][1], rows[i][2]);
    g_autoptr(Kernel) expected = looping(rows[i][3], "(var u32 0)");
    g_autoptr(GPtrArray) patterns = pattern_suggest(kernel);
    assert_pattern(pattern_core(patterns->pdata[0]), rows[i][0]);
    g_assert_cmpuint(pattern_break((const Pattern **)patterns->pdata, 1, kernel), ==, 1);
    g_autofree char *broken = text_write(kernel), *wanted = text_write(expected);
    g_assert_cmpstr(broken, ==, wanted);
  }
  g_autoptr(Pattern) word = pattern_parse("(order.32 !~as-mask)");
  g_autoptr(Pattern) wide = pattern_parse("(order.64 !~as-mask)");
  g_autoptr(Pattern) other = pattern_parse("(order.64 !~set)");
  assert_pattern(pattern_widen(word, wide), "(* !~as-mask)");
  assert_pattern(pattern_widen(word, other), NULL);
  assert_pattern(pattern_parse("(* !@4)"), NULL);
}

static bool lacks_pattern(const Kernel *candidate, void *data) {
  return !pattern_occurs(&((Compiler *)data)->known, 1, candidate);
}

// The known pattern has * for its user, which the operation that breaks it must not match.
static void test_reduction_past_a_known_bug(void) {
  g_autoptr(Pattern) bug = pattern_parse("(xor.32 !(add.32))");
  const char *texts[] = {"(* !(sub.32))", "(* !(order.32))"};
  FamilySettings arith = {(const char *[]){"arith", NULL}, .narrow = true};
  for (unsigned seed = 0, reduced = 0; reduced < 6; seed++) {
    g_autoptr(Pattern) known = pattern_parse(texts[reduced % 2]);
    g_autoptr(Generated) fresh = family_generate(seed, &arith);
    Compiler compiler = {.bug = bug, .known = known};
    if (!pattern_break(&compiler.known, 1, fresh->kernel) ||
        !pattern_occurs(&compiler.bug, 1, fresh->kernel))
      continue;
    const char *problem = NULL;
    g_autofree char *text = text_write(fresh->kernel);
    g_autoptr(Generated) stored = generated_new(text_read(text, &problem));
    g_assert_true(lacks_pattern(stored->kernel, &compiler));
    const Shrinker shrinker = {judge, lacks_pattern, &compiler, 8, .batch_ops = 80};
    g_autoptr(Generated) end = shrink(stored, (Witness){0}, &shrinker);
    g_assert_cmpuint(kernel_ops(end->kernel), ==, 2);
    reduced++;
  }
}

static int needs_a_call(Generated *const *candidates, unsigned count, Witness *witness,
                        void *data G_GNUC_UNUSED) {
  *witness = (Witness){0};
  for (unsigned i = 0; i < count; i++)
    if (node_count(candidates[i]->kernel->program, NODE_CALL))
      return (int)i;
  return SHRINK_NONE;
}

static void test_unused_parameters_go(void) {
  unsigned reduced = 0;
  for (unsigned seed = 0; reduced < 4; seed++) {
    g_autoptr(Generated) start = family_generate(seed, &settings);
    if (!node_count(start->kernel->program, NODE_CALL))
      continue;
    g_autoptr(Generated) end =
        shrink(start, (Witness){0}, &(Shrinker){needs_a_call, NULL, NULL, 8, .batch_ops = 80});
    g_assert_cmpuint(end->kernel->program->kids[0]->count, <=, 3); // Body, result, one parameter.
    reduced++;
  }
}

static void test_cuts_store_each_value_in_turn(void) {
  g_autoptr(Kernel) kernel = storing("(load i32 0 0 (and.i32 (var i32 0) (const i32 1)))");
  unsigned position = 0;
  static const Value values[] = {(Value)-5, 1};
  for (unsigned i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autoptr(Generated) cut = cut_next(kernel, &position);
    g_assert_cmpuint(kernel_ops(cut->kernel), ==, i + 1);
    g_assert_cmpuint(node_count(cut->kernel->program, NODE_LOAD), ==, 1);
    g_assert_cmpuint(cut->answer->outputs[1][0], ==, values[i]);
  }
  g_assert_null(cut_next(kernel, &position));
}

static void test_any_kernel_can_be_cut(void) {
  for (const char *const *family = family_names(); *family; family++) {
    FamilySettings one = settings;
    one.families = (const char *[]){*family, NULL};
    if (g_str_equal(*family, "large")) // test_types.c has one of full size.
      one.min_ops = 60;
    g_autoptr(Generated) whole = family_generate(2, &one);
    unsigned position = 0, cuts = 0;
    for (Generated *cut; (cut = cut_next(whole->kernel, &position)); cuts++)
      generated_free(cut);
    g_assert_cmpuint(cuts, >, 0);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/pattern/matching", test_matching);
  g_test_add_func("/pattern/text", test_pattern_text);
  g_test_add_func("/pattern/suggestions", test_suggestions);
  g_test_add_func("/pattern/widening", test_widening);
  g_test_add_func("/pattern/labels", test_labels);
  g_test_add_func("/pattern/breaking-keeps-the-answer", test_breaking_keeps_the_answer);
  g_test_add_func("/pattern/pruning", test_pruning_keeps_patterns_broken);
  g_test_add_func("/shrink/stays-defined", test_reduction_stays_defined);
  g_test_add_func("/cut/each-value", test_cuts_store_each_value_in_turn);
  g_test_add_func("/cut/any-kernel", test_any_kernel_can_be_cut);
  g_test_add_func("/pattern/general", test_general_patterns);
  g_test_add_func("/shrink/whole-rounds", test_whole_rounds_save_rounds);
  g_test_add_func("/shrink/crowded", test_crowded_kernel_is_reduced);
  g_test_add_func("/shrink/minimal", test_reduction_is_minimal);
  g_test_add_func("/shrink/past-a-known-bug", test_reduction_past_a_known_bug);
  g_test_add_func("/shrink/unused-parameters", test_unused_parameters_go);
  return g_test_run();
}
