// CUDA's SIMD intrinsics, which treat a word as two or four lanes, and the DPX ones.
// Lanes and DPX operands have at most 32 bits, so the evaluators' 64 never overflow.
#include "generators/lang/op.h"

static int64_t wrapped_sum(OpCall *x) {
  int64_t sum = x->a.s + x->b.s, wrapped = (int64_t)type_wrap(x->type, (Value)sum);
  // Before sm_90, the header spells this sum in signed C.
  op_hazard(x, x->type == TYPE_I32 && sum != wrapped, HAZARD_OVERFLOW);
  return wrapped;
}

static int64_t least(int64_t a, int64_t b) { return MIN(a, b); }
static int64_t most(int64_t a, int64_t b) { return MAX(a, b); }

OP_EVALUATOR(plus, x->a.s + x->b.s)
OP_EVALUATOR(minus, x->a.s - x->b.s)
OP_EVALUATOR(negative, -x->a.s)
OP_EVALUATOR(size, ABS(x->a.s))
OP_EVALUATOR(plus_saturated, op_clamp(x->a.s + x->b.s, x->type))
OP_EVALUATOR(minus_saturated, op_clamp(x->a.s - x->b.s, x->type))
OP_EVALUATOR(negative_saturated, op_clamp(-x->a.s, x->type))
OP_EVALUATOR(size_saturated, op_clamp(ABS(x->a.s), x->type))
OP_EVALUATOR(distance, ABS(x->a.s - x->b.s))
OP_EVALUATOR(mean_down, (x->a.s + x->b.s) >> 1)
OP_EVALUATOR(mean_outward, (x->a.s + x->b.s + (x->a.s + x->b.s >= 0)) >> 1)
OP_EVALUATOR(min2, least(x->a.s, x->b.s))
OP_EVALUATOR(max2, most(x->a.s, x->b.s))
OP_EVALUATOR(min3, least(least(x->a.s, x->b.s), x->c.s))
OP_EVALUATOR(max3, most(most(x->a.s, x->b.s), x->c.s))
OP_EVALUATOR(sum_min, least(wrapped_sum(x), x->c.s))
OP_EVALUATOR(sum_max, most(wrapped_sum(x), x->c.s))

// The extreme, which is the highest if there is a variant. It is marked with `c` unless it is `a`.
static Value marked_extreme(OpCall *x) {
  int64_t extreme = x->variant ? most(x->a.s, x->b.s) : least(x->a.s, x->b.s);
  if (extreme == x->a.s)
    return x->a.u;
  return x->b.u ^ x->c.u;
}

// clang-format off
#define RELATION(name, relation) \
  OP_EVALUATOR(name, x->a.s relation x->b.s) OP_EVALUATOR(name##_mask, -(x->a.s relation x->b.s))
RELATION(eq, ==) RELATION(ne, !=) RELATION(lt, <) RELATION(le, <=) RELATION(gt, >) RELATION(ge, >=)

#define RELU(name) OP_EVALUATOR(name##_relu, most((int64_t)name(x), 0))
RELU(min2) RELU(max2) RELU(min3) RELU(max3) RELU(sum_min) RELU(sum_max)

// In `body`, a and b are one lane each, as ints, and lo and hi are the lane's limits.
#define LANES(id, sig, evaluator, body, swaps, type, sums) \
  {id, sig, TYPES(U32), GROUP_PACKED, evaluator, "__" id, body, .commutes = (swaps), \
   .lane = (type), .sums_lanes = (sums)}
#define SIMD(id, sign, sig, evaluator, body, swaps) \
  LANES(id "2", sig, evaluator, body, swaps, TYPE_##sign##16, false), \
  LANES(id "4", sig, evaluator, body, swaps, TYPE_##sign##8, false)
#define SIGNED_AND_NOT(id, tail, evaluator, body, swaps) \
  SIMD(id "s" tail, I, "T:TT", evaluator, body, swaps), \
  SIMD(id "u" tail, U, "T:TT", evaluator, body, swaps)
#define EQUALITY(id, text) \
  SIMD("vcmp" #id, U, "T:TT", id##_mask, "a " text " b ? -1 : 0", true), \
  SIMD("vset" #id, U, "T:TT", id, "a " text " b", true)
#define ORDERING(id, text) \
  SIGNED_AND_NOT("vcmp" #id, "", id##_mask, "a " text " b ? -1 : 0", false), \
  SIGNED_AND_NOT("vset" #id, "", id, "a " text " b", false)
#define SATURATED(e) e " < lo ? lo : " e " > hi ? hi : " e
#define DISTANCE "a < b ? b - a : a - b"

#define DPX(id, sig, set, evaluator, text, body, type) \
  {id, sig, set, GROUP_FUSED, evaluator, text, body, .commutes = true, .lane = (type)}
#define DPX_PLAIN(id, evaluator, word, half) \
  DPX(id, "T:TTT", TYPES_32, evaluator, "__" id "_$P", word, TYPE_VOID), \
  DPX(id "_s16x2", "T:TTT", TYPES(U32), evaluator, "__" id "_s16x2", half("short"), TYPE_I16), \
  DPX(id "_u16x2", "T:TTT", TYPES(U32), evaluator, "__" id "_u16x2", half("unsigned short"), TYPE_U16)
#define DPX_RELU(id, sig, evaluator, word, half) \
  DPX(id "_relu", sig, TYPES(I32), evaluator##_relu, "__" id "_s32_relu", MAX_OF(word, "0"), TYPE_VOID), \
  DPX(id "_s16x2_relu", sig, TYPES(U32), evaluator##_relu, "__" id "_s16x2_relu", MAX_OF(half, "0"), TYPE_I16)
#define MIN_OF(p, q) "(" p " < " q " ? " p " : " q ")"
#define MAX_OF(p, q) "(" p " > " q " ? " p " : " q ")"
#define MIN3(type) MIN_OF(MIN_OF("a", "b"), "c")
#define MAX3(type) MAX_OF(MAX_OF("a", "b"), "c")
#define ADD_MIN(type) MIN_OF("(" type ")(a + b)", "c")
#define ADD_MAX(type) MAX_OF("(" type ")(a + b)", "c")
#define MARKED(id, relation, is_max) \
  {id, "T:TTT", TYPES_32, GROUP_FUSED, marked_extreme, id, "a " relation " b ? a : b ^ c", .variant = (is_max), \
   .nvidia = "bool p; $T v = __" id "_$P(a, b, &p); return p ? v : v ^ c;"}, \
  MARKED_PAIR(id "_s16x2", relation, is_max, TYPE_I16), MARKED_PAIR(id "_u16x2", relation, is_max, TYPE_U16)
#define MARKED_PAIR(id, relation, is_max, type) \
  {id, "T:TTT", TYPES(U32), GROUP_FUSED, marked_extreme, id, "a " relation " b ? a : b ^ c", .variant = (is_max), \
   .lane = (type), .nvidia = "bool hi, lo; $T v = __" id "(a, b, &hi, &lo); " \
                             "return v ^ (hi ? 0 : c & 0xffff0000) ^ (lo ? 0 : c & 0xffff);"}

const OpRow op_packed_rows[] = {
  SIMD("vadd", U, "T:TT", plus, "a + b", true),
  SIMD("vsub", U, "T:TT", minus, "a - b", false),
  SIMD("vneg", I, "T:T", negative, "-a", false),
  SIMD("vabs", I, "T:T", size, "a < 0 ? -a : a", false),
  SIMD("vnegss", I, "T:T", negative_saturated, "a == lo ? hi : -a", false),
  SIMD("vabsss", I, "T:T", size_saturated, "a == lo ? hi : a < 0 ? -a : a", false),
  SIMD("vhaddu", U, "T:TT", mean_down, "(a + b) / 2", true),
  SIGNED_AND_NOT("vadd", "s", plus_saturated, SATURATED("a + b"), true),
  SIGNED_AND_NOT("vsub", "s", minus_saturated, SATURATED("a - b"), false),
  SIGNED_AND_NOT("vabsdiff", "", distance, DISTANCE, true),
  SIGNED_AND_NOT("vavg", "", mean_outward, "(a + b + (a + b < 0 ? -1 : 1)) / 2", true),
  SIGNED_AND_NOT("vmin", "", min2, "a < b ? a : b", true),
  SIGNED_AND_NOT("vmax", "", max2, "a > b ? a : b", true),
  LANES("vsads2", "T:TT", distance, DISTANCE, true, TYPE_I16, true),
  LANES("vsads4", "T:TT", distance, DISTANCE, true, TYPE_I8, true),
  LANES("vsadu2", "T:TT", distance, DISTANCE, true, TYPE_U16, true),
  LANES("vsadu4", "T:TT", distance, DISTANCE, true, TYPE_U8, true),
  EQUALITY(eq, "=="), EQUALITY(ne, "!="),
  ORDERING(lt, "<"), ORDERING(le, "<="), ORDERING(gt, ">"), ORDERING(ge, ">="),

  DPX_PLAIN("vimin3", min3, MIN3("$T"), MIN3),
  DPX_PLAIN("vimax3", max3, MAX3("$T"), MAX3),
  DPX_PLAIN("viaddmin", sum_min, ADD_MIN("$T"), ADD_MIN),
  DPX_PLAIN("viaddmax", sum_max, ADD_MAX("$T"), ADD_MAX),
  DPX_RELU("vimin", "T:TT", min2, MIN_OF("a", "b"), MIN_OF("a", "b")),
  DPX_RELU("vimax", "T:TT", max2, MAX_OF("a", "b"), MAX_OF("a", "b")),
  DPX_RELU("vimin3", "T:TTT", min3, MIN3("int"), MIN3("short")),
  DPX_RELU("vimax3", "T:TTT", max3, MAX3("int"), MAX3("short")),
  DPX_RELU("viaddmin", "T:TTT", sum_min, ADD_MIN("int"), ADD_MIN("short")),
  DPX_RELU("viaddmax", "T:TTT", sum_max, ADD_MAX("int"), ADD_MAX("short")),
  MARKED("vibmin", "<=", false), MARKED("vibmax", ">=", true),
  {0},
};
// clang-format on
