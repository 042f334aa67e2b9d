// Titles, from the reduced kernel.
#include "harness/bugs/title.h"
#include "generators/lang/intrinsic.h"
#include "generators/lang/object.h"
#include "generators/shrink/pattern.h"

#define MAX_TITLE_EXPRESSION 90

typedef struct {
  const Kernel *kernel;
  GPtrArray *leaves; // Their source text, in order of appearance.
} Naming;

// Calls the inputs a, b, c.
static char *name_leaf(const Node *node, void *data) {
  Naming *naming = data;
  if (node->op || node->kind == NODE_CONST)
    return NULL;
  g_autofree char *text = print_expression(naming->kernel, node, NULL, NULL);
  unsigned index = naming->leaves->len;
  if (!g_ptr_array_find_with_equal_func(naming->leaves, text, g_str_equal, &index)) {
    index = naming->leaves->len;
    g_ptr_array_add(naming->leaves, g_steal_pointer(&text));
  }
  return g_strdup_printf("%c", 'a' + MIN(index, 25));
}

// The most telling kind of statement that the kernel has.
static const char *surroundings(const Kernel *kernel) {
  static const struct {
    NodeKind kind;
    const char *words;
  } kinds[] = {{NODE_COLLECTIVE, " with a collective"},
               {NODE_ATOMIC, " with an atomic"},
               {NODE_BARRIER, " with a barrier"},
               {NODE_SWITCH, " with a switch"},
               {NODE_FOR, " with a loop"},
               {NODE_WHILE, " with a loop"},
               {NODE_IF, " with a branch"},
               {NODE_CALL, " with a call"}};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (node_count(kernel->program, kinds[i].kind))
      return kinds[i].words;
  return "";
}

// `root` may be NULL.
static char *expression_of(const Kernel *kernel, const Node *root) {
  if (!root)
    return g_strdup("a copy");
  g_autoptr(GPtrArray) leaves = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *text = print_expression(kernel, root, name_leaf, &(Naming){kernel, leaves});
  if (strlen(text) > MAX_TITLE_EXPRESSION)
    return g_strdup_printf("%.*s…", MAX_TITLE_EXPRESSION, text);
  return g_steal_pointer(&text);
}

// The label of the kernel's last intrinsic, or NULL.
static const char *last_intrinsic(const Kernel *kernel) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (unsigned i = nodes->len; i-- > 0;)
    if (intrinsic_of(nodes->pdata[i]))
      return intrinsic_of(nodes->pdata[i])->row.label;
  return NULL;
}

// " with fence", " with objects (union, array)", or else the same as surroundings.
static char *context_of(const Kernel *kernel) {
  const char *intrinsic = last_intrinsic(kernel);
  if (intrinsic)
    return g_strconcat(" with ", intrinsic, NULL);
  Features features = object_features(kernel);
  if (features != HAS_CLASS)
    features &= ~(Features)HAS_CLASS;
  if (!features)
    return g_strdup(surroundings(kernel));
  GString *out = g_string_new(" with objects (");
  for (unsigned i = 0; feature_at(features, i); i++)
    g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", feature_name(feature_at(features, i)));
  return g_string_free(g_string_append_c(out, ')'), FALSE);
}

// The last of the intrinsics with the most operands and results, since the others mostly set it up
// or wait for it. NULL if none has any.
static const Node *main_intrinsic(const Kernel *kernel) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  const Node *best = NULL;
  unsigned most = 1;
  for (unsigned i = 0; i < nodes->len; i++) {
    const Intrinsic *intrinsic = intrinsic_of(nodes->pdata[i]);
    if (!intrinsic || intrinsic->operand_count + intrinsic->result_count < most)
      continue;
    most = intrinsic->operand_count + intrinsic->result_count;
    best = nodes->pdata[i];
  }
  return best;
}

// Reduction makes a plain input of each operand that it can, so any other is a part of the bug.
static char *describe_intrinsic(const Kernel *kernel, const Node *node) {
  const Intrinsic *intrinsic = intrinsic_of(node);
  for (unsigned i = 0; i < intrinsic->operand_count; i++) {
    const Node *operand = node->kids[i];
    if (intrinsic->operands[i].kind != SLOT_VALUE)
      continue;
    if (operand->kind == NODE_CONST)
      return g_strconcat(intrinsic->row.name, " with a constant operand", NULL);
    if (operand->op) {
      g_autofree char *expression = expression_of(kernel, operand);
      return g_strconcat(intrinsic->row.name, " of ", expression, NULL);
    }
  }
  return g_strdup(intrinsic->row.name);
}

// Beside an intrinsic, the longest expression is seldom more than an index.
static char *subject_of(const Kernel *kernel) {
  const Node *intrinsic = main_intrinsic(kernel);
  if (intrinsic)
    return describe_intrinsic(kernel, intrinsic);
  g_autofree char *expression = expression_of(kernel, pattern_root(kernel));
  g_autofree char *context = context_of(kernel);
  return g_strconcat(expression, context, NULL);
}

static const char *const predicates[STATUS_COUNT] = {
    [STATUS_WRONG_VALUE] = "gives the wrong value",
    [STATUS_WRONG_PRINT] = "prints the wrong text",
    [STATUS_FAULT] = "makes the kernel fault",
    [STATUS_HANG] = "makes the kernel hang",
    [STATUS_COMPILER_CRASH] = "crashes the compiler",
    [STATUS_COMPILER_HANG] = "makes the compiler hang",
    [STATUS_REJECTED] = "is valid, but rejected",
};

char *title_of_whole_test(const Failure *failure) {
  const Test *test = failure->test;
  Status status = failure->result->status;
  g_autofree char *culprit = NULL;
  if (failure->stage)
    culprit = failure_name_stage(failure, failure->stage);
  else
    culprit = g_strdup(failure->bad->name);
  if (test->generated)
    return g_strdup_printf("%s: %s in a kernel of %u operations", culprit, status_name(status),
                           kernel_ops(test->generated->kernel));
  const char *predicate = predicates[status];
  if (!predicate || (!failure->stage && !status_in_compiler(status)))
    predicate = "gives another result than an unoptimised build";
  g_autofree char *file = g_filename_display_name(test->file_name);
  if (test->c)
    return g_strdup_printf("%s: %s in %s %s", culprit, test->c->kernel, file, predicate);
  return g_strdup_printf("%s: %s %s", culprit, file, predicate);
}

char *title_of_failure(const Failure *failure) {
  const Test *test = failure->test;
  const Result *result = failure->result;
  g_autofree char *subject = subject_of(test->generated->kernel);
  const char *company = test->batch->len > 1 ? " among other kernels" : "";
  return g_strdup_printf("%s: %s%s %s", failure->levels, subject, company,
                         predicates[result->status]);
}
