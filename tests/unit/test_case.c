// Case files: reading them, the launches they make, and comparing outputs.
#include "harness/config/case.h"
#include "harness/test/user.h"
#include "tests/unit/files.h"

#define HEAD "source: k.cu\nkernel: k\ngrid: 1\nblock: 32\n"
#define ARG(keys) HEAD "args:\n- {name: a, " keys "}\n"
#define assert_holds(data, size, type, ...)                                                        \
  g_assert_true(same_bytes(data, size, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__})))

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
  return a_size == b_size && memcmp(a, b, a_size) == 0;
}

static Case *try_case(const char *text, GError **error) {
  write_file("k.cu", "", 0);
  return case_load(write_file("c.yaml", text, -1), error);
}

static Case *load(const char *text) {
  g_autoptr(GError) error = NULL;
  Case *c = try_case(text, &error);
  g_assert_no_error(error);
  return c;
}

static void refused(const char *text, const char *part) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Case) c = try_case(text, &error);
  assert_refused(error, part);
}

static void test_a_bug_without_a_verdict(void) {
  g_autoptr(Case) c = load(HEAD "bug: {stage: ptxas, reduced: a, effect: b, versions: 12.6..}");
  g_assert_false(c->has_verdict);
  g_assert_null(c->wrong_in[0]);
}

static void test_launch(void) {
  write_file("my kernel.PTX", "", 0);
  g_autoptr(Case) c = load("source: my kernel.PTX\nkernel: scan<int, 4>\nsame_as: plain\n"
                           "grid: [2, 3]\nblock: [8, 4, 2]\nshared: 0x100\nrepeat: 5\n"
                           "flags: -O3 -I 'my headers'\nverdict: Miscompile\nwrong_in: clang@19\n"
                           "args:\n"
                           "- {name: n, type: I16, value: -2}\n"
                           "- {name: in, type: i32, count: 5, fill: [7, 8], offset: -1}\n"
                           "- {type: f32, count: 3, output: true, expect: iota}\n"
                           "constants:\n- {name: table, type: u8, fill: [1, 2, 3]}\n");
  g_assert_true(c->ptx && c->repeat == 5 && c->has_expect && !c->has_random && c->has_verdict);
  g_assert_cmpstr(verdict_name(c->verdict), ==, "miscompile");
  g_assert_cmpstr(c->same_as, ==, "plain");
  g_assert_cmpstrv(c->flags, ((const char *[]){"-O3", "-I", "my headers", NULL}));
  g_assert_cmpstr(c->outputs[0]->name, ==, "arg2");

  g_autoptr(CaseLaunch) run = case_launch_new(c, 0);
  const Launch *l = &run->launch;
  g_assert_cmpstr(l->kernel, ==, "scan<int, 4>");
  assert_holds(l->grid, sizeof l->grid, unsigned, 2, 3, 1);
  assert_holds(l->block, sizeof l->block, unsigned, 8, 4, 2);
  g_assert_true(l->shared_bytes == 256 && l->param_count == 3 && l->params[1].size == 8);
  g_assert_true(l->buffer_count == 3 && l->pointer_count == 2);
  assert_holds(l->params[0].data, l->params[0].size, gint16, -2);
  assert_holds(l->buffers[0].data, l->buffers[0].size, int, 7, 8, 7, 8, 7);
  g_assert_true(l->pointers[0].param == 1 && l->pointers[0].offset == -4);
  g_assert_true(l->pointers[1].param == 2 && l->pointers[1].buffer == 1);
  g_assert_true(!l->buffers[1].data && l->buffers[1].output && l->buffers[1].size == 12);
  g_assert_cmpstr(l->buffers[2].symbol, ==, "table");
  assert_holds(l->buffers[2].data, l->buffers[2].size, guint8, 1, 2, 3);
  GBytes *expected = run->expected->pdata[0];
  assert_holds(g_bytes_get_data(expected, NULL), g_bytes_get_size(expected), float, 0, 1, 2);

  g_assert_true(case_check_params(c, (size_t[]){2, 8, 8}, 3, NULL));
  g_autoptr(GError) few = NULL, narrow = NULL;
  case_check_params(c, (size_t[]){2, 8}, 2, &few);
  assert_refused(few, "c.yaml:11: args: 3 given, but the kernel takes 2");
  case_check_params(c, (size_t[]){2, 4, 8}, 3, &narrow);
  assert_refused(narrow, "c.yaml:13: \"in\" has 8 bytes, but the kernel's parameter has 4");
}

static void test_struct_layout(void) {
  typedef struct {
    gint8 tag;
    struct {
      gint16 extents[3];
      float *data;
      bool last;
    } view;
    _Alignas(16) float scale;
    guint8 end;
  } Mirror;
  g_autoptr(Case) c = load(HEAD "args:\n- {type: u8, value: 0}\n- name: p\n  fields:\n"
                                "  - {type: i8, value: -1}\n"
                                "  - name: view\n    fields:\n"
                                "    - {type: i16, value: [4, 5], length: 3}\n"
                                "    - {name: data, type: f32, count: 9, output: true}\n"
                                "    - {type: bool, value: true}\n"
                                "  - {type: f32, value: 0.5, align: 16}\n"
                                "  - {type: u8, value: 9}\n"
                                "- fields: []\n");
  g_autoptr(CaseLaunch) run = case_launch_new(c, 0);
  static const Mirror mirror = {-1, {{4, 5, 4}, NULL, true}, 0.5F, 9};
  g_assert_true(
      same_bytes(run->launch.params[1].data, run->launch.params[1].size, &mirror, sizeof mirror));
  g_assert_cmpuint(c->args[1].align, ==, _Alignof(Mirror));
  g_assert_cmpuint(c->args[2].size, ==, 1);
  g_assert_cmpuint(run->launch.pointers[0].param, ==, 1);
  g_assert_cmpuint(run->launch.pointers[0].at, ==, offsetof(Mirror, view.data));
  g_assert_cmpstr(c->outputs[0]->name, ==, "p.view.data");
}

static void test_random(void) {
  g_autoptr(Case) c = load(HEAD "range: [-2, 1]\nargs:\n"
                                "- &a {name: a, type: i8, count: 500, fill: random}\n"
                                "- {<<: *a, name: b}\n"
                                "- {<<: *a, name: c, type: f64, range: [1e-3, 0.5]}\n");
  g_autoptr(CaseLaunch) first = case_launch_new(c, 0), again = case_launch_new(c, 0);
  g_autoptr(CaseLaunch) next = case_launch_new(c, 1);
  const gint8 *a = first->launch.buffers[0].data;
  const double *reals = first->launch.buffers[2].data;
  g_assert_true(same_bytes(a, 500, again->launch.buffers[0].data, 500));
  g_assert_cmpint(memcmp(a, next->launch.buffers[0].data, 500), !=, 0);
  g_assert_cmpint(memcmp(a, first->launch.buffers[1].data, 500), !=, 0);
  unsigned seen = 0;
  for (int i = 0; i < 500; i++) {
    g_assert_true(a[i] >= -2 && a[i] <= 1 && reals[i] >= 1e-3 && reals[i] <= 0.5);
    seen |= 1U << (a[i] + 2);
  }
  g_assert_cmphex(seen, ==, 0xf);
}

static void write_npy(int version, const char *descr, const char *order, const char *shape) {
  g_autofree char *dict =
      g_strdup_printf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape);
  g_autoptr(GString) file = g_string_new("\x93NUMPY");
  g_string_append_len(file, (char[]){(char)version, 0, (char)strlen(dict), 0, 0, 0},
                      version == 1 ? 4 : 6);
  g_string_append(file, dict);
  g_string_append_len(file, (const char *)(gint16[]){1, -2, 3, 4}, 8);
  write_file("x.npy", file->str, (gssize)file->len);
}

static void test_npy(void) {
  const char *text = ARG("type: i16, fill: {file: x.npy}");
  for (int version = 1; version <= 3; version++) {
    write_npy(version, "<i2", "False", version == 1 ? "(4,)" : "(2, 2)");
    g_autoptr(Case) c = load(text);
    g_autoptr(CaseLaunch) run = case_launch_new(c, 0);
    assert_holds(run->launch.buffers[0].data, run->launch.buffers[0].size, gint16, 1, -2, 3, 4);
  }
  refused(ARG("type: i16, count: 8, fill: {file: x.npy}"), "gives 4 elements, but \"a\" has 8");
  refused(ARG("type: f32, fill: {file: x.npy}"), "x.npy: holds i16, not f32");
  refused(ARG("type: f32, fill: {file: y.npy}"), "y.npy: cannot read it");
  refused(ARG("type: f32, fill: {file: c.yaml}"), "not a .npy file");
  refused(ARG("type: f32, fill: {file: k.cu}"), "not a .npy file");
  refused(ARG("type: f32, fill: {file: .}"), "not a plain file");
  write_npy(1, ">i2", "False", "(4,)");
  refused(text, "astype('<i2')");
  write_npy(1, "<i2", "True", "(2, 2)");
  refused(text, "Fortran order");
  write_npy(1, "<i2", "False", "(5,)");
  refused(text, "8 bytes do not fit the shape (5,)");
}

static void test_compare(void) {
  g_autoptr(Case) c = load(HEAD "tolerance: {absolute: 0.5}\nargs:\n"
                                "- {name: n, type: i32, count: 5, expect: -1}\n"
                                "- {name: x, type: f32, count: 2, expect: [1, 2]}\n"
                                "- {name: free, type: u8, count: 1, output: true}\n");
  g_autoptr(CaseLaunch) run = case_launch_new(c, 0);
  int n[] = {-1, -1, -1, -1, -1};
  float x[] = {1, 2};
  g_autoptr(GPtrArray) got = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(got, g_bytes_new_static(n, sizeof n));
  g_ptr_array_add(got, g_bytes_new_static(x, sizeof x));
  g_ptr_array_add(got, g_bytes_new_static("?", 1));
  g_assert_cmpint(case_compare(c, got, run->expected), ==, CASE_IDENTICAL);
  x[0] = 1.25F;
  g_assert_cmpint(case_compare(c, got, run->expected), ==, CASE_CLOSE);
  g_assert_null(case_describe(c, got, run->expected));
  x[1] = 2.6F;
  g_assert_cmpint(case_compare(c, got, run->expected), ==, CASE_DIFFERENT);
  n[0] = n[2] = n[3] = n[4] = 7;
  g_autofree char *words = case_describe(c, got, run->expected);
  g_assert_cmpstr(
      words, ==,
      "n differs in 4 of 5 elements: n[0] is 7 instead of -1, n[2] is 7 instead of -1, "
      "n[3] is 7 instead of -1, …; x differs in 1 of 2 elements: x[1] is 2.6 instead of 2");
}

static void test_bad_cases(void) {
  refused("", "c.yaml:1: \"source\" is missing");
  refused("source: j.cu\nkernel: k\ngrid: 1\nblock: 1", "c.yaml:1: source: there is no file");
  refused("source: k.py\nkernel: k\ngrid: 1\nblock: 1", "is not a .cu, .cuh or .ptx file");
  refused("source: k.cu\nkernel: k\ngrid: [1, 65536]\nblock: 1", "c.yaml:3: grid: 65536 is out");
  refused("source: k.cu\nkernel: k\ngrid: 1\nblock: [64, 32]", "c.yaml:4: block: 2048 threads");
  refused(HEAD "flags: -D'x", "check its quotes");
  refused(HEAD "verdict: miscompiled", "did you mean \"miscompile\"?");
  refused(HEAD "verdict: agree\nwrong_in: clang 19", "is not a toolchain");
  refused(HEAD "wrong_in: clang", "it needs a `verdict`");
#define BUG(more) HEAD "verdict: miscompile\nbug: {stage: ptxas, reduced: a, effect: b, " more "}"
  refused(BUG("versions: 12.6..") "\nwrong_in: clang", "remove `wrong_in`");
  refused(BUG("versions: 12.6 to 13.3"), "is not a range");
  refused(BUG("versions: 13.3..12.6"), "put the older one first");
  refused(BUG("versions: 12.6.., nvcc_from: 12.6"), "a version before 12.6");
  refused(BUG("versions: 12.6..13.3"), "give `fixed_in`");
  refused(BUG("versions: 12.6.., fixed_in: 13.4"), "must end before 13.4");
  refused(BUG("versions: 12.6..13.4, fixed_in: 13.4"), "must end before 13.4");
  refused(HEAD "tolerance: 1e-5", "say which kind");
  refused(HEAD "range: [0, 1]", "c.yaml:5: range: it bounds `random`");
  refused(HEAD "args: {type: i32, value: 1}", "args: expected a list");
  refused(HEAD "args: [7]", "expected `key: value` pairs");
  refused(HEAD "constants: [{name: t, type: u8, count: 1}]", "\"fill\" is missing");
}

static void test_bad_arguments(void) {
  refused(ARG("type: float, value: 1"), "c.yaml:6: type: \"float\" is not known; expected one of");
  refused(ARG("value: 1"), "c.yaml:6: args: \"type\" is missing");
  refused(ARG("type: u8, value: 256"), "value: 256 is out of range");
  refused(ARG("type: u8, value: 1, count: 2"), "count: it is for a buffer");
  refused(ARG("type: u8, value: [1, 2]"), "only under `fields`");
  refused(ARG("type: u8, fill: 0"), "\"a\" needs a count");
  refused(ARG("type: u8, count: 2"), "\"fill\" is missing");
  refused(ARG("type: u8, count: 1,000, fill: 0"), "unknown key \"000\"");
  refused(ARG("type: u8, count: 2, fill: zeros"), "give a number, a list, iota, random");
  refused(ARG("type: u8, count: 2, fill: [1, 2, 3]"), "fill: gives 3 elements");
  refused(ARG("type: u8, count: 2, fill: 0, offset: 3"), "expected -2 to 2");
  refused(ARG("type: u8, count: 2, fill: 0, range: [0, 1]"), "it bounds only `random`");
  refused(ARG("type: i8, count: 2, fill: random, range: [1, -1]"), "the lower one first");
  refused(ARG("type: u8, count: 2, fill: 0, expect: 1, output: no"), "needs `output: true`");
  refused(ARG("type: u8, count: 2, expect: random"), "cannot be random");
  refused(ARG("type: u8, count: 2, expect: 0, tolerance: {ulps: 1}"), "only for floats");
  refused(ARG("type: u64, count: 0x2000000000000001, fill: 0"), "limit of 1024 MiB");
  refused(ARG("fields: [{type: u64, value: 0, length: 5000}]"), "32764 bytes of parameters");
  refused(ARG("fields: [], align: 12"), "not a power of two");
  refused(ARG("fields: []") "- {name: a, fields: []}", "c.yaml:7: name: \"a\" is already used");
}

// Loads a folder's case files, leaving out those that name a whole program, and counts them.
static int load_known_cases(const char *folder) {
  g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
  g_assert_nonnull(names); // Run this from the root of the repository.
  int count = 0;
  for (const char *name; (name = g_dir_read_name(names));) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_str_has_suffix(name, ".yaml") || !g_file_get_contents(path, &text, NULL, NULL) ||
        g_str_has_prefix(text, "program:"))
      continue;
    g_autoptr(GError) error = NULL;
    g_autoptr(Case) c = case_load(path, &error);
    g_assert_no_error(error);
    g_assert_true(c->has_verdict);
    count++;
  }
  return count;
}

static void test_corpus(void) {
  g_assert_cmpint(load_known_cases("corpus"), >=, 17);
  g_assert_cmpint(load_known_cases("corpus/findings"), >=, 35);
}

// As a program's file has them, with "@" for its folder.
static void assert_flags(const char *written, const char *wanted) {
  g_autofree char *text = g_strdup_printf("program: k.cu\nflags: %s\n", written);
  g_autoptr(GError) error = NULL;
  g_autoptr(Test) test = test_load(write_file("p.yaml", text, -1), &error);
  g_assert_no_error(error);
  g_autofree char *joined = g_strjoinv(" ", test->flags);
  g_autoptr(GString) flags = g_string_new(joined);
  g_string_replace(flags, test->directory, "@", 0);
  g_assert_cmpstr(flags->str, ==, wanted);
}

static void test_spellings_of_flags(void) {
  write_file("k.cu", "", 0);
  write_file("first.h", "", 0);
  write_file("options", "-DA\r\n-I inc\r\n", -1);
  assert_flags("--define-macro A=1,B -D=C --undefine-macro=E", "-DA=1 -DB -DC -UE");
  assert_flags("['-DF(a,b)=a', '-DL={1,b}']", "-DF(a,b)=a -DL={1,b}");
  assert_flags("--include-path a,b -I=c -isystemd", "-I@/a -I@/b -I@/c -isystem=@/d");
  assert_flags("--compiler-options '-Wall,-DA -I inc'", "-Xcompiler=-Wall -DA -I@/inc");
  assert_flags("--pre-include first.h -include cstdio", "-include=@/first.h -include=cstdio");
  assert_flags("--options-file options", "-DA -I@/inc");
  assert_flags("-Xptxas -O1 -Werror -lineinfo -std c++17",
               "-Xptxas=-O1 -Werror -lineinfo -std=c++17");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/case/launch", test_launch);
  g_test_add_func("/case/struct-layout", test_struct_layout);
  g_test_add_func("/case/random", test_random);
  g_test_add_func("/case/npy", test_npy);
  g_test_add_func("/case/compare", test_compare);
  g_test_add_func("/case/bad-cases", test_bad_cases);
  g_test_add_func("/case/bad-arguments", test_bad_arguments);
  g_test_add_func("/case/bug-without-verdict", test_a_bug_without_a_verdict);
  g_test_add_func("/case/spellings-of-flags", test_spellings_of_flags);
  g_test_add_func("/case/corpus", test_corpus);
  return g_test_run();
}
