// Tells from the instructions that make a value which bits it can never have.
//
// It keeps an unsigned range for each value, and how far from zero it may be as a signed number. It
// looks only a few instructions back. An instruction that it does not know may give anything that
// fits its register.
#include "ptx/values.h"

enum { MOST_DEPTH = 5, MOST_FLOAT_STEPS = 100, MOST_THREADS = 1024 };

typedef struct {
  guint64 low, high;
} Range;

static guint64 all_ones(unsigned width) {
  if (width == 0 || width >= 64)
    return G_MAXUINT64;
  return ((guint64)1 << width) - 1;
}

static Range range_of(const PtxValues *values, PtxValue value, unsigned depth);

// Of an operation on two integers. `whole` is the range of its type.
static Range combine(const PtxInstruction *instruction, Range a, Range b, Range whole) {
  bool is_signed = *ptx_last_type(instruction) == 's';
  guint64 positive = whole.high >> is_signed;
  guint64 high;
  if (ptx_is_one_of(instruction, "and"))
    return (Range){0, MIN(a.high, b.high)};
  if (ptx_is_one_of(instruction, "selp"))
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
  if (ptx_is_one_of(instruction, "max") && is_signed && MIN(a.high, b.high) <= positive)
    return (Range){0, positive};
  if (ptx_is_one_of(instruction, "shr") && a.high <= positive && b.low < 64)
    return (Range){0, a.high >> b.low};
  if (ptx_is_one_of(instruction, "div rem") && a.high <= positive && b.high <= positive)
    return (Range){0, a.high};
  if (a.high > positive || b.high > positive)
    return whole;
  if (ptx_is_one_of(instruction, "min"))
    return (Range){MIN(a.low, b.low), MIN(a.high, b.high)};
  if (ptx_is_one_of(instruction, "max"))
    return (Range){MAX(a.low, b.low), MAX(a.high, b.high)};
  if (ptx_is_one_of(instruction, "add or xor") && g_uint64_checked_add(&high, a.high, b.high))
    return (Range){0, high};
  if (ptx_is_one_of(instruction, "mul") && g_uint64_checked_mul(&high, a.high, b.high))
    return (Range){0, high};
  if (ptx_is_one_of(instruction, "shl") && b.high < 64 && a.high <= G_MAXUINT64 >> b.high)
    return (Range){0, a.high << b.high};
  return whole;
}

static Range range_of_result(const PtxValues *values, PtxValue value, Range whole, unsigned depth) {
  const PtxInstruction *instruction = &value.statement->instruction;
  const char *type = ptx_last_type(instruction);
  Range of_type = {0, all_ones(ptx_type_bits(type))};
  if (ptx_is_one_of(instruction, "popc clz"))
    return (Range){0, 64};
  if (ptx_is_one_of(instruction, "ld") && *type != 's')
    return of_type;
  if (depth == MOST_DEPTH || ptx_type_is_float(type) || strchr(type, 'x') ||
      !ptx_is_one_of(instruction, "cvt and selp shr shl div rem min max add or xor mul"))
    return whole;
  Range a = range_of(values, ptx_value_read(values, value.statement, 0), depth + 1);
  a.high = MIN(a.high, of_type.high);
  if (ptx_is_one_of(instruction, "cvt")) {
    const char *to = instruction->modifiers[0];
    bool keeps_number = to && ptx_type_bits(to) >= ptx_type_bits(type) && !ptx_type_is_float(to);
    if (keeps_number && (*type == 'u' || a.high <= of_type.high / 2))
      return (Range){0, a.high};
    return whole;
  }
  Range b = range_of(values, ptx_value_read(values, value.statement, 1), depth + 1);
  Range range = combine(instruction, a, b, of_type);
  if (range.high >= of_type.high)
    return whole;
  return range;
}

static Range range_of(const PtxValues *values, PtxValue value, unsigned depth) {
  if (value.kind == PTX_VALUE_CONSTANT)
    return (Range){value.bits, value.bits};
  if (value.kind == PTX_VALUE_NAMED &&
      g_strv_contains((const char *[]){"%tid", "%ntid", "%laneid", NULL}, value.name->text))
    return (Range){0, MOST_THREADS};
  if (value.kind == PTX_VALUE_NAMED && g_str_has_suffix(value.name->text, "ctaid"))
    return (Range){0, G_MAXINT32};
  if (!value.reg)
    return (Range){0, G_MAXUINT64};
  Range whole = {0, all_ones(ptx_type_bits(value.reg->type))};
  if (value.kind != PTX_VALUE_RESULT)
    return whole;
  return range_of_result(values, value, whole, depth);
}

static guint64 magnitude(guint64 bits, unsigned width) {
  return MIN(bits, -bits & all_ones(width));
}

// The greatest that the value may have, as a signed number of this width.
static guint64 magnitude_of(const PtxValues *values, PtxValue value, unsigned width,
                            unsigned depth) {
  if (value.kind == PTX_VALUE_CONSTANT)
    return magnitude(value.bits, width);
  guint64 most = MIN(range_of(values, value, depth).high, all_ones(width) / 2 + 1);
  if (value.kind != PTX_VALUE_RESULT || depth == MOST_DEPTH)
    return most;
  const PtxInstruction *instruction = &value.statement->instruction;
  const char *type = ptx_last_type(instruction);
  if (ptx_type_is_float(type) || strchr(type, 'x'))
    return most;
  bool extends_sign = *type == 's' && ptx_is_one_of(instruction, "ld cvt");
  if (extends_sign && (*instruction->name == 'l' || *instruction->modifiers[0] == 's'))
    return MIN(most, all_ones(ptx_type_bits(type)) / 2 + 1);
  if (ptx_type_bits(type) != width || !ptx_is_one_of(instruction, "add sub selp min max"))
    return most;
  guint64 a = magnitude_of(values, ptx_value_read(values, value.statement, 0), width, depth + 1);
  guint64 b = magnitude_of(values, ptx_value_read(values, value.statement, 1), width, depth + 1);
  if (!ptx_is_one_of(instruction, "add sub"))
    return MIN(most, MAX(a, b));
  if (a >= most || b >= most)
    return most;
  return MIN(most, a + b);
}

bool ptx_value_may_be(const PtxValues *values, PtxValue value, guint64 bits) {
  Range range = range_of(values, value, 0);
  if (bits < range.low || bits > range.high)
    return false;
  if (!value.reg)
    return true;
  unsigned width = ptx_type_bits(value.reg->type);
  return magnitude(bits, width) <= magnitude_of(values, value, width, 0);
}

static bool may_be_nan(const PtxValues *values, PtxValue value, unsigned *steps) {
  if (value.kind == PTX_VALUE_CONSTANT || value.kind == PTX_VALUE_OTHER)
    return false;
  if (value.kind != PTX_VALUE_RESULT || ++*steps > MOST_FLOAT_STEPS)
    return true;
  const PtxInstruction *instruction = &value.statement->instruction;
  bool from_float = ptx_type_is_float(ptx_last_type(instruction));
  if (ptx_has_modifier(instruction, "sat") || (ptx_is_one_of(instruction, "cvt") && !from_float))
    return false;
  PtxValue a = ptx_value_read(values, value.statement, 0);
  PtxValue b = ptx_value_read(values, value.statement, 1);
  if (ptx_is_one_of(instruction, "selp"))
    return may_be_nan(values, a, steps) || may_be_nan(values, b, steps);
  if (ptx_is_one_of(instruction, "min max") && !ptx_has_modifier(instruction, "NaN"))
    return may_be_nan(values, a, steps) && may_be_nan(values, b, steps);
  if (ptx_is_one_of(instruction, "div") && b.kind == PTX_VALUE_CONSTANT)
    return may_be_nan(values, a, steps);
  if (!from_float || !ptx_is_one_of(instruction, "cvt add sub mul fma neg abs min max ex2 tanh"))
    return true;
  return may_be_nan(values, a, steps) || may_be_nan(values, b, steps) ||
         may_be_nan(values, ptx_value_read(values, value.statement, 2), steps);
}

bool ptx_value_may_be_nan(const PtxValues *values, PtxValue value) {
  return may_be_nan(values, value, &(unsigned){0});
}
