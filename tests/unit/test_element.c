// Single values of the case file's types.
#include "harness/config/element.h"
#include <math.h>

static void reads(ElementType type, const char *text, guint64 expected, const char *printed) {
  guint64 bits = 0;
  g_assert_true(element_parse(type, text, &bits, NULL));
  g_assert_cmphex(bits, ==, expected);
  g_autofree char *again = element_format(type, bits);
  g_assert_cmpstr(again, ==, printed);
}

static bool is_refused(ElementType type, const char *text) {
  guint64 bits = 0;
  return !element_parse(type, text, &bits, NULL);
}

static void test_text(void) {
  reads(ELEMENT_BOOL, "True", 1, "1");
  reads(ELEMENT_I8, "-128", 0x80, "-128");
  reads(ELEMENT_I32, "0xffffffff", 0xffffffff, "-1");
  reads(ELEMENT_I64, "-9223372036854775808", 0x8000000000000000, "-9223372036854775808");
  reads(ELEMENT_U64, "18446744073709551615ull", G_MAXUINT64, "18446744073709551615");
  reads(ELEMENT_F16, "65504", 0x7bff, "65504");
  reads(ELEMENT_F16, "2049", 0x6800, "2048"); // Ties go to even.
  reads(ELEMENT_F16, "2051", 0x6802, "2052");
  reads(ELEMENT_F16, "0x1p-24", 1, "6e-08");
  reads(ELEMENT_BF16, "3.14159", 0x4049, "3.14");
  reads(ELEMENT_F32, "1.0e-5", 0x3727c5ac, "1e-05");
  reads(ELEMENT_F32, "100", 0x42c80000, "100");
  reads(ELEMENT_F32, "-0", 0x80000000, "-0");
  reads(ELEMENT_F32, "-.inf", 0xff800000, "-inf");
  reads(ELEMENT_F32, "nan", 0x7fc00000, "nan");
  reads(ELEMENT_F64, "0.1", 0x3fb999999999999a, "0.1");
  reads(ELEMENT_F64, "5e-324", 1, "5e-324");
  g_assert_true(is_refused(ELEMENT_BOOL, "2") && is_refused(ELEMENT_I8, "128"));
  g_assert_true(is_refused(ELEMENT_U32, "-1") && is_refused(ELEMENT_I32, "1.5"));
  g_assert_true(is_refused(ELEMENT_F16, "65520") && is_refused(ELEMENT_F32, "1e39"));
}

static void test_rounding_matches_the_machine(void) {
  for (int i = 0; i < 100000; i++) {
    double wide = ldexp(g_test_rand_double_range(-2, 2), g_test_rand_int_range(-160, 135));
    float narrow = (float)wide;
    guint64 bits = element_load(ELEMENT_F32, &narrow, 0);
    g_assert_cmphex(element_from_real(ELEMENT_F32, wide), ==, bits);
    g_assert_cmpfloat(element_to_real(ELEMENT_F32, bits), ==, narrow);
    g_assert_cmphex(element_from_real(ELEMENT_F64, wide), ==, element_load(ELEMENT_F64, &wide, 0));
  }
}

static bool are_close(float a, float b, Tolerance tolerance) {
  return element_close(ELEMENT_F32, element_load(ELEMENT_F32, &a, 0),
                       element_load(ELEMENT_F32, &b, 0), &tolerance);
}

static void test_tolerance(void) {
  const Tolerance none = {0}, ulp = {.ulps = 1}, any = {G_MAXDOUBLE, 1, G_MAXINT64, false};
  g_assert_true(are_close(0, -0.0F, none) && are_close(NAN, -NAN, none));
  g_assert_false(are_close(1, 0x1.000002p0F, none));
  g_assert_true(are_close(1, 0x1.000002p0F, ulp) && !are_close(1, 0x1.000004p0F, ulp));
  g_assert_true(are_close(0, -0x1p-149F, ulp) && !are_close(0x1p-149F, -0x1p-149F, ulp));
  const Tolerance absolute = {.absolute = 0.5}, relative = {.relative = 0.01};
  g_assert_true(are_close(1, 1.5F, absolute) && !are_close(1, 1.6F, absolute));
  g_assert_true(are_close(1000, 1009, relative) && !are_close(1000, 1011, relative));
  g_assert_false(are_close(FLT_MAX, INFINITY, any) || are_close(1, NAN, any));
  g_assert_false(element_close(ELEMENT_I32, 1, 2, &any));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/element/text", test_text);
  g_test_add_func("/element/rounding", test_rounding_matches_the_machine);
  g_test_add_func("/element/tolerance", test_tolerance);
  return g_test_run();
}
