// Finds races: two threads access a byte, one of them writes, they are not both strong, and neither
// happens before the other.
//
// Barriers and bar.warp.sync order the threads that meet there. A strong write releases what came
// before the thread's last fence, or with .release all that came before it. Where working code
// goes beyond the memory model, these rules are kinder than it is:
//
//   - Every strong read acquires, with or without a fence, and scopes are not compared.
//   - A fence also serves the threads that its own meets later, as in `data[t] = x;
//     __threadfence(); __syncthreads(); if (t == 0) atomicAdd(done, 1);`.
//   - A write of the value that is there races only with a write of another value.
//   - A plain load does not race with atomics if its thread goes on to an atomic at that address,
//     as a loop round atomicCAS does; or if a lane does that it has met since.
//   - Shuffles, votes and the like do not order the accesses of their own lanes, but pass on what
//     happens before each. So one lane may take a lock for its warp.
//   - If one of those comes between a lane's read and another's write, the race is not certain: the
//     write mostly waits for the value that was read, as in a reduction.
//   - Nor is that of a strong word with a narrower plain access. An atomic on one byte is made of
//     atomics on its word, which leave the other bytes as they are.
//
// Each word keeps its last write and two reads, or each byte once a page has had a narrower access.
#include "ptx/interp/clock.h"
#include "ptx/interp/machine.h"

enum { PAGE_BYTES = 512, WORD_BYTES = 4 };

typedef struct {
  guint32 thread, time;
  guint32 line : 28; // 0 if there has been no access.
  guint32 strong : 1, unchanging : 1;
  guint32 narrow : 1, one_word : 1; // Its size.
} Access;

typedef struct {
  Access write, reads[2];
} Cell;

typedef struct {
  Machine *machine;
  unsigned cell_bytes;
  Cell cells[];
} Page;

static size_t page_size(unsigned cell_bytes) {
  return sizeof(Page) + PAGE_BYTES / cell_bytes * sizeof(Cell);
}

static void page_free(Page *page) {
  if (page)
    page->machine->memory_used -= page_size(page->cell_bytes);
  g_free(page);
}

static Page *page_for(Machine *machine, const Target *target) {
  Memory *memory = target->memory;
  guint index = (guint)(target->offset / PAGE_BYTES);
  if (!memory->pages)
    memory->pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_free);
  if (index >= memory->pages->len)
    g_ptr_array_set_size(memory->pages, (int)index + 1);
  Page *old = memory->pages->pdata[index];
  unsigned cell_bytes = (target->offset | target->size) % WORD_BYTES ? 1 : WORD_BYTES;
  if (old && old->cell_bytes <= cell_bytes)
    return old;
  if (!machine_charge(machine, page_size(cell_bytes)))
    return NULL;
  Page *page = memory->pages->pdata[index] = g_malloc0(page_size(cell_bytes));
  page->machine = machine;
  page->cell_bytes = cell_bytes;
  for (unsigned i = 0; old && i < PAGE_BYTES; i++)
    page->cells[i] = old->cells[i / WORD_BYTES];
  page_free(old);
  return page;
}

// The cell for a byte of the target, which may reach into the next page if its region does not
// start at an aligned address.
static Cell *cell_at(Machine *machine, const Target *target, unsigned byte, unsigned *cell_bytes) {
  Target rest = {.memory = target->memory, .offset = target->offset + byte, .size = target->size};
  Page *page = page_for(machine, &rest);
  if (!page)
    return NULL;
  *cell_bytes = page->cell_bytes;
  return &page->cells[rest.offset % PAGE_BYTES / page->cell_bytes];
}

static Access access_by(const Thread *thread, const Op *op, const Target *target) {
  return (Access){thread->id,
                  thread->machine->now,
                  op->statement->line & 0xfffffffU,
                  op->form->strong,
                  .narrow = target->size < WORD_BYTES,
                  .one_word = target->size == WORD_BYTES};
}

static bool happens_before(const Access *access, const Thread *thread) {
  return !access->line || access->thread == thread->id ||
         clock_covers(thread->clock, access->thread, access->time);
}

// Whether the thread and a lane of its warp have each been at a collective since that one's access.
static bool met_since(const Access *access, const Thread *thread) {
  if (access->thread / WARP_SIZE != thread->id / WARP_SIZE)
    return false;
  const Thread *other = &thread->warp->threads[access->thread % WARP_SIZE];
  return access->time < MIN(thread->met_at, other->met_at);
}

static bool may_be_neighbours(const Access *atomic, const Access *plain) {
  return atomic->strong && atomic->one_word && plain->narrow;
}

static PtxFinding *add_race(Thread *thread, const Op *op, const Target *target, bool writes,
                            const Access *earlier, bool earlier_writes) {
  const Access later = access_by(thread, op, target);
  const char *doubt = NULL;
  if (!earlier_writes && met_since(earlier, thread))
    doubt = "with only a shuffle or the like to order the two";
  if (may_be_neighbours(earlier, &later) || may_be_neighbours(&later, earlier))
    doubt = "meanwhile, though the atomic may be meant for other bytes of that word";
  const char *verb = writes ? "writes" : "reads";
  const char *earlier_verb = earlier_writes ? "writes" : "reads";
  if (doubt)
    return findings_add_doubtful(thread, PTX_FINDING_RACE, later.line, earlier->line,
                                 "%s byte %zu of %s, which another thread %s %s", verb,
                                 target->offset, target->memory->name, earlier_verb, doubt);
  return findings_add(thread, PTX_FINDING_RACE, later.line, earlier->line,
                      "%s byte %zu of %s, which another thread %s with nothing to order the two",
                      verb, target->offset, target->memory->name, earlier_verb);
}

static void check(Thread *thread, const Op *op, const Target *target, bool writes,
                  const Access *earlier, bool earlier_writes) {
  if ((earlier->strong && op->form->strong) || happens_before(earlier, thread))
    return;
  PtxFinding *finding = add_race(thread, op, target, writes, earlier, earlier_writes);
  if (!finding)
    return;
  machine_locate(thread->machine, earlier->thread, finding->other.block, finding->other.thread);
  finding->certain &= !target->address.open;
  finding->space = target->memory->space;
  finding->region = target->memory->region;
  finding->offset = (gint64)target->offset;
  finding->writes = writes;
  if (!writes && earlier->strong)
    g_hash_table_insert(thread->machine->doubted, finding, GUINT_TO_POINTER(op->statement->line));
  if (!earlier_writes && op->form->strong)
    g_hash_table_insert(thread->machine->doubted, finding, GUINT_TO_POINTER(earlier->line));
}

static void *word_key(const Target *target, unsigned byte) {
  return GSIZE_TO_POINTER((target->offset + byte) / WORD_BYTES);
}

void race_acquire(Thread *thread, const Target *target) {
  GHashTable *releases = target->memory->releases;
  for (unsigned byte = 0; releases && byte < target->size; byte += WORD_BYTES)
    clock_join(&thread->clock, g_hash_table_lookup(releases, word_key(target, byte)));
}

void race_release(Thread *thread, const Target *target) {
  Memory *memory = target->memory;
  if (!thread->fenced)
    return;
  if (!memory->releases)
    memory->releases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)clock_unref);
  for (unsigned byte = 0; byte < target->size; byte += WORD_BYTES) {
    void *key = word_key(target, byte);
    Clock *clock = g_hash_table_lookup(memory->releases, key);
    size_t before = clock_bytes(clock);
    g_hash_table_steal(memory->releases, key);
    clock_join(&clock, thread->fenced);
    g_hash_table_insert(memory->releases, key, clock);
    if (clock_bytes(clock) > before)
      machine_charge(thread->machine, clock_bytes(clock) - before);
  }
}

static void note_peeks(const Thread *thread, const Cell *cell) {
  for (const Access *read = cell->reads; read < cell->reads + 2; read++) {
    if (!read->line || read->time < thread->synced_at)
      continue;
    if (read->thread == thread->id || met_since(read, thread))
      g_hash_table_add(thread->machine->peeks, GUINT_TO_POINTER(read->line));
  }
}

void race_read(Thread *thread, const Op *op, const Target *target) {
  bool strong = op->form->strong;
  bool is_atomic = strong && op->form->row->effect != EFFECT_LOAD;
  if (strong)
    race_acquire(thread, target);
  for (unsigned byte = 0, step; byte < target->size; byte += step) {
    Cell *cell = cell_at(thread->machine, target, byte, &step);
    if (!cell)
      return;
    if (!cell->write.unchanging)
      check(thread, op, target, false, &cell->write, true);
    // A strong write that has been seen comes before whatever its reader does next.
    if (strong && cell->write.strong)
      cell->write.line = 0;
    if (is_atomic) {
      note_peeks(thread, cell);
      continue;
    }
    if (!happens_before(&cell->reads[0], thread))
      cell->reads[1] = cell->reads[0];
    cell->reads[0] = access_by(thread, op, target);
  }
}

void race_write(Thread *thread, const Op *op, const Target *target, guint32 changed) {
  for (unsigned byte = 0, step; byte < target->size; byte += step) {
    Cell *cell = cell_at(thread->machine, target, byte, &step);
    if (!cell)
      return;
    bool changes = changed >> byte & low_mask(step);
    if (changes) {
      check(thread, op, target, true, &cell->write, true);
      check(thread, op, target, true, &cell->reads[0], false);
      check(thread, op, target, true, &cell->reads[1], false);
    } else if (cell->write.line && cell->write.thread == thread->id) {
      continue;
    }
    cell->write = access_by(thread, op, target);
    cell->write.unchanging = !changes;
  }
  if (op->form->has[WORD_RELEASE] || op->form->has[WORD_ACQ_REL])
    race_fence(thread);
  if (op->form->strong)
    race_release(thread, target);
}

void race_fence(Thread *thread) {
  if (!thread->machine->options.races)
    return;
  clock_join(&thread->fenced, thread->clock);
  clock_add(&thread->fenced, thread->id, thread->id, ++thread->machine->now);
  thread->warp->fenced |= 1U << thread->lane;
}

static void add_lanes(Clock **clock, const Warp *warp, guint32 lanes, guint32 time) {
  guint32 first = warp->threads->id;
  for (guint64 rest = lanes; rest;) {
    unsigned start = (unsigned)__builtin_ctzll(rest);
    unsigned end = start + (unsigned)__builtin_ctzll(~(rest >> start));
    clock_add(clock, first + start, first + end - 1, time);
    rest &= ~low_mask(end);
  }
}

// A lane's fence counts as if it came just before the meeting. With a time for each lane, the clock
// would have too many ranges.
static void gather_clocks(Meeting *meeting, const Warp *warp, guint32 lanes, guint32 time) {
  const Clock *last_clock = NULL;
  const Clock *last_fenced = NULL;
  FOR_LANES(lane, lanes) {
    const Thread *thread = &warp->threads[lane];
    Clock *fenced = thread->fenced;
    if (warp->fenced >> lane & 1)
      fenced = thread->clock;
    if (thread->clock != last_clock)
      clock_join(&meeting->clock, thread->clock);
    if (fenced != last_fenced)
      clock_join(&meeting->fenced, fenced);
    last_clock = thread->clock;
    last_fenced = fenced;
  }
  add_lanes(&meeting->fenced, warp, warp->fenced & (lanes | ~warp->live), time);
}

// The meeting has all that their own clocks had.
static void hand_out_clocks(const Meeting *meeting, Warp *warp, guint32 lanes) {
  FOR_LANES(lane, lanes) {
    Thread *thread = &warp->threads[lane];
    clock_set(&thread->clock, meeting->clock);
    clock_set(&thread->fenced, meeting->fenced);
  }
}

void race_arrive(Meeting *meeting, const Warp *warp, guint32 lanes) {
  Machine *machine = warp->threads->machine;
  if (!machine->options.races)
    return;
  guint32 time = ++machine->now;
  gather_clocks(meeting, warp, lanes, time);
  // Lanes that have exited count as having come.
  add_lanes(&meeting->clock, warp, lanes | ~warp->live, time);
}

void race_depart(const Meeting *meeting, Warp *warp, guint32 lanes) {
  const Machine *machine = warp->threads->machine;
  if (!machine->options.races)
    return;
  hand_out_clocks(meeting, warp, lanes);
  warp->fenced &= ~lanes;
  FOR_LANES(lane, lanes) { warp->threads[lane].synced_at = machine->now; }
}

void race_clear_meeting(Meeting *meeting) {
  g_clear_pointer(&meeting->clock, clock_unref);
  g_clear_pointer(&meeting->fenced, clock_unref);
}

void race_meet(Warp *warp, guint32 lanes) {
  Machine *machine = warp->threads->machine;
  if (!machine->options.races)
    return;
  guint32 time = ++machine->now;
  Meeting meeting = {0};
  gather_clocks(&meeting, warp, lanes, time);
  hand_out_clocks(&meeting, warp, lanes);
  race_clear_meeting(&meeting);
  FOR_LANES(lane, lanes) { warp->threads[lane].met_at = time; }
}

void race_finish(Machine *machine) {
  GPtrArray *findings = machine->run->findings;
  for (guint i = findings->len; i-- > 0;) {
    void *line = g_hash_table_lookup(machine->doubted, findings->pdata[i]);
    if (line && g_hash_table_contains(machine->peeks, line))
      g_ptr_array_remove_index(findings, i);
  }
}
