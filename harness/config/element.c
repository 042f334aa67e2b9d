// Converts, prints and compares single values of the case file's types.
#include "harness/config/element.h"
#include "generators/lang/type.h"
#include "harness/base/error.h"
#include "harness/config/literal.h"
#include <inttypes.h>
#include <math.h>

static const ElementInfo types[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_BOOL] = {"bool", "b1", 1, .max = 1},
    [ELEMENT_I8] = {"i8", "i1", 1, .min = INT8_MIN, .max = INT8_MAX},
    [ELEMENT_U8] = {"u8", "u1", 1, .max = UINT8_MAX},
    [ELEMENT_I16] = {"i16", "i2", 2, .min = INT16_MIN, .max = INT16_MAX},
    [ELEMENT_U16] = {"u16", "u2", 2, .max = UINT16_MAX},
    [ELEMENT_I32] = {"i32", "i4", 4, .min = INT32_MIN, .max = INT32_MAX},
    [ELEMENT_U32] = {"u32", "u4", 4, .max = UINT32_MAX},
    [ELEMENT_I64] = {"i64", "i8", 8, .min = INT64_MIN, .max = INT64_MAX},
    [ELEMENT_U64] = {"u64", "u8", 8, .max = UINT64_MAX},
    [ELEMENT_F16] = {"f16", "f2", 2, .fraction_bits = 10},
    [ELEMENT_BF16] = {"bf16", "u2", 2, .fraction_bits = 7},
    [ELEMENT_F32] = {"f32", "f4", 4, .fraction_bits = 23},
    [ELEMENT_F64] = {"f64", "f8", 8, .fraction_bits = 52},
};

const ElementInfo *element_info(ElementType type) { return &types[type]; }
bool element_is_float(ElementType type) { return types[type].fraction_bits > 0; }

static guint64 top_bit(ElementType type) { return (guint64)1 << (types[type].size * 8 - 1); }
static guint64 all_bits(ElementType type) { return top_bit(type) * 2 - 1; }

// The low bytes of a guint64 come first, on the host as on the GPU.
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

guint64 element_load(ElementType type, const void *array, size_t index) {
  guint64 bits = 0;
  memcpy(&bits, (const char *)array + index * types[type].size, types[type].size);
  return bits;
}

void element_store(ElementType type, void *array, size_t index, guint64 bits) {
  memcpy((char *)array + index * types[type].size, &bits, types[type].size);
}

guint64 element_widen(ElementType type, guint64 bits) {
  return type_extend(bits, (unsigned)types[type].size * 8, types[type].min < 0);
}

// The exponent field of infinities and NaNs. Half of it, rounded down, is the bias.
static int top_exponent(ElementType type) {
  return (int)((top_bit(type) - 1) >> types[type].fraction_bits);
}

guint64 element_from_real(ElementType type, double value) {
  int fraction_bits = types[type].fraction_bits, bias = top_exponent(type) / 2;
  guint64 sign = signbit(value) ? top_bit(type) : 0;
  guint64 infinity = (guint64)top_exponent(type) << fraction_bits;
  if (isnan(value))
    return sign | infinity | (guint64)1 << (fraction_bits - 1);
  if (isinf(value))
    return sign | infinity;
  if (value == 0)
    return sign;
  int exponent = ilogb(value);
  exponent = MAX(exponent, 1 - bias);
  // The leading one adds one to the exponent field, and so does a carry from rounding.
  guint64 digits = (guint64)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  guint64 magnitude = ((guint64)(exponent + bias - 1) << fraction_bits) + digits;
  return sign | MIN(magnitude, infinity);
}

double element_to_real(ElementType type, guint64 bits) {
  int fraction_bits = types[type].fraction_bits, bias = top_exponent(type) / 2;
  guint64 one = (guint64)1 << fraction_bits, fraction = bits & (one - 1);
  int field = (int)((bits & ~top_bit(type)) >> fraction_bits);
  double magnitude = fraction ? NAN : INFINITY;
  if (field != top_exponent(type))
    magnitude =
        ldexp((double)(field ? one + fraction : fraction), MAX(field, 1) - bias - fraction_bits);
  return bits & top_bit(type) ? -magnitude : magnitude;
}

static bool parse_float(ElementType type, const char *text, guint64 *bits, GError **error) {
  double value = 0;
  if (!literal_real(text, type == ELEMENT_F32, &value, error))
    return false;
  *bits = element_from_real(type, value);
  if (isfinite(value) && isinf(element_to_real(type, *bits)))
    return wd_fail(error, WD_ERROR_INPUT, "%s is too large for %s; write inf if you mean it", text,
                   types[type].name);
  return true;
}

bool element_parse(ElementType type, const char *text, guint64 *bits, GError **error) {
  if (element_is_float(type))
    return parse_float(type, text, bits, error);
  if (type == ELEMENT_BOOL && g_ascii_strcasecmp(text, "true") == 0)
    text = "1";
  if (type == ELEMENT_BOOL && g_ascii_strcasecmp(text, "false") == 0)
    text = "0";
  bool pattern = types[type].min < 0 && g_ascii_strncasecmp(text, "0x", 2) == 0;
  if (!literal_integer(text, types[type].min, pattern ? all_bits(type) : types[type].max, bits,
                       error))
    return false;
  *bits &= all_bits(type);
  return true;
}

char *element_format(ElementType type, guint64 bits) {
  if (types[type].min < 0)
    return g_strdup_printf("%" PRId64, (gint64)element_widen(type, bits));
  if (!element_is_float(type))
    return g_strdup_printf("%" PRIu64, bits);
  double value = element_to_real(type, bits);
  // Starting with all the digits before the point keeps 100 from being printed as 1e+02.
  int digits = fabs(value) >= 1 && fabs(value) < 1e7 ? (int)log10(fabs(value)) + 1 : 1;
  for (;; digits++) {
    char *text = g_strdup_printf("%.*g", digits, value);
    guint64 again = 0;
    if (!isfinite(value) || digits == DBL_DECIMAL_DIG ||
        (parse_float(type, text, &again, NULL) && again == bits))
      return text;
    g_free(text);
  }
}

static guint64 ulps_apart(ElementType type, guint64 a, guint64 b) {
  guint64 x = a & ~top_bit(type), y = b & ~top_bit(type);
  return (a ^ b) & top_bit(type) ? x + y : MAX(x, y) - MIN(x, y);
}

bool element_close(ElementType type, guint64 a, guint64 b, const Tolerance *tolerance) {
  if (a == b || !element_is_float(type))
    return a == b;
  double x = element_to_real(type, a), y = element_to_real(type, b);
  if (!isfinite(x) || !isfinite(y))
    return isnan(x) && isnan(y);
  if (x == y)
    return !tolerance->signed_zeros;
  return fabs(x - y) <= fmax(tolerance->absolute, tolerance->relative * fmax(fabs(x), fabs(y))) ||
         ulps_apart(type, a, b) <= tolerance->ulps;
}
