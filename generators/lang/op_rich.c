// Applies the operations on rich types, and holds what their rows have in common.
#include "generators/lang/op_rich.h"
#include <math.h>

const char *op_text(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_intern_string(text);
}

const char *op_lane_name(Type vector, unsigned lane) {
  if (type_info[vector].kind == KIND_CLANG_VECTOR)
    return op_text("s%u", lane);
  return op_text("%c", "xyzw"[lane]);
}

const char *op_each_lane(Type type, const char *expression) {
  g_autoptr(GString) list = g_string_new(NULL);
  if (!type_info[type].lanes) {
    g_string_assign(list, expression);
    g_string_replace(list, "#", "", 0);
    return op_text("return %s;", list->str);
  }
  for (unsigned i = 0; i < type_info[type].lanes; i++) {
    if (i > 0)
      g_string_append(list, ", ");
    g_string_append_printf(list, "(%s)(%s)", type_info[type_lane(type)].c, expression);
    g_string_replace(list, "#", op_text(".%s", op_lane_name(type, i)), 0);
  }
  return op_text("return {%s};", list->str);
}

static unsigned nibble(int nibbles, unsigned index) { return (unsigned)nibbles >> 4 * index & 15; }

const char *op_shuffled(Type vector, int nibbles) {
  unsigned lanes = type_info[vector].lanes;
  g_autoptr(GString) list = g_string_new(NULL);
  for (unsigned i = 0; i < lanes; i++) {
    unsigned from = nibble(nibbles, i);
    g_string_append_printf(list, ", %c.%s", "ab"[from / lanes], op_lane_name(vector, from % lanes));
  }
  return op_text("return {%s};", list->str + strlen(", "));
}

Value op_lane(Type type, Wide bits, unsigned index) {
  Type lane = type_lane(type);
  if (type_info[type].lanes)
    bits >>= index * type_bits(lane);
  return type_wrap(lane, (Value)bits);
}

Wide op_in_lane(Type type, Value value, unsigned index) {
  unsigned bits = type_bits(type_lane(type));
  return (Wide)type_extend(value, bits, false) << index * bits;
}

Value op_same_lane(OpCall *x) { return x->a.u; }

Wide op_make(WholeCall *x) {
  Wide made = 0;
  for (unsigned i = 0; i < x->op->arity; i++)
    made |= op_in_lane(x->op->result, (Value)x->operands[i], i);
  return made;
}

Wide op_pick_lane(WholeCall *x) {
  return op_lane(x->op->type, x->operands[0], (unsigned)x->op->row->variant);
}

Wide op_shuffle(WholeCall *x) {
  Type type = x->op->type;
  unsigned lanes = type_info[type].lanes;
  Wide result = 0;
  for (unsigned i = 0; i < lanes; i++) {
    unsigned from = nibble(x->op->row->variant, i);
    result |= op_in_lane(type, op_lane(type, x->operands[from / lanes], from % lanes), i);
  }
  return result;
}

static bool holds_nan(Type type, Wide bits) {
  if (!type_holds_floats(type))
    return false;
  for (unsigned i = 0; i < MAX(type_info[type].lanes, 1); i++)
    if (isnan(op_real(type_lane(type), op_lane(type, bits, i))))
      return true;
  return false;
}

static Wide to_carrier(WholeCall *x) {
  if (holds_nan(x->op->type, x->operands[0]))
    x->hazards |= HAZARD_NAN;
  return x->operands[0];
}

// A small float may be any NaN, since no operation on it tells one kind from another.
static Wide from_carrier(WholeCall *x) {
  if (type_lane(x->op->result) == TYPE_F32 && holds_nan(x->op->result, x->operands[0]))
    x->hazards |= HAZARD_NAN_BITS;
  return x->operands[0];
}

static Wide choose_whole(WholeCall *x) { return x->operands[0] ? x->operands[1] : x->operands[2]; }

void op_add_row(GArray *rows, Type type, OpRow row) {
  row.types = type_bit(type);
  row.group = GROUP_RICH;
  g_array_append_val(rows, row);
}

void op_add_carrier_rows(GArray *rows, Type type, OpRow to, OpRow from) {
  to.other = type_carrier(type);
  to.name = op_text("to_%s", type_info[to.other].name);
  to.evaluate_whole = to_carrier;
  from.other = type;
  from.name = op_text("to_%s", type_info[type].name);
  from.evaluate_whole = from_carrier;
  to.signature = from.signature = "O:T";
  op_add_row(rows, type, to);
  op_add_row(rows, to.other, from);
}

static OpRow copying_row(const char *name, Type result, OpSupplier supplier) {
  const char *body = op_text("%s r;\n  __builtin_memcpy((void *)&r, &a, sizeof r);\n  return r;",
                             type_info[result].c);
  return (OpRow){.cuda = name, .supplier = supplier, .body = body, .clang_body = body};
}

void op_add_copying_rows(GArray *rows, Type type, OpSupplier supplier) {
  op_add_carrier_rows(rows, type, copying_row("bits_of", type_carrier(type), supplier),
                      copying_row(op_text("bits_as_%s", type_info[type].name), type, supplier));
}

const OpRow *op_make_rich_rows(void) {
  GArray *rows = g_array_new(TRUE, TRUE, sizeof(OpRow));
  op_add_int128_rows(rows);
  op_add_vector_rows(rows);
  op_add_small_float_rows(rows);
  for (Type type = TYPE_FIRST_RICH; type < TYPE_COUNT; type++)
    op_add_row(rows, type,
               (OpRow){"select", "T:BTT", .evaluate_whole = choose_whole, .cuda = "$0 ? $1 : $2",
                       .binding = BIND_CHOICE});
  return (const OpRow *)g_array_free(rows, FALSE);
}

static Wide evaluate_lanes(const WholeCall *whole) {
  const Op *op = whole->op;
  OpCall x = {type_lane(op->operands[0]), type_lane(op->result), .variant = op->row->variant};
  Operand *const slots[OP_MAX_OPERANDS] = {&x.a, &x.b, &x.c, &x.d};
  Wide result = 0;
  for (unsigned lane = 0; lane < MAX(type_info[op->result].lanes, 1); lane++) {
    for (unsigned i = 0; i < MIN(op->arity, OP_MAX_OPERANDS); i++)
      slots[i]->u = op_lane(op->operands[i], whole->operands[i], lane);
    result |= op_in_lane(op->result, op->row->evaluate(&x), lane);
  }
  return result;
}

unsigned op_evaluate_rich(const Op *op, Value *const operands[], const uint8_t *active,
                          unsigned lanes, Value *results, Wide *cells) {
  WholeCall x = {.op = op};
  for (unsigned t = 0; t < lanes; t++) {
    if (!active[t])
      continue;
    for (unsigned i = 0; i < op->arity; i++)
      x.operands[i] = type_all_bits(op->operands[i], operands[i][t]);
    Wide result = op->row->evaluate ? evaluate_lanes(&x) : op->row->evaluate_whole(&x);
    results[t] = type_wrap(op->result, (Value)result);
    if (!type_is_wide(op->result))
      continue;
    unsigned spare = 128 - type_bits(op->result);
    cells[t] = result << spare >> spare;
    results[t] = (uintptr_t)&cells[t];
  }
  return x.hazards;
}
