// The video instructions as inline PTX. Today's GPUs lack them, so ptxas builds them from others.
// The evaluators follow the PTX ISA's descriptions.
#include "generators/lang/op_ptx.h"

static int64_t part(const OpCall *x, Operand operand, unsigned at, unsigned bits) {
  return (int64_t)type_extend(operand.u >> at, bits, op_is_signed(x));
}

// Bytes 0 and 2 of the result are means of a's and b's in reverse order. The others are c's.
static Value mean_of_reversed(OpCall *x) {
  Value result = x->c.u & 0xff00ff00;
  for (unsigned at = 0; at < 32; at += 16) {
    int64_t sum = part(x, x->a, 24 - at, 8) + part(x, x->b, at, 8);
    result |= (Value)((sum + (sum >= 0)) >> 1 & 255) << at;
  }
  return result;
}

static Value count_less(OpCall *x) {
  Value count = x->c.u;
  for (unsigned at = 0; at < 32; at += 8)
    count += part(x, x->a, at, 8) < part(x, x->b, at, 8);
  return count;
}

// The lower half of the result is a.h1 - b.h0, and the upper half a.h0 - b.h1.
static Value crossed_differences(OpCall *x) {
  Type half = op_is_signed(x) ? TYPE_I16 : TYPE_U16;
  Value result = 0;
  for (unsigned at = 0; at < 32; at += 16) {
    int64_t difference = part(x, x->a, 16 - at, 16) - part(x, x->b, at, 16);
    result |= (Value)(op_clamp(difference, half) & 0xffff) << at;
  }
  return result;
}

OP_EVALUATOR(video_add, op_clamp(x->a.s + x->b.s, x->type))
OP_EVALUATOR(video_sub, op_clamp(x->a.s - x->b.s, x->type))
OP_EVALUATOR(video_distance, ABS(part(x, x->a, 8, 8) - part(x, x->b, 16, 16)) + x->c.s)
OP_EVALUATOR(video_max, MAX(part(x, x->a, 0, 16), part(x, x->b, 24, 8)) + x->c.s)
OP_EVALUATOR(video_right, (part(x, x->a, 16, 16) >> MIN(x->b.u, 32)) + x->c.s)
OP_EVALUATOR(video_mad, part(x, x->a, 0, 16) * part(x, x->b, 8, 8) + x->c.s + 1)

// clang-format off
#define VIDEO(id, sig, evaluator, text, body) \
  PTX_IN(GROUP_EMULATED, id, sig, TYPES_32, evaluator, text, body, false)
// Byte and half number n of a word.
#define BYTE(word, n) "(int)(($T)((unsigned)" word " << (24 - 8 * " n ")) >> 24)"
#define HALF(word, n) "(int)(($T)((unsigned)" word " << (16 - 16 * " n ")) >> 16)"
#define MEAN(m, n) "({ int s = " BYTE("a", m) " + " BYTE("b", n) "; (s / 2 + s % 2) & 255u; })"
#define DIFFERENCE(m, n) "({ int v = " HALF("a", m) " - " HALF("b", n) ", lo = ($T)-1 < 0 ? -32768 : 0; (" CLAMPED("v", "lo", "lo + 65535") ") & 65535u; })"

const OpRow op_ptx_video_rows[] = {
  // Not for u32, where every build wraps around instead.
  PTX_IN(GROUP_EMULATED, "vadd_sat", "T:TT", TYPES(I32), video_add, "vadd.s32.s32.s32.sat" TWO, SATURATED("(long long)a + b"), false),
  VIDEO("vsub_sat", "T:TT", video_sub, "vsub.$P.$P.$P.sat" TWO, SATURATED("(long long)a - b") "@a < b ? 0 : a - b"),
  VIDEO("vabsdiff_add", "T:TTT", video_distance, "vabsdiff.$P.$P.$P.add %0, %1.b1, %2.h1, %3;",
        "({ int x = ($T)((unsigned)a << 16) >> 24, y = b >> 16; (unsigned)(x < y ? y - x : x - y) + c; })"),
  VIDEO("vmax_add", "T:TTT", video_max, "vmax.$P.$P.$P.add %0, %1.h0, %2.b3, %3;",
        "({ int x = ($T)((unsigned)a << 16) >> 16, y = b >> 24; (unsigned)(x < y ? y : x) + c; })"),
  VIDEO("vshr_add", "T:TnT", video_right, "vshr.$P.$P.u32.clamp.add %0, %1.h1, %2, %3;", "(unsigned)(" HALF("a", "1") " >> (b < 31 ? b : 31)) + c"),
  VIDEO("vmad", "T:TTT", video_mad, "vmad.$P.$P.$P.po %0, %1.h0, %2.b1, %3;", "1u + c + " HALF("a", "0") " * " BYTE("b", "1")),
  VIDEO("vavrg4", "T:TTT", mean_of_reversed, "vavrg4.$P.$P.$P %0.b20, %1.b0123, %2.b7654, %3;",
        "c & 0xff00ff00 | " MEAN("1", "2") " << 16 | " MEAN("3", "0")),
  VIDEO("vset4_add", "T:TTT", count_less, "vset4.$P.$P.lt.add" THREE,
        "({ unsigned n = c; for (int i = 0; i < 4; i++) n += " BYTE("b", "i") " > " BYTE("a", "i") "; n; })"),
  VIDEO("vsub2_sat", "T:TT", crossed_differences, "vsub2.$P.$P.$P.sat %0, %1.h01, %2.h32, %1;",
        DIFFERENCE("0", "1") " << 16 | " DIFFERENCE("1", "0")),
  {0},
};
// clang-format on
