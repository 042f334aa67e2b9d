// Switches: as a chain of tests, as a search by halves, or as a table of labels.
#include "generators/lower/writer.h"

#define LONGEST_TABLE 40

typedef struct {
  Value rank; // The value, changed so that its order is that of unsigned numbers.
  Value value;
  Label *label;
} Case;

typedef struct {
  Term selector;
  Case *cases; // In order, without the default.
  unsigned count;
  Label *otherwise;
} Dispatch;

static int by_rank(const void *a, const void *b) {
  const Case *x = a, *y = b;
  return (x->rank > y->rank) - (x->rank < y->rank);
}

static Term compare(Writer *w, const Dispatch *d, const char *relation, Value value) {
  Type type = d->selector.type;
  return lower_compute(w, TYPE_BOOL, TERMS(d->selector, lower_immediate(type, value)),
                       "setp.%s.%s #0, #1, #2;", relation, lower_type(type));
}

static void by_chain(Writer *w, const Dispatch *d, unsigned from, unsigned to) {
  for (unsigned i = from; i < to; i++)
    lower_jump_if(w, compare(w, d, "eq", d->cases[i].value), true, d->cases[i].label);
  lower_jump(w, d->otherwise);
}

static void by_halves(Writer *w, const Dispatch *d, unsigned from, unsigned to) {
  if (to - from <= 2) {
    by_chain(w, d, from, to);
    return;
  }
  unsigned middle = (from + to) / 2;
  Label upper = lower_label(w);
  lower_jump_if(w, compare(w, d, "ge", d->cases[middle].value), true, &upper);
  by_halves(w, d, from, middle);
  lower_place(w, &upper);
  by_halves(w, d, middle, to);
}

// The table's last entry is the default. Selectors outside it are clamped to that, or jump first.
static void by_table(Writer *w, const Node *node, const Dispatch *d, unsigned length) {
  Type type = type_unsigned(d->selector.type);
  const char *name = lower_type(type);
  Term index = lower_compute(w, type, TERMS(d->selector, lower_immediate(type, d->cases[0].value)),
                             "sub.%s #0, #1, #2;", name);
  if (lower_styled(w, node, STYLE_CLAMPED))
    index = lower_compute(w, type, &index, "min.%s #0, #1, %u;", name, length);
  else
    lower_jump_if(w, lower_compute(w, TYPE_BOOL, &index, "setp.gt.%s #0, #1, %u;", name, length),
                  true, d->otherwise);
  if (type == TYPE_U64)
    index = lower_compute(w, TYPE_U32, &index, "cvt.u32.u64 #0, #1;");
  g_autoptr(GString) targets = g_string_new(NULL);
  const Case *next = d->cases;
  for (unsigned i = 0; i < length; i++) {
    const Label *label = d->otherwise;
    if (next->rank - d->cases[0].rank == i)
      label = next++->label;
    g_string_append_printf(targets, "$L%u, ", label->number);
  }
  Label table = lower_label(w);
  lower_line(w, "  $L%u: .branchtargets %s$L%u;", table.number, targets->str, d->otherwise->number);
  lower_emit(w, "brx.idx %s, $L%u", index.text, table.number);
}

static void dispatch(Writer *w, const Node *node, const Dispatch *d) {
  Value span = LONGEST_TABLE;
  if (d->count)
    span = d->cases[d->count - 1].rank - d->cases[0].rank;
  if (span < LONGEST_TABLE && lower_styled(w, node, STYLE_TABLE))
    by_table(w, node, d, (unsigned)span + 1);
  else if (d->count > 2 && lower_styled(w, node, STYLE_BISECTED))
    by_halves(w, d, 0, d->count);
  else
    by_chain(w, d, 0, d->count);
}

// `labels` are this case's, and then that of what it falls through to.
static void write_case(Writer *w, const Node *one, Label *labels) {
  if (!lower_styled(w, one, STYLE_OUTLINED)) {
    lower_place(w, &labels[0]);
    lower_statement(w, one->kids[0]);
    return;
  }
  lower_jump(w, &labels[0]);
  GString *resumed = lower_begin_outlined(w);
  lower_place(w, &labels[0]);
  lower_statement(w, one->kids[0]);
  lower_jump(w, &labels[1]);
  lower_end_outlined(w, resumed);
}

void lower_switch(Writer *w, const Node *node) {
  unsigned count = node->count - 1;
  g_autofree Label *labels = g_new(Label, count + 1);
  g_autofree Case *cases = g_new(Case, count + 1);
  for (unsigned i = 0; i <= count; i++)
    labels[i] = lower_label(w);
  Dispatch d = {lower_in_register(w, lower_value(w, node->kids[0])), cases, 0, &labels[count]};
  Value sign = type_is_signed(d.selector.type) ? (Value)1 << 63 : 0;
  for (unsigned i = 0; i < count; i++) {
    const Node *one = node->kids[1 + i];
    if (one->is_default)
      d.otherwise = &labels[i];
    else
      cases[d.count++] = (Case){one->value ^ sign, one->value, &labels[i]};
  }
  qsort(cases, d.count, sizeof *cases, by_rank);
  dispatch(w, node, &d);
  const Exits exits = {node, &labels[count], NULL, w->exits};
  w->exits = &exits;
  for (unsigned i = 0; i < count; i++)
    write_case(w, node->kids[1 + i], &labels[i]);
  w->exits = exits.outer;
  lower_place(w, &labels[count]);
}
