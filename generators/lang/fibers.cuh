// Runs the threads of a CUDA block on one x86-64 core, with no header. Each thread is a fiber with
// a stack of its own. They take turns, and switch only at barriers and warp operations.
extern "C" void wd_switch(void **from, void *to) __attribute__((visibility("hidden")));
asm(".pushsection .text; .globl wd_switch; .hidden wd_switch; wd_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

namespace wd {

enum { MOST_THREADS = 1024 };
enum State { READY, AT_BARRIER, AT_WARP, POLLING, DONE };

struct Thread {
  void *stack;
  State state;
  unsigned mask, present;             // The lanes that it waits for, and those that came.
  unsigned long long value, seen[32]; // What it brings, and what each lane brought.
};

static Thread threads[MOST_THREADS], *self;
static void *scheduler, (*body)(void *), *context;
static unsigned voters, votes; // At the last barrier: the threads, and those that said yes.

static inline unsigned lane() { return unsigned(self - threads) % 32; }

static void wait(State state) {
  self->state = state;
  wd_switch(&self->stack, scheduler);
}

// Waits for all threads that have not returned, and counts their votes.
static inline unsigned barrier(bool vote) {
  self->value = vote;
  wait(AT_BARRIER);
  return votes;
}

// Waits for the lanes of the mask that have not returned, and fills `present` and `seen`.
static inline void exchange(unsigned mask, unsigned long long value) {
  self->mask = mask | 1U << lane();
  self->value = value;
  wait(AT_WARP);
}

static bool release_warp(Thread *warp, unsigned lanes, unsigned mask) {
  unsigned present = 0;
  for (unsigned i = 0; i < lanes; i++) {
    if (!(mask >> i & 1) || warp[i].state == DONE)
      continue;
    if (warp[i].state != AT_WARP || warp[i].mask != mask)
      return false;
    present |= 1U << i;
  }
  for (unsigned i = 0; i < lanes; i++) {
    if (!(present >> i & 1))
      continue;
    warp[i].state = READY;
    warp[i].present = present;
    for (unsigned j = 0; j < lanes; j++)
      warp[i].seen[j] = warp[j].value;
  }
  return true;
}

// Lets waiting threads go on: those that poll memory or are in warp operations if there are any, or
// else those at the barrier. False if none can.
static bool release(unsigned count) {
  bool released = false, in_warp = false;
  for (unsigned t = 0; t < count; t++) {
    if (threads[t].state == POLLING) {
      threads[t].state = READY;
      released = true;
    }
    if (threads[t].state != AT_WARP)
      continue;
    in_warp = true;
    unsigned first = t / 32 * 32, lanes = count - first < 32 ? count - first : 32;
    released |= release_warp(threads + first, lanes, threads[t].mask);
  }
  if (in_warp || released)
    return released;
  votes = voters = 0;
  for (unsigned t = 0; t < count; t++) {
    if (threads[t].state != AT_BARRIER)
      continue;
    threads[t].state = READY;
    votes += threads[t].value != 0;
    voters++;
  }
  return voters > 0;
}

static void enter() {
  body(context);
  wait(DONE);
}

// Calls `thread` once for each thread of a block of this size, and keeps `index` at the one that
// runs. `stacks` has `stack_bytes` for each. False if lanes wait for others that never come.
template <class Index, class Size, class F>
static bool run_block(Index &index, Size size, char *stacks, unsigned long stack_bytes,
                      bool backward, F thread) {
  unsigned count = size.x * size.y * size.z;
  context = &thread;
  body = [](void *f) { (*(F *)f)(); };
  for (unsigned t = 0; t < count; t++) {
    void **top = (void **)(stacks + (t + 1) * stack_bytes) - 8;
    __builtin_memset(top, 0, 8 * sizeof *top);
    top[6] = (void *)enter; // Where wd_switch returns to, after its six registers.
    threads[t].stack = top;
    threads[t].state = READY;
  }
  do {
    for (unsigned turn = 0; turn < count; turn++) {
      unsigned t = backward ? count - 1 - turn : turn;
      if (threads[t].state != READY)
        continue;
      self = &threads[t];
      index = {t % size.x, t / size.x % size.y, t / size.x / size.y};
      wd_switch(&scheduler, self->stack);
    }
  } while (release(count));
  self = nullptr;
  for (unsigned t = 0; t < count; t++)
    if (threads[t].state != DONE)
      return false;
  return true;
}

} // namespace wd
