// Fences. The interpreter trusts none of them to order memory, so they change no answer.
#include "generators/lang/atomic.h"

static void do_nothing(IntrinsicCall *x G_GNUC_UNUSED) {}

static void add_fence(IntrinsicRow row) {
  row.label = "fence";
  row.evaluate = do_nothing;
  row.host = ";";
  intrinsic_add(&row);
}

void intrinsic_add_fences(void) {
  const char *operands = "choice:2 choice:3";
  const char *ptx = "fence.%A<acq_rel|sc>." ATOMIC_PTX_SCOPE ";";
  add_fence((IntrinsicRow){"fence.intrinsic", .operands = operands, .ptx = "membar.%B<gl|cta|sys>;",
                           .cuda = "__threadfence%B<|_block|_system>();",
                           .clang = "__nvvm_membar_%B<gl|cta|sys>();"});
  add_fence((IntrinsicRow){
      "fence.builtin", .operands = operands, .needs = ATOMIC_BUILTIN_NEEDS, .ptx = ptx,
      .cuda = "__nv_atomic_thread_fence(__NV_ATOMIC_%A<ACQ_REL|SEQ_CST>, " ATOMIC_NV_SCOPE ");"});
  add_fence((IntrinsicRow){"fence.ptx", .operands = operands, .needs = {.sm = 70}, .ptx = ptx});
  add_fence((IntrinsicRow){"fence.proxy.async", .needs = {.sm = 90, .clang = 17, .cuda = 1200},
                           .ptx = "fence.proxy.async.shared::cta;"});
}
