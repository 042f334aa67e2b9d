// The table of types, and values as numbers and as text.
#include "generators/lang/type.h"
#include <inttypes.h>
#include <math.h>

// clang-format off
#define VECTOR(name, whose, letter, bits, lanes) \
  {name, name, NULL, (bits) * (lanes), false, KIND_##whose##_VECTOR, TYPE_##letter##bits, lanes}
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
    [TYPE_I128] = {"i128", "__int128", NULL, 128, true, KIND_INT128},
    [TYPE_U128] = {"u128", "unsigned __int128", NULL, 128, false, KIND_INT128},
    [TYPE_F16] = {"f16", "__half", NULL, 16, false, KIND_SMALL_FLOAT, TYPE_VOID, 0, "cuda_fp16.h"},
    [TYPE_F16X2] = {"f16x2", "__half2", NULL, 32, false, KIND_SMALL_FLOAT, TYPE_F16, 2, "cuda_fp16.h"},
    [TYPE_BF16] = {"bf16", "__nv_bfloat16", NULL, 16, false, KIND_SMALL_FLOAT, TYPE_VOID, 0, "cuda_bf16.h"},
    [TYPE_BF16X2] = {"bf16x2", "__nv_bfloat162", NULL, 32, false, KIND_SMALL_FLOAT, TYPE_BF16, 2, "cuda_bf16.h"},
    [TYPE_E4M3] = {"e4m3", "__nv_fp8_e4m3", NULL, 8, false, KIND_SMALL_FLOAT, TYPE_VOID, 0, "cuda_fp8.h"},
    [TYPE_E5M2] = {"e5m2", "__nv_fp8_e5m2", NULL, 8, false, KIND_SMALL_FLOAT, TYPE_VOID, 0, "cuda_fp8.h"},
    [TYPE_CHAR3] = VECTOR("char3", CUDA, I, 8, 3),
    [TYPE_UCHAR4] = VECTOR("uchar4", CUDA, U, 8, 4),
    [TYPE_SHORT4] = VECTOR("short4", CUDA, I, 16, 4),
    [TYPE_USHORT3] = VECTOR("ushort3", CUDA, U, 16, 3),
    [TYPE_UINT3] = VECTOR("uint3", CUDA, U, 32, 3),
    [TYPE_FLOAT2] = VECTOR("float2", CUDA, F, 32, 2),
    [TYPE_U8X2] = VECTOR("u8x2", CLANG, U, 8, 2),
    [TYPE_I16X2] = VECTOR("i16x2", CLANG, I, 16, 2),
    [TYPE_U16X2] = VECTOR("u16x2", CLANG, U, 16, 2),
    [TYPE_F32X2] = VECTOR("f32x2", CLANG, F, 32, 2),
    [TYPE_I8X3] = VECTOR("i8x3", CLANG, I, 8, 3),
    [TYPE_U16X3] = VECTOR("u16x3", CLANG, U, 16, 3),
    [TYPE_U32X3] = VECTOR("u32x3", CLANG, U, 32, 3),
    [TYPE_I8X4] = VECTOR("i8x4", CLANG, I, 8, 4),
    [TYPE_U8X4] = VECTOR("u8x4", CLANG, U, 8, 4),
    [TYPE_I32X4] = VECTOR("i32x4", CLANG, I, 32, 4),
    [TYPE_U8X5] = VECTOR("u8x5", CLANG, U, 8, 5),
    [TYPE_I16X5] = VECTOR("i16x5", CLANG, I, 16, 5),
};
// clang-format on

Type type_lane(Type type) {
  if (type_info[type].lanes)
    return type_info[type].lane;
  return type;
}

bool type_holds_floats(Type type) {
  return type_is_float(type_lane(type)) || type_info[type].kind == KIND_SMALL_FLOAT;
}

Type type_carrier(Type rich) {
  if (rich == TYPE_U128)
    return TYPE_U64;
  if (type_is_wide(rich))
    return TYPE_U128;
  Type carrier = TYPE_U8;
  while (type_bits(carrier) < type_bits(rich))
    carrier += 2;
  return carrier;
}

// A thread that has computed nothing has 0 for an address.
Wide type_all_bits(Type type, Value value) {
  if (!type_is_wide(type) || !value)
    return value;
  return *(const Wide *)(uintptr_t)value; // NOLINT(performance-no-int-to-ptr)
}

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
