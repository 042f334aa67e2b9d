// A thread's frames: its registers and its stack.
#include "ptx/interp/clock.h"
#include "ptx/interp/machine.h"

enum { MAX_STACK_BYTES = 512 << 10, MAX_CALL_DEPTH = 4096 };

static bool refuse_stack(Thread *thread) {
  machine_stop(thread->machine, PTX_RUN_LIMIT, 0,
               "a thread needs more than %d KiB of stack, or %d nested calls",
               MAX_STACK_BYTES >> 10, MAX_CALL_DEPTH);
  return false;
}

bool thread_push(Thread *thread, guint64 size, guint64 align, size_t *offset) {
  if (size > MAX_STACK_BYTES || align > MAX_STACK_BYTES)
    return refuse_stack(thread);
  *offset = (LOCAL_START + thread->stack_top + align - 1) / align * align - LOCAL_START;
  size_t top = *offset + size;
  if (top > MAX_STACK_BYTES)
    return refuse_stack(thread);
  size_t room = thread->stack.size;
  if (top > room && !memory_resize(thread->machine, &thread->stack, MAX(top, 2 * room), false))
    return false;
  if (*offset < room)
    memory_unset(thread->machine, &thread->stack, *offset, size);
  thread->stack_top = top;
  return true;
}

static bool reserve_registers(Thread *thread, size_t count) {
  if (count <= thread->register_room)
    return true;
  count = MAX(count, 2 * thread->register_room);
  if (!machine_charge(thread->machine, (count - thread->register_room) * sizeof(Value)))
    return false;
  thread->registers = g_renew(Value, thread->registers, count);
  thread->register_room = count;
  return true;
}

static void select_banks(Thread *thread) {
  const Frame *frame = thread_frame(thread);
  thread->banks[BANK_REGISTERS] = thread->registers + frame->registers_at;
  thread->banks[BANK_CONSTANTS] = (Value *)(void *)frame->function->constants->data;
}

static void set_registers(Thread *thread, const Frame *frame) {
  const Function *function = frame->function;
  Value *registers = thread->banks[BANK_REGISTERS];
  const Value unset = machine_unset(thread->machine);
  for (unsigned i = 0, count = function->register_count; i < count; i++)
    registers[i] = unset;
  for (unsigned i = 0; thread->machine->noise && i < function->register_count; i++)
    registers[i].bits = machine_noise(thread->machine);
  guint64 base = LOCAL_START + frame->stack_at;
  registers[REGISTER_FRAME] = value_exact(base);
  for (guint i = 0; i < function->presets->len; i++) {
    const Preset *preset = &g_array_index(function->presets, Preset, i);
    if (preset->special)
      registers[preset->index] = special_value(preset->special, thread);
    else
      registers[preset->index] = value_exact(base + (guint64)preset->offset);
  }
}

bool thread_enter(Thread *thread, Function *function, const Op *call) {
  if (!decode_function(thread->machine, function))
    return false;
  Frame frame = {function, call, .caller_top = thread->stack_top};
  if (call) {
    const Frame *caller = thread_frame(thread);
    frame.registers_at = caller->registers_at + caller->function->register_count;
  } else {
    thread->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    thread->stack = (Memory){.space = PTX_LOCAL, .region = -1};
    thread->carry = machine_unset(thread->machine);
  }
  if (thread->frames->len == MAX_CALL_DEPTH)
    return refuse_stack(thread);
  if (!thread_push(thread, function->frame_size, function->frame_align, &frame.stack_at) ||
      !reserve_registers(thread, frame.registers_at + function->register_count))
    return false;
  g_array_append_val(thread->frames, frame);
  select_banks(thread);
  set_registers(thread, &frame);
  thread->next = function->ops;
  return true;
}

void thread_leave(Thread *thread) {
  const Frame *frame = thread_frame(thread);
  thread->next = frame->call + 1;
  thread->stack_top = frame->caller_top;
  g_array_set_size(thread->frames, thread->frames->len - 1);
  select_banks(thread);
}

void thread_release(Thread *thread) {
  thread->machine->memory_used -= thread->register_room * sizeof(Value);
  thread->register_room = 0;
  memory_release(thread->machine, &thread->stack);
  g_clear_pointer(&thread->registers, g_free);
  g_clear_pointer(&thread->frames, g_array_unref);
  g_clear_pointer(&thread->copies, g_array_unref);
  g_clear_pointer(&thread->clock, clock_unref);
  g_clear_pointer(&thread->fenced, clock_unref);
}

void thread_exit(Thread *thread) {
  Warp *warp = thread->warp;
  thread->running = false;
  warp->live &= ~(1U << thread->lane);
  warp->ready &= warp->live;
  thread->block->live_warps -= warp->live == 0;
  thread_release(thread);
  warp_after_exit(warp);
  barrier_after_exit(thread->block, warp);
}
