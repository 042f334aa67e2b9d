// Compares and describes the results of users' tests, and finds the reference among them.
#include "harness/base/error.h"
#include "harness/test/kinds.h"
#include <stdlib.h>

char *test_filter(const Test *test, const char *text, bool sorted) {
  g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
  guint count = g_strv_length(lines);
  count -= count > 0 && !*lines[count - 1];
  if (sorted)
    qsort(lines, count, sizeof *lines, words_compare);
  GString *kept = g_string_new(NULL);
  for (guint i = 0; i < count; i++) {
    bool ignored = false;
    for (guint j = 0; !ignored && j < test->ignore->len; j++)
      ignored = g_regex_match(test->ignore->pdata[j], lines[i], 0, NULL);
    if (!ignored)
      g_string_append_c(g_string_append(kept, lines[i]), '\n');
  }
  return g_string_free(kept, FALSE);
}

void test_learn_formats(const Test *test, const char *ptx) {
  g_autoptr(PtxModule) module = ptx_mentions(ptx, "vprintf") ? ptx_parse(ptx, NULL) : NULL;
  if (!module)
    return;
  g_autoptr(GPtrArray) formats = ptx_strings(module);
  printout_learn_formats(test->rules, formats);
}

// Buffers, with their open bits and the marks of those, which may be NULL.
typedef struct {
  const GPtrArray *buffers, *open, *marks;
} Outputs;

static Outputs outputs_of(const Result *result) {
  return (Outputs){result->outputs, result->open, result->marks};
}

static Outputs twin_of(const Result *result) {
  return (Outputs){result->twin, result->twin_open, NULL};
}

// Unset bits are compared as the poison that they hold, as they would be on a GPU.
static void copy_open_bits(guint8 *to, size_t size, GBytes *from, Outputs side, guint index) {
  if (!side.open || g_bytes_get_size(from) != size)
    return;
  const guint8 *bytes = g_bytes_get_data(from, NULL);
  const guint8 *bits = g_bytes_get_data(side.open->pdata[index], NULL);
  const guint8 *marks = side.marks ? g_bytes_get_data(side.marks->pdata[index], NULL) : NULL;
  for (size_t i = 0; i < size; i++)
    if (!marks || marks[i] & PTX_DOUBTFUL)
      to[i] ^= (to[i] ^ bytes[i]) & bits[i];
}

// The actual buffers, with the wanted bits wherever those of either side are open.
static GPtrArray *without_open_bits(Outputs actual, Outputs wanted) {
  GPtrArray *buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < actual.buffers->len; i++) {
    GBytes *buffer = g_bytes_ref(actual.buffers->pdata[i]);
    if ((actual.open || wanted.open) && wanted.buffers->pdata[i]) {
      size_t size;
      guint8 *bytes = g_bytes_unref_to_data(buffer, &size);
      copy_open_bits(bytes, size, wanted.buffers->pdata[i], actual, i);
      copy_open_bits(bytes, size, wanted.buffers->pdata[i], wanted, i);
      buffer = g_bytes_new_take(bytes, size);
    }
    g_ptr_array_add(buffers, buffer);
  }
  return buffers;
}

unsigned result_marks(const Result *result) {
  unsigned all_marks = result_printed_marks(result);
  for (guint i = 0; result->marks && i < result->marks->len; i++) {
    size_t size;
    const guint8 *marks = g_bytes_get_data(result->marks->pdata[i], &size);
    for (size_t at = 0; at < size; at++)
      all_marks |= marks[at];
  }
  return all_marks & PTX_MARKS;
}

bool result_is_partly_open(const Result *result) { return result_marks(result) & PTX_DOUBTFUL; }

static void describe_outputs(const Test *test, const char *prefix, Outputs actual, Outputs wanted,
                             GPtrArray *parts) {
  if (!actual.buffers || !wanted.buffers)
    return;
  g_autoptr(GPtrArray) comparable = without_open_bits(actual, wanted);
  g_autofree char *words = case_describe(test->c, comparable, wanted.buffers);
  if (words)
    text_add(parts, "%s%s", prefix, words);
}

static char *join(GPtrArray *parts) {
  return parts->len ? g_strjoinv("; ", (char **)words_get(parts)) : NULL;
}

static void add_part(GPtrArray *parts, char *words) {
  if (words)
    g_ptr_array_add(parts, words);
}

// Threads that print a line in several calls can put its parts in any order.
static bool has_same_characters(const char *a, const char *b) {
  gint64 surplus[G_MAXUINT8 + 1] = {0};
  for (; *a; a++)
    surplus[(guint8)*a]++;
  for (; *b; b++)
    surplus[(guint8)*b]--;
  for (size_t i = 0; i < G_N_ELEMENTS(surplus); i++)
    if (surplus[i])
      return false;
  return true;
}

static char *describe(const Test *test, const Result *actual, const Result *wanted,
                      PrintoutTimings timings) {
  if (actual->status != wanted->status)
    return result_summary(actual);
  if (status_is_crash(actual->status) && !result_same_failure(actual, wanted))
    return result_summary(actual);
  if (actual->status != STATUS_OK)
    return NULL;
  g_autoptr(GPtrArray) parts = words_new();
  describe_outputs(test, "", outputs_of(actual), outputs_of(wanted), parts);
  if (!parts->len)
    describe_outputs(test, "in the `same_as` kernel, ", twin_of(actual), twin_of(wanted), parts);
  if (test->kind->describe)
    add_part(parts, test->kind->describe(test, actual, wanted));
  PrintoutRules *rules = test->rules;
  const char *printed = test->c || test->kernel ? "the printed text" : "stdout";
  bool may_mix_lines = (test->c || test->kernel) && !printout_has_whole_lines(rules);
  unsigned marks = result_printed_marks(actual) | result_printed_marks(wanted);
  bool is_open = marks & PTX_DOUBTFUL;
  if (!is_open && (!may_mix_lines || !has_same_characters(actual->out, wanted->out)))
    add_part(parts, printout_describe(rules, printed, actual->out, wanted->out, timings));
  add_part(parts, printout_describe(rules, "stderr", actual->err, wanted->err, timings));
  if (actual->files && wanted->files)
    add_part(parts, written_describe(rules, actual->files, wanted->files, timings));
  if (actual->exit_status != wanted->exit_status)
    text_add(parts, "the exit status is %d instead of %d", actual->exit_status,
             wanted->exit_status);
  return join(parts);
}

char *test_describe(const Test *test, const Result *actual, const Result *wanted) {
  return describe(test, actual, wanted, PRINTOUT_LEARNT_TIMINGS);
}

bool test_same(const Test *test, const Result *a, const Result *b) {
  g_autofree char *difference = test_describe(test, a, b);
  return difference == NULL;
}

bool test_differs_in_timings(const Test *test, const Result *a, const Result *b) {
  if (test->c || test_same(test, a, b))
    return false;
  g_autofree char *other_difference = describe(test, a, b, PRINTOUT_ALL_TIMINGS);
  return other_difference == NULL;
}

bool test_differs_in_printed_order(const Test *test, const Result *a, const Result *b) {
  if (!printout_has_formats(test->rules) || test_same(test, a, b))
    return false;
  Result reordered = *a;
  reordered.out = b->out;
  return has_same_characters(a->out, b->out) && test_same(test, &reordered, b);
}

char *test_shortfall(const Test *test, const Result *result) {
  if (!result->outputs)
    return NULL;
  g_autoptr(GPtrArray) parts = words_new();
  if (test->c->has_expect) {
    g_autoptr(CaseLaunch) run = case_launch_new(test->c, test->round);
    describe_outputs(test, "", outputs_of(result), (Outputs){.buffers = run->expected}, parts);
  }
  if (!parts->len)
    describe_outputs(test, "in the `same_as` kernel, ", twin_of(result), outputs_of(result), parts);
  return join(parts);
}

bool test_may_fall_short(const Test *test, const Result *result) {
  if (!result->open)
    return false;
  Result as_taken = *result;
  as_taken.open = as_taken.twin_open = NULL;
  g_autofree char *shortfall = test_shortfall(test, &as_taken);
  return shortfall != NULL;
}

// The reference

// A program runs twice, which shows its timings.
static Result *run_for_reference(const Test *test, const Artifact *artifact, const Runner *runner,
                                 GError **error) {
  g_autoptr(Result) first = test_run(test, artifact, runner, NULL, error);
  if (!first || test->c)
    return g_steal_pointer(&first);
  return test_run(test, artifact, runner, NULL, error);
}

Result *test_find_reference(const Test *test, const GPtrArray *artifacts, const Runner *runner,
                            char **name, GError **error) {
  g_autoptr(Result) first = NULL;
  g_autoptr(GPtrArray) agreeing = words_new();
  g_autofree char *trouble = g_strdup("there is no unoptimised build");
  for (guint i = 0; i < artifacts->len; i++) {
    const Artifact *artifact = artifacts->pdata[i];
    g_autoptr(Result) seen = run_for_reference(test, artifact, runner, error);
    if (!seen)
      return NULL;
    g_autofree char *difference = NULL;
    if (seen->status != STATUS_OK)
      difference = result_summary(seen);
    else if (first)
      difference = test_describe(test, seen, first);
    if (!difference) {
      text_add(agreeing, "`%s`", artifact->name);
      if (!first)
        first = g_steal_pointer(&seen);
      continue;
    }
    text_set(&trouble, "with `%s`, %s", artifact->name, difference);
    if (seen->status == STATUS_OK || seen->status == STATUS_FAULT) {
      g_ptr_array_set_size(agreeing, 0);
      break;
    }
  }
  if (agreeing->len > 1) {
    g_autofree char *list = text_list(agreeing);
    text_set(name, "the result on which %s agree", list);
    return g_steal_pointer(&first);
  }
  wd_fail(error, WD_ERROR_UNTESTED,
          "the right result of %s is not known, since no two unoptimised builds agree (%s); %srun "
          "`warpdiff check` on it",
          test->name, trouble, test->c ? "add `expect` to the case, or " : "");
  return NULL;
}
