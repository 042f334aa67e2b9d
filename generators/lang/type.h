// The types of the test language, and how their values are held.
//
// After the scalars come the rich types: 128-bit integers, small floats and vectors. Variables,
// operations and functions can have them, but constants, arrays and objects cannot. Each has a
// carrier, an unsigned integer with room for its bits, and casts to and from that keep them.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Each signed integer type is followed by its unsigned twin.
typedef enum {
  TYPE_VOID,
  TYPE_BOOL,
  TYPE_I8,
  TYPE_U8,
  TYPE_I16,
  TYPE_U16,
  TYPE_I32,
  TYPE_U32,
  TYPE_I64,
  TYPE_U64,
  TYPE_F32,
  TYPE_F64,
  TYPE_I128,
  TYPE_U128,
  TYPE_F16,
  TYPE_F16X2,
  TYPE_BF16,
  TYPE_BF16X2,
  TYPE_E4M3,
  TYPE_E5M2,
  TYPE_CHAR3,
  TYPE_UCHAR4,
  TYPE_SHORT4,
  TYPE_USHORT3,
  TYPE_UINT3,
  TYPE_FLOAT2,
  TYPE_U8X2,
  TYPE_I16X2,
  TYPE_U16X2,
  TYPE_F32X2,
  TYPE_I8X3,
  TYPE_U16X3,
  TYPE_U32X3,
  TYPE_I8X4,
  TYPE_U8X4,
  TYPE_I32X4,
  TYPE_U8X5,
  TYPE_I16X5,
  TYPE_COUNT
} Type;
#define TYPE_FIRST_RICH TYPE_I128

typedef enum {
  KIND_SCALAR,
  KIND_INT128,
  KIND_SMALL_FLOAT, // Or a pair of them.
  KIND_CUDA_VECTOR,
  KIND_CLANG_VECTOR,
} TypeKind;

// Sets of scalar types. One that may hold rich types takes 64 bits.
#define TYPES(name) (1u << TYPE_##name)
#define TYPES_NARROW (TYPES(I8) | TYPES(U8) | TYPES(I16) | TYPES(U16))
#define TYPES_32 (TYPES(I32) | TYPES(U32))
#define TYPES_64 (TYPES(I64) | TYPES(U64))
#define TYPES_SIGNED (TYPES(I32) | TYPES(I64))
#define TYPES_UNSIGNED (TYPES(U32) | TYPES(U64))
#define TYPES_INT (TYPES_32 | TYPES_64)
#define TYPES_FLOAT (TYPES(F32) | TYPES(F64))
#define TYPES_NUMBER (TYPES_INT | TYPES_FLOAT)

// An integer, sign- or zero-extended by its type, or the bits of a float, or of a vector with
// lane 0 lowest. For a wide type, one of over 64 bits, it is the address of a Wide that holds
// those.
typedef uint64_t Value;
typedef unsigned __int128 Wide;

typedef struct {
  const char *name;   // "u32"
  const char *c;      // "unsigned"
  const char *vector; // The stem of CUDA's vector types: "uint"
  unsigned bits;
  bool is_signed; // False for floats and vectors.
  TypeKind kind;
  Type lane;
  unsigned lanes;     // 0 unless it is a vector or a pair.
  const char *header; // The one of CUDA's that declares it, if it needs one.
} TypeInfo;

extern const TypeInfo type_info[TYPE_COUNT];

static inline uint64_t type_bit(Type type) { return (uint64_t)1 << type; }
static inline bool type_in(Type type, uint64_t set) { return set >> type & 1; }
static inline bool type_is_float(Type type) { return type_in(type, TYPES_FLOAT); }
static inline bool type_is_integer(Type type) { return type_in(type, TYPES_NARROW | TYPES_INT); }
static inline unsigned type_bits(Type type) { return type_info[type].bits; }
static inline unsigned type_bytes(Type type) { return type_bits(type) / 8; }
static inline Type type_unsigned(Type type) { return type | 1; }
static inline Type type_signed(Type type) { return type & ~1u; }

static inline bool type_is_signed(Type type) { return type_info[type].is_signed; }
static inline bool type_is_rich(Type type) { return type >= TYPE_FIRST_RICH; }
static inline bool type_is_wide(Type type) { return type_bits(type) > 64; }
// The type of a vector's lanes, or else the type itself.
Type type_lane(Type type);
// Whether it is a float of any width, or a vector of them.
bool type_holds_floats(Type type);
// That of a wide type is u128, and that of u128 is u64, which gets its low half.
Type type_carrier(Type rich);
// The bits that a Value stands for.
Wide type_all_bits(Type type, Value value);

// Arithmetic is not done in bool or the narrow types: `wider` stands in for those.
static inline Type type_promoted(Type type, Type wider) {
  if (type_in(type, TYPES_NUMBER) || type_info[type].kind == KIND_INT128)
    return type;
  return wider;
}

// The low `bits` of a value, from 1 to 64, extended with their sign or with zeros.
static inline Value type_extend(Value value, unsigned bits, bool with_sign) {
  unsigned spare = 64 - bits;
  if (with_sign)
    return (Value)((int64_t)(value << spare) >> spare);
  return value << spare >> spare;
}

// Drops the bits that the type does not have.
static inline Value type_wrap(Type type, Value value) {
  return type_extend(value, MIN(type_bits(type), 64), type_is_signed(type));
}

// The limits of an integer type.
static inline Value type_max(Type type) {
  return UINT64_MAX >> (64 - type_bits(type) + type_is_signed(type));
}
static inline Value type_min(Type type) { return type_is_signed(type) ? ~type_max(type) : 0; }

// Between a float type's bits and the number. Rounds to nearest.
double type_to_real(Type type, Value value);
Value type_from_real(Type type, double real);
// `number` as a value of any type.
Value type_from_int(Type type, int64_t number);

// TYPE_VOID if there is none of that name.
Type type_find(const char *name);
// The value for people: decimal, or the shortest decimal that reads back as the same float.
char *type_show(Type type, Value value);
// The value as a C++ expression of exactly that type. Not for infinities and NaNs.
char *type_literal(Type type, Value value);
