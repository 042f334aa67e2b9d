// The intrinsics for atomic and volatile accesses. A row is named API.FORM.OPERATION.TYPE, as in
// "builtin.fetch.min.i64", and exists only where the API has that. Its last two operands choose a
// memory order and a scope.
//
// No answer may depend on the order of threads. So each form has its rule:
//
//   fetch    old = atomicMin(p, x)   No other thread may touch the element at the same time, as for
//   compare  old, swapped = ...      a plain store. The same holds for `load` and `store`.
//   update   atomicMin(p, x)         Any threads may, if all apply the same operation.
//   chain    old = atomicMin(p, x);  The same. The old values do depend on the order, but their sum
//            now = min(old, x);      in *q does not: each `now` is another thread's `old`, so that
//            atomicAdd(q, now * now  all cancels but the first and the last.
//                   - old * old)
#pragma once

#include "generators/lang/intrinsic.h"

typedef enum {
  API_INTRINSIC, // atomicAdd_block and the like, with volatile loads and stores.
  API_BUILTIN,   // __nv_atomic_fetch_add, and for clang __atomic_fetch_add.
  API_REF,       // cuda::atomic_ref
  API_LOOP,      // A loop around a compare-and-swap.
  API_PTX,       // Inline PTX, with a generic address,
  API_SHARED,    // with a shared one,
  API_GLOBAL,    // and with a global one.
  API_COUNT
} AtomicApi;

typedef enum {
  FORM_FETCH,
  FORM_UPDATE,
  FORM_CHAIN,
  FORM_COMPARE,
  FORM_LOAD,
  FORM_STORE
} AtomicForm;

// They go on from the enum Atomic. The forms from FORM_COMPARE on have ATOMIC_EXCHANGE.
enum { ATOMIC_EXCHANGE = ATOMIC_COUNT, ATOMIC_MULTIPLY, ATOMIC_OPERATIONS };

enum { ATOMIC_ORDERS = 5 }; // Relaxed, acquire, release, both, and sequentially consistent.
typedef enum { SCOPE_DEVICE, SCOPE_BLOCK, SCOPE_SYSTEM, SCOPE_COUNT } AtomicScope;

#define ATOMIC_PTX_SCOPE "%B<gpu|cta|sys>"
#define ATOMIC_NV_SCOPE "__NV_THREAD_SCOPE_%B<DEVICE|BLOCK|SYSTEM>"
#define ATOMIC_BUILTIN_NEEDS ((OpNeeds){.sm = 70, .cuda = 1208})
#define ATOMIC_NEW_CLANG 22 // It has fences, ordered loads and stores, and swaps of 16 bits.

typedef struct {
  AtomicApi api;
  AtomicForm form;
  unsigned operation;
  Type type;
} AtomicAccess;

const Intrinsic *atomic_find(AtomicAccess access); // Or NULL.
// For intrinsic_atomics.c: fills in the row's spellings, with what they need.
void atomic_spell(AtomicAccess access, IntrinsicRow *row);
const char *atomic_operation_name(unsigned operation); // "add"
