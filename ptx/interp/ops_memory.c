// Loads, stores, asynchronous copies and the stack.
#include "ptx/interp/copies.h"

enum { MAX_PARTS = 16, MAX_COPY_BYTES = 16, COPY_WORD = 4, MAX_COPIES = 1 << 16 };

// One of cp.async, which has read its source and not yet written.
typedef struct {
  const Op *op;
  Target target;
  Value words[MAX_COPY_BYTES / COPY_WORD];
  unsigned group;
} Copy;

static unsigned bytes_of(const Operand *operand) {
  return operand->type->bits * operand->type->lanes / 8;
}

static bool find(Thread *thread, const Op *op, unsigned size, bool writes, Target *target) {
  return memory_find(thread, op, op->form->space, access_address(thread, op->sources), size, writes,
                     target);
}

// Lanes that share volatile memory were written for warps in lockstep, so they take turns.
static void end_turn_if_volatile(Thread *thread, const Op *op) {
  if (op->form->has[WORD_VOLATILE])
    thread->running = false;
}

static void load(Thread *thread, const Op *op) {
  const Type *type = op->results->type;
  Target target;
  if (!find(thread, op, bytes_of(op->results) * op->result_count, false, &target))
    return;
  Value parts[MAX_PARTS];
  access_load(thread, op, &target, parts, op->result_count);
  for (unsigned i = 0; i < op->result_count; i++) {
    if (type->kind == KIND_SIGNED) {
      parts[i].bits = (guint64)sign_extend(parts[i].bits, type->bits);
      parts[i].open = (guint64)sign_extend(parts[i].open, type->bits);
    }
    thread_write(thread, &op->results[i], parts[i]);
  }
  end_turn_if_volatile(thread, op);
}

// clang writes bit-fields to a call's parameter at offsets that their size does not divide. The GPU
// does not fault there, but puts the bytes elsewhere.
static void spoil_if_misaligned(const Op *op, const Target *target) {
  size_t excess = (size_t)op->sources->offset % target->size;
  if (op->form->space != PTX_PARAM || !excess || excess > target->offset)
    return;
  Value spoilt = value_unknown(0);
  if (op->form->contrary)
    spoilt.bits = ~spoilt.bits;
  for (size_t at = target->offset - excess; at < target->offset + target->size; at++)
    memory_write(target->memory, at, 1, value_masked(spoilt, 0xff));
}

static void store(Thread *thread, const Op *op) {
  const Operand *sources = op->sources + 1;
  unsigned count = op_parts(op);
  Target target;
  if (!find(thread, op, bytes_of(sources) * count, true, &target))
    return;
  Value parts[MAX_PARTS];
  for (unsigned i = 0; i < count; i++)
    parts[i] = thread_read(thread, &sources[i]);
  access_store(thread, op, &target, parts, count);
  spoil_if_misaligned(op, &target);
  end_turn_if_volatile(thread, op);
}

static void do_nothing(G_GNUC_UNUSED Thread *thread, G_GNUC_UNUSED const Op *op) {}

static guint64 make_policy(Call *x) { return call_unknown(x, 0); }

// Asynchronous copies

// How many bytes come from the source. The rest are zeros.
static guint64 bytes_to_read(Thread *thread, const Op *op, guint64 size) {
  if (op->source_count < 4)
    return size;
  const PtxVariable *variable = ptx_register(&op->statement->instruction.operands[3]);
  if (variable && variable->size == sizeof(guint64)) // A cache policy.
    return size;
  Value given = thread_read(thread, &op->sources[3]);
  bool is_predicate = variable && variable->size == 0;
  if (is_predicate)
    given = value_masked(given, 1);
  decision_make(thread, op, &given, "the size of a copy");
  if (is_predicate)
    return size * !given.bits;
  return given.bits;
}

static bool read_source(Thread *thread, Copy *copy, unsigned size, unsigned wanted) {
  Target source;
  if (!memory_find(thread, copy->op, PTX_GLOBAL, access_address(thread, &copy->op->sources[1]),
                   size, false, &source))
    return false;
  Value bytes[MAX_COPY_BYTES];
  source.size = wanted;
  access_load(thread, copy->op, &source, bytes, wanted);
  for (unsigned i = 0; i < wanted; i++)
    value_insert(&copy->words[i / COPY_WORD], bytes[i], i % COPY_WORD * 8, 8);
  return true;
}

// Until the wait, a reader may see the old bytes or the new.
static void hide_destination(Thread *thread, const Copy *copy) {
  Value pending = machine_unset(thread->machine);
  pending.marks |= MARK_COMPUTED;
  for (unsigned at = 0; at < copy->target.size; at += COPY_WORD) {
    Value old = memory_read(copy->target.memory, copy->target.offset + at, COPY_WORD);
    if (old.open || old.bits != copy->words[at / COPY_WORD].bits)
      memory_write(copy->target.memory, copy->target.offset + at, COPY_WORD, pending);
  }
}

static void start_copy(Thread *thread, const Op *op) {
  guint64 size = thread_read(thread, &op->sources[2]).bits;
  guint64 wanted = bytes_to_read(thread, op, size);
  if (!thread->copies)
    thread->copies = g_array_new(FALSE, FALSE, sizeof(Copy));
  if ((size != 4 && size != 8 && size != 16) || wanted > size) {
    machine_stop(thread->machine, PTX_RUN_UNSUPPORTED, op->statement->line,
                 "cp.async has sizes for which PTX does not define it");
    return;
  }
  Copy copy = {op, .group = thread->copy_groups};
  if (!find(thread, op, (unsigned)size, true, &copy.target))
    return;
  if (wanted && !read_source(thread, &copy, (unsigned)size, (unsigned)wanted))
    return;
  if (thread->copies->len == MAX_COPIES) {
    machine_stop(thread->machine, PTX_RUN_LIMIT, op->statement->line,
                 "a thread has more than %d copies under way", MAX_COPIES);
    return;
  }
  hide_destination(thread, &copy);
  g_array_append_val(thread->copies, copy);
}

static void commit_copies(Thread *thread, G_GNUC_UNUSED const Op *op) { thread->copy_groups++; }

static void finish_copies(Thread *thread, guint64 may_remain) {
  guint done = 0;
  for (; thread->copies && done < thread->copies->len; done++) {
    const Copy *copy = &g_array_index(thread->copies, Copy, done);
    if (copy->group + may_remain >= thread->copy_groups)
      break;
    access_store(thread, copy->op, &copy->target, copy->words, copy->target.size / COPY_WORD);
  }
  if (done)
    g_array_remove_range(thread->copies, 0, done);
}

void memory_finish_copies(Thread *thread) {
  thread->copy_groups++;
  finish_copies(thread, 0);
  thread->copy_groups--;
}

static void wait_for_copies(Thread *thread, const Op *op) {
  if (!op->source_count) {
    commit_copies(thread, op);
    finish_copies(thread, 0);
    return;
  }
  finish_copies(thread, thread_read(thread, op->sources).bits);
}

// The stack

static void allocate(Thread *thread, const Op *op) {
  guint64 size = decision_read(thread, op, op->sources, "the size of an array");
  guint64 align = 16;
  if (op->source_count > 1)
    align = MAX(align, thread_read(thread, &op->sources[1]).bits);
  size_t offset;
  if (thread_push(thread, size, align, &offset))
    thread_write(thread, op->results, value_exact(LOCAL_START + offset));
}

static void save_stack(Thread *thread, const Op *op) {
  thread_write(thread, op->results, value_exact(LOCAL_START + thread->stack_top));
}

static void restore_stack(Thread *thread, const Op *op) {
  guint64 top = decision_read(thread, op, op->sources, "an address") - LOCAL_START;
  const Frame *frame = thread_frame(thread);
  if (top >= frame->stack_at + frame->function->frame_size && top <= thread->stack_top)
    thread->stack_top = top;
  else
    machine_stop(thread->machine, PTX_RUN_UNSUPPORTED, op->statement->line,
                 "stackrestore is given what no stacksave gave");
}

// clang-format off
#define SPACES "global|shared|shared::cta|shared::cluster|local|param|param::func"
#define HINTS "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate? " \
  "L2::evict_normal|L2::evict_first|L2::evict_last? L2::cache_hint? "
#define AHEAD "L2::64B|L2::128B|L2::256B? "
#define DATA "v2|v4? b8|u8|s8|" BITS "|b128|" INTEGERS "|f32|f64"
#define LOAD(opcode, words) ROW(opcode, words DATA, "*=Al?", load, .effect = EFFECT_LOAD)
#define STORE(words) ROW("st", words DATA, "A*l?", store)

const Row memory_rows[] = {
  LOAD("ld", SPACES "|const|param::entry? "),
  LOAD("ld", "volatile " SPACES "? " AHEAD),
  LOAD("ld", "weak? " SPACES "|const? ca|cg|cs|lu|cv? nc? " HINTS AHEAD),
  LOAD("ld", "mmio? relaxed|acquire " SCOPES " " SPACES "? " HINTS AHEAD),
  LOAD("ldu", "global? "),
  STORE(SPACES "? "),
  STORE("volatile " SPACES "? "),
  STORE("weak? " SPACES "? wb|cg|cs|wt? " HINTS),
  STORE("mmio? relaxed|release " SCOPES " " SPACES "? " HINTS),
  ROW("prefetch", "global|local? L1|L2|L2::evict_last|L2::evict_normal", "A", do_nothing, .effect = EFFECT_NONE),
  ROW("prefetchu", "L1", "A", do_nothing, .effect = EFFECT_NONE),
  PURE("createpolicy", "fractional L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged "
       "L2::evict_first|L2::evict_unchanged? b64", "T=T?", make_policy),
  ROW("cp", "async ca|cg shared|shared::cta global L2::cache_hint? L2::64B|L2::128B|L2::256B?", "AAkn?l?", start_copy),
  ROW("cp", "async commit_group", "", commit_copies),
  ROW("cp", "async wait_group", "k", wait_for_copies),
  ROW("cp", "async wait_all", "", wait_for_copies),
  // A bulk copy is done at once, so its groups are always complete.
  ROW("cp", "async bulk commit_group", "", do_nothing, .effect = EFFECT_NONE),
  ROW("cp", "async bulk wait_group read?", "k", do_nothing, .effect = EFFECT_NONE),
  ROW("alloca", "u32|u64", "T=Tk?", allocate),
  ROW("stacksave", "u32|u64", "T=", save_stack),
  ROW("stackrestore", "u32|u64", "T", restore_stack),
  // Copies are accesses like any other here, so nothing needs ordering between proxies.
  ROW("fence", "proxy async global|shared::cta|shared::cluster?", "", do_nothing, .effect = EFFECT_NONE),
  ROW("fence", "mbarrier_init release cluster", "", do_nothing, .effect = EFFECT_NONE),
  // Only one grid runs, and it has no one to wait for.
  ROW("griddepcontrol", "launch_dependents|wait", "", do_nothing, .effect = EFFECT_NONE),
  {0},
};
// clang-format on
