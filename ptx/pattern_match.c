// Matches patterns, by a search that backs out of wrong choices.
//
// A goal is a term with the value that must fit it. Goals form a list on the stack, and `solve`
// succeeds only if its goal and all that follow it do. So in
//
//   xor.b32(x, lop3.b32(_, x, x))
//
// a first choice of x that fails inside the lop3 is undone, and the xor's operands are swapped.
#include "ptx/pattern_term.h"

enum { MOST_STEPS = 20000, MOST_READERS = 2000, MOST_STATEMENTS = 32, NEAR_STATEMENTS = 400 };

static const char COMMUTATIVE[] = "add addc mul mad madc mul24 mad24 fma min max and or xor";

typedef struct Goal Goal;
struct Goal {
  const Term *term;
  PtxValue value;
  const Goal *next;
  // If there is a reader, the value is its operand of this number. Most goals are never reached,
  // so that is looked up late.
  const PtxStatement *reader;
  unsigned number;
};

typedef struct {
  const PtxValues *values;
  PtxValue bound[PATTERN_MOST_VARIABLES];
  bool is_bound[PATTERN_MOST_VARIABLES];
  const PtxStatement *statements[MOST_STATEMENTS];
  unsigned statement_count, steps;
} Search;

// Opcodes

// `*` stands for any text, and {a,b} for either of those.
static bool fits_glob(const char *glob, const char *text) {
  for (; *glob != '*' && *glob != '{'; glob++, text++) {
    if (*glob != *text)
      return false;
    if (!*glob)
      return true;
  }
  if (*glob == '*') {
    for (; *text; text++)
      if (fits_glob(glob + 1, text))
        return true;
    return fits_glob(glob + 1, text);
  }
  const char *rest = strchr(glob, '}') + 1;
  for (const char *choice = glob + 1; choice < rest;) {
    const char *at = text;
    for (; *choice != ',' && *choice != '}' && *choice == *at; at++)
      choice++;
    if ((*choice == ',' || *choice == '}') && fits_glob(rest, at))
      return true;
    while (*choice != ',' && *choice != '}')
      choice++;
    choice++;
  }
  return false;
}

// Whether it fits when its first two operands change places: a < b is b > a.
static bool fits_swapped(const char *glob, const PtxInstruction *instruction) {
  static const char *const mirrors[] = {"lt", "gt", "le", "ge", "lo", "hi", "ls", "hs"};
  if (*glob != *instruction->name && g_ascii_isalpha(*glob))
    return false;
  if (strncmp(instruction->name, "set", 3) != 0 || !instruction->modifiers[0])
    return ptx_is_one_of(instruction, COMMUTATIVE) && fits_glob(glob, instruction->opcode);
  g_autofree char *opcode = g_strdup(instruction->opcode);
  for (size_t i = 0; i < G_N_ELEMENTS(mirrors); i++)
    if (g_str_has_prefix(instruction->modifiers[0], mirrors[i]))
      memcpy(opcode + strlen(instruction->name) + 1, mirrors[i ^ 1], 2);
  return fits_glob(glob, opcode);
}

static bool may_start(const Term *term, const PtxInstruction *instruction) {
  if (term->kind == TERM_EITHER)
    return may_start(term->items[0], instruction) || may_start(term->items[1], instruction);
  if (term->kind == TERM_BOTH)
    return may_start(term->items[0], instruction) && may_start(term->items[1], instruction);
  if (term->kind == TERM_INSTRUCTION)
    return fits_glob(term->text, instruction->opcode) || fits_swapped(term->text, instruction);
  return true;
}

bool ptx_pattern_may_start(const PtxPattern *pattern, const PtxInstruction *instruction) {
  return may_start(pattern->root, instruction);
}

// Terms that leave no choice

// The instruction at this index, or NULL.
static const PtxStatement *instruction_at(const PtxFunction *function, unsigned index) {
  if (index >= function->body->len)
    return NULL;
  const PtxStatement *statement = function->body->pdata[index];
  if (statement->kind != PTX_INSTRUCTION)
    return NULL;
  return statement;
}

// The function whose result a load reads, if the module defines it.
static const PtxFunction *find_callee(const PtxValues *values, const PtxStatement *load) {
  if (!g_str_has_prefix(load->instruction.opcode, "ld.param"))
    return NULL;
  const PtxStatement *call = NULL;
  for (unsigned back = 1; !call && back <= load->index; back++)
    call = instruction_at(values->function, load->index - back);
  if (!call || !ptx_is_one_of(&call->instruction, "call") || call->instruction.count < 2)
    return NULL;
  for (unsigned i = 0; i < values->module->functions->len; i++) {
    const PtxFunction *function = values->module->functions->pdata[i];
    if (g_str_equal(function->name, call->instruction.operands[1].text))
      return function;
  }
  return NULL;
}

static bool is_returned_constant(const PtxValues *values, const PtxStatement *load) {
  const PtxFunction *callee = find_callee(values, load);
  if (!callee || callee->body->len > NEAR_STATEMENTS)
    return false;
  g_autoptr(PtxValues) inner = ptx_values_new(values->module, callee);
  unsigned stores = 0, constants = 0;
  for (unsigned i = 0; i < callee->body->len; i++) {
    const PtxStatement *store = instruction_at(callee, i);
    if (!store || !g_str_has_prefix(store->instruction.opcode, "st.param"))
      continue;
    stores++;
    constants += ptx_value_read(inner, store, 1).kind == PTX_VALUE_CONSTANT;
  }
  return stores == 1 && constants == 1;
}

static bool has_one_reader(const PtxValues *values, PtxValue value) {
  g_autoptr(GPtrArray) readers = ptx_value_readers(values, value, 2);
  return readers->len == 1;
}

// Whether a result, by its number, is the register of an operand, by its number.
static bool overwrites(const PtxInstruction *instruction, const Term *results,
                       const Term *operands) {
  for (gint64 i = results->low; i <= results->high; i++) {
    const PtxVariable *written = ptx_register_written(instruction, (unsigned)i);
    if (!written)
      return false;
    for (gint64 j = operands->low; j <= operands->high; j++)
      if (ptx_register_read(instruction, (unsigned)j) == written)
        return true;
  }
  return false;
}

static bool holds_of_result(const PtxValues *values, const Term *term, PtxValue value) {
  switch (term->kind) {
  case TERM_PARAMETER:
    return values->function->is_kernel && ptx_value_parameter(values, value.statement);
  case TERM_RETURNED_CONSTANT:
    return is_returned_constant(values, value.statement);
  case TERM_ONCE:
    return has_one_reader(values, value);
  case TERM_UNUSED:
    return !ptx_graph_all_readers(values->graph, value.reg).count;
  case TERM_COPIED:
    return value.copied;
  case TERM_IN_LOOP:
    return values->loops[value.statement->index] > 0;
  case TERM_IN_LOOP_TEST:
    return ptx_in_loop_test(values, value.statement);
  case TERM_IN_SHORT_LOOP:
    return ptx_in_short_loop(values, value.statement, (unsigned)term->items[0]->low);
  case TERM_OVERWRITES:
    return overwrites(&value.statement->instruction, term->items[0], term->items[1]);
  default:
    return false;
  }
}

static bool is_within(const Term *range, gint64 number) {
  return number >= range->low && number <= range->high;
}

// A term that compares a constant with the one that its variable stands for.
static bool holds_of_pair(const Search *search, const Term *term, PtxValue value) {
  gint64 variable = term->items[1]->low;
  PtxValue other = search->bound[variable];
  if (!search->is_bound[variable] || other.kind != PTX_VALUE_CONSTANT)
    return false;
  guint64 number = (guint64)term->items[0]->low;
  if (term->kind == TERM_MINUS)
    return value.bits + other.bits == number;
  return (value.bits & number) == (other.bits & number);
}

static bool holds_of_constant(const Search *search, const Term *term, PtxValue value) {
  switch (term->kind) {
  case TERM_CONSTANT:
    return true;
  case TERM_RANGE:
    return is_within(term, (gint64)value.bits) || is_within(term, ptx_value_signed(value));
  case TERM_BITS:
    return is_within(term->items[1], (gint64)value.bits & term->items[0]->low);
  case TERM_MINUS:
  case TERM_AGREES:
    return holds_of_pair(search, term, value);
  default:
    return false;
  }
}

static bool holds(const Search *search, const Term *term, PtxValue value) {
  if (term->kind == TERM_ANY)
    return true;
  if (term->kind == TERM_MAY_BE)
    return ptx_value_may_be(search->values, value, (guint64)term->items[0]->low);
  if (term->kind == TERM_MAY_BE_NAN)
    return ptx_value_may_be_nan(search->values, value);
  if (value.kind == PTX_VALUE_RESULT)
    return holds_of_result(search->values, term, value);
  if (value.kind == PTX_VALUE_CONSTANT)
    return holds_of_constant(search, term, value);
  if (value.kind != PTX_VALUE_NAMED || term->kind != TERM_SPECIAL)
    return false;
  g_autofree char *name = g_strconcat(value.name->text, value.name->selector, NULL);
  return fits_glob(term->text, name);
}

// The search

static bool solve(Search *search, const Term *term, PtxValue value, const Goal *next);

static bool solve_rest(Search *search, const Goal *goal) {
  if (!goal)
    return true;
  PtxValue value = goal->value;
  if (goal->reader)
    value = ptx_value_read(search->values, goal->reader, goal->number);
  return solve(search, goal->term, value, goal->next);
}

static bool solve_operands(Search *search, const Term *term, const PtxStatement *statement,
                           bool swapped, const Goal *next) {
  if (search->statement_count == MOST_STATEMENTS)
    return false;
  Goal goals[TERM_MOST_ITEMS];
  for (unsigned i = term->count; i-- > 0;) {
    if (term->items[i]->kind == TERM_ANY)
      continue;
    unsigned number = i;
    if (swapped && i < 2)
      number = 1 - i;
    goals[i] = (Goal){term->items[i], .next = next, .reader = statement, .number = number};
    next = &goals[i];
  }
  search->statements[search->statement_count++] = statement;
  if (solve_rest(search, next))
    return true;
  search->statement_count--;
  return false;
}

static bool solve_instruction(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT)
    return false;
  const PtxInstruction *instruction = &value.statement->instruction;
  if (fits_glob(term->text, instruction->opcode) &&
      solve_operands(search, term, value.statement, false, next))
    return true;
  return fits_swapped(term->text, instruction) &&
         solve_operands(search, term, value.statement, true, next);
}

static bool solve_variable(Search *search, gint64 variable, PtxValue value, const Goal *next) {
  if (search->is_bound[variable])
    return ptx_value_equal(search->bound[variable], value) && solve_rest(search, next);
  search->bound[variable] = value;
  search->is_bound[variable] = true;
  if (solve_rest(search, next))
    return true;
  search->is_bound[variable] = false;
  return false;
}

static bool solve_not(Search *search, const Term *term, PtxValue value, const Goal *next) {
  Search inner = *search;
  bool fits = solve(&inner, term, value, NULL);
  search->steps = inner.steps;
  return !fits && search->steps < MOST_STEPS && solve_rest(search, next);
}

// One of many instructions that might fit. It costs no step if its opcode rules it out.
static bool solve_candidate(Search *search, const Term *term, const PtxStatement *candidate,
                            const Goal *next) {
  if (!may_start(term, &candidate->instruction))
    return false;
  return solve(search, term, ptx_value_made(candidate), next);
}

static bool solve_reader(Search *search, const Term *term, PtxValue value, const Goal *next) {
  g_autoptr(GPtrArray) readers = ptx_value_readers(search->values, value, MOST_READERS + 1);
  for (unsigned i = 0; i < readers->len; i++)
    if (solve_candidate(search, term, readers->pdata[i], next))
      return true;
  if (readers->len > MOST_READERS)
    search->steps = MOST_STEPS; // The search gives up, and its caller learns so.
  return false;
}

static bool solve_operand(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT)
    return false;
  unsigned number = (unsigned)term->items[0]->low;
  return solve(search, term->items[1], ptx_value_read(search->values, value.statement, number),
               next);
}

static bool solve_result(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT || !ptx_result_count(&value.statement->instruction))
    return false;
  const PtxOperand *results = value.statement->instruction.operands;
  guint64 number = (guint64)term->items[0]->low;
  if (number >= results->count)
    return false;
  value.reg = ptx_register(&results->items[number]);
  return solve(search, term->items[1], value, next);
}

static bool solve_near(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT)
    return false;
  unsigned middle = value.statement->index;
  for (unsigned i = middle - MIN(middle, NEAR_STATEMENTS); i < middle + NEAR_STATEMENTS; i++) {
    const PtxStatement *other = instruction_at(search->values->function, i);
    if (other && i != middle && solve_candidate(search, term, other, next))
      return true;
  }
  return false;
}

// Tries the instructions on one side of the value's own, as far as the nearest branch target.
static bool solve_in_order(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT)
    return false;
  const PtxValues *values = search->values;
  unsigned own = value.statement->index;
  unsigned first = own + 1, end = own + NEAR_STATEMENTS;
  if (term->kind == TERM_AFTER) {
    first = MAX(values->stretch[own], own - MIN(own, NEAR_STATEMENTS));
    end = own;
  }
  for (unsigned i = first; i < end; i++) {
    const PtxStatement *other = instruction_at(values->function, i);
    if (!other)
      continue;
    if (values->stretch[i] != values->stretch[own])
      return false;
    if (solve_candidate(search, term->items[0], other, next))
      return true;
  }
  return false;
}

// Solves a term for a value that is derived from another, if there is one.
static bool solve_derived(Search *search, const Term *term, PtxValue derived, const Goal *next) {
  return derived.kind != PTX_VALUE_OTHER && solve(search, term, derived, next);
}

// Solves the predicate of a guard, if the guard's being `passed` means what the term asks for.
static bool solve_guard(Search *search, const Term *term, const PtxStatement *statement,
                        bool passed, const Goal *next) {
  const PtxOperand *guard = statement->instruction.guard;
  if (!guard || (passed != guard->negated) == (term->kind == TERM_UNLESS))
    return false;
  if (term->kind == TERM_TAKEN && !passed)
    return false;
  return solve(search, term->items[0], ptx_value_of(search->values, statement, guard), next);
}

// Tries the instruction's own guard, and then the branches on the only way to it.
static bool solve_condition(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (value.kind != PTX_VALUE_RESULT)
    return false;
  if (solve_guard(search, term, value.statement, true, next))
    return true;
  void **body = search->values->function->body->pdata;
  const PtxStatement *at = value.statement;
  for (unsigned steps = 0; steps < NEAR_STATEMENTS && at->index > 0; steps++) {
    PtxStatements jumps = ptx_graph_jumps(search->values->graph, at);
    at = body[at->index - 1];
    if (jumps.count && (jumps.count > 1 || ptx_falls_through(at)))
      return false;
    if (jumps.count)
      at = jumps.items[0];
    if (at->kind != PTX_INSTRUCTION || !ptx_is_one_of(&at->instruction, "bra ret exit"))
      continue;
    if (solve_guard(search, term, at, jumps.count > 0, next))
      return true;
  }
  return false;
}

static bool solve(Search *search, const Term *term, PtxValue value, const Goal *next) {
  if (search->steps++ >= MOST_STEPS)
    return false;
  const Term *first = term->items[0], *second = term->items[1];
  switch (term->kind) {
  case TERM_EITHER:
    return solve(search, first, value, next) || solve(search, second, value, next);
  case TERM_BOTH:
    return solve(search, first, value, &(Goal){second, value, .next = next});
  case TERM_NOT:
    return solve_not(search, first, value, next);
  case TERM_INSTRUCTION:
    return solve_instruction(search, term, value, next);
  case TERM_VARIABLE:
    return solve_variable(search, term->low, value, next);
  case TERM_OPERAND:
    return solve_operand(search, term, value, next);
  case TERM_RESULT:
    return solve_result(search, term, value, next);
  case TERM_EXACT:
    return solve_derived(search, first, ptx_value_exact(search->values, value), next);
  case TERM_PARAMETER_AT:
    return solve_derived(search, first, ptx_value_parameter_at(search->values, value), next);
  case TERM_RETURNED_AT:
    return solve_derived(search, first, ptx_value_returned_at(search->values, value), next);
  case TERM_STARTS_AS:
    return solve_derived(search, first, ptx_value_at_start(search->values, value), next);
  case TERM_AFTER:
  case TERM_BEFORE:
    return solve_in_order(search, term, value, next);
  case TERM_READ_BY:
    return solve_reader(search, first, value, next);
  case TERM_NEAR:
    return solve_near(search, first, value, next);
  case TERM_IF:
  case TERM_UNLESS:
  case TERM_TAKEN:
    return solve_condition(search, term, value, next);
  default:
    return holds(search, term, value) && solve_rest(search, next);
  }
}

GPtrArray *ptx_pattern_match(const PtxPattern *pattern, const PtxValues *values,
                             const PtxStatement *root, bool *gave_up) {
  Search search = {.values = values};
  bool fits = solve(&search, pattern->root, ptx_value_made(root), NULL);
  if (gave_up)
    *gave_up = !fits && search.steps >= MOST_STEPS;
  if (!fits)
    return NULL;
  GPtrArray *statements = g_ptr_array_new();
  g_ptr_array_add(statements, (void *)root);
  for (unsigned i = 0; i < search.statement_count; i++)
    if (!g_ptr_array_find(statements, search.statements[i], NULL))
      g_ptr_array_add(statements, (void *)search.statements[i]);
  return statements;
}
