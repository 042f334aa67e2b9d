// Scan patterns: their notation, matching, cutting matches out, and the patterns in corpus/.
#include "harness/scan/patterns.h"
#include "harness/test/kinds.h"
#include "harness/toolchain/user_build.h"
#include "ptx/cut.h"
#include "ptx/interp/run.h"
#include "tests/unit/children.h"

static char *kernel_with(const char *body) {
  return g_strconcat(".entry k(.param .u32 n) { .reg .b32 a, b, c, d; .reg .b16 l, h; .reg .b64 at;"
                     ".reg .pred p, q; ld.u32 a, [at]; ld.u32 b, [at+4];\n",
                     body, "\nEND: st.u32 [at], d; }", NULL);
}

// The statements of the first match in a function, or NULL.
static GPtrArray *first_match(const PtxPattern *pattern, const PtxValues *values) {
  const GPtrArray *body = values->function->body;
  for (guint i = 0; i < body->len; i++) {
    const PtxStatement *root = body->pdata[i];
    if (root->kind != PTX_INSTRUCTION || !ptx_pattern_may_start(pattern, &root->instruction))
      continue;
    GPtrArray *match = ptx_pattern_match(pattern, values, root, NULL);
    if (match)
      return match;
  }
  return NULL;
}

static bool is_in(const PtxPattern *pattern, const char *ptx) {
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &error);
  g_assert_no_error(error);
  for (guint i = 0; i < module->functions->len; i++) {
    g_autoptr(PtxValues) values = ptx_values_new(module, module->functions->pdata[i]);
    g_autoptr(GPtrArray) match = first_match(pattern, values);
    if (match)
      return true;
  }
  return false;
}

static PtxPattern *parse_term(const char *term) {
  g_autofree char *text = g_strconcat("match ", term, NULL);
  g_autoptr(GError) error = NULL;
  PtxPattern *pattern = ptx_pattern_parse("", text, &error);
  g_assert_no_error(error);
  return pattern;
}

static void test_matching(void) {
  static const struct {
    const char *term, *fits, *misses;
  } rows[] = {
      {"min.s32(neg.s32, 5)", "neg.s32 c, a; mov.b32 b, c; mov.b32 a, 5; min.s32 d, a, b;",
       "neg.s32 c, a; mov.b32 c, b; min.s32 d, 5, c;"},
      {"abs.s32(copied)", "mov.b32 c, a; abs.s32 d, c;", "abs.s32 d, a;"},
      {"sub.s32(5, _)", "sub.s32 d, 5, a;", "sub.s32 d, a, 5;"},
      {"setp.lt.s32(_, 5)", "setp.gt.s32 p, 5, a;", "setp.lt.s32 p, 5, a;"},
      {"add.s32 & operand(1, 5)", "add.s32 d, a, 5;", "add.s32 d, 5, a;"},
      {"{min,max}{,.ftz}.f32(_, 0x3f800000)", "max.ftz.f32 d, a, 1.0;", "max.NaN.f32 d, a, 1.0;"},
      {"and.b32(_, -2..-1)", "and.b32 d, a, 0xfffffffe;", "and.b32 d, a, 0xfffffffd;"},
      {"and.b32(_, bits(12, 8))", "and.b32 d, a, 0x1b;", "and.b32 d, a, 0x1f;"},
      {"xor.b32(x, not.b32(x))", "not.b32 c, a; xor.b32 d, c, a;",
       "not.b32 c, a; add.s32 a, a, 1; xor.b32 d, c, a;"},
      {"or.b32(shl.b32(_, n), shr.u32(_, minus(32, n)))",
       "shl.b32 c, a, 3; shr.u32 b, a, 29; or.b32 d, b, c;",
       "shl.b32 c, a, 3; shr.u32 b, a, 28; or.b32 d, b, c;"},
      {"abs.s32(neg.s32)", "@p neg.s32 a, b; @p abs.s32 d, a;", "@p neg.s32 a, b; abs.s32 d, a;"},
      {"abs.s32(neg.s32)", "neg.s32 c, a; @p bra L; L: abs.s32 d, c;",
       "@p bra L; neg.s32 a, b; L: abs.s32 d, a;"},
      {"abs.s32(neg.s32 & once)", "neg.s32 c, a; abs.s32 d, c;",
       "neg.s32 c, a; abs.s32 d, c; st.u32 [at], c;"},
      {"neg.s32(parameter)", "ld.param.u32 c, [n]; neg.s32 d, c;", "neg.s32 d, a;"},
      {"ld.param.u16 & parameter_at(2)", "ld.param.u16 h, [n+2];", "ld.param.u16 h, [n];"},
      {"subc.u32(_, _, sub.cc.u32)", "sub.cc.u32 c, a, b; subc.u32 d, a, b;",
       "sub.cc.u32 c, a, b; add.cc.u32 c, a, b; subc.u32 d, a, b;"},
      {"abs.s32(may_be(0x80000000))", "shl.b32 c, a, 1; abs.s32 d, c;",
       "and.b32 c, a, 255; shl.b32 c, c, 8; abs.s32 d, c;"},
      {"abs.s32(may_be(0x80000000))", "max.s32 c, a, b; abs.s32 d, c;",
       "max.s32 c, a, 0; abs.s32 d, c;"},
      {"not.b32(x & %tid.x) & if(setp.eq.u32(x, 0))",
       "mov.u32 c, %tid.x; setp.eq.u32 p, c, 0; @!p bra END; not.b32 d, c;",
       "mov.u32 c, %tid.x; setp.eq.u32 p, c, 0; @p bra END; not.b32 d, c;"},
      {"not.b32 & unless(setp.*)", "setp.eq.u32 p, a, 0; @p bra END; not.b32 d, a;",
       "setp.eq.u32 p, a, 0; @p bra L; L: not.b32 d, a;"},
      {"not.b32 & taken(setp.*)", "setp.eq.u32 p, a, 0; @p bra L; bra END; L: not.b32 d, a;",
       "setp.eq.u32 p, a, 0; @!p bra END; not.b32 d, a;"},
      {"abs.f32(may_be_nan)", "cvt.rn.f32.u32 c, a; div.rn.f32 c, c, b; abs.f32 d, c;",
       "cvt.rn.f32.u32 c, a; div.rn.f32 c, c, 255.0; min.f32 c, c, b; abs.f32 d, c;"},
      {"not.b32 & in_loop", "L: not.b32 d, a; @p bra L;", "L: @p bra L; not.b32 d, a;"},
      {"mov.b32 & result(0, unused)", "mov.b32 {l, h}, a; cvt.u32.u16 d, h;",
       "mov.b32 {l, h}, a; cvt.u32.u16 d, l;"},
      {"not.b32(read_by(abs.s32))", "not.b32 c, a; abs.s32 d, a;", "not.b32 c, a; abs.s32 d, b;"},
      {"not.b32 & near(div.*)", "not.b32 c, a; div.s32 d, a, b;", "not.b32 d, a;"},
      {"not.b32 & after(div.*)", "div.s32 c, a, b; not.b32 d, a;",
       "not.b32 d, a; div.s32 c, a, b;"},
      {"not.b32 & after(div.*)", "div.s32 c, a, b; @p bra END; not.b32 d, a;",
       "@p bra L; div.s32 c, a, b; L: not.b32 d, a;"},
      {"not.b32 & before(div.*)", "not.b32 d, a; div.s32 c, a, b;",
       "@p bra L; not.b32 d, a; L: div.s32 c, a, b;"},
      {"add.s32 & overwrites(0, 0..1)", "add.s32 a, b, a;", "mov.b32 c, a; add.s32 a, b, c;"},
      {"and.b32(_, x) & before(or.b32(_, agrees(-4, x)))", "and.b32 c, a, 5; or.b32 d, a, 7;",
       "and.b32 c, a, 5; or.b32 d, a, 3;"},
      {"exact(0x4170000010000000)", "add.f32 d, 16777216.0, 1.0;", "sub.f32 d, 16777216.0, 1.0;"},
      {"not.b32 & in_loop_test", "L: not.b32 d, a; @p bra END; bra L;",
       "L: @p bra END; not.b32 d, a; bra L;"},
      {"not.b32 & in_loop_test", "L: not.b32 d, a; @p bra END; bra L;",
       "L: not.b32 d, a; @p bra END; @q bra L;"},
      {"not.b32 & in_short_loop(2)", "L: not.b32 d, a; @p bra L;",
       "L: not.b32 d, a; abs.s32 d, d; @p bra L;"},
      {"not.b32 & in_short_loop(9)", "L: not.b32 d, a; @p bra L;",
       "L: .pragma \"nounroll\"; not.b32 d, a; @p bra L;"},
      {"not.b32(starts_as(7))", "mov.b32 c, 7; L: not.b32 c, c; @p bra L;",
       "mov.b32 c, 0; L: not.b32 c, c; mov.b32 c, 7; @p bra L;"},
      {"abs.s32(may_be(0x80000000))", "selp.b32 c, -1, a, p; add.s32 c, c, c; abs.s32 d, c;",
       "selp.b32 c, -1, 1, p; add.s32 c, c, c; abs.s32 d, c;"},
      {"abs.s32(may_be(0x80000000))", "ld.u8 c, [at]; sub.s32 c, c, a; abs.s32 d, c;",
       "ld.u8 c, [at]; cvt.s32.s16 a, h; sub.s32 c, c, a; abs.s32 d, c;"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(PtxPattern) pattern = parse_term(rows[i].term);
    g_autofree char *fits = kernel_with(rows[i].fits), *misses = kernel_with(rows[i].misses);
    if (!is_in(pattern, fits))
      g_test_fail_printf("%s is not found in %s", rows[i].term, rows[i].fits);
    if (is_in(pattern, misses))
      g_test_fail_printf("%s is found in %s", rows[i].term, rows[i].misses);
  }
}

static void test_long_opcodes(void) {
  g_autoptr(PtxPattern) pattern = parse_term("set*.gt.s32(_, 5)");
  static const size_t lengths[] = {59, 60, 64, 100, 1 << 20};
  for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
    g_autofree char *letters = g_strnfill(lengths[i], 'x');
    g_autofree char *body = g_strdup_printf("set%s.lt.s32 p, 5, a;", letters);
    g_autofree char *ptx = kernel_with(body);
    g_assert_true(is_in(pattern, ptx));
  }
}

// `a` is read by a not, by so many abs, and last by a popc.
static char *kernel_with_readers(unsigned count) {
  g_autoptr(GString) body = g_string_new("not.b32 d, a;");
  for (unsigned i = 0; i < count; i++)
    g_string_append(body, "abs.s32 c, a;");
  g_string_append(body, "popc.b32 c, a;");
  return kernel_with(body->str);
}

static void test_many_readers(void) {
  g_autoptr(PtxPattern) pattern = parse_term("not.b32(read_by(popc.b32))");
  g_autofree char *ptx = kernel_with_readers(1900);
  g_assert_true(is_in(pattern, ptx));
}

static bool gives_up(const char *term, unsigned readers) {
  g_autofree char *ptx = kernel_with_readers(readers);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  g_autoptr(PtxValues) values = ptx_values_new(module, module->functions->pdata[0]);
  g_autoptr(PtxPattern) root = parse_term("not.b32"), pattern = parse_term(term);
  g_autoptr(GPtrArray) start = first_match(root, values);
  bool gave_up = false;
  g_assert_null(ptx_pattern_match(pattern, values, start->pdata[0], &gave_up));
  return gave_up;
}

static void test_giving_up(void) {
  g_assert_true(gives_up("near(abs.s32) & near(abs.s32(5))", 300));
  g_assert_false(gives_up("near(abs.s32) & near(neg.s32(5))", 300));
  g_assert_true(gives_up("not.b32(read_by(popc.b32))", 2100));
  g_assert_false(gives_up("not.b32(read_by(clz.b32))", 1900));
}

static void test_faulty_patterns(void) {
  static const char *const rows[][2] = {
      {"", "line 1: expected match"},
      {"\nmatch neg.s32(paramter)", "line 2: a variable has one letter"},
      {"match neg.s32(_", "expected )"},
      {"match {neg,abs.s32", "expected }"},
      {"match neg.s32(5..1)", "no number or range"},
      {"match may_be(x)", "wrong arguments for may_be"},
      {"one = 1 one = 2", "in use already"},
      {"match !!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!_", "nested too deeply"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(ptx_pattern_parse("", rows[i][0], &error));
    if (!strstr(error->message, rows[i][1]))
      g_test_fail_printf("%s gives %s", rows[i][0], error->message);
  }
}

// Cutting

static PtxCut *cut_of(const char *body) {
  g_autofree char *ptx = kernel_with(body);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  g_autoptr(PtxValues) values = ptx_values_new(module, module->functions->pdata[0]);
  g_autoptr(PtxPattern) pattern = parse_term("not.b32");
  g_autoptr(GPtrArray) match = first_match(pattern, values);
  return ptx_cut(values, match, "sm_90");
}

// The first output of a cut of one input.
static guint32 run_cut(const PtxCut *cut, guint32 input) {
  g_assert_cmpuint(cut->columns, ==, 2);
  guint64 columns[2][PTX_CUT_ROWS] = {[1] = {input}}, outputs[PTX_CUT_ROWS] = {0};
  const PtxRegion regions[] = {{1 << 20, sizeof columns, .data = columns},
                               {2 << 20, sizeof outputs, .data = outputs}};
  const PtxArgument arguments[] = {{&input, 4}, {&regions[0].address, 8}, {&regions[1].address, 8}};
  const PtxLaunch launch = {PTX_CUT_KERNEL,         {1, 1, 1},          {1, 1, 1},
                            .arguments = arguments, .regions = regions, .argument_count = 3,
                            .region_count = 2};
  g_autoptr(PtxModule) module = ptx_parse(cut->text, NULL);
  g_autoptr(PtxRun) run = ptx_run(module, &launch, NULL);
  g_assert_cmpstr(run->message, ==, NULL);
  guint32 output;
  memcpy(&output, g_array_index(run->contents, PtxContent, 1).data, sizeof output);
  return output;
}

// A thread that does not get to the `not` leaves 0.
static void test_cut_keeps_what_feeds_the_match(void) {
  static const struct {
    const char *body;
    guint32 input, output;
  } rows[] = {
      {"and.b32 c, a, 15; not.b32 d, c;", 0xff, ~15U},
      {"setp.gt.u32 p, a, 9; @p bra END; not.b32 d, a;", 9, ~9U},
      {"setp.gt.u32 p, a, 9; @p bra END; not.b32 d, a;", 10, 0},
      {"setp.gt.u32 p, a, 9; @p bra L; bra END; L: not.b32 d, a;", 9, 0},
      {"setp.gt.u32 p, a, 9; @p not.b32 d, a;", 9, 0},
      {"setp.gt.u32 p, a, 9; @p mov.b32 a, 9; not.b32 d, a;", 50, ~9U},
      // A branch on another input is left out, and so is one around code that does not matter.
      {"setp.gt.u32 p, b, 9; @p bra END; not.b32 d, a;", 1, ~1U},
      {"setp.gt.u32 p, a, 9; @p bra L; st.u32 [at], b; L: not.b32 d, a;", 50, ~50U},
      {"mov.b32 c, 0; setp.gt.u32 p, a, 9; @p bra L; mov.b32 c, a; L: not.b32 d, c;", 50, 0},
      {"L: add.s32 a, a, 1; setp.lt.u32 p, a, 9; @p bra L; not.b32 d, a;", 8, ~9U},
      {"L: add.s32 a, a, 1; setp.lt.u32 p, a, 9; @p bra L; not.b32 d, a;", 2, 0},
      {"bra T; L: not.b32 d, a; add.s32 a, a, 1; T: setp.lt.u32 p, a, 9; @p bra L;", 2, ~2U},
      {"and.b32 c, a, 3; shfl.sync.idx.b32 c|p, c, b, 31, -1; not.b32 d, c;", 7, ~3U},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(PtxCut) cut = cut_of(rows[i].body);
    if (!cut || run_cut(cut, rows[i].input) != rows[i].output)
      g_test_fail_printf("%s on %u:\n%s", rows[i].body, rows[i].input, cut ? cut->text : "no cut");
  }
}

static void test_no_cut_of_what_is_not_known(void) {
  g_assert_null(cut_of("vote.sync.ballot.b32 c, p, -1; not.b32 d, c;"));
  g_assert_null(cut_of("{ .param .b32 r; call (r), f; ld.param.b32 c, [r]; } not.b32 d, c;"));
}

// The corpus

static char *case_ptx(const CatalogueEntry *entry, const Toolchain *front) {
  g_autoptr(Test) test = test_load_source(entry->source, NULL);
  if (test->ptx)
    return g_strdup(test->source);
  g_autoptr(Build) build = build_usual(front, true, NULL, true);
  const CompileOptions options = {.arch = "sm_90", .timeout = 120, .headers = true};
  g_autoptr(Compiled) compiled = compile_front(build, test->source, &options, NULL);
  g_assert_cmpint(compiled->status, ==, COMPILE_OK);
  return compiled_ptx_text(compiled);
}

static void test_each_pattern_finds_its_case(void) {
  g_autoptr(Toolchains) set = toolchains_discover();
  const Toolchain *nvrtc = toolchains_default(set, TOOLCHAIN_NVRTC);
  if (!nvrtc) {
    g_test_skip("needs NVRTC");
    return;
  }
  const GArray *patterns = scan_patterns();
  g_assert_cmpuint(patterns->len, >, 0);
  for (guint i = 0; i < patterns->len; i++) {
    const ScanPattern *own = &g_array_index(patterns, ScanPattern, i);
    g_autofree char *ptx = case_ptx(own->entry, nvrtc);
    g_assert_cmpint(own->entry->bug->stage, ==, BUG_IN_PTXAS);
    for (guint j = 0; j < patterns->len; j++) {
      const ScanPattern *other = &g_array_index(patterns, ScanPattern, j);
      if (is_in(other->pattern, ptx) == (i == j))
        continue;
      g_test_message("%s is%s found in %s", other->entry->name, i == j ? " not" : "",
                     own->entry->source);
      g_test_fail();
    }
  }
  compile_stop_workers();
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/scan/matching", test_matching);
  g_test_add_func("/scan/long-opcodes", test_long_opcodes);
  g_test_add_func("/scan/many-readers", test_many_readers);
  g_test_add_func("/scan/giving-up", test_giving_up);
  g_test_add_func("/scan/faulty-patterns", test_faulty_patterns);
  g_test_add_func("/scan/cut-keeps-what-feeds-the-match", test_cut_keeps_what_feeds_the_match);
  g_test_add_func("/scan/no-cut-of-what-is-not-known", test_no_cut_of_what_is_not_known);
  g_test_add_func("/scan/each-pattern-finds-its-case", test_each_pattern_finds_its_case);
  return g_test_run();
}
