// Operations that are written together with their operands: as one instruction where PTX has one
// for the pair, or in a way that only suits certain constants.
//
// Each function here returns false, having written nothing, unless the node has its shape and its
// style.
#include "generators/lower/form.h"
#include "generators/lower/writer.h"

static bool is_row(const Node *node, const char *name) {
  return node->op && g_str_equal(node->op->row->name, name);
}

// Past the casts that change only the signedness of a word.
static const Node *bare(const Node *node) {
  while (node->op && op_is_free(node->op) && type_in(node->type, TYPES_INT))
    node = node->kids[0];
  return node;
}

static void evaluate_two(Writer *w, const Node *node, Term *terms) {
  terms[0] = lower_value(w, node->kids[0]);
  terms[1] = lower_value(w, node->kids[1]);
}

// Products

// The type that both factors were extended from, if that has half the bits. Else TYPE_VOID.
static Type half_of_factors(const Node *product) {
  const Node *a = bare(product->kids[0]), *b = bare(product->kids[1]);
  if (!node_is_integer_cast(a) || !node_is_integer_cast(b) || a->op->type != b->op->type)
    return TYPE_VOID;
  if (2 * type_bits(a->op->type) != type_bits(product->type))
    return TYPE_VOID;
  return a->op->type;
}

static void evaluate_halves(Writer *w, const Node *product, Term *terms) {
  terms[0] = lower_value(w, bare(product->kids[0])->kids[0]);
  terms[1] = lower_value(w, bare(product->kids[1])->kids[0]);
}

static bool wide_product(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "mul") || !half_of_factors(node) || !lower_styled(w, node, STYLE_FUSED))
    return false;
  Term terms[2];
  evaluate_halves(w, node, terms);
  *result = lower_compute(w, node->type, terms, "mul.wide.%s #0, #1, #2;",
                          lower_type(half_of_factors(node)));
  return true;
}

static bool is_product(const Node *node) { return is_row(node, "mul") || is_row(node, "mulhi"); }

static bool multiply_add(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "add") || type_is_float(node->type))
    return false;
  unsigned side = is_product(bare(node->kids[1]));
  const Node *product = bare(node->kids[side]);
  if (!is_product(product) || !lower_styled(w, node, STYLE_FUSED))
    return false;
  Term terms[3];
  const char *part = is_row(product, "mul") ? "lo" : "hi";
  Type type = product->type;
  if (is_row(product, "mul") && half_of_factors(product)) {
    part = "wide";
    type = half_of_factors(product);
    evaluate_halves(w, product, terms);
  } else {
    evaluate_two(w, product, terms);
  }
  terms[2] = lower_value(w, node->kids[!side]);
  *result =
      lower_compute(w, node->type, terms, "mad.%s.%s #0, #1, #2, #3;", part, lower_type(type));
  return true;
}

// Logic

static bool is_logic(const Node *node) {
  return is_row(node, "and") || is_row(node, "or") || is_row(node, "xor");
}

// The truth table of an expression over at most three leaves, which it adds to `leaves`. It opens
// operations while `*spare` further leaves are left.
static unsigned truth_table(const Node *node, const Node **leaves, unsigned *count,
                            unsigned *spare) {
  static const unsigned columns[] = {0xf0, 0xcc, 0xaa};
  const Node *inner = bare(node);
  if (is_row(inner, "not"))
    return truth_table(inner->kids[0], leaves, count, spare) ^ 0xff;
  if (!is_logic(inner) || !*spare) {
    leaves[*count] = node;
    return columns[(*count)++];
  }
  --*spare;
  unsigned a = truth_table(inner->kids[0], leaves, count, spare);
  unsigned b = truth_table(inner->kids[1], leaves, count, spare);
  if (is_row(inner, "and"))
    return a & b;
  if (is_row(inner, "or"))
    return a | b;
  return a ^ b;
}

static bool three_way_logic(Writer *w, const Node *node, Term *result) {
  if (!type_in(node->type, TYPES_32) || node->op->row->group != GROUP_BITWISE)
    return false;
  const Node *leaves[3];
  unsigned count = 0, spare = 2;
  unsigned table = truth_table(node, leaves, &count, &spare);
  if (count < 3 || !lower_styled(w, node, STYLE_FUSED))
    return false;
  Term terms[3];
  for (unsigned i = 0; i < count; i++)
    terms[i] = lower_value(w, leaves[i]);
  *result = lower_compute(w, node->type, terms, "lop3.b32 #0, #1, #2, #3, 0x%02x;", table);
  return true;
}

// Comparisons

static bool is_comparison(const Node *node) { return node->op && form_comparison(node->op); }

// A comparison that is joined with another condition, as in setp.lt.and.
static bool is_joined(const Node *node) {
  return node->type == TYPE_BOOL && is_logic(node) &&
         (is_comparison(node->kids[0]) || is_comparison(node->kids[1]));
}

// Writes setp, or set with a result of `type`, for a comparison that may be joined.
static Term compare(Writer *w, const Node *node, Type type) {
  const char *name = type == TYPE_BOOL ? "setp" : "set";
  Term result_type = {0}, terms[3];
  if (type != TYPE_BOOL)
    result_type = lower_named(type, ".%s", lower_type(type));
  if (is_comparison(node)) {
    evaluate_two(w, node, terms);
    return lower_compute(w, type, terms, "%s.%s%s.%s #0, #1, #2;", name, form_comparison(node->op),
                         result_type.text, lower_type(node->op->type));
  }
  unsigned side = is_comparison(node->kids[1]);
  const Node *comparison = node->kids[side], *other = node->kids[!side];
  bool negated = is_row(other, "not");
  terms[2] = lower_value(w, negated ? other->kids[0] : other);
  evaluate_two(w, comparison, terms);
  return lower_compute(w, type, terms, "%s.%s.%s%s.%s #0, #1, #2, %s#3;", name,
                       form_comparison(comparison->op), node->op->row->name, result_type.text,
                       lower_type(comparison->op->type), negated ? "!" : "");
}

static bool joined_comparison(Writer *w, const Node *node, Term *result) {
  if (!is_joined(node) || !lower_styled(w, node, STYLE_JOINED))
    return false;
  *result = compare(w, node, TYPE_BOOL);
  return true;
}

// A comparison as a number, from the all-ones or the 1.0 that `set` gives.
static bool counted_comparison(Writer *w, const Node *node, Term *result) {
  if (node->op->row->group != GROUP_CAST ||
      !(is_comparison(node->kids[0]) || is_joined(node->kids[0])))
    return false;
  const char *type = lower_type(node->type);
  if (lower_styled(w, node, STYLE_SET_FLOAT)) {
    *result = compare(w, node->kids[0], TYPE_F32);
    if (node->type == TYPE_F64)
      *result = lower_compute(w, node->type, result, "cvt.f64.f32 #0, #1;");
    else if (node->type != TYPE_F32)
      *result = lower_compute(w, node->type, result, "cvt.rzi.%s.f32 #0, #1;", type);
    return true;
  }
  if (!lower_styled(w, node, STYLE_SET))
    return false;
  Term mask = compare(w, node->kids[0], TYPE_I32);
  const char *text = "and.b32 #0, #1, 1;";
  if (lower_styled(w, node, STYLE_NEGATED))
    text = "neg.s32 #0, #1;";
  else if (lower_styled(w, node, STYLE_SHIFT))
    text = "shr.u32 #0, #1, 31;";
  *result = lower_template(w, TYPE_U32, text, &mask, NULL);
  if (!type_in(node->type, TYPES_32))
    *result = lower_compute(w, node->type, result, "cvt%s.%s.u32 #0, #1;",
                            type_is_float(node->type) ? ".rn" : "", type);
  result->type = node->type;
  return true;
}

// Choices

// slct takes its first operand if the third is at least 0, which -0 is and a NaN is not.
static bool choice_by_sign(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "select"))
    return false;
  const Node *test = node->kids[0];
  bool at_least = is_row(test, "ge") && type_in(test->op->type, TYPES(I32) | TYPES(F32));
  bool below = is_row(test, "lt") && test->op->type == TYPE_I32;
  if (!at_least && !below)
    return false;
  if (test->kids[1]->kind != NODE_CONST || test->kids[1]->value ||
      !lower_styled(w, node, STYLE_FUSED))
    return false;
  Term terms[3];
  terms[below] = lower_value(w, node->kids[1]);
  terms[!below] = lower_value(w, node->kids[2]);
  terms[2] = lower_value(w, test->kids[0]);
  *result = lower_compute(w, node->type, terms, "slct.%s.%s #0, #1, #2, #3;",
                          lower_type(node->type), lower_type(test->op->type));
  return true;
}

static bool choice_by_mask(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "select") || !is_comparison(node->kids[0]) || !lower_styled(w, node, STYLE_SET))
    return false;
  Term terms[3] = {compare(w, node->kids[0], TYPE_I32)};
  terms[1] = lower_value(w, node->kids[1]);
  terms[2] = lower_value(w, node->kids[2]);
  *result =
      lower_compute(w, node->type, terms, "slct.%s.s32 #0, #3, #2, #1;", lower_type(node->type));
  return true;
}

// Only the operand that is chosen is worked out.
static bool choice_by_branch(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "select") || w->guard || !lower_styled(w, node, STYLE_BRANCHED))
    return false;
  Label otherwise = lower_label(w), end = lower_label(w);
  *result = lower_temporary(w, node->type);
  lower_branch(w, node->kids[0], false, &otherwise);
  lower_move(w, *result, lower_value_into(w, node->kids[1], result));
  lower_jump(w, &end);
  lower_place(w, &otherwise);
  lower_move(w, *result, lower_value_into(w, node->kids[2], result));
  lower_place(w, &end);
  return true;
}

// Narrow values in wide registers

static bool extending_load(Writer *w, const Node *node, Term *result) {
  if (!node_is_integer_cast(node) || lower_class(node->type) <= lower_class(node->op->type))
    return false;
  const Node *load = node->kids[0];
  if (!node_names_storage(load) || !lower_styled(w, node, STYLE_OVERSIZED))
    return false;
  *result = lower_load(w, load, node->type);
  return true;
}

// A value that is cut and then extended or made a float is read from its first register.
static bool cut_in_place(Writer *w, const Node *node, Term *result) {
  const Node *cut = node->kids[0];
  if (node->op->row->group != GROUP_CAST || !node_is_integer_cast(cut))
    return false;
  bool to_float = type_is_float(node->type);
  if (lower_class(cut->op->type) <= lower_class(cut->type) ||
      (!to_float && lower_class(node->type) <= lower_class(cut->type)))
    return false;
  if (!lower_styled(w, node, STYLE_OVERSIZED))
    return false;
  Term whole = lower_value(w, cut->kids[0]);
  *result = lower_compute(w, node->type, &whole, "cvt%s.%s.%s #0, #1;", to_float ? ".rn" : "",
                          lower_type(node->type), lower_type(cut->type));
  return true;
}

// Constant second operands

// The selector with which prmt.b32 of the value and 0 masks or shifts it. 0 if there is none.
static unsigned byte_selector(const Node *node, Value constant) {
  unsigned selector = 0;
  for (unsigned byte = 0; byte < 4; byte++) {
    Value source;
    if (is_row(node, "and")) {
      Value kept = constant >> 8 * byte & 0xff;
      if (kept != 0 && kept != 0xff)
        return 0;
      source = kept ? byte : 4;
    } else if (constant % 8 || constant >= 32) {
      return 0;
    } else if (is_row(node, "shl")) {
      source = MIN(byte - constant / 8, 4);
    } else if (byte + constant / 8 < 4) {
      source = byte + constant / 8;
    } else {
      source = type_is_signed(node->type) ? 8 + 3 : 4; // 8 spreads a byte's sign.
    }
    selector |= (unsigned)source << 4 * byte;
  }
  return selector;
}

static bool whole_bytes(Writer *w, const Node *node, Term *result) {
  if (!type_in(node->type, TYPES_32) || node->count != 2 || node->kids[1]->kind != NODE_CONST)
    return false;
  if (!is_row(node, "and") && !is_row(node, "shl") && !is_row(node, "shr"))
    return false;
  unsigned selector = byte_selector(node, node->kids[1]->value);
  if (!selector || !lower_styled(w, node, STYLE_PERMUTE))
    return false;
  Term value = lower_value(w, node->kids[0]);
  *result = lower_compute(w, node->type, &value, "prmt.b32 #0, #1, 0, 0x%04x;", selector);
  return true;
}

static bool low_bits(Writer *w, const Node *node, Term *result) {
  if (!is_row(node, "and") || node->type == TYPE_BOOL || node->kids[1]->kind != NODE_CONST)
    return false;
  Value mask = type_wrap(type_unsigned(node->type), node->kids[1]->value);
  unsigned bits = type_bits(node->type), count = (unsigned)__builtin_popcountll(mask);
  if (!mask || mask & (mask + 1))
    return false;
  const Node *from = node->kids[0];
  Term terms[2];
  if (lower_styled(w, node, STYLE_FIELD)) {
    const Node *shift = bare(from);
    if (is_row(shift, "shr") && !type_is_signed(shift->type)) {
      evaluate_two(w, shift, terms);
      terms[1] = lower_field_count(w, terms[1]);
    } else {
      terms[0] = lower_value(w, from);
      terms[1] = lower_immediate(TYPE_U32, 0);
    }
    *result = lower_compute(w, node->type, terms, "bfe.u%u #0, #1, #2, %u;", bits, count);
    return true;
  }
  if (bits != 32 || !lower_styled(w, node, STYLE_SZEXT))
    return false;
  terms[0] = lower_value(w, from);
  *result = lower_compute(w, node->type, terms, "szext.clamp.u32 #0, #1, %u;", count);
  return true;
}

bool lower_fused(Writer *w, const Node *node, Term *result) {
  static bool (*const ways[])(Writer *, const Node *, Term *) = {
      wide_product,       multiply_add,   three_way_logic,  joined_comparison,
      counted_comparison, choice_by_sign, choice_by_branch, choice_by_mask,
      extending_load,     cut_in_place,   whole_bytes,      low_bits};
  if (node->op->row->group > GROUP_CAST || (!w->chooser && !styles_count(&node->styles)))
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
    if (ways[i](w, node, result))
      return true;
  return false;
}
