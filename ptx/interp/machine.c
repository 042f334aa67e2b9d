// Makes, stops and frees the state of a run.
#include "ptx/interp/machine.h"

static void add_function(Machine *machine, const PtxFunction *source) {
  Function *function = g_hash_table_lookup(machine->function_names, source->name);
  if (!function) {
    function = g_new0(Function, 1);
    function->address = FUNCTIONS_START + (guint64)machine->functions->len * 16;
    g_ptr_array_add(machine->functions, function);
    g_hash_table_insert(machine->function_names, (char *)source->name, function);
  }
  if (function->source && function->source->is_defined)
    return;
  function->source = source;
  function->builtin = library_find(source);
}

static PtxOptions with_defaults(const PtxOptions *given) {
  PtxOptions options = {0};
  if (given)
    options = *given;
  if (!options.steps)
    options.steps = PTX_DEFAULT_STEPS;
  if (!options.memory)
    options.memory = PTX_DEFAULT_MEMORY;
  options.steps = MIN(options.steps, PTX_MAX_STEPS);
  return options;
}

static bool has_region_in(const PtxLaunch *launch, guint64 start, guint64 size) {
  for (size_t i = 0; i < launch->region_count; i++) {
    const PtxRegion *region = &launch->regions[i];
    if (region->address - start < size || start - region->address < region->size)
      return true;
  }
  return false;
}

// For the module's variables and the heap. It is low, since kernels keep tags in the upper 16 bits
// of a pointer.
static guint64 find_free_addresses(const PtxLaunch *launch) {
  const guint64 size = (guint64)1 << 44;
  guint64 start = size;
  while (start + size < WINDOWS_START && has_region_in(launch, start, size))
    start += size;
  return start;
}

static void clear_content(void *data) {
  PtxContent *content = data;
  g_free(content->data);
  g_free(content->open);
  g_free(content->marks);
}

static PtxRun *run_new(void) {
  PtxRun *run = g_atomic_rc_box_new0(PtxRun);
  run->contents = g_array_new(FALSE, FALSE, sizeof(PtxContent));
  g_array_set_clear_func(run->contents, clear_content);
  run->findings = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
  run->unset_copies = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
  return run;
}

static void clear_run(void *data) {
  PtxRun *run = data;
  g_free(run->message);
  g_free(run->printed);
  g_array_unref(run->contents);
  g_ptr_array_unref(run->findings);
  g_ptr_array_unref(run->unset_copies);
}

PtxRun *ptx_run_ref(PtxRun *run) { return g_atomic_rc_box_acquire(run); }

void ptx_run_unref(PtxRun *run) {
  if (run)
    g_atomic_rc_box_release_full(run, clear_run);
}

Machine *machine_new(const PtxModule *module, const PtxLaunch *launch, const PtxOptions *options) {
  Machine *machine = g_new(Machine, 1);
  *machine = (Machine){
      .module = module,
      .launch = launch,
      .options = with_defaults(options),
      .run = run_new(),
      .functions = g_ptr_array_new_with_free_func((GDestroyNotify)decode_free),
      .function_names = g_hash_table_new(g_str_hash, g_str_equal),
      .forms = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .joins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .strings = g_string_chunk_new(256),
      .memories = g_ptr_array_new_with_free_func((GDestroyNotify)memory_free),
      .globals = g_ptr_array_new(),
      .banked = g_ptr_array_new(),
      .regions = g_ptr_array_new(),
      .places = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .next_global = find_free_addresses(launch),
      .printed = g_string_new(NULL),
      .unset_stores = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .reported = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
      .peeks = g_hash_table_new(NULL, NULL),
      .doubted = g_hash_table_new(NULL, NULL),
  };
  for (guint i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind == PTX_FUNCTION)
      add_function(machine, statement->function);
  }
  return machine;
}

void machine_free(Machine *machine) {
  ptx_run_unref(machine->run);
  g_ptr_array_unref(machine->functions);
  g_hash_table_unref(machine->function_names);
  g_hash_table_unref(machine->forms);
  g_hash_table_unref(machine->joins);
  g_string_chunk_free(machine->strings);
  g_ptr_array_unref(machine->memories);
  g_ptr_array_unref(machine->globals);
  g_ptr_array_unref(machine->banked);
  g_ptr_array_unref(machine->regions);
  g_hash_table_unref(machine->places);
  g_queue_clear(&machine->uninitialised);
  g_string_free(machine->printed, TRUE);
  g_hash_table_unref(machine->unset_stores);
  g_hash_table_unref(machine->reported);
  g_hash_table_unref(machine->peeks);
  g_hash_table_unref(machine->doubted);
  g_free(machine);
}

void machine_stop(Machine *machine, PtxRunStatus status, unsigned line, const char *format, ...) {
  if (machine->current)
    machine->current->running = false;
  if (machine->stopped)
    return;
  machine->stopped = true;
  machine->run->status = status;
  g_autoptr(GString) message = g_string_new(NULL);
  if (line) {
    PtxPlace place = {0};
    findings_place(machine->module, line, &place);
    g_autofree char *where = ptx_place_text(&place);
    g_string_printf(message, "%s: ", where);
    findings_clear_place(&place);
  }
  va_list arguments;
  va_start(arguments, format);
  g_string_append_vprintf(message, format, arguments);
  va_end(arguments);
  machine->run->message = g_utf8_make_valid(message->str, -1);
}

bool machine_charge(Machine *machine, guint64 bytes) {
  if (bytes > machine->options.memory - machine->memory_used) {
    machine_stop(machine, PTX_RUN_LIMIT, 0,
                 "the run needs more than the interpreter's %" G_GUINT64_FORMAT " MiB of memory",
                 machine->options.memory >> 20);
    return false;
  }
  machine->memory_used += bytes;
  return true;
}

static void split_index(guint64 index, const unsigned size[3], unsigned coordinates[3]) {
  for (unsigned axis = 0; axis < 3; axis++) {
    coordinates[axis] = (unsigned)(index % size[axis]);
    index /= size[axis];
  }
}

void machine_locate(const Machine *machine, guint32 id, unsigned block[3], unsigned thread[3]) {
  const PtxRun *run = machine->run;
  guint64 index = id / MAX_BLOCK_THREADS;
  if (index >= (run->blocks_run + 1) / 2)
    index += run->blocks_in_grid - run->blocks_run;
  split_index(index, machine->launch->grid, block);
  split_index(id % MAX_BLOCK_THREADS, machine->launch->block, thread);
}
