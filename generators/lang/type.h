// The scalar types of the test language, and how their values are held.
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
  TYPE_COUNT
} Type;

// Sets of types.
#define TYPES(name) (1u << TYPE_##name)
#define TYPES_NARROW (TYPES(I8) | TYPES(U8) | TYPES(I16) | TYPES(U16))
#define TYPES_32 (TYPES(I32) | TYPES(U32))
#define TYPES_64 (TYPES(I64) | TYPES(U64))
#define TYPES_SIGNED (TYPES(I32) | TYPES(I64))
#define TYPES_UNSIGNED (TYPES(U32) | TYPES(U64))
#define TYPES_INT (TYPES_32 | TYPES_64)
#define TYPES_FLOAT (TYPES(F32) | TYPES(F64))
#define TYPES_NUMBER (TYPES_INT | TYPES_FLOAT)

// An integer, sign- or zero-extended by its type, or the bits of a float.
typedef uint64_t Value;

typedef struct {
  const char *name;   // "u32"
  const char *c;      // "unsigned"
  const char *vector; // The stem of CUDA's vector types: "uint"
  unsigned bits;
  bool is_signed; // False for floats.
} TypeInfo;

extern const TypeInfo type_info[TYPE_COUNT];

static inline bool type_in(Type type, unsigned set) { return set >> type & 1; }
static inline bool type_is_float(Type type) { return type_in(type, TYPES_FLOAT); }
static inline bool type_is_integer(Type type) { return type_in(type, TYPES_NARROW | TYPES_INT); }
static inline unsigned type_bits(Type type) { return type_info[type].bits; }
static inline unsigned type_bytes(Type type) { return type_bits(type) / 8; }
static inline Type type_unsigned(Type type) { return type | 1; }
static inline Type type_signed(Type type) { return type & ~1u; }

static inline bool type_is_signed(Type type) { return type_info[type].is_signed; }
// Arithmetic is not done in bool or the narrow types: `wider` stands in for those.
static inline Type type_promoted(Type type, Type wider) {
  if (type_in(type, TYPES_NUMBER))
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
  return type_extend(value, type_bits(type), type_is_signed(type));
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
