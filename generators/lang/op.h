// The operation table, which feeds the generator, the interpreter, the printer and the reducer.
//
// A row is generic over one type, T. It stands for one Op per type that T may take, named like
// "min.i32". The rows are in the op_*.c files.
#pragma once

#include "generators/lang/type.h"

#define OP_MAX_OPERANDS 4

// Why a node has no single right answer.
enum {
  HAZARD_OVERFLOW = 1 << 0,  // Signed overflow.
  HAZARD_COUNT = 1 << 1,     // A shift count or bit position out of range.
  HAZARD_ZERO = 1 << 2,      // Division by zero.
  HAZARD_LOWEST = 1 << 3,    // The lowest integer, which has no negation.
  HAZARD_RANGE = 1 << 4,     // A float that does not fit the integer type.
  HAZARD_NAN = 1 << 5,       // The sign or payload of a NaN would show.
  HAZARD_NAN_BITS = 1 << 6,  // Bits that would make a NaN, perhaps a signalling one.
  HAZARD_ZERO_SIGN = 1 << 7, // A choice between 0 and -0.
  HAZARD_HALF = 1 << 8,      // A 16-bit float that is a NaN.
  HAZARD_BOUNDS = 1 << 9,
  HAZARD_UNSET = 1 << 10, // A read of what has not been written.
  HAZARD_RACE = 1 << 11,
  HAZARD_RUNAWAY = 1 << 12, // Too many steps or printed lines.
  HAZARD_ABSENT = 1 << 13,  // A barrier, a mask or a shuffle counts on a thread that is not there.
  HAZARD_TRAP = 1 << 14,
  // A NODE_READ or a NODE_SET of a place that is inactive, unset, ended or read-only.
  HAZARD_PLACE = 1 << 15,
  HAZARD_MISUSE = 1 << 16, // An intrinsic, in a way that its row does not allow.
};
#define HAZARDS_REPAIRABLE ((2u * HAZARD_BOUNDS - 1) | HAZARD_PLACE)

// Kinds of operation. A kernel draws on a random subset of them.
typedef enum {
  GROUP_ADD,
  GROUP_MULTIPLY,
  GROUP_DIVIDE,
  GROUP_BITWISE,
  GROUP_SHIFT,
  GROUP_COMPARE,
  GROUP_SELECT,
  GROUP_ORDER,
  GROUP_BITS,
  GROUP_CAST,
  GROUP_FLOAT,
  GROUP_REMAINDER,
  GROUP_PACKED,
  GROUP_FUSED,
  GROUP_PTX,
  GROUP_COMPOUND, // Inline PTX with modes, predicates or several instructions.
  GROUP_ROUNDED,  // Floats with a named rounding mode.
  GROUP_HALF,     // f16 and bf16.
  GROUP_WIDE,     // 128-bit integers.
  GROUP_EMULATED, // Instructions that today's GPUs lack, and so are slow to compile.
  GROUP_RICH,     // All that take or give a rich type. It stays last.
  GROUP_COUNT
} OpGroup;

// How tightly a spelling binds, tightest first.
typedef enum {
  BIND_CALL,
  BIND_MEMBER,
  BIND_UNARY,
  BIND_PRODUCT,
  BIND_SUM,
  BIND_SHIFT,
  BIND_COMPARE,
  BIND_BITWISE,
  BIND_LOGIC,
  BIND_CHOICE,
} OpBinding;

typedef union {
  Value u;
  int64_t s;
} Operand;

// One thread's use of an operation. The evaluator adds to `hazards` where the precondition fails,
// and still returns something. Its result is wrapped to the result type afterwards.
typedef struct {
  Type type, result; // `type` is T, or the type of a packed lane.
  Operand a, b, c, d;
  int variant;
  unsigned hazards;
} OpCall;

#define OP_EVALUATOR(name, expression)                                                             \
  static Value name(OpCall *x) { return (Value)(expression); }

typedef struct Op Op;
typedef struct WholeCall WholeCall;
typedef unsigned OpLanes(const Op *op, Value *const operands[], const uint8_t *active,
                         unsigned lanes, Value *results);

// What a build for the GPU must have at least. 0 where any will do.
typedef struct {
  unsigned sm;        // The architecture: 80.
  unsigned clang;     // The major version, if clang is the front end.
  unsigned nvrtc;     // The release, such as 1204, if NVRTC is.
  unsigned cuda;      // The same, for each of NVIDIA's tools in the build.
  bool specific;      // The architecture must be `sm` itself with the suffix a, as in sm_90a.
  bool headers;       // CUDA's headers for small floats.
  bool atomic_header; // <cuda/atomic>, if the front end is NVIDIA's.
} OpNeeds;
#define OP_NO_CLANG 1000

// Who has a function or an operator of GROUP_RICH. For the others the prelude defines it.
typedef enum {
  SUPPLIER_CUDA,   // nvcc, NVRTC, and clang with CUDA's headers.
  SUPPLIER_HEADER, // Every compiler for the GPU, from the type's header.
  SUPPLIER_CLANG,  // clang, for its own vectors.
  SUPPLIER_NONE,
} OpSupplier;

// In the strings, `@` separates one alternative for each type of T, in the order of Type.
// $T is T's C name, $U its unsigned twin's, $N its bits and $P its PTX name. $? is an `@`.
typedef struct {
  const char *name;
  // Result, colon, operands. T is generic, B bool, c s i l signed integers of 8 to 64 bits,
  // C S I L unsigned ones, f and d floats. n is an unsigned count of bits, p a byte selector.
  // h holds the bits of a 16-bit float, and H those of a pair. E is the type of T's lanes, and O
  // is `other`.
  const char *signature;
  uint64_t types;
  OpGroup group;
  Value (*evaluate)(OpCall *x);
  // An operator with operands $0 to $3, or with BIND_CALL the name of a function.
  const char *cuda;
  // For a function: an expression over a, b, c and d that defines it for clang and the host.
  const char *portable;
  OpBinding binding;
  bool commutes;         // In its first two operands.
  Type lane;             // Evaluator and `portable` apply to each lane of this type in a word.
  bool sums_lanes;       // The lanes' results are added, instead of packed.
  const char *ptx;       // On the GPU the function is this inline PTX.
  const char *libdevice; // Under clang the function is this one of libdevice.
  unsigned float_modes;  // The FLOAT_* liberties that could change the result.
  int variant;           // For an evaluator that serves several rows.
  const char *nvidia;    // The function's statements for nvcc and NVRTC, if they do not have it.
  const char *support;   // The part of prelude_host.cuh that `portable` needs.
  OpNeeds needs;
  OpLanes *evaluate_lanes; // For a common row: op_evaluate, with the evaluator compiled into it.
  // For GROUP_RICH, which op_rich.h explains.
  Type other;
  Wide (*evaluate_whole)(WholeCall *x);
  OpSupplier supplier;
  const char *body;       // The statements that define it. NULL if it is part of the language.
  const char *clang_body; // Those for clang's vectors. NULL for an operator, which they have.
} OpRow;

struct Op {
  const OpRow *row;
  const char *name;
  unsigned index, arity;
  Type type, result, operands[OP_MAX_OPERANDS];
};

// Each ends with an empty row.
extern const OpRow op_integer_rows[], op_float_rows[], op_packed_rows[], op_ptx_rows[],
    op_ptx_compound_rows[], op_ptx_float_rows[], op_ptx_modes_rows[], op_ptx_video_rows[],
    op_rounded_rows[], op_half_rows[], op_wide_rows[];
const OpRow *op_make_rich_rows(void);

unsigned op_count(void);
const Op *op_at(unsigned index);
const Op *op_find(const char *name);               // "min.i32", or NULL.
const Op *op_get(const char *row_name, Type type); // Or NULL.
const Op *op_cast(Type from, Type to);             // Or NULL.

// The signature's letter for an operand.
static inline char op_role(const Op *op, unsigned operand) {
  return op->row->signature[2 + operand];
}
// True for a cast that only changes signedness, and so costs no instruction.
bool op_is_free(const Op *op);

// Evaluates the lanes whose `active` byte is set, and returns their hazards.
unsigned op_evaluate(const Op *op, Value *const operands[], const uint8_t *active, unsigned lanes,
                     Value *results);

// The same for GROUP_RICH. A wide result is put in `cells`, which then has one for each lane.
unsigned op_evaluate_rich(const Op *op, Value *const operands[], const uint8_t *active,
                          unsigned lanes, Value *results, Wide *cells);

// op_evaluate's loop, for any evaluator.
G_ALWAYS_INLINE static inline unsigned op_evaluate_with(Value (*evaluate)(OpCall *), const Op *op,
                                                        Value *const operands[],
                                                        const uint8_t *active, unsigned lanes,
                                                        Value *results) {
  const Value *from[OP_MAX_OPERANDS];
  for (unsigned i = 0; i < OP_MAX_OPERANDS; i++)
    from[i] = operands[i < op->arity ? i : 0];
  OpCall x = {.type = op->type, .result = op->result, .variant = op->row->variant};
  unsigned bits = type_bits(op->result);
  bool with_sign = type_is_signed(op->result);
  for (unsigned i = 0; i < lanes; i++) {
    if (!active[i])
      continue;
    x.a.u = from[0][i];
    x.b.u = from[1][i];
    x.c.u = from[2][i];
    x.d.u = from[3][i];
    results[i] = type_extend(evaluate(&x), bits, with_sign);
  }
  return x.hazards;
}

// One of a row's strings, as it reads for this Op.
char *op_expand(const Op *op, const char *text);

// For evaluators: notes `hazard` if `condition` holds, and returns the condition.
static inline bool op_hazard(OpCall *x, bool condition, unsigned hazard) {
  if (condition)
    x->hazards |= hazard;
  return condition;
}
static inline bool op_is_signed(const OpCall *x) { return type_is_signed(x->type); }
// Whether a < b, for integers.
static inline bool op_is_below(const OpCall *x) {
  if (op_is_signed(x))
    return x->a.s < x->b.s;
  return x->a.u < x->b.u;
}
// The operand as a number, whatever its signedness.
static inline __int128 op_integer(const OpCall *x, Operand operand) {
  if (op_is_signed(x))
    return operand.s;
  return operand.u;
}
// The operand, of any scalar type. A long double holds each exactly.
long double op_exact(const OpCall *x, Operand operand);
// A whole number or an infinity, clamped to the integer type of the result.
Value op_clamp_real(const OpCall *x, long double real);
// Four of the eight bytes of b:a, each chosen by the low three bits of a nibble of `selector`.
static inline Value op_permute(const OpCall *x, Value selector) {
  Value bytes = x->b.u << 32 | x->a.u, result = 0;
  for (unsigned i = 0; i < 4; i++)
    result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
static inline int64_t op_clamp(int64_t value, Type type) {
  return CLAMP(value, (int64_t)type_min(type), (int64_t)type_max(type));
}
