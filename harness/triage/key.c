// Keys and titles, from the reduced kernel.
#include "harness/triage/key.h"
#include "generators/shrink/pattern.h"
#include "harness/base/words.h"
#include "harness/triage/ptx_flow.h"

#define MAX_TITLE_EXPRESSION 90

// Without widths, since a front end's passes treat them all alike.
static char *source_flow(const Kernel *kernel) {
  g_autoptr(GRegex) widths =
      g_regex_new("(?<=to_|to_f|\\.f)\\d+|(?<=[a-z])[24](?=\\.)|\\.\\d+", 0, 0, NULL);
  g_autoptr(GPtrArray) words = pattern_flow(kernel);
  for (unsigned i = 0; i < words->len; i++) {
    g_autofree char *word = words->pdata[i];
    words->pdata[i] = g_regex_replace_literal(widths, word, -1, 0, "", 0, NULL);
  }
  return words_join_set(words);
}

static char *assembler_flow(const Lab *lab, const Kernel *kernel, const Build *build,
                            GError **error) {
  g_autoptr(Compiled) compiled = trial_compile(lab, kernel, build, error);
  if (!compiled || !compiled->ptx)
    return compiled ? source_flow(kernel) : NULL;
  g_autofree char *ptx = compiled_ptx_text(compiled);
  g_autofree char *flow = ptx_flow(ptx);
  if (strchr(flow, '>'))
    return g_steal_pointer(&flow);
  g_autofree char *source = source_flow(kernel); // One instruction alone says too little.
  return g_strjoin(" from ", flow, source, NULL);
}

bool key_is_message(const Outcome *outcome) {
  return symptom_in_compiler(outcome->symptom) && signature_names_cause(outcome->detail);
}

char *key_of_message(const Blame *blame, const Outcome *outcome) {
  return g_strjoin(": ", blame_stage(blame), symptom_name(outcome->symptom), outcome->detail, NULL);
}

char *key_head(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome) {
  Symptom symptom =
      outcome->symptom == SYMPTOM_WRONG_PRINT ? SYMPTOM_WRONG_VALUE : outcome->symptom;
  g_autofree char *head = symptom_in_compiler(symptom)
                              ? key_of_message(blame, outcome)
                              : g_strjoin(": ", blame_stage(blame), symptom_name(symptom), NULL);
  return g_strconcat(head, exhibit->unit->len > 1 ? ": only among other kernels" : "", NULL);
}

char *key_make(const Lab *lab, const Exhibit *exhibit, const Blame *blame, const Outcome *outcome,
               GError **error) {
  if (key_is_message(outcome))
    return key_of_message(blame, outcome);
  const Kernel *kernel = exhibit->specimen->kernel;
  g_autofree char *head = key_head(exhibit, blame, outcome);
  g_autofree char *what = !symptom_in_compiler(outcome->symptom) && !blame_is_on_front(blame)
                              ? assembler_flow(lab, kernel, blame->bad, error)
                              : source_flow(kernel);
  return what ? g_strjoin(": ", head, what, NULL) : NULL;
}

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

static char *subject(const Exhibit *exhibit) {
  const Kernel *kernel = exhibit->specimen->kernel;
  const Node *root = pattern_root(kernel), *program = kernel->program;
  g_autoptr(GPtrArray) leaves = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *text = root
                              ? print_expression(kernel, root, name_leaf, &(Naming){kernel, leaves})
                              : g_strdup("a copy");
  const char *where = node_count(program, NODE_COLLECTIVE) ? " with a collective"
                      : node_count(program, NODE_ATOMIC)   ? " with an atomic"
                      : node_count(program, NODE_BARRIER)  ? " with a barrier"
                      : node_count(program, NODE_SWITCH)   ? " with a switch"
                      : node_count(program, NODE_FOR) || node_count(program, NODE_WHILE)
                          ? " with a loop"
                      : node_count(program, NODE_IF)   ? " with a branch"
                      : node_count(program, NODE_CALL) ? " with a call"
                                                       : "";
  return g_strdup_printf("%.*s%s%s%s", MAX_TITLE_EXPRESSION, text,
                         strlen(text) > MAX_TITLE_EXPRESSION ? "…" : "", where,
                         exhibit->unit->len > 1 ? " among other kernels" : "");
}

char *key_title(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome) {
  static const char *const predicates[SYMPTOM_COUNT] = {
      [SYMPTOM_WRONG_VALUE] = "gives the wrong value",
      [SYMPTOM_WRONG_PRINT] = "prints the wrong text",
      [SYMPTOM_FAULT] = "makes the kernel fault",
      [SYMPTOM_HANG] = "makes the kernel hang",
      [SYMPTOM_COMPILER_CRASH] = "crashes the compiler",
      [SYMPTOM_COMPILER_HANG] = "makes the compiler hang",
      [SYMPTOM_REJECTED] = "is valid, but rejected",
  };
  g_autofree char *what = subject(exhibit);
  return g_strdup_printf("%s: %s %s", blame->levels, what, predicates[outcome->symptom]);
}
