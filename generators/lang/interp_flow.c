// Executes statements. A jump moves its threads from the running mask to one that waits at its
// target, which works as every jump but a loop's own goes forward.
#include "generators/lang/machine.h"

typedef struct Label {
  unsigned ref;
  Mask *arrived;
  const struct Label *outer;
} Label;

typedef struct {
  Mask *broke, *continued;
  const Label *label;
} Targets;

static void execute(Machine *m, const Node *node, Mask *mask, const Targets *targets);

static bool is_running(const Machine *m, const Mask *mask) {
  return !(m->answer->hazards & HAZARD_RUNAWAY) && memchr(mask, 1, m->threads);
}

// Moves the threads whose condition is 0 from `mask` to `others`.
static void divide(const Machine *m, const Value *condition, Mask *mask, Mask *others) {
  EACH_ACTIVE(t) {
    mask[t] = condition[t] != 0;
    others[t] |= !mask[t];
  }
}

// Moves all threads from `from` to `to`.
static void transfer(const Machine *m, Mask *from, Mask *to) {
  unsigned threads = m->threads;
  for (unsigned t = 0; t < threads; t++) {
    to[t] |= from[t];
    from[t] = 0;
  }
}

static void branch(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  g_autofree Value *condition = machine_evaluate(m, node->kids[0], mask);
  g_autofree Mask *others = g_new0(Mask, m->threads);
  divide(m, condition, mask, others);
  execute(m, node->kids[1], mask, targets);
  execute(m, node->kids[2], others, targets);
  transfer(m, others, mask);
}

// A loop's counter, combined with its limit or its step.
static Value *with_counter(Machine *m, const Node *node, const char *row, unsigned kid,
                           const Mask *mask) {
  Value *values = machine_evaluate(m, node->kids[kid], mask);
  Value *operands[] = {machine_variable(m, node->ref), values};
  if (op_evaluate(op_get(row, node->kids[0]->type), operands, mask, m->threads, values))
    machine_refuse(m, node, HAZARD_RUNAWAY);
  return values;
}

static void assign(Machine *m, const Node *node, Value *owned, const Mask *mask) {
  machine_assign(m, node->ref, owned, mask);
  g_free(owned);
}

static Value *loop_condition(Machine *m, const Node *loop, const Mask *mask) {
  if (loop->kind == NODE_FOR)
    return with_counter(m, loop, "lt", 1, mask);
  return machine_evaluate(m, loop->kids[0], mask);
}

static void repeat(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  g_autofree Mask *done = g_new0(Mask, m->threads), *continued = g_new0(Mask, m->threads);
  bool counts = node->kind == NODE_FOR;
  if (counts)
    assign(m, node, machine_evaluate(m, node->kids[0], mask), mask);
  for (bool tests = counts || !node->tests_last; is_running(m, mask); tests = true) {
    if (tests) {
      g_autofree Value *condition = loop_condition(m, node, mask);
      divide(m, condition, mask, done);
    }
    execute(m, node->kids[node->count - 1], mask, &(Targets){done, continued, targets->label});
    transfer(m, continued, mask);
    if (counts)
      assign(m, node, with_counter(m, node, "add", 2, mask), mask);
  }
  transfer(m, done, mask);
}

// The kid at which a switch starts, or 0 for none.
static Value case_for(const Node *node, Value selector) {
  Value otherwise = 0;
  for (unsigned i = 1; i < node->count; i++)
    if (node->kids[i]->is_default)
      otherwise = i;
    else if (node->kids[i]->value == selector)
      return i;
  return otherwise;
}

static void choose(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  g_autofree Value *starts = machine_evaluate(m, node->kids[0], mask);
  g_autofree Mask *done = g_new0(Mask, m->threads), *running = g_new0(Mask, m->threads);
  EACH_ACTIVE(t) { starts[t] = case_for(node, starts[t]); }
  for (unsigned i = 1; i < node->count; i++) {
    EACH_ACTIVE(t) {
      mask[t] = starts[t] != i;
      running[t] |= starts[t] == i;
    }
    execute(m, node->kids[i]->kids[0], running,
            &(Targets){done, targets->continued, targets->label});
  }
  transfer(m, running, mask);
  transfer(m, done, mask);
}

static void labelled(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  g_autofree Mask *arrived = g_new0(Mask, m->threads);
  const Label label = {node->ref, arrived, targets->label};
  execute(m, node->kids[0], mask, &(Targets){targets->broke, targets->continued, &label});
  transfer(m, arrived, mask);
}

static Mask *label_mask(const Label *label, unsigned ref) {
  g_assert(label); // The checker has found it.
  if (label->ref == ref)
    return label->arrived;
  return label_mask(label->outer, ref);
}

static void jump(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  if (node->kind == NODE_TRAP)
    machine_refuse(m, node, HAZARD_TRAP);
  if (node->kind == NODE_BREAK)
    transfer(m, mask, targets->broke);
  else if (node->kind == NODE_CONTINUE)
    transfer(m, mask, targets->continued);
  else if (node->kind == NODE_GOTO)
    transfer(m, mask, label_mask(targets->label, node->ref));
  else // The threads end here.
    memset(mask, 0, m->threads);
}

static void (*const effects[NODE_KIND_COUNT])(Machine *, const Node *, const Mask *) = {
    [NODE_STORE] = machine_store,         [NODE_ATOMIC] = machine_atomic,
    [NODE_BARRIER] = machine_barrier,     [NODE_PRINT] = machine_print,
    [NODE_OBJECT] = machine_declare,      [NODE_SET] = machine_set,
    [NODE_CLOSURE] = machine_capture,     [NODE_INVOKE] = machine_invoke,
    [NODE_INTRINSIC] = machine_intrinsic,
};
static void (*const flows[NODE_KIND_COUNT])(Machine *, const Node *, Mask *, const Targets *) = {
    [NODE_IF] = branch,      [NODE_FOR] = repeat, [NODE_WHILE] = repeat, [NODE_SWITCH] = choose,
    [NODE_LABEL] = labelled, [NODE_GOTO] = jump,  [NODE_BREAK] = jump,   [NODE_CONTINUE] = jump,
    [NODE_RETURN] = jump,    [NODE_TRAP] = jump};

// Afterwards `mask` holds the threads that reach the end of the statement.
static void execute(Machine *m, const Node *node, Mask *mask, const Targets *targets) {
  if (!is_running(m, mask))
    return;
  if (node->kind == NODE_BLOCK) {
    for (unsigned i = 0; i < node->count; i++)
      execute(m, node->kids[i], mask, targets);
    machine_end_block(m, node);
  } else if (node->kind == NODE_ASSIGN) {
    assign(m, node, machine_evaluate(m, node->kids[0], mask), mask);
  } else if (effects[node->kind]) {
    effects[node->kind](m, node, mask);
  } else {
    flows[node->kind](m, node, mask, targets);
  }
}

void machine_run(Machine *m, const Node *body, const Mask *mask) {
  g_autofree Mask *running = g_memdup2(mask, m->threads);
  execute(m, body, running, &(Targets){0});
}
