// Expressions: leaves, operations by their forms, and the passages of their values.
#include "generators/lower/form.h"
#include "generators/lower/writer.h"

Term lower_to_word(Writer *w, Term value) {
  if (value.type == TYPE_BOOL)
    return lower_compute(w, TYPE_U32, &value, "selp.u32 #0, 1, 0, #1;");
  if (type_bits(value.type) >= 32)
    return lower_in_register(w, value);
  Type word = type_is_signed(value.type) ? TYPE_I32 : TYPE_U32;
  return lower_compute(w, word, &value, "cvt.%s.%s #0, #1;", lower_type(word),
                       lower_type(value.type));
}

Term lower_from_word(Writer *w, Term word, Type type) {
  if (type == TYPE_BOOL)
    return lower_compute(w, type, &word, "setp.ne.u32 #0, #1, 0;");
  if (type_bits(type) < 32)
    return lower_compute(w, type, &word, "cvt.u16.u32 #0, #1;");
  word.type = type;
  return word;
}

// Guards

bool lower_is_straight(const Writer *w, const Node *node) {
  static const bool straight[NODE_KIND_COUNT] = {
      [NODE_CONST] = true,   [NODE_VAR] = true,   [NODE_PARAM] = true,  [NODE_BUILTIN] = true,
      [NODE_LOAD] = true,    [NODE_OP] = true,    [NODE_BLOCK] = true,  [NODE_ASSIGN] = true,
      [NODE_STORE] = true,   [NODE_GOTO] = true,  [NODE_BREAK] = true,  [NODE_CONTINUE] = true,
      [NODE_RETURN] = true,  [NODE_TRAP] = true,  [NODE_ATOMIC] = true, [NODE_INTRINSIC] = true,
      [NODE_ELEMENT] = true, [NODE_RESULT] = true};
  if (node->kind == NODE_INTRINSIC && !lower_intrinsic_takes_guard(node))
    return false;
  if (!straight[node->kind] || (node->op && !form_plain(node->op, w->sm)->takes_guard))
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (!lower_is_straight(w, node->kids[i]))
      return false;
  return true;
}

// It reads no memory and no register that may be unset, and does not divide.
static bool is_harmless(const Writer *w, const Node *node) {
  if (node->kind == NODE_LOAD || (node->kind == NODE_VAR && !w->set_from[node->ref]))
    return false;
  if (node->op && (node->op->row->group == GROUP_DIVIDE || node->op->row->group == GROUP_EMULATED))
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (!is_harmless(w, node->kids[i]))
      return false;
  return true;
}

const char *lower_speculate(Writer *w, const Node *node) {
  const char *guard = w->guard;
  if (guard && w->speculates && is_harmless(w, node))
    w->guard = NULL;
  return guard;
}

// Operations

// The first of the forms that the node has the style of, or NULL.
static const Form *styled_form(Writer *w, const Node *node, const Form *forms) {
  for (const Form *form = forms; form->text; form++) {
    if (form->style == STYLE_PLAIN || form->sm > w->sm || (w->guard && !form->takes_guard))
      continue;
    if (lower_styled(w, node, form->style))
      return form;
  }
  return NULL;
}

static Term by_lanes(Writer *w, const Op *op, const Form *form, const Term *operands) {
  Type wide = type_is_signed(op->row->lane) ? TYPE_I32 : TYPE_U32;
  unsigned bits = type_bits(op->row->lane);
  Term whole = {0};
  for (unsigned at = 0; at < 32; at += bits) {
    Term lanes[OP_MAX_OPERANDS];
    for (unsigned i = 0; i < op->arity; i++)
      lanes[i] = lower_compute(w, wide, &operands[i], "bfe.%s #0, #1, %u, %u;", lower_type(wide),
                               at, bits);
    Term part = lower_template(w, op->result, form->text, lanes, NULL);
    if (at == 0)
      whole = part;
    else if (op->row->sums_lanes)
      whole = lower_compute(w, op->result, TERMS(part, whole), "add.u32 #0, #1, #2;");
    else
      whole =
          lower_compute(w, op->result, TERMS(part, whole), "bfi.b32 #0, #1, #2, %u, %u;", at, bits);
  }
  return whole;
}

// Inline PTX takes a bool as a word, and gets constants in registers as it does from a front end.
static void prepare_for_inline(Writer *w, const Node *node, Term *operands) {
  for (unsigned i = 0; i < node->count; i++) {
    if (operands[i].type == TYPE_BOOL)
      operands[i] = lower_to_word(w, operands[i]);
    if (operands[i].immediate && !lower_styled(w, node, STYLE_IMMEDIATE))
      operands[i] = lower_in_register(w, operands[i]);
  }
}

static void prepare_field_counts(Writer *w, const Node *node, const Form *form, Term *operands) {
  if (!strstr(form->text, "bfe.") && !strstr(form->text, "bfi."))
    return;
  for (unsigned i = 0; i < node->count; i++)
    if (op_role(node->op, i) == 'n')
      operands[i] = lower_field_count(w, operands[i]);
}

static const Term *reused_operand(Writer *w, const Node *node, const Term *operands) {
  for (unsigned i = 0; i < node->count; i++) {
    bool fits = operands[i].temporary && lower_class(operands[i].type) == lower_class(node->type);
    if (fits)
      return lower_styled(w, node, STYLE_REUSED) ? &operands[i] : NULL;
  }
  return NULL;
}

static Term retyped(Term term, Type type) {
  if (term.immediate)
    return lower_immediate(type, term.value);
  term.type = type;
  return term;
}

static Term operation(Writer *w, const Node *node, const Term *into) {
  const Op *op = node->op;
  Term result;
  if (lower_fused(w, node, &result))
    return result;
  const Form *form = styled_form(w, node, form_list(op));
  if (!form && op_is_free(op) && type_bits(op->type) > 8)
    return retyped(lower_value_into(w, node->kids[0], into), node->type);
  if (!form)
    form = form_plain(op, w->sm);
  bool swaps = op->row->commutes && lower_styled(w, node, STYLE_SWAPPED);
  Term operands[OP_MAX_OPERANDS];
  for (unsigned i = 0; i < node->count; i++)
    operands[i] = lower_value(w, node->kids[swaps && i < 2 ? 1 - i : i]);
  if (op->row->ptx)
    prepare_for_inline(w, node, operands);
  prepare_field_counts(w, node, form, operands);
  if (form->style == STYLE_LANES)
    return by_lanes(w, op, form, operands);
  if (!into)
    into = reused_operand(w, node, operands);
  return lower_template(w, node->type, form->text, operands, into);
}

// Leaves

static Term constant(Writer *w, const Node *node) {
  Term term = lower_immediate(node->type, node->value);
  uint32_t bits = (uint32_t)node->value;
  if (type_in(node->type, TYPES_32) && bits) {
    int first = __builtin_ctz(bits), count = __builtin_popcount(bits);
    bool is_run = first + count + __builtin_clz(bits) == 32;
    if (is_run && count > 1 && lower_styled(w, node, STYLE_BMSK))
      return lower_compute(w, node->type, NULL, "bmsk.clamp.b32 #0, %d, %d;", first, count);
  }
  if (lower_styled(w, node, STYLE_REGISTER))
    return lower_in_register(w, term);
  return term;
}

static Term builtin(Writer *w, const Node *node) {
  static const char *const names[] = {"tid", "ctaid", "ntid", "nctaid"};
  if (node->ref == BUILTIN_THREAD)
    return lower_named(TYPE_U32, "%%t");
  unsigned index = node->ref - BUILTIN_THREAD_IDX;
  return lower_compute(w, TYPE_U32, NULL, "mov.u32 #0, %%%s.%c;", names[index / 3],
                       "xyz"[index % 3]);
}

static Term compute(Writer *w, const Node *node, const Term *into) {
  switch (node->kind) {
  case NODE_CONST:
    return constant(w, node);
  case NODE_VAR:
    return lower_variable(w, node->ref, node->type);
  case NODE_BUILTIN:
    return builtin(w, node);
  case NODE_PARAM:
  case NODE_LOAD:
    return lower_load(w, node, node->type);
  case NODE_COLLECTIVE:
    return lower_collective(w, node);
  case NODE_CALL:
    return lower_call(w, node);
  default:
    return operation(w, node, into);
  }
}

Term lower_value_into(Writer *w, const Node *node, const Term *into) {
  const char *guard = lower_speculate(w, node);
  if (guard != w->guard)
    into = NULL;
  const Form *passage = NULL;
  if (node->kind != NODE_BUILTIN)
    passage = styled_form(w, node, form_passages(node->type));
  Term value;
  if (passage) {
    value = compute(w, node, NULL);
    value = lower_template(w, node->type, passage->text, &value, into);
  } else {
    value = compute(w, node, into);
  }
  w->guard = guard;
  return value;
}

Term lower_value(Writer *w, const Node *node) { return lower_value_into(w, node, NULL); }

void lower_assign(Writer *w, unsigned ref, const Node *value) {
  Term variable = lower_variable(w, ref, value->type);
  lower_move(w, variable, lower_value_into(w, value, &variable));
  if (!w->guard && !w->set_from[ref])
    w->set_from[ref] = w->depth;
}
