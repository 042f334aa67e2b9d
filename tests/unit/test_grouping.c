// Groups real finds by their signatures alone, and compares the groups with model-labelled causes.
// A campaign has two more kinds of evidence, which need a GPU: patterns and versions.
#include "generators/lang/text.h"
#include "harness/bugs/describe.h"
#include "ptx/inspect.h"
#include "tests/unit/children.h"

#define MAX_GROUPS_PER_CAUSE 1.3
#define MAX_GROUPS_WITH_PTX 71
#define SHUFFLES 20
#define USUAL_BUILD "nvrtc --fmad=false | ptxas"

typedef struct {
  char *cause;
  Signature *signature;
} Find;

typedef struct {
  unsigned causes, groups;
} Counts;

static void find_free(void *data) {
  Find *find = data;
  g_free(find->cause);
  signature_free(find->signature);
  g_free(find);
}

static Signature *describe_case(const Description *failure, const char *path) {
  g_autofree char *source = NULL;
  g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
  const CompileOptions options = {.arch = "sm_90", .timeout = 120, .headers = true};
  g_autoptr(Compiled) compiled = compile_front(failure->build, source, &options, NULL);
  g_assert_cmpint(compiled->status, ==, COMPILE_OK);
  g_autofree char *ptx = ptx_text(compiled->ptx);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  g_autofree char *head = describe_head(failure->stage, failure->status, failure->detail);
  return signature_of_ptx(head, module);
}

static Signature *describe_kernel(Description failure, const char *text) {
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(text, &problem);
  g_assert_cmpstr(problem, ==, NULL);
  failure.kernel = kernel;
  bool compiled;
  const CompileOptions options = {.arch = "sm_90", .timeout = 120};
  Signature *signature = describe_failure(&failure, &options, &compiled, NULL);
  g_assert_true(compiled);
  return signature;
}

// Cuts a first line of `build NAME` from the text, and returns that build or the usual one.
static GPtrArray *take_build(Toolchains *set, char **text) {
  const char *name = USUAL_BUILD;
  if (g_str_has_prefix(*text, "build ")) {
    name = *text + strlen("build ");
    char *end = strchr(*text, '\n');
    *end = '\0';
    *text = end + 1;
  }
  g_autoptr(GError) error = NULL;
  GPtrArray *builds = build_parse(set, name, &error);
  g_assert_no_error(error);
  return builds;
}

static void load(const char *path, Toolchains *set, GPtrArray *finds) {
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_auto(GStrv) records = g_strsplit(text, "\n== ", -1);
  for (char **record = records + 1; *record; record++) {
    g_auto(GStrv) lines = g_strsplit(*record, "\n", 2);
    g_auto(GStrv) fields = g_strsplit(lines[0], " | ", 4);
    Description failure = {fields[1], status_find(fields[2]), .detail = fields[3]};
    char *body = lines[1];
    g_autoptr(GPtrArray) builds = take_build(set, &body);
    if (g_str_equal(failure.stage, "ptxas"))
      failure.build = builds->pdata[0];
    Find find = {.cause = g_strdup(fields[0])};
    if (g_str_has_prefix(body, "corpus/"))
      find.signature = describe_case(&failure, g_strstrip(body));
    else
      find.signature = describe_kernel(failure, body);
    g_assert_nonnull(find.signature);
    g_ptr_array_add(finds, g_memdup2(&find, sizeof find));
  }
}

// The pairs that signatures can mix, and that only versions tell apart.
static bool need_versions(const char *cause, const char *other) {
  static const char *const pairs[][3] = {
      // Both negate an `abs`. Only the first fails in ptxas 13.0.
      {"negated-abs-compared", "abs-of-upper-word", NULL},
      // Both widen a function's narrow argument. Only the first fails in ptxas 13.5.
      {"byte-converted-as-signed", "char-argument-widened", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
    if (g_strv_contains(pairs[i], cause) && g_strv_contains(pairs[i], other))
      return true;
  return false;
}

// Files the finds in order, as a campaign does, and checks that no group has two causes.
// `name` is NULL to print nothing.
static Counts check_groups(const GPtrArray *finds, const char *name) {
  g_autoptr(GPtrArray) owned = g_ptr_array_new();
  g_autoptr(GPtrArray) groups = g_ptr_array_new(); // The cause of each.
  g_autoptr(GHashTable) causes = g_hash_table_new(g_str_hash, g_str_equal);
  for (unsigned i = 0; i < finds->len; i++) {
    const Find *find = finds->pdata[i];
    g_autoptr(GArray) bugs = signature_find_bugs(owned, find->signature);
    g_autofree char *text = signature_text(find->signature, NULL);
    if (!bugs->len) {
      g_ptr_array_add(groups, find->cause);
      gint64 id = groups->len;
      g_array_append_val(bugs, id);
    }
    find->signature->bug = g_array_index(bugs, gint64, 0);
    const char *cause = groups->pdata[find->signature->bug - 1];
    if (!g_str_equal(cause, find->cause) && !need_versions(cause, find->cause))
      g_test_fail_printf("%s joins %s, with %s", find->cause, cause, text);
    if (name && g_test_verbose())
      g_test_message("%s B%d %s", find->cause, (int)find->signature->bug, text);
    g_ptr_array_add(owned, find->signature);
    g_hash_table_add(causes, find->cause);
  }
  const Counts counts = {g_hash_table_size(causes), groups->len};
  if (name)
    g_test_message("%s: %u finds, %u causes, %u groups", name, finds->len, counts.causes,
                   counts.groups);
  return counts;
}

// No order of arrival may mix two causes.
static void check_other_orders(GPtrArray *finds) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < SHUFFLES; round++) {
    for (unsigned i = finds->len; i > 1; i--) {
      unsigned chosen = (unsigned)g_rand_int_range(random, 0, (gint32)i);
      g_ptr_array_add(finds, g_ptr_array_steal_index(finds, chosen));
    }
    check_groups(finds, NULL);
  }
}

// Returns NULL, and skips the test, if the usual build is not installed.
static Toolchains *need_toolchains(void) {
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) builds = build_parse(set, USUAL_BUILD, &error);
  if (!builds) {
    g_test_skip(error->message);
    return NULL;
  }
  return g_steal_pointer(&set);
}

static void test_real_finds(void) {
  g_autoptr(Toolchains) set = need_toolchains();
  if (!set)
    return;
  g_autoptr(GPtrArray) finds = g_ptr_array_new_with_free_func(find_free);
  load("corpus/finds/hunt.txt", set, finds);
  Counts counts = check_groups(finds, "the campaign");
  g_assert_cmpfloat(counts.groups, <=, MAX_GROUPS_PER_CAUSE * counts.causes);
  load("tests/grouping/corpus.txt", set, finds);
  counts = check_groups(finds, "with the corpus");
  g_assert_cmpfloat(counts.groups, <=, MAX_GROUPS_PER_CAUSE * counts.causes);
  check_other_orders(finds);
}

static void test_finds_with_ptx(void) {
  g_autoptr(Toolchains) set = need_toolchains();
  if (!set)
    return;
  g_autoptr(GPtrArray) finds = g_ptr_array_new_with_free_func(find_free);
  load("corpus/finds/hunt-ptx.txt", set, finds);
  Counts counts = check_groups(finds, "the campaign with PTX");
  g_assert_cmpuint(counts.groups, <=, MAX_GROUPS_WITH_PTX);
  check_other_orders(finds);
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/grouping/real-finds", test_real_finds);
  g_test_add_func("/grouping/finds-with-ptx", test_finds_with_ptx);
  int status = g_test_run();
  compile_stop_workers();
  return status;
}
