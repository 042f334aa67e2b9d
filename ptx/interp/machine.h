// What the files of the interpreter share: the state of one run.
//
// machine_stop ends the current thread's turn and the run, and only the first call counts. A
// function that returns false or NULL has called it, unless it says otherwise.
#pragma once

#include "ptx/interp/code.h"

enum { WARP_SIZE = 32, MAX_BLOCK_THREADS = 1024, BARRIER_COUNT = 16, POLLS_KEPT = 4 };

// Addresses. Local memory starts at LOCAL_START. Each shared or constant variable and each of the
// kernel's parameters lies in the middle of a stretch of its own from BANKED_START on. A generic
// address of any of those is the window of its space plus that.
#define LOCAL_START ((guint64)0x1000)
#define BANKED_START ((guint64)1 << 24)
#define BANKED_STRIDE ((guint64)1 << 20)
#define WINDOWS_START ((guint64)1 << 52)
#define FUNCTIONS_START ((guint64)2 << 52)

typedef struct Block Block;
typedef struct Clock Clock;

// A region, a variable, a piece of the heap, or a thread's stack.
typedef struct {
  char *name;
  PtxSpace space;
  guint64 address; // In global memory, or 0.
  size_t size;
  guint8 *data, *open, *marks; // Some unset bytes follow the last.
  int region;                  // Or -1.
  bool on_heap, freed;
  GPtrArray *pages;     // What race.c knows of it, or NULL.
  GHashTable *releases; // The Clock that each word was released with, by offset. Or NULL.
} Memory;

// Where an access falls.
typedef struct {
  Memory *memory;
  size_t offset;
  unsigned size;
  Value address;
} Target;

typedef struct {
  const Function *function;
  const Op *call;                // NULL for the kernel.
  size_t registers_at, stack_at; // Where its own start.
  size_t caller_top;
} Frame;

typedef struct {
  Thread *threads;
  unsigned index;
  // A bit for each lane.
  guint32 live, ready, at_collective, at_barrier, at_activemask;
  guint32 fenced; // Those that have had a fence since their last barrier.
  bool arrived;   // The barrier at which its lanes wait has counted it.
} Warp;

// Gives these lanes their results. They all wait at instructions of one form.
typedef void Collective(Warp *warp, guint32 lanes);

struct Thread {
  const Op *next;
  Value *banks[2]; // Of the current function, by Bank.
  bool running;    // Its turn goes on.
  Machine *machine;
  Block *block;
  Warp *warp;
  unsigned lane;
  guint32 id; // Its block's place among those that run × MAX_BLOCK_THREADS + its index there.

  GArray *frames; // Of Frame. NULL before its first turn and after its exit.
  Value *registers;
  size_t register_room;
  Memory stack;
  size_t stack_top;
  Value carry;
  bool carry_is_borrow;
  const Value *deciding; // The open value of the branch whose sides it is in, or NULL.
  GArray *copies;        // Those of cp.async that are under way, or NULL.
  unsigned copy_groups;  // How many it has committed.

  const Op *waits_at;
  guint32 waits_for; // A mask of lanes, or the number of a barrier.
  Collective *collective;
  guint64 polls[POLLS_KEPT]; // Hashes of its last strong reads.
  unsigned poll_count;

  Clock *clock;      // What happens before it.
  Clock *fenced;     // What happened before a fence: its own, or that of a thread that it has met.
  guint32 synced_at; // The time of its last barrier.
  guint32 met_at;    // That of its last collective.
};

// The two clocks of each thread that has come, joined.
typedef struct {
  Clock *clock, *fenced;
} Meeting;

typedef struct {
  guint32 warps;     // Those that wait.
  unsigned arrivals; // Of warps.
  unsigned expected; // Of threads, or 0 for all.
  Meeting meeting;
  guint32 passed; // The warps that arrived and went on.
} Barrier;

struct Block {
  Thread *threads;
  Warp warps[MAX_BLOCK_THREADS / WARP_SIZE];
  unsigned warp_count, live_warps;
  GPtrArray *shared; // Of Memory, as in Machine.banked, once it has been used.
  Barrier barriers[BARRIER_COUNT];
  bool polled, read_strongly;
};

struct Machine {
  const PtxModule *module;
  const PtxLaunch *launch;
  PtxOptions options; // With the defaults filled in.
  PtxRun *run;
  bool stopped;
  Thread *current;
  guint64 memory_used;
  unsigned block_threads;
  bool second_layout;   // Of wmma's fragments.
  guint64 noise;        // Unless it is 0, unset values are drawn from this and not the poison.
  bool may_cancel;      // An instruction has combined two unset values.
  unsigned layout_line; // Of the first wmma that ran, or 0.

  Function *kernel;
  GPtrArray *functions;       // Of Function, by address.
  GHashTable *function_names; // Function, by name.
  GHashTable *forms;          // Form, by opcode.
  GHashTable *joins;          // What decision.c knows of a branch, by Op.
  GStringChunk *strings;

  GPtrArray *memories; // Owns all that are not a block's or a thread's.
  GPtrArray *globals;  // Of Memory, by address.
  GPtrArray *banked;   // Of Memory, by address. For a shared one, only its name and size.
  GPtrArray *regions;  // Of Memory, as in the launch.
  GHashTable *places;  // What variables.c knows of a PtxVariable.
  GQueue uninitialised;
  Memory *last_global;
  guint64 next_global, dynamic_shared, grid_workspace; // Addresses.

  GString *printed;
  GHashTable *unset_stores; // For findings.c, by Op.
  GHashTable *reported;     // The kinds and lines of findings.
  GHashTable *peeks;        // The lines of loads that only look at what an atomic then changes.
  GHashTable *doubted; // For each race of a plain load with a strong write, the line of the load.
  guint32 now;         // Goes up whenever threads synchronise.
  guint64 ticks;       // For %clock.
};

// Operands

static inline Value thread_read(const Thread *thread, const Operand *operand) {
  Value value = thread->banks[operand->bank][operand->index];
  value.bits ^= operand->negated;
  return value_masked(value, operand->mask);
}

static inline void thread_write(Thread *thread, const Operand *operand, Value value) {
  thread->banks[BANK_REGISTERS][operand->index] = value;
}

static inline Value machine_unset(const Machine *machine) {
  return (Value){repeat_byte(machine->options.poison), G_MAXUINT64, PTX_UNSET, 0};
}

static inline guint64 machine_noise(Machine *machine) {
  machine->noise ^= machine->noise << 13;
  machine->noise ^= machine->noise >> 7;
  machine->noise ^= machine->noise << 17;
  return machine->noise;
}

#define FOR_LANES(lane, mask)                                                                      \
  for (guint32 rest_##lane = (mask), lane;                                                         \
       rest_##lane && ((lane) = (guint32)__builtin_ctz(rest_##lane), true);                        \
       rest_##lane &= rest_##lane - 1)

// machine.c

Machine *machine_new(const PtxModule *module, const PtxLaunch *launch, const PtxOptions *options);
// Also its PtxRun, unless that has been taken.
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)
// `line` is of the PTX, or 0.
void machine_stop(Machine *machine, PtxRunStatus status, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
// Counts bytes against the limit. Whoever frees them subtracts them from `memory_used`.
bool machine_charge(Machine *machine, guint64 bytes);
// The coordinates of the thread with this id.
void machine_locate(const Machine *machine, guint32 id, unsigned block[3], unsigned thread[3]);

// decode.c

// Does nothing the second time. An instruction that cannot be decoded stops whoever reaches it.
bool decode_function(Machine *machine, Function *function);
void decode_free(Function *function);

// variables.c

// The address, in its own space, of a variable that is not in a frame. Returns why it has none, or
// NULL. It is allocated on the first call, and has its content after variables_initialise.
const char *variables_address(Machine *machine, const PtxVariable *variable, guint64 *address);
bool variables_initialise(Machine *machine);
// Lays out the launch's regions and arguments.
bool variables_bind(Machine *machine);
// The bits of a number as a value of the type. False, with no stop, if it is not one.
bool variables_literal(const PtxOperand *operand, const Type *type, guint64 *bits);

// special.c

typedef struct Special Special;
// NULL, with no stop, if there is none of this name.
const Special *special_find(const char *name, const char *selector);
bool special_is_clock(const Special *special);
Value special_value(const Special *special, const Thread *thread);

// memory.c

// It has no bytes until memory_resize. The machine does not own it.
Memory *memory_new(PtxSpace space, const char *name);
// Bytes that are added are unset, unless `zeroed`.
bool memory_resize(Machine *machine, Memory *memory, size_t size, bool zeroed);
void memory_release(Machine *machine, Memory *memory); // Its bytes.
void memory_free(Memory *memory);
void memory_unset(Machine *machine, Memory *memory, size_t offset, size_t size);
// Enters it among the globals: at `address`, or anywhere for 0.
bool memory_map(Machine *machine, Memory *memory, guint64 address);
// The global that starts nearest to the address or holds it. NULL, with no stop, if there is none.
Memory *memory_nearest(const Machine *machine, guint64 address);
// What cvta adds to an address of the space.
guint64 memory_window(unsigned space);
// The space that a generic address is in.
PtxSpace memory_space_of(guint64 address);
// `size` is a power of two, and the address must be a multiple of it.
bool memory_find(Thread *thread, const Op *op, unsigned space, Value address, unsigned size,
                 bool writes, Target *target);
// As for a write, but a word may end past the object. Narrow atomics are made of such words.
bool memory_find_atomic(Thread *thread, const Op *op, Value address, unsigned size, Target *target);
// Up to 8 bytes.
Value memory_read(const Memory *memory, size_t offset, unsigned size);
void memory_write(Memory *memory, size_t offset, unsigned size, Value value);

// access.c

Value access_address(const Thread *thread, const Operand *operand);
// These read or write the target as `count` equal parts, with all that follows from an access.
void access_load(Thread *thread, const Op *op, const Target *target, Value *parts, unsigned count);
void access_store(Thread *thread, const Op *op, const Target *target, const Value *parts,
                  unsigned count);

// thread.c

// Enters the function, with its parameters unset. `call` is NULL for the kernel.
bool thread_enter(Thread *thread, Function *function, const Op *call);
void thread_leave(Thread *thread);
static inline Frame *thread_frame(const Thread *thread) {
  return &g_array_index(thread->frames, Frame, thread->frames->len - 1);
}
// Takes unset bytes from the top of its stack.
bool thread_push(Thread *thread, guint64 size, guint64 align, size_t *offset);
void thread_exit(Thread *thread);
void thread_release(Thread *thread); // What it has allocated.

// decision.c

// Executes or skips an instruction whose guard is open.
void decision_guard(Thread *thread, const Op *op, Value guard);
// The path of the run depends on the value, if that is open. `what` is such as "an address".
void decision_make(Thread *thread, const Op *op, const Value *value, const char *what);
// Reads an operand that decides something.
guint64 decision_read(Thread *thread, const Op *op, const Operand *operand, const char *what);

static inline void thread_step(Thread *thread) {
  const Op *op = thread->next++;
  if (op->guard) {
    const Value *guard = &thread->banks[op->guard->bank][op->guard->index];
    if (guard->open & 1) {
      decision_guard(thread, op, thread_read(thread, op->guard));
      return;
    }
    if ((guard->bits & 1) == op->guard->negated)
      return;
  }
  op->execute(thread, op);
}

// schedule.c

void schedule_run(Machine *machine);
// False once the steps are used up.
bool schedule_count(Machine *machine, unsigned steps, const Op *at);
// Ends its turn until its bit is set in Warp.ready again.
void schedule_wait(Thread *thread, const Op *op);
// It has read this strongly. If it did so before, it seems to wait for another thread.
void schedule_poll(Thread *thread, const Op *op, const Target *target, guint64 bits);

// ops_warp.c and ops_barrier.c

// Let those go on that waited only for a thread that has exited.
void warp_after_exit(Warp *warp);
void barrier_after_exit(Block *block, Warp *warp);
// Answers the lanes that wait at activemask.
void warp_answer_activemask(Warp *warp);

// library.c

// NULL, with no stop, if the driver supplies no such function.
Builtin *library_find(const PtxFunction *function);
enum { MAX_BUILTIN_ARGUMENTS = 5 };

// race.c. The first two are called only if races are looked for.

void race_read(Thread *thread, const Op *op, const Target *target);
// `changed` has a bit for each byte that gets another value.
void race_write(Thread *thread, const Op *op, const Target *target, guint32 changed);
void race_fence(Thread *thread);
// What a strong read and a strong write of the target do to order threads.
void race_acquire(Thread *thread, const Target *target);
void race_release(Thread *thread, const Target *target);
// Adds to the meeting all that happens before these lanes, and their own accesses so far.
void race_arrive(Meeting *meeting, const Warp *warp, guint32 lanes);
void race_depart(const Meeting *meeting, Warp *warp, guint32 lanes);
void race_clear_meeting(Meeting *meeting);
// These lanes have met at a collective, such as a shuffle.
void race_meet(Warp *warp, guint32 lanes);
// Drops the findings that turned out to be no races.
void race_finish(Machine *machine);

// findings.c

// NULL, with no stop, if there is one for these lines already, or too many. The caller may fill in
// more of it.
PtxFinding *findings_add(Thread *thread, PtxFindingKind kind, unsigned line, unsigned other_line,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);
// The same for one that is not certain. It does not stand in the way of one that is.
PtxFinding *findings_add_doubtful(Thread *thread, PtxFindingKind kind, unsigned line,
                                  unsigned other_line, const char *format, ...) G_GNUC_PRINTF(5, 6);
// Adds one that stops the run.
PtxFinding *findings_stop(Thread *thread, PtxRunStatus status, PtxFindingKind kind, unsigned line,
                          unsigned other_line, const char *format, ...) G_GNUC_PRINTF(6, 7);
void findings_unset(Thread *thread, const Op *op, const Value *value, const char *what);
// The value has unset bits, and is stored at this offset of a region.
void findings_note_store(Thread *thread, const Op *op, Memory *memory, size_t offset,
                         const Value *value);
// Reports the stores whose unset bytes are still there.
void findings_finish(Machine *machine);
void findings_free(PtxFinding *finding);
// Fills in its lines and files.
void findings_place(const PtxModule *module, unsigned line, PtxPlace *place);
void findings_clear_place(PtxPlace *place);
