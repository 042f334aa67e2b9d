// Checks a launch, runs it, and gathers what it gave.
#include "ptx/interp/machine.h"
#include "ptx/token.h"

enum { MAX_SHARED_BYTES = 227 << 10, MAX_BLOCK_DEPTH = 64, MAX_GRID_SIDE = 65535 };

static bool refuse(Machine *machine, const char *cause) {
  machine_stop(machine, PTX_RUN_REFUSED, 0, "cannot launch %s: %s", machine->launch->kernel, cause);
  return false;
}

static bool check_attribute(Machine *machine, const PtxAttribute *attribute) {
  bool is_exact = g_str_equal(attribute->name, ".reqntid");
  if (!is_exact && !g_str_equal(attribute->name, ".maxntid"))
    return true;
  g_auto(GStrv) sides = g_strsplit(attribute->arguments, ",", 3);
  guint64 threads = 1;
  for (char **side = sides; *side; side++)
    threads *= g_ascii_strtoull(*side, NULL, 0);
  if (is_exact && machine->block_threads != threads)
    return refuse(machine, "its .reqntid asks for another size of block");
  if (machine->block_threads > threads)
    return refuse(machine, "the block is larger than its .maxntid");
  return true;
}

static bool check_sizes(Machine *machine) {
  const unsigned *grid = machine->launch->grid;
  const unsigned *block = machine->launch->block;
  guint64 threads = (guint64)MIN(block[0], G_MAXUINT16) * MIN(block[1], G_MAXUINT16) * block[2];
  if (threads == 0 || threads > MAX_BLOCK_THREADS || block[2] > MAX_BLOCK_DEPTH)
    return refuse(machine, "a block has from 1 to 1024 threads, and at most 64 along z");
  guint64 blocks = (guint64)grid[0] * grid[1] * grid[2];
  if (blocks == 0 || grid[0] > G_MAXINT32 || MAX(grid[1], grid[2]) > MAX_GRID_SIDE)
    return refuse(machine, "the grid is empty, or larger than any GPU takes");
  if (machine->launch->shared_bytes > MAX_SHARED_BYTES)
    return refuse(machine, "a block has at most 227 KiB of shared memory");
  machine->block_threads = (unsigned)threads;
  guint64 most = machine->options.blocks;
  if (!most)
    most = PTX_DEFAULT_THREADS / threads;
  machine->run->blocks_in_grid = blocks;
  machine->run->blocks_run = MIN(blocks, MIN(most, PTX_MAX_BLOCKS));
  return true;
}

static bool check_address_size(Machine *machine) {
  for (guint i = 0; i < machine->module->statements->len; i++) {
    const PtxStatement *statement = machine->module->statements->pdata[i];
    if (statement->kind != PTX_DIRECTIVE)
      continue;
    PtxToken name = ptx_token_first(statement->text);
    if (ptx_token_is(name, ".address_size") && !ptx_token_is(ptx_token_next(name), "64")) {
      machine_stop(machine, PTX_RUN_UNSUPPORTED, statement->line,
                   "the interpreter has only addresses of 64 bits");
      return false;
    }
  }
  return true;
}

static bool check_launch(Machine *machine) {
  const PtxLaunch *launch = machine->launch;
  machine->kernel = g_hash_table_lookup(machine->function_names, launch->kernel);
  const PtxFunction *kernel = machine->kernel ? machine->kernel->source : NULL;
  if (!kernel || !kernel->is_kernel || !kernel->is_defined) {
    machine_stop(machine, PTX_RUN_NO_KERNEL, 0, "the PTX has no kernel %s", launch->kernel);
    return false;
  }
  if (!check_address_size(machine) || !check_sizes(machine))
    return false;
  for (guint i = 0; i < kernel->attributes->len; i++)
    if (!check_attribute(machine, kernel->attributes->pdata[i]))
      return false;
  if (kernel->params->len != launch->argument_count)
    return refuse(machine, "it takes another number of arguments");
  for (guint i = 0; i < kernel->params->len; i++) {
    const PtxVariable *param = kernel->params->pdata[i];
    if (param->space != PTX_PARAM || param->size != launch->arguments[i].size)
      return refuse(machine, "an argument does not have the size of its parameter");
  }
  return true;
}

// Leaves only the marks that callers know. It writes no more than it must, since the pages of a
// large region may never have been touched.
static void settle_marks(PtxContent *content, unsigned path_marks) {
  for (size_t i = 0; i < content->size; i++)
    if (content->marks[i] & MARK_COMPUTED)
      content->marks[i] &= PTX_MARKS | PTX_WRITTEN;
  if (!path_marks)
    return;
  memset(content->open, 0xff, content->size);
  for (size_t i = 0; i < content->size; i++)
    content->marks[i] |= (guint8)path_marks;
}

static void take_contents(Machine *machine) {
  for (guint i = 0; i < machine->regions->len; i++) {
    const PtxRegion *region = &machine->launch->regions[i];
    Memory *memory = machine->regions->pdata[i];
    PtxContent content = {g_steal_pointer(&memory->data), g_steal_pointer(&memory->open),
                          g_steal_pointer(&memory->marks), region->size};
    for (size_t at = 0; !region->data && at < content.size; at++)
      if (!(content.marks[at] & PTX_WRITTEN))
        content.open[at] = content.marks[at] = 0;
    settle_marks(&content, machine->run->path_marks);
    g_array_append_val(machine->run->contents, content);
  }
}

typedef enum { PLAIN, SECOND_LAYOUT, NOISY } Variant;

// What calls for further runs, as in Machine.
typedef struct {
  unsigned layout_line;
  bool may_cancel;
} Doubts;

static PtxRun *run_variant(const PtxModule *module, const PtxLaunch *launch,
                           const PtxOptions *options, Variant variant, Doubts *doubts) {
  g_autoptr(Machine) machine = machine_new(module, launch, options);
  machine->second_layout = variant == SECOND_LAYOUT;
  if (variant == NOISY)
    machine->noise = 0x9e3779b97f4a7c15U;
  PtxRun *run = machine->run;
  if (check_launch(machine) && variables_bind(machine))
    schedule_run(machine);
  race_finish(machine);
  if (run->blocks_run < run->blocks_in_grid)
    run->path_marks |= PTX_UNKNOWN;
  if (run->status == PTX_RUN_OK) {
    findings_finish(machine);
    take_contents(machine);
  }
  run->printed = g_utf8_make_valid(machine->printed->str, (gssize)machine->printed->len);
  run->printed_marks |= run->path_marks;
  *doubts = (Doubts){machine->layout_line, machine->may_cancel};
  return g_steal_pointer(&machine->run);
}

static bool runs_agree(const PtxRun *a, const PtxRun *b) {
  if (a->status != b->status || a->findings->len != b->findings->len ||
      !g_str_equal(a->printed, b->printed))
    return false;
  for (guint i = 0; i < a->contents->len; i++) {
    const PtxContent *ours = &g_array_index(a->contents, PtxContent, i);
    const PtxContent *theirs = &g_array_index(b->contents, PtxContent, i);
    for (size_t at = 0; at < ours->size; at++) {
      unsigned known_differ = (ours->data[at] ^ theirs->data[at]) & ~(unsigned)ours->open[at];
      if (known_differ || ours->open[at] != theirs->open[at])
        return false;
    }
  }
  return true;
}

static void doubt_all(PtxRun *run, unsigned line) {
  if (!run->path_marks)
    run->path_line = line;
  run->path_marks |= PTX_UNKNOWN;
  run->printed_marks |= PTX_UNKNOWN;
  for (guint i = 0; i < run->contents->len; i++)
    settle_marks(&g_array_index(run->contents, PtxContent, i), run->path_marks);
  for (guint i = 0; i < run->findings->len; i++)
    ((PtxFinding *)run->findings->pdata[i])->certain = false;
  for (guint i = 0; i < run->unset_copies->len; i++)
    ((PtxFinding *)run->unset_copies->pdata[i])->certain = false;
}

static bool is_unset_output(const PtxFinding *finding) {
  return finding->kind == PTX_FINDING_UNSET && finding->region >= 0 && finding->certain;
}

static bool same_where_written(const PtxRun *a, const PtxRun *b, int region) {
  if (a->status != b->status)
    return false;
  const PtxContent *ours = &g_array_index(a->contents, PtxContent, region);
  const PtxContent *theirs = &g_array_index(b->contents, PtxContent, region);
  for (size_t at = 0; at < ours->size; at++)
    if ((ours->marks[at] & PTX_WRITTEN) && ours->data[at] != theirs->data[at])
      return false;
  return true;
}

// Marks cannot see an unset value cancel out, as in (a + unset) - unset. CUB's scans do that to the
// unused end of a tile.
static void doubt_cancelled_values(PtxRun *run, const PtxModule *module, const PtxLaunch *launch,
                                   PtxOptions options) {
  // As integers and as floats, the poisons are high, low, -1 or NaN, and 0.
  static const struct {
    Variant variant;
    guint8 poison;
  } tries[] = {{NOISY, 0}, {PLAIN, 0x7f}, {PLAIN, 0xfe}, {PLAIN, 0xff}, {PLAIN, 0}};
  g_autoptr(GPtrArray) unconfirmed = g_ptr_array_new();
  for (guint i = 0; i < run->findings->len; i++)
    if (is_unset_output(run->findings->pdata[i]))
      g_ptr_array_add(unconfirmed, run->findings->pdata[i]);
  options.races = false;
  for (size_t k = 0; unconfirmed->len && k < G_N_ELEMENTS(tries); k++) {
    options.poison = tries[k].poison;
    g_autoptr(PtxRun) other = run_variant(module, launch, &options, tries[k].variant, &(Doubts){0});
    if (other->status == PTX_RUN_INTERRUPTED)
      break;
    for (guint i = unconfirmed->len; i-- > 0;)
      if (!same_where_written(run, other, ((const PtxFinding *)unconfirmed->pdata[i])->region))
        g_ptr_array_remove_index(unconfirmed, i);
  }
  for (guint i = 0; i < unconfirmed->len; i++)
    ((PtxFinding *)unconfirmed->pdata[i])->certain = false;
}

PtxRun *ptx_run(const PtxModule *module, const PtxLaunch *launch, const PtxOptions *options) {
  Doubts doubts;
  g_autoptr(PtxRun) run = run_variant(module, launch, options, PLAIN, &doubts);
  if (doubts.may_cancel && options && options->races)
    doubt_cancelled_values(run, module, launch, *options);
  if (!doubts.layout_line || run->status == PTX_RUN_INTERRUPTED)
    return g_steal_pointer(&run);
  g_autoptr(PtxRun) second = run_variant(module, launch, options, SECOND_LAYOUT, &doubts);
  if (second->status == PTX_RUN_INTERRUPTED)
    return g_steal_pointer(&second);
  if (!runs_agree(run, second))
    doubt_all(run, doubts.layout_line);
  return g_steal_pointer(&run);
}
