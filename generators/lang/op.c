// Expands the rows of the operation table into typed operations, and applies them.
#include "generators/lang/op.h"

#define LONGEST_NAME 40

typedef struct {
  GPtrArray *ops;
  GHashTable *by_name;
} Table;

static Type letter_type(const OpRow *row, char letter, Type generic) {
  static const char letters[] = "-BcCsSiIlLfd";
  if (letter == 'T')
    return generic;
  if (letter == 'E')
    return type_lane(generic);
  if (letter == 'O')
    return row->other;
  if (letter == 'h')
    return TYPE_U16;
  if (strchr("npH", letter))
    return TYPE_U32;
  g_assert(strchr(letters, letter));
  return (Type)(strchr(letters, letter) - letters);
}

static void add_row(Table *table, const OpRow *row) {
  for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++) {
    Type result = letter_type(row, row->signature[0], type);
    if (!type_in(type, row->types) || (row->group == GROUP_CAST && result == type))
      continue;
    Op *op = g_new(Op, 1);
    *op = (Op){.row = row, .index = table->ops->len, .type = type, .result = result};
    op->name = g_strconcat(row->name, ".", type_info[type].name, NULL);
    for (; op_role(op, op->arity); op->arity++)
      op->operands[op->arity] = letter_type(row, op_role(op, op->arity), type);
    g_ptr_array_add(table->ops, op);
    bool fresh = g_hash_table_insert(table->by_name, (char *)op->name, op);
    g_assert(fresh);
  }
}

static void *make_table(void *unused G_GNUC_UNUSED) {
  static Table table;
  table = (Table){g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
  const OpRow *parts[] = {op_integer_rows,   op_float_rows,        op_packed_rows,
                          op_ptx_rows,       op_ptx_compound_rows, op_rounded_rows,
                          op_half_rows,      op_wide_rows,         op_ptx_float_rows,
                          op_ptx_modes_rows, op_ptx_video_rows,    op_make_rich_rows()};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    for (const OpRow *row = parts[i]; row->name; row++)
      add_row(&table, row);
  return &table;
}

static const Table *table(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, make_table, NULL);
}

unsigned op_count(void) { return table()->ops->len; }

const Op *op_at(unsigned index) { return table()->ops->pdata[index]; }

const Op *op_find(const char *name) { return g_hash_table_lookup(table()->by_name, name); }

const Op *op_get(const char *row_name, Type type) {
  char name[LONGEST_NAME];
  if (strlen(row_name) + sizeof ".ushort3" > sizeof name)
    return NULL;
  g_stpcpy(g_stpcpy(g_stpcpy(name, row_name), "."), type_info[type].name);
  return op_find(name);
}

const Op *op_cast(Type from, Type to) {
  char row_name[LONGEST_NAME];
  g_stpcpy(g_stpcpy(row_name, "to_"), type_info[to].name);
  return op_get(row_name, from);
}

bool op_is_free(const Op *op) {
  return op->row->group == GROUP_CAST && type_is_integer(op->type) && type_is_integer(op->result) &&
         type_bits(op->type) == type_bits(op->result);
}

static Value evaluate_packed(const OpRow *row, const Value *words, unsigned *hazards) {
  Type lane = row->lane;
  Value result = 0;
  for (unsigned at = 0; at < 32; at += type_bits(lane)) {
    OpCall x = {.type = lane, .result = lane, .variant = row->variant};
    x.a.u = type_wrap(lane, words[0] >> at);
    x.b.u = type_wrap(lane, words[1] >> at);
    x.c.u = type_wrap(lane, words[2] >> at);
    Value part = row->evaluate(&x);
    *hazards |= x.hazards;
    if (row->sums_lanes)
      result += part;
    else
      result |= type_wrap(type_unsigned(lane), part) << at;
  }
  return result;
}

unsigned op_evaluate(const Op *op, Value *const operands[], const uint8_t *active, unsigned lanes,
                     Value *results) {
  const OpRow *row = op->row;
  if (row->evaluate_lanes)
    return row->evaluate_lanes(op, operands, active, lanes, results);
  if (!row->lane)
    return op_evaluate_with(row->evaluate, op, operands, active, lanes, results);
  unsigned hazards = 0;
  for (unsigned i = 0; i < lanes; i++) {
    if (!active[i])
      continue;
    Value words[OP_MAX_OPERANDS] = {0};
    for (unsigned j = 0; j < op->arity; j++)
      words[j] = operands[j][i];
    results[i] = type_wrap(op->result, evaluate_packed(row, words, &hazards));
  }
  return hazards;
}

char *op_expand(const Op *op, const char *text) {
  g_auto(GStrv) choices = g_strsplit(text, "@", -1);
  int choice = 0;
  if (choices[1])
    choice = __builtin_popcountll(op->row->types & (type_bit(op->type) - 1));
  GString *out = g_string_new(choices[choice]);
  const TypeInfo *info = &type_info[op->type];
  g_string_replace(out, "$T", info->c, 0);
  g_string_replace(out, "$U", type_info[type_unsigned(op->type)].c, 0);
  g_string_replace(out, "$P", info->is_signed ? "s$N" : info->name, 0);
  g_string_replace(out, "$?", "@", 0);
  g_string_replace(out, "$N", info->name + 1, 0);
  return g_string_free(out, FALSE);
}
