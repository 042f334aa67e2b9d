// Fences. The interpreter trusts none of them to order memory, so they change no answer.
#include "generators/lang/intrinsic.h"

static void do_nothing(IntrinsicCall *x G_GNUC_UNUSED) {}

void intrinsic_add_fences(void) {
  static const char *const levels[][2] = {{"cta", "_block"}, {"gl", ""}, {"sys", "_system"}};
  for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
    intrinsic_add(&(IntrinsicRow){.name = intrinsic_text("membar.%s", levels[i][0]),
                                  .label = "fence",
                                  .evaluate = do_nothing,
                                  .ptx = intrinsic_text("membar.%s;", levels[i][0]),
                                  .cuda = intrinsic_text("__threadfence%s();", levels[i][1]),
                                  .clang = intrinsic_text("__nvvm_membar_%s();", levels[i][0]),
                                  .host = ";"});
}
