// Loads, stores and atomics.
#include "generators/lower/writer.h"

#define KIND(name) (1u << STORAGE_##name)
#define READ_ONLY (KIND(INPUT) | KIND(GLOBAL))
#define GLOBAL (READ_ONLY | KIND(OUTPUT))
#define VISIBLE (GLOBAL | KIND(SHARED))

// An access's name, with %s for its state space. None changes what a kernel without races gives.
static const struct {
  Style style;
  unsigned kinds;
  bool needs_space;
  const char *load, *store; // NULL where there is none.
} manners[] = {
    {STYLE_NC, READ_ONLY, true, "ld%s.nc", NULL},
    {STYLE_VOLATILE, VISIBLE, false, "ld.volatile%s", "st.volatile%s"},
    {STYLE_RELAXED, VISIBLE, false, "ld.relaxed.gpu%s", "st.relaxed.gpu%s"},
    {STYLE_ORDERED, VISIBLE, false, "ld.acquire.cta%s", "st.release.cta%s"},
    {STYLE_CG, GLOBAL, false, "ld%s.cg", "st%s.cg"},
    {STYLE_CS, GLOBAL, false, "ld%s.cs", "st%s.cs"},
    {STYLE_UNCACHED, GLOBAL, false, "ld%s.cv", "st%s.wt"},
    {STYLE_EVICT, GLOBAL, true, "ld%s.L1::evict_last", "st%s.L1::no_allocate"},
    {STYLE_PREFETCH, GLOBAL, true, "ld%s.L2::128B", NULL},
};

static bool is_of_kind(const Writer *w, const Node *access, unsigned kinds) {
  return kinds >> w->kernel->storage[access->ref].kind & 1;
}

// "ld.global.nc"
static Term access_name(Writer *w, const Node *access, const Address *address) {
  bool loads = access->kind == NODE_LOAD;
  for (size_t i = 0; i < G_N_ELEMENTS(manners); i++) {
    const char *name = loads ? manners[i].load : manners[i].store;
    if (!name || !is_of_kind(w, access, manners[i].kinds) ||
        (manners[i].needs_space && !*address->space))
      continue;
    if (lower_styled(w, access, manners[i].style))
      return lower_named(TYPE_VOID, name, address->space);
  }
  return lower_named(TYPE_VOID, loads ? "ld%s" : "st%s", address->space);
}

// Loads

// Whether each aligned run of `bytes` lies inside the array, and may be read whole. A buffer is
// aligned as well as its size is.
static bool has_runs_of(const Writer *w, const Node *load, unsigned bytes) {
  const Storage *s = &w->kernel->storage[load->ref];
  if (w->guard) // The address may be worked out without it, but the index here is not.
    return false;
  return !storage_is_writable(s) && bytes <= 16 && s->count * type_bytes(s->type) % bytes == 0;
}

static Term whole_index(Writer *w, const Node *load) {
  Term index = lower_value(w, load->kids[0]);
  if (type_bits(index.type) == 64)
    index = lower_compute(w, TYPE_U32, &index, "cvt.u32.u64 #0, #1;");
  return lower_compute(w, TYPE_U32, &index, "add.u32 #0, #1, %u;", (unsigned)load->offset);
}

// Reads the element with its neighbour, and picks it out.
static Term load_pair(Writer *w, const Node *node) {
  Term index = whole_index(w, node);
  Term pair = lower_compute(w, TYPE_U32, &index, "shr.u32 #0, #1, 1;");
  Address address = lower_address(w, node, pair, 0, 2 * type_bytes(node->type));
  const Term terms[] = {access_name(w, node, &address), lower_address_text(&address, 0), index};
  char letter = lower_class_letter(node->type);
  return lower_compute(w, node->type, terms,
                       "#1.v2.%s {#%c1, #%c2}, #2; and.b32 #r3, #3, 1; setp.eq.u32 #p1, #r3, 0; "
                       "selp.%s #0, #%c1, #%c2, #p1;",
                       lower_type(node->type), letter, letter, lower_register_type(node->type),
                       letter, letter);
}

// Reads the word that holds a narrow element.
static Term load_word(Writer *w, const Node *node) {
  unsigned bits = type_bits(node->type);
  Term index = whole_index(w, node);
  Term word = lower_compute(w, TYPE_U32, &index, "shr.u32 #0, #1, %d;", __builtin_ctz(32 / bits));
  Address address = lower_address(w, node, word, 0, 4);
  const Term terms[] = {access_name(w, node, &address), lower_address_text(&address, 0), index};
  return lower_compute(w, node->type, terms,
                       "#1.u32 #r1, #2; mul.lo.u32 #r2, #3, %u; and.b32 #r3, #r2, 31; "
                       "bfe.%c32 #r4, #r1, #r3, %u; cvt.u16.u32 #0, #r4;",
                       bits, *lower_type(node->type), bits);
}

Term lower_load(Writer *w, const Node *node, Type type) {
  const char *own = lower_type(node->type);
  if (node->kind == NODE_PARAM)
    return lower_compute(w, type, TERMS(lower_storage_name(w, node->ref)), "ld.param.%s #0, [#1];",
                         own);
  unsigned size = type_bytes(node->type);
  bool is_own = type == node->type;
  if (is_own && size < 4 && has_runs_of(w, node, 4) && lower_styled(w, node, STYLE_WORD))
    return load_word(w, node);
  if (is_own && has_runs_of(w, node, 2 * size) && lower_styled(w, node, STYLE_VECTOR))
    return load_pair(w, node);
  Term index = lower_value(w, node->kids[0]);
  Address address = lower_address(w, node, index, node->offset, size);
  Term at = lower_address_text(&address, 0);
  bool is_uniform = index.immediate && is_of_kind(w, node, READ_ONLY) && *address.space;
  if (is_uniform && lower_styled(w, node, STYLE_LDU))
    return lower_compute(w, type, &at, "ldu.global.%s #0, #1;", own);
  const Term terms[] = {access_name(w, node, &address), at};
  if (size == 8 && lower_styled(w, node, STYLE_HALVES))
    return lower_compute(w, type, terms, "#1.v2.b32 {#r1, #r2}, #2; mov.b64 #0, {#r1, #r2};");
  return lower_compute(w, type, terms, "#1.%s #0, #2;", own);
}

// Stores

// A store takes the low bits of a register that is wider than its type.
static Term stored_value(Writer *w, const Node *store, const Node *value) {
  bool is_cut =
      node_is_integer_cast(value) && lower_class(value->op->type) > lower_class(value->type);
  if (is_cut && lower_styled(w, store, STYLE_OVERSIZED))
    return lower_in_register(w, lower_value(w, value->kids[0]));
  Term term = lower_value(w, value);
  if (term.immediate && lower_styled(w, store, STYLE_IMMEDIATE))
    return term;
  return lower_in_register(w, term);
}

static void store_scalar(Writer *w, const Node *node, Term index) {
  Type type = node->kids[1]->type;
  Term value = stored_value(w, node, node->kids[1]);
  Address address = lower_address(w, node, index, node->offset, type_bytes(type));
  Term name = access_name(w, node, &address), at = lower_address_text(&address, 0);
  if (type_bits(type) < 32 || value.immediate || type_bits(value.type) != type_bits(type) ||
      !lower_styled(w, node, STYLE_HALVES)) {
    lower_emit(w, "%s.%s %s, %s", name.text, lower_type(type), at.text, value.text);
    return;
  }
  Type half = type_bits(type) == 64 ? TYPE_U32 : TYPE_U16;
  Term low = lower_temporary(w, half), high = lower_temporary(w, half);
  lower_emit(w, "mov.%s {%s, %s}, %s", lower_register_type(type), low.text, high.text, value.text);
  lower_emit(w, "%s.v2.%s %s, {%s, %s}", name.text, lower_type(half), at.text, low.text, high.text);
}

static void store_vector(Writer *w, const Node *node, Term index) {
  Type type = node->kids[1]->type;
  unsigned width = node->count - 1, size = type_bytes(type);
  Term values[4];
  for (unsigned i = 0; i < width; i++)
    values[i] = lower_in_register(w, lower_value(w, node->kids[1 + i]));
  Address address = lower_address(w, node, index, node->offset, width * size);
  Term name = access_name(w, node, &address);
  if (lower_styled(w, node, STYLE_SCALARS)) {
    for (unsigned i = 0; i < width; i++) {
      Term at = lower_address_text(&address, i * size);
      lower_emit(w, "%s.%s %s, %s", name.text, lower_type(type), at.text, values[i].text);
    }
    return;
  }
  if ((size == 2 || size == 4) && lower_styled(w, node, STYLE_WORD)) {
    type = size == 2 ? TYPE_U32 : TYPE_U64;
    width /= 2;
    for (size_t i = 0; i < width; i++)
      values[i] =
          lower_compute(w, type, values + 2 * i, "mov.%s #0, {#1, #2};", lower_register_type(type));
  }
  Term at = lower_address_text(&address, 0);
  if (width == 1)
    lower_emit(w, "%s.%s %s, %s", name.text, lower_type(type), at.text, values[0].text);
  else if (width == 2)
    lower_emit(w, "%s.v2.%s %s, {%s, %s}", name.text, lower_type(type), at.text, values[0].text,
               values[1].text);
  else
    lower_emit(w, "%s.v4.%s %s, {%s, %s, %s, %s}", name.text, lower_type(type), at.text,
               values[0].text, values[1].text, values[2].text, values[3].text);
}

void lower_store(Writer *w, const Node *node) {
  Term index = lower_value(w, node->kids[0]);
  if (node->count == 2)
    store_scalar(w, node, index);
  else
    store_vector(w, node, index);
}

void lower_atomic(Writer *w, const Node *node) {
  static const char *const names[ATOMIC_COUNT] = {
      [ATOMIC_ADD] = "add.u", [ATOMIC_SUB] = "add.u", [ATOMIC_MIN] = "min.",
      [ATOMIC_MAX] = "max.",  [ATOMIC_AND] = "and.b", [ATOMIC_OR] = "or.b",
      [ATOMIC_XOR] = "xor.b", [ATOMIC_INC] = "inc.u", [ATOMIC_DEC] = "dec.u"};
  Type type = node->kids[1]->type;
  Term index = lower_value(w, node->kids[0]), value = lower_value(w, node->kids[1]);
  if (node->atomic == ATOMIC_SUB)
    value = lower_compute(w, type, &value, "neg.s32 #0, #1;");
  Address address = lower_address(w, node, index, node->offset, type_bytes(type));
  Term at = lower_address_text(&address, 0);
  const char *order = "";
  if (lower_styled(w, node, STYLE_RELAXED))
    order = is_of_kind(w, node, KIND(SHARED)) ? ".relaxed.cta" : ".relaxed.sys";
  else if (lower_styled(w, node, STYLE_ORDERED))
    order = ".release.gpu";
  bool has_sign = node->atomic == ATOMIC_MIN || node->atomic == ATOMIC_MAX;
  const char *ending = lower_type(type) + !has_sign;
  if (lower_styled(w, node, STYLE_RED))
    lower_emit(w, "red%s%s.%s%s %s, %s", order, address.space, names[node->atomic], ending, at.text,
               value.text);
  else
    lower_compute(w, type, TERMS(at, value), "atom%s%s.%s%s #0, #1, #2;", order, address.space,
                  names[node->atomic], ending);
}
