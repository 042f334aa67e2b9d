// The tables of collectives and atomics, and how clang and the host get them without headers.
#include "generators/lang/together.h"

const char together_for_clang[] =
    "static __device__ inline void __syncwarp(unsigned m) { __nvvm_bar_warp_sync(m); }\n";

// Each thread of a block is a fiber with a stack of its own, and runs until it has to wait.
const char together_for_host[] =
    "extern \"C\" __attribute__((visibility(\"hidden\"))) void swap_stacks(void **from, void "
    "*to);\n"
    "asm(\".pushsection .text; .globl swap_stacks; .hidden swap_stacks; swap_stacks:\"\n"
    "    \"push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;\"\n"
    "    \"mov %rsp, (%rdi); mov %rsi, %rsp;\"\n"
    "    \"pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret; .popsection\");\n"
    "static struct Fiber {\n"
    "  void *top;\n"
    "  bool waits, done;\n"
    "  unsigned mask;\n"
    "  unsigned long long brings, sees[32];\n"
    "} fibers[1024];\n"
    "alignas(16) static void *stacks[1024][8192];\n"
    "static void *scheduler, *job;\n"
    "static void (*run_job)(void *);\n"
    "static unsigned me, fiber_count, arrived, votes, last_votes;\n"
    "static void yield() { swap_stacks(&fibers[me].top, scheduler); }\n"
    "static void start_fiber() { run_job(job); fibers[me].done = true; yield(); }\n"
    "template <class F> static void run_block(F kernel) {\n"
    "  job = &kernel;\n"
    "  run_job = [](void *f) { (*(F *)f)(); };\n"
    "  fiber_count = blockDim.x * blockDim.y * blockDim.z;\n"
    "  EACH(me, fiber_count) {\n"
    "    stacks[me][8190] = (void *)start_fiber;\n"
    "    fibers[me] = {&stacks[me][8184]};\n"
    "  }\n"
    "  for (bool moved = true; moved;) {\n"
    "    moved = me = 0;\n"
    "    EACH_3D(threadIdx, blockDim) {\n"
    "      if (!fibers[me].waits && !fibers[me].done)\n"
    "        moved = true, swap_stacks(&scheduler, fibers[me].top);\n"
    "      me++;\n"
    "    }\n"
    "  }\n"
    "  EACH(me, fiber_count) if (!fibers[me].done) __builtin_trap(); // A deadlock.\n"
    "}\n"
    "static inline unsigned meet_block(bool vote) {\n"
    "  votes += vote;\n"
    "  if (++arrived < fiber_count) return fibers[me].waits = true, yield(), last_votes;\n"
    "  for (; arrived; arrived--) fibers[arrived - 1].waits = false;\n"
    "  return last_votes = votes, votes = 0, last_votes;\n"
    "}\n"
    "#define LANES for (unsigned i = 0; i < 32; i++) if (m >> i & 1)\n"
    "template <class T> static void meet_warp(unsigned m, T v) {\n"
    "  Fiber *warp = fibers + me / 32 * 32;\n"
    "  __builtin_memcpy(&fibers[me].brings, &v, sizeof v);\n"
    "  fibers[me].mask = m;\n"
    "  LANES if (warp[i].mask != m) return fibers[me].waits = true, yield();\n"
    "  LANES {\n"
    "    for (unsigned j = 0; j < 32; j++) warp[i].sees[j] = warp[j].brings;\n"
    "    warp[i].mask = warp[i].waits = false;\n"
    "  }\n"
    "}\n"
    "template <class T> static T of_lane(unsigned i, T v) {\n"
    "  return __builtin_memcpy(&v, &fibers[me].sees[i], sizeof v), v;\n"
    "}\n"
    "static inline void __syncthreads() { meet_block(false); }\n"
    "static inline void __syncwarp(unsigned m) { meet_warp(m, 0); }\n";

// clang-format off
#define GENERIC "template <class T> static __device__ inline "
#define SHUFFLES GENERIC "T $F(unsigned m, T v, unsigned n, unsigned w = 32) {\n"
#define SHUFFLE(name, mode, last, source) {name, TYPES_NUMBER, TYPE_VOID, NULL, 0, \
  SHUFFLES "  int words[sizeof v / 4];\n  __builtin_memcpy(words, &v, sizeof v);\n" \
  "  for (int &x : words) x = __nvvm_shfl_sync_" mode "_i32(m, x, n, (32 - w) << 8 | " last ");\n" \
  "  __builtin_memcpy(&v, words, sizeof v);\n  return v;\n}\n", \
  SHUFFLES "  meet_warp(m, v);\n  unsigned l = me % 32;\n  return of_lane(" source ", v);\n}\n"}
// On the host, `step` takes each lane's value x into r.
#define WARP(name, types, result, joins, sm, R, more, builtin, start, step) {name, types, result, joins, sm, \
  GENERIC R " $F(unsigned m, T v" more ") { return " builtin "; }\n", \
  GENERIC R " $F(unsigned m, T v" more ") {\n  meet_warp(m, v);\n  " R " r = " start ";\n" \
  "  LANES { T x = of_lane(i, v); " step "; }\n  return r;\n}\n"}
#define VOTE(id, result, joins, R, start, step) \
  WARP("__" id "_sync", TYPES(BOOL), result, joins, 0, R, "", "__nvvm_vote_" id "_sync(m, v)", start, step)
#define REDUCE(id, types, builtin, start, step) \
  WARP("__reduce_" id "_sync", types, TYPE_VOID, id, 80, "T", "", builtin, start, step)
#define PLAIN(id, start, step) REDUCE(id, TYPES(U32), "__nvvm_redux_sync_" id "(v, m)", start, step)
#define ORDERED(id, step) REDUCE(id, TYPES_32, \
  "(T)-1 < 0 ? __nvvm_redux_sync_" id "(v, m) : __nvvm_redux_sync_u" id "(v, m)", "v", step)
#define BLOCK(id, result, joins, builtin, answer) {"__syncthreads_" id, TYPES(BOOL), result, joins, 0, \
  GENERIC "int $F(T v) { return __nvvm_bar0_" builtin "(v); }\n", GENERIC "int $F(T v) { return " answer "; }\n"}

const CollectiveInfo collective_info[COLLECTIVE_COUNT] = {
  SHUFFLE("__shfl_sync", "idx", "31", "l / w * w + n % w"),
  SHUFFLE("__shfl_up_sync", "up", "0", "l % w >= n ? l - n : l"),
  SHUFFLE("__shfl_down_sync", "down", "31", "l % w + n < w ? l + n : l"),
  SHUFFLE("__shfl_xor_sync", "bfly", "31", "(l ^ n) / w <= l / w ? l ^ n : l"),
  VOTE("ballot", TYPE_U32, NULL, "unsigned", "0", "r |= (unsigned)x << i"),
  VOTE("all", TYPE_BOOL, "and", "int", "1", "r &= x"),
  VOTE("any", TYPE_BOOL, "or", "int", "0", "r |= x"),
  WARP("__match_any_sync", TYPES_INT, TYPE_U32, NULL, 0, "unsigned", "",
       "sizeof v == 4 ? __nvvm_match_any_sync_i32(m, v) : __nvvm_match_any_sync_i32(m, v) & "
       "__nvvm_match_any_sync_i32(m, (long long)v >> 32)", "0", "r |= (unsigned)(x == v) << i"),
  WARP("__match_all_sync", TYPES_32, TYPE_U32, NULL, 0, "unsigned", ", int *same",
       "__nvvm_match_all_sync_i32p(m, v, same)", "m", "*same = !!(r = x == v ? r : 0)"),
  PLAIN("add", "0", "r += x"),
  ORDERED("min", "r = x < r ? x : r"),
  ORDERED("max", "r = x > r ? x : r"),
  PLAIN("and", "v", "r &= x"),
  PLAIN("or", "v", "r |= x"),
  PLAIN("xor", "0", "r ^= x"),
  BLOCK("count", TYPE_I32, "add", "popc", "meet_block(v)"),
  BLOCK("and", TYPE_BOOL, "and", "and", "!meet_block(!v)"),
  BLOCK("or", TYPE_BOOL, "or", "or", "meet_block(v)"),
};

#define UPDATES(body) GENERIC "void $F(T *p, T v) { " body "; }\n"
#define FETCH(name, types, row, value) \
  {"atomic" name, types, row, UPDATES("__atomic_fetch_" row "(p, v, __ATOMIC_RELAXED)"), UPDATES("*p = " value)}
#define COUNTING(name, builtin, value) \
  {"atomic" name, TYPES(U32), NULL, UPDATES("__nvvm_atom_" builtin "_gen_ui(p, v)"), UPDATES("*p = " value)}

const AtomicInfo atomic_info[ATOMIC_COUNT] = {
  FETCH("Add", TYPES_32 | TYPES(U64), "add", "(unsigned long long)*p + v"),
  FETCH("Sub", TYPES_32, "sub", "(unsigned)*p - v"),
  FETCH("Min", TYPES_INT, "min", "v < *p ? v : *p"),
  FETCH("Max", TYPES_INT, "max", "v > *p ? v : *p"),
  FETCH("And", TYPES_32 | TYPES(U64), "and", "*p & v"),
  FETCH("Or", TYPES_32 | TYPES(U64), "or", "*p | v"),
  FETCH("Xor", TYPES_32 | TYPES(U64), "xor", "*p ^ v"),
  COUNTING("Inc", "inc", "*p >= v ? 0 : *p + 1"),
  COUNTING("Dec", "dec", "!*p || *p > v ? v : *p - 1"),
};
// clang-format on
