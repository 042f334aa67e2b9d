// 128-bit integers, as operations on their 64-bit halves: a:b and c:d, high halves first.
// T is the type of the high half, and so gives the signedness.
#include "generators/lang/op.h"

static Wide first(const OpCall *x) { return (Wide)x->a.u << 64 | x->b.u; }
static Wide second(const OpCall *x) { return (Wide)x->c.u << 64 | x->d.u; }
static Wide widened(const OpCall *x, Operand operand) { return (Wide)op_integer(x, operand); }

static Wide shifted_right(const OpCall *x) {
  unsigned count = x->c.u & 127;
  if (op_is_signed(x))
    return (Wide)((__int128)first(x) >> count);
  return first(x) >> count;
}

static bool is_less(const OpCall *x) {
  if (x->a.u == x->c.u)
    return x->b.u < x->d.u;
  return op_integer(x, x->a) < op_integer(x, x->c);
}

// The variant is the lowest of the 64 bits that the operation returns.
#define WINDOW(name, expression) OP_EVALUATOR(name, (expression) >> x->variant)
WINDOW(wide_sum, first(x) + second(x))
WINDOW(wide_difference, first(x) - second(x))
WINDOW(wide_product, first(x) * second(x))
WINDOW(wide_negative, -first(x))
WINDOW(wide_mad, widened(x, x->a) * widened(x, x->b) + widened(x, x->c))
WINDOW(wide_left, first(x) << (x->c.u & 127))
WINDOW(wide_right, shifted_right(x))
WINDOW(wide_least, is_less(x) ? first(x) : second(x))
OP_EVALUATOR(wide_less, is_less(x))

// clang-format off
#define U "(unsigned __int128)"
#define X "(" U "a << 64 | b)"
#define Y "(" U "c << 64 | d)"
#define WIDE(id, sig, set, evaluator, at, body) \
  {"wide_" id, sig, set, GROUP_WIDE, evaluator, "wide_" id, "(" body ") >> " #at, .variant = (at), \
   .nvidia = "return (" body ") >> " #at ";"}
#define BY_SIGN(id, sig, evaluator, at, body) \
  WIDE(id, sig, TYPES(I64), evaluator, at, body("(__int128)")), WIDE(id, sig, TYPES(U64), evaluator, at, body(""))
#define RIGHT(cast) cast X " >> (c & 127)"
#define LESS(cast) cast X " < " cast Y
#define LEAST(cast) LESS(cast) " ? " X " : " Y

const OpRow op_wide_rows[] = {
  WIDE("add", "T:TLTL", TYPES(U64), wide_sum, 64, X " + " Y),
  WIDE("add_middle", "T:TLTL", TYPES(U64), wide_sum, 33, X " + " Y),
  WIDE("sub", "T:TLTL", TYPES(U64), wide_difference, 64, X " - " Y),
  WIDE("mul", "T:TLTL", TYPES(U64), wide_product, 64, X " * " Y),
  WIDE("neg", "T:TL", TYPES(U64), wide_negative, 48, "-" X),
  WIDE("mad", "T:TTT", TYPES_64, wide_mad, 64, U "a * b + c"),
  WIDE("mad_middle", "T:TTT", TYPES_64, wide_mad, 32, U "a * b + c"),
  WIDE("shl", "T:TLn", TYPES(U64), wide_left, 64, X " << (c & 127)"),
  BY_SIGN("shr", "T:TLn", wide_right, 0, RIGHT),
  BY_SIGN("min", "T:TLTL", wide_least, 32, LEAST),
  BY_SIGN("lt", "I:TLTL", wide_less, 0, LESS),
  {0},
};
// clang-format on
