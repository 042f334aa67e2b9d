// The table of instructions, and the form that functions are decoded to.
//
// To add an instruction, add a Row to one of the ops_*.c files, and write its function. For
//
//   PURE("mad", "lo|hi " INTEGERS, "T=TTT", multiply_add)
//
// the conformance test makes the kernels too. If the row's operands do not say all that a kernel
// needs, the test fails until it is given one.
#pragma once

#include "ptx/interp/real.h"
#include "ptx/interp/value.h"

typedef struct Machine Machine;
typedef struct Thread Thread;
typedef struct Function Function;
typedef struct Form Form;
typedef struct Op Op;

typedef enum { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT } TypeKind;

typedef struct {
  const char *name;
  TypeKind kind;
  unsigned bits, lanes; // f16x2 has two lanes of 16 bits, and pred one of 1.
  RealFormat format;
} Type;

// The modifiers that some function looks at. A row may accept others, such as cache hints.
// clang-format off
#define WORDS(X) \
  X(LO, "lo") X(HI, "hi") X(WIDE, "wide") X(CC, "cc") X(SAT, "sat") X(FTZ, "ftz") X(RELU, "relu") \
  X(SATFINITE, "satfinite") X(NAN, "NaN") X(XORSIGN, "xorsign") X(ABS, "abs") X(APPROX, "approx") \
  X(AND, "and") X(OR, "or") X(XOR, "xor") X(ADD, "add") X(MIN, "min") X(MAX, "max") \
  X(POPC, "popc") X(CLAMP, "clamp") X(SHIFTAMT, "shiftamt") X(LEFT, "l") X(TO, "to") \
  X(F4E, "f4e") X(B4E, "b4e") X(RC8, "rc8") X(ECL, "ecl") X(ECR, "ecr") X(RC16, "rc16") \
  X(FINITE, "finite") X(INFINITE, "infinite") X(NUMBER, "number") X(NOTANUMBER, "notanumber") \
  X(NORMAL, "normal") X(PO, "po") X(SHR7, "shr7") X(SHR15, "shr15") X(UP, "up") X(DOWN, "down") \
  X(BFLY, "bfly") X(ALL, "all") X(ANY, "any") X(UNI, "uni") X(ARRIVE, "arrive") \
  X(ALIGNED, "aligned") X(RELEASE, "release") X(ACQ_REL, "acq_rel") X(VOLATILE, "volatile") \
  X(RELAXED, "relaxed") X(ACQUIRE, "acquire") X(CG, "cg") X(CV, "cv") X(WT, "wt") \
  X(EXPECT_TX, "expect_tx") X(ARRIVE_DROP, "arrive_drop") X(NOINC, "noinc") X(TRANS, "trans")
// clang-format on
#define WORD_NAME(name, text) WORD_##name,
typedef enum { WORDS(WORD_NAME) WORD_COUNT } Word;

enum { MAX_TYPES = 4, MAX_SOURCES = 4, SPACE_GENERIC = PTX_SPACE_COUNT };

// One evaluation of an instruction, or of one lane of it.
typedef struct {
  const Op *op;
  const Form *form;
  union { // The sources, with zeros above their types' bits. Absent ones are 0.
    struct {
      guint64 a, b, c, d;
    };
    guint64 in[MAX_SOURCES];
  };
  bool has_product; // A source has MARK_PRODUCT.
  bool signalling;  // A source was read as a float, and is a signalling NaN.
  // The evaluator sets these where it leaves bits of the result open.
  guint32 marks;
  guint64 open;
} Call;

// Bits above the result's type may be anything.
typedef guint64 Evaluate(Call *x);
typedef void Execute(Thread *thread, const Op *op);

// Which bits of a result are open, given those of the sources.
typedef enum {
  FLOW_ALL,     // All of them. But a float that is known to be a NaN counts as known.
  FLOW_BITS,    // Each depends on at most one bit of each source, as the `controls` choose.
  FLOW_SUM,     // Those that a carry can reach.
  FLOW_PRODUCT, // Those from the lowest up, of a × b + c.
  FLOW_COMPARE, // None, if the known bits decide it.
} Flow;

typedef enum {
  EFFECT_OTHER,
  EFFECT_NONE,   // It only writes registers.
  EFFECT_LOAD,   // It reads memory too.
  EFFECT_BRANCH, // To its one target.
} Effect;

typedef struct {
  const char *name;
  // Groups with spaces between them. The opcode has one word of each, or none if it ends with "?".
  // Types must come in this order.
  const char *modifiers;
  // A letter for each operand, with "=" after the results:
  //
  //   T U V  the opcode's first, second and third type     W  T, but twice as wide
  //   n l p  32 bits, 64 bits, a predicate                 |  a predicate after "|", or else a sink
  //   k      32 bits that are a constant in practice       m  a mask of lanes
  //   A      an address in brackets                        a  an address as a value, of type T
  //   M      T, whole or as a vector of equal parts        *  T, as many as .v2 to .v8 say
  //   #      32 bits, as many as .x1 to .x4 say
  //   X Y Z  a lane's part of the matrix A, B or C         D  the same of the matrix D
  //   L      a label        B  a label of .branchtargets   C  all the operands of a call
  //
  // "?" after a letter lets the last operands be absent. A b128 becomes two operands of b64.
  const char *operands;
  Execute *execute;
  Evaluate *evaluate;
  Effect effect;
  Flow flow;
  unsigned controls; // FLOW_BITS: a bit for each source that says which bits go where.
  int variant;       // For a function that serves several rows.
} Row;

// An opcode that has been matched with its row.
struct Form {
  const Row *row;
  const Type *types[MAX_TYPES];
  unsigned lanes;    // Of the first type.
  unsigned vector;   // 4 for .v4, and otherwise 1.
  unsigned space;    // A PtxSpace or SPACE_GENERIC: the first that it names.
  unsigned relation; // The orders for which its comparison holds.
  struct {
    unsigned m, n, k;
  } shape;            // Of a product of matrices, from a word such as .m16n8k8.
  unsigned layouts;   // How many of .row and .col it has.
  bool by_columns[2]; // Which of those are .col.
  Rounding rounding;
  bool rounds, rounds_to_whole; // It names a rounding, such as .rn; and one such as .rni.
  bool strong;                  // Its access to memory is meant to meet those of other threads.
  bool contrary;                // As in PtxOptions.
  bool has[WORD_COUNT];
};

typedef enum { BANK_REGISTERS, BANK_CONSTANTS, BANK_FRAME } Bank;

typedef struct {
  guint64 mask; // The bits of its type, or of an address's register.
  const Type *type;
  gint64 offset;  // Added to an address. BANK_FRAME: where the parameter lies in the frame.
  guint32 index;  // In its bank. BANK_FRAME: the parameter's size.
  guint8 bank;    // BANK_FRAME is only for calls.
  guint8 negated; // 1 for !p.
} Operand;

struct Op {
  Execute *execute;
  Evaluate *evaluate;
  const Operand *guard; // Or NULL.
  const Operand *results, *sources;
  unsigned result_count, source_count;
  const Form *form; // NULL if it is unsupported.
  union {
    const Op *target;
    Function *callee;    // NULL if it is called through its last source.
    const char *problem; // Why it is unsupported.
  };
  const PtxStatement *statement;
};

// Registers that each function has.
enum { REGISTER_SINK, REGISTER_FRAME, FIRST_FREE_REGISTER };

// A variable in a frame.
typedef struct {
  size_t offset, size;
  const char *name;
} Slot;

// A register that is set on entry: to a special register, or else to an address in the frame.
typedef struct {
  unsigned index;
  const struct Special *special;
  gint64 offset;
} Preset;

// What stands for a function that the driver supplies. Returns its result.
typedef Value Builtin(Thread *thread, const Op *op, const Value *arguments);

struct Function {
  const PtxFunction *source;
  guint64 address;
  Builtin *builtin;
  // The rest is there once it has been decoded.
  Op *ops; // The last is a `ret`.
  unsigned op_count, register_count;
  size_t frame_size, frame_align;
  GArray *operands, *constants, *presets, *slots; // Of Operand, Value, Preset and Slot.
  GArray *params, *results;                       // Of Operand.
};

#define INTEGERS "u16|u32|u64|s16|s32|s64"
#define BITS "b16|b32|b64"
#define ROUNDINGS "rn|rz|rm|rp"
#define SCOPES "cta|cluster|gpu|sys"

// The designators keep compilers from asking for the fields that follow.
#define ROW(opcode, words, letters, ...)                                                           \
  { .name = (opcode), .modifiers = (words), .operands = (letters), .execute = __VA_ARGS__ }
#define PURE(opcode, words, letters, ...)                                                          \
  ROW(opcode, words, letters, flow_execute, .effect = EFFECT_NONE, .evaluate = __VA_ARGS__)

// form.c

// Each table ends with a row that has no name, and the list of them with NULL.
extern const Row integer_rows[], bit_rows[], video_rows[], float_rows[], convert_rows[],
    compare_rows[], move_rows[], memory_rows[], atomic_rows[], control_rows[], warp_rows[],
    matrix_rows[], barrier_rows[], mbarrier_rows[];
extern const Row *const form_tables[];

// NULL for a word that is no type.
const Type *form_type(const char *name);
// The type that a letter of Row.operands stands for.
const Type *form_operand_type(const Form *form, char letter);
// False if no row takes the opcode.
bool form_match(const PtxInstruction *instruction, Form *form);

// flow.c

// Evaluates the instruction on its sources, lane by lane, and writes its result.
Execute flow_execute;
// The same on given values, which have zeros above their types.
Value flow_apply(const Op *op, Evaluate *evaluate, const Value *sources, unsigned count);
// Whether it is a NaN whatever its open bits are.
bool flow_is_known_nan(const Type *type, const Value *value);
Value flow_apply_lane(const Op *op, Evaluate *evaluate, const Value *sources, unsigned count);

// For evaluators

static inline bool call_has(const Call *x, Word word) { return x->form->has[word]; }
static inline unsigned call_bits(const Call *x) { return x->form->types[0]->bits; }

// The low bits as an integer of the type's signedness.
static inline __int128 integer_of(const Type *type, guint64 value, unsigned bits) {
  if (type->kind == KIND_SIGNED)
    return sign_extend(value, bits);
  return value & low_mask(bits);
}

static inline __int128 call_integer(const Call *x, unsigned source) {
  const Type *type = x->op->sources[source].type;
  return integer_of(type, x->in[source], type->bits);
}

// The nearest integer that has so many bits and the type's signedness.
static inline __int128 integer_clamp(const Type *type, __int128 value, unsigned bits) {
  if (type->kind != KIND_SIGNED)
    return CLAMP(value, 0, (__int128)low_mask(bits));
  __int128 most = low_mask(bits - 1);
  return CLAMP(value, -most - 1, most);
}

// For a result that PTX does not give. Returns the one that the run goes on with.
static inline guint64 call_unknown(Call *x, guint64 bits) {
  x->open = G_MAXUINT64;
  x->marks |= PTX_UNKNOWN;
  return bits;
}

// ops_float.c

// A source as a number. With `flush`, a subnormal one is a zero.
Real float_source(Call *x, unsigned source, bool flush);
// Rounds to the format as the opcode says, with its .sat, .relu and .satfinite.
guint64 float_result(Call *x, const RealFormat *format, Real number, bool flush, bool *rounded);

// How many values an access moves. One of 128 bits counts as two.
static inline unsigned op_parts(const Op *op) {
  return op->form->vector << (op->form->types[0]->bits == 128);
}
