// Every row of the PTX interpreter's table, against the GPU at ptxas -O0. With no GPU, ptxas still
// says which forms exist, and the interpreter must run those.
#include "harness/base/process.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include "harness/device/device.h"
#include "harness/toolchain/toolchain.h"
#include "tests/interp/trials.h"
#include <math.h>

enum { UNIT = 100, SHOWN = 3, FORMS_ON_GPU = 1100, MEMORY_FORMS_ON_GPU = 150, FORMS_ELSE = 8 };

typedef struct {
  const char *ptxas;
  Device *interpreter;
  Device *gpu; // Or NULL.
  const char *arch;
  const Row *const *tables;
  GMutex lock;
  GHashTable *covered; // The rows of which ptxas has taken a form.
  _Atomic unsigned compared, differing;
} Suite;

// The cubin, or else NULL and what ptxas said.
static GBytes *assemble(const Suite *suite, const GPtrArray *trials, char **log) {
  g_autofree char *text = trials_module((Trial **)trials->pdata, trials->len, suite->arch);
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  const char *ptx = scratch_write(scratch, "trials.ptx", text, -1, NULL);
  const char *cubin = scratch_path(scratch, "trials.cubin");
  const char *argv[] = {suite->ptxas, "-O0", "-arch", suite->arch, "-o", cubin, ptx, NULL};
  g_autoptr(GError) error = NULL;
  g_autoptr(ProcessResult) result = process_run(&(ProcessSpec){.argv = argv}, &error);
  g_assert_no_error(error);
  *log = g_strdup(result->err);
  char *code;
  size_t size;
  if (!process_succeeded(result) || !g_file_get_contents(cubin, &code, &size, NULL))
    return NULL;
  return g_bytes_new_take(code, size);
}

// Drops the trials on the lines that ptxas complains of. False if it names none.
static bool drop_refused(GPtrArray *trials, const char *log) {
  g_auto(GStrv) lines = text_find_all(log, "line (\\d+); (?:error|fatal)");
  guint before = trials->len;
  for (guint i = trials->len; i-- > 0;) {
    g_autofree char *line = g_strdup_printf("%u", i + 2);
    if (g_strv_contains((const char *const *)lines, line))
      g_ptr_array_remove_index(trials, i);
  }
  return trials->len < before;
}

static GPtrArray *launch_all(Device *device, const Image *image, const GPtrArray *inputs) {
  static const guint64 blob[] = {0x8091a2b3c4d5e6f7, 2, 3, G_MAXUINT64};
  static const LaunchParam params[] = {{NULL, 8}, {NULL, 8}, {blob, sizeof blob}};
  static const LaunchPointer pointers[] = {{.param = 0, .buffer = 0}, {.param = 1, .buffer = 1}};
  Launch launches[UNIT];
  LaunchBuffer buffers[UNIT][2];
  char names[UNIT][16];
  for (guint i = 0; i < inputs->len; i++) {
    g_snprintf(names[i], sizeof names[i], "k%u", i);
    buffers[i][0] = (LaunchBuffer){inputs->pdata[i], .size = THREADS * RECORD};
    buffers[i][1] = (LaunchBuffer){NULL, THREADS * RECORD, .output = true};
    launches[i] =
        (Launch){names[i], {1, 1, 1}, {THREADS, 1, 1}, 0, params, buffers[i], pointers, 3, 2, 2};
  }
  g_autoptr(GError) error = NULL;
  GPtrArray *results = device_run(device, image, launches, inputs->len,
                                  &(RunOptions){.timeout = 10, .poison = 0xa5}, &error);
  g_assert_no_error(error);
  return results;
}

static guint64 bytes_at(const guint8 *bytes, size_t at, unsigned size) {
  guint64 value = 0;
  memcpy(&value, bytes + at, size);
  return value;
}

static double number_of(const Type *type, guint64 bits) {
  return real_to_double(real_decode(&type->format, bits));
}

// Wider than the errors that PTX documents, and far narrower than a wrong function.
static bool is_close(const Trial *trial, const Type *type, guint64 input, guint64 ours,
                     guint64 theirs) {
  const char *name = trial->row->name;
  double a = number_of(type, ours);
  double b = number_of(type, theirs);
  bool is_periodic = g_str_equal(name, "sin") || g_str_equal(name, "cos");
  if (a == b || (isnan(a) && isnan(b)) || (is_periodic && fabs(number_of(type, input)) > 100))
    return true;
  double error = MAX(ldexp(8, -(int)type->format.fraction_bits), 1e-4);
  if (g_str_equal(name, "tanh"))
    error = MAX(error, 1e-3);
  double floor = number_of(type, (guint64)2 << type->format.fraction_bits);
  if (is_periodic || g_str_equal(name, "lg2") || g_str_equal(name, "tanh"))
    floor = error;
  double largest = number_of(type, real_largest(&type->format));
  a = CLAMP(a, -largest, largest);
  b = CLAMP(b, -largest, largest);
  return fabs(a - b) <= error * fabs(a) + floor;
}

static void show_inputs(GString *out, const Trial *trial, const guint8 *record) {
  for (unsigned slot = 0; slot <= CELL_SLOT; slot++)
    if (trial->inputs[slot])
      g_string_append_printf(out, " %" G_GINT64_MODIFIER "x",
                             bytes_at(record, slot * SLOT_BYTES, 8));
}

// The first few differences, or "".
static GString *compare(const Trial *trial, const guint8 *input, const RunResult *ours,
                        const guint8 *theirs) {
  const guint8 *data = g_bytes_get_data(ours->outputs->pdata[0], NULL);
  const guint8 *open = g_bytes_get_data(ours->open->pdata[0], NULL);
  const guint8 *marks = g_bytes_get_data(ours->marks->pdata[0], NULL);
  GString *out = g_string_new(NULL);
  unsigned count = 0;
  unsigned warps = 0; // A bit for each that differs.
  for (unsigned at = 0, size; at < THREADS * RECORD; at += size) {
    const Type *type = trial->outputs[at % RECORD / SLOT_BYTES];
    bool is_float = type && type->kind == KIND_FLOAT;
    size = is_float ? type->bits / 8 : 8;
    guint64 a = bytes_at(data, at, size);
    guint64 b = bytes_at(theirs, at, size);
    const guint8 *record = input + at / RECORD * RECORD;
    bool same = ((a ^ b) & ~bytes_at(open, at, size)) == 0;
    if (is_float && (marks[at] & PTX_INEXACT))
      same = is_close(trial, type, bytes_at(record, 0, size), a, b);
    warps |= (unsigned)!same << at / WARP_BYTES;
    if (same || count++ >= SHOWN)
      continue;
    if (trial->matrices[MATRIX_A]) {
      g_string_append_printf(out, " [warp %u at %u", at / WARP_BYTES, at % WARP_BYTES);
    } else {
      g_string_append(out, " [in");
      show_inputs(out, trial, record);
      g_string_append_printf(out, " at %u", at % RECORD);
    }
    g_string_append_printf(
        out, ": GPU %" G_GINT64_MODIFIER "x, interpreter %" G_GINT64_MODIFIER "x]", b, a);
  }
  if (count)
    g_string_append_printf(out, " %u in all, in the warps 0x%x", count, warps);
  return out;
}

// With no GPU: the comparison passes the interpreter's own bytes, and fails their opposites.
static void rehearse(const Trial *trial, const guint8 *input, const RunResult *ours) {
  size_t size;
  g_autofree guint8 *bytes = g_bytes_unref_to_data(g_bytes_ref(ours->outputs->pdata[0]), &size);
  g_autoptr(GString) none = compare(trial, input, ours, bytes);
  g_assert_cmpstr(none->str, ==, "");
  for (size_t at = 0; at < size; at += RECORD)
    for (size_t i = 0; i < SLOT_BYTES; i++)
      bytes[at + i] ^= 0xff;
  g_autoptr(GString) some = compare(trial, input, ours, bytes);
  if (!some->len)
    g_error("%s gives nothing that can be compared", trial->text);
}

static void judge(Suite *suite, const Trial *trial, const guint8 *input, const RunResult *ours,
                  const RunResult *theirs) {
  RunStatus wanted = g_str_equal(trial->row->name, "trap") ? RUN_FAULT : RUN_OK;
  g_autoptr(GString) difference = NULL;
  if (ours->status != wanted)
    difference = g_string_new(ours->message ? ours->message : "it runs on the interpreter");
  else if (theirs && theirs->status != wanted)
    difference = g_string_new(theirs->message ? theirs->message : "it runs on the GPU");
  else if (theirs && wanted == RUN_OK)
    difference = compare(trial, input, ours, g_bytes_get_data(theirs->outputs->pdata[0], NULL));
  else if (wanted == RUN_OK)
    rehearse(trial, input, ours);
  suite->compared++;
  if (difference && difference->len) {
    suite->differing++;
    g_printerr("%s %s\n", trial->text, difference->str);
  }
}

static void run_unit(Suite *suite, const GPtrArray *trials, const Image *cubin) {
  g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < trials->len; i++)
    g_ptr_array_add(inputs, trial_inputs(trials->pdata[i]));
  char *text = trials_module((Trial **)trials->pdata, trials->len, suite->arch);
  g_autoptr(GBytes) ptx = g_bytes_new_take(text, strlen(text));
  g_autoptr(GPtrArray) ours =
      launch_all(suite->interpreter, &(Image){.kind = IMAGE_PTX, .code = ptx}, inputs);
  g_autoptr(GPtrArray) theirs = suite->gpu ? launch_all(suite->gpu, cubin, inputs) : NULL;
  for (guint i = 0; i < trials->len; i++)
    judge(suite, trials->pdata[i], inputs->pdata[i], ours->pdata[i],
          theirs ? theirs->pdata[i] : NULL);
  g_mutex_lock(&suite->lock);
  for (guint i = 0; i < trials->len; i++)
    g_hash_table_add(suite->covered, (void *)((Trial *)trials->pdata[i])->row);
  g_mutex_unlock(&suite->lock);
}

static GPtrArray *some_of(const GPtrArray *trials, guint first, guint count) {
  GPtrArray *some = g_ptr_array_new();
  for (guint i = first; i < MIN(first + count, trials->len); i++)
    g_ptr_array_add(some, trials->pdata[i]);
  return some;
}

// Takes the array.
static void try_unit(void *data, void *context) {
  g_autoptr(GPtrArray) trials = data;
  Suite *suite = context;
  while (trials->len) {
    g_autofree char *log = NULL;
    g_autoptr(GBytes) cubin = assemble(suite, trials, &log);
    if (cubin) {
      run_unit(suite, trials, &(Image){.kind = IMAGE_CUBIN, .code = cubin});
      return;
    }
    if (!drop_refused(trials, log))
      break;
  }
  guint half = (trials->len + 1) / 2;
  for (guint first = 0; trials->len > 1 && first < trials->len; first += half)
    try_unit(some_of(trials, first, half), suite);
}

// Those that are not covered yet.
static void try_rows(Suite *suite, guint64 forms, guint64 memory_forms) {
  g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
  for (const Row *const *table = suite->tables; *table; table++) {
    for (const Row *row = *table; row->name; row++) {
      guint64 most = strchr(row->operands, 'A') ? memory_forms : forms;
      if (!g_hash_table_contains(suite->covered, row))
        g_ptr_array_extend_and_steal(trials, trials_of_row(row, most));
    }
  }
  GThreadPool *pool = g_thread_pool_new(try_unit, suite, (int)g_get_num_processors(), FALSE, NULL);
  for (guint first = 0; first < trials->len; first += UNIT)
    g_thread_pool_push(pool, some_of(trials, first, UNIT), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
}

static unsigned list_uncovered(const Suite *suite) {
  unsigned count = 0;
  for (const Row *const *table = suite->tables; *table; table++) {
    for (const Row *row = *table; row->name; row++) {
      if (g_hash_table_contains(suite->covered, row))
        continue;
      g_printerr("ptxas takes no form for %s of: %s %s\n", suite->arch, row->name, row->modifiers);
      count++;
    }
  }
  return count;
}

static void try_tables(const Row *const *tables, bool on_gpu) {
  g_autoptr(Toolchains) toolchains = toolchains_discover();
  g_autoptr(GError) error = NULL;
  g_autoptr(Device) gpu = on_gpu ? device_open(DEVICE_GPU, 0, &error) : NULL;
  const Toolchain *ptxas = toolchains_for(toolchains, JOB_ASSEMBLE);
  if (error || !ptxas || ptxas->cuda < 1209) {
    g_test_skip(error ? error->message : "it needs ptxas 12.9 or later");
    return;
  }
  g_autoptr(Device) interpreter = device_open(DEVICE_PTX, 0, NULL);
  g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
  Suite suite = {ptxas->path, interpreter, gpu, "sm_100", tables, .covered = covered};
  if (gpu)
    suite.arch = device_info(gpu)->arch;
  else
    try_rows(&suite, g_test_thorough() ? FORMS_ON_GPU : FORMS_ELSE, FORMS_ELSE);
  try_rows(&suite, FORMS_ON_GPU, MEMORY_FORMS_ON_GPU);
  g_test_message("%u forms of %u rows ran, and %u differ", suite.compared,
                 g_hash_table_size(covered), suite.differing);
  unsigned uncovered = list_uncovered(&suite);
  g_assert_cmpuint(suite.differing, ==, 0);
  g_assert_cmpuint(suite.compared, >, 0);
  if (!gpu) // A GPU may be too old for some.
    g_assert_cmpuint(uncovered, ==, 0);
}

static void test_assembles(void) { try_tables(form_tables, false); }

static void test_gpu(void) { try_tables(form_tables, true); }

// A part of the last, for a quick run.
static void test_matrices_on_gpu(void) { try_tables((const Row *[]){matrix_rows, NULL}, true); }

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--executor"))
    return device_executor_main(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/interp-conformance/assembles", test_assembles);
  g_test_add_func("/interp-conformance/gpu", test_gpu);
  g_test_add_func("/interp-conformance/gpu-matrices", test_matrices_on_gpu);
  return g_test_run();
}
