// Makes findings, with their places in the PTX and in its source.
#include "ptx/interp/machine.h"
#include "ptx/token.h"

enum { MAX_FINDINGS = 100 };

// The first store by one instruction that left unset bits in a region.
typedef struct {
  const Op *op;
  const Memory *memory;
  size_t offset; // Of an open byte.
  guint32 thread, origin;
  bool computed, certain;
  unsigned call_line;
} UnsetStore;

// Places

static char *file_name(const PtxModule *module, unsigned number) {
  for (guint i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind != PTX_DIRECTIVE || !g_str_has_prefix(statement->text, ".file"))
      continue;
    PtxToken token = ptx_token_next(ptx_token_first(statement->text));
    PtxToken name = ptx_token_next(token);
    if (g_ascii_strtoull(token.start, NULL, 0) != number || name.kind != PTX_TOKEN_STRING)
      continue;
    g_autofree char *escaped = g_strndup(name.start + 1, (size_t)(name.end - name.start - 2));
    g_autofree char *bytes = g_strcompress(escaped);
    return g_utf8_make_valid(bytes, -1);
  }
  return NULL;
}

// Its file, line and column. False if the location was not inlined.
static bool read_inlined_at(const PtxStatement *location, unsigned at[3]) {
  PtxToken token = ptx_token_find(location->location.inlining, "inlined_at");
  if (token.kind == PTX_TOKEN_END)
    return false;
  for (unsigned i = 0; i < 3; i++) {
    token = ptx_token_next(token);
    at[i] = (unsigned)g_ascii_strtoull(token.start, NULL, 0);
  }
  return true;
}

// Each call that was inlined has a .loc of its own before those that name it.
static void find_caller(const PtxModule *module, const GPtrArray *body,
                        const PtxStatement *location, PtxPlace *place) {
  unsigned at[3];
  if (!read_inlined_at(location, at))
    return;
  for (guint i = location->index; i-- > 0;) {
    const PtxStatement *earlier = body->pdata[i];
    if (earlier->kind != PTX_LOCATION || earlier->location.file != at[0] ||
        earlier->location.line != at[1] || earlier->location.column != at[2])
      continue;
    if (!read_inlined_at(earlier, at))
      break;
  }
  place->caller_file = file_name(module, at[0]);
  place->caller_line = at[1];
}

void findings_place(const PtxModule *module, unsigned line, PtxPlace *place) {
  place->ptx_line = line;
  for (guint i = 0; line && i < module->functions->len; i++) {
    const GPtrArray *body = ((const PtxFunction *)module->functions->pdata[i])->body;
    if (!body->len || ((const PtxStatement *)body->pdata[body->len - 1])->line < line)
      continue;
    const PtxStatement *location = NULL;
    for (guint k = 0; k < body->len; k++) {
      const PtxStatement *statement = body->pdata[k];
      if (statement->line <= line && statement->kind == PTX_LOCATION && statement->location.line)
        location = statement;
    }
    if (location) {
      place->file = file_name(module, location->location.file);
      place->line = location->location.line;
      find_caller(module, body, location, place);
    }
    return;
  }
}

// The line of the kernel's call that the thread is in, or 0.
static unsigned outermost_call(const Thread *thread) {
  if (!thread->frames || thread->frames->len < 2)
    return 0;
  return g_array_index(thread->frames, Frame, 1).call->statement->line;
}

static void set_caller(const PtxModule *module, unsigned call_line, PtxPlace *place) {
  PtxPlace call = {0};
  findings_place(module, call_line, &call);
  if (call.caller_file) {
    g_free(call.file);
    call.file = call.caller_file;
    call.line = call.caller_line;
  }
  if (!call.file)
    return;
  g_free(place->caller_file);
  place->caller_file = call.file;
  place->caller_line = call.line;
}

void findings_clear_place(PtxPlace *place) {
  g_free(place->file);
  g_free(place->caller_file);
}

char *ptx_place_text(const PtxPlace *place) {
  if (!place->file)
    return g_strdup_printf("PTX line %u", place->ptx_line);
  g_autofree char *file = g_path_get_basename(place->file);
  if (!place->caller_file)
    return g_strdup_printf("%s:%u (PTX line %u)", file, place->line, place->ptx_line);
  g_autofree char *caller_file = g_path_get_basename(place->caller_file);
  return g_strdup_printf("%s:%u, called from %s:%u (PTX line %u)", file, place->line, caller_file,
                         place->caller_line, place->ptx_line);
}

// Findings

void findings_free(PtxFinding *finding) {
  g_free(finding->message);
  findings_clear_place(&finding->place);
  findings_clear_place(&finding->other);
  g_free(finding);
}

static bool is_certain(const Thread *thread) {
  unsigned marks = thread->machine->run->path_marks;
  if (thread->deciding)
    marks |= thread->deciding->marks;
  return !(marks & (PTX_UNKNOWN | PTX_UNSET));
}

// Takes the message.
static PtxFinding *finding_new(const Machine *machine, guint32 thread, PtxFindingKind kind,
                               unsigned line, unsigned other_line, char *message) {
  PtxFinding *finding = g_new(PtxFinding, 1);
  *finding = (PtxFinding){kind, .message = g_utf8_make_valid(message, -1), .region = -1};
  g_free(message);
  findings_place(machine->module, line, &finding->place);
  findings_place(machine->module, other_line, &finding->other);
  machine_locate(machine, thread, finding->place.block, finding->place.thread);
  return finding;
}

static PtxFinding *add(Thread *thread, PtxFindingKind kind, unsigned line, unsigned other_line,
                       char *message) {
  PtxFinding *finding = finding_new(thread->machine, thread->id, kind, line, other_line, message);
  finding->certain = is_certain(thread);
  set_caller(thread->machine->module, outermost_call(thread), &finding->place);
  g_ptr_array_add(thread->machine->run->findings, finding);
  return finding;
}

// Whether to add such a finding. It is true once at most.
static bool claim(Machine *machine, PtxFindingKind kind, unsigned line, unsigned other_line,
                  bool doubtful) {
  // A text of PTX has fewer than 2^28 lines.
  guint64 key = (guint64)doubtful << 63 | (guint64)kind << 56 |
                (guint64)MAX(line, other_line) << 28 | MIN(line, other_line);
  if (machine->stopped || machine->run->findings->len + 1 >= MAX_FINDINGS ||
      g_hash_table_contains(machine->reported, &key))
    return false;
  g_hash_table_add(machine->reported, g_memdup2(&key, sizeof key));
  return true;
}

PtxFinding *findings_add(Thread *thread, PtxFindingKind kind, unsigned line, unsigned other_line,
                         const char *format, ...) {
  if (!claim(thread->machine, kind, line, other_line, false))
    return NULL;
  va_list arguments;
  va_start(arguments, format);
  PtxFinding *finding = add(thread, kind, line, other_line, g_strdup_vprintf(format, arguments));
  va_end(arguments);
  return finding;
}

PtxFinding *findings_add_doubtful(Thread *thread, PtxFindingKind kind, unsigned line,
                                  unsigned other_line, const char *format, ...) {
  if (!claim(thread->machine, kind, line, other_line, true))
    return NULL;
  va_list arguments;
  va_start(arguments, format);
  PtxFinding *finding = add(thread, kind, line, other_line, g_strdup_vprintf(format, arguments));
  va_end(arguments);
  finding->certain = false;
  return finding;
}

PtxFinding *findings_stop(Thread *thread, PtxRunStatus status, PtxFindingKind kind, unsigned line,
                          unsigned other_line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PtxFinding *finding = add(thread, kind, line, other_line, g_strdup_vprintf(format, arguments));
  va_end(arguments);
  machine_stop(thread->machine, status, line, "%s", finding->message);
  return finding;
}

static const char *unset_source(guint32 origin) {
  return origin ? "memory that nothing wrote" : "a register that nothing wrote";
}

void findings_unset(Thread *thread, const Op *op, const Value *value, const char *what) {
  findings_add(thread, PTX_FINDING_UNSET, op->statement->line, value->origin, "%s depends on %s",
               what, unset_source(value->origin));
}

void findings_note_store(Thread *thread, const Op *op, Memory *memory, size_t offset,
                         const Value *value) {
  GHashTable *stores = thread->machine->unset_stores;
  bool computed = value->marks & MARK_COMPUTED;
  const UnsetStore *known = g_hash_table_lookup(stores, op);
  if (known && known->computed >= computed && (known->memory->marks[known->offset] & PTX_UNSET))
    return;
  offset += (size_t)__builtin_ctzll(value->open) / 8;
  UnsetStore store = {op,
                      memory,
                      offset,
                      thread->id,
                      value->origin,
                      computed,
                      is_certain(thread),
                      outermost_call(thread)};
  g_hash_table_insert(stores, (void *)op, g_memdup2(&store, sizeof store));
}

static int compare_stores(const void *a, const void *b) {
  const PtxStatement *first = ((const UnsetStore *)a)->op->statement;
  const PtxStatement *second = ((const UnsetStore *)b)->op->statement;
  if (first->line != second->line)
    return (int)first->line - (int)second->line;
  return (int)first->index - (int)second->index;
}

void findings_finish(Machine *machine) {
  g_autoptr(GList) stores =
      g_list_sort(g_hash_table_get_values(machine->unset_stores), compare_stores);
  for (const GList *each = stores; each; each = each->next) {
    const UnsetStore *store = each->data;
    GPtrArray *list = store->computed ? machine->run->findings : machine->run->unset_copies;
    if (!(store->memory->marks[store->offset] & PTX_UNSET) || list->len >= MAX_FINDINGS)
      continue;
    char *message = g_strdup_printf("byte %zu of %s depends on %s", store->offset,
                                    store->memory->name, unset_source(store->origin));
    PtxFinding *finding = finding_new(machine, store->thread, PTX_FINDING_UNSET,
                                      store->op->statement->line, store->origin, message);
    finding->certain = store->certain;
    set_caller(machine->module, store->call_line, &finding->place);
    finding->space = PTX_GLOBAL;
    finding->region = store->memory->region;
    finding->offset = (gint64)store->offset;
    finding->writes = true;
    g_ptr_array_add(list, finding);
  }
}
