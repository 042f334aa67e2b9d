// Patterns as text, and the patterns that a kernel suggests.
//
// The reduced kernel `out[t] = min(-a, 5)` has one chain of operations, (min.32 (neg.32) #). Each
// operand is a place to break it, so it suggests two patterns:
//
//   (min.32 !(neg.32) #)     (min.32 (neg.32) !#)
//
// The caller breaks each in turn, and keeps one that makes the failure go away. If another failure
// has (max.32 !(neg.32)), the two widen to (* !(neg.32)): a negation that feeds anything.
#include "generators/lang/intrinsic.h"
#include "generators/lang/object.h"
#include "generators/lower/lower.h"
#include "generators/shrink/pattern_tree.h"

#define MAX_DEPTH 6

// Operations that differ only in these ways become the same instruction, and share their bugs.
static char *kin_name(const char *row_name) {
  static const char *const rules[][2] = {
      {"^ptx_(r[znmp]i)_[su](\\d+)$", "to_\\2"},
      {"^ptx_|_relu$|_0x..$", ""},
      {"^(b?f16)_r[nz]$", "to_f16"},
      {"_r[nzud]$", ""},
      {"^to_[iu]", "to_"},
      {"^bf16", "f16"},
      {"^(v.*|f16.*)(min|max)", "\\1minmax"},
      {"^(sat|pack)_[su]\\d+$", "\\1"},
      {"(_|minmax)[su](\\d)", "\\1\\2"},
      {"^(majority|bit_select|parity)$", "lop3"},
      {"^v(add|sub|neg)2$", "vadd2"},
      {"^(lt|le|gt|ge)$", "order"},
      {"^(eq|ne)$", "equal"},
  };
  char *name = g_strdup(row_name);
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
    static GRegex *compiled[G_N_ELEMENTS(rules)];
    if (!compiled[i])
      compiled[i] = g_regex_new(rules[i][0], 0, 0, NULL);
    g_autofree char *before = name;
    name = g_regex_replace(compiled[i], before, -1, 0, rules[i][1], 0, NULL);
  }
  return name;
}

static void *make_labels(void *unused G_GNUC_UNUSED) {
  static const char *labels[PATTERN_MAX_OPS];
  g_assert(op_count() <= PATTERN_MAX_OPS);
  for (unsigned i = 0; i < op_count(); i++) {
    const Op *op = op_at(i);
    g_autofree char *kin = kin_name(op->row->name);
    g_autofree char *label =
        g_strdup_printf("%s.%s%u", kin, type_is_float(op->type) ? "f" : "", type_bits(op->type));
    if (type_is_rich(op->type) && type_info[op->type].kind != KIND_INT128) {
      g_free(label);
      label = g_strconcat(kin, ".", type_info[op->type].name, NULL);
    }
    labels[i] = g_intern_string(label);
  }
  return labels;
}

// Interned, and by the operation's index.
static const char *const *all_labels(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, make_labels, NULL);
}

const char *pattern_label(const Op *op) { return all_labels()[op->index]; }

static bool allow(Pattern *pattern, const char *text) {
  const char *const *labels = all_labels();
  const char *label = g_intern_string(text);
  bool is_any = g_str_equal(label, "*"), known = false;
  for (unsigned i = 0, count = op_count(); i < count; i++)
    if ((is_any || labels[i] == label) && !op_is_free(op_at(i)))
      pattern->ops[i] = known = true;
  if (known)
    pattern->label = label;
  return known;
}

static bool allow_intrinsic(Pattern *pattern, const char *label) {
  for (unsigned i = 0; i < intrinsic_count() && !pattern->of_intrinsic; i++)
    pattern->of_intrinsic = g_str_equal(intrinsic_at(i)->row.label, label);
  if (pattern->of_intrinsic)
    pattern->label = g_intern_string(label);
  return pattern->of_intrinsic;
}

void pattern_free(Pattern *pattern) {
  for (unsigned i = 0; pattern && i < pattern->count; i++)
    pattern_free(pattern->kids[i]);
  g_free(pattern);
}

static bool take(const char **at, char mark) {
  bool there = **at == mark;
  *at += there;
  return there;
}

static bool is_odd_unroll(Value count) {
  return count != KERNEL_UNROLL_ALL && __builtin_popcountll(count) > 1;
}

static bool has_one_operand(const Pattern *pattern) {
  return pattern->count == 1 && !pattern->kids[0]->style && !pattern->kids[0]->unroll;
}

static Pattern *parse(const char **at, unsigned depth, unsigned *cuts) {
  g_autoptr(Pattern) pattern = g_new0(Pattern, 1);
  pattern->cut = take(at, '!');
  *cuts += pattern->cut;
  pattern->constant = take(at, '#');
  if (pattern->constant)
    return g_steal_pointer(&pattern);
  if (pattern->cut && take(at, '~')) {
    g_autofree char *name = g_strndup(*at, strcspn(*at, " ()"));
    *at += strlen(name);
    pattern->style = style_find(name);
    return pattern->style ? g_steal_pointer(&pattern) : NULL;
  }
  if (pattern->cut && take(at, '@')) {
    char *end;
    guint64 count = g_ascii_strtoull(*at, &end, 10);
    *at = end;
    if (count >= KERNEL_UNROLL_ALL || !is_odd_unroll(count))
      return NULL;
    pattern->unroll = (unsigned)count;
    return g_steal_pointer(&pattern);
  }
  if (!take(at, '(') || depth > MAX_DEPTH)
    return NULL;
  g_autofree char *label = g_strndup(*at, strcspn(*at, " ()"));
  *at += strlen(label);
  if (!allow(pattern, label) && (depth > 0 || !allow_intrinsic(pattern, label)))
    return NULL;
  while (pattern->count < OP_MAX_OPERANDS && take(at, ' ')) {
    Pattern *kid = parse(at, depth + 1, cuts);
    if (!kid)
      return NULL;
    pattern->kids[pattern->count++] = kid;
  }
  if (!take(at, ')') || (pattern->of_intrinsic && !has_one_operand(pattern)))
    return NULL;
  return g_steal_pointer(&pattern);
}

Pattern *pattern_parse(const char *text) {
  if (g_str_has_prefix(text, OBJECT_PATTERN_OPENING))
    return object_pattern_parse(text);
  unsigned cuts = 0;
  g_autoptr(Pattern) pattern = parse(&text, 0, &cuts);
  if (!pattern || *text || cuts != 1 || pattern->cut)
    return NULL;
  return g_steal_pointer(&pattern);
}

static void append(GString *out, const Pattern *pattern) {
  if (pattern->cut)
    g_string_append_c(out, '!');
  if (pattern->constant) {
    g_string_append_c(out, '#');
    return;
  }
  if (pattern->style) {
    g_string_append_printf(out, "~%s", style_name(pattern->style));
    return;
  }
  if (pattern->unroll) {
    g_string_append_printf(out, "@%u", pattern->unroll);
    return;
  }
  g_string_append_printf(out, "(%s", pattern->label);
  for (unsigned i = 0; i < pattern->count; i++) {
    g_string_append_c(out, ' ');
    append(out, pattern->kids[i]);
  }
  g_string_append_c(out, ')');
}

char *pattern_text(const Pattern *pattern) {
  if (pattern->removed)
    return object_pattern_text(pattern);
  GString *out = g_string_new(NULL);
  append(out, pattern);
  return g_string_free(out, FALSE);
}

// The chain that ends in `node`. Its parts are added to `parts`, and their nodes to `used`.
static Pattern *chain(const Flow *flow, const Node *node, unsigned depth, GPtrArray *parts,
                      GPtrArray *used) {
  Pattern *pattern = g_new0(Pattern, 1);
  g_ptr_array_add(parts, pattern);
  g_ptr_array_add(used, (Node *)node);
  pattern->constant = depth && flow_is_constant(flow, node);
  if (pattern->constant)
    return pattern;
  allow(pattern, pattern_label(node->op));
  for (unsigned i = 0; i < node->count && depth < MAX_DEPTH; i++) {
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    flow_origins(flow, node->kids[i], origins);
    const Node *origin = NULL;
    for (unsigned j = 0; j < origins->len; j++) {
      const Node *other = origins->pdata[j];
      bool usable = other->op || (other->kind == NODE_CONST && origins->len == 1);
      if (usable && !g_ptr_array_find(used, other, NULL))
        origin = other;
    }
    if (origin)
      pattern->kids[pattern->count++] = chain(flow, origin, depth + 1, parts, used);
  }
  return pattern;
}

// The end of the longest chain from an operation that is not in `covered`.
static const Node *longest(const Flow *flow, GPtrArray *covered) {
  const Node *best = NULL;
  unsigned best_size = 0;
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    const Node *node = flow->nodes->pdata[i];
    if (!node->op || op_is_free(node->op) || g_ptr_array_find(covered, node, NULL))
      continue;
    g_autoptr(GPtrArray) parts = g_ptr_array_new(), used = g_ptr_array_new();
    pattern_free(chain(flow, node, 0, parts, used));
    unsigned size = flow_is_constant(flow, node) ? 0 : parts->len;
    if (size >= best_size) { // The later one is nearer to the result.
      best = node;
      best_size = size;
    }
  }
  return best;
}

const Node *pattern_root(const Kernel *kernel) {
  g_autoptr(Flow) flow = flow_new(kernel);
  g_autoptr(GPtrArray) none = g_ptr_array_new();
  return longest(flow, none);
}

// An intrinsic that needs no other operation before it.
static bool is_lone_intrinsic(const Pattern *part) {
  for (unsigned i = 0; i < part->count; i++)
    if (!part->kids[i]->constant)
      return false;
  for (unsigned i = 0; i < op_count(); i++)
    if (part->ops[i])
      return op_at(i)->row->binding == BIND_CALL && op_at(i)->row->group != GROUP_ORDER;
  return false;
}

static Pattern *without_other_operations(const Pattern *pattern) {
  Pattern *copy = g_memdup2(pattern, sizeof *pattern);
  copy->count = 0;
  for (unsigned i = 0; i < pattern->count; i++)
    if (pattern->kids[i]->constant || pattern->kids[i]->cut)
      copy->kids[copy->count++] = without_other_operations(pattern->kids[i]);
  return copy;
}

Pattern *pattern_core(const Pattern *pattern) {
  if (pattern->removed)
    return g_memdup2(pattern, sizeof *pattern);
  Pattern *core = NULL;
  for (unsigned i = 0; i < pattern->count && !core; i++) {
    if (pattern->kids[i]->cut)
      return without_other_operations(pattern);
    core = pattern_core(pattern->kids[i]);
  }
  return core;
}

static const Pattern *broken_operand(const Pattern *core) {
  unsigned i = 0;
  while (!core->kids[i]->cut)
    i++;
  return core->kids[i];
}

static Pattern *general_pattern(Style style) {
  g_autofree char *text = g_strdup_printf("(* !~%s)", style_name(style));
  return pattern_parse(text);
}

bool pattern_is_of_any_node(const Pattern *pattern) {
  if (pattern->count != 1 || (!pattern->kids[0]->style && !pattern->kids[0]->unroll))
    return false;
  return g_str_equal(pattern->label, "*");
}

bool pattern_bans_style(const Pattern *pattern) {
  return pattern_is_of_any_node(pattern) && pattern->kids[0]->style;
}

Pattern *pattern_widen(const Pattern *a, const Pattern *b) {
  if (a->removed || b->removed)
    return NULL;
  g_autoptr(Pattern) first = pattern_core(a), second = pattern_core(b);
  Style style = broken_operand(first)->style;
  if (style != broken_operand(second)->style)
    return NULL;
  if (style && first->label != second->label)
    return general_pattern(style);
  if (style || broken_operand(first)->unroll || broken_operand(second)->unroll)
    return NULL;
  const char *operand = broken_operand(first)->label;
  bool same_user = first->label == second->label;
  bool same_operand = operand == broken_operand(second)->label;
  g_autofree char *text = NULL;
  if (same_user && !same_operand)
    text = g_strdup_printf("(%s !(*))", first->label);
  else if (!same_user && same_operand && operand) // A constant has no label.
    text = g_strdup_printf("(* !(%s))", operand);
  else
    return NULL;
  return pattern_parse(text);
}

bool pattern_names_operand(const Pattern *pattern) {
  if (pattern->removed)
    return true;
  g_autoptr(Pattern) core = pattern_core(pattern);
  return g_strcmp0(broken_operand(core)->label, "*") != 0;
}

bool pattern_names_user(const Pattern *pattern) {
  if (pattern->removed)
    return false;
  g_autoptr(Pattern) core = pattern_core(pattern);
  return pattern_is_of_any_node(core) || g_strcmp0(core->label, "*") != 0;
}

const char *pattern_culprit(const Pattern *pattern) {
  if (pattern->cut && is_lone_intrinsic(pattern))
    return pattern->label;
  const char *label = NULL;
  for (unsigned i = 0; i < pattern->count && !label; i++)
    label = pattern_culprit(pattern->kids[i]);
  return label;
}

// A style that picks the operation's instructions is the narrowest thing to avoid, so it goes
// first.
static void suggest_styles(const Node *node, GPtrArray *patterns) {
  if (!node->op || op_is_free(node->op))
    return;
  Styles of_forms = lower_op_styles(node->op);
  styles_add(&of_forms, STYLE_FUSED);
  styles_add(&of_forms, STYLE_JOINED);
  styles_add(&of_forms, STYLE_OVERSIZED);
  for (unsigned i = 0; i < styles_count(&node->styles); i++) {
    Style style = styles_at(&node->styles, i);
    g_autofree char *text =
        g_strdup_printf("(%s !~%s)", pattern_label(node->op), style_name(style));
    g_ptr_array_insert(patterns, styles_have(&of_forms, style) ? 0 : -1, pattern_parse(text));
  }
}

static void add_styles(Styles *sum, const Styles *more) {
  for (unsigned i = 0; i < styles_count(more); i++)
    styles_add(sum, styles_at(more, i));
}

// For the styles of statements, or else of the expressions that have no label. The last styles are
// those of control, which say the most.
static void suggest_general(const Flow *flow, bool of_statements, GPtrArray *patterns) {
  Styles styles = {0};
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    const Node *node = flow->nodes->pdata[i];
    bool has_label = node->op && !op_is_free(node->op);
    if (!has_label && node_is_expression(node) != of_statements)
      add_styles(&styles, &node->styles);
  }
  for (unsigned i = styles_count(&styles); i-- > 0;)
    g_ptr_array_add(patterns, general_pattern(styles_at(&styles, i)));
}

static void suggest_unroll(const Node *node, GPtrArray *patterns) {
  if (!node_is_loop(node) || !is_odd_unroll(node->unroll))
    return;
  g_autofree char *text = g_strdup_printf("(* !@%u)", (unsigned)node->unroll);
  g_ptr_array_insert(patterns, 0, pattern_parse(text));
}

static bool is_suggested(const GPtrArray *patterns, const char *text) {
  bool found = false;
  for (unsigned i = 0; i < patterns->len && !found; i++) {
    g_autofree char *other = pattern_text(patterns->pdata[i]);
    found = g_str_equal(other, text);
  }
  return found;
}

static void suggest_intrinsic(const Flow *flow, const Node *node, GPtrArray *patterns) {
  const Intrinsic *intrinsic = intrinsic_of(node);
  if (!intrinsic)
    return;
  g_autoptr(GPtrArray) origins = g_ptr_array_new();
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    if (pattern_intrinsic_operand(node, i))
      flow_origins(flow, *pattern_intrinsic_operand(node, i), origins);
  for (unsigned i = 0; i < origins->len; i++) {
    const Node *origin = origins->pdata[i];
    g_autofree char *text = NULL;
    if (flow_is_constant(flow, origin))
      text = g_strdup_printf("(%s !#)", intrinsic->row.label);
    else if (origin->op)
      text = g_strdup_printf("(%s !(%s))", intrinsic->row.label, pattern_label(origin->op));
    if (text && !is_suggested(patterns, text))
      g_ptr_array_add(patterns, pattern_parse(text));
  }
}

GPtrArray *pattern_suggest(const Kernel *kernel) {
  GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
  g_autoptr(Flow) flow = flow_new(kernel);
  object_pattern_suggest(kernel, patterns);
  suggest_general(flow, true, patterns);
  for (unsigned i = 0; i < flow->nodes->len; i++)
    suggest_intrinsic(flow, flow->nodes->pdata[i], patterns);
  g_autoptr(GPtrArray) covered = g_ptr_array_new();
  for (const Node *root; (root = longest(flow, covered));) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new(), used = g_ptr_array_new();
    g_autoptr(Pattern) whole = chain(flow, root, 0, parts, used);
    g_ptr_array_extend(covered, used, NULL, NULL);
    int start = (int)patterns->len;
    for (unsigned i = 1; i < parts->len; i++) {
      Pattern *part = parts->pdata[i];
      part->cut = true;
      g_autofree char *text = pattern_text(whole);
      g_ptr_array_insert(patterns, is_lone_intrinsic(part) ? start : -1, pattern_parse(text));
      part->cut = false;
    }
  }
  for (unsigned i = 0; i < flow->nodes->len; i++)
    suggest_styles(flow->nodes->pdata[i], patterns);
  suggest_general(flow, false, patterns);
  for (unsigned i = 0; i < flow->nodes->len; i++)
    suggest_unroll(flow->nodes->pdata[i], patterns);
  return patterns;
}

Styles pattern_telling_styles(const Kernel *kernel) {
  static const Style copying[] = {STYLE_PEELED, STYLE_DOUBLED, STYLE_TWO_ENTRIES};
  g_autoptr(Flow) flow = flow_new(kernel);
  g_autoptr(GPtrArray) given = g_ptr_array_new();
  Styles styles = {0};
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    const Node *node = flow->nodes->pdata[i];
    for (size_t j = 0; j < G_N_ELEMENTS(copying); j++)
      if (styles_have(&node->styles, copying[j]))
        styles_add(&styles, copying[j]);
    if (node->kind != NODE_COLLECTIVE)
      continue;
    Node *value = node->kids[collective_has_mask(node->collective)];
    g_ptr_array_add(given, value);
    flow_origins(flow, value, given);
  }
  for (unsigned i = 0; i < given->len; i++)
    add_styles(&styles, &((const Node *)given->pdata[i])->styles);
  return styles;
}

GPtrArray *pattern_flow(const Kernel *kernel) {
  static const char *const statements[NODE_KIND_COUNT] = {
      [NODE_IF] = "if",        [NODE_FOR] = "for",        [NODE_CALL] = "call",
      [NODE_PRINT] = "printf", [NODE_WHILE] = "for",      [NODE_SWITCH] = "switch",
      [NODE_GOTO] = "goto",    [NODE_BARRIER] = "barrier"};
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(Flow) flow = flow_new(kernel);
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    const Node *node = flow->nodes->pdata[i];
    if (statements[node->kind])
      g_ptr_array_add(words, g_strdup(statements[node->kind]));
    if (node_intrinsic(node))
      g_ptr_array_add(words, g_strdup(node_intrinsic(node)));
    if (intrinsic_of(node))
      g_ptr_array_add(words, g_strdup(intrinsic_of(node)->row.label));
    if (!node->op || op_is_free(node->op))
      continue;
    g_ptr_array_add(words, g_strdup(pattern_label(node->op)));
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    for (unsigned j = 0; j < node->count; j++)
      flow_origins(flow, node->kids[j], origins);
    for (unsigned j = 0; j < origins->len; j++) {
      const Op *source = ((const Node *)origins->pdata[j])->op;
      if (source)
        g_ptr_array_add(words,
                        g_strjoin("<", pattern_label(node->op), pattern_label(source), NULL));
    }
  }
  Features features = object_features(kernel);
  for (unsigned i = 0; feature_at(features, i); i++)
    g_ptr_array_add(words, g_strdup(feature_name(feature_at(features, i))));
  return words;
}
