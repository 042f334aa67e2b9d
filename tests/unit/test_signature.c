// Signatures of PTX, their texts, and the rules by which they match.
#include "harness/bugs/signature_graph.h"

#define HEAD "ptxas: wrong-value"
#define STORE "st.global.u32 [at], r;"

// `body` computes r from a and b. Returns NULL if that says too little.
static Signature *of_ptx(const char *body) {
  g_autofree char *ptx = g_strconcat(
      ".entry k(.param .u64 out, .param .u16 n) {"
      ".reg .b32 a, b, r, x, y; .reg .b16 h; .reg .b64 at, w; .reg .f32 f; .reg .pred p;"
      "ld.param.u64 at, [out]; mov.u32 x, %tid.x; mul.wide.u32 w, x, 4; add.s64 at, at, w;"
      "ld.global.u32 a, [at]; ld.global.u32 b, [at+4];",
      body, "}", NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &error);
  g_assert_no_error(error);
  return signature_of_ptx(HEAD, module);
}

// `chains` is a graph as paths: "neg.32>minmax.32>minmax.32 abs.32>minmax.32". A label is one node,
// except where it follows itself.
static Signature *graph(SignatureKind kind, const char *head, const char *chains) {
  Signature *signature = signature_new(kind, head);
  g_auto(GStrv) paths = g_strsplit(chains, " ", -1);
  for (char **path = paths; *path; path++) {
    g_auto(GStrv) labels = g_strsplit(*path, ">", -1);
    int last = -1;
    for (char **label = labels; *label; label++) {
      int node = 0;
      while (node < (int)signature->count &&
             (node == last || !g_str_equal(signature->labels[node], *label)))
        node++;
      if (node == (int)signature->count)
        signature_add_node(signature, *label);
      signature_add_edge(signature, last, node);
      last = node;
    }
  }
  signature_normalise(signature);
  return signature;
}

static void check_graph(const char *body, const char *chains) {
  g_autoptr(Signature) made = of_ptx(body), expected = graph(SIGNATURE_OF_PTX, HEAD, chains);
  g_assert_nonnull(made);
  g_autofree char *text = signature_text(made, NULL), *wanted = signature_text(expected, NULL);
  g_assert_cmpstr(text, ==, wanted);
}

static void test_graphs(void) {
  const char *extremes = "neg.32>minmax.32>minmax.32";
  check_graph("neg.s32 x, a; min.s32 y, x, b; min.s32 r, y, b;" STORE, extremes);
  check_graph("neg.s32 x, a; {.reg .s32 t1; max.s32 t1, b, x; max.u32 r, t1, a;}" STORE, extremes);
  check_graph("mov.u32 x, 1; not.b32 y, x; add.u16x2 r, a, y; st.global.u16 [at], r;",
              "add.16x2#>cvt.16");
  check_graph("mul.hi.u32 x, a, b; sub.cc.u32 y, x, a; subc.u32 r, b, b;" STORE, "mul.hi.32>carry");
  check_graph("mul.hi.u32 x, a, b; cvt.u64.u32 w, x; ld.global.u64 at, [at]; sub.s64 w, w, at;"
              "st.global.u64 [at], w;",
              "mul.hi.32>carry");
  check_graph("setp.lt.s32 p, a, 3; @p bra L; L:", "set.32>bra");
  check_graph("cvt.rn.f16.u32 h, a; st.global.u8 [at], h;", "float>st.part cvt.8");
  check_graph("cvt.rzi.s32.f32 r, a; st.global.u8 [at], r;", "to_integer>cvt.8");
  check_graph("ld.param.u16 x, [n]; min.s16x2 r, a, x;" STORE, "parameter.16>minmax.16x2");
  check_graph("neg.s32 x, a; cvt.sat.s8.s32 r, x;" STORE, "neg.32>cvt.sat");
  check_graph("bfe.s32 r, a, 32, 1;" STORE, "bfe.32#");
  check_graph("mov.u32 x, -3; shl.b32 r, a, x;" STORE, "far.shl.32");
  check_graph("abs.f32 f, a; mov.b32 x, f; and.b32 r, x, b;" STORE,
              "abs.float>logic.32 abs.float>bits.f32");
  g_assert_null(of_ptx("add.s32 r, a, b;" STORE));
}

static void test_control_flow(void) {
  check_graph("@p bra A; abs.s32 x, a; bra.uni B; A: neg.s32 x, a; B: popc.b32 r, x;" STORE,
              "abs.32>popc.32 neg.32>popc.32 bra");
  check_graph("mov.u32 x, a; L: popc.b32 r, x;" STORE
              "mov.u32 y, x; mov.u32 x, y; @p abs.s32 x, a; bra L;",
              "abs.32>popc.32");
  check_graph("abs.s32 x, a; neg.s32 x, x; not.b32 x, x; popc.b32 r, x;" STORE,
              "abs.32>neg.32>not.32>popc.32");
  // Two copies of one thing, in either order, are that thing.
  check_graph("neg.s32 x, a; popc.b32 r, x;" STORE "neg.s32 y, b; popc.b32 r, y;" STORE,
              "neg.32>popc.32");
}

static void test_text(void) {
  g_autoptr(Signature) signature =
      graph(SIGNATURE_OF_PTX, "ptxas: compiler-crash: a} b; {c", "neg.32>minmax.32>minmax.32");
  g_autofree char *text = signature_text(signature, "fails in ptxas@13.4");
  g_assert_cmpstr(text, ==,
                  "v2 ptx{0=minmax.32<1 1=minmax.32<2 2=neg.32; fails in ptxas@13.4} "
                  "ptxas: compiler-crash: a} b; {c");
  g_autoptr(Signature) again = signature_parse(text);
  g_assert_true(signature_equal(signature, again));
  g_assert_null(signature_parse("ptxas: wrong-value: neg.32>minmax.32"));
  g_assert_null(signature_parse("v3 ptx{0=neg.32} " HEAD));
  g_assert_null(signature_parse("v2 ptx{0=neg.32<1} " HEAD));
}

static void test_contains(void) {
  g_autoptr(Signature) chain = graph(SIGNATURE_OF_PTX, HEAD, "a>b>c");
  g_autoptr(Signature) longer = graph(SIGNATURE_OF_PTX, HEAD, "a>b>c>d e>b");
  // The same pairs, through two different nodes.
  g_autoptr(Signature) broken = signature_parse("v2 ptx{0=a 1=b<0 2=b 3=c<2} " HEAD);
  g_assert_true(signature_contains(longer, chain));
  g_assert_false(signature_contains(chain, longer));
  g_assert_false(signature_contains(broken, chain));
}

static void check_match_of(SignatureKind kind, const char *a, const char *b, bool same) {
  g_autoptr(Signature) first = graph(kind, HEAD, a), second = graph(kind, HEAD, b);
  if (signature_matches(first, second) != same || signature_matches(second, first) != same)
    g_test_fail_printf("'%s' and '%s' should %smatch", a, b, same ? "" : "not ");
}

static void check_match(const char *a, const char *b, bool same) {
  check_match_of(SIGNATURE_OF_PTX, a, b, same);
}

static void test_matches(void) {
  check_match("not.32>add.16x2>cvt.16", "add.16x2>cvt.16", true);
  check_match("neg.32>add.32>shl.32>set.32", "neg.32>add.32>shl.32", true);
  check_match("neg.32>add.32>shl.32", "neg.32>add.32", false);
  check_match("abs.32>rem.32", "abs.32>slct.32", false);
  check_match("max.16x2#>logic.32", "max.16x2>logic.32", false);
  check_match("parameter.16>neg.16>add.16x2>logic.32 prmt.32>logic.32 prmt.32>not.32",
              "prmt.32>logic.32", false);
  // Any loop has these, and a branch does not make an ordinary pair particular.
  check_match("add.32>add.32>set.32>bra neg.32>minmax.32", "add.32>add.32>set.32>bra", false);
  check_match("not.32>logic.32>set.32>bra", "logic.32>set.32>bra", false);

  check_match("mul.float>minmax.float#>minmax.float#", "div.float>minmax.float#>minmax.float#",
              true);
  check_match("argument.narrow>set.16", "argument.narrow>to_float", true);
  check_match("argument.narrow>set.16", "parameter.8>set.16", false);
  check_match("cvt.16>neg.16>shr.16", "neg.16>sad.16", true);
  check_match("shl.16#>neg.16>shr.16", "neg.16>cvt.16", true);
  check_match("neg.16>selp.16 neg.16>set.16>selp.16", "neg.16>cvt.16", true);
  check_match("argument.narrow>neg.16>shr.16", "neg.16>sad.16", false);
  // A packed sum may be the cause, whether it comes before the negation or after it.
  check_match("add.16x2>cvt.16>neg.16>cvt.8", "neg.16>sad.16", false);
  check_match("add.16x2>cvt.16>neg.16>cvt.8", "add.16x2>cvt.16", true);
  check_match("neg.16>add.16x2>cvt.16", "neg.16>cvt.16", false);

  check_match_of(SIGNATURE_OF_SOURCE, "equal for if order", "and equal for if order", true);
  check_match_of(SIGNATURE_OF_SOURCE, "sub>max", "sub>max>min", false);

  g_autoptr(Signature) plain = graph(SIGNATURE_OF_PTX, HEAD, "add.16x2>cvt.16");
  g_autoptr(Signature) hang = graph(SIGNATURE_OF_PTX, "ptxas: hang", "add.16x2>cvt.16");
  g_assert_false(signature_matches(plain, hang));
}

static void check_ruled_out(const char *a, const char *b, bool expected) {
  g_autoptr(Signature) first = graph(SIGNATURE_OF_PTX, HEAD, a);
  g_autoptr(Signature) second = graph(SIGNATURE_OF_PTX, HEAD, b);
  g_assert_cmpint(signature_rules_out(first, second), ==, expected);
  g_assert_cmpint(signature_rules_out(second, first), ==, expected);
}

static void test_rules_out(void) {
  check_ruled_out("logic.32>set.32>bra", "not.32>logic.32 set.32>bra", true);
  check_ruled_out("logic.32>set.32>bra", "not.32>logic.32>set.32", false);
  check_ruled_out("mul.hi.32>carry", "mul.hi.32>add.32", false);
  check_ruled_out("mul.hi.32>add.32 set.32>bra", "add.32>minmax.32 set.32>bra", true);
  check_ruled_out("popc.32>minmax.16x2#", "popc.32>minmax.16x2", true);
  check_ruled_out("minmax.16x2#>minmax.16x2", "minmax.16x2", false);
  check_ruled_out("mma.f16#", "mma.float#>to_integer", false);
  check_ruled_out("mma.f16#", "mma.float", true);
  check_ruled_out("mma.f16#", "wgmma.f16#", true);
}

static void test_find_bugs(void) {
  static const struct {
    gint64 bug;
    const char *chains;
  } stored[] = {{1, "abs.32>rem.32"},
                {1, "abs.32>rem.32 neg.32>cvt.sat"},
                {2, "neg.32>cvt.sat>add.32"},
                {3, "neg.32>cvt.sat"}};
  g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)signature_free);
  for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
    Signature *signature = graph(SIGNATURE_OF_PTX, HEAD, stored[i].chains);
    signature->bug = stored[i].bug;
    g_ptr_array_add(owned, signature);
  }
  g_autoptr(GArray) bugs = signature_find_bugs(owned, owned->pdata[3]);
  g_assert_cmpuint(bugs->len, ==, 2);
  g_assert_cmpint(g_array_index(bugs, gint64, 0), ==, 3);
  g_assert_cmpint(g_array_index(bugs, gint64, 1), ==, 2);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/signature/graphs", test_graphs);
  g_test_add_func("/signature/control-flow", test_control_flow);
  g_test_add_func("/signature/text", test_text);
  g_test_add_func("/signature/contains", test_contains);
  g_test_add_func("/signature/matches", test_matches);
  g_test_add_func("/signature/rules-out", test_rules_out);
  g_test_add_func("/signature/find-bugs", test_find_bugs);
  return g_test_run();
}
