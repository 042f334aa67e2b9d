// Keys from PTX, in the forms that NVRTC 13.0 writes.
#include "harness/triage/key.h"
#include "harness/triage/ptx_flow.h"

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
  check_flow("bfe.s32 %r4, %r1, 32, 1;" STORE, "bfe.32");
}

static void test_inclusion(void) {
#define PTXAS "ptxas: wrong-value: "
  g_assert_true(key_includes(PTXAS "add.16x2>cvt.16 not.32>add.16x2", PTXAS "add.16x2>cvt.16"));
  g_assert_true(key_includes(PTXAS "add.32>shl.32 neg.32>add.32 shl.32>set.32",
                             PTXAS "add.32>shl.32 neg.32>add.32"));
  g_assert_false(key_includes(PTXAS "add.32>shl.32 neg.32>add.32", PTXAS "neg.32>add.32"));
  g_assert_false(key_includes(PTXAS "add.16x2>cvt.16", PTXAS "add.16x2>cvt.16 not.32>add.16x2"));
  g_assert_false(key_includes("ptxas: hang: add.16x2>cvt.16", PTXAS "add.16x2>cvt.16"));
  g_assert_false(key_includes("ptxas: compiler-crash: a>b c>d", "ptxas: compiler-crash: a>b"));
  g_assert_true(key_is_everyday(PTXAS "neg.32>add.sat.32"));
  g_assert_false(key_is_everyday(PTXAS "cnot.32>shf.32"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/key/flows", test_flows);
  g_test_add_func("/key/inclusion", test_inclusion);
  return g_test_run();
}
