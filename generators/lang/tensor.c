// Elements, the layout of matrices in registers, and exact products.
#include "generators/lang/tensor.h"
#include <math.h>

// The first of a row's variants, before the fields of its TensorRow.
#define TENSOR_TAG 0x7e450000
#define TILE_ROWS 8
#define LANES_IN_ROW 4

const TensorElementInfo tensor_elements[TENSOR_ELEMENTS] = {
    [TENSOR_F16] = {"f16", 16, 5, true, TYPE_U32},
    [TENSOR_BF16] = {"bf16", 16, 8, true, TYPE_U32},
    [TENSOR_TF32] = {"tf32", 32, 8, true, TYPE_U32},
    [TENSOR_E4M3] = {"e4m3", 8, 4, true, TYPE_U32},
    [TENSOR_F32] = {"f32", 32, 8, true, TYPE_F32},
    [TENSOR_F64] = {"f64", 64, 11, true, TYPE_F64},
    [TENSOR_S32] = {"s32", 32, 0, true, TYPE_I32},
    [TENSOR_S8] = {"s8", 8, 0, true, TYPE_U32},
    [TENSOR_U8] = {"u8", 8, 0, false, TYPE_U32},
    [TENSOR_S4] = {"s4", 4, 0, true, TYPE_U32},
    [TENSOR_U4] = {"u4", 4, 0, false, TYPE_U32},
    [TENSOR_B1] = {"b1", 1, 0, false, TYPE_U32},
};

void tensor_add(const TensorRow *what, IntrinsicRow row) {
  const int variant[G_N_ELEMENTS(row.variant)] = {TENSOR_TAG + (int)what->kind,
                                                  (int)what->m,
                                                  (int)what->n,
                                                  (int)what->k,
                                                  (int)what->a,
                                                  (int)what->b,
                                                  (int)what->sum,
                                                  (int)what->flags};
  memcpy(row.variant, variant, sizeof variant);
  intrinsic_add(&row);
}

bool tensor_row(const Intrinsic *intrinsic, TensorRow *what) {
  if (!intrinsic || intrinsic->row.variant[0] >> 16 != TENSOR_TAG >> 16)
    return false;
  const unsigned *v = (const unsigned *)intrinsic->row.variant;
  *what = (TensorRow){v[0] - TENSOR_TAG, v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
  return true;
}

static bool is_under(const Node *node) {
  TensorRow what;
  bool found = tensor_row(intrinsic_of(node), &what);
  for (unsigned i = 0; i < node->count && !found; i++)
    found = !node_is_expression(node->kids[i]) && is_under(node->kids[i]);
  return found;
}

bool tensor_is_in(const Kernel *kernel) { return is_under(kernel_body(kernel)); }

TensorRow tensor_row_called(const IntrinsicCall *x) {
  TensorRow what = {0};
  bool is_tensor = tensor_row(x->intrinsic, &what);
  g_assert(is_tensor);
  return what;
}

const char *tensor_shape(const TensorRow *what) {
  return intrinsic_text("m%un%uk%u", what->m, what->n, what->k);
}

const char *tensor_slots(TensorElement element, unsigned count) {
  return intrinsic_text("%s*%u", type_info[tensor_elements[element].type].name, count);
}

// Elements

// No hardware is trusted with a larger factor or addend.
static double largest_of(TensorElement element) {
  static const double limits[TENSOR_ELEMENTS] = {
      [TENSOR_F16] = 2047, [TENSOR_BF16] = 255,       [TENSOR_TF32] = 2047,
      [TENSOR_E4M3] = 15,  [TENSOR_F32] = 0x1p22 - 1, [TENSOR_F64] = 0x1p50};
  return limits[element];
}

static int bias_of(const TensorElementInfo *info) { return (1 << (info->exponent_bits - 1)) - 1; }

double tensor_decode(IntrinsicCall *x, TensorElement element, Value bits) {
  const TensorElementInfo *info = &tensor_elements[element];
  if (!info->exponent_bits)
    return (double)(int64_t)type_extend(bits, info->bits, info->is_signed);
  unsigned fraction_bits = info->bits - 1 - info->exponent_bits;
  Value size_bits = type_extend(bits, info->bits - 1, false);
  double size = 0;
  if (size_bits) { // A subnormal comes out too large, but still below 1, and so is refused.
    Value significand = type_extend(bits, fraction_bits, false) | (Value)1 << fraction_bits;
    int exponent = (int)(size_bits >> fraction_bits) - bias_of(info);
    size = ldexp((double)significand, exponent - (int)fraction_bits);
  }
  if (!intrinsic_require(x, size == floor(size) && size <= largest_of(element)))
    return 0;
  if (bits >> (info->bits - 1) & 1)
    return -size;
  return size;
}

Value tensor_encode(TensorElement element, double number) {
  const TensorElementInfo *info = &tensor_elements[element];
  if (!info->exponent_bits)
    return type_extend((Value)(int64_t)number, info->bits, false);
  Value sign = (Value)(signbit(number) != 0) << (info->bits - 1);
  if (number == 0)
    return sign;
  unsigned fraction_bits = info->bits - 1 - info->exponent_bits;
  int exponent = ilogb(number);
  Value significand = (Value)ldexp(fabs(number), (int)fraction_bits - exponent);
  Value fraction = type_extend(significand, fraction_bits, false);
  return sign | (Value)(exponent + bias_of(info)) << fraction_bits | fraction;
}

Value tensor_uniform(IntrinsicCall *x, unsigned operand) {
  const Value *values = x->operands[operand] + x->first;
  for (unsigned i = 1; i < x->count; i++)
    intrinsic_require(x, values[i] == values[0]);
  return values[0];
}

unsigned tensor_accessor(const IntrinsicCall *x, IntrinsicAddress at) {
  return x->first + (unsigned)((at.byte / 8 * 7 + 3) % x->count);
}

// Layouts
//
// A matrix is cut into tiles of 8 rows. Four lanes share a row of a tile, and each has a run of
// neighbours in it: two of a sum, or one register's worth of a factor. A warp's tiles go down
// first, and then to the right. In a warpgroup, each warp has a quarter of the rows.

static unsigned place_of(const TensorLayout *layout, unsigned party, unsigned thread,
                         unsigned index) {
  unsigned run = layout->is_sum ? 2 : tensor_packed(layout->element);
  unsigned warp_rows = layout->rows * WARP_SIZE / party;
  unsigned tiles_down = warp_rows / TILE_ROWS;
  unsigned tile = index / run;
  unsigned lane = thread % WARP_SIZE;
  unsigned top = thread / WARP_SIZE * warp_rows + tile % tiles_down * TILE_ROWS;
  unsigned left = tile / tiles_down * LANES_IN_ROW * run;
  unsigned row = top + lane / LANES_IN_ROW;
  return row * layout->columns + left + lane % LANES_IN_ROW * run + index % run;
}

double *tensor_gather(IntrinsicCall *x, const TensorLayout *layout, unsigned first) {
  unsigned size = layout->rows * layout->columns;
  unsigned packed = tensor_packed(layout->element);
  unsigned bits = tensor_elements[layout->element].bits;
  double *matrix = g_new0(double, size);
  for (unsigned thread = 0; thread < x->count; thread++) {
    for (unsigned i = 0; i < size / x->count; i++) {
      Value word = x->operands[first + i / packed][x->first + thread];
      matrix[place_of(layout, x->count, thread, i)] =
          tensor_decode(x, layout->element, word >> i % packed * bits);
    }
  }
  return matrix;
}

void tensor_scatter(IntrinsicCall *x, const TensorLayout *layout, const double *matrix) {
  unsigned size = layout->rows * layout->columns;
  unsigned packed = tensor_packed(layout->element);
  unsigned bits = tensor_elements[layout->element].bits;
  for (unsigned thread = 0; thread < x->count; thread++) {
    for (unsigned i = 0; i < size / x->count; i++) {
      Value code = tensor_encode(layout->element, matrix[place_of(layout, x->count, thread, i)]);
      x->results[i / packed][x->first + thread] |= code << i % packed * bits;
    }
  }
}

// Products

// `size` is the sum of the sizes of its terms. A partial sum may saturate too, so the result is
// known only if none can, or if all terms have one sign.
static double saturated(IntrinsicCall *x, double total, double size) {
  intrinsic_require(x, size <= INT32_MAX || size == fabs(total));
  return CLAMP(total, INT32_MIN, INT32_MAX);
}

// Sums of 8-bit floats keep only about 14 bits.
static double largest_sum(const TensorRow *what) {
  if (what->a == TENSOR_E4M3)
    return largest_of(TENSOR_F16);
  return largest_of(what->sum);
}

static double add_products(IntrinsicCall *x, const TensorRow *what, const double *a,
                           const double *b, double start) {
  bool negates = what->flags & TENSOR_NEGATES;
  double sign = negates ? -1 : 1;
  double total = start;
  double size = fabs(start);
  for (unsigned i = 0; i < what->k; i++) {
    double term = sign * a[i] * b[i];
    if (what->flags & TENSOR_XOR)
      term = fabs(a[i] - b[i]);
    total += term;
    size += fabs(term);
  }
  if (what->flags & TENSOR_SATURATES)
    return saturated(x, total, size);
  if (!tensor_is_float(what->sum))
    return total;
  // The hardware may negate each term, or their sum.
  bool starts_at_minus_zero = start == 0 && signbit(start);
  bool sign_is_open = total == 0 && (signbit(total) || (negates && starts_at_minus_zero));
  if (!intrinsic_require(x, size <= largest_sum(what) && !sign_is_open))
    return 0;
  return total;
}

void tensor_multiply(IntrinsicCall *x, const TensorRow *what, const double *a, const double *b,
                     double *sums) {
  for (size_t row = 0; row < what->m; row++)
    for (size_t column = 0; column < what->n; column++, sums++)
      *sums = add_products(x, what, a + row * what->k, b + column * what->k, *sums);
}
