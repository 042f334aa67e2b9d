// How each atomic access is written: as PTX, for nvcc and NVRTC, for clang, and for the host.
#include "generators/lang/atomic.h"

// What an operation makes of `old` and `x`, with no signed overflow.
static const char *const formulas[ATOMIC_OPERATIONS] = {
    [ATOMIC_ADD] = "0ULL + old + x",
    [ATOMIC_SUB] = "old - x",
    [ATOMIC_MIN] = "x < old ? x : old",
    [ATOMIC_MAX] = "x > old ? x : old",
    [ATOMIC_AND] = "old & x",
    [ATOMIC_OR] = "old | x",
    [ATOMIC_XOR] = "old ^ x",
    [ATOMIC_INC] = "old >= x ? 0 : old + 1",
    [ATOMIC_DEC] = "old == 0 || old > x ? x : old - 1",
    [ATOMIC_EXCHANGE] = "x",
    [ATOMIC_MULTIPLY] = "1U * old * x",
};

// The choice of an order, among those that the form can have.
static const char *orders(AtomicForm form) {
  if (form == FORM_LOAD)
    return "%A<relaxed|acquire|relaxed|acquire|seq_cst>";
  if (form == FORM_STORE)
    return "%A<relaxed|relaxed|release|release|seq_cst>";
  return "%A<relaxed|acquire|release|acq_rel|seq_cst>";
}

// PTX

static const char *ptx_space(AtomicApi api) {
  if (api == API_SHARED)
    return ".shared";
  if (api == API_GLOBAL)
    return ".global";
  return "";
}

static const char *ptx_type(AtomicAccess access) {
  unsigned operation = access.operation;
  bool orders_values = operation == ATOMIC_MIN || operation == ATOMIC_MAX;
  char letter = 'u';
  if (type_is_float(access.type))
    letter = 'f';
  else if ((operation >= ATOMIC_AND && operation <= ATOMIC_XOR) || operation == ATOMIC_EXCHANGE)
    letter = 'b';
  else if (orders_values && type_is_signed(access.type))
    letter = 's';
  return intrinsic_text("%c%u", letter, type_bits(access.type));
}

static const char *ptx_atom(AtomicAccess access) {
  return intrinsic_text("atom.%%A<relaxed|acquire|release|acq_rel|acq_rel>.%s%s", ATOMIC_PTX_SCOPE,
                        ptx_space(access.api));
}

static const char *ptx_red(AtomicAccess access) {
  return intrinsic_text("red.%%A<relaxed|relaxed|release|release|release>.%s%s", ATOMIC_PTX_SCOPE,
                        ptx_space(access.api));
}

// Sets the register `now` from `old` and the operand.
static const char *ptx_combine(AtomicAccess access, const char *x) {
  const char *name = atomic_operation_name(access.operation);
  if (access.operation == ATOMIC_MULTIPLY)
    name = "mul.lo";
  return intrinsic_text("%s.%s now, old, %s;", name, ptx_type(access), x);
}

// Sets the register `old`, and may use `now` and `seen`.
static const char *ptx_fetch(AtomicAccess access, const char *p, const char *x) {
  unsigned bits = type_bits(access.type);
  if (access.api == API_LOOP)
    return intrinsic_text(".reg .pred lost; ld.volatile.b%u seen, [%s]; again: mov.b%u old, seen; "
                          "%s %s.cas.b%u seen, [%s], old, now; setp.ne.b%u lost, seen, old; "
                          "@lost bra again;",
                          bits, p, bits, ptx_combine(access, x), ptx_atom(access), bits, p, bits);
  if (access.operation == ATOMIC_SUB)
    return intrinsic_text("neg.s%u now, %s; %s.add.u%u old, [%s], now;", bits, x, ptx_atom(access),
                          bits, p);
  return intrinsic_text("%s.%s.%s old, [%s], %s;", ptx_atom(access),
                        atomic_operation_name(access.operation), ptx_type(access), p, x);
}

static const char *ptx_block(AtomicAccess access, const char *first, const char *second) {
  return intrinsic_text("{ .reg .b%u old, now, seen; %s %s}", type_bits(access.type), first,
                        second);
}

static const char *ptx_chain(AtomicAccess access) {
  unsigned bits = type_bits(access.type);
  const char *sum =
      intrinsic_text("%s mul.lo.u%u old, old, old; mul.lo.u%u now, now, now; "
                     "sub.u%u now, now, old; %s.add.u%u [%%2], now; ",
                     ptx_combine(access, "%1"), bits, bits, bits, ptx_red(access), bits);
  return ptx_block(access, ptx_fetch(access, "%0", "%1"), sum);
}

static const char *ptx_manner(AtomicAccess access, const char *order) {
  if (access.api == API_INTRINSIC)
    return "volatile";
  return intrinsic_text("%s.%s%s", order, ATOMIC_PTX_SCOPE, ptx_space(access.api));
}

static const char *spell_ptx(AtomicAccess access) {
  const char *name = atomic_operation_name(access.operation), *type = ptx_type(access);
  bool is_instruction = access.api != API_LOOP && access.operation != ATOMIC_SUB;
  switch (access.form) {
  case FORM_FETCH:
    if (is_instruction)
      return intrinsic_text("%s.%s.%s %%0, [%%1], %%2;", ptx_atom(access), name, type);
    return ptx_block(access, ptx_fetch(access, "%1", "%2"),
                     intrinsic_text("mov.b%u %%0, old; ", type_bits(access.type)));
  case FORM_UPDATE:
    if (is_instruction)
      return intrinsic_text("%s.%s.%s [%%0], %%1;", ptx_red(access), name, type);
    return ptx_block(access, ptx_fetch(access, "%0", "%1"), "");
  case FORM_CHAIN:
    return ptx_chain(access);
  case FORM_COMPARE:
    return ptx_block(access,
                     intrinsic_text("%s.cas.%s old, [%%2], %%3, %%4;", ptx_atom(access), type),
                     intrinsic_text(".reg .pred same; setp.eq.%s same, old, %%3; "
                                    "selp.u32 %%1, 1, 0, same; mov.%s %%0, old; ",
                                    type, type));
  case FORM_LOAD:
    return intrinsic_text("ld.%s.%s %%0, [%%1];",
                          ptx_manner(access, "%A<relaxed|acquire|relaxed|acquire|acquire>"), type);
  default:
    return intrinsic_text("st.%s.%s [%%0], %%1;",
                          ptx_manner(access, "%A<relaxed|relaxed|release|release|release>"), type);
  }
}

// C++

// The ways of writing an access in C++.
typedef enum { WAY_INTRINSIC, WAY_NV, WAY_REF, WAY_GNU, WAY_LOOP, WAY_HOST } Way;

static Way way_for(AtomicApi api, Dialect dialect) {
  static const Way nvidia[] = {[API_INTRINSIC] = WAY_INTRINSIC,
                               [API_BUILTIN] = WAY_NV,
                               [API_REF] = WAY_REF,
                               [API_LOOP] = WAY_LOOP};
  if (dialect == DIALECT_HOST)
    return WAY_HOST;
  if (dialect == DIALECT_CLANG && api != API_LOOP)
    return WAY_GNU;
  return nvidia[api];
}

// The arguments after the values.
static const char *manner(AtomicAccess access, Way way) {
  if (way == WAY_REF)
    return intrinsic_text("cuda::memory_order_%s", orders(access.form));
  g_autofree char *order = g_ascii_strup(orders(access.form), -1);
  if (way == WAY_NV)
    return intrinsic_text("__NV_ATOMIC_%s, %s", order, ATOMIC_NV_SCOPE);
  if (access.api == API_INTRINSIC)
    return "__ATOMIC_RELAXED";
  return intrinsic_text("__ATOMIC_%s", order);
}

// A call of what the builtins and libcu++ call `name`. `values` ends with a comma, or is empty.
static const char *call(AtomicAccess access, Way way, const char *name, const char *p,
                        const char *values) {
  if (way == WAY_REF)
    return intrinsic_text(
        "cuda::atomic_ref<%s, cuda::thread_scope_%%B<device|block|system>>(*%s).%s(%s%s)",
        type_info[access.type].c, p, name, values, manner(access, way));
  const char *prefix = way == WAY_NV ? "__nv_atomic" : "__atomic";
  const char *suffix = access.operation == ATOMIC_EXCHANGE ? "_n" : "";
  return intrinsic_text("%s_%s%s(%s, %s%s)", prefix, name, suffix, p, values, manner(access, way));
}

static const char *formula(AtomicAccess access) {
  if (type_is_float(access.type))
    return "old + x";
  return formulas[access.operation];
}

// An expression for the old value.
static const char *fetch(AtomicAccess access, Way way, const char *p, const char *x) {
  const char *type = type_info[access.type].c, *name = atomic_operation_name(access.operation);
  if (way == WAY_LOOP || way == WAY_HOST)
    return intrinsic_text("%s(%s, %s, [](%s old, %s x) -> %s { return %s; })",
                          way == WAY_LOOP ? "cas_loop" : "replace", p, x, type, type, type,
                          formula(access));
  if (way == WAY_INTRINSIC)
    return intrinsic_text("atomic%c%s%%B<|_block|_system>(%s, %s)", g_ascii_toupper(name[0]),
                          name + 1, p, x);
  if (access.operation == ATOMIC_INC || access.operation == ATOMIC_DEC)
    return intrinsic_text("__nvvm_atom_%s_gen_ui(%s, %s)", name, p, x);
  if (access.operation == ATOMIC_EXCHANGE)
    return call(access, way, "exchange", p, intrinsic_text("%s, ", x));
  if (way == WAY_NV && access.form == FORM_UPDATE)
    return call(access, way, name, p, intrinsic_text("%s, ", x));
  return call(access, way, intrinsic_text("fetch_%s", name), p, intrinsic_text("%s, ", x));
}

static const char *spell_chain(AtomicAccess access, Way way) {
  const AtomicAccess sum = {access.api, FORM_UPDATE, ATOMIC_ADD, type_unsigned(access.type)};
  return intrinsic_text("{ %s x = %%1, old = %s; %s a = old, b = %s; %s; }",
                        type_info[access.type].c, fetch(access, way, "%0", "x"),
                        type_info[sum.type].c, formula(access),
                        fetch(sum, way, "%2", "b * b - a * a"));
}

// Statements that set `old` and `swapped`, from `old`, `p` and `x`.
static const char *compare(AtomicAccess access, Way way) {
  if (way == WAY_HOST)
    return "swapped = *p == old; old = *p; if (swapped) *p = x;";
  const char *type = type_info[access.type].c;
  if (way == WAY_INTRINSIC)
    return intrinsic_text(
        "%s wanted = old; old = atomicCAS%s(p, wanted, x); swapped = old == wanted;", type,
        access.type == TYPE_U16 ? "" : "%B<|_block|_system>");
  if (way == WAY_REF)
    return intrinsic_text("swapped = %s;",
                          call(access, way, "compare_exchange_strong", "p", "old, x, "));
  if (way == WAY_GNU)
    return intrinsic_text(
        "swapped = __atomic_compare_exchange_n(p, &old, x, false, %s, __ATOMIC_RELAXED);",
        manner(access, way));
  g_autofree char *order = g_ascii_strup(orders(access.form), -1);
  return intrinsic_text("swapped = __nv_atomic_compare_exchange_n(p, &old, x, false, "
                        "__NV_ATOMIC_%s, __NV_ATOMIC_RELAXED, %s);",
                        order, ATOMIC_NV_SCOPE);
}

static const char *spell_source(AtomicAccess access, Dialect dialect) {
  Way way = way_for(access.api, dialect);
  const char *type = type_info[access.type].c;
  bool is_volatile = access.api == API_INTRINSIC || way == WAY_HOST;
  switch (access.form) {
  case FORM_FETCH:
    return intrinsic_text("%%0 = %s;", fetch(access, way, "%1", "%2"));
  case FORM_UPDATE:
    return intrinsic_text("%s;", fetch(access, way, "%0", "%1"));
  case FORM_CHAIN:
    return spell_chain(access, way);
  case FORM_COMPARE:
    return intrinsic_text("{ %s *p = %%2, old = %%3, x = %%4; bool swapped; %s %%0 = old; "
                          "%%1 = swapped; }",
                          type, compare(access, way));
  case FORM_LOAD:
    if (is_volatile)
      return intrinsic_text("%%0 = *(volatile %s *)%%1;", type);
    return intrinsic_text("%%0 = %s;", call(access, way, "load", "%1", ""));
  default:
    if (is_volatile)
      return intrinsic_text("*(volatile %s *)%%0 = %%1;", type);
    return intrinsic_text("%s;", call(access, way, "store", "%0", "%1, "));
  }
}

void atomic_spell(AtomicAccess access, IntrinsicRow *row) {
  row->needs = (OpNeeds){.sm = 70};
  row->host = spell_source(access, DIALECT_HOST);
  row->host_support = intrinsic_support("host atomics");
  row->ptx = spell_ptx(access);
  if (access.api >= API_PTX)
    return;
  row->cuda = spell_source(access, DIALECT_NVIDIA);
  row->clang = spell_source(access, DIALECT_CLANG);
  if (access.api == API_BUILTIN)
    row->needs = ATOMIC_BUILTIN_NEEDS;
  if (access.api == API_REF) {
    row->needs = (OpNeeds){.sm = 70, .atomic_header = true};
    row->cuda_support = intrinsic_support("cuda atomic_ref");
  }
  if (access.api == API_LOOP) {
    row->cuda_support = intrinsic_support("cuda cas_loop");
    row->clang_support = intrinsic_support("clang cas_loop");
  }
  // An older clang gets inline PTX for what it lacks, unless the row is there to test its builtins.
  bool is_narrow_swap = access.type == TYPE_U16 && access.form <= FORM_COMPARE;
  bool is_ordered_access = access.form >= FORM_LOAD && access.api != API_INTRINSIC;
  if (!is_narrow_swap && !is_ordered_access)
    return;
  if (access.api == API_BUILTIN)
    row->needs.clang = ATOMIC_NEW_CLANG;
  else
    row->clang = row->clang_support = NULL;
}
