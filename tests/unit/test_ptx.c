// What `check` reads from PTX.
#include "harness/check/ptx.h"

static void test_traits(void) {
  static const struct {
    const char *ptx;
    unsigned traits;
  } samples[] = {
      {"add.s32 %r1, %r2, %r3; // shfl.sync", 0},
      {"movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r2;", PTX_WARP},
      {"ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%rd1];", PTX_WARP},
      {"stmatrix.sync.aligned.m8n8.x1.b16 [%rd1], {%r1};", PTX_WARP},
      {"ex2.approx.ftz.f32 %f1, %f2;", PTX_APPROXIMATE},
      {".visible .entry _ZN3cub11EmptyKernelIvEEvv()", PTX_FITTED_GRID},
      {".visible .entry _Z4cubePf()", 0},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
    g_assert_cmphex(ptx_traits(samples[i].ptx), ==, samples[i].traits);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/ptx/traits", test_traits);
  return g_test_run();
}
