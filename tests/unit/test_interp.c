// The PTX interpreter's marks, findings and limits, on small kernels. test_interp_conformance.c has
// what each instruction computes.
#include "ptx/interp/run.h"

enum { WORDS = 256, NONE = -1, OPEN = -1 };

// `t` is the thread, `b` the block, `out` the buffer, `own` its word t, `s` 64 words of shared
// memory and `mine` their word t. `p` holds in thread 0, `first` in block 0, and `low` in lanes
// below 16.
static const char KERNEL[] =
    ".version 8.0 .target sm_90 .address_size 64 .file 1 \"k.cu\" .file 2 \"a/lib.h\" %s\n"
    ".entry k(.param .u64 buffer) { .reg .b32 t, b, x, y, z, mine; .reg .b64 out, own, a;\n"
    ".reg .b16 h, g; .reg .pred p, q, first, low; .shared .align 16 .b32 s[64];\n"
    "mov.u32 t, %%tid.x; mov.u32 b, %%ctaid.x; ld.param.u64 out, [buffer];\n"
    "mad.wide.u32 own, t, 4, out; mov.u32 mine, s; mad.lo.u32 mine, t, 4, mine;\n"
    "setp.eq.u32 p, t, 0; setp.eq.u32 first, b, 0; setp.lt.u32 low, t, 16;\n%s\n}";
enum { BODY_LINE = 7 };

typedef struct {
  const char *name;
  unsigned blocks, threads;
  const char *body;
  int finding; // The only one, or NONE.
  PtxRunStatus status;
  gint64 word;    // What the buffer's first word ends as, or OPEN.
  unsigned marks; // Those of its first byte.
  const char *head;
} Example;

// clang-format off
#define OUT " st.global.b32 [out], x;"
#define CLEAN(name, blocks, threads, value, text, ...) {name, blocks, threads, text, NONE, .word = (value), __VA_ARGS__}
#define MARKED(name, marked, text) {name, 1, 1, text, NONE, .word = OPEN, .marks = (marked)}
#define FINDS(name, blocks, threads, kind, end, text) \
  {name, blocks, threads, text, PTX_FINDING_##kind, PTX_RUN_##end, .word = OPEN}
#define STOPS(name, end, text) {name, 1, 1, text, NONE, .status = PTX_RUN_##end}
#define ROUGH "ex2.approx.f32 y, 0f3F000000; setp.gt.f32 q, y, 0f3F800000; "
#define NEIGHBOUR(between) "st.shared.b32 [mine], t; " between " xor.b32 y, mine, 4; ld.shared.b32 x, [y]; @p" OUT
// Block 0 waits for block 1, which starts later.
#define MESSAGE(fence, order) "@first bra W; st.global.b32 [out+8], 7; " fence " st." order ".b32 [out+4], 1; ret; " \
  "W: ld.volatile.b32 y, [out+4]; setp.eq.u32 q, y, 0; @q bra W; ld.global.b32 x, [out+8];" OUT
// Thread 1 of block 1 writes, and thread 1 of block 0 reads. Their threads 0 pass the flag.
#define RELAY(before, after) "@first bra W; @!p st.global.b32 [out+8], 7; " before " @p st.volatile.b32 [out+4], 1; ret; " \
  "W: mov.b32 y, 1; @p ld.volatile.b32 y, [out+4]; setp.eq.u32 q, y, 0; @q bra W; " after " @p ret; ld.global.b32 x, [out+8];" OUT
#define ARRIVE_AND_WAIT(label) "mbarrier.arrive.shared.b64 a, [m]; " label ": mbarrier.try_wait.shared.b64 q, [m], a; @!q bra " label "; "
#define VOTE "vote.sync.any.pred q, p, -1;"
#define COPY(wait) "st.global.b32 [out+4], 9; cp.async.ca.shared.global [s], [out+4], 4; cp.async.commit_group; " \
  wait " ld.shared.b32 x, [s];" OUT
// Each element of the product is 8 × a × b + c, where a and b are pairs of f16.
#define MMA(a, b, c) "mov.b32 y, " a "; mov.b32 z, " b "; mov.b32 x, " c "; .reg .b32 d<3>; " \
  "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {x, d0, d1, d2}, {y, y}, {z}, {x, x, x, x}; @p" OUT
#define IMMA(a, b, c) "mov.b32 y, " a "; mov.b32 x, " c "; .reg .b32 d; " b \
  "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32 {x, d}, {y}, {z}, {x, x}; @p" OUT
// The buffer's words are set to their numbers, and then loaded as a matrix and stored.
#define WMMA(between) ".reg .b32 c<8>; mov.u32 x, t; mov.u64 a, own; L: st.b32 [a], x; add.u64 a, a, 128; " \
  "add.u32 x, x, 32; setp.lt.u32 q, x, 256; @q bra L; " \
  "wmma.load.c.sync.aligned.row.m16n16k16.s32 {c0, c1, c2, c3, c4, c5, c6, c7}, [out]; " between \
  "wmma.store.d.sync.aligned.col.m16n16k16.s32 [out], {c0, c1, c2, c3, c4, c5, c6, c7}, 16;"
#define ADD_7(n) "add.u32 c" #n ", c" #n ", 7; "
#define WARP_MARKED(name, marked, text) {name, 1, 32, text, NONE, .word = OPEN, .marks = (marked)}
#define HEAP ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);"

static const Example examples[] = {
  MARKED("marks/divide-by-zero", PTX_UNKNOWN, "div.u32 x, 5, t;" OUT),
  MARKED("marks/clock", PTX_UNKNOWN, "mov.u32 x, %clock;" OUT),
  MARKED("marks/no-grid-barrier", PTX_UNKNOWN, "mov.u32 x, %envreg2;" OUT),
  MARKED("marks/nan", PTX_UNKNOWN, "div.rn.f32 x, t, t;" OUT),
  MARKED("marks/absent-lane", PTX_UNKNOWN, "shfl.sync.idx.b32 x, t, 5, 31, -1;" OUT),
  MARKED("marks/through-memory", PTX_INEXACT, ROUGH "st.shared.b32 [s], y; ld.shared.b32 x, [s];" OUT),
  MARKED("marks/fusable", PTX_INEXACT, "mul.f32 x, 0f3F800001, 0f3F800001; add.f32 x, x, 0fBF800000;" OUT),
  MARKED("marks/confined-branch", PTX_INEXACT, ROUGH "mov.b32 x, 1; @q bra J; mov.b32 x, 2; J:" OUT),
  MARKED("marks/skipped-store", PTX_INEXACT, ROUGH "@q bra J; st.global.b32 [out], 1; J:"),
  MARKED("marks/misaligned-parameter", PTX_UNKNOWN,
         ".param .align 8 .b8 u[8]; st.param.b16 [u], 1; st.param.b32 [u+2], 2; ld.param.b32 x, [u];" OUT),
  MARKED("marks/copied-padding", PTX_UNSET, "ld.shared.b32 x, [s];" OUT),
  CLEAN("known/beside-a-branch", 1, 1, 3, ROUGH "mov.b32 x, 3; @q bra J; mov.b32 z, 2; J:" OUT),
  CLEAN("known/exact-product", 1, 1, 0x40a00000, "mul.f32 x, 0f40000000, 0f40000000; add.f32 x, x, 0f3F800000;" OUT),
  CLEAN("known/nan-is-nan", 1, 1, 1, "div.rn.f32 y, t, t; setp.nan.f32 q, y, y; selp.b32 x, 1, 0, q;" OUT),
  CLEAN("known/masked-half", 1, 1, 6, "mov.b16 h, 5; mov.b32 x, {h, g}; add.u32 x, x, 1; and.b32 x, x, 0xffff;" OUT),
  CLEAN("known/dropped", 1, 1, 4, "div.u32 y, z, t; selp.b32 x, 4, y, p; and.b32 z, z, 0; or.b32 x, x, z;" OUT),
  CLEAN("known/activemask", 1, 32, 0xffffffff, "activemask.b32 x; @p" OUT),
  {"marks/activemask", 1, 32, "@low activemask.b32 x; bar.warp.sync -1; @p" OUT, NONE, .word = OPEN, .marks = PTX_UNKNOWN},

  CLEAN("matrix/exact", 1, 32, 0x42440000, MMA("0x40004000", "0x42004200", "0x3f800000")),
  CLEAN("matrix/cancelled", 1, 32, 0, MMA("0x4000c000", "0x42004200", "0x80000000")),
  WARP_MARKED("matrix/bits-cut-off", PTX_INEXACT, MMA("0x7000f000", "0x70007000", "0x3f800000")),
  WARP_MARKED("matrix/subnormal", PTX_INEXACT, MMA("0x00010001", "0x3c003c00", "0")),
  CLEAN("matrix/saturated", 1, 32, 0x7fffffff, IMMA("0x01010101", "mov.b32 z, y; ", "0x7ffffffe")),
  WARP_MARKED("matrix/saturated-midway", PTX_UNKNOWN, IMMA("0x0101ffff", "mov.b32 z, 0x01010101; ", "0x7ffffffe")),
  CLEAN("matrix/unset-times-zero", 1, 32, 5, IMMA("0", "", "5")),
  FINDS("matrix/unset", 1, 32, UNSET, OK, IMMA("1", "", "5")),
  CLEAN("matrix/any-layout", 1, 32, 7, WMMA(ADD_7(0) ADD_7(1) ADD_7(2) ADD_7(3) ADD_7(4) ADD_7(5) ADD_7(6) ADD_7(7))),
  WARP_MARKED("matrix/one-layout", PTX_UNKNOWN, WMMA(ADD_7(3))),
  {"matrix/half-a-warp", 1, 16, MMA("0", "0", "0"), NONE, .status = PTX_RUN_UNSUPPORTED},

  FINDS("overrun/global", 1, 1, OVERRUN, FAULT, "st.global.b32 [out+1024], t;"),
  FINDS("overrun/shared", 1, 65, OVERRUN, FAULT, "st.shared.b32 [mine], t;"),
  FINDS("overrun/local", 1, 1, OVERRUN, FAULT, ".local .b32 l[2]; .local .b32 m[2]; ld.local.b32 x, [l+8];"),
  FINDS("overrun/const", 1, 1, OVERRUN, FAULT, ".const .b32 c[2]; ld.const.b32 x, [c+-4];"),
  FINDS("overrun/param", 1, 1, OVERRUN, FAULT, "ld.param.b32 x, [buffer+8];"),
  FINDS("overrun/misaligned", 1, 1, MISALIGNED, FAULT, "ld.global.b64 a, [out+4];"),
  FINDS("overrun/atomic", 1, 1, OVERRUN, FAULT, ".shared .align 4 .b8 c[3]; atom.shared.exch.b32 x, [c], 0;"),
  CLEAN("overrun/narrow-atomic", 1, 1, 6, ".shared .align 4 .b8 c[2]; st.shared.b16 [c], 5; ld.shared.b32 y, [c]; "
        "xor.b32 z, y, 3; atom.shared.cas.b32 y, [c], y, z; ld.shared.u16 x, [c];" OUT),
  {"overrun/freed", 1, 1, "call (a), malloc, (8); st.b32 [a], 1; call free, (a); ld.b32 x, [a];",
   PTX_FINDING_OVERRUN, PTX_RUN_FAULT, .head = HEAP},
  FINDS("unset/output", 1, 1, UNSET, OK, "ld.shared.b32 x, [s]; add.f32 x, x, 0f3F800000;" OUT),
  FINDS("unset/times-zero", 1, 1, UNSET, OK, "add.f32 y, y, z; fma.rn.f32 x, y, 0f00000000, 0f3F800000;" OUT),
  FINDS("unset/never-equal", 1, 1, UNSET, OK, "setp.eq.u32 q, y, 12345; selp.b32 x, 1, 2, q;" OUT),
  FINDS("unset/two-registers", 1, 1, UNSET, OK, "sub.u32 x, y, z;" OUT),
  FINDS("unset/two-words", 1, 1, UNSET, OK, "ld.shared.v2.b32 {y, z}, [s]; sub.u32 x, y, z;" OUT),
  FINDS("unset/branch", 1, 1, UNSET, OK, "@q st.global.b32 [out], 1;"),
  FINDS("unset/address", 1, 1, UNSET, OK, "and.b32 y, y, 4; add.u32 y, y, mine; st.shared.b32 [y], 1;"),
  FINDS("unset/copy-under-way", 1, 1, UNSET, OK, COPY("cp.async.wait_group 1;")),
  CLEAN("unset/copy-done", 1, 1, 9, COPY("cp.async.wait_group 0;")),
  CLEAN("unset/overwritten", 1, 1, 0, "add.u32 x, y, 1; mov.b32 z, 0;" OUT " st.global.b32 [out], z;"),

  FINDS("race/shared", 1, 2, RACE, OK, "st.shared.b32 [mine], 0; bar.sync 0; add.u32 t, t, 1; st.shared.b32 [mine], t; "
        "xor.b32 y, mine, 4; ld.shared.b32 x, [y];"),
  FINDS("race/blocks", 2, 1, RACE, OK, "add.u32 x, b, 1; bar.sync 0;" OUT),
  FINDS("race/other-warp", 1, 64, RACE, OK, "st.shared.b32 [mine], t; bar.warp.sync -1; xor.b32 y, mine, 128; ld.shared.b32 x, [y];"),
  FINDS("race/no-fence", 2, 1, RACE, OK, MESSAGE("", "volatile")),
  FINDS("race/fence-of-another", 2, 2, RACE, OK, RELAY("@p membar.gl; bar.sync 0;", "bar.sync 0;")),
  FINDS("race/only-a-vote", 1, 2, RACE, OK, NEIGHBOUR(VOTE)),
  FINDS("race/histogram", 1, 2, RACE, OK, "@p red.global.add.u32 [out], 1; @!p ld.global.b32 x, [out];"),
  FINDS("race/after-inexact", 2, 1, RACE, OK, ROUGH "add.u32 x, b, 1; @q" OUT),
  CLEAN("ordered/barrier", 1, 64, 1, NEIGHBOUR("bar.sync 0;")),
  CLEAN("ordered/warp", 1, 64, 1, NEIGHBOUR("bar.warp.sync -1;")),
  CLEAN("ordered/arrive", 1, 64, 32, "setp.lt.u32 q, t, 32; @q bra C; st.shared.b32 [mine], t; bar.arrive 1, 64; ret; "
        "C: bar.sync 1, 64; ld.shared.b32 x, [mine+128]; @p" OUT),
  CLEAN("ordered/mbarrier", 1, 64, 1, ".shared .b64 m; @p mbarrier.init.shared.b64 [m], 64; bar.sync 0;"
        NEIGHBOUR(ARRIVE_AND_WAIT("L"))),
  CLEAN("ordered/pipeline", 1, 2, 9, ".shared .b64 m; @p mbarrier.init.shared.b64 [m], 2; bar.sync 0; @p bra W; "
        "st.global.b32 [out+4], 9; cp.async.ca.shared.global [s], [out+4], 4; cp.async.mbarrier.arrive.shared.b64 [m]; "
        "W: " ARRIVE_AND_WAIT("L") "ld.shared.b32 x, [s]; @p" OUT),
  CLEAN("ordered/dropped", 1, 2, 9, ".shared .b64 m; @p mbarrier.init.shared.b64 [m], 2; bar.sync 0; @p bra W; "
        "st.shared.b32 [s], 9; mbarrier.arrive_drop.shared.b64 _, [m]; ret; "
        "W: " ARRIVE_AND_WAIT("L") ARRIVE_AND_WAIT("M") "ld.shared.b32 x, [s];" OUT),
  CLEAN("ordered/bytes", 1, 4, 0x03020100, "mad.wide.u32 a, t, 1, out; st.global.b8 [a], t;"),
  CLEAN("ordered/same-value", 2, 64, 5, "st.global.b32 [out], 5; ld.global.b32 x, [out];"),
  CLEAN("ordered/fence", 2, 1, 7, MESSAGE("membar.gl;", "volatile")),
  CLEAN("ordered/fence-before-barrier", 2, 2, 7, RELAY("membar.gl; bar.sync 0;", "bar.sync 0;")),
  CLEAN("ordered/fence-before-two", 2, 2, 7, RELAY("@!p membar.gl; bar.warp.sync 3; bar.sync 0;", "bar.sync 0;")),
  CLEAN("ordered/fence-before-exit", 2, 2, 7, RELAY("@!p membar.gl; @!p exit; bar.sync 0;", "bar.sync 0;")),
  CLEAN("ordered/through-votes", 2, 2, 7, RELAY("@!p membar.gl; " VOTE, VOTE)),
  CLEAN("ordered/peek-for-warp", 2, 4, 9, "ld.b32 x, [out]; " VOTE " @p red.add.u32 [out], 4; @p red.or.b32 [out], 1;"),
  CLEAN("ordered/release", 2, 1, 7, MESSAGE("", "release.gpu")),
  CLEAN("ordered/spin-lock", 3, 40, 120, "L: atom.cas.b32 y, [out+4], 0, 1; setp.ne.u32 q, y, 0; @q bra L; nanosleep.u32 1; "
        "ld.b32 x, [out]; add.u32 x, x, 1;" OUT " membar.gl; atom.exch.b32 y, [out+4], 0;"),
  CLEAN("ordered/cas-loop", 2, 40, 80, "ld.b32 x, [out]; L: mov.b32 y, x; add.u32 z, y, 1; atom.cas.b32 x, [out], y, z; "
        "setp.ne.u32 q, x, y; @q bra L;"),
  CLEAN("ordered/last-block", 3, 1, 6, "mad.wide.u32 a, b, 4, out; add.u32 y, b, 1; st.b32 [a+16], y; membar.gl; "
        "atom.add.u32 y, [out+4], 1; setp.ne.u32 q, y, 2; @q ret; ld.v4.b32 {x, y, z, t}, [out+16]; add.u32 x, x, y; "
        "add.u32 x, x, z; st.b32 [out+4], 0;" OUT),
  CLEAN("ordered/grid-barrier", 20, 2, 40, "red.add.u32 [out], 1; L: ld.acquire.gpu.b32 x, [out]; setp.lt.u32 q, x, 40; @q bra L;"),

  FINDS("mask/without-self", 1, 2, BAD_MASK, FAULT, "bar.warp.sync 1;"),
  FINDS("mask/absent", 1, 32, BAD_MASK, DEADLOCK, "@low vote.sync.any.pred q, p, -1; bar.sync 0;"),
  CLEAN("barrier/arrived-and-exited", 1, 96, 7, "setp.eq.u32 p, t, 64; @p st.global.b32 [out+4], 7; setp.lt.u32 p, t, 32; @p bar.arrive 1, 96; @p exit; "
        "bar.sync 1, 96; ld.global.b32 x, [out+4]; setp.eq.u32 p, t, 32; @p" OUT),
  CLEAN("mask/exited", 1, 32, 0xffff, "@!low exit; vote.sync.ballot.b32 x, low, -1; bar.sync 0; @p" OUT),
  FINDS("barrier/divergent", 1, 32, DIVERGENT_BARRIER, OK, "@low bar.sync 0; @!low bar.sync 0;"),
  FINDS("barrier/divergent-matrix", 1, 32, DIVERGENT_BARRIER, OK,
        "@low movmatrix.sync.aligned.m8n8.trans.b16 x, t; @!low movmatrix.sync.aligned.m8n8.trans.b16 x, t;"),
  FINDS("barrier/deadlock", 1, 64, DEADLOCK, DEADLOCK, "shr.u32 x, t, 5; bar.sync x;"),
  FINDS("trap", 1, 1, TRAP, FAULT, "trap;"),

  CLEAN("calls/recursion", 1, 1, 120, "ld.global.u64 a, [table+8]; P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (x), a, (5), P;" OUT,
        .head = ".func (.reg .b32 r) f(.reg .b32 n) { .reg .pred p; .reg .b32 m; mov.b32 r, 1; setp.eq.u32 p, n, 0; @p ret; "
        "sub.u32 m, n, 1; call (m), f, (m); mul.lo.u32 r, m, n; } .global .u64 table[2] = {0, f};"),
  CLEAN("variables/addresses", 1, 1, 4, "ld.global.u64 a, [where]; ld.b32 x, [a];" OUT,
        .head = ".const .b32 c[2][3] = {{1}, {3, 4}}; .global .u64 where = generic(c)+16;"),
  CLEAN("variables/tagged-pointer", 1, 1, 4, "mov.u64 a, v; and.b64 a, a, 0xffffffffffff; ld.b32 x, [a];" OUT,
        .head = ".global .b32 v = 4;"),

  STOPS("limits/steps", OUT_OF_STEPS, "L: bra L;"),
  {"limits/depth", 1, 1, "call f;", NONE, PTX_RUN_LIMIT, .head = ".func f() { call f; }"},
  {"limits/memory", 1, 1, "call (a), malloc, (0x7000000000);", NONE, PTX_RUN_LIMIT, .head = HEAP},
  {"limits/block", 1, 1025, "", NONE, .status = PTX_RUN_REFUSED},
  STOPS("unsupported/modifier", UNSUPPORTED, "add.novel.u32 x, t, t;"),
  STOPS("unsupported/operands", UNSUPPORTED, "add.u32 x, t;"),
  STOPS("unsupported/name", UNSUPPORTED, "mov.u32 x, nothing;"),
  CLEAN("unsupported/not-reached", 1, 1, 0, "@!p novel x;"),
};
// clang-format on

static PtxRun *run_example(const Example *example, PtxOptions options) {
  static const guint32 zeros[WORDS];
  static const guint64 address = 0x7f0000001000;
  g_autofree char *text =
      g_strdup_printf(KERNEL, example->head ? example->head : "", example->body);
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse(text, &error);
  g_assert_no_error(error);
  const PtxLaunch launch = {"k",
                            {example->blocks, 1, 1},
                            {example->threads, 1, 1},
                            .arguments = &(PtxArgument){&address, sizeof address},
                            .regions = &(PtxRegion){address, sizeof zeros, zeros, .name = "out"},
                            .argument_count = 1,
                            .region_count = 1};
  options.steps = 1000000;
  options.poison = 0xa5;
  return ptx_run(module, &launch, &options);
}

static const PtxContent *buffer_of(const PtxRun *run) {
  g_assert_cmpstr(run->message, ==, NULL);
  return &g_array_index(run->contents, PtxContent, 0);
}

static guint32 first_word(const guint8 *bytes) {
  guint32 word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static void test_example(const void *data) {
  const Example *example = data;
  for (PtxOrder order = PTX_ASCENDING; order <= PTX_DESCENDING; order++) {
    g_autoptr(PtxRun) run = run_example(example, (PtxOptions){.races = true, .order = order});
    g_assert_cmpint(run->status, ==, example->status);
    g_assert_cmpuint(run->findings->len, ==, example->finding != NONE);
    if (example->finding != NONE) {
      const PtxFinding *finding = run->findings->pdata[0];
      g_assert_cmpint(finding->kind, ==, example->finding);
      g_assert_cmpuint(finding->place.ptx_line, ==, BODY_LINE);
      g_assert_true(finding->certain);
    } else if (run->status == PTX_RUN_OK) {
      const PtxContent *buffer = buffer_of(run);
      g_assert_cmphex(buffer->marks[0] & PTX_MARKS, ==, example->marks);
      g_assert_cmpint(first_word(buffer->open) != 0, ==, example->word == OPEN);
      g_assert_true(example->word == OPEN || example->word == first_word(buffer->data));
    }
  }
}

static PtxRun *run_text(unsigned blocks, unsigned threads, const char *body, PtxOptions options) {
  static const char head[] = ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);"
                             ".global .b8 format[] = {37,52,100,32,37,46,49,102,10,0};"; // %4d %.1f
  return run_example(&(Example){"", blocks, threads, body, .head = head}, options);
}

static void test_places(void) {
  g_autoptr(PtxRun) run = run_text(1, 3,
                                   ".loc 1 9 1\n.loc 2 4 1, function_name f, inlined_at 1 9 1\n"
                                   "st.global.b32 [own+1016], t;",
                                   (PtxOptions){0});
  g_assert_cmpstr(run->message, ==,
                  "lib.h:4, called from k.cu:9 (PTX line 9): writes 4 bytes at byte 1024 of out, "
                  "which has 1024");
  const PtxFinding *finding = run->findings->pdata[0];
  g_assert_cmpuint(finding->place.thread[0], ==, 2);
  g_assert_cmpint(finding->region, ==, 0);
  g_autoptr(PtxRun) lacking = run_text(1, 1, "novel.b32 x;", (PtxOptions){0});
  g_assert_cmpstr(lacking->message, ==,
                  "PTX line 7: novel.b32: the interpreter lacks this instruction");
}

static void test_doubt(void) {
  g_autoptr(PtxRun) run = run_text(
      1, 1, "mov.u32 x, %smid; mad.wide.u32 a, x, 4, out; st.b32 [a+1024], 1;", (PtxOptions){0});
  g_assert_cmpint(run->status, ==, PTX_RUN_FAULT);
  g_assert_false(((const PtxFinding *)run->findings->pdata[0])->certain);
  g_assert_cmphex(run->path_marks, ==, PTX_UNKNOWN);
}

static unsigned count_certain(const PtxRun *run) {
  unsigned count = 0;
  for (guint i = 0; i < run->findings->len; i++)
    count += ((const PtxFinding *)run->findings->pdata[i])->certain;
  return count;
}

static void test_write_after_shuffle(void) {
  const char *body = "ld.b32 x, [out]; redux.sync.add.u32 x, x, -1; add.u32 x, x, 1; @p" OUT;
  g_autoptr(PtxRun) one_warp = run_text(1, 32, body, (PtxOptions){.races = true});
  g_assert_cmpuint(one_warp->findings->len, ==, 1);
  g_assert_cmpuint(count_certain(one_warp), ==, 0);
  g_autoptr(PtxRun) two_warps = run_text(1, 64, body, (PtxOptions){.races = true});
  g_assert_cmpuint(count_certain(two_warps), ==, 1);
}

static void test_narrow_neighbour(void) {
  for (PtxOrder order = PTX_ASCENDING; order <= PTX_DESCENDING; order++) {
    g_autoptr(PtxRun) run = run_text(1, 2, "@p red.or.b32 [out], 1; @!p st.b8 [out+1], 2;",
                                     (PtxOptions){.races = true, .order = order});
    g_assert_cmpuint(run->findings->len, ==, 1);
    g_assert_cmpuint(count_certain(run), ==, 0);
  }
}

static void test_cancelled(void) {
  g_autoptr(PtxRun) run =
      run_text(1, 1, "add.u32 x, y, 5; sub.u32 x, x, y;" OUT, (PtxOptions){.races = true});
  g_assert_cmpuint(count_certain(run), ==, 0);
  g_assert_cmphex(buffer_of(run)->marks[0] & PTX_MARKS, ==, PTX_UNSET);
}

static void test_options(void) {
  const char *body = "mad.lo.u32 x, b, 100, t;" OUT;
  g_autoptr(PtxRun) up = run_text(2, 40, body, (PtxOptions){0});
  g_autoptr(PtxRun) down = run_text(2, 40, body, (PtxOptions){.order = PTX_DESCENDING});
  g_assert_cmpuint(first_word(buffer_of(up)->data), ==, 139);
  g_assert_cmpuint(first_word(buffer_of(down)->data), ==, 0);
  g_assert_cmpuint(up->findings->len, ==, 0);
  g_autoptr(PtxRun) sample = run_text(1000000, 1, body, (PtxOptions){.blocks = 4});
  g_assert_cmpuint(sample->blocks_run, ==, 4);
  g_assert_cmpuint(first_word(buffer_of(sample)->data), ==, 99999900);
  g_assert_cmphex(buffer_of(sample)->open[WORDS], ==, 0xff);
}

#define PRINT(value)                                                                               \
  ".local .align 8 .b8 l[16]; st.local.b32 [l], " value "; st.local.f64 [l+8], 2.5; "              \
  "cvta.local.u64 a, l; mov.u64 own, format; call (x), vprintf, (own, a);"

static void test_printing(void) {
  g_autoptr(PtxRun) run = run_text(1, 2, PRINT("t"), (PtxOptions){0});
  g_assert_cmpstr(run->printed, ==, "   0 2.5\n   1 2.5\n");
  g_assert_cmphex(run->printed_marks, ==, 0);
  g_autoptr(PtxRun) rough = run_text(1, 1, ROUGH PRINT("y"), (PtxOptions){0});
  g_assert_cmphex(rough->printed_marks, ==, PTX_INEXACT);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
    g_autofree char *path = g_strconcat("/interp/", examples[i].name, NULL);
    g_test_add_data_func(path, &examples[i], test_example);
  }
  g_test_add_func("/interp/places", test_places);
  g_test_add_func("/interp/doubt", test_doubt);
  g_test_add_func("/interp/write-after-shuffle", test_write_after_shuffle);
  g_test_add_func("/interp/narrow-neighbour", test_narrow_neighbour);
  g_test_add_func("/interp/cancelled", test_cancelled);
  g_test_add_func("/interp/options", test_options);
  g_test_add_func("/interp/printing", test_printing);
  return g_test_run();
}
