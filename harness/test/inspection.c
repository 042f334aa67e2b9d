// Runs a kernel's PTX on the interpreter in several ways, and puts what that finds into words.
#include "harness/test/inspection.h"
#include "harness/test/kinds.h"
#include "harness/test/launch.h"

enum { STEPS_PER_SECOND = 200000000, PILOT_BLOCKS = 4, ALLOCATION_UNIT = 256 };
enum { LEAST_RECORDED_WINDOW = 8 << 20 };
static const char STRUCT_WORDS[] = "\\b(?:struct|class|union)\\b|[pP]air\\b|tuple\\b";
static const guint8 OTHER_POISONS[] = {0x00, 0x3C};

typedef struct {
  const Test *test;
  const Artifact *artifact;
  Runner runner; // With the interpreter as its device.
  PtxOptions options;
  Inspection *inspection;
} Inspector;

guint64 inspection_steps(const Runner *runner) {
  return (guint64)CLAMP(runner->kernel_timeout * STEPS_PER_SECOND, 1, PTX_MAX_STEPS);
}

void inspection_free(Inspection *inspection) {
  if (!inspection)
    return;
  result_free(inspection->seen);
  g_free(inspection->finding);
  g_free(inspection->gap);
  g_free(inspection);
}

bool inspection_is_clean(const Inspection *inspection) {
  return inspection && !inspection->finding && !inspection->gap;
}

bool inspection_sides_with(const Inspection *inspection, const Test *test, const Result *good,
                           const Result *bad) {
  if (!inspection_is_clean(inspection))
    return false;
  return test_same(test, good, inspection->seen) && !test_same(test, bad, inspection->seen);
}

// Words

static const struct {
  const char *heading, *subject, *other;
} wordings[] = {
    [PTX_FINDING_OVERRUN] = {"An access is out of bounds", "it "},
    [PTX_FINDING_MISALIGNED] = {"An access is misaligned", "it "},
    [PTX_FINDING_UNSET] = {"An uninitialised value is used", "", "It is loaded"},
    [PTX_FINDING_RACE] = {"Threads race", "it ", "The other access is"},
    [PTX_FINDING_BAD_MASK] = {"A warp operation has a bad mask", "", "That lane waits"},
    [PTX_FINDING_DIVERGENT_BARRIER] = {"A barrier splits a warp", "", "Other lanes wait"},
    [PTX_FINDING_DEADLOCK] = {"Threads deadlock", ""},
    [PTX_FINDING_TRAP] = {"The kernel traps", ""},
};

static char *name_line(const char *path, unsigned line) {
  g_autofree char *name = g_path_get_basename(path);
  return g_strdup_printf("%s:%u", name, line);
}

// "block_scan.cuh:80 (called from k.cu:9)". For a case in PTX, its own line comes first.
static char *name_place(const Test *test, const PtxPlace *place) {
  bool is_own_ptx = test->c && test->ptx;
  if (!place->file && !is_own_ptx)
    return g_strdup_printf("line %u of the PTX", place->ptx_line);
  if (!place->file)
    return name_line(test->file_name, place->ptx_line);
  char *words = name_line(place->file, place->line);
  if (place->caller_file) {
    g_autofree char *caller = name_line(place->caller_file, place->caller_line);
    text_set(&words, "%s (called from %s)", words, caller);
  }
  if (is_own_ptx)
    text_set(&words, "%s:%u, from %s", test->file_name, place->ptx_line, words);
  return words;
}

static char *name_index(const unsigned index[3]) {
  if (!index[1] && !index[2])
    return g_strdup_printf("%u", index[0]);
  return g_strdup_printf("(%u, %u, %u)", index[0], index[1], index[2]);
}

static char *name_thread(const PtxPlace *place) {
  g_autofree char *thread = name_index(place->thread);
  g_autofree char *block = name_index(place->block);
  return g_strdup_printf("thread %s of block %s", thread, block);
}

// With the names that the source has for its variables.
static char *plain_message(const char *message) {
  g_autoptr(GString) plain = g_string_new(message);
  g_autofree char *mangled = text_find(message, "\\b(_Z\\w+)");
  if (mangled) {
    g_autofree char *whole = ptx_demangle(mangled, false);
    g_autofree char *last = text_find(whole, "(\\w+)\\z");
    g_string_replace(plain, mangled, last ? last : mangled, 1);
  }
  return text_replace(plain->str, "\\b__local_depot\\d+", "the function's local variables");
}

static char *describe(const Test *test, const PtxFinding *finding) {
  g_autofree char *place = name_place(test, &finding->place);
  g_autofree char *thread = name_thread(&finding->place);
  g_autofree char *message = plain_message(finding->message);
  char *sentence = g_strdup_printf("%s at %s, in %s: %s%s.", wordings[finding->kind].heading, place,
                                   thread, wordings[finding->kind].subject, message);
  if (!finding->other.ptx_line || !wordings[finding->kind].other)
    return sentence;
  g_autofree char *other = name_place(test, &finding->other);
  if (finding->kind == PTX_FINDING_RACE) {
    g_autofree char *rival = name_thread(&finding->other);
    text_set(&other, "%s, in %s", other, rival);
  }
  text_set(&sentence, "%s %s at %s.", sentence, wordings[finding->kind].other, other);
  return sentence;
}

// Findings

static void find(Inspector *inspector, const PtxFinding *finding) {
  Inspection *inspection = inspector->inspection;
  if (!finding || inspection->finding)
    return;
  inspection->finding = describe(inspector->test, finding);
  inspection->kind = finding->kind;
  const PtxPlace *place = &finding->place;
  if (place->file)
    inspection->line = LINE_OF_LIBRARY;
  if (place->caller_file ||
      (place->file && g_str_has_suffix(place->file, inspector->test->file_name)))
    inspection->line = LINE_OF_SOURCE;
}

static bool is_output(const Case *c, int region) {
  for (const CaseData *data = c->data; data < c->data + c->data_count; data++)
    if (data->place != CASE_VALUE && region-- == 0)
      return data->output;
  return false;
}

// A recording may lack memory that its launch reaches. But nothing lies between the end of a small
// allocation, which is recorded whole, and the next address that the driver would give out.
static bool may_be_unrecorded(const Test *test, const PtxFinding *finding) {
  if (!test->kernel || finding->kind != PTX_FINDING_OVERRUN || finding->space != PTX_GLOBAL)
    return false;
  if (finding->region < 0 || finding->offset < 0)
    return true;
  guint64 size = g_array_index(test->sample->launch.regions, ReplayRegion, finding->region).size;
  if (size >= LEAST_RECORDED_WINDOW)
    return true;
  return (guint64)finding->offset / ALLOCATION_UNIT > (size - 1) / ALLOCATION_UNIT;
}

static bool is_unset_decision(const PtxFinding *finding) {
  return finding->kind == PTX_FINDING_UNSET && finding->region < 0;
}

static bool is_bug(const Test *test, const PtxFinding *finding) {
  if (!finding->certain || may_be_unrecorded(test, finding))
    return false;
  if (finding->kind != PTX_FINDING_UNSET)
    return true;
  return test->c && is_output(test->c, finding->region);
}

// The first that is a bug whatever comes of it, or NULL. `run` may be NULL.
static const PtxFinding *first_bug(const Test *test, const PtxRun *run) {
  for (guint i = 0; run && i < run->findings->len; i++)
    if (is_bug(test, run->findings->pdata[i]))
      return run->findings->pdata[i];
  return NULL;
}

static const PtxFinding *first_unset_copy(const Test *test, const PtxRun *run) {
  for (guint i = 0; run && i < run->unset_copies->len; i++)
    if (is_bug(test, run->unset_copies->pdata[i]))
      return run->unset_copies->pdata[i];
  return NULL;
}

static const PtxFinding *first_unset_decision(const Result *result) {
  const PtxRun *runs[] = {result->interpreted, result->twin_interpreted};
  for (size_t k = 0; k < G_N_ELEMENTS(runs); k++) {
    for (guint i = 0; runs[k] && i < runs[k]->findings->len; i++) {
      const PtxFinding *finding = runs[k]->findings->pdata[i];
      if (finding->certain && is_unset_decision(finding))
        return finding;
    }
  }
  return NULL;
}

static const PtxFinding *first_unsure(const PtxRun *run) {
  for (guint i = 0; run && i < run->findings->len; i++) {
    const PtxFinding *finding = run->findings->pdata[i];
    if (finding->kind != PTX_FINDING_UNSET)
      return finding;
  }
  return NULL;
}

// For a run with no bug.
static char *find_gap(const Test *test, const Result *result) {
  const PtxRun *run = result->interpreted;
  const PtxFinding *unsure = first_unsure(run);
  if (!unsure)
    unsure = first_unsure(result->twin_interpreted);
  if (unsure) {
    g_autofree char *words = describe(test, unsure);
    words[strlen(words) - 1] = '\0';
    if (may_be_unrecorded(test, unsure))
      return g_strconcat("it reaches memory that the recording lacks. ", words, NULL);
    return g_strconcat("this may be harmless, or may not be so on a GPU. ", words, NULL);
  }
  if (result->status != STATUS_OK)
    return g_strdup(result_words(result));
  return NULL;
}

static void read_result(Inspector *inspector, const Result *result) {
  const Test *test = inspector->test;
  Inspection *inspection = inspector->inspection;
  find(inspector, first_bug(test, result->interpreted));
  find(inspector, first_bug(test, result->twin_interpreted));
  const PtxFinding *copy = first_unset_copy(test, result->interpreted);
  if (!copy)
    copy = first_unset_copy(test, result->twin_interpreted);
  if (copy && !inspection->finding) {
    find(inspector, copy);
    inspection->may_be_padding =
        !test->ptx && test_mentions(test, inspector->runner.toolchains, STRUCT_WORDS);
  }
  if (!inspection->finding && !inspection->gap)
    inspection->gap = find_gap(test, result);
}

// Running

static Result *run(const Inspector *inspector, PtxOrder order, guint8 poison, GError **error) {
  PtxOptions options = inspector->options;
  options.order = order;
  const RunManner manner = {poison, .interpreter = &options};
  return test_run(inspector->test, inspector->artifact, &inspector->runner, &manner, error);
}

static guint64 count_blocks(const Test *test) {
  const unsigned *grid = test->c ? test->c->grid : test->sample->launch.grid;
  return (guint64)grid[0] * grid[1] * grid[2];
}

// A few blocks show how many fit in the steps. A quarter of those is kept for blocks that do more.
static bool choose_blocks(Inspector *inspector, GError **error) {
  PtxOptions *options = &inspector->options;
  options->blocks = PTX_MAX_BLOCKS;
  if (count_blocks(inspector->test) <= 4 * PILOT_BLOCKS)
    return true;
  options->blocks = PILOT_BLOCKS;
  g_autoptr(Result) pilot = run(inspector, PTX_ASCENDING, TEST_POISON, error);
  if (!pilot)
    return false;
  if (!pilot->interpreted)
    return true;
  guint64 per_block = pilot->interpreted->steps / PILOT_BLOCKS + 1;
  guint64 fitting = options->steps / per_block * 3 / 4;
  // A sample clears nothing, so it gets only a part of the time.
  if (fitting < count_blocks(inspector->test))
    fitting /= 16;
  options->blocks = (unsigned)CLAMP(fitting, 2, PTX_MAX_BLOCKS);
  return true;
}

// The unset bytes of an output that is never written hold the poison too.
static bool same_where_written(const Test *test, const Result *other, const Result *first) {
  if (!other->outputs || !first->outputs)
    return test_same(test, other, first);
  g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < other->outputs->len; i++) {
    size_t size;
    guint8 *bytes = g_bytes_unref_to_data(g_bytes_ref(other->outputs->pdata[i]), &size);
    const guint8 *marks = g_bytes_get_data(other->marks->pdata[i], NULL);
    for (size_t at = 0; test->c->outputs[i]->fill.kind == FILL_NONE && at < size; at++)
      if (!(marks[at] & PTX_WRITTEN))
        bytes[at] = TEST_POISON;
    g_ptr_array_add(outputs, g_bytes_new_take(bytes, size));
  }
  Result repainted = *other;
  repainted.outputs = outputs;
  return test_same(test, &repainted, first);
}

static bool try_other_poisons(Inspector *inspector, GError **error) {
  const Test *test = inspector->test;
  Inspection *inspection = inspector->inspection;
  const Result *seen = inspection->seen;
  const PtxFinding *decision = first_unset_decision(seen);
  if (!decision || inspection->finding)
    return true;
  g_autofree char *shortfall = test_shortfall(test, seen);
  bool matters = shortfall || seen->status == STATUS_FAULT || seen->status == STATUS_HANG;
  for (size_t i = 0; !matters && seen->status == STATUS_OK && i < sizeof OTHER_POISONS; i++) {
    g_autoptr(Result) other = run(inspector, PTX_ASCENDING, OTHER_POISONS[i], error);
    if (!other)
      return false;
    matters = !same_where_written(test, other, seen);
  }
  if (matters && test->c)
    find(inspector, decision);
  else if (matters && !inspection->gap)
    inspection->gap = g_strdup("what it writes depends on a value that it has not set");
  return true;
}

static bool try_other_order(Inspector *inspector, GError **error) {
  Inspection *inspection = inspector->inspection;
  if (inspection->finding || inspection->seen->status != STATUS_OK)
    return true;
  g_autoptr(Result) other = run(inspector, PTX_DESCENDING, TEST_POISON, error);
  if (!other)
    return false;
  read_result(inspector, other);
  if (other->status != STATUS_OK)
    return true;
  inspection->unsteady = !test_same(inspector->test, other, inspection->seen);
  if (inspection->unsteady && !inspection->gap)
    inspection->gap = g_strdup("the order of its threads changes its result");
  return true;
}

Inspection *inspection_run(const Test *test, const Artifact *artifact, const Runner *runner,
                           guint64 steps, GError **error) {
  g_autoptr(Inspection) inspection = g_new0(Inspection, 1);
  Inspector inspector = {test, artifact, *runner, {.races = true, .steps = steps}, inspection};
  g_autoptr(Device) device = inspector.runner.device = device_open(DEVICE_PTX, 0, error);
  if (!device || !choose_blocks(&inspector, error))
    return NULL;
  inspection->seen = run(&inspector, PTX_ASCENDING, TEST_POISON, error);
  if (!inspection->seen)
    return NULL;
  read_result(&inspector, inspection->seen);
  if (!try_other_poisons(&inspector, error) || !try_other_order(&inspector, error))
    return NULL;
  return g_steal_pointer(&inspection);
}
