// Which atomic accesses there are, and what they do. atomic_spelling.c has how they are written.
#include "generators/lang/atomic.h"
#include <math.h>

#define EXACT_FLOATS 0x1p24
#define CHAINED 0x8000

#define WORDS (TYPES_32 | TYPES(U64))
static const struct {
  const char *name;
  unsigned types, loop_types; // For an instruction, and for a loop.
} operations[ATOMIC_OPERATIONS] = {
    [ATOMIC_ADD] = {"add", WORDS | TYPES_FLOAT, WORDS | TYPES(U16)},
    [ATOMIC_SUB] = {"sub", TYPES_UNSIGNED, 0},
    [ATOMIC_MIN] = {"min", TYPES_INT, WORDS | TYPES(U16)},
    [ATOMIC_MAX] = {"max", TYPES_INT, WORDS | TYPES(U16)},
    [ATOMIC_AND] = {"and", WORDS, 0},
    [ATOMIC_OR] = {"or", WORDS, 0},
    [ATOMIC_XOR] = {"xor", WORDS, TYPES_UNSIGNED | TYPES(U16)},
    [ATOMIC_INC] = {"inc", TYPES(U32), 0},
    [ATOMIC_DEC] = {"dec", TYPES(U32), 0},
    [ATOMIC_EXCHANGE] = {"exch", WORDS, 0},
    [ATOMIC_MULTIPLY] = {"mul", 0, TYPES_UNSIGNED | TYPES(U16)},
};

const char *atomic_operation_name(unsigned operation) { return operations[operation].name; }

// Evaluators

static AtomicAccess access_of(const IntrinsicCall *x) {
  const int *variant = x->variant;
  return (AtomicAccess){(AtomicApi)variant[0], (AtomicForm)variant[1], (unsigned)variant[2],
                        (Type)variant[3]};
}

// Whole numbers that are not negative add up exactly in any order, and none is flushed to zero.
static Value add_floats(IntrinsicCall *x, Type type, Value old, Value operand) {
  double a = type_to_real(type, old), b = type_to_real(type, operand);
  intrinsic_require(x, !signbit(a) && !signbit(b) && a == floor(a) && b == floor(b) &&
                           a + b < EXACT_FLOATS);
  return type_from_real(type, a + b);
}

static Value combine(IntrinsicCall *x, Value old, Value operand) {
  AtomicAccess access = access_of(x);
  if (type_is_float(access.type))
    return add_floats(x, access.type, old, operand);
  bool below = old < operand;
  if (type_is_signed(access.type))
    below = (int64_t)old < (int64_t)operand;
  Value least = operand, most = old;
  if (below) {
    least = old;
    most = operand;
  }
  const Value results[ATOMIC_OPERATIONS] = {
      [ATOMIC_ADD] = old + operand,
      [ATOMIC_SUB] = old - operand,
      [ATOMIC_MIN] = least,
      [ATOMIC_MAX] = most,
      [ATOMIC_AND] = old & operand,
      [ATOMIC_OR] = old | operand,
      [ATOMIC_XOR] = old ^ operand,
      [ATOMIC_INC] = below * (old + 1),
      [ATOMIC_DEC] = MIN(old - 1, operand),
      [ATOMIC_EXCHANGE] = operand,
      [ATOMIC_MULTIPLY] = old * operand,
  };
  return type_wrap(access.type, results[access.operation]);
}

// A compiler may change a narrow element through the whole word that holds it.
static IntrinsicAddress element_at(IntrinsicCall *x, unsigned operand) {
  IntrinsicAddress at = intrinsic_address(x, operand, x->first);
  intrinsic_require_aligned(x, (IntrinsicAddress){at.ref, at.block, 0}, 4);
  return at;
}

static Value load_element(IntrinsicCall *x) {
  Type type = access_of(x).type;
  return type_wrap(type, intrinsic_load(x, element_at(x, 0), x->first, type_bytes(type)));
}

static void store_element(IntrinsicCall *x, Value value) {
  intrinsic_store(x, element_at(x, 0), x->first, type_bytes(access_of(x).type), value);
}

static void load(IntrinsicCall *x) { x->results[0][x->first] = load_element(x); }

static void store(IntrinsicCall *x) { store_element(x, x->operands[1][x->first]); }

static void fetch(IntrinsicCall *x) {
  load(x);
  store_element(x, combine(x, x->results[0][x->first], x->operands[1][x->first]));
}

static void compare(IntrinsicCall *x) {
  unsigned t = x->first;
  Value value = x->results[0][t] = load_element(x);
  x->results[1][t] = value == x->operands[1][t];
  if (x->results[1][t])
    value = x->operands[2][t];
  store_element(x, value);
}

// The element, for an update that others may make at the same time if their `kind` is the same.
static Value *contend(IntrinsicCall *x, unsigned operand, unsigned kind) {
  IntrinsicAddress at = element_at(x, operand);
  AtomicScope scope = (AtomicScope)x->operands[x->intrinsic->operand_count - 1][x->first];
  const unsigned *grid = x->kernel->grid;
  bool is_shared = x->kernel->storage[at.ref].kind == STORAGE_SHARED;
  intrinsic_require(x, scope != SCOPE_BLOCK || is_shared || grid[0] * grid[1] * grid[2] == 1);
  return intrinsic_update(x, at, x->first, (uint16_t)kind);
}

static void update(IntrinsicCall *x) {
  Value *element = contend(x, 0, access_of(x).operation << 8);
  if (element)
    *element = combine(x, *element, x->operands[1][x->first]);
}

// All who update an element at the same time must add to the same sum.
static void chain(IntrinsicCall *x) {
  AtomicAccess access = access_of(x);
  IntrinsicAddress own = element_at(x, 0), sums = element_at(x, 2);
  intrinsic_require(x, own.byte == sums.byte && own.ref != sums.ref &&
                           x->kernel->storage[own.ref].kind == x->kernel->storage[sums.ref].kind);
  Value *element = contend(x, 0, CHAINED | access.operation << 8 | sums.ref);
  Value *sum = contend(x, 2, ATOMIC_ADD << 8);
  if (!element || !sum)
    return;
  Value old = *element;
  *element = combine(x, old, x->operands[1][x->first]);
  *sum = type_wrap(type_unsigned(access.type), *sum + *element * *element - old * old);
}

// Of 128 bits, as two halves. With two more operands, it first compares.
static void exchange_wide(IntrinsicCall *x) {
  unsigned t = x->first;
  IntrinsicAddress at = intrinsic_address(x, 0, t);
  intrinsic_require_aligned(x, at, 16);
  for (unsigned half = 0; half < 2; half++)
    x->results[half][t] = intrinsic_load(x, intrinsic_offset(at, (Value)8 * half), t, 8);
  Value **stored = x->operands + 1;
  if (x->variant[0]) {
    bool same = x->results[0][t] == stored[0][t] && x->results[1][t] == stored[1][t];
    stored = same ? stored + 2 : x->results;
  }
  for (unsigned half = 0; half < 2; half++)
    intrinsic_store(x, intrinsic_offset(at, (Value)8 * half), t, 8, stored[half][t]);
}

// Rows

static bool operation_exists(AtomicAccess access) {
  unsigned operation = access.operation;
  if (access.api == API_LOOP)
    return type_in(access.type, operations[operation].loop_types);
  if (operation == ATOMIC_INC || operation == ATOMIC_DEC) {
    if (access.api == API_BUILTIN || access.api == API_REF)
      return false;
  }
  if (operation == ATOMIC_SUB && access.api == API_INTRINSIC)
    return access.type == TYPE_U32;
  return type_in(access.type, operations[operation].types);
}

static bool exists(AtomicAccess access) {
  if (access.form >= FORM_COMPARE) {
    unsigned types = TYPES_INT | TYPES(I16) | TYPES(U16);
    if (access.form == FORM_COMPARE)
      types = WORDS | TYPES(U16);
    if (access.api == API_REF)
      types &= TYPES_INT;
    return access.api != API_LOOP && access.operation == ATOMIC_EXCHANGE &&
           type_in(access.type, types);
  }
  bool commutes = access.operation <= ATOMIC_XOR || access.operation == ATOMIC_MULTIPLY;
  if (access.form != FORM_FETCH && !commutes)
    return false;
  if (access.form == FORM_CHAIN && !type_in(access.type, TYPES_INT))
    return false;
  return operation_exists(access);
}

static char *name_of(AtomicAccess access) {
  static const char *const apis[API_COUNT] = {"intrinsic", "builtin", "ref",   "loop",
                                              "ptx",       "shared",  "global"};
  static const char *const forms[] = {"fetch", "update", "chain", "compare", "load", "store"};
  return g_strjoin(".", apis[access.api], forms[access.form], operations[access.operation].name,
                   type_info[access.type].name, NULL);
}

const Intrinsic *atomic_find(AtomicAccess access) {
  g_autofree char *name = name_of(access);
  return intrinsic_find(name);
}

static const char *label_of(AtomicAccess access) {
  static const char *const labels[] = {
      [FORM_COMPARE] = "atomic-cas", [FORM_LOAD] = "atomic-load", [FORM_STORE] = "atomic-store"};
  if (access.api == API_LOOP)
    return "atomic-loop";
  if (access.form >= FORM_COMPARE)
    return labels[access.form];
  if (access.operation == ATOMIC_MIN || access.operation == ATOMIC_MAX)
    return "atomic-minmax";
  return intrinsic_text("atomic-%s", operations[access.operation].name);
}

static void add_access(AtomicAccess access) {
  static void (*const evaluators[])(IntrinsicCall *) = {fetch, update, chain, compare, load, store};
  const char *type = type_info[access.type].name, *space = "generic";
  if (access.api == API_SHARED)
    space = "shared";
  if (access.api == API_GLOBAL)
    space = "global";
  const char *values = intrinsic_text(" %s", type);
  g_autofree char *name = name_of(access);
  IntrinsicRow row = {
      name, label_of(access), .evaluate = evaluators[access.form],
      .variant = {(int)access.api, (int)access.form, (int)access.operation, (int)access.type}};
  if (access.form == FORM_FETCH || access.form == FORM_LOAD)
    row.results = type;
  if (access.form == FORM_LOAD)
    values = "";
  if (access.form == FORM_CHAIN)
    values = intrinsic_text(" %s %s:%s", type, space, type_info[type_unsigned(access.type)].name);
  if (access.form == FORM_COMPARE) {
    row.results = intrinsic_text("%s u32", type);
    values = intrinsic_text(" %s*2", type);
  }
  row.operands = intrinsic_text("%s:%s%s choice:%d choice:%d", space, type, values, ATOMIC_ORDERS,
                                SCOPE_COUNT);
  atomic_spell(access, &row);
  intrinsic_add(&row);
}

#define WIDE_ATOM "atom.%A<relaxed|acquire|release|acq_rel>.%B<gpu|cta>"

static void add_wide(void) {
  IntrinsicRow row = {
      "ptx.exch.b128",
      "atomic-128",
      "u64*2",
      "generic:u64 u64*2 choice:4 choice:2",
      .needs = {.sm = 90, .clang = 18, .cuda = 1203},
      .evaluate = exchange_wide,
      .ptx = "{ .reg .b128 old, x; mov.b128 x, {%3, %4}; " WIDE_ATOM ".exch.b128 old, [%2], x; "
             "mov.b128 {%0, %1}, old; }",
      .host = "{ unsigned long long *p = %2, a = %3, b = %4; %0 = p[0]; %1 = p[1]; p[0] = a; "
              "p[1] = b; }"};
  intrinsic_add(&row);
  row.name = "ptx.cas.b128";
  row.operands = "generic:u64 u64*4 choice:4 choice:2";
  row.variant[0] = true;
  row.ptx = "{ .reg .b128 old, x, y; mov.b128 x, {%3, %4}; mov.b128 y, {%5, %6}; " WIDE_ATOM
            ".cas.b128 old, [%2], x, y; mov.b128 {%0, %1}, old; }";
  row.host = "{ unsigned long long *p = %2, a = %3, b = %4, c = %5, d = %6; %0 = p[0]; %1 = p[1]; "
             "if (p[0] == a && p[1] == b) p[0] = c, p[1] = d; }";
  intrinsic_add(&row);
}

void intrinsic_add_atomics(void) {
  AtomicAccess access;
  for (access.api = 0; access.api < API_COUNT; access.api++)
    for (access.form = 0; access.form <= FORM_STORE; access.form++)
      for (access.operation = 0; access.operation < ATOMIC_OPERATIONS; access.operation++)
        for (access.type = TYPE_I16; access.type <= TYPE_F64; access.type++)
          if (exists(access))
            add_access(access);
  add_wide();
}
