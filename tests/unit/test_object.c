// Objects: what they mean, what is refused, their layout, and their reduction and patterns.
#include "generators/families/family.h"
#include "generators/lang/print.h"
#include "generators/lang/text.h"
#include "generators/shrink/object_edit.h"
#include "generators/shrink/pattern.h"
#include "generators/shrink/shrink.h"

// clang-format off
#define U(hex) "(const u32 " #hex ")"
#define OUT(value) "(store 0 0 (builtin u32 0)" value ")"
#define SCALAR(ref) "(name u32 " #ref ")"
#define READ(place) "(read u32 " place ")"
#define LET(ref, value) "(object u32 " #ref " " value ")"
#define SET(place, value) "(set " place value ")"
#define MEMBER(ref, place) "(member u32 " #ref " " place ")"
#define IF(body) "(if (const bool 1) (block " body ")(block))"
#define BODY(statements) "(block " statements ")"
#define TIMES_TEN_PLUS(ref, hex) SET(SCALAR(ref), "(add.u32 (mul.u32 " READ(SCALAR(ref)) U(a) ")" U(hex) ")")

#define UNION "(class class=1 union (field u32 0) (field u32 1) (field u32 2 length=2))"
#define O "(name 0 class=1)"
#define NEW(values) "(object 0 class=1 (make class=1 " values "))"
#define ELEMENT(hex) "(member u32 2 " O U(hex) ")"
#define POINTER "(name u32 1 pointer)"
#define ADDRESS(place) "(address u32 pointer " place ")"
#define GUARD(ref, own, hex) "(routine " #ref " guard (block " TIMES_TEN_PLUS(own, hex) ")(block)" \
  "(object u32 " #own " reference capture))"
#define LAMBDA(how) "(routine u32 0 lambda (block " TIMES_TEN_PLUS(9, 2) ")" READ(SCALAR(9)) \
  "(object u32 9 capture " how "))"
// Class 3 has the bases 1 and 2, and overrides the method of 2 with one that reads the member of 1.
#define VIRTUAL "(class class=1 (field u32 0)) (class class=2 virtual)" \
  "(class class=3 (field 1 class=1 base) (field 2 class=2 base))" \
  "(routine u32 0 method virtual (block)" U(1) "(object 8 class=2 reference))" \
  "(routine u32 0 method virtual (block)" READ(MEMBER(0, "(member 1 class=1 (name 9 class=3))")) \
  "(object 9 class=3 reference))"
#define DERIVED "(object 0 class=3 (make class=3 (make class=1 " U(7) ")(make class=2)))"
#define BASE "(member 2 class=2 (name 0 class=3))"

typedef struct {
  const char *name, *program;
  unsigned value; // What it stores, or the hazard that it has.
} Example;

static const Example defined[] = {
  {"signed-bit-field", "(class class=1 (field i32 0 bits=3))"
   BODY(NEW("(const i32 d)") OUT("(to_u32.i32 (read i32 (member i32 0 " O ")))")), 0xfffffffd},
  {"union-member-written", UNION BODY(NEW(U(1)) SET(ELEMENT(1), U(5)) OUT(READ(ELEMENT(1)))), 5},
  {"reference", BODY(LET(0, U(1)) "(object u32 1 reference " SCALAR(0) ")" SET(SCALAR(1), U(4))
   OUT(READ(SCALAR(0)))), 4},
  {"address-in-device-variable", "(object u32 0 device-variable " U(6) ")"
   "(object u32 1 pointer device-variable " ADDRESS(SCALAR(0)) ")"
   BODY(OUT(READ("(deref u32 " POINTER ")"))), 6},
  {"guards-in-reverse", GUARD(0, 8, 2) GUARD(1, 9, 3)
   BODY(LET(0, U(1)) IF("(closure 0 " SCALAR(0) ")(closure 1 " SCALAR(0) ")") OUT(READ(SCALAR(0)))), 132},
  {"guard-after-break", GUARD(0, 8, 2) GUARD(1, 9, 3)
   BODY(LET(0, U(1)) "(while 0 0 (const bool 1) (block (closure 0 " SCALAR(0) ")(break)"
   "(closure 1 " SCALAR(0) ")))" OUT(READ(SCALAR(0)))), 12},
  {"capture-by-value", LAMBDA("") BODY(LET(0, U(1)) "(closure 0 " READ(SCALAR(0)) ")"
   SET(SCALAR(0), U(5)) "(invoke u32 0)" LET(1, "(invoke u32 0)") OUT(READ(SCALAR(1)))), 122},
  {"capture-by-reference", LAMBDA("reference") BODY(LET(0, U(1)) "(closure 0 " SCALAR(0) ")"
   SET(SCALAR(0), U(5)) "(invoke u32 0)" OUT(READ(SCALAR(0)))), 52},
  {"override", VIRTUAL BODY(DERIVED LET(1, "(invoke u32 0 " BASE ")") OUT(READ(SCALAR(1)))), 7},
  {"sliced", VIRTUAL BODY(DERIVED "(object 2 class=2 (copy class=2 " BASE "))"
   LET(1, "(invoke u32 0 (name 2 class=2))") OUT(READ(SCALAR(1)))), 1},
};

static const Example undefined[] = {
  {"inactive-member", UNION BODY(NEW(U(1)) OUT(READ(MEMBER(1, O)))), HAZARD_PLACE},
  {"element-never-set", UNION BODY(NEW(U(1)) SET(ELEMENT(1), U(5)) OUT(READ(ELEMENT(0)))), HAZARD_PLACE},
  {"overlapping-write", UNION BODY(NEW(U(1)) SET(MEMBER(1, O), READ(MEMBER(0, O)))), HAZARD_PLACE},
  {"index", UNION BODY(NEW(U(1)) SET(ELEMENT(2), U(5))), HAZARD_UNSET},
  {"dangling", BODY(LET(0, U(1)) "(object u32 1 pointer " ADDRESS(SCALAR(0)) ")"
   IF(LET(2, U(2)) SET(POINTER, ADDRESS(SCALAR(2)))) OUT(READ("(deref u32 " POINTER ")"))), HAZARD_PLACE},
  {"device-variable-written", "(object u32 0 device-variable " U(6) ")"
   BODY("(object u32 1 reference " SCALAR(0) ")" SET(SCALAR(1), U(4))), HAZARD_PLACE},
};

static const struct {
  const char *name, *program;
} malformed[] = {
  {"out-of-scope", BODY(IF(LET(0, U(1))) OUT(READ(SCALAR(0))))},
  {"own-initialiser", BODY(LET(0, READ(SCALAR(0))))},
  {"reference-into-union", UNION BODY(NEW(U(1)) "(object u32 1 reference " MEMBER(0, O) ")")},
  {"address-of-bit-field", "(class class=1 (field u32 0 bits=3))"
   BODY(NEW(U(1)) "(object u32 1 pointer " ADDRESS(MEMBER(0, O)) ")")},
  {"too-few-values", "(class class=1 (field u32 0 length=2))" BODY(NEW(U(1)))},
  {"class-in-itself", "(class class=1 (field 0 class=1))" BODY("")},
  {"base-twice", "(class class=1) (class class=2 (field 0 class=1 base) (field 1 class=1 base))" BODY("")},
  {"too-large", "(class class=1 (field u32 0 length=200))" BODY("")},
  {"parameter-with-destructor", "(class class=1 destructor)"
   "(object 0 class=1 kernel-parameter (make class=1))" BODY("")},
  {"recursion", "(routine 0 (block (invoke 0))(block))" BODY("(invoke 0)")},
  {"call-as-argument", "(routine u32 0 (block)" U(1) "(object u32 0))"
   BODY("(invoke u32 0 (invoke u32 0 " U(1) "))")},
  {"call-stored-through-index", "(class class=1 (field u32 2 length=2)) (routine u32 0 (block)" U(1) ")"
   BODY(NEW(U(1) U(2)) SET(ELEMENT(0), "(invoke u32 0)"))},
  {"guard-around-class-result", "(class class=1 (field u32 0))" GUARD(0, 8, 2)
   "(routine 1 class=1 (block " NEW(U(1)) "(closure 0 " MEMBER(0, O) ")) (copy class=1 " O "))" BODY("")},
  {"unknown-feature", "(class class=1 packed)" BODY("")},
};
// clang-format on

static Kernel *read_program(const char *program, const char **problem) {
  g_autofree char *text =
      g_strdup_printf("warpdiff-kernel 4 test 1 1 1 1 1 1 output u32 1 1 (program %s)", program);
  return text_read(text, problem);
}

static Kernel *program_of(const char *program) {
  const char *problem = NULL;
  Kernel *kernel = read_program(program, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return kernel;
}

static void test_defined(const void *data) {
  const Example *example = data;
  g_autoptr(Kernel) kernel = program_of(example->program);
  for (int round = 0; round < 2; round++) {
    g_autoptr(Answer) answer = interp_run(kernel, false);
    g_assert_cmphex(answer->hazards, ==, 0);
    g_assert_cmpuint(answer->outputs[0][0], ==, example->value);
    kernel_prune(kernel);
  }
}

static void test_undefined(const void *data) {
  const Example *example = data;
  g_autoptr(Kernel) kernel = program_of(example->program);
  g_autoptr(Answer) answer = interp_run(kernel, false);
  g_assert_cmphex(answer->hazards, ==, example->value);
}

static void test_malformed(const void *program) {
  const char *problem = NULL;
  g_assert_null(read_program(program, &problem));
  g_assert_nonnull(problem);
}

// The example in object_layout.c.
static void test_layout(void) {
  g_autoptr(Kernel) kernel = program_of(
      "(class class=1) (class class=2 constructor (field i32 0) (field i8 1))"
      "(class class=3 (field 2 class=1 base) (field 3 class=2 base) (field 4 class=1)"
      "  (field i16 5 bits=9))"
      "(object 0 class=3 kernel-parameter (make class=3 (make class=1)"
      "  (make class=2 (const i32 4030201) (const i8 5)) (make class=1) (const i16 6))) (block)");
  g_autoptr(GPtrArray) arguments = object_arguments(kernel);
  const ObjectArgument *argument = arguments->pdata[0];
  const guint8 expected[] = {1, 2, 3, 4, 5, 0xa5, 6, 0xa4};
  g_assert_cmpuint(argument->extent.size, ==, sizeof expected);
  g_assert_cmpint(memcmp(argument->bytes, expected, sizeof expected), ==, 0);
  g_assert_cmpuint(argument->extent.align, ==, 4);
}

static Generated *generate(uint64_t seed) {
  const FamilySettings settings = {(const char *[]){"object", NULL}, 0, 0, true, true, true};
  return family_generate(seed, &settings);
}

static void test_every_feature_is_generated(void) {
  Features seen = 0, all = (1u << FEATURE_NUMBERS) - 1;
  for (uint64_t seed = 0; seed < 100 && seen != all; seed++) {
    g_autoptr(Generated) generated = generate(seed);
    seen |= object_features(generated->kernel);
  }
  g_assert_cmphex(seen, ==, all);
}

static void assert_same_outputs(const Generated *a, const Generated *b) {
  for (unsigned ref = 0; ref < a->kernel->storage_count; ref++) {
    size_t size = a->kernel->storage[ref].count * sizeof(Value);
    if (a->answer->outputs[ref])
      g_assert_cmpint(memcmp(a->answer->outputs[ref], b->answer->outputs[ref], size), ==, 0);
  }
}

static void test_breaking_keeps_the_answer(void) {
  Features broken = 0;
  for (uint64_t seed = 0; seed < 40; seed++) {
    g_autoptr(Generated) generated = generate(seed);
    Features removable = object_features(generated->kernel) & FEATURES_REMOVABLE;
    for (unsigned i = 0; feature_at(removable, i); i++) {
      g_autofree char *text =
          g_strdup_printf("(object !%s class)", feature_name(feature_at(removable, i)));
      g_autoptr(Pattern) pattern = pattern_parse(text);
      Kernel *copy = kernel_copy(generated->kernel);
      if (pattern_break((const Pattern **)&pattern, 1, copy))
        broken |= feature_at(removable, i) & ~object_features(copy);
      g_autoptr(Generated) after = generated_new(copy);
      g_assert_nonnull(after);
      assert_same_outputs(generated, after);
    }
  }
  g_assert_cmphex(broken, ==, FEATURES_REMOVABLE);
}

static void test_pattern_text(void) {
  g_autoptr(Kernel) kernel = program_of(UNION BODY(NEW(U(1))));
  g_autoptr(GPtrArray) patterns = pattern_suggest(kernel);
  g_assert_cmpuint(patterns->len, ==, 1);
  g_autofree char *text = pattern_text(patterns->pdata[0]);
  g_assert_cmpstr(text, ==, "(object !union class array)");
  g_autoptr(Pattern) more = pattern_parse("(object !union lambda)");
  g_assert_true(pattern_occurs((const Pattern **)patterns->pdata, 1, kernel));
  g_assert_false(pattern_occurs((const Pattern **)&more, 1, kernel));
  const char *bad[] = {"(object )", "(object union)", "(object !lambda)", "(object !union onion)",
                       "(object !union"};
  for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
    g_assert_null(pattern_parse(bad[i]));
}

// A made-up compiler, which fails on any class that is passed by value.
static int judge(Generated *const *candidates, unsigned count, Witness *witness,
                 void *unused G_GNUC_UNUSED) {
  *witness = (Witness){0};
  for (unsigned i = 0; i < count; i++)
    if (object_features(candidates[i]->kernel) & HAS_BY_VALUE)
      return (int)i;
  return SHRINK_NONE;
}

static void test_reduction_leaves_only_what_is_needed(void) {
  for (uint64_t seed = 0, reduced = 0; reduced < 3; seed++) {
    g_autoptr(Generated) start = generate(seed);
    if (!(object_features(start->kernel) & HAS_BY_VALUE))
      continue;
    g_autoptr(Generated) end = shrink(start, (Witness){0}, &(Shrinker){judge, .batch = 8});
    g_autofree char *source = print_unit((const Kernel **)&end->kernel, 1, DIALECT_NVIDIA);
    g_test_message("%s", source);
    g_assert_cmpuint(node_count(end->kernel->program, NODE_CLASS), ==, 1);
    g_assert_cmpuint(node_count(end->kernel->program, NODE_FIELD), ==, 0);
    g_assert_cmpuint(node_count(end->kernel->program, NODE_ROUTINE), ==, 1);
    reduced++;
  }
}

// Takes about one candidate in eight, so that every edit meets every kind of kernel.
static int judge_by_dice(Generated *const *candidates, unsigned count, Witness *witness,
                         void *dice) {
  *witness = (Witness){0};
  for (unsigned i = 0; i < count; i++) {
    const char *problem = NULL;
    g_autofree char *text = text_write(candidates[i]->kernel);
    g_autoptr(Kernel) kernel = text_read(text, &problem);
    g_assert_cmpstr(problem, ==, NULL);
    if (node_count(kernel->program, NODE_ROUTINE) && g_rand_int_range(dice, 0, 8) == 0)
      return (int)i;
  }
  return SHRINK_NONE;
}

static void test_every_candidate_can_be_stored(void) {
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  for (uint64_t seed = 100; seed < 106; seed++) {
    g_autoptr(Generated) start = generate(seed);
    g_autoptr(Generated) end =
        shrink(start, (Witness){0}, &(Shrinker){judge_by_dice, .data = dice, .batch = 4});
    g_assert_cmpuint(kernel_ops(end->kernel), <=, kernel_ops(start->kernel));
  }
}

static void add(const char *group, const char *name, const void *data, GTestDataFunc test) {
  g_autofree char *path = g_strjoin("/", "/object", group, name, NULL);
  g_test_add_data_func(path, data, test);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(defined); i++)
    add("defined", defined[i].name, &defined[i], test_defined);
  for (size_t i = 0; i < G_N_ELEMENTS(undefined); i++)
    add("undefined", undefined[i].name, &undefined[i], test_undefined);
  for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
    add("malformed", malformed[i].name, malformed[i].program, test_malformed);
  g_test_add_func("/object/layout", test_layout);
  g_test_add_func("/object/every-feature", test_every_feature_is_generated);
  g_test_add_func("/object/breaking", test_breaking_keeps_the_answer);
  g_test_add_func("/object/pattern-text", test_pattern_text);
  g_test_add_func("/object/reduction", test_reduction_leaves_only_what_is_needed);
  g_test_add_func("/object/candidates", test_every_candidate_can_be_stored);
  return g_test_run();
}
