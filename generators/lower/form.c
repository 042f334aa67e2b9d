// Expands the rows of forms, once, into a list for each operation.
#include "generators/lower/form.h"
#include "generators/lower/writer.h"
#include <fenv.h>

typedef struct {
  const char *row;
  const char *names[2][3]; // For integers and for floats: itself, its opposite, and swapped.
} Comparison;

static const Comparison comparisons[] = {
    {"eq", {{"eq", "ne", "eq"}, {"eq", "neu", "eq"}}},
    {"ne", {{"ne", "eq", "ne"}, {"neu", "eq", "neu"}}},
    {"lt", {{"lt", "ge", "gt"}, {"lt", "geu", "gt"}}},
    {"le", {{"le", "gt", "ge"}, {"le", "gtu", "ge"}}},
    {"gt", {{"gt", "le", "lt"}, {"gt", "leu", "lt"}}},
    {"ge", {{"ge", "lt", "le"}, {"ge", "ltu", "le"}}},
};

static const char *const *comparison_names(const Op *op) {
  for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
    if (g_str_equal(comparisons[i].row, op->row->name))
      return comparisons[i].names[type_is_float(op->type)];
  return NULL;
}

const char *form_comparison(const Op *op) {
  if (op->row->group != GROUP_COMPARE || op->type == TYPE_BOOL)
    return NULL;
  return comparison_names(op)[0];
}

static const char *rounding(const Op *op) {
  if (op->row->group != GROUP_ROUNDED)
    return "rn";
  switch (op->row->variant) {
  case FE_TOWARDZERO:
    return "rz";
  case FE_UPWARD:
    return "rp";
  case FE_DOWNWARD:
    return "rm";
  default:
    return "rn";
  }
}

// What $ and this letter stand for. `op` is NULL for a passage.
static Term meaning(const Op *op, Type type, char letter) {
  static const double reals[] = {1, -1, -0.0, 0.5};
  unsigned bits = type_bits(type);
  char sign = type_is_signed(type) ? 's' : 'u';
  switch (letter) {
  case 'P':
    return lower_named(type, "%s", lower_type(type));
  case 'S':
  case 'U':
  case 'B':
    return lower_named(type, "%c%u", g_ascii_tolower(letter), bits);
  case 'V':
    return lower_named(type, "%c32", sign);
  case 'Q':
    return lower_named(type, "%c64", sign);
  case 'N':
    return lower_immediate(TYPE_U32, bits);
  case 'M':
    return lower_immediate(TYPE_U32, bits - 1);
  case 'G':
    return lower_immediate(TYPE_U64, (Value)1 << (bits - 1));
  case 'L':
    return lower_immediate(type, type_min(type));
  case 'H':
    return lower_immediate(type, type_max(type));
  default:
    break;
  }
  if (g_ascii_isdigit(letter))
    return lower_immediate(type, type_from_real(type, reals[letter - '1']));
  g_assert(op);
  switch (letter) {
  case 'R':
    return lower_named(type, "%s", lower_type(op->result));
  case 'O':
    return lower_named(type, "%.*s", (int)strcspn(op->row->name, "_"), op->row->name);
  case 'D':
    return lower_named(type, "%s", rounding(op));
  case 'I':
    return lower_named(type, "%si", rounding(op));
  default:
    return lower_named(type, "%s", comparison_names(op)[strchr("CXW", letter) - "CXW"]);
  }
}

static void add_form(GArray *forms, Style style, GString *text, unsigned sm) {
  Form form = {style, g_string_free(text, FALSE), sm, false};
  form.takes_guard = form.text[0] != '{' && !strchr(form.text, '@');
  g_array_append_val(forms, form);
}

static void add_row(GArray *forms, const FormRow *row, const Op *op, Type type) {
  GString *text = g_string_new(NULL);
  for (const char *at = row->text; *at; at++) {
    if (*at == '$') {
      Term term = meaning(op, type, *++at);
      g_string_append(text, term.text);
    } else if (*at == 't' && at > row->text && at[-1] == '#') {
      g_string_append_c(text, lower_class_letter(type));
    } else {
      g_string_append_c(text, *at);
    }
  }
  add_form(forms, row->style, text, row->sm);
}

static bool is_named(const Op *op, char *const *patterns) {
  for (; *patterns; patterns++) {
    bool starts_alike = **patterns == op->name[0];
    if (starts_alike && g_pattern_match_simple(*patterns, op->row->name))
      return true;
  }
  return false;
}

static void add_to_named(GArray **by_op, const FormRow *row) {
  g_auto(GStrv) patterns = g_strsplit(row->rows, " ", -1);
  bool any = false;
  for (unsigned i = 0; i < op_count(); i++) {
    const Op *op = op_at(i);
    if (op->row->group == GROUP_RICH || !type_in(op->type, row->types) || !is_named(op, patterns))
      continue;
    add_row(by_op[i], row, op, row->style == STYLE_LANES ? op->row->lane : op->type);
    any = true;
  }
  g_assert(any);
}

typedef struct {
  GArray **by_op, *passages[TYPE_COUNT]; // Of Form.
} Table;

static GArray *own_forms(const Op *op) {
  GArray *forms = g_array_new(TRUE, TRUE, sizeof(Form));
  if (!op->row->ptx)
    return forms;
  g_autofree char *ptx = op_expand(op, op->row->ptx);
  add_form(forms, STYLE_PLAIN, g_string_new(g_strdelimit(ptx, "%", '#')), 0);
  return forms;
}

static void *make_table(void *unused G_GNUC_UNUSED) {
  static Table table;
  table.by_op = g_new0(GArray *, op_count());
  for (unsigned i = 0; i < op_count(); i++)
    table.by_op[i] = own_forms(op_at(i));
  const FormRow *parts[] = {form_integer_rows, form_cast_rows, form_float_rows, form_packed_rows};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    for (const FormRow *row = parts[i]; row->text; row++)
      add_to_named(table.by_op, row);
  for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++) {
    table.passages[type] = g_array_new(TRUE, TRUE, sizeof(Form));
    for (const FormRow *row = form_passage_rows; row->text; row++)
      if (type_in(type, row->types))
        add_row(table.passages[type], row, NULL, type);
  }
  return &table;
}

static const Table *table(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, make_table, NULL);
}

const Form *form_list(const Op *op) { return (const Form *)table()->by_op[op->index]->data; }

const Form *form_passages(Type type) { return (const Form *)table()->passages[type]->data; }

const Form *form_plain(const Op *op, unsigned sm) {
  const Form *by_lanes = NULL;
  for (const Form *form = form_list(op); form->text; form++) {
    if (form->style == STYLE_PLAIN && form->sm <= sm)
      return form;
    if (form->style == STYLE_LANES)
      by_lanes = form;
  }
  return by_lanes;
}

Styles lower_op_styles(const Op *op) {
  Styles styles = {0};
  for (const Form *form = form_list(op); form->text; form++)
    if (form->style != STYLE_PLAIN)
      styles_add(&styles, form->style);
  return styles;
}
