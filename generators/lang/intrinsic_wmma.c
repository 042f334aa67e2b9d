// wmma, as PTX and as the builtins of nvcc and clang that <mma.h> calls.
//
// Which lane holds which element of a fragment is not specified. The evaluators use a layout of
// their own, and refuse any kernel in which it could show: the variables of a fragment must always
// be named together, in one order, and only as one kind of fragment.
#include "generators/lang/tensor.h"

#define MOST_FRAGMENTS 4

typedef enum { ROLE_A, ROLE_B, ROLE_SUM } Role;

typedef struct {
  Role role;
  TensorElement element;
  unsigned rows, columns; // Of B, n and k.
  unsigned registers;
  bool by_columns; // As PTX has it.
} Fragment;

static Fragment fragment_of(const TensorRow *what, Role role) {
  Fragment fragment = {role, what->sum, what->m, .columns = what->n};
  if (role == ROLE_A)
    fragment = (Fragment){role, what->a, what->m, .columns = what->k};
  if (role == ROLE_B)
    fragment = (Fragment){role, what->b, what->n, .columns = what->k};
  fragment.by_columns = what->flags & TENSOR_A_BY_COLUMNS;
  if (role == ROLE_B && what->kind == TENSOR_WMMA)
    fragment.by_columns = what->flags & TENSOR_B_BY_COLUMNS;
  fragment.registers =
      tensor_registers(fragment.element, fragment.rows * fragment.columns, WARP_SIZE);
  if (role != ROLE_SUM && fragment.element == TENSOR_F16) // Some elements are there twice.
    fragment.registers = 8;
  return fragment;
}

// The one matrix of a row that is no product.
static Fragment only_fragment(const TensorRow *what) {
  if (what->kind == TENSOR_WMMA_LOAD_A)
    return fragment_of(what, ROLE_A);
  if (what->kind == TENSOR_WMMA_LOAD_B)
    return fragment_of(what, ROLE_B);
  return fragment_of(what, ROLE_SUM);
}

// Keeping fragments opaque

// How a variable is used. All zeros: it has not been seen.
typedef struct {
  unsigned first; // 1 + the fragment's first variable, or UINT_MAX if it is in none.
  unsigned index, m, k, role, element, by_columns;
} Use;

typedef struct {
  bool is_checked;
  Use uses[KERNEL_MAX_VARIABLES];
} Uses;

static bool note_use(Uses *uses, unsigned ref, Use use) {
  if (!uses->uses[ref].first)
    uses->uses[ref] = use;
  return memcmp(&uses->uses[ref], &use, sizeof use) == 0;
}

static bool note_fragment(Uses *uses, const TensorRow *what, const Fragment *fragment,
                          Node *const *kids) {
  bool by_columns = fragment->by_columns && fragment->role != ROLE_SUM;
  for (unsigned i = 0; i < fragment->registers; i++) {
    const Use use = {1 + kids[0]->ref,  i,         what->m, what->k, fragment->role,
                     fragment->element, by_columns};
    bool is_variable = kids[i]->kind == NODE_VAR || kids[i]->kind == NODE_ASSIGN;
    if (!is_variable || !note_use(uses, kids[i]->ref, use))
      return false;
  }
  return true;
}

// Lists the fragments among the row's kids, with the first kid of each. Returns their number.
static unsigned list_fragments(const Intrinsic *intrinsic, const TensorRow *what,
                               Fragment *fragments, unsigned *starts) {
  unsigned count = 0;
  if (what->kind == TENSOR_WMMA) {
    for (unsigned start = 0; count <= ROLE_SUM; start += fragments[count++].registers) {
      fragments[count] = fragment_of(what, count);
      starts[count] = start;
    }
  } else if (what->kind == TENSOR_WMMA_STORE || what->kind == TENSOR_WMMA_MAX) {
    fragments[count] = only_fragment(what);
    starts[count++] = 0;
  }
  if (intrinsic->result_count) {
    fragments[count] = only_fragment(what);
    starts[count++] = intrinsic->operand_count;
  }
  return count;
}

static bool is_opaque(Uses *uses, const Node *node) {
  Fragment fragments[MOST_FRAGMENTS];
  unsigned starts[MOST_FRAGMENTS];
  unsigned count = 0;
  TensorRow what;
  if (tensor_row(intrinsic_of(node), &what) && what.kind >= TENSOR_WMMA &&
      what.kind <= TENSOR_WMMA_MAX)
    count = list_fragments(intrinsic_of(node), &what, fragments, starts);
  bool names_variable = node->kind == NODE_VAR || node_sets_variable(node);
  if (names_variable && !note_use(uses, node->ref, (Use){.first = UINT_MAX}))
    return false;
  for (unsigned i = 0, next = 0; i < node->count;) {
    if (next < count && starts[next] == i) {
      if (!note_fragment(uses, &what, &fragments[next], node->kids + i))
        return false;
      i += fragments[next++].registers;
    } else if (!is_opaque(uses, node->kids[i++])) {
      return false;
    }
  }
  return true;
}

// Every evaluator starts with this.
static TensorRow begin(IntrinsicCall *x) {
  static const char key = 0;
  Uses *uses = intrinsic_state(x, &key, sizeof *uses, NULL);
  if (!uses->is_checked)
    intrinsic_require(x, is_opaque(uses, x->kernel->program));
  uses->is_checked = true;
  return tensor_row_called(x);
}

// Evaluators. Element i of a matrix is in lane i % 32.

static double *gather(IntrinsicCall *x, const Fragment *fragment, unsigned first) {
  unsigned size = fragment->rows * fragment->columns;
  unsigned packed = tensor_packed(fragment->element);
  unsigned bits = tensor_elements[fragment->element].bits;
  double *matrix = g_new0(double, size);
  for (unsigned i = 0; i < size; i++) {
    unsigned index = i / WARP_SIZE;
    Value word = x->operands[first + index / packed][x->first + i % WARP_SIZE];
    matrix[i] = tensor_decode(x, fragment->element, word >> index % packed * bits);
  }
  return matrix;
}

static void scatter(IntrinsicCall *x, const Fragment *fragment, const double *matrix) {
  unsigned packed = tensor_packed(fragment->element);
  unsigned bits = tensor_elements[fragment->element].bits;
  for (unsigned i = 0; i < fragment->rows * fragment->columns; i++) {
    unsigned index = i / WARP_SIZE;
    Value code = tensor_encode(fragment->element, matrix[i]);
    x->results[index / packed][x->first + i % WARP_SIZE] |= code << index % packed * bits;
  }
}

// A matrix in memory, as lines that are `stride` bytes apart.
typedef struct {
  IntrinsicAddress start;
  Value stride;
  unsigned bytes; // Of an element.
  unsigned columns;
  bool lines_are_rows;
} Lines;

// The address and the stride are the last operands.
static Lines find_lines(IntrinsicCall *x, const Fragment *fragment) {
  unsigned operand = x->intrinsic->operand_count - 2;
  unsigned bytes = tensor_elements[fragment->element].bits / 8;
  tensor_uniform(x, operand);
  const Lines lines = {intrinsic_address(x, operand, x->first),
                       tensor_uniform(x, operand + 1) * bytes, bytes, fragment->columns,
                       fragment->by_columns == (fragment->role == ROLE_B)};
  Value length = lines.lines_are_rows ? fragment->columns : fragment->rows;
  intrinsic_require_aligned(x, lines.start, WMMA_LINE_ALIGNMENT);
  intrinsic_require(x, lines.stride % WMMA_LINE_ALIGNMENT == 0 && lines.stride >= length * bytes);
  return lines;
}

static IntrinsicAddress address_of(const Lines *lines, unsigned element) {
  Value row = element / lines->columns;
  Value column = element % lines->columns;
  if (lines->lines_are_rows)
    return intrinsic_offset(lines->start, row * lines->stride + column * lines->bytes);
  return intrinsic_offset(lines->start, column * lines->stride + row * lines->bytes);
}

static void load(IntrinsicCall *x) {
  const TensorRow what = begin(x);
  const Fragment fragment = only_fragment(&what);
  const Lines lines = find_lines(x, &fragment);
  g_autofree double *matrix = g_new0(double, (size_t)fragment.rows *fragment.columns);
  for (unsigned i = 0; i < fragment.rows * fragment.columns; i++) {
    IntrinsicAddress at = address_of(&lines, i);
    Value code = intrinsic_load(x, at, tensor_accessor(x, at), lines.bytes);
    matrix[i] = tensor_decode(x, fragment.element, code);
  }
  scatter(x, &fragment, matrix);
}

static void store(IntrinsicCall *x) {
  const TensorRow what = begin(x);
  const Fragment fragment = only_fragment(&what);
  const Lines lines = find_lines(x, &fragment);
  g_autofree double *matrix = gather(x, &fragment, 0);
  for (unsigned i = 0; i < fragment.rows * fragment.columns; i++) {
    IntrinsicAddress at = address_of(&lines, i);
    intrinsic_store(x, at, tensor_accessor(x, at), lines.bytes,
                    tensor_encode(fragment.element, matrix[i]));
  }
}

static void multiply(IntrinsicCall *x) {
  const TensorRow what = begin(x);
  const Fragment left = fragment_of(&what, ROLE_A);
  const Fragment right = fragment_of(&what, ROLE_B);
  const Fragment sum = fragment_of(&what, ROLE_SUM);
  g_autofree double *a = gather(x, &left, 0);
  g_autofree double *b = gather(x, &right, left.registers);
  g_autofree double *sums = gather(x, &sum, left.registers + right.registers);
  tensor_multiply(x, &what, a, b, sums);
  scatter(x, &sum, sums);
}

static void fill(IntrinsicCall *x) {
  const TensorRow what = begin(x);
  Value word = tensor_uniform(x, 0);
  intrinsic_require(x, what.sum != TENSOR_F16 || word >> 16 == (word & 0xffff));
  for (unsigned i = 0; i < x->intrinsic->result_count; i++)
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
      x->results[i][x->first + lane] = word;
}

static void take_maximum(IntrinsicCall *x) {
  const TensorRow what = begin(x);
  const Fragment fragment = only_fragment(&what);
  double least = tensor_decode(x, what.sum, tensor_uniform(x, fragment.registers));
  g_autofree double *matrix = gather(x, &fragment, 0);
  intrinsic_require(x, least != 0); // Which leaves no choice between 0 and -0.
  for (unsigned i = 0; i < fragment.rows * fragment.columns; i++)
    matrix[i] = MAX(matrix[i], least);
  scatter(x, &fragment, matrix);
}

// Rows

// A builtin's name is __STEM_SHAPE_ and then such as ld_a, with the ending.
typedef struct {
  TensorElement factor, sum;
  const char *stem, *load_ending, *product_ending;
  unsigned sm;
} Product;

typedef struct {
  const char *load_stem, *load_ending, *store_stem, *store_ending;
} SumNames;

static const char *layout_of(const Fragment *fragment) {
  return fragment->by_columns ? "col" : "row";
}

// What the builtins point to.
static const char *c_type_of(const Fragment *fragment) {
  Type type = tensor_elements[fragment->element].type;
  if (type == TYPE_U32)
    return "int";
  return type_info[type].c;
}

// "int a[] = {(int)%4, (int)%5};"
static const char *array_from(const Fragment *fragment, char name, unsigned first) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool converts = tensor_elements[fragment->element].type == TYPE_U32;
  for (unsigned i = 0; i < fragment->registers; i++)
    g_string_append_printf(text, "%s%s%%%u", i ? ", " : "", converts ? "(int)" : "", first + i);
  return intrinsic_text("%s %c[] = {%s};", c_type_of(fragment), name, text->str);
}

// `pattern` for each register, with its number for each #.
static const char *for_each_register(const Fragment *fragment, const char *pattern) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (unsigned i = 0; i < fragment->registers; i++) {
    g_string_append_printf(text, " %s", pattern);
    g_string_replace(text, "#", intrinsic_text("%u", i), 0);
  }
  return intrinsic_text("%s", text->str);
}

// nvcc reads a kernel for the host too, where it has no such builtins.
static const char support[] = "#ifdef __CUDA_ARCH__\n"
                              "#define ON_GPU(call) call\n"
                              "#else\n"
                              "#define ON_GPU(call)\n"
                              "#endif\n";

static void add_row(const TensorRow *what, unsigned sm, IntrinsicRow row) {
  row.label = "wmma";
  row.align = WMMA_LINE_ALIGNMENT;
  row.party = PARTY_WARP;
  row.pure = row.results != NULL;
  row.needs.sm = sm;
  row.clang = row.cuda;
  row.cuda_support = row.clang_support = support;
  tensor_add(what, row);
}

static void add_load(const TensorRow *what, const char *stem, const char *ending, unsigned sm) {
  const Fragment fragment = only_fragment(what);
  unsigned count = fragment.registers;
  char letter = (char)('a' + fragment.role);
  const char *type = c_type_of(&fragment);
  const char *form = intrinsic_text("%s.%s", layout_of(&fragment), tensor_shape(what));
  const char *element = tensor_elements[fragment.element].name;
  add_row(
      what, sm,
      (IntrinsicRow){
          .name = intrinsic_text("wmma.load.%c.%s.%s", letter, form, element),
          .results = tensor_slots(fragment.element, count),
          .operands = "shared u32",
          .evaluate = load,
          .ptx = intrinsic_text("wmma.load.%c.sync.aligned.%s.shared.%s {%s}, [%%%u], %%%u;",
                                letter, form, element, intrinsic_list(0, count), count, count + 1),
          .cuda = intrinsic_text(
              "{ %s d[%u]; ON_GPU(__%s_%s_ld_%c%s(d, (const %s *)%%%u, %%%u, %d));%s }", type,
              count, stem, tensor_shape(what), letter, ending, type, count, count + 1,
              fragment.by_columns, for_each_register(&fragment, "%# = d[#];"))});
}

static void add_store(const TensorRow *what, const SumNames *names, unsigned sm) {
  const Fragment fragment = only_fragment(what);
  unsigned count = fragment.registers;
  const char *form = intrinsic_text("%s.%s", layout_of(&fragment), tensor_shape(what));
  const char *element = tensor_elements[what->sum].name;
  add_row(what, sm,
          (IntrinsicRow){
              .name = intrinsic_text("wmma.store.d.%s.%s", form, element),
              .operands = intrinsic_text("%s shared u32", tensor_slots(what->sum, count)),
              .evaluate = store,
              .ptx = intrinsic_text("wmma.store.d.sync.aligned.%s.shared.%s [%%%u], {%s}, %%%u;",
                                    form, element, count, intrinsic_list(0, count), count + 1),
              .cuda = intrinsic_text("{ %s ON_GPU(__%s_%s_st_c%s((%s *)%%%u, d, %%%u, %d)); }",
                                     array_from(&fragment, 'd', 0), names->store_stem,
                                     tensor_shape(what), names->store_ending, c_type_of(&fragment),
                                     count, count + 1, fragment.by_columns)});
}

// Plain code that treats all elements alike.
static void add_elementwise(TensorRow what, unsigned sm) {
  const Fragment fragment = fragment_of(&what, ROLE_SUM);
  unsigned count = fragment.registers;
  Type type = tensor_elements[what.sum].type;
  const char *element = tensor_elements[what.sum].name;
  const char *scalar = intrinsic_text("%s s = %%%u;", type_info[type].c, count);
  const char *move = intrinsic_text("mov.b%u %%#, %%%u;", type_bits(type), count);
  what.kind = TENSOR_WMMA_FILL;
  add_row(&what, sm,
          (IntrinsicRow){
              .name = intrinsic_text("wmma.fill.%s.%s", tensor_shape(&what), element),
              .results = tensor_slots(what.sum, count),
              .operands = type_info[type].name,
              .evaluate = fill,
              .ptx = for_each_register(&fragment, move) + 1,
              .cuda = intrinsic_text("{ %s%s }", scalar, for_each_register(&fragment, "%# = s;"))});
  if (what.sum == TENSOR_F16)
    return;
  const char *maximum = intrinsic_text("max.%s %%#, %%#, %%%u;", element, count);
  what.kind = TENSOR_WMMA_MAX;
  add_row(
      &what, sm,
      (IntrinsicRow){.name = intrinsic_text("wmma.max.%s.%s", tensor_shape(&what), element),
                     .results = tensor_slots(what.sum, count),
                     .operands = tensor_slots(what.sum, count + 1),
                     .updates = count,
                     .evaluate = take_maximum,
                     .ptx = for_each_register(&fragment, maximum) + 1,
                     .cuda = intrinsic_text("{ %s%s }", scalar,
                                            for_each_register(&fragment, "if (%# < s) %# = s;"))});
}

static void add_sum_rows(TensorRow what, unsigned sm) {
  static const SumNames by_element[TENSOR_ELEMENTS] = {
      [TENSOR_F16] = {"hmma", "_f16", "hmma", "_f16"},
      [TENSOR_F32] = {"hmma", "_f32", "hmma", "_f32"},
      [TENSOR_F64] = {"dmma", "", "dmma", "_f64"},
      [TENSOR_S32] = {"imma", "", "imma", "_i32"}};
  static const SumNames with_tf32 = {"mma_tf32", "", "mma", "_f32"};
  const SumNames *names = what.a == TENSOR_TF32 ? &with_tf32 : &by_element[what.sum];
  add_elementwise(what, sm);
  for (what.flags = 0; what.flags <= TENSOR_A_BY_COLUMNS; what.flags += TENSOR_A_BY_COLUMNS) {
    what.kind = TENSOR_WMMA_LOAD_C;
    add_load(&what, names->load_stem, names->load_ending, sm);
    what.kind = TENSOR_WMMA_STORE;
    add_store(&what, names, sm);
  }
}

static void add_factor_rows(TensorRow what, const Product *product) {
  for (what.flags = 0; what.flags <= TENSOR_A_BY_COLUMNS; what.flags += TENSOR_A_BY_COLUMNS)
    for (what.kind = TENSOR_WMMA_LOAD_A; what.kind <= TENSOR_WMMA_LOAD_B; what.kind++)
      add_load(&what, product->stem, product->load_ending, product->sm);
}

static void add_product(const TensorRow *what, const Product *product) {
  const Fragment left = fragment_of(what, ROLE_A);
  const Fragment right = fragment_of(what, ROLE_B);
  const Fragment sum = fragment_of(what, ROLE_SUM);
  unsigned d = sum.registers;
  unsigned first_b = d + left.registers;
  unsigned first_c = first_b + right.registers;
  bool saturates = what->flags & TENSOR_SATURATES;
  const char *factor = tensor_elements[what->a].name;
  const char *factors = intrinsic_text("%s.%s.", factor, factor);
  const char *total = tensor_elements[what->sum].name;
  const char *form = intrinsic_text("%s.%s.%s.%s.%s%s%s", layout_of(&left), layout_of(&right),
                                    tensor_shape(what), total, what->a == TENSOR_F16 ? "" : factors,
                                    total, saturates ? ".satfinite" : "");
  add_row(what, product->sm,
          (IntrinsicRow){.name = intrinsic_text("wmma.mma.%s", form),
                         .results = tensor_slots(what->sum, d),
                         .operands = intrinsic_text("%s %s", tensor_slots(what->a, first_c - d),
                                                    tensor_slots(what->sum, d)),
                         .evaluate = multiply,
                         .ptx = intrinsic_text(
                             "wmma.mma.sync.aligned.%s {%s}, {%s}, {%s}, {%s};", form,
                             intrinsic_list(0, d), intrinsic_list(d, left.registers),
                             intrinsic_list(first_b, right.registers), intrinsic_list(first_c, d)),
                         .cuda = intrinsic_text(
                             "{ %s %s %s %s d[%u]; ON_GPU(__%s_%s_mma_%s(d, a, b, c, %d, %d));%s }",
                             array_from(&left, 'a', d), array_from(&right, 'b', first_b),
                             array_from(&sum, 'c', first_c), c_type_of(&sum), d, product->stem,
                             tensor_shape(what), product->product_ending,
                             2 * left.by_columns + right.by_columns, saturates,
                             for_each_register(&sum, "%# = d[#];"))});
}

// Products with the same factors share their loads, and those with the same sums theirs.
static void add_shape(const Product *product, unsigned m, unsigned n, unsigned k) {
  TensorRow what = {TENSOR_WMMA, m, n, k, product->factor, product->factor, product->sum, 0};
  if (product->sum != TENSOR_F16)
    add_factor_rows(what, product);
  if (product->factor != TENSOR_BF16 && product->factor != TENSOR_U8)
    add_sum_rows(what, product->sm);
  for (unsigned layouts = 0; layouts < 4; layouts++) {
    what.flags = layouts * TENSOR_A_BY_COLUMNS;
    add_product(&what, product);
    what.flags |= TENSOR_SATURATES;
    if (product->sum == TENSOR_S32)
      add_product(&what, product);
  }
}

void intrinsic_add_wmma(void) {
  static const Product products[] = {
      {TENSOR_F16, TENSOR_F16, "hmma", "", "f16f16", 70},
      {TENSOR_F16, TENSOR_F32, "hmma", "", "f32f32", 70},
      {TENSOR_BF16, TENSOR_F32, "mma_bf16", "", "f32", 80},
      {TENSOR_S8, TENSOR_S32, "imma", "_s8", "s8", 72},
      {TENSOR_U8, TENSOR_S32, "imma", "_u8", "u8", 72},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
    for (unsigned m = 8; m <= 32; m *= 2)
      add_shape(&products[i], m, 256 / m, 16);
  add_shape(&(Product){TENSOR_TF32, TENSOR_F32, "mma_tf32", "", "f32", 80}, 16, 16, 8);
  add_shape(&(Product){TENSOR_F64, TENSOR_F64, "dmma", "", "f64", 80}, 8, 8, 4);
}
