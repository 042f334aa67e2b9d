// The table of types, and values as numbers and as text.
#include "generators/lang/type.h"
#include <inttypes.h>
#include <math.h>

const TypeInfo type_info[TYPE_COUNT] = {
    [TYPE_VOID] = {"void", "void", NULL, 64, false},
    [TYPE_BOOL] = {"bool", "bool", NULL, 1, false},
    [TYPE_I8] = {"i8", "signed char", "char", 8, true},
    [TYPE_U8] = {"u8", "unsigned char", "uchar", 8, false},
    [TYPE_I16] = {"i16", "short", "short", 16, true},
    [TYPE_U16] = {"u16", "unsigned short", "ushort", 16, false},
    [TYPE_I32] = {"i32", "int", "int", 32, true},
    [TYPE_U32] = {"u32", "unsigned", "uint", 32, false},
    [TYPE_I64] = {"i64", "long long", "longlong", 64, true},
    [TYPE_U64] = {"u64", "unsigned long long", "ulonglong", 64, false},
    [TYPE_F32] = {"f32", "float", "float", 32, false},
    [TYPE_F64] = {"f64", "double", "double", 64, false},
};

typedef union {
  uint32_t bits32;
  uint64_t bits64;
  float f32;
  double f64;
} Pun;

double type_to_real(Type type, Value value) {
  if (type == TYPE_F32)
    return (Pun){.bits32 = (uint32_t)value}.f32;
  return (Pun){.bits64 = value}.f64;
}

Value type_from_real(Type type, double real) {
  if (type == TYPE_F32)
    return (Pun){.f32 = (float)real}.bits32;
  return (Pun){.f64 = real}.bits64;
}

Value type_from_int(Type type, int64_t number) {
  if (type_is_float(type))
    return type_from_real(type, (double)number);
  return type_wrap(type, (Value)number);
}

Type type_find(const char *name) {
  for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++)
    if (g_str_equal(type_info[type].name, name))
      return type;
  return TYPE_VOID;
}

char *type_show(Type type, Value value) {
  if (type_is_signed(type))
    return g_strdup_printf("%" PRId64, (int64_t)value);
  if (!type_is_float(type))
    return g_strdup_printf("%" PRIu64, value);
  double real = type_to_real(type, value);
  for (int digits = 6;; digits++) {
    char *text = g_strdup_printf("%.*g", digits, real);
    double read = type == TYPE_F32 ? strtof(text, NULL) : strtod(text, NULL);
    if (read == real || isnan(real))
      return text;
    g_free(text);
  }
}

char *type_literal(Type type, Value value) {
  if (type == TYPE_BOOL)
    return g_strdup(value ? "true" : "false");
  g_autofree char *text = type_show(type, value);
  if (type_is_float(type))
    return g_strconcat(text, strpbrk(text, ".e") ? "" : ".0", type == TYPE_F32 ? "f" : "", NULL);
  if (type_in(type, TYPES_NARROW))
    return g_strdup_printf("(%s)%s", type_info[type].c, text);
  const char *suffix = (const char *[]){"", "u", "ll", "ull"}[type - TYPE_I32];
  if (type_is_signed(type) && value == type_min(type))
    return g_strdup_printf("(-%" PRIu64 "%s - 1)", type_max(type), suffix);
  if (value >= 255 && (!type_is_signed(type) || (int64_t)value > 0))
    return g_strdup_printf("0x%" PRIx64 "%s", value, suffix);
  return g_strconcat(text, suffix, NULL);
}
