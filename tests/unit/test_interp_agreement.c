// Compiles generated kernels once, and runs each both on the PTX interpreter and on the GPU at
// ptxas -O0. Where the two differ, the tree's answer says which is wrong: if the interpreter has
// it, two oracles that share no code speak against ptxas, and otherwise this test fails.
// docs/interpreter.md has the variables that size a run.
#include "generators/families/family.h"
#include "generators/lang/text.h"
#include "harness/base/cores.h"
#include "harness/base/output.h"
#include "harness/base/text.h"
#include "harness/diagnose/ptx_verdict.h"
#include "harness/test/generated_launch.h"
#include "harness/toolchain/front_arch.h"
#include "ptx/kernel.h"
#include "tests/unit/children.h"
#include "tests/unit/kernels.h"

enum { BATCH = 48, FRONTS = 3, PATHS = FRONTS + 1, MOST_KEPT = 200, SHOWN_DIFFERENCES = 8 };
enum { RIGHT_FOR_ONE_UNSUPPORTED = 10000 };

typedef enum {
  OUTCOME_RIGHT,       // Both give the tree's answer.
  OUTCOME_OPEN,        // The GPU gives it, and the interpreter does but for bits that it doubts.
  OUTCOME_UNCOMPILED,  // A compiler failed on it, or lacks one of its operations.
  OUTCOME_BOTH_WRONG,  // The PTX allows what the GPU gives, so the front end is wrong.
  OUTCOME_UNSET,       // They differ only in bits that the PTX never sets.
  OUTCOME_UNSUPPORTED, // The interpreter cannot tell.
  OUTCOME_GPU_UNRUN,   // The driver refused it.
  OUTCOME_GPU_WRONG,   // Only the interpreter gives the answer.
  OUTCOME_DISAGREE,    // They differ, and the interpreter does not give the answer.
  OUTCOME_COUNT,
  OUTCOME_FIRST_KEPT = OUTCOME_BOTH_WRONG,
} Outcome;

static const char *const outcome_names[OUTCOME_COUNT] = {"right",      "open",      "uncompiled",
                                                         "both-wrong", "unset",     "unsupported",
                                                         "gpu-unrun",  "gpu-wrong", "disagree"};

// One way from a tree to PTX.
typedef struct {
  Build *build; // NULL if this machine lacks it.
  _Atomic unsigned counts[OUTCOME_COUNT];
} Path;

typedef struct {
  Runner gpu, interpreter;
  Path paths[PATHS];
  guint64 first_seed, batches;
  gint64 deadline;
  const char *folder; // Or NULL.
  _Atomic guint64 next_batch;
} Suite;

// Kernels of one batch that are compiled together.
typedef struct {
  Suite *suite;
  Path *path;
  Generated **kernels;
  const guint64 *seeds;
  unsigned count;
} Part;

// Comparing

// Before they are judged. Only what the interpreter is sure of is compared.
static bool same_runs(const Result *ours, const Result *theirs) {
  if (ours->status != STATUS_OK || theirs->status != STATUS_OK)
    return ours->status == theirs->status;
  return ptx_verdict_allows(ours, theirs);
}

// Judges both.
static Outcome compare(const Generated *generated, Result *ours, Result *theirs) {
  if (ours->status == STATUS_REFUSED && theirs->status == STATUS_REFUSED)
    return OUTCOME_BOTH_WRONG;
  if (ours->status != STATUS_OK && !status_fails(ours->status))
    return OUTCOME_UNSUPPORTED;
  if (theirs->status != STATUS_OK && !status_fails(theirs->status))
    return OUTCOME_GPU_UNRUN;
  bool same = same_runs(ours, theirs);
  // What a GPU makes of undefined PTX is left to chance: an overrun may read a neighbour.
  bool undefined = ours->status == STATUS_FAULT || ptx_verdict_splits_warp(ours);
  if (ours->status == STATUS_OK)
    launch_judge(generated, ours);
  if (theirs->status == STATUS_OK)
    launch_judge(generated, theirs);
  if (undefined && status_fails(theirs->status))
    return OUTCOME_BOTH_WRONG;
  if (status_fails(ours->status) && !same)
    return OUTCOME_DISAGREE;
  if (status_fails(ours->status))
    return status_fails(theirs->status) ? OUTCOME_BOTH_WRONG : OUTCOME_UNSET;
  if (status_fails(theirs->status))
    return same ? OUTCOME_BOTH_WRONG : OUTCOME_GPU_WRONG;
  if (!same)
    return OUTCOME_DISAGREE;
  return ours->status == STATUS_OK ? OUTCOME_RIGHT : OUTCOME_OPEN;
}

// Keeping

static void describe(GString *out, const char *device, const Generated *generated,
                     const Result *result) {
  g_autofree char *summary = result_summary(result);
  g_string_append_printf(out, "%s: %s\n", device, summary);
  if (!result->outputs) {
    g_string_append_printf(out, "%s\n", result->log ? result->log : "");
    return;
  }
  g_autoptr(GBytes) actual = launch_actual(result);
  g_autofree char *differences = launch_differences(generated, actual, SHOWN_DIFFERENCES);
  g_string_append_printf(out, "%s\n", differences);
}

static void put(const Suite *suite, const char *stem, const char *ending, const char *text) {
  g_autofree char *name = g_strconcat(stem, ending, NULL);
  g_autoptr(GError) error = NULL;
  output_put(suite->folder, name, text, strlen(text), &error);
  g_assert_no_error(error);
}

static void keep(const Part *part, unsigned index, Outcome outcome, const Compiled *compiled,
                 const Result *ours, const Result *theirs) {
  const Generated *generated = part->kernels[index];
  g_autofree char *stem =
      g_strdup_printf("%s-%" G_GUINT64_FORMAT, outcome_names[outcome], part->seeds[index]);
  g_autofree char *name = print_kernel_name(index, part->count);
  g_autoptr(GString) notes = g_string_new(NULL);
  g_string_printf(notes, "%s: %s, of the family %s, in %s\n", stem, name, generated->kernel->family,
                  part->path->build->name);
  describe(notes, "The interpreter", generated, ours);
  describe(notes, "The GPU", generated, theirs);
  if (!part->suite->folder) {
    g_printerr("%s", notes->str);
    return;
  }
  g_autofree char *tree = text_write(generated->kernel);
  g_autofree char *whole = compiled_ptx_text(compiled);
  g_autoptr(PtxModule) module = ptx_parse(whole, NULL);
  g_autofree char *alone = module ? ptx_isolate(module, name) : NULL;
  put(part->suite, stem, ".txt", notes->str);
  put(part->suite, stem, ".kernel", tree);
  put(part->suite, stem, ".ptx", alone ? alone : whole);
  g_autofree char *source = print_unit((const Kernel *[]){generated->kernel}, 1, DIALECT_NVIDIA);
  put(part->suite, stem, ".cu", source);
}

// Running

static GPtrArray *run_on(const Runner *runner, const Part *part, const Compiled *compiled) {
  g_autoptr(GPtrArray) names = words_new();
  for (unsigned i = 0; i < part->count; i++)
    g_ptr_array_add(names, print_kernel_name(i, part->count));
  const Image image = runner_image(runner, compiled);
  g_autoptr(GError) error = NULL;
  GPtrArray *results =
      generated_run(part->kernels, (char **)names->pdata, part->count, &image, runner, &error);
  g_assert_no_error(error);
  return results;
}

static void run_part(const Part *part, const Compiled *compiled) {
  g_autoptr(GPtrArray) ours = run_on(&part->suite->interpreter, part, compiled);
  g_autoptr(GPtrArray) theirs = run_on(&part->suite->gpu, part, compiled);
  for (unsigned i = 0; ours && theirs && i < part->count; i++) {
    Outcome outcome = compare(part->kernels[i], ours->pdata[i], theirs->pdata[i]);
    unsigned before = part->path->counts[outcome]++;
    if (outcome >= OUTCOME_FIRST_KEPT && before < MOST_KEPT)
      keep(part, i, outcome, compiled, ours->pdata[i], theirs->pdata[i]);
  }
}

static void try_part(const Part *part) {
  const Runner *runner = &part->suite->gpu;
  const Build *build = part->path->build;
  g_autoptr(GError) error = NULL;
  g_autoptr(Compiled) front =
      generated_compile_front(part->kernels, part->count, build, runner, &error);
  g_autoptr(Compiled) compiled = NULL;
  if (front)
    compiled = generated_compile_finish(front, build, runner, &error);
  g_assert_no_error(error);
  if (compiled && compiled->status == COMPILE_OK) {
    run_part(part, compiled);
    return;
  }
  if (!compiled || compiled->status == COMPILE_HUNG || part->count == 1) {
    part->path->counts[OUTCOME_UNCOMPILED] += part->count;
    return;
  }
  unsigned half = part->count / 2;
  try_part(&(Part){part->suite, part->path, part->kernels, part->seeds, half});
  try_part(&(Part){part->suite, part->path, part->kernels + half, part->seeds + half,
                   part->count - half});
}

// Every other batch has no front end, and the rest take the front ends in turn.
static Path *path_of(Suite *suite, guint64 batch) {
  if (batch % 2)
    return &suite->paths[FRONTS];
  return &suite->paths[batch / 2 % FRONTS];
}

static void try_batch(Suite *suite, guint64 batch) {
  static const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  Path *path = path_of(suite, batch);
  if (!path->build)
    return;
  g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  guint64 seeds[BATCH];
  for (unsigned i = 0; i < BATCH; i++) {
    guint64 seed = suite->first_seed + batch * BATCH + i;
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    if (is_beyond_interpreter(generated->kernel) ||
        !generated_can_compile(suite->gpu.arch, path->build, generated->kernel)) {
      path->counts[OUTCOME_UNCOMPILED]++;
      continue;
    }
    seeds[kernels->len] = seed;
    g_ptr_array_add(kernels, g_steal_pointer(&generated));
  }
  if (kernels->len)
    try_part(&(Part){suite, path, (Generated **)kernels->pdata, seeds, kernels->len});
}

static void *work(void *data) {
  Suite *suite = data;
  while (g_get_monotonic_time() < suite->deadline) {
    guint64 batch = suite->next_batch++;
    if (batch >= suite->batches)
      break;
    try_batch(suite, batch);
  }
  return NULL;
}

// The test

static guint64 setting(const char *name, guint64 usual) {
  const char *text = g_getenv(name);
  g_autoptr(GError) error = NULL;
  if (text && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &usual, &error))
    g_error("%s: %s", name, error->message);
  return usual;
}

static void choose_builds(Suite *suite, const Toolchains *set) {
  const char *clang = g_getenv("AGREEMENT_CLANG");
  g_autofree char *with_clang = g_strconcat(clang ? clang : "clang", " -O2 | ptxas -O0", NULL);
  const char *const texts[PATHS] = {
      "nvrtc | ptxas -O0", "nvrtc " FRONT_ARCH_SECOND_FLAG " | ptxas -O0", with_clang, "ptxas -O0"};
  for (unsigned i = 0; i < PATHS; i++) {
    g_autoptr(GError) missing = NULL;
    g_autoptr(Build) build = build_parse_one(set, texts[i], &missing);
    if (build)
      suite->paths[i].build = build_without_contraction(build);
    else
      g_test_message("left out: %s", missing->message);
  }
}

static void conclude(const Path *path) {
  g_autoptr(GString) line = g_string_new(path->build->name);
  g_string_append_c(line, ':');
  for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    g_string_append_printf(line, " %u %s,", path->counts[outcome], outcome_names[outcome]);
  g_test_message("%s", g_string_truncate(line, line->len - 1)->str);
  g_assert_cmpuint(path->counts[OUTCOME_RIGHT], >, 0);
  g_assert_cmpuint(path->counts[OUTCOME_DISAGREE], ==, 0);
  // A front end's wrong PTX can branch on bits that it leaves open.
  g_assert_cmpuint(path->counts[OUTCOME_UNSUPPORTED], <=,
                   path->counts[OUTCOME_RIGHT] / RIGHT_FOR_ONE_UNSUPPORTED);
}

static void run_all(Suite *suite) {
  unsigned count = cores_count() + (cores_count() + 3) / 4; // Some wait for the GPU.
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  for (unsigned i = 0; i < count; i++)
    g_ptr_array_add(threads, g_thread_new("agreement", work, suite));
  for (unsigned i = 0; i < count; i++)
    g_thread_join(threads->pdata[i]);
  compile_stop_workers();
}

static void test_agreement(void) {
  g_autoptr(GError) missing = NULL;
  g_autoptr(Device) gpu = device_open(DEVICE_GPU, 0, &missing);
  g_autoptr(Toolchains) set = toolchains_discover();
  if (!gpu || !toolchains_for(set, JOB_ASSEMBLE)) {
    g_test_skip(missing ? missing->message : "it needs ptxas");
    return;
  }
  g_autoptr(Device) interpreter = device_open(DEVICE_PTX, 0, NULL);
  gint64 start = g_get_monotonic_time();
  Suite suite = {
      .gpu = {set, gpu, device_info(gpu)->arch, .compile_timeout = 30, .kernel_timeout = 1},
      .first_seed = setting("AGREEMENT_SEED", 0),
      .batches = (setting("AGREEMENT_KERNELS", 2 * FRONTS * BATCH) + BATCH - 1) / BATCH,
      .deadline = start + (gint64)setting("AGREEMENT_SECONDS", 300) * G_USEC_PER_SEC,
      .folder = g_getenv("AGREEMENT_FOLDER")};
  suite.interpreter = suite.gpu;
  suite.interpreter.device = interpreter;
  if (suite.folder)
    g_assert_no_errno(g_mkdir_with_parents(suite.folder, 0777));
  choose_builds(&suite, set);
  run_all(&suite);
  g_test_message("%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " batches of %d, in %.0f s",
                 MIN(suite.next_batch, suite.batches), suite.batches, BATCH,
                 (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
  for (Path *path = suite.paths; path < suite.paths + PATHS; path++) {
    if (path->build)
      conclude(path);
    build_unref(path->build);
  }
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/interp-agreement/gpu/families", test_agreement);
  return g_test_run();
}
