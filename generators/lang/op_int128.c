// __int128 and its unsigned twin, with C's own operators.
#include "generators/lang/op_rich.h"
#include <math.h>

// Before this, clang calls a library function for a division, and the GPU has none. It still does
// for a conversion to or from a float (corpus/findings/int128-to-float-crash.yaml).
enum { DIVISION_CLANG = 19 };

#define LOWEST ((Wide)1 << 127)
#define A (x->operands[0])
#define B (x->operands[1])

static bool is_signed(const WholeCall *x) { return type_is_signed(x->op->type); }

static bool note(WholeCall *x, bool condition, unsigned hazard) {
  if (condition)
    x->hazards |= hazard;
  return condition;
}

static Wide sum(WholeCall *x) {
  note(x, is_signed(x) && (~(A ^ B) & (A ^ (A + B)) & LOWEST), HAZARD_OVERFLOW);
  return A + B;
}

static Wide difference(WholeCall *x) {
  note(x, is_signed(x) && ((A ^ B) & (A ^ (A - B)) & LOWEST), HAZARD_OVERFLOW);
  return A - B;
}

static Wide negative(WholeCall *x) {
  note(x, is_signed(x) && A == LOWEST, HAZARD_OVERFLOW);
  return -A;
}

static bool is_negative(const WholeCall *x, Wide value) { return is_signed(x) && value >= LOWEST; }

static Wide size_of(const WholeCall *x, Wide value) {
  return is_negative(x, value) ? -value : value;
}

// A signed product that is exactly the lowest value counts as an overflow too.
static Wide product(WholeCall *x) {
  note(x, is_signed(x) && B && size_of(x, A) > (LOWEST - 1) / size_of(x, B), HAZARD_OVERFLOW);
  return (A) * (B);
}

static Wide quotient(WholeCall *x) {
  if (note(x, !B, HAZARD_ZERO) || note(x, is_signed(x) && A == LOWEST && !~B, HAZARD_LOWEST))
    return A;
  Wide size = size_of(x, A) / size_of(x, B);
  return is_negative(x, A ^ B) ? -size : size;
}

static Wide rest(WholeCall *x) { return A - quotient(x) * B; }

static unsigned shift_count(WholeCall *x) {
  note(x, B > 127, HAZARD_COUNT);
  return (unsigned)B & 127;
}

static Wide shifted_left(WholeCall *x) {
  unsigned count = shift_count(x);
  note(x, is_signed(x) && A >= LOWEST >> count, HAZARD_OVERFLOW);
  return A << count;
}

static Wide shifted_right(WholeCall *x) {
  if (is_negative(x, A))
    return ~(~A >> shift_count(x));
  return A >> shift_count(x);
}

static Wide rank(const WholeCall *x, Wide value) { return is_signed(x) ? value ^ LOWEST : value; }

static Wide from_integer(WholeCall *x) {
  if (is_signed(x) && !type_is_wide(x->op->type))
    return (Wide)(int64_t)A;
  return A;
}

static Wide to_real(WholeCall *x) {
  if (x->op->result == TYPE_F32) // Not through double, which would round twice.
    return type_from_real(TYPE_F32, (float)(__int128)A);
  if (is_signed(x))
    return type_from_real(TYPE_F64, (double)(__int128)A);
  return type_from_real(TYPE_F64, (double)A);
}

static Wide from_real(WholeCall *x) {
  double real = type_to_real(x->op->type, (Value)A);
  bool fits = real >= 0 && real < 0x1p128;
  if (type_is_signed(x->op->result))
    fits = fabs(real) < 0x1p127;
  if (note(x, !fits, HAZARD_RANGE))
    return 0;
  return real < 0 ? -(Wide)-real : (Wide)real;
}

// clang-format off
#define EVALUATOR(name, expression) static Wide name(WholeCall *x) { return expression; }
EVALUATOR(both, A & B)
EVALUATOR(either, A | B)
EVALUATOR(only_one, A ^ B)
EVALUATOR(inverse, ~A)
EVALUATOR(equal, A == B)
EVALUATOR(unequal, A != B)
EVALUATOR(less, rank(x, A) < rank(x, B))
EVALUATOR(at_least, rank(x, A) >= rank(x, B))
EVALUATOR(joined, A << 64 | B)

#define OPERATOR(id, sig, evaluator, text, bind, ...) \
  {id, sig, .evaluate_whole = (evaluator), .cuda = (text), .binding = (bind), .commutes = __VA_ARGS__}
static const OpRow operators[] = {
  OPERATOR("add", "T:TT", sum, "$0 + $1", BIND_SUM, true),
  OPERATOR("sub", "T:TT", difference, "$0 - $1", BIND_SUM, false),
  OPERATOR("neg", "T:T", negative, "-$0", BIND_UNARY, false),
  OPERATOR("mul", "T:TT", product, "$0 * $1", BIND_PRODUCT, true),
  OPERATOR("div", "T:TT", quotient, "$0 / $1", BIND_PRODUCT, false, .needs.clang = DIVISION_CLANG),
  OPERATOR("rem", "T:TT", rest, "$0 % $1", BIND_PRODUCT, false, .needs.clang = DIVISION_CLANG),
  OPERATOR("shl", "T:Tn", shifted_left, "$0 << $1", BIND_SHIFT, false),
  OPERATOR("shr", "T:Tn", shifted_right, "$0 >> $1", BIND_SHIFT, false),
  OPERATOR("and", "T:TT", both, "$0 & $1", BIND_BITWISE, true),
  OPERATOR("or", "T:TT", either, "$0 | $1", BIND_BITWISE, true),
  OPERATOR("xor", "T:TT", only_one, "$0 ^ $1", BIND_BITWISE, true),
  OPERATOR("not", "T:T", inverse, "~$0", BIND_UNARY, false),
  OPERATOR("eq", "B:TT", equal, "$0 == $1", BIND_COMPARE, true),
  OPERATOR("ne", "B:TT", unequal, "$0 != $1", BIND_COMPARE, true),
  OPERATOR("lt", "B:TT", less, "$0 < $1", BIND_COMPARE, false),
  OPERATOR("ge", "B:TT", at_least, "$0 >= $1", BIND_COMPARE, false),
};
// clang-format on

static void add_cast(GArray *rows, Type from, Type to) {
  OpRow row = {op_text("to_%s", type_info[to].name),
               "O:T",
               .other = to,
               .evaluate_whole = from_integer,
               .cuda = op_text("(%s)$0", type_info[to].c),
               .binding = BIND_UNARY};
  // In a function, since NVIDIA's front end converts a literal wrongly
  // (corpus/findings/float-literal-to-int128.yaml).
  if (type_is_float(from)) {
    row.evaluate_whole = from_real;
    row.cuda = row.name;
    row.binding = BIND_CALL;
    row.supplier = SUPPLIER_NONE;
    row.body = "return a;";
  }
  if (type_is_float(to))
    row.evaluate_whole = to_real;
  if (type_is_float(from) || type_is_float(to))
    row.needs.clang = OP_NO_CLANG;
  op_add_row(rows, from, row);
}

void op_add_int128_rows(GArray *rows) {
  for (Type type = TYPE_I128; type <= TYPE_U128; type++) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
      op_add_row(rows, type, operators[i]);
    add_cast(rows, type, type ^ 1);
    for (Type scalar = TYPE_I32; scalar <= TYPE_F64; scalar++) {
      add_cast(rows, scalar, type);
      if (type != TYPE_U128 || scalar != TYPE_F32) // The highest values would round out of range.
        add_cast(rows, type, scalar);
    }
  }
  op_add_row(rows, TYPE_U128,
             (OpRow){"join", "T:LL", .evaluate_whole = joined, .cuda = "join128",
                     .supplier = SUPPLIER_NONE, .body = "return (unsigned __int128)a << 64 | b;"});
}
