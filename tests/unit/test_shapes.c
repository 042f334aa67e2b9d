// Which known bug a signature is taken for. A campaign has more evidence, which takes a device.
#include "generators/lang/text.h"
#include "harness/bugs/recognise.h"
#include "harness/test/generated.h"
#include "tests/unit/children.h"
#include "tests/unit/conformance.h"

// Finds that are named rightly with their campaign held out. It is no share, since most finds are
// added because they were called new.
#define LEAST_NAMED 340
#define MOST_MISNAMED 0.07 // Of all finds.
#define MOST_HIDDEN 0.15   // Likewise.

static const Sighting in_ptxas_13 = {
    TOOLCHAIN_PTXAS, .tool = &(const Toolchain){TOOLCHAIN_PTXAS, .version = "13.0.88"}};

static SignatureLikeness likeness(const char *found, const char *known) {
  g_autofree char *first = g_strdup_printf("v%d ptx{%s} head", SIGNATURE_VERSION, found);
  g_autofree char *second = g_strdup_printf("v%d ptx{%s} head", SIGNATURE_VERSION, known);
  g_autoptr(Signature) a = signature_parse(first), b = signature_parse(second);
  return signature_likeness(a, b);
}

static void test_likeness(void) {
  const char *clamp = "0=div.float 1=minmax.float#<0 2=minmax.float#<1";
  const char *least = "0=minmax.32<1 1=minmax.32<2 2=neg.32";
  g_assert_cmpint(likeness(least, least), ==, LIKENESS_EQUAL);
  g_assert_cmpint(likeness("0=logic.32<1 1=minmax.32<2 2=minmax.32<3 3=neg.32", least), ==,
                  LIKENESS_CONTAINS);
  g_assert_cmpint(likeness("0=mul.float 1=minmax.float#<0 2=minmax.float#<1", clamp), ==,
                  LIKENESS_CORE);
  g_assert_cmpint(likeness("0=abs.32<1 1=neg.32", least), ==, LIKENESS_REMOTE);
  g_assert_cmpint(likeness(clamp, least), ==, LIKENESS_NONE);
  const char *branch = "0=bra<1 1=set.32";
  g_assert_cmpint(likeness(branch, branch), ==, LIKENESS_REMOTE);
  // A bug that needs only some of those instructions is another.
  g_assert_cmpint(likeness("0=minmax.32<1 1=neg.32", least), ==, LIKENESS_NONE);
  g_assert_cmpint(likeness("0=minmax.float# 1=minmax.float#<0", clamp), ==, LIKENESS_NONE);
}

// A kernel that stores %r9 after `body` and `sums` further sums and products.
static char *words_for(const Sighting *sighting, const char *body, unsigned sums) {
  g_autoptr(GString) ptx =
      g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n"
                   ".visible .entry k(.param .u64 p, .param .u32 n) {\n"
                   ".reg .b32 %r<10>;\n.reg .b64 %rd;\nld.param.u64 %rd, [p];\n"
                   "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%rd];\nld.param.u32 %r8, [n];\n");
  g_string_append(ptx, body);
  for (unsigned i = 0; i < sums; i++)
    g_string_append(ptx, "add.s32 %r9, %r9, %r3;\nmul.lo.s32 %r9, %r9, %r3;\n");
  g_string_append(ptx, "st.global.u32 [%rd], %r9;\nret;\n}\n");
  return naming_words(naming_of_code(sighting, STATUS_WRONG_VALUE, NULL, ptx->str));
}

static void test_users_code(void) {
  const char *least = "neg.s32 %r4, %r8;\nmin.s32 %r5, %r4, %r1;\nmin.s32 %r9, %r5, %r2;\n";
  g_autofree char *alone = words_for(&in_ptxas_13, least, 0);
  g_assert_cmpstr(alone, ==, "this is min-of-negated, fixed in CUDA 13.4");
  g_autofree char *buried = words_for(&in_ptxas_13, least, 20);
  g_assert_cmpstr(buried, ==, "this looks like min-of-negated, fixed in CUDA 13.4");
  g_autofree char *deep = words_for(&in_ptxas_13, least, 5000);
  g_assert_cmpstr(deep, ==, buried);
  g_autofree char *no_version = words_for(&(Sighting){.stage = TOOLCHAIN_PTXAS}, least, 0);
  g_assert_cmpstr(no_version, ==, buried);
  g_assert_null(words_for(&in_ptxas_13, "min.s32 %r9, %r0, %r1;\n", 20));
  g_assert_null(words_for(&(Sighting){.stage = TOOLCHAIN_NVRTC}, least, 0));
  const Toolchain before = {TOOLCHAIN_PTXAS, .version = "12.4"};
  const Toolchain after = {TOOLCHAIN_PTXAS, .version = "13.4"};
  g_assert_null(words_for(&(Sighting){TOOLCHAIN_PTXAS, .tool = &before}, least, 0));
  g_assert_null(words_for(&(Sighting){TOOLCHAIN_PTXAS, .tool = &after}, least, 0));
}

// As if ptxas got `-abs(a) >= -45` wrong, or the same with another operation than abs. The
// signature is like no known bug's.
static char *words_by_scan(const ConformanceSetup *setup, const char *operation) {
  g_autofree char *text = g_strdup_printf(
      "warpdiff-kernel 3 arith 1 1 1 1 1 1 input i32 1 1 8 output u32 1 1 (program (block (store 1 "
      "0 "
      "(builtin u32 0) (to_u32.bool (ge.i32 (neg.i32 (%s.i32 (load i32 0 0 (builtin u32 0)))) "
      "(const i32 ffffffffffffffd3))))))",
      operation);
  const char *problem = NULL;
  Kernel *kernel = text_read(text, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  g_autoptr(Test) test = generated_test_new(generated_new(kernel));
  const Failure failure = {test, .result = &(Result){.status = STATUS_WRONG_VALUE},
                           .bad = setup->build, .stage = "ptxas",
                           .tool = build_last_stage(setup->build)->tool};
  g_autofree char *plain = g_strdup_printf("v%d ptx{0=add.32} head", SIGNATURE_VERSION);
  g_autoptr(Signature) signature = signature_parse(plain);
  g_autoptr(GHashTable) told_apart = g_hash_table_new(NULL, NULL);
  g_autoptr(GError) error = NULL;
  Naming naming;
  recognise(&setup->runner, &failure, signature, NULL, &naming, told_apart, &error);
  g_assert_no_error(error);
  return naming_words(naming);
}

static void test_scan_patterns_name_new_shapes(void) {
  g_auto(ConformanceSetup) setup = {0};
  if (!conformance_open(&setup, DEVICE_PTX, "ptxas -O3"))
    return;
  g_autofree char *words = words_by_scan(&setup, "abs");
  g_assert_cmpstr(words, ==, "this looks like negated-abs-compared, not fixed yet");
  g_assert_null(words_by_scan(&setup, "not"));
}

// How many shapes match a signature that holds min-of-negated, in a kernel of so many operations.
static guint count_loose_matches(unsigned ops) {
  g_autoptr(GString) text =
      g_string_new("warpdiff-kernel 3 arith 1 1 1 1 1 1 output u32 1 1 (program (block "
                   "(assign 0 (builtin u32 0))");
  for (unsigned i = 0; i < ops; i++)
    g_string_append(text, " (assign 0 (not.u32 (var u32 0)))");
  g_string_append(text, " (store 0 0 (builtin u32 0) (var u32 0))))");
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(text->str, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  g_autofree char *graph =
      g_strdup_printf("v%d ptx{0=logic.32<1 1=minmax.32<2 2=minmax.32<3 3=neg.32 4=clz.32<0} head",
                      SIGNATURE_VERSION);
  g_autoptr(Signature) signature = signature_parse(graph);
  g_autoptr(Signature) shape = shapes_signature(signature, STATUS_WRONG_VALUE, NULL, kernel);
  g_autoptr(GArray) matches = shapes_match(shape, kernel, &in_ptxas_13, LIKENESS_BURIED);
  return matches->len;
}

static void test_large_kernel_is_not_named_by_chance(void) {
  g_assert_cmpuint(count_loose_matches(5), >, 0);
  g_assert_cmpuint(count_loose_matches(80), ==, 0);
}

// mul24-overflow is in both of NVIDIA's front ends, and only the second shows some of its shapes.
static void test_shapes_of_second_front_end(void) {
  const Toolchain nvrtc = {TOOLCHAIN_NVRTC, .version = "13.0.88"};
  const Sighting sighting = {TOOLCHAIN_NVRTC, &nvrtc, true, .needs_second_front = true};
  const GPtrArray *shapes = shapes_all();
  guint tried[2] = {0};
  for (guint i = 0; i < shapes->len; i++) {
    const Shape *shape = shapes->pdata[i];
    if (!shape->find || !g_str_equal(shape->find->cause, "mul24-overflow"))
      continue;
    g_autoptr(GArray) matches = shapes_match(shape->signature, NULL, &sighting, LIKENESS_EQUAL);
    bool matches_itself = false;
    for (guint m = 0; m < matches->len; m++)
      matches_itself |= g_array_index(matches, ShapeMatch, m).shape == shape;
    g_assert_cmpint(matches_itself, ==, strstr(shape->find->build, "compute_100") != NULL);
    tried[matches_itself]++;
  }
  g_assert_true(tried[false] && tried[true]);
}

// Files of one campaign start alike, as hunt-ptx.txt and hunt-ptx-later.txt do.
static bool share_campaign(const Find *a, const Find *b) {
  g_autofree char *first = g_path_get_basename(a->file), *second = g_path_get_basename(b->file);
  if (g_str_has_prefix(first, "hunt-ptx"))
    return g_str_has_prefix(second, "hunt-ptx");
  return g_str_equal(first, second);
}

// No version is given, so every bug of the stage is a candidate.
static GArray *match_find(const Shape *shape) {
  const Sighting sighting = {toolchain_kind_named(shape->find->stage), .in_second_front = true};
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(shape->find->kernel, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  return shapes_match(shape->signature, kernel, &sighting, LIKENESS_BURIED);
}

// Whether it would get a name if its cause were a new bug.
static bool hides_behind_another(const Shape *shape, const GArray *matches) {
  for (guint i = 0; i < matches->len; i++)
    if (g_array_index(matches, ShapeMatch, i).shape->entry != shape->entry)
      return true;
  return false;
}

static const CatalogueEntry *name_without_its_campaign(const Shape *shape, const GArray *matches) {
  for (guint i = 0; i < matches->len; i++) {
    const Shape *known = g_array_index(matches, ShapeMatch, i).shape;
    if (!known->find || !share_campaign(known->find, shape->find))
      return known->entry;
  }
  return NULL;
}

static void test_held_out_finds(void) {
  const GPtrArray *shapes = shapes_all();
  guint finds = 0, known = 0, named = 0, misnamed = 0, hidden = 0;
  for (guint i = 0; i < shapes->len; i++) {
    const Shape *shape = shapes->pdata[i];
    if (!shape->find)
      continue;
    g_autoptr(GArray) matches = match_find(shape);
    const CatalogueEntry *entry = name_without_its_campaign(shape, matches);
    hidden += hides_behind_another(shape, matches);
    finds++;
    known += shape->entry != NULL;
    named += entry && entry == shape->entry;
    misnamed += entry && entry != shape->entry;
    if (g_test_verbose())
      g_test_message("%s %s%s: %s", shape->find->file, shape->find->cause,
                     shape->entry ? "" : " (no case)", entry ? entry->name : "new");
  }
  g_test_message("%u finds, %u of known bugs: %u named rightly, %u wrongly; %u match another",
                 finds, known, named, misnamed, hidden);
  g_assert_cmpuint(named, >=, LEAST_NAMED);
  g_assert_cmpfloat(hidden, <=, MOST_HIDDEN * finds);
  g_assert_cmpfloat(misnamed, <=, MOST_MISNAMED * finds);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/shapes/likeness", test_likeness);
  g_test_add_func("/shapes/users-code", test_users_code);
  g_test_add_func("/shapes/scan-patterns", test_scan_patterns_name_new_shapes);
  g_test_add_func("/shapes/large-kernel", test_large_kernel_is_not_named_by_chance);
  g_test_add_func("/shapes/second-front-end", test_shapes_of_second_front_end);
  g_test_add_func("/shapes/held-out-finds", test_held_out_finds);
  return g_test_run();
}
