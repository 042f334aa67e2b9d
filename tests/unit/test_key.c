// Keys from PTX, in the forms that NVRTC 13.0 writes.
#include "harness/triage/kinship.h"
#include "harness/triage/ptx_flow.h"
#include <glib.h>

static void check_flow(const char *body, const char *expected) {
  g_autofree char *ptx = g_strconcat(
      ".version 9.0\n.target sm_90\n\n\t// .globl\tk\n.visible .entry k(\n\t.param .u64 "
      "k_param_0\n)\n"
      "{\n\t.reg .b32 \t%r<9>;\n\tld.param.u64 \t%rd1, [k_param_0];\n\tmov.u32 \t%r8, %tid.x;\n"
      "\tmul.wide.u32 \t%rd2, %r8, 4;\n\tadd.s64 \t%rd3, %rd1, %rd2;\n"
      "\tld.global.u32 \t%r1, [%rd3];\n",
      body, "\n\tret;\n\n}\n", NULL);
  g_autofree char *flow = ptx_flow(ptx);
  g_assert_cmpstr(flow, ==, expected);
}

#define STORE "st.global.u32 \t[%rd3], %r4;"

static void test_flows(void) {
  const char *extremes = "minmax.32>minmax.32 neg.32>minmax.32";
  check_flow("neg.s32 %r2, %r1; min.s32 %r3, %r2, %r1; min.s32 %r4, %r3, %r8;" STORE, extremes);
  check_flow("neg.s32 %r2, %r1;\n// begin inline asm\n{.reg .s32 t1; max.s32 t1, %r1, %r2;\n"
             "max.s32.relu %r4, t1, %r8;}\n// end inline asm\n" STORE,
             extremes);
  check_flow("mov.u32 %r2, 1; add.u16x2 %r3, %r1, %r2; cvt.s32.s16 %r4, %r3;" STORE,
             "add.16x2>cvt.16");
  check_flow(
      "mov.u32 %r2, 1; not.b32 %r3, %r2; add.u16x2 %r4, %r1, %r3; st.global.u16 [%rd3], %r4;",
      "add.16x2>cvt.16");
  check_flow("{ .reg .u32 low; add.cc.u32 low, %r1, %r1; addc.u32 %r4, %r8, %r8; }" STORE,
             "add.cc.32>addc.32");
  check_flow("setp.lt.s32 %p1, %r1, 3;\n@%p1 bra $L__BB0_2;\n$L__BB0_2:\n", "set.32>bra");
  check_flow("cvt.rn.f16.u32 %rs1, %r1; st.global.u8 [%rd3], %rs1;", "float>st");
  check_flow("cvt.rn.f64.s32 %rd4, %r1; st.global.b32 [%rd3], %rd4;", "float>st");
  check_flow("cvt.rzi.s32.f32 %r4, %r1; st.global.u8 [%rd3], %r4;", "cvt.f32.32>cvt.8");
  check_flow("ld.param.u16 %r2, [k_param_1]; min.s16x2 %r4, %r1, %r2;" STORE,
             "parameter.narrow>minmax.16x2");
  check_flow("neg.s32 %r2, %r1; cvt.sat.s8.s32 %r4, %r2;" STORE, "neg.32>cvt.sat");
  check_flow("mov.u32 %r4, %r8;\n$L__BB0_1:\nneg.s32 %r2, %r1; min.s32 %r4, %r4, %r2;" STORE,
             extremes);
  check_flow("bfe.s32 %r4, %r1, 32, 1;" STORE, "bfe.32");
}

static void test_flows_through_joins(void) {
  check_flow("@%p1 bra $L__BB0_1; abs.s32 %r2, %r1; bra.uni $L__BB0_2;\n$L__BB0_1:\n"
             "neg.s32 %r2, %r1;\n$L__BB0_2:\npopc.b32 %r4, %r2;" STORE,
             "abs.32>popc.32 neg.32>popc.32");
  check_flow("mov.u32 %r2, %r1;\n$L__BB0_1:\npopc.b32 %r4, %r2;" STORE
             "abs.s32 %r3, %r1; mov.u32 %r5, %r2; mov.u32 %r2, %r5; mov.u32 %r2, %r3;",
             "abs.32>popc.32");
  check_flow("{ .reg .b32 x; abs.s32 x, %r1; neg.s32 %r2, x; }\n"
             "{ .reg .b32 x; not.b32 x, %r2; popc.b32 %r4, x; }" STORE,
             "abs.32>neg.32 neg.32>not.32 not.32>popc.32");
  check_flow("abs.s32 %r2, %r1; ret;\n}\n.func f(\n)\n{\nld.param.u32 %r1, [f_param_0];"
             "neg.s32 %r2, %r1; popc.b32 %r4, %r2;" STORE,
             "neg.32>popc.32");
}

#define PTXAS "ptxas: wrong-value: "
#define NVRTC "nvrtc: wrong-value: "

static void check_kin(const char *a, const char *b, bool same) {
  g_assert_cmpint(kinship_same_bug(a, b), ==, same);
  g_assert_cmpint(kinship_same_bug(b, a), ==, same);
}

static void test_kinship(void) {
  check_kin(PTXAS "add.16x2>cvt.16 not.32>add.16x2", PTXAS "add.16x2>cvt.16", true);
  check_kin(PTXAS "add.32>shl.32 neg.32>add.32 shl.32>set.32", PTXAS "add.32>shl.32 neg.32>add.32",
            true);
  check_kin(PTXAS "add.32>shl.32 neg.32>add.32", PTXAS "neg.32>add.32", false);
  check_kin(PTXAS "add.16x2>logic.32 neg.16>add.16x2 parameter.narrow>neg.16 prmt.32>logic.32 "
                  "prmt.32>not.32",
            PTXAS "prmt.32>logic.32", false);
  check_kin("ptxas: hang: add.16x2>cvt.16", PTXAS "add.16x2>cvt.16", false);
  check_kin(PTXAS "only among other kernels: add.16x2>cvt.16", PTXAS "add.16x2>cvt.16", false);
  check_kin("ptxas: compiler-crash: a>b c>d", "ptxas: compiler-crash: a>b", false);
  check_kin(PTXAS "cvt.16>neg.16 neg.16>shr.16", PTXAS "neg.16>sad.16", true);
  check_kin(PTXAS "argument.narrow>neg.16 neg.16>shr.16", PTXAS "neg.16>sad.16", false);
  check_kin(PTXAS "argument.narrow>set.16", PTXAS "argument.narrow>cvt.f64.32", true);
  check_kin(PTXAS "argument.narrow>set.16", PTXAS "parameter.narrow>set.16", false);
  check_kin(PTXAS "abs.32>rem.32", PTXAS "abs.32>slct.32", false);
  check_kin(NVRTC "equal for if order", NVRTC "and equal for if order", true);
  check_kin(NVRTC "max max<sub sub", NVRTC "max max<sub min min<max sub", false);
  // A packed sum that is then negated does not start from the negation.
  check_kin(PTXAS "add.16x2>cvt.16 cvt.16>neg.16 neg.16>cvt.8", PTXAS "neg.16>sad.16", false);
  check_kin(PTXAS "add.16x2>cvt.16 cvt.16>neg.16 neg.16>cvt.8", PTXAS "add.16x2>cvt.16", true);
  check_kin(PTXAS "cvt.16>neg.16 neg.16>cvt.16", PTXAS "neg.16>sad.16", true);
  // Nor does a negation that a packed sum reads.
  check_kin(PTXAS "add.16x2>cvt.16 neg.16>add.16x2", PTXAS "neg.16>cvt.16", false);
  check_kin(PTXAS "neg.16>selp.16 neg.16>set.16 set.16>selp.16", PTXAS "neg.16>cvt.16", true);
  check_kin(PTXAS "neg.16>shr.16 shl.16>neg.16", PTXAS "neg.16>cvt.16", true);
  // Any loop has these.
  check_kin(PTXAS "add.32>add.32 add.32>set.32 neg.32>minmax.32 set.32>bra",
            PTXAS "add.32>add.32 add.32>set.32 set.32>bra", false);
  // A branch does not make an everyday pair particular.
  check_kin(PTXAS "logic.32>set.32 not.32>logic.32 set.32>bra", PTXAS "logic.32>set.32 set.32>bra",
            false);

  g_assert_false(
      kinship_possible(PTXAS "logic.32>set.32 set.32>bra", PTXAS "not.32>logic.32 set.32>bra"));
  g_assert_true(kinship_possible(PTXAS "logic.32>set.32 set.32>bra",
                                 PTXAS "logic.32>set.32 not.32>logic.32"));
  g_assert_true(kinship_possible(PTXAS "mul.hi.32>add.cc.32", PTXAS "mul.hi.32>add.32"));
  g_assert_false(
      kinship_possible(PTXAS "mul.hi.32>add.32 set.32>bra", PTXAS "add.32>minmax.32 set.32>bra"));
  g_assert_true(kinship_possible(NVRTC "abs", NVRTC "max"));
}

static void check_constants(const char *a, const char *b, const char *expected) {
  g_autofree char *first = ptx_constants(a), *second = ptx_constants(b);
  g_autofree char *how = kinship_constants_differ(first, second);
  g_assert_cmpstr(how, ==, expected);
}

#define LOADS "ld.global.u32 %r1, [%rd3]; ld.global.u32 %r2, [%rd3+4];"

static void test_constants(void) {
  const char *varying = LOADS "max.u16x2 %r4, %r1, %r2;" STORE;
  const char *moved = LOADS "mov.u32 %r3, 1; max.u16x2 %r4, %r3, %r2;" STORE;
  check_constants(moved, varying, "a constant feeds minmax.16x2");
  check_constants(varying, moved, "no constant feeds minmax.16x2");
  check_constants(LOADS "min.s16x2 %r4, %r1, -3;" STORE, moved, NULL);
  check_constants(LOADS "max.u16x2 %r3, %r1, 1; max.u16x2 %r4, %r3, %r2;" STORE, varying, NULL);
  check_constants(LOADS "bfe.u32 %r4, %r1, 1, 2;" STORE, varying, NULL);
  check_constants(LOADS "add.s32 %r4, %r1, 1;" STORE, LOADS "add.s32 %r4, %r1, %r2;" STORE, NULL);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/key/flows", test_flows);
  g_test_add_func("/key/joins", test_flows_through_joins);
  g_test_add_func("/key/kinship", test_kinship);
  g_test_add_func("/key/constants", test_constants);
  return g_test_run();
}
