// Matches an opcode with a row, and reads its modifiers.
#include "ptx/interp/code.h"

enum { MAX_MODIFIERS = 16 };

const Row *const form_tables[] = {integer_rows, bit_rows,    compare_rows, move_rows,
                                  convert_rows, memory_rows, float_rows,   control_rows,
                                  atomic_rows,  warp_rows,   barrier_rows, mbarrier_rows,
                                  video_rows,   matrix_rows, NULL};

// clang-format off
#define INTEGER(name, kind, bits, lanes) {name, kind, bits, lanes, {0, 0, false}}
#define FLOAT(name, bits, lanes, ...) {name, KIND_FLOAT, bits, lanes, {__VA_ARGS__}}
#define SIZED(bits) INTEGER("b" #bits, KIND_BITS, bits, 1), \
  INTEGER("u" #bits, KIND_UNSIGNED, bits, 1), INTEGER("s" #bits, KIND_SIGNED, bits, 1)

static const Type types[] = {
  INTEGER("pred", KIND_BITS, 1, 1), SIZED(32), SIZED(64), SIZED(16), SIZED(8),
  FLOAT("f32", 32, 1, 8, 23, false), FLOAT("f64", 64, 1, 11, 52, false),
  FLOAT("f16", 16, 1, 5, 10, false), FLOAT("f16x2", 16, 2, 5, 10, false),
  FLOAT("bf16", 16, 1, 8, 7, false), FLOAT("bf16x2", 16, 2, 8, 7, false),
  FLOAT("f32x2", 32, 2, 8, 23, false), FLOAT("tf32", 32, 1, 8, 10, false),
  FLOAT("e4m3x2", 8, 2, 4, 3, true), FLOAT("e5m2x2", 8, 2, 5, 2, false),
  INTEGER("u16x2", KIND_UNSIGNED, 16, 2), INTEGER("s16x2", KIND_SIGNED, 16, 2),
  INTEGER("b128", KIND_BITS, 128, 1), SIZED(4), SIZED(2),
  FLOAT("e4m3", 8, 1, 4, 3, true), FLOAT("e5m2", 8, 1, 5, 2, false), INTEGER("b1", KIND_BITS, 1, 1),
};

enum { L = ORDER_LESS, E = ORDER_EQUAL, G = ORDER_GREATER, N = ORDER_NONE };

typedef struct {
  const char *word;
  unsigned meaning;
} Meaning;

static const Meaning relations[] = {
  {"eq", E}, {"ne", L | G}, {"lt", L}, {"le", L | E}, {"gt", G}, {"ge", G | E},
  {"lo", L}, {"ls", L | E}, {"hi", G}, {"hs", G | E}, {"num", L | E | G}, {"nan", N},
  {"equ", E | N}, {"neu", L | G | N}, {"ltu", L | N}, {"leu", L | E | N}, {"gtu", G | N},
  {"geu", G | E | N}, {NULL, 0}};
static const Meaning roundings[] = {
  {"rn", ROUND_EVEN}, {"rz", ROUND_ZERO}, {"rm", ROUND_DOWN}, {"rp", ROUND_UP}, {"rna", ROUND_AWAY},
  {"rni", ROUND_EVEN}, {"rzi", ROUND_ZERO}, {"rmi", ROUND_DOWN}, {"rpi", ROUND_UP}, {NULL, 0}};
// With no clusters, a cluster's shared memory is the block's.
static const Meaning spaces[] = {
  {"global", PTX_GLOBAL}, {"local", PTX_LOCAL}, {"const", PTX_CONST}, {"param", PTX_PARAM},
  {"param::entry", PTX_PARAM}, {"param::func", PTX_PARAM}, {"shared", PTX_SHARED},
  {"shared::cta", PTX_SHARED}, {"shared::cluster", PTX_SHARED}, {NULL, 0}};
static const Meaning vectors[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}, {"x2", 2}, {"x4", 4}, {NULL, 0}};
#define WORD_MEANING(name, text) {text, WORD_##name},
static const Meaning words[] = {WORDS(WORD_MEANING) {NULL, 0}};
// clang-format on

static bool same(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

static bool look_up(const Meaning *table, const char *word, unsigned *meaning) {
  for (; table->word; table++) {
    if (same(table->word, word)) {
      *meaning = table->meaning;
      return true;
    }
  }
  return false;
}

const Type *form_type(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    if (same(types[i].name, name))
      return &types[i];
  return NULL;
}

static const Type *sized_type(TypeKind kind, unsigned bits) {
  const Type *type = types;
  while (type->kind != kind || type->bits != bits)
    type++;
  return type;
}

const Type *form_operand_type(const Form *form, char letter) {
  switch (letter) {
  case 'U':
    return form->types[1];
  case 'V':
    return form->types[2];
  case 'W':
    return sized_type(form->types[0]->kind, 2 * form->types[0]->bits);
  case 'n':
  case 'k':
  case 'm':
  case '#':
    return sized_type(KIND_UNSIGNED, 32);
  case 'l':
    return sized_type(KIND_UNSIGNED, 64);
  case 'p':
  case '|':
    return sized_type(KIND_BITS, 1);
  default:
    return form->types[0];
  }
}

static bool group_has(const char *group, const char *word) {
  for (;;) {
    const char *letter = word;
    while (*letter && *letter == *group) {
      letter++;
      group++;
    }
    if (!*letter && strchr("|? ", *group))
      return true;
    while (*group && *group != '|' && *group != ' ')
      group++;
    if (*group != '|')
      return false;
    group++;
  }
}

// `is_type` and `*left` have a bit for each modifier. Only the first type that is left can be
// taken.
static bool take_from_group(const char *group, const char *const *modifiers, unsigned is_type,
                            unsigned *left) {
  unsigned types_left = *left & is_type;
  unsigned offered = *left & ~(types_left & (types_left - 1));
  for (unsigned i = 0; modifiers[i]; i++) {
    if ((offered >> i & 1) && group_has(group, modifiers[i])) {
      *left &= ~(1U << i);
      return true;
    }
  }
  return false;
}

static bool row_takes(const Row *row, const char *const *modifiers, unsigned count,
                      unsigned is_type) {
  unsigned left = (1U << count) - 1;
  for (const char *group = row->modifiers; *group;) {
    size_t length = strcspn(group, " ");
    if (!take_from_group(group, modifiers, is_type, &left) && group[length - 1] != '?')
      return false;
    group += length + (group[length] == ' ');
  }
  return left == 0;
}

static void read_matrix_modifier(Form *form, const char *word) {
  bool is_layout = same(word, "row") || same(word, "col");
  if (is_layout && form->layouts < G_N_ELEMENTS(form->by_columns))
    form->by_columns[form->layouts++] = same(word, "col");
  if (word[0] != 'm' || !g_ascii_isdigit(word[1]))
    return;
  unsigned *const sides[] = {&form->shape.m, &form->shape.n, &form->shape.k};
  for (size_t i = 0; i < G_N_ELEMENTS(sides) && *word; i++) {
    char *end;
    *sides[i] = (unsigned)g_ascii_strtoull(word + 1, &end, 10);
    word = end;
  }
}

static void read_modifier(Form *form, const char *word) {
  unsigned meaning;
  if (look_up(words, word, &meaning))
    form->has[meaning] = true;
  if (look_up(roundings, word, &meaning)) {
    form->rounding = (Rounding)meaning;
    form->rounds = true;
    form->rounds_to_whole = g_str_has_suffix(word, "i");
  }
  if (form->space == SPACE_GENERIC)
    look_up(spaces, word, &form->space);
  look_up(relations, word, &form->relation);
  look_up(vectors, word, &form->vector);
  read_matrix_modifier(form, word);
}

// Before PTX had a memory model, flags were read and written past the first cache.
static bool is_strong(const Form *form) {
  static const Word strong[] = {WORD_VOLATILE, WORD_RELAXED, WORD_ACQUIRE, WORD_RELEASE,
                                WORD_CG,       WORD_CV,      WORD_WT};
  if (same(form->row->name, "cp"))
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(strong); i++)
    if (form->has[strong[i]])
      return true;
  return same(form->row->name, "atom") || same(form->row->name, "red");
}

static const Row *find_row(const PtxInstruction *instruction, unsigned count, unsigned is_type) {
  for (const Row *const *table = form_tables; *table; table++)
    for (const Row *row = *table; row->name; row++)
      if (same(row->name, instruction->name) &&
          row_takes(row, instruction->modifiers, count, is_type))
        return row;
  return NULL;
}

bool form_match(const PtxInstruction *instruction, Form *form) {
  *form = (Form){.lanes = 1, .vector = 1, .space = SPACE_GENERIC};
  unsigned count = 0;
  unsigned type_count = 0;
  unsigned is_type = 0;
  for (; instruction->modifiers[count]; count++) {
    const Type *type = form_type(instruction->modifiers[count]);
    if (count == MAX_MODIFIERS || (type && type_count == MAX_TYPES))
      return false;
    if (type) {
      form->types[type_count++] = type;
      is_type |= 1U << count;
    } else {
      read_modifier(form, instruction->modifiers[count]);
    }
  }
  form->row = find_row(instruction, count, is_type);
  if (!form->row)
    return false;
  if (form->types[0])
    form->lanes = form->types[0]->lanes;
  form->strong = is_strong(form);
  return true;
}
