// The intrinsics of tensor cores, and the arithmetic that their evaluators share.
//
// PTX gives neither the order of a float sum nor its rounding. So the interpreter refuses a product
// unless every element is a whole number, and the sizes of a sum's terms add up to so little that
// no order can round it. It also refuses a sum of zero that IEEE 754 would make -0.
#pragma once

#include "generators/lang/intrinsic.h"

#define TENSOR_MAX_REGISTERS 32 // Of one matrix, in one thread.
// ptxas refuses an instruction whose operands do not fit under a cap. Any row fits under this one.
#define TENSOR_ENOUGH_REGISTERS 96

typedef enum {
  TENSOR_F16,
  TENSOR_BF16,
  TENSOR_TF32,
  TENSOR_E4M3,
  TENSOR_F32,
  TENSOR_F64,
  TENSOR_S32,
  TENSOR_S8,
  TENSOR_U8,
  TENSOR_S4,
  TENSOR_U4,
  TENSOR_B1,
  TENSOR_ELEMENTS
} TensorElement;

typedef struct {
  const char *name; // In PTX.
  unsigned bits;
  unsigned exponent_bits; // 0 for an integer.
  bool is_signed;
  Type type; // Of a register that holds one or more.
} TensorElementInfo;

extern const TensorElementInfo tensor_elements[TENSOR_ELEMENTS];

typedef enum {
  TENSOR_MMA,
  TENSOR_WMMA,
  TENSOR_WMMA_LOAD_A,
  TENSOR_WMMA_LOAD_B,
  TENSOR_WMMA_LOAD_C,
  TENSOR_WMMA_STORE,
  TENSOR_WMMA_FILL,
  TENSOR_WMMA_MAX,
  TENSOR_WGMMA,       // With its own fence, commit and wait.
  TENSOR_WGMMA_ASYNC, // Without.
} TensorKind;

enum {
  TENSOR_SATURATES = 1,
  TENSOR_XOR = 2,          // Bits are joined by xor, and not by and.
  TENSOR_NEGATES = 4,      // The product is subtracted.
  TENSOR_A_BY_COLUMNS = 8, // For wmma. In a load or a store, it is of the one matrix.
  TENSOR_B_BY_COLUMNS = 16,
  TENSOR_A_IN_REGISTERS = 32, // For wgmma.
};

// What a row does for D = A × B + C, where A is m × k and B is k × n.
typedef struct {
  TensorKind kind;
  unsigned m, n, k;
  TensorElement a, b, sum;
  unsigned flags;
} TensorRow;

// intrinsic_add, for a row that does this.
void tensor_add(const TensorRow *what, IntrinsicRow row);
// False for any other intrinsic, or for NULL.
bool tensor_row(const Intrinsic *intrinsic, TensorRow *what);
// Whether the kernel has such a row.
bool tensor_is_in(const Kernel *kernel);
// For an evaluator of such a row.
TensorRow tensor_row_called(const IntrinsicCall *x);

static inline unsigned tensor_packed(TensorElement element) {
  return MAX(32 / tensor_elements[element].bits, 1);
}
static inline bool tensor_is_float(TensorElement element) {
  return tensor_elements[element].exponent_bits > 0;
}
// How many registers each of so many threads needs for its share of the elements.
static inline unsigned tensor_registers(TensorElement element, unsigned elements,
                                        unsigned threads) {
  return elements / threads / tensor_packed(element);
}
// "m16n8k16"
const char *tensor_shape(const TensorRow *what);
// "f32*4", for IntrinsicRow.
const char *tensor_slots(TensorElement element, unsigned count);

#define WMMA_LINE_ALIGNMENT 32 // The bytes of the largest fragment.
#define WGMMA_ROWS 64
#define WGMMA_K_BYTES 32
#define WGMMA_A_REGISTERS 4
#define WGMMA_CHUNK_BYTES 16 // Offsets in a descriptor count these, and swizzling moves them.
// The bytes of a swizzled line, by a descriptor's mode.
static const unsigned wgmma_widths[] = {WGMMA_CHUNK_BYTES, 128, 64, 32};

// For evaluators. A matrix is an array by rows. B is kept transposed, as n × k.

// Refuses a float that is not whole.
double tensor_decode(IntrinsicCall *x, TensorElement element, Value bits);
Value tensor_encode(TensorElement element, double number);
// The operand's value, which must be the same in the whole party.
Value tensor_uniform(IntrinsicCall *x, unsigned operand);
// The thread that is said to access this byte. PTX does not say which does, so it is one that makes
// any other access to the array need a barrier.
unsigned tensor_accessor(const IntrinsicCall *x, IntrinsicAddress at);

// How the party's registers hold a matrix for mma and wgmma.
typedef struct {
  TensorElement element;
  unsigned rows, columns;
  bool is_sum;
} TensorLayout;

// From the operands that start at `first`. The caller frees it.
double *tensor_gather(IntrinsicCall *x, const TensorLayout *layout, unsigned first);
// To the first results.
void tensor_scatter(IntrinsicCall *x, const TensorLayout *layout, const double *matrix);
// Adds the product to `sums`.
void tensor_multiply(IntrinsicCall *x, const TensorRow *what, const double *a, const double *b,
                     double *sums);
