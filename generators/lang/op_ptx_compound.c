// Inline PTX with modes, tables, predicates or several instructions. The evaluators follow the PTX
// ISA's descriptions.
#include "generators/lang/op_ptx.h"

static Value by_table(OpCall *x) {
  Value result = 0;
  for (unsigned i = 0; i < 32; i++) {
    Value row = (x->a.u >> i & 1) << 2 | (x->b.u >> i & 1) << 1 | (x->c.u >> i & 1);
    result |= ((Value)x->variant >> row & 1) << i;
  }
  return result;
}

enum { F4E, B4E, RC8, ECL, ECR, RC16 };

static Value permute_by_mode(OpCall *x) {
  static const uint16_t sources[][4] = {
      [F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
      [RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
      [ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [RC16] = {0x1010, 0x3232, 0x1010, 0x3232}};
  return op_permute(x, sources[x->variant][x->c.u & 3]);
}

// The variant says whether counts are clamped to 32, or wrap.
static Value count_of(const OpCall *x, Operand count) {
  if (x->variant)
    return MIN(count.u, 32);
  return count.u & 31;
}

static Value low_bits(Value value, Value count, bool extend) {
  if (!count)
    return 0;
  return type_extend(value, (unsigned)count, extend);
}

static Value part(const OpCall *x, Operand operand, unsigned at, unsigned bits) {
  return low_bits(operand.u >> at, bits, op_is_signed(x));
}

static Value pack_saturated(OpCall *x) {
  Type to = (Type)x->variant;
  Value high = type_wrap(type_unsigned(to), (Value)op_clamp(x->a.s, to));
  Value low = type_wrap(type_unsigned(to), (Value)op_clamp(x->b.s, to));
  return (x->c.u << type_bits(to) | high) << type_bits(to) | low;
}

// The variant is the bits of a field, and negative if it has a sign.
static Value pack_small(OpCall *x) {
  int bits = ABS(x->variant);
  int64_t count = (int64_t)1 << bits, lowest = x->variant < 0 ? -count / 2 : 0;
  Value high = (Value)(CLAMP(x->a.s, lowest, lowest + count - 1) & (count - 1));
  Value low = (Value)(CLAMP(x->b.s, lowest, lowest + count - 1) & (count - 1));
  return (x->c.u << bits | high) << bits | low;
}

static Value mixed_dot(OpCall *x) {
  Value sum = x->c.u;
  for (unsigned at = 0; at < 32; at += 8)
    sum += low_bits(x->a.u >> at, 8, x->variant) * low_bits(x->b.u >> at, 8, !x->variant);
  return sum;
}

// The variant says whether the halves are the signed ones, or the bytes.
static Value mixed_dot_2(OpCall *x) {
  Value sum = x->c.u;
  for (unsigned i = 0; i < 2; i++)
    sum += low_bits(x->a.u >> 16 * i, 16, x->variant) * low_bits(x->b.u >> 8 * i, 8, !x->variant);
  return sum;
}

// Adds or subtracts two numbers of two words, a:c and b:d with the low words first, and then the
// low word of the result from or to its high word, with the last carry.
static Value long_chain(OpCall *x) {
  unsigned bits = type_bits(x->type);
  __int128 low = x->a.u + (__int128)x->variant * x->b.u;
  __int128 high = x->c.u + (__int128)x->variant * x->d.u + (low >> bits);
  return (Value)(high + x->variant * low + (high >> bits));
}

static Value multiply_chain(OpCall *x) {
  return (Value)(((unsigned __int128)x->a.u * x->b.u + x->c.u) >> type_bits(x->type)) + x->d.u;
}

static Value two_predicates(OpCall *x) {
  if (!x->c.u)
    return x->d.u;
  return op_is_below(x) ? x->a.u : x->b.u;
}

OP_EVALUATOR(carry, type_wrap(x->type, x->a.u + x->b.u) < x->a.u)
OP_EVALUATOR(borrow, -op_is_below(x))
OP_EVALUATOR(extend, low_bits(x->a.u, count_of(x, x->b), op_is_signed(x)))
OP_EVALUATOR(bit_mask, low_bits(UINT64_MAX, count_of(x, x->b), false) << count_of(x, x->a))
OP_EVALUATOR(high_24, part(x, x->a, 0, 24) * part(x, x->b, 0, 24) >> 16)
OP_EVALUATOR(mad_24, part(x, x->a, 0, 24) * part(x, x->b, 0, 24) + x->c.u)
OP_EVALUATOR(mad_high_24, high_24(x) + x->c.u)
OP_EVALUATOR(mad_high_24_sat, op_clamp((int32_t)high_24(x) + x->c.s, TYPE_I32))
OP_EVALUATOR(join_four, x->a.u | x->b.u << 16 | x->c.u << 32 | x->d.u << 48)
OP_EVALUATOR(third_quarter, x->a.u >> 32)
OP_EVALUATOR(turn_bytes, x->a.u >> 8 | x->a.u << 24)
OP_EVALUATOR(high_product_carry, (((x->a.u * x->b.u >> 32) + x->c.u) >> 32) + x->d.u)
OP_EVALUATOR(one_if_below, type_from_real(TYPE_F32, op_is_below(x)))
OP_EVALUATOR(either_predicate, op_is_below(x) != x->c.u ? x->a.u + x->d.u : x->b.u - x->d.u)
OP_EVALUATOR(upper_half, x->a.u >> type_bits(x->result))
OP_EVALUATOR(below_and, -(op_is_below(x) && x->c.u))
OP_EVALUATOR(not_below_or_not, -(!op_is_below(x) || !x->c.u))
OP_EVALUATOR(same_xor, -((x->a.u == x->b.u) != x->c.u))
OP_EVALUATOR(add_if, x->a.u ? x->b.u + x->c.u : x->b.u)
OP_EVALUATOR(xor_unless, x->a.u ? x->b.u : x->b.u ^ x->c.u)
OP_EVALUATOR(sub_or_neg, op_is_below(x) ? x->c.u - x->d.u : -x->c.u)

// clang-format off
#define PTX(...) PTX_IN(GROUP_COMPOUND, __VA_ARGS__)
#define TERM(table, bit, a, b, c) "(" #table " & " #bit " ? " a " & " b " & " c " : 0)"
#define LOP3(table) PTX("lop3_" #table, "T:TTT", TYPES(U32), by_table, "lop3.b32 %0, %1, %2, %3, " #table ";", \
  TERM(table, 1, "~a", "~b", "~c") " | " TERM(table, 2, "~a", "~b", "c") " | " TERM(table, 4, "~a", "b", "~c") " | " \
  TERM(table, 8, "~a", "b", "c") " | " TERM(table, 16, "a", "~b", "~c") " | " TERM(table, 32, "a", "~b", "c") " | " \
  TERM(table, 64, "a", "b", "~c") " | " TERM(table, 128, "a", "b", "c"), false, .variant = (table))
// `source` numbers the byte that goes to place i under selector s.
#define PRMT(id, mode, source) PTX("prmt_" id, "T:TTp", TYPES(U32), permute_by_mode, "prmt.b32." id THREE, \
  "({ unsigned r = 0; for (int s = c & 3, i = 0; i < 4; i++) r |= (((unsigned long long)b << 32 | a) >> 8 * (" \
  source ") & 255) << 8 * i; r; })", false, .variant = (mode))
#define MODE(id, clamps, a, b) \
  PTX("szext_" id, "T:Tn", TYPES_32, extend, "szext." id ".$P" TWO, \
      b " ? ($T)((unsigned)a << (32 - " b ")) >> (32 - " b ") : 0", false, .variant = (clamps), .needs.clang = 16), \
  PTX("bmsk_" id, "T:nn", TYPES(U32), bit_mask, "bmsk." id ".b32" TWO, "((1ull << " b ") - 1) << " a, false, \
      .variant = (clamps), .needs.clang = 16)
#define PACK(id, sig, type, tail, lo, hi, body) PTX("pack_" id, sig, TYPES(I32), pack_saturated, "cvt.pack.sat." id tail, \
  "({ unsigned x = " CLAMPED("a", lo, hi) ", y = " CLAMPED("b", lo, hi) "; " body "; })", false, .variant = (type), .needs.sm = 75)
#define PACK_16(id, type, lo, hi) PACK(id, "I:TT", type, ".s32" TWO, lo, hi, "x << 16 | (y & 65535)")
#define PACK_8(id, type, lo, hi) PACK(id, "I:TTI", type, ".s32.b32" THREE, lo, hi, "c << 16 | (x & 255) << 8 | (y & 255)")
#define PACK_SMALL(id, bits, lo, hi, n, mask) PTX("pack_" id, "I:TTI", TYPES(I32), pack_small, "cvt.pack.sat." id ".s32.b32" THREE, \
  "(c << " n " | (" CLAMPED("a", lo, hi) ") & " mask ") << " n " | (" CLAMPED("b", lo, hi) ") & " mask, false, .variant = (bits), .needs.sm = 75)
#define MIXED_DOT(id, types, first, second, signed_first) PTX("dp4a_" id, "T:TTT", TYPES(U32), mixed_dot, "dp4a." types THREE, \
  "({ for (int i = 0; i < 32; i += 8) c += (" first " char)(a >> i) * (" second " char)(b >> i); c; })", false, \
  .variant = (signed_first))
#define MIXED_DOT_2(id, types, first, second, signed_first) PTX("dp2a_" id, "T:TTT", TYPES(U32), mixed_dot_2, "dp2a.lo." types THREE, \
  "c + (" first " short)a * (" second " char)b + (" first " short)(a >> 16) * (" second " char)(b >> 8)", false, .variant = (signed_first))
#define MAD24(half, evaluator, shift) PTX("mad24_" half, "T:TTT", TYPES_32, evaluator, \
  WORDS("bfe.$P x, %1, 0, 24; bfe.$P y, %2, 0, 24; mad24." half ".$P %0, x, y, %3;"), \
  "((long long)(($T)((unsigned)a << 8) >> 8) * (($T)((unsigned)b << 8) >> 8) >> " shift ") + c", true)
#define WORDS(text) "{ .reg .$P x, y; " text " }"
#define GIVEN(operand, text) "{ .reg .pred p, q; .reg .$P x; setp.ne.u32 p, " operand ", 0; " text " }"

const OpRow op_ptx_compound_rows[] = {
  LOP3(0xea), LOP3(0xfe), LOP3(0x80), LOP3(0x78), LOP3(0xd2), LOP3(0x17), LOP3(0x2d), LOP3(0xb8),
  PRMT("f4e", F4E, "s + i"), PRMT("b4e", B4E, "(s - i) & 7"), PRMT("rc8", RC8, "s"),
  PRMT("ecl", ECL, "i > s ? i : s"), PRMT("ecr", ECR, "i < s ? i : s"), PRMT("rc16", RC16, "s % 2 * 2 + i % 2"),
  MODE("clamp", true, "(a < 32 ? a : 32)", "(b < 32 ? b : 32)"), MODE("wrap", false, "a % 32", "b % 32"),
  PACK_16("s16", TYPE_I16, "-32768", "32767"), PACK_16("u16", TYPE_U16, "0", "65535"),
  PACK_8("s8", TYPE_I8, "-128", "127"), PACK_8("u8", TYPE_U8, "0", "255"),
  PACK_SMALL("s4", -4, "-8", "7", "4", "15"), PACK_SMALL("u2", 2, "0", "3", "2", "3"),
  MIXED_DOT("su", "s32.u32", "signed", "unsigned", true), MIXED_DOT("us", "u32.s32", "unsigned", "signed", false),
  // The ISA defines it for operands that fit 24 bits.
  PTX("mul24_hi", "T:TT", TYPES_32, high_24, WORDS("bfe.$P x, %1, 0, 24; bfe.$P y, %2, 0, 24; mul24.hi.$P %0, x, y;"),
      "(long long)(($T)((unsigned)a << 8) >> 8) * (($T)((unsigned)b << 8) >> 8) >> 16", true),
  MAD24("lo", mad_24, "0"), MAD24("hi", mad_high_24, "16"),
  PTX("mad24_hi_sat", "T:TTT", TYPES(I32), mad_high_24_sat, WORDS("bfe.s32 x, %1, 0, 24; bfe.s32 y, %2, 0, 24; mad24.hi.sat.s32 %0, x, y, %3;"),
      "({ long long v = ((long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8) >> 16) + c; " SATURATED("v") "; })", true),
  MIXED_DOT_2("su", "s32.u32", "signed", "unsigned", true), MIXED_DOT_2("us", "u32.s32", "unsigned", "signed", false),
  PTX("upper", "S:T", TYPES(U32), upper_half, "{ .reg .b16 x; mov.b32 {x, %0}, %1; }", "a >> 16", false),
  PTX("upper", "I:T", TYPES(U64), upper_half, "{ .reg .b32 x; mov.b64 {x, %0}, %1; }", "a >> 32", false),
  PTX("join_four", "L:TTTT", TYPES(U16), join_four, "mov.b64 %0, {%1, %2, %3, %4};", "a + 65536 * (b + 65536 * (c + 65536ull * d))", false),
  PTX("quarter", "S:T", TYPES(U64), third_quarter, "{ .reg .b16 x, y, z; mov.b64 {x, y, %0, z}, %1; }", "a / 0x100000000", false),
  PTX("turn_bytes", "T:T", TYPES(U32), turn_bytes, "{ .reg .b8 w, x, y, z; mov.b32 {w, x, y, z}, %1; mov.b32 %0, {x, y, z, w}; }",
      "a / 256 + a % 256 * 0x1000000", false),

  PTX("carry", "T:TT", TYPES_UNSIGNED, carry, WORDS("add.cc.$P x, %1, %2; addc.$P %0, 0, 0;"), "a > ~b", true),
  PTX("borrow", "T:TT", TYPES_UNSIGNED, borrow, WORDS("sub.cc.$P x, %1, %2; subc.$P %0, 0, 0;"), "-($T)(a < b)", false),
  PTX("add_chain", "T:TTTT", TYPES_UNSIGNED, long_chain, WORDS("add.cc.$P x, %1, %2; addc.cc.$P y, %3, %4; addc.$P %0, y, x;"),
      "({ $T x = a + b, y = c + d + (x < a); y + x + (x < a ? y <= c : y < c); })", true, .variant = 1),
  PTX("sub_chain", "T:TTTT", TYPES_UNSIGNED, long_chain, WORDS("sub.cc.$P x, %1, %2; subc.cc.$P y, %3, %4; subc.$P %0, y, x;"),
      "c - d - (a < b) - (a - b) - (a < b ? c <= d : c < d)", false, .variant = -1),
  PTX("mad_chain", "T:TTTT", TYPES_UNSIGNED, multiply_chain, WORDS("mad.lo.cc.$P x, %1, %2, %3; madc.hi.$P %0, %1, %2, %4;"),
      "($T)((unsigned __int128)a * b >> $N) + d + (a * b + c < c)", true),
  PTX("mad_hi_carry", "T:TTTT", TYPES(U32), high_product_carry, WORDS("mad.hi.cc.u32 x, %1, %2, %3; addc.u32 %0, %4, 0;"),
      "d + ((unsigned)((unsigned long long)a * b >> 32) > ~c)", true),

  PTX("set_lt_and", "I:TTB", HALVES | TYPES_INT, below_and, GIVEN("%3", "set.lt.and.u32.$P %0, %1, %2, p;"), "-(a < b && c)", false),
  PTX("set_ge_or_not", "I:TTB", TYPES_INT, not_below_or_not, GIVEN("%3", "set.ge.or.u32.$P %0, %1, %2, !p;"), "-(a >= b || !c)", false),
  PTX("set_eq_xor", "I:TTB", TYPES_UNSIGNED, same_xor, GIVEN("%3", "set.eq.xor.u32.$P %0, %1, %2, p;"), "-((a == b) != c)", true),
  PTX("setp_both", "T:TTBT", HALVES | TYPES_INT, two_predicates,
      GIVEN("%3", "setp.lt.and.$P p|q, %1, %2, p; selp.$P x, %2, %4, q; selp.$P %0, %1, x, p;"), "c ? a < b ? a : b : d", false),
  PTX("setp_xor", "T:TTBT", TYPES_INT, either_predicate,
      GIVEN("%3", "setp.lt.xor.$P p|q, %1, %2, p; $?p add.$P x, %1, %4; $?q sub.$P x, %2, %4; mov.b$N %0, x;"),
      "(a < b) ^ c ? ($U)a + d : ($U)b - d", false),
  PTX("one_if_lt", "f:TT", HALVES | TYPES_INT, one_if_below, "set.lt.f32.$P" TWO, "b > a", false),
  PTX("add_if", "T:BTT", TYPES(U16) | TYPES_UNSIGNED, add_if, GIVEN("%1", "mov.$P x, %2; $?p add.$P x, x, %3; mov.$P %0, x;"),
      "a ? b + c : b", false),
  PTX("xor_unless", "T:BTT", TYPES(U16) | TYPES_UNSIGNED, xor_unless, GIVEN("%1", "mov.$P x, %2; $?!p xor.b$N x, x, %3; mov.$P %0, x;"),
      "a ? b : b ^ c", false),
  PTX("sub_or_neg", "T:TTTT", TYPES_INT, sub_or_neg,
      "{ .reg .pred p; .reg .b$N x; setp.lt.$P p, %1, %2; neg.s$N x, %3; $?p sub.$P x, %3, %4; mov.b$N %0, x; }",
      "a < b ? ($U)c - d : -($U)c", false),
  {0},
};
// clang-format on
