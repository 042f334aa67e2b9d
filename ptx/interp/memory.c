// The bytes of memory with their marks, and the way from an address to them.
#include "ptx/interp/machine.h"

// The longest access is 32 bytes, and bytes are moved eight at a time.
enum { TAIL_BYTES = 40, GLOBAL_GAP = 1 << 20, NEAR_BYTES = 1 << 20 };

Memory *memory_new(PtxSpace space, const char *name) {
  Memory *memory = g_new(Memory, 1);
  *memory = (Memory){.name = g_strdup(name), .space = space, .region = -1};
  return memory;
}

static guint64 cost_of(size_t size) { return 3 * (MIN(size, G_MAXUINT64 / 4) + TAIL_BYTES); }

void memory_unset(Machine *machine, Memory *memory, size_t offset, size_t size) {
  memset(memory->data + offset, machine->options.poison, size);
  for (size_t i = 0; machine->noise && i < size; i++)
    memory->data[offset + i] = (guint8)machine_noise(machine);
  memset(memory->open + offset, 0xff, size);
  memset(memory->marks + offset, PTX_UNSET, size);
}

static void free_bytes(Memory *memory) {
  g_clear_pointer(&memory->data, g_free);
  g_clear_pointer(&memory->open, g_free);
  g_clear_pointer(&memory->marks, g_free);
}

void memory_release(Machine *machine, Memory *memory) {
  if (memory->data)
    machine->memory_used -= cost_of(memory->size);
  free_bytes(memory);
  memory->size = 0;
}

bool memory_resize(Machine *machine, Memory *memory, size_t size, bool zeroed) {
  if (!machine_charge(machine, cost_of(size)))
    return false;
  Memory old = *memory;
  memory->data = g_try_malloc0(size + TAIL_BYTES);
  memory->open = g_try_malloc0(size + TAIL_BYTES);
  memory->marks = g_try_malloc0(size + TAIL_BYTES);
  if (!memory->data || !memory->open || !memory->marks) {
    free_bytes(memory);
    *memory = old;
    machine_stop(machine, PTX_RUN_LIMIT, 0, "this machine has no memory for %zu bytes", size);
    return false;
  }
  memory->size = size;
  size_t kept = 0;
  if (old.data) {
    kept = old.size;
    memcpy(memory->data, old.data, kept);
    memcpy(memory->open, old.open, kept);
    memcpy(memory->marks, old.marks, kept);
  }
  if (zeroed)
    kept = size;
  memory_unset(machine, memory, kept, size + TAIL_BYTES - kept);
  memory_release(machine, &old);
  return true;
}

void memory_free(Memory *memory) {
  if (!memory)
    return;
  free_bytes(memory);
  g_clear_pointer(&memory->pages, g_ptr_array_unref);
  g_clear_pointer(&memory->releases, g_hash_table_unref);
  g_free(memory->name);
  g_free(memory);
}

static guint64 word_at(const guint8 *bytes) {
  guint64 word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static void set_bytes(guint8 *bytes, guint64 mask, guint64 value) {
  guint64 word = (word_at(bytes) & ~mask) | (value & mask);
  memcpy(bytes, &word, sizeof word);
}

Value memory_read(const Memory *memory, size_t offset, unsigned size) {
  guint64 mask = low_mask(8 * size);
  Value value = value_exact(word_at(memory->data + offset) & mask);
  if (!(word_at(memory->marks + offset) & mask & ~repeat_byte(PTX_WRITTEN)))
    return value;
  value.open = word_at(memory->open + offset) & mask;
  for (unsigned i = 0; i < size; i++)
    value_mix_marks(&value, &(Value){.marks = memory->marks[offset + i] & ~(unsigned)PTX_WRITTEN});
  return value;
}

void memory_write(Memory *memory, size_t offset, unsigned size, Value value) {
  guint64 mask = low_mask(8 * size);
  guint64 marks = repeat_byte(PTX_WRITTEN);
  if (memory->space == PTX_LOCAL) // ptxas may keep it in a register.
    marks |= repeat_byte(value.marks & MARK_PRODUCT);
  for (unsigned i = 0; value.open && i < size; i++)
    if (value.open >> 8 * i & 0xff)
      marks |= (guint64)(value.marks & (PTX_MARKS | MARK_COMPUTED)) << 8 * i;
  set_bytes(memory->data + offset, mask, value.bits);
  set_bytes(memory->open + offset, mask, value.open);
  set_bytes(memory->marks + offset, mask, marks);
}

// Addresses

// How many globals start at the address or below it.
static guint globals_up_to(const Machine *machine, guint64 address) {
  guint low = 0;
  guint high = machine->globals->len;
  while (low < high) {
    guint middle = (low + high) / 2;
    const Memory *memory = machine->globals->pdata[middle];
    if (memory->address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool memory_map(Machine *machine, Memory *memory, guint64 address) {
  bool fits = address < WINDOWS_START && memory->size <= WINDOWS_START - address;
  if (!address) {
    address = machine->next_global;
    machine->next_global += (memory->size / GLOBAL_GAP + 2) * GLOBAL_GAP;
  }
  guint index = globals_up_to(machine, address);
  if (index > 0) {
    const Memory *below = machine->globals->pdata[index - 1];
    fits &= below->address + below->size <= address;
  }
  if (index < machine->globals->len) {
    const Memory *above = machine->globals->pdata[index];
    fits &= address + memory->size <= above->address;
  }
  if (!fits) {
    machine_stop(machine, PTX_RUN_REFUSED, 0, "%s overlaps other memory", memory->name);
    return false;
  }
  memory->address = address;
  g_ptr_array_insert(machine->globals, (int)index, memory);
  return true;
}

Memory *memory_nearest(const Machine *machine, guint64 address) {
  guint index = globals_up_to(machine, address);
  Memory *nearest = NULL;
  guint64 distance = NEAR_BYTES;
  if (index > 0) {
    Memory *below = machine->globals->pdata[index - 1];
    guint64 end = below->address + below->size;
    if (address < end)
      return below;
    if (address - end < distance) {
      nearest = below;
      distance = address - end;
    }
  }
  if (index < machine->globals->len) {
    Memory *above = machine->globals->pdata[index];
    if (above->address - address < distance)
      nearest = above;
  }
  return nearest;
}

guint64 memory_window(unsigned space) {
  if (space == PTX_GLOBAL)
    return 0;
  return WINDOWS_START + ((guint64)space << 32);
}

PtxSpace memory_space_of(guint64 address) {
  guint64 space = (address - WINDOWS_START) >> 32;
  if (space == PTX_LOCAL || space == PTX_SHARED || space == PTX_CONST || space == PTX_PARAM)
    return (PtxSpace)space;
  return PTX_GLOBAL;
}

// The variable or region that an address is in or near.
typedef struct {
  Memory *memory; // NULL if there is none.
  const char *name;
  size_t start, size; // In the memory.
  gint64 offset;      // Of the address, from `start`.
} Object;

static Object whole(Memory *memory, guint64 offset) {
  return (Object){memory, memory->name, 0, memory->size, (gint64)offset};
}

static Object find_global(Machine *machine, guint64 address) {
  Memory *memory = machine->last_global;
  if (!memory || address - memory->address >= memory->size)
    memory = machine->last_global = memory_nearest(machine, address);
  if (!memory)
    return (Object){0};
  return whole(memory, address - memory->address);
}

static Memory *block_copy(Thread *thread, guint index, const Memory *declared) {
  GPtrArray *shared = thread->block->shared;
  if (index >= shared->len)
    g_ptr_array_set_size(shared, (int)index + 1);
  if (!shared->pdata[index]) {
    shared->pdata[index] = memory_new(PTX_SHARED, declared->name);
    memory_resize(thread->machine, shared->pdata[index], declared->size, false);
  }
  return shared->pdata[index];
}

static Object find_banked(Thread *thread, PtxSpace space, guint64 address) {
  const GPtrArray *banked = thread->machine->banked;
  guint64 index = (address - BANKED_START) / BANKED_STRIDE;
  if (index >= banked->len)
    return (Object){0};
  Memory *memory = banked->pdata[index];
  if (memory->space != space)
    return (Object){0};
  if (space == PTX_SHARED)
    memory = block_copy(thread, (guint)index, memory);
  return whole(memory, address % BANKED_STRIDE - BANKED_STRIDE / 2);
}

static Object find_local(Thread *thread, guint64 address) {
  guint64 offset = address - LOCAL_START;
  size_t top = thread->stack_top;
  if (offset >= top)
    return (Object){0};
  const Frame *frame = thread_frame(thread);
  for (; offset < frame->caller_top; frame--)
    top = frame->caller_top;
  size_t fixed_end = frame->stack_at + frame->function->frame_size;
  const GArray *slots = frame->function->slots;
  if (offset >= fixed_end || slots->len == 0)
    return (Object){&thread->stack, "what alloca gave", fixed_end, top - fixed_end,
                    (gint64)(offset - fixed_end)};
  guint low = 0;
  for (guint high = slots->len; high - low > 1;) {
    guint middle = (low + high) / 2;
    if (frame->stack_at + g_array_index(slots, Slot, middle).offset <= offset)
      low = middle;
    else
      high = middle;
  }
  const Slot *slot = &g_array_index(slots, Slot, low);
  size_t start = frame->stack_at + slot->offset;
  return (Object){&thread->stack, slot->name, start, slot->size, (gint64)(offset - start)};
}

// Constants and a kernel's parameters lie in global memory too, so ld.global reaches them.
static PtxSpace space_reached(unsigned named, guint64 address) {
  if (named != SPACE_GENERIC && named != PTX_GLOBAL)
    return (PtxSpace)named;
  PtxSpace space = memory_space_of(address);
  if (named == PTX_GLOBAL && (space == PTX_LOCAL || space == PTX_SHARED))
    return PTX_GLOBAL;
  return space;
}

static bool is_read_only(const Memory *memory) {
  return memory->space == PTX_CONST || memory->space == PTX_PARAM;
}

static char *describe_miss(const Object *object, PtxSpace space, guint64 address, bool inside) {
  static const char *const spaces[] = {[PTX_PARAM] = "parameter",
                                       [PTX_LOCAL] = "local",
                                       [PTX_SHARED] = "shared",
                                       [PTX_CONST] = "constant",
                                       [PTX_GLOBAL] = "global"};
  if (!object->memory)
    return g_strdup_printf("0x%" G_GINT64_MODIFIER "x, where there is no %s memory", address,
                           spaces[space]);
  g_autofree char *at = g_strdup_printf("byte %" G_GINT64_FORMAT, object->offset);
  if (object->memory->freed)
    return g_strdup_printf("%s of %s, which has been freed", at, object->name);
  if (inside)
    return g_strdup_printf("%s of %s, which is read-only", at, object->name);
  return g_strdup_printf("%s of %s, which has %zu", at, object->name, object->size);
}

G_GNUC_NO_INLINE static void report_miss(Thread *thread, const Op *op, const Object *object,
                                         PtxSpace space, const Target *target, bool writes,
                                         bool inside) {
  if (thread->machine->stopped)
    return;
  decision_make(thread, op, &target->address, "an address");
  const char *verb = writes ? "writes" : "reads";
  PtxFinding *finding;
  if (inside && !(writes && is_read_only(object->memory))) {
    finding = findings_stop(thread, PTX_RUN_FAULT, PTX_FINDING_MISALIGNED, op->statement->line, 0,
                            "%s %u bytes at a misaligned address, byte %" G_GINT64_FORMAT " of %s",
                            verb, target->size, object->offset, object->name);
  } else {
    g_autofree char *where = describe_miss(object, space, target->address.bits, inside);
    finding = findings_stop(thread, PTX_RUN_FAULT, PTX_FINDING_OVERRUN, op->statement->line, 0,
                            "%s %u bytes at %s", verb, target->size, where);
  }
  finding->certain &= !target->address.open;
  finding->space = space;
  finding->offset = object->offset;
  finding->writes = writes;
  if (object->memory)
    finding->region = object->memory->region;
}

static inline bool find(Thread *thread, const Op *op, unsigned space, Value address, unsigned size,
                        bool writes, bool may_overhang, Target *target) {
  PtxSpace reached = space_reached(space, address.bits);
  if (reached != PTX_GLOBAL)
    address = value_masked(address, G_MAXUINT32);
  Object object;
  if (reached == PTX_GLOBAL)
    object = find_global(thread->machine, address.bits);
  else if (reached == PTX_LOCAL || (reached == PTX_PARAM && address.bits < BANKED_START))
    object = find_local(thread, address.bits);
  else
    object = find_banked(thread, reached, address.bits);
  *target = (Target){object.memory, object.start + (size_t)object.offset, size, address};
  bool inside = object.memory && (guint64)object.offset < object.size;
  if (inside && !may_overhang)
    inside = size <= object.size - (size_t)object.offset;
  bool aligned = (address.bits & (size - 1)) == 0 || space == PTX_PARAM;
  if (inside && aligned && !(writes && is_read_only(object.memory)))
    return true;
  report_miss(thread, op, &object, reached, target, writes, inside);
  return false;
}

// Compilers widen loads as far as the alignment lets them.
bool memory_find(Thread *thread, const Op *op, unsigned space, Value address, unsigned size,
                 bool writes, Target *target) {
  return find(thread, op, space, address, size, writes, !writes, target);
}

bool memory_find_atomic(Thread *thread, const Op *op, Value address, unsigned size,
                        Target *target) {
  return find(thread, op, op->form->space, address, size, true, size == 4, target);
}
