// Evaluates expressions for all threads at once, and gathers the answer.
#include "generators/lang/machine.h"
#include <math.h>

#define MAX_STEPS 40000 // Nodes evaluated.
#define MAX_LINES 2048  // All must fit the device's printf buffer.

void machine_refuse(Machine *m, const Node *node, unsigned hazards) {
  if (!hazards)
    return;
  m->answer->hazards |= hazards;
  hazards |= GPOINTER_TO_UINT(g_hash_table_lookup(m->answer->undefined, node));
  g_hash_table_insert(m->answer->undefined, (Node *)node, GUINT_TO_POINTER(hazards));
}

void machine_step(Machine *m, const Node *node) {
  if (++m->steps > MAX_STEPS)
    machine_refuse(m, node, HAZARD_RUNAWAY);
}

static Mask *assigned(const Machine *m, unsigned ref) {
  return m->assigned + (size_t)ref * m->threads;
}

void machine_assign(Machine *m, unsigned ref, const Value *values, const Mask *mask) {
  Value *to = machine_variable(m, ref);
  Mask *known = assigned(m, ref);
  size_t threads = m->threads;
  if (m->in_flight[ref])
    machine_refuse(m, m->kernel->program, HAZARD_MISUSE);
  if (!memchr(mask, 0, threads)) {
    memcpy(to, values, threads * sizeof(Value));
    memset(known, 1, threads);
    return;
  }
  EACH_ACTIVE(t) {
    to[t] = values[t];
    known[t] = 1;
  }
}

static Value builtin(const Kernel *kernel, unsigned ref, unsigned thread) {
  if (ref == BUILTIN_THREAD)
    return thread;
  unsigned axis = (ref - 1) % 3;
  if (ref >= BUILTIN_GRID_DIM)
    return kernel->grid[axis];
  if (ref >= BUILTIN_BLOCK_DIM)
    return kernel->block[axis];
  const unsigned *sizes = kernel->block;
  if (ref >= BUILTIN_BLOCK_IDX) {
    thread /= sizes[0] * sizes[1] * sizes[2];
    sizes = kernel->grid;
  }
  for (unsigned i = 0; i < axis; i++)
    thread /= sizes[i];
  return thread % sizes[axis];
}

void machine_forget_locals(Machine *m, const Node *node) {
  if (node_sets_variable(node))
    memset(assigned(m, node->ref), 0, m->threads);
  for (unsigned i = 0; i < node->count; i++)
    machine_forget_locals(m, node->kids[i]);
}

static void cut_to_field(const Machine *m, Type type, unsigned bits, Value *values) {
  for (unsigned t = 0; t < m->threads; t++)
    values[t] = type_extend(values[t], bits, type_is_signed(type));
}

static void apply_rich(Machine *m, const Node *node, Value *const *operands, const Mask *mask,
                       Value *values) {
  Wide *cells = NULL;
  if (type_is_wide(node->type)) {
    cells = g_new(Wide, m->threads);
    g_ptr_array_add(m->answer->cells, cells);
  }
  machine_refuse(m, node, op_evaluate_rich(node->op, operands, mask, m->threads, values, cells));
}

static void apply(Machine *m, const Node *node, const Mask *mask, Value *values) {
  g_autoptr(GPtrArray) operands = g_ptr_array_new_full(node->count, g_free);
  for (unsigned i = 0; i < node->count; i++)
    g_ptr_array_add(operands, machine_evaluate(m, node->kids[i], mask));
  if (node->op && node->op->row->group == GROUP_RICH) {
    apply_rich(m, node, (Value **)operands->pdata, mask, values);
    return;
  }
  if (node->op) {
    machine_refuse(m, node,
                   op_evaluate(node->op, (Value **)operands->pdata, mask, m->threads, values));
    return;
  }
  const Node *function = kernel_function(m->kernel, node->ref);
  machine_forget_locals(m, function);
  for (unsigned i = 0; i < node->count; i++) {
    if (node_field_bits(function, i))
      cut_to_field(m, node->kids[i]->type, node_field_bits(function, i), operands->pdata[i]);
    machine_assign(m, function->kids[2 + i]->ref, operands->pdata[i], mask);
  }
  machine_run(m, function->kids[0], mask);
  g_autofree Value *result = machine_evaluate(m, function->kids[1], mask);
  memcpy(values, result, m->threads * sizeof(Value));
}

static void read_variable(Machine *m, const Node *node, const Mask *mask, Value *values) {
  memcpy(values, machine_variable(m, node->ref), m->threads * sizeof(Value));
  const Mask *known = assigned(m, node->ref);
  Mask unknown = 0;
  for (unsigned t = 0; t < m->threads; t++)
    unknown |= mask[t] > known[t];
  if (unknown || m->in_flight[node->ref])
    machine_refuse(m, node, HAZARD_UNSET);
}

void machine_trace(Machine *m, const Node *node, const Mask *mask, const Value *values) {
  if (!m->answer->trace)
    return;
  Value *seen = g_hash_table_lookup(m->answer->trace, node);
  if (!seen) {
    seen = g_new0(Value, m->threads);
    g_hash_table_insert(m->answer->trace, (Node *)node, seen);
  }
  EACH_ACTIVE(t) { seen[t] = values[t]; }
}

Value *machine_evaluate(Machine *m, const Node *node, const Mask *mask) {
  Value *values = g_new0(Value, m->threads);
  machine_step(m, node);
  if (m->steps > MAX_STEPS)
    return values;
  if (node->kind == NODE_CONST || node->kind == NODE_PARAM) {
    Value value = node->value;
    if (node->kind == NODE_PARAM)
      value = m->kernel->storage[node->ref].data[0];
    for (unsigned t = 0; t < m->threads; t++)
      values[t] = value;
  } else if (node->kind == NODE_BUILTIN) {
    for (unsigned t = 0; t < m->threads; t++)
      values[t] = builtin(m->kernel, node->ref, t);
  } else if (node->kind == NODE_VAR) {
    read_variable(m, node, mask, values);
  } else if (node->kind == NODE_LOAD) {
    machine_load(m, node, mask, values);
  } else if (node->kind == NODE_READ) {
    machine_read(m, node, mask, values);
  } else if (node->kind == NODE_COLLECTIVE) {
    machine_collective(m, node, mask, values);
  } else {
    apply(m, node, mask, values);
  }
  machine_trace(m, node, mask, values);
  return values;
}

static void print_value(Machine *m, const Node *format, Value value) {
  g_autofree char *text = node_format(format);
  Type type = format->kids[0]->type;
  g_string_append_c(m->printed, ' ');
  if (type_is_float(type)) {
    if (isnan(type_to_real(type, value)))
      machine_refuse(m, format, HAZARD_NAN);
    g_string_append_printf(m->printed, text, type_to_real(type, value));
  } else if (type_bits(type) == 64) {
    g_string_append_printf(m->printed, text, (unsigned long long)value);
  } else {
    g_string_append_printf(m->printed, text, (unsigned)value);
  }
}

void machine_print(Machine *m, const Node *node, const Mask *mask) {
  g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < node->count; i++)
    g_ptr_array_add(columns, machine_evaluate(m, node->kids[i]->kids[0], mask));
  EACH_ACTIVE(t) {
    g_string_append_printf(m->printed, "%u.%u:", t, m->line_numbers[t]++);
    for (unsigned i = 0; i < node->count; i++)
      print_value(m, node->kids[i], ((Value *)columns->pdata[i])[t]);
    g_string_append_c(m->printed, '\n');
    m->lines++;
  }
  if (m->lines > MAX_LINES)
    machine_refuse(m, node, HAZARD_RUNAWAY);
}

static Answer *new_answer(bool trace) {
  Answer *answer = g_new0(Answer, 1);
  answer->undefined = g_hash_table_new(NULL, NULL);
  answer->cells = g_ptr_array_new_with_free_func(g_free);
  if (trace)
    answer->trace = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return answer;
}

Answer *interp_run(const Kernel *kernel, bool trace) {
  unsigned threads = kernel_threads(kernel);
  g_autofree Value *variables = g_new0(Value, (size_t)kernel->variable_count * threads);
  g_autofree Mask *known = g_new0(Mask, (size_t)kernel->variable_count * threads);
  g_autofree unsigned *line_numbers = g_new0(unsigned, threads);
  g_autoptr(GString) printed = g_string_new(NULL);
  const unsigned *block = kernel->block;
  Machine m = {kernel,
               new_answer(trace),
               threads,
               block[0] * block[1] * block[2],
               .variables = variables,
               .assigned = known,
               .line_numbers = line_numbers,
               .printed = printed};
  g_autofree Mask *mask = memset(g_malloc(threads), 1, threads);
  machine_open_memory(&m);
  machine_open_objects(&m, mask);
  machine_run(&m, kernel_body(kernel), mask);
  machine_close_intrinsics(&m);
  machine_close_objects(&m);
  machine_close_memory(&m);
  if (!trace)
    g_ptr_array_set_size(m.answer->cells, 0);
  m.answer->printed = interp_sort_lines(printed->str);
  return m.answer;
}

void answer_drop_writers(Answer *answer) {
  for (unsigned i = 0; i < KERNEL_MAX_STORAGE; i++)
    g_clear_pointer(&answer->writers[i], g_free);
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
  g_ptr_array_unref(answer->cells);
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
