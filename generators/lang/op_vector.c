// CUDA's vectors and clang's. CUDA's are structs, which get operators as a program would give them.
// clang's have operators of their own, and under another compiler are such structs too.
//
// No operation has a hazard: signed lanes have none that could overflow, and counts and divisors
// are made safe in the operation itself.
#include "generators/lang/float_mode.h"
#include "generators/lang/op_rich.h"

#define A type_to_real(x->type, x->a.u)
#define B type_to_real(x->type, x->b.u)
#define COUNT (x->b.u & (type_bits(x->type) - 1))

OP_EVALUATOR(sum, x->a.u + x->b.u)
OP_EVALUATOR(difference, x->a.u - x->b.u)
OP_EVALUATOR(product, x->a.u * x->b.u)
OP_EVALUATOR(quotient, x->a.u / (x->b.u | 1))
OP_EVALUATOR(both, x->a.u & x->b.u)
OP_EVALUATOR(either, x->a.u | x->b.u)
OP_EVALUATOR(only_one, x->a.u ^ x->b.u)
OP_EVALUATOR(inverse, ~x->a.u)
OP_EVALUATOR(shifted_left, x->a.u << COUNT)
OP_EVALUATOR(shifted_right, x->a.s >> COUNT)
OP_EVALUATOR(least, MIN(x->a.s, x->b.s))
OP_EVALUATOR(most, MAX(x->a.s, x->b.s))
OP_EVALUATOR(below, -(x->a.s < x->b.s))
OP_EVALUATOR(real_sum, type_from_real(x->type, A + B))
OP_EVALUATOR(real_difference, type_from_real(x->type, A - B))
OP_EVALUATOR(real_product, type_from_real(x->type, (A) * (B)))
OP_EVALUATOR(real_negative, type_from_real(x->type, -A))
OP_EVALUATOR(converted, type_from_int(x->result, x->a.s))

static Wide lane_at(WholeCall *x) {
  Type type = x->op->type;
  return op_lane(type, x->operands[0], (unsigned)(x->operands[1] % type_info[type].lanes));
}

static Wide with_lane(WholeCall *x) {
  Type type = x->op->type;
  unsigned lane = (unsigned)x->op->row->variant;
  Wide others = x->operands[0] & ~op_in_lane(type, UINT64_MAX, lane);
  return others | op_in_lane(type, (Value)x->operands[1], lane);
}

#define UNSIGNED (TYPES(U8) | TYPES(U16) | TYPES(U32))
#define INTEGER (TYPES_NARROW | TYPES_32)

typedef struct {
  const char *name, *signature;
  unsigned lane_types;
  Value (*evaluate)(OpCall *x);
  const char *cuda;
  OpBinding binding;
  const char *each_lane; // As for op_each_lane. M is the lane's bits, less one.
  const char *clang;     // The same for the whole of a clang vector, unless it is an operator.
  bool for_cuda;         // CUDA's vectors have it too.
} LaneRow;

// clang-format off
static const LaneRow lane_rows[] = {
  {"add", "T:TT", UNSIGNED, sum, "$0 + $1", BIND_SUM, "a# + b#", NULL, true},
  {"sub", "T:TT", UNSIGNED, difference, "$0 - $1", BIND_SUM, "a# - b#", NULL, false},
  {"mul", "T:TT", UNSIGNED, product, "$0 * $1", BIND_PRODUCT, "(unsigned)a# * b#", NULL, true},
  {"div", "T:TT", UNSIGNED, quotient, "over_odd", BIND_CALL, "a# / (b# | 1)", "a / (b | 1)", false},
  {"and", "T:TT", INTEGER, both, "$0 & $1", BIND_BITWISE, "a# & b#", NULL, false},
  {"or", "T:TT", INTEGER, either, "$0 | $1", BIND_BITWISE, "a# | b#", NULL, false},
  {"xor", "T:TT", INTEGER, only_one, "$0 ^ $1", BIND_BITWISE, "a# ^ b#", NULL, true},
  {"not", "T:T", INTEGER, inverse, "~$0", BIND_UNARY, "~a#", NULL, false},
  {"shl", "T:TT", UNSIGNED, shifted_left, "shl", BIND_CALL, "a# << (b# & M)", "a << (b & M)", false},
  {"shr", "T:TT", INTEGER, shifted_right, "shr", BIND_CALL, "a# >> (b# & M)", "a >> (b & M)", true},
  {"min", "T:TT", INTEGER, least, "least", BIND_CALL, "a# < b# ? a# : b#", "__builtin_elementwise_min(a, b)", true},
  {"max", "T:TT", INTEGER, most, "most", BIND_CALL, "a# > b# ? a# : b#", "__builtin_elementwise_max(a, b)", false},
  {"below", "T:TT", INTEGER, below, "below", BIND_CALL, "-(a# < b#)", "($T)(a < b)", false},
  {"add", "T:TT", TYPES(F32), real_sum, "$0 + $1", BIND_SUM, "a# + b#", NULL, true},
  {"sub", "T:TT", TYPES(F32), real_difference, "$0 - $1", BIND_SUM, "a# - b#", NULL, true},
  {"mul", "T:TT", TYPES(F32), real_product, "$0 * $1", BIND_PRODUCT, "a# * b#", NULL, true},
  {"neg", "T:T", TYPES(F32), real_negative, "-$0", BIND_UNARY, "-a#", NULL, true},
};
// clang-format on

static bool is_clangs(Type type) { return type_info[type].kind == KIND_CLANG_VECTOR; }

static OpSupplier supplier_of(Type type) {
  return is_clangs(type) ? SUPPLIER_CLANG : SUPPLIER_NONE;
}

static const char *with_mask(Type type, const char *expression) {
  g_autoptr(GString) text = g_string_new(expression);
  g_string_replace(text, "M", op_text("%u", type_bits(type_lane(type)) - 1), 0);
  return g_intern_string(text->str);
}

static void add_lane_row(GArray *rows, Type type, const LaneRow *from) {
  if (!type_in(type_lane(type), from->lane_types) || !(is_clangs(type) || from->for_cuda))
    return;
  OpRow row = {from->name,
               from->signature,
               .evaluate = from->evaluate,
               .cuda = from->cuda,
               .binding = from->binding,
               .supplier = supplier_of(type),
               .body = op_each_lane(type, with_mask(type, from->each_lane))};
  if (from->clang)
    row.clang_body = op_text("return %s;", with_mask(type, from->clang));
  if (type_holds_floats(type))
    row.float_modes = FLOAT_CONTRACT;
  op_add_row(rows, type, row);
}

static void add_makers(GArray *rows, Type type) {
  const TypeInfo *info = &type_info[type];
  op_add_row(rows, type,
             (OpRow){"splat", "T:E", .evaluate = op_same_lane, .cuda = "splat_$T",
                     .supplier = supplier_of(type), .body = op_each_lane(type, "a"),
                     .clang_body = "return a;"});
  if (info->lanes > OP_MAX_OPERANDS)
    return;
  const char *body = op_text("return $T{%.*s};", 3 * (int)info->lanes - 2, "a, b, c, d");
  OpRow make = {"make",
                op_text("T:%.*s", (int)info->lanes, "EEEE"),
                .evaluate_whole = op_make,
                .cuda = "make_$T",
                .body = body,
                .clang_body = body};
  if (is_clangs(type))
    make.supplier = SUPPLIER_CLANG;
  op_add_row(rows, type, make);
}

static void add_lane_access(GArray *rows, Type type) {
  unsigned lanes = type_info[type].lanes;
  g_autoptr(GString) chain = g_string_new(NULL);
  for (unsigned i = 0; i < lanes; i++) {
    const char *member = op_lane_name(type, i);
    op_add_row(rows, type,
               (OpRow){op_text("lane%u", i), "E:T", .evaluate_whole = op_pick_lane,
                       .variant = (int)i, .cuda = op_text("$0.%s", member),
                       .binding = BIND_MEMBER});
    if (i + 1 < lanes)
      g_string_append_printf(chain, "b %% %u == %u ? a.%s : ", lanes, i, member);
    else
      g_string_append_printf(chain, "a.%s", member);
  }
  op_add_row(rows, type,
             (OpRow){"lane_at", "E:TI", .evaluate_whole = lane_at, .cuda = "lane_at",
                     .supplier = supplier_of(type), .body = op_text("return %s;", chain->str),
                     .clang_body = op_text("return a[b %% %u];", lanes)});
  const char *member = op_lane_name(type, lanes / 2);
  const char *body = op_text("a.%s = b;\n  return a;", member);
  op_add_row(rows, type,
             (OpRow){"with_lane", "T:TE", .evaluate_whole = with_lane, .variant = (int)lanes / 2,
                     .cuda = op_text("with_%s", member), .supplier = supplier_of(type),
                     .body = body, .clang_body = body});
}

static unsigned reversed(unsigned lane, unsigned lanes) { return lanes - 1 - lane; }
static unsigned zipped(unsigned lane, unsigned lanes) { return lane % 2 * lanes + lane / 2; }
static unsigned slid(unsigned lane, G_GNUC_UNUSED unsigned lanes) { return lane + 1; }

static void add_shuffle(GArray *rows, Type type, const char *name, const char *signature,
                        unsigned (*source)(unsigned lane, unsigned lanes)) {
  unsigned lanes = type_info[type].lanes, nibbles = 0;
  g_autoptr(GString) list = g_string_new(g_str_equal(signature, "T:T") ? "a, a" : "a, b");
  for (unsigned i = 0; i < lanes; i++) {
    nibbles |= source(i, lanes) << 4 * i;
    g_string_append_printf(list, ", %u", source(i, lanes));
  }
  op_add_row(rows, type,
             (OpRow){name, signature, .evaluate_whole = op_shuffle, .variant = (int)nibbles,
                     .cuda = name, .supplier = supplier_of(type),
                     .body = op_shuffled(type, (int)nibbles),
                     .clang_body = op_text("return __builtin_shufflevector(%s);", list->str)});
}

// Not from floats, which may not fit.
static void add_conversions(GArray *rows, Type from) {
  for (Type to = TYPE_FIRST_RICH; to < TYPE_COUNT && !type_holds_floats(from); to++) {
    if (to == from || type_info[to].kind != type_info[from].kind ||
        type_info[to].lanes != type_info[from].lanes)
      continue;
    const char *name = op_text("to_%s", type_info[to].name);
    op_add_row(
        rows, from,
        (OpRow){name, "O:T", .other = to, .evaluate = converted, .cuda = name,
                .supplier = supplier_of(to), .body = op_each_lane(to, "a#"),
                .clang_body = op_text("return __builtin_convertvector(a, %s);", type_info[to].c)});
  }
}

// An odd number of lanes leaves padding, so each goes by itself.
static void add_lanewise_carrier_rows(GArray *rows, Type type) {
  const char *carrier = type_info[type_carrier(type)].c;
  Type lane = type_lane(type);
  g_autoptr(GString) joined = g_string_new(NULL), parts = g_string_new(NULL);
  for (unsigned i = 0; i < type_info[type].lanes; i++) {
    g_string_append_printf(joined, " | (%s)(%s)a.%s << %u", carrier,
                           type_info[type_unsigned(lane)].c, op_lane_name(type, i),
                           i * type_bits(lane));
    g_string_append_printf(parts, ", (%s)(a >> %u)", type_info[lane].c, i * type_bits(lane));
  }
  OpRow to = {.cuda = "bits_of", .supplier = supplier_of(type)}, from = to;
  to.body = to.clang_body = op_text("return %s;", joined->str + strlen(" | "));
  from.cuda = op_text("bits_as_%s", type_info[type].name);
  from.body = from.clang_body =
      op_text("return %s{%s};", type_info[type].c, parts->str + strlen(", "));
  op_add_carrier_rows(rows, type, to, from);
}

void op_add_vector_rows(GArray *rows) {
  for (Type type = TYPE_FIRST_RICH; type < TYPE_COUNT; type++) {
    if (type_info[type].kind != KIND_CUDA_VECTOR && !is_clangs(type))
      continue;
    for (size_t i = 0; i < G_N_ELEMENTS(lane_rows); i++)
      add_lane_row(rows, type, &lane_rows[i]);
    add_makers(rows, type);
    add_lane_access(rows, type);
    add_shuffle(rows, type, "slide", "T:TT", slid);
    if (is_clangs(type)) {
      add_shuffle(rows, type, "reverse", "T:T", reversed);
      add_shuffle(rows, type, "zip", "T:TT", zipped);
    }
    add_conversions(rows, type);
    if (type_info[type].lanes % 2)
      add_lanewise_carrier_rows(rows, type);
    else
      op_add_copying_rows(rows, type, supplier_of(type));
  }
}
