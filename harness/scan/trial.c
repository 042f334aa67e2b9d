// Draws inputs for a cut, launches it, and looks for an output that differs.
#include "harness/scan/trial.h"
#include "harness/base/text.h"

enum { LAUNCHES = 96, MOST_REPEATS = 200, NEAR = 8, SEED = 1, PARAM_FILL = 0xA5, MOST_SHOWN = 12 };

// Inputs

// As 16, 32 and 64 bits: 0.5, 1, 1.5, 2.5, the largest number, infinity and a NaN.
static const guint64 FLOATS[][7] = {
    {0x3800, 0x3c00, 0x3e00, 0x4100, 0x7bff, 0x7c00, 0x7e00},
    {0x3f000000, 0x3f800000, 0x3fc00000, 0x40200000, 0x7f7fffff, 0x7f800000, 0x7fc00000},
    {0x3fe0000000000000, 0x3ff0000000000000, 0x3ff8000000000000, 0x4004000000000000,
     0x7fefffffffffffff, 0x7ff0000000000000, 0x7ff8000000000000},
};

typedef struct {
  GRand *random;
  const PtxCut *cut;
  const GArray *suspects;
} Drawing;

static unsigned below(const Drawing *drawing, size_t limit) {
  return (unsigned)g_rand_int_range(drawing->random, 0, (gint32)limit);
}

static guint64 draw_from(const Drawing *drawing, const GArray *numbers) {
  if (!numbers->len)
    return 0;
  return g_array_index(numbers, guint64, below(drawing, numbers->len));
}

static guint64 draw(const Drawing *drawing, unsigned width) {
  guint64 sign = (guint64)1 << (width - 1);
  guint64 nudge = (guint64)below(drawing, 3) - 1;
  guint64 bits = (guint64)g_rand_int(drawing->random) << 32;
  bits |= g_rand_int(drawing->random);
  switch (below(drawing, 11)) {
  case 0:
    return draw_from(drawing, drawing->suspects);
  case 1:
    return draw_from(drawing, drawing->cut->constants) + nudge;
  case 2:
    return nudge;
  case 3:
    return sign + nudge;
  case 4:
    return ((guint64)1 << below(drawing, width)) + nudge;
  case 5:
    return FLOATS[width / 32][below(drawing, G_N_ELEMENTS(*FLOATS))] | (bits & sign);
  case 6:
    return bits % 40;
  case 7:
    return bits % 2048 - 1024;
  case 8: // For the lengths of loops.
    return bits % 8;
  default:
    return bits;
  }
}

// One launch, with all that it points to.
typedef struct {
  guint64 *values; // For each input, a value for each row.
  guint64 *columns, *zeros;
  LaunchParam *params;
  LaunchBuffer buffers[2];
  LaunchPointer pointers[2];
  bool along_y;
  unsigned written; // How many words of output are not zero, once it has run.
} Round;

// For each input, a value for each row. An input sometimes repeats an earlier one, since random
// numbers are never equal.
static guint64 *draw_values(const Drawing *drawing) {
  const GArray *inputs = drawing->cut->inputs;
  guint64 *all = g_new(guint64, (size_t)inputs->len * PTX_CUT_ROWS);
  for (size_t i = 0; i < inputs->len; i++) {
    const PtxCutInput *input = &g_array_index(inputs, PtxCutInput, i);
    guint64 *values = all + i * PTX_CUT_ROWS;
    for (size_t row = 0; row < PTX_CUT_ROWS; row++) {
      if (!input->column && row > 0)
        values[row] = values[0];
      else if (i > 0 && below(drawing, 8) == 0)
        values[row] = all[(size_t)below(drawing, i) * PTX_CUT_ROWS + row];
      else
        values[row] = draw(drawing, input->width);
      values[row] &= G_MAXUINT64 >> (64 - input->width);
    }
  }
  return all;
}

static void place_values(const PtxCut *cut, Round *round) {
  for (size_t i = 0; i < cut->inputs->len; i++) {
    const PtxCutInput *input = &g_array_index(cut->inputs, PtxCutInput, i);
    const guint64 *values = round->values + i * PTX_CUT_ROWS;
    if (input->column)
      memcpy(round->columns + (size_t)input->column * PTX_CUT_ROWS, values,
             PTX_CUT_ROWS * sizeof *values);
    else
      memcpy((char *)round->params[input->param].data + input->offset, values, input->width / 8);
  }
}

typedef struct {
  Round rounds[MOST_REPEATS];
  Launch launches[MOST_REPEATS];
  unsigned count;
} Rounds;
G_STATIC_ASSERT(LAUNCHES <= MOST_REPEATS);

// Takes the values.
static void add_round(Rounds *all, const PtxCut *cut, guint64 *values, bool along_y) {
  Round *round = &all->rounds[all->count];
  size_t params = cut->param_sizes->len, column = PTX_CUT_ROWS * sizeof(guint64);
  *round = (Round){.columns = g_malloc0(cut->columns * column),
                   .zeros = g_malloc0(cut->outputs->len * column),
                   .params = g_new0(LaunchParam, params + 2),
                   .along_y = along_y};
  round->values = values;
  for (size_t i = 0; i < params; i++) {
    size_t size = g_array_index(cut->param_sizes, size_t, i);
    round->params[i] = (LaunchParam){memset(g_malloc(size), PARAM_FILL, size), size};
  }
  for (size_t i = 0; i < 2; i++) {
    round->params[params + i].size = sizeof(guint64);
    round->pointers[i] = (LaunchPointer){.param = params + i, .buffer = i};
  }
  round->buffers[0] = (LaunchBuffer){.data = round->columns, .size = cut->columns * column};
  round->buffers[1] = (LaunchBuffer){round->zeros, cut->outputs->len * column, .output = true};
  place_values(cut, round);
  Launch *launch = &all->launches[all->count++];
  *launch = (Launch){PTX_CUT_KERNEL,
                     {1, 1, 1},
                     {1, 1, 1},
                     .params = round->params,
                     .buffers = round->buffers,
                     .pointers = round->pointers,
                     .param_count = params + 2,
                     .buffer_count = 2,
                     .pointer_count = 2};
  launch->grid[along_y] = PTX_CUT_BLOCKS;
  launch->block[along_y] = PTX_CUT_THREADS;
}

static void add_drawn_rounds(Rounds *all, const PtxCut *cut, const GArray *suspects) {
  const Drawing drawing = {g_rand_new_with_seed(SEED), cut, suspects};
  for (unsigned i = 0; i < LAUNCHES; i++)
    add_round(all, cut, draw_values(&drawing), cut->reads_y && i % 2);
  g_rand_free(drawing.random);
}

// Repeats a round with one parameter at each number near the suspect.
static void add_rounds_near(Rounds *all, const PtxCut *cut, const Round *base, size_t input,
                            guint64 suspect) {
  guint64 mask = G_MAXUINT64 >> (64 - g_array_index(cut->inputs, PtxCutInput, input).width);
  size_t size = (size_t)cut->inputs->len * PTX_CUT_ROWS * sizeof(guint64);
  for (unsigned step = 0; step <= 2 * NEAR && suspect <= mask && all->count < MOST_REPEATS;
       step++) {
    guint64 *values = g_memdup2(base->values, size);
    for (size_t row = 0; row < PTX_CUT_ROWS; row++)
      values[input * PTX_CUT_ROWS + row] = (suspect + step - NEAR) & mask;
    add_round(all, cut, values, base->along_y);
  }
}

static void add_repeats(Rounds *all, const PtxCut *cut, const GArray *suspects,
                        const Rounds *drawn) {
  const Round *best = drawn->rounds;
  for (unsigned i = 1; i < drawn->count; i++)
    if (drawn->rounds[i].written > best->written)
      best = &drawn->rounds[i];
  for (size_t i = 0; i < cut->inputs->len; i++) {
    if (g_array_index(cut->inputs, PtxCutInput, i).column)
      continue;
    for (unsigned j = 0; j < suspects->len; j++)
      add_rounds_near(all, cut, best, i, g_array_index(suspects, guint64, j));
  }
}

static void clear_round(const PtxCut *cut, Round *round) {
  for (size_t i = 0; i < cut->param_sizes->len; i++)
    g_free((void *)round->params[i].data);
  g_free(round->params);
  g_free(round->values);
  g_free(round->columns);
  g_free(round->zeros);
}

static void free_rounds(const PtxCut *cut, Rounds *all) {
  for (unsigned i = 0; i < all->count; i++)
    clear_round(cut, &all->rounds[i]);
  g_free(all);
}

// Running

static guint64 word_at(const GPtrArray *outputs, size_t index) {
  guint64 word;
  memcpy(&word, (const char *)g_bytes_get_data(outputs->pdata[0], NULL) + index * sizeof word,
         sizeof word);
  return word;
}

static void compare(const PtxCut *cut, Round *round, const RunResult *gpu,
                    const RunResult *reference, Trial *trial) {
  if (gpu->status != RUN_OK || reference->status != RUN_OK)
    return;
  trial->outcome = TRIAL_RIGHT;
  for (unsigned at = 0; at < cut->outputs->len * PTX_CUT_ROWS; at++) {
    guint64 got = word_at(gpu->outputs, at), wanted = word_at(reference->outputs, at);
    round->written += wanted != 0;
    if (!((got ^ wanted) & ~word_at(reference->open, at)))
      continue;
    *trial = (Trial){TRIAL_WRONG,
                     g_new(guint64, cut->inputs->len),
                     at % PTX_CUT_ROWS,
                     at / PTX_CUT_ROWS,
                     got,
                     wanted,
                     round->along_y};
    for (size_t i = 0; i < cut->inputs->len; i++)
      trial->inputs[i] = round->values[i * PTX_CUT_ROWS + trial->row];
    return;
  }
}

static bool run_rounds(const PtxCut *cut, const Compiled *compiled, Rounds *all,
                       const Runner *runner, Trial *trial, GError **error) {
  static GMutex turn;
  const RunOptions options = {.timeout = runner->kernel_timeout, .poison = PARAM_FILL};
  g_mutex_lock(&turn);
  g_autoptr(GPtrArray) results =
      device_run(runner->device, &compiled->image, all->launches, all->count, &options, error);
  g_mutex_unlock(&turn);
  if (!results)
    return false;
  g_autoptr(Device) interpreter = device_open(DEVICE_PTX, 0, NULL);
  const Image image = {.kind = IMAGE_PTX, .code = compiled->ptx};
  for (unsigned i = 0; i < all->count && trial->outcome != TRIAL_WRONG; i++) {
    g_autoptr(GPtrArray) references =
        device_run(interpreter, &image, &all->launches[i], 1, &options, error);
    if (!references)
      return false;
    compare(cut, &all->rounds[i], results->pdata[i], references->pdata[0], trial);
  }
  return true;
}

bool trial_run(const PtxCut *cut, const GArray *suspects, const BuildStep *assembler,
               const Runner *runner, Trial *trial, GError **error) {
  *trial = (Trial){.outcome = TRIAL_NOT_RUN};
  g_autoptr(GBytes) ptx = g_bytes_new(cut->text, strlen(cut->text));
  const CompileOptions options = {.arch = device_info(runner->device)->arch,
                                  .timeout = runner->compile_timeout};
  g_autoptr(Compiled) compiled = compile_ptx(assembler, ptx, &options, error);
  if (!compiled || compiled->status != COMPILE_OK)
    return compiled != NULL;
  Rounds *drawn = g_new0(Rounds, 1), *repeats = g_new0(Rounds, 1);
  add_drawn_rounds(drawn, cut, suspects);
  bool ok = run_rounds(cut, compiled, drawn, runner, trial, error);
  if (ok && trial->outcome == TRIAL_RIGHT)
    add_repeats(repeats, cut, suspects, drawn);
  if (repeats->count)
    ok = run_rounds(cut, compiled, repeats, runner, trial, error);
  free_rounds(cut, drawn);
  free_rounds(cut, repeats);
  return ok;
}

char *trial_describe(const Trial *trial, const PtxCut *cut) {
  g_autoptr(GPtrArray) parts = words_new();
  for (unsigned i = 0; i < MIN(cut->inputs->len, MOST_SHOWN); i++)
    text_add(parts, "%s = 0x%" G_GINT64_MODIFIER "x",
             g_array_index(cut->inputs, PtxCutInput, i).name, trial->inputs[i]);
  if (cut->inputs->len > MOST_SHOWN)
    text_add(parts, "%u more inputs", cut->inputs->len - MOST_SHOWN);
  if (cut->reads_position)
    text_add(parts, "thread %u of block %u%s", trial->row % PTX_CUT_THREADS,
             trial->row / PTX_CUT_THREADS, trial->along_y ? " along y" : "");
  if (!parts->len)
    text_add(parts, "any input");
  g_autofree char *inputs = text_list(parts);
  return g_strdup_printf(
      "with %s, %s is 0x%" G_GINT64_MODIFIER "x and should be 0x%" G_GINT64_MODIFIER "x", inputs,
      (const char *)cut->outputs->pdata[trial->output], trial->got, trial->wanted);
}
