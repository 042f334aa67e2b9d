// What the interpreter allows of intrinsics, and how they are checked, reduced and matched.
#include "generators/lang/intrinsic.h"
#include "generators/lang/text.h"
#include "generators/shrink/pattern.h"
#include "generators/shrink/shrink.h"
#include "harness/bugs/title.h"
#include "harness/test/generated.h"

// Storage 0 is an input, 1 an output, 2 a shared array, 3 mbarriers, and 4 and 5 bins.
#define STORAGE                                                                                    \
  "input u32 1 4 1 2 3 4\noutput u32 1 128\nshared u32 1 64\nshared u64 1 2\n"                     \
  "updated u32 1 1 5\nupdated u32 1 1 0\n"
#define N(hex) "(const u32 " #hex ")"
#define T "(builtin u32 0)"
#define OWN "(builtin u32 1)"
#define AT(ref, index) "(element " #ref " 0 " index ")"
#define DO(name, kids) "(intrinsic " name " " kids ")"
#define IF(condition, statements) "(if " condition " (block " statements ") (block))"
#define FIRST(statements) IF("(eq.u32 " OWN N(0) ")", statements)
#define WARP_0(statements) IF("(lt.u32 " OWN N(20) ")", statements)
#define WARP_1(statements) IF("(ge.u32 " OWN N(20) ")", statements)
#define SYNC "(barrier)"
#define WRITE FIRST("(store 2 0 " N(0) N(7) ")")
#define READ "(store 1 0 " T " (load u32 2 0 " N(0) "))"
#define RESULT "(assign 0 (result u32))"
#define KEEP "(store 1 0 " T " (var u32 0))"

#define COPY(to) DO("cp.async.ca.4", AT(2, N(to)) AT(0, N(1)) N(0))
#define COMMIT DO("cp.async.commit_group", "")
#define WAIT_GROUP(n) DO("cp.async.wait_group", N(n))
#define WAIT_ALL DO("cp.async.wait_all", "")
#define BARRIER AT(3, N(0))
#define INIT(count) FIRST(DO("mbarrier.init", BARRIER N(count)))
#define ARRIVE DO("mbarrier.arrive", BARRIER)
#define WAIT(parity) DO("mbarrier.test_wait", BARRIER N(parity))
#define EXPECT(bytes) DO("mbarrier.arrive.expect_tx", BARRIER N(bytes))
#define BULK DO("cp.async.bulk.load", AT(2, N(0)) AT(0, N(0)) N(10) BARRIER)
#define NAMED(how) DO("bar." how, N(4) N(1) N(0))
#define CLUSTER DO("cluster.arrive", N(0)) DO("cluster.wait", N(0))
#define REMOTE DO("cluster.load.u32", AT(2, N(0)) N(1) RESULT) KEEP
#define FETCH(at) DO("intrinsic.fetch.add.u32", at " (add.u32 " T N(3) ")" N(0) N(0) RESULT) KEEP
#define UPDATE(op, scope) DO("intrinsic.update." op ".u32", AT(4, N(0)) T N(0) N(scope))
#define CHAIN DO("intrinsic.chain.add.u32", AT(4, N(0)) T AT(5, N(0)) N(0) N(0))

// Two blocks of two warps, which are one cluster.
static Kernel *read_kernel(const char *body) {
  g_autofree char *text = g_strconcat(
      "warpdiff-kernel 5 test 2 1 1 64 1 1\n" STORAGE "(program 10 (block ", body, "))", NULL);
  const char *problem;
  return text_read(text, &problem);
}

typedef struct {
  const char *name, *body;
  int first_output; // -1 if the kernel is refused.
} Example;

static const Example examples[] = {
    {"copy/waited-for", FIRST(COPY(0) COMMIT WAIT_GROUP(0)) SYNC READ, 2},
    {"copy/older-group", FIRST(COPY(0) COMMIT COPY(1) COMMIT WAIT_GROUP(1) READ WAIT_ALL), 2},
    {"copy/newer-group", FIRST(COPY(1) COMMIT COPY(0) COMMIT WAIT_GROUP(1) READ WAIT_ALL), -1},
    {"copy/not-committed", FIRST(COPY(0) WAIT_GROUP(0) READ WAIT_ALL), -1},
    {"copy/barrier-before-wait", FIRST(COPY(0)) SYNC WAIT_ALL READ, -1},
    {"copy/never-waited-for", FIRST(COPY(0)), -1},
    {"copy/misaligned", FIRST(DO("cp.async.ca.8", AT(2, N(1)) AT(0, N(0)) N(0)) WAIT_ALL), -1},
    {"mbarrier/orders", INIT(1) SYNC WRITE FIRST(ARRIVE) WAIT(0) READ, 7},
    {"mbarrier/write-after-arrival", INIT(1) SYNC FIRST(ARRIVE) WRITE WAIT(0) READ, -1},
    {"mbarrier/init-not-seen", INIT(40) ARRIVE, -1},
    {"mbarrier/too-few-arrive", INIT(2) SYNC FIRST(ARRIVE) WAIT(0), -1},
    {"mbarrier/arrives-without-a-wait", INIT(1) SYNC FIRST(ARRIVE ARRIVE), -1},
    {"mbarrier/phase-overtakes-a-wait", INIT(1) SYNC FIRST(ARRIVE) WAIT(0) FIRST(ARRIVE), -1},
    {"mbarrier/two-phases",
     INIT(1) SYNC FIRST(ARRIVE) WAIT(0) SYNC WRITE FIRST(ARRIVE) WAIT(1) READ, 7},
    {"mbarrier/wait-may-be-early", INIT(1) SYNC FIRST(ARRIVE WAIT(0) ARRIVE) WAIT(1), -1},
    {"mbarrier/read-as-data", INIT(1) SYNC "(assign 0 (load u64 3 0 " N(0) "))", -1},
    {"bulk/waited-for", INIT(1) SYNC FIRST(EXPECT(10) BULK) WAIT(0) READ, 1},
    {"bulk/others-waited", INIT(1) SYNC FIRST(EXPECT(10) BULK) SYNC WARP_0(WAIT(0)) READ, -1},
    {"bulk/bytes-missing", INIT(1) SYNC FIRST(EXPECT(20) BULK) WAIT(0), -1},
    {"named/arrival-orders-nothing-for-itself",
     WARP_0(WRITE NAMED("arrive") READ) WARP_1(NAMED("sync") READ) SYNC, -1},
    {"named/consumer",
     WARP_1("(store 2 0 (and.u32 " OWN N(1f) ")" N(9) ")" NAMED("arrive"))
         WARP_0(NAMED("sync") READ) SYNC,
     9},
    {"named/warp-may-have-ended", WARP_0(NAMED("arrive")) WARP_1(NAMED("sync")), -1},
    {"named/nobody-comes", WARP_0(NAMED("sync")), -1},
    {"named/arrives-twice",
     WARP_0(NAMED("arrive") NAMED("arrive") NAMED("arrive")) WARP_1(NAMED("sync")) SYNC, -1},
    {"named/part-of-a-warp", FIRST(NAMED("arrive")), -1},
    {"cluster/reads", WRITE CLUSTER REMOTE CLUSTER, 7},
    {"cluster/block-barrier", CLUSTER WRITE SYNC REMOTE CLUSTER, -1},
    {"cluster/block-may-have-ended", WRITE CLUSTER REMOTE, -1},
    {"atomic/own-slot", "(store 2 0 " OWN N(6) ")" FETCH(AT(2, OWN)), 6},
    {"atomic/contended-old-value", FETCH(AT(4, N(0))), -1},
    {"atomic/contended", UPDATE("add", 0) CLUSTER "(store 1 0 " T " (load u32 4 0 " N(0) "))",
     8133},
    {"atomic/narrow-scope", UPDATE("add", 1), -1},
    {"atomic/two-operations", UPDATE("add", 0) UPDATE("xor", 0), -1},
    {"atomic/chain", CHAIN CLUSTER "(store 1 0 " T " (load u32 5 0 " N(0) "))", 8133 * 8133 - 25},
    {"atomic/broken-chain", CHAIN UPDATE("add", 0), -1},
};

static void test_example(const void *data) {
  const Example *example = data;
  Kernel *kernel = read_kernel(example->body);
  g_assert_nonnull(kernel);
  g_autoptr(Generated) generated = generated_new(kernel);
  if (example->first_output < 0) {
    g_assert_null(generated);
    return;
  }
  g_assert_nonnull(generated);
  g_assert_cmpint((int)generated->answer->outputs[1][0], ==, example->first_output);
}

static void test_wrong_trees(void) {
  static const char *const bodies[] = {
      DO("nothing-of-that-name", ""),
      WAIT_GROUP(8),
      DO("cp.async.wait_group", T),
      DO("cp.async.ca.4", AT(0, N(0)) AT(0, N(0)) N(0)),
      DO("cp.async.ca.4", AT(2, N(0)) AT(0, N(0)) N(4)),
      DO("mbarrier.arrive", AT(2, N(0))),
      DO("cluster.load.u32", AT(2, N(0)) N(1)),
      DO("cluster.load.u32", AT(2, N(0)) N(1) "(assign 0 " T ")"),
      RESULT,
  };
  for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
    g_assert_null(read_kernel(bodies[i]));
}

#define TWO_FETCHES                                                                                \
  "(store 2 0 " OWN T ")" FETCH(AT(2, OWN))                                                        \
      DO("intrinsic.fetch.xor.u32",                                                                \
         AT(2, OWN) "(var u32 0)" N(0)                                                             \
             N(0) "(assign 1 (result u32))") "(store 1 0 " T " (mul.u32 (var u32 1) (var u32 0)))"

// The failure needs a product of two values, whose operands may come from anywhere.
static int find_product(Generated *const *candidates, unsigned count,
                        Witness *witness G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *text = text_write(candidates[i]->kernel);
    if (strstr(text, "(mul.u32 (var") && node_count(candidates[i]->kernel->program, NODE_VAR) > 1)
      return (int)i;
  }
  return -1;
}

static void test_reduction(void) {
  g_autoptr(Generated) start = generated_new(read_kernel(TWO_FETCHES));
  const Shrinker shrinker = {.test = find_product, .batch = 1};
  g_autoptr(Generated) reduced = shrink(start, (Witness){0}, &shrinker);
  g_assert_cmpuint(node_count(reduced->kernel->program, NODE_INTRINSIC), ==, 0);
  g_assert_cmpuint(kernel_ops(reduced->kernel), ==, 1);
}

static void test_patterns(void) {
  g_autoptr(Generated) before = generated_new(read_kernel(TWO_FETCHES));
  g_autoptr(GPtrArray) suggested = pattern_suggest(before->kernel);
  const Pattern *pattern = suggested->pdata[0];
  g_autofree char *text = pattern_text(pattern);
  g_assert_cmpstr(text, ==, "(atomic-add !(add.32))");
  Kernel *kernel = kernel_copy(before->kernel);
  g_assert_cmpuint(pattern_break(&pattern, 1, kernel), ==, 1);
  g_assert_false(pattern_occurs(&pattern, 1, kernel));
  g_autoptr(Generated) after = generated_new(kernel);
  g_assert_cmpint(
      memcmp(after->answer->outputs[1], before->answer->outputs[1], 128 * sizeof(Value)), ==, 0);
  g_assert_null(pattern_parse("(add.32 !(atomic-add))"));
}

static void check_title(const char *body, const char *subject) {
  g_autoptr(Test) test = generated_test_new(generated_new(read_kernel(body)));
  const Failure failure = {test, .result = &(Result){.status = STATUS_WRONG_VALUE},
                           .levels = "ptxas"};
  g_autofree char *title = title_of_failure(&failure);
  g_autofree char *wanted = g_strdup_printf("ptxas: %s gives the wrong value", subject);
  g_assert_cmpstr(title, ==, wanted);
}

#define PRODUCT(b)                                                                                 \
  "(assign 2 (and.u32 " T N(0) "))" DO("mma.m16n8k8.f16.f16.f16.f16", ZERO ZERO b ZERO ZERO RESULT \
                                       "(assign 1 (result u32))") KEEP
#define ZERO "(var u32 2)"

static void test_titles(void) {
  check_title(FIRST(COPY(0) COMMIT WAIT_GROUP(0)) SYNC READ, "cp.async.ca.4");
  check_title(PRODUCT(N(3c003c00)), "mma.m16n8k8.f16.f16.f16.f16 with a constant operand");
  check_title(PRODUCT("(add.u32 " ZERO ZERO ")"), "mma.m16n8k8.f16.f16.f16.f16 of a + a");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
    g_autofree char *path = g_strconcat("/intrinsic/", examples[i].name, NULL);
    g_test_add_data_func(path, &examples[i], test_example);
  }
  g_test_add_func("/intrinsic/wrong-trees", test_wrong_trees);
  g_test_add_func("/intrinsic/reduction", test_reduction);
  g_test_add_func("/intrinsic/patterns", test_patterns);
  g_test_add_func("/intrinsic/titles", test_titles);
  return g_test_run();
}
