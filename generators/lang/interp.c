// Executes statements and expressions for all threads at once.
#include "generators/lang/interp.h"
#include <math.h>

#define MAX_STEPS 40000 // Nodes evaluated.
#define MAX_LINES 2048  // All must fit the device's printf buffer.

typedef uint8_t Mask; // One for each thread.

typedef struct {
  Mask *broke, *continued;
} Loop;

typedef struct {
  const Kernel *kernel;
  Answer *answer;
  unsigned threads, steps, lines;
  Value *variables; // variable_count rows of `threads`.
  Mask *assigned;   // Likewise.
  unsigned *line_numbers;
  GString *printed;
} Machine;

#define EACH_ACTIVE(t)                                                                             \
  for (unsigned t = 0; t < m->threads; t++)                                                        \
    if (mask[t])

static Value *evaluate(Machine *m, const Node *node, const Mask *mask);
static void execute(Machine *m, const Node *node, Mask *mask, const Loop *loop);

static void refuse(Machine *m, const Node *node, unsigned hazards) {
  if (!hazards)
    return;
  m->answer->hazards |= hazards;
  hazards |= GPOINTER_TO_UINT(g_hash_table_lookup(m->answer->undefined, node));
  g_hash_table_insert(m->answer->undefined, (Node *)node, GUINT_TO_POINTER(hazards));
}

static bool is_running(const Machine *m, const Mask *mask) {
  return !(m->answer->hazards & HAZARD_RUNAWAY) && memchr(mask, 1, m->threads);
}

static Value *variable(const Machine *m, unsigned ref) {
  return m->variables + (size_t)ref * m->threads;
}

static Mask *assigned(const Machine *m, unsigned ref) {
  return m->assigned + (size_t)ref * m->threads;
}

static void assign(Machine *m, unsigned ref, const Value *values, const Mask *mask) {
  Value *to = variable(m, ref);
  Mask *known = assigned(m, ref);
  EACH_ACTIVE(t) {
    to[t] = values[t];
    known[t] = 1;
  }
}

static Value builtin(const Kernel *kernel, unsigned ref, unsigned thread) {
  if (ref == BUILTIN_THREAD)
    return thread;
  unsigned axis = (ref - 1) % 3;
  if (ref >= BUILTIN_BLOCK_DIM)
    return (ref >= BUILTIN_GRID_DIM ? kernel->grid : kernel->block)[axis];
  const unsigned *sizes = kernel->block;
  if (ref >= BUILTIN_BLOCK_IDX) {
    thread /= sizes[0] * sizes[1] * sizes[2];
    sizes = kernel->grid;
  }
  for (unsigned i = 0; i < axis; i++)
    thread /= sizes[i];
  return thread % sizes[axis];
}

// The elements that a load or a store reaches. One out of bounds is refused, and then wraps.
static Value *locate(Machine *m, const Node *node, const Mask *mask) {
  Value *at = evaluate(m, node->kids[0], mask);
  Value room = m->kernel->storage[node->ref].count - node->value;
  EACH_ACTIVE(t) {
    if (at[t] >= room) {
      refuse(m, node, HAZARD_BOUNDS);
      at[t] = (uint32_t)at[t] % room;
    }
    at[t] += node->value;
  }
  return at;
}

static void load(Machine *m, const Node *node, const Mask *mask, Value *values) {
  g_autofree Value *at = locate(m, node, mask);
  const Writer *writers = m->answer->writers[node->ref];
  const Value *data = writers ? m->answer->outputs[node->ref] : m->kernel->storage[node->ref].data;
  EACH_ACTIVE(t) {
    values[t] = data[at[t]];
    if (writers && (!writers[at[t]].store || writers[at[t]].thread != t))
      refuse(m, node, writers[at[t]].store ? HAZARD_RACE : HAZARD_UNSET);
  }
}

static void store(Machine *m, const Node *node, const Mask *mask) {
  g_autofree Value *at = locate(m, node, mask);
  unsigned width = node->count - 1;
  for (unsigned part = 0; part < width; part++) {
    g_autofree Value *values = evaluate(m, node->kids[1 + part], mask);
    EACH_ACTIVE(t) { m->answer->outputs[node->ref][at[t] * width + part] = values[t]; }
  }
  EACH_ACTIVE(t) {
    Writer *writer = &m->answer->writers[node->ref][at[t]];
    if (writer->store && writer->thread != t)
      refuse(m, node, HAZARD_RACE);
    *writer = (Writer){node, t};
  }
}

static void forget_locals(Machine *m, const Node *node) {
  if (node_sets_variable(node))
    memset(assigned(m, node->ref), 0, m->threads);
  for (unsigned i = 0; i < node->count; i++)
    forget_locals(m, node->kids[i]);
}

static void apply(Machine *m, const Node *node, const Mask *mask, Value *values) {
  g_autoptr(GPtrArray) operands = g_ptr_array_new_full(node->count, g_free);
  for (unsigned i = 0; i < node->count; i++)
    g_ptr_array_add(operands, evaluate(m, node->kids[i], mask));
  if (node->op) {
    refuse(m, node, op_evaluate(node->op, (Value **)operands->pdata, mask, m->threads, values));
    return;
  }
  const Node *function = kernel_function(m->kernel, node->ref);
  forget_locals(m, function);
  for (unsigned i = 0; i < node->count; i++)
    assign(m, function->kids[2 + i]->ref, operands->pdata[i], mask);
  g_autofree Mask *inside = g_memdup2(mask, m->threads);
  execute(m, function->kids[0], inside, NULL);
  g_autofree Value *result = evaluate(m, function->kids[1], mask);
  memcpy(values, result, m->threads * sizeof(Value));
}

static void read_variable(Machine *m, const Node *node, const Mask *mask, Value *values) {
  memcpy(values, variable(m, node->ref), m->threads * sizeof(Value));
  const Mask *known = assigned(m, node->ref);
  Mask unknown = 0;
  for (unsigned t = 0; t < m->threads; t++)
    unknown |= mask[t] > known[t];
  refuse(m, node, unknown ? HAZARD_UNSET : 0);
}

static void record(Machine *m, const Node *node, const Mask *mask, const Value *values) {
  Value *seen = g_hash_table_lookup(m->answer->trace, node);
  if (!seen) {
    seen = g_new0(Value, m->threads);
    g_hash_table_insert(m->answer->trace, (Node *)node, seen);
  }
  EACH_ACTIVE(t) { seen[t] = values[t]; }
}

static Value *evaluate(Machine *m, const Node *node, const Mask *mask) {
  Value *values = g_new0(Value, m->threads);
  if (++m->steps > MAX_STEPS) {
    refuse(m, node, HAZARD_RUNAWAY);
  } else if (node->kind == NODE_CONST || node->kind == NODE_PARAM) {
    Value value = node->kind == NODE_CONST ? node->value : m->kernel->storage[node->ref].data[0];
    for (unsigned t = 0; t < m->threads; t++)
      values[t] = value;
  } else if (node->kind == NODE_BUILTIN) {
    for (unsigned t = 0; t < m->threads; t++)
      values[t] = builtin(m->kernel, node->ref, t);
  } else if (node->kind == NODE_VAR) {
    read_variable(m, node, mask, values);
  } else if (node->kind == NODE_LOAD) {
    load(m, node, mask, values);
  } else {
    apply(m, node, mask, values);
  }
  if (m->answer->trace)
    record(m, node, mask, values);
  return values;
}

static void print_value(Machine *m, const Node *format, Value value) {
  g_autofree char *text = node_format(format);
  Type type = format->kids[0]->type;
  g_string_append_c(m->printed, ' ');
  if (type_is_float(type)) {
    refuse(m, format, isnan(type_to_real(type, value)) ? HAZARD_NAN : 0);
    g_string_append_printf(m->printed, text, type_to_real(type, value));
  } else if (type_bits(type) == 64) {
    g_string_append_printf(m->printed, text, (unsigned long long)value);
  } else {
    g_string_append_printf(m->printed, text, (unsigned)value);
  }
}

static void print(Machine *m, const Node *node, const Mask *mask) {
  g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < node->count; i++)
    g_ptr_array_add(columns, evaluate(m, node->kids[i]->kids[0], mask));
  EACH_ACTIVE(t) {
    g_string_append_printf(m->printed, "%u.%u:", t, m->line_numbers[t]++);
    for (unsigned i = 0; i < node->count; i++)
      print_value(m, node->kids[i], ((Value *)columns->pdata[i])[t]);
    g_string_append_c(m->printed, '\n');
    m->lines++;
  }
  refuse(m, node, m->lines > MAX_LINES ? HAZARD_RUNAWAY : 0);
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
  for (unsigned t = 0; t < m->threads; t++) {
    to[t] |= from[t];
    from[t] = 0;
  }
}

static void branch(Machine *m, const Node *node, Mask *mask, const Loop *loop) {
  g_autofree Value *condition = evaluate(m, node->kids[0], mask);
  g_autofree Mask *others = g_new0(Mask, m->threads);
  divide(m, condition, mask, others);
  execute(m, node->kids[1], mask, loop);
  execute(m, node->kids[2], others, loop);
  transfer(m, others, mask);
}

// A loop's counter, combined with its limit or its step.
static Value *with_counter(Machine *m, const Node *node, const Op *op, unsigned kid,
                           const Mask *mask) {
  Value *values = evaluate(m, node->kids[kid], mask);
  Value *operands[] = {variable(m, node->ref), values};
  refuse(m, node, op_evaluate(op, operands, mask, m->threads, values) ? HAZARD_RUNAWAY : 0);
  return values;
}

static void repeat(Machine *m, const Node *node, Mask *mask) {
  g_autofree Mask *done = g_new0(Mask, m->threads), *continued = g_new0(Mask, m->threads);
  const Op *less = op_get("lt", node->kids[0]->type), *add = op_get("add", node->kids[0]->type);
  g_autofree Value *start = evaluate(m, node->kids[0], mask);
  assign(m, node->ref, start, mask);
  while (is_running(m, mask)) {
    g_autofree Value *condition = with_counter(m, node, less, 1, mask);
    divide(m, condition, mask, done);
    execute(m, node->kids[3], mask, &(Loop){done, continued});
    transfer(m, continued, mask);
    g_autofree Value *next = with_counter(m, node, add, 2, mask);
    assign(m, node->ref, next, mask);
  }
  transfer(m, done, mask);
}

// Afterwards `mask` holds the threads that reach the end of the statement.
static void execute(Machine *m, const Node *node, Mask *mask, const Loop *loop) {
  if (!is_running(m, mask))
    return;
  if (node->kind == NODE_BLOCK) {
    for (unsigned i = 0; i < node->count; i++)
      execute(m, node->kids[i], mask, loop);
  } else if (node->kind == NODE_ASSIGN) {
    g_autofree Value *values = evaluate(m, node->kids[0], mask);
    assign(m, node->ref, values, mask);
  } else if (node->kind == NODE_STORE) {
    store(m, node, mask);
  } else if (node->kind == NODE_IF) {
    branch(m, node, mask, loop);
  } else if (node->kind == NODE_FOR) {
    repeat(m, node, mask);
  } else if (node->kind == NODE_PRINT) {
    print(m, node, mask);
  } else if (node->kind == NODE_RETURN) {
    memset(mask, 0, m->threads);
  } else {
    g_assert(loop);
    transfer(m, mask, node->kind == NODE_BREAK ? loop->broke : loop->continued);
  }
}

static Answer *new_answer(const Kernel *kernel, bool trace) {
  Answer *answer = g_new0(Answer, 1);
  answer->undefined = g_hash_table_new(NULL, NULL);
  answer->trace = trace ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;
  for (unsigned i = 0; i < kernel->storage_count; i++) {
    const Storage *s = &kernel->storage[i];
    if (s->kind != STORAGE_OUTPUT)
      continue;
    size_t size = (size_t)s->count * s->width;
    answer->writers[i] = g_new0(Writer, s->count);
    answer->outputs[i] = g_new(Value, size);
    for (size_t j = 0; j < size; j++)
      answer->outputs[i][j] = type_wrap(s->type, KERNEL_POISON * (UINT64_MAX / 255));
  }
  return answer;
}

Answer *interp_run(const Kernel *kernel, bool trace) {
  unsigned threads = kernel_threads(kernel);
  g_autofree Value *variables = g_new0(Value, (size_t)kernel->variable_count * threads);
  g_autofree Mask *known = g_new0(Mask, (size_t)kernel->variable_count * threads);
  g_autofree unsigned *line_numbers = g_new0(unsigned, threads);
  g_autoptr(GString) printed = g_string_new(NULL);
  Machine m = {kernel, new_answer(kernel, trace), threads, 0, 0, variables, known, line_numbers,
               printed};
  g_autofree Mask *mask = memset(g_malloc(threads), 1, threads);
  execute(&m, kernel_body(kernel), mask, NULL);
  m.answer->printed = interp_sort_lines(printed->str);
  return m.answer;
}

void answer_free(Answer *answer) {
  if (!answer)
    return;
  for (unsigned i = 0; i < KERNEL_MAX_STORAGE; i++) {
    g_free(answer->outputs[i]);
    g_free(answer->writers[i]);
  }
  g_hash_table_unref(answer->undefined);
  g_clear_pointer(&answer->trace, g_hash_table_unref);
  g_free(answer->printed);
  g_free(answer);
}

static int compare_lines(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

char *interp_sort_lines(const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  if (*lines) // What follows the last newline stays last.
    qsort(lines, g_strv_length(lines) - 1, sizeof *lines, compare_lines);
  return g_strjoinv("\n", lines);
}
