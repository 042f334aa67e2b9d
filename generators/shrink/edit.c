// The table of edits, and the measure that they lower.
#include "generators/shrink/edit.h"
#include "generators/lang/intrinsic.h"
#include "generators/shrink/object_edit.h"

#define STYLE_COST 40
#define UNSET_COST 200 // Even where no thread goes, reading such a variable looks like a mistake.

// An edit's view of the copy that it changes.
typedef struct {
  Kernel *kernel;
  Node *node, *parent;
  Node *block;       // The innermost block around the node, or NULL,
  unsigned position; // and the position there of the statement that holds it.
  bool in_function;
  const Value *trace; // The node's value in each thread, if it is an expression that ran.
  unsigned thread;    // The one that failed.
  unsigned witness;   // The index of the store that it got wrong, or 0.
  int choice;
  const Answer *answer; // With the trace of the kernel that was copied,
  const Node *original; // and the node there.
} Site;

static bool locate(Site *s, Node *node) {
  if (node == s->node)
    return true;
  for (unsigned i = 0; i < node->count; i++) {
    if (!locate(s, node->kids[i]))
      continue;
    if (!s->parent)
      s->parent = node;
    bool is_function = node->kind == NODE_FUNCTION || node->kind == NODE_ROUTINE;
    s->in_function |= is_function;
    if (!s->block && node->kind == NODE_BLOCK) {
      s->block = node;
      s->position = i;
    } else if (!s->block && is_function) { // Its result follows its body.
      s->block = node->kids[0];
      s->position = s->block->count;
    }
    return true;
  }
  return false;
}

static bool replace(Site *s, const Node *with) {
  *s->node = *with;
  return true;
}

static bool is_effect(const Kernel *kernel, const Node *node) {
  if (node_writes_storage(node))
    return kernel->storage[node->ref].kind == STORAGE_OUTPUT;
  return node->kind == NODE_PRINT;
}

static void drop_effects_but(const Kernel *kernel, Node *node, const Node *kept) {
  for (unsigned i = node->count; i-- > 0;)
    if (is_effect(kernel, node->kids[i]) && node->kids[i] != kept)
      node_remove(node, i);
    else
      drop_effects_but(kernel, node->kids[i], kept);
}

static unsigned count_effects(const Kernel *kernel, const Node *node) {
  unsigned count = is_effect(kernel, node);
  for (unsigned i = 0; i < node->count; i++)
    count += count_effects(kernel, node->kids[i]);
  return count;
}

// Drops every other effect but the witness's, or with a choice above 1 every fourth.
static bool thin_out(Site *s) {
  g_autoptr(GPtrArray) nodes = node_list(s->kernel->program);
  int period = s->choice < 2 ? 2 : 4, seen = 0;
  for (unsigned i = 0; i < nodes->len; i++) {
    Node *node = nodes->pdata[i];
    if (is_effect(s->kernel, node) && i != s->witness && seen++ % period == s->choice % period)
      *node = (Node){.kind = NODE_BLOCK};
  }
  return true;
}

static bool keep_only(Site *s) {
  drop_effects_but(s->kernel, s->kernel->program, s->node);
  return true;
}

static bool erase(Site *s) {
  for (unsigned i = 0; i < s->parent->count; i++)
    if (s->parent->kids[i] == s->node)
      node_remove(s->parent, i);
  return true;
}

// A load of element t of a new input.
static Node *new_load(Site *s, Type type) {
  unsigned ref = kernel_add_storage(s->kernel, STORAGE_INPUT, type, kernel_threads(s->kernel));
  Node *thread = node_new(s->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD);
  return node_with(s->kernel, NODE_LOAD, type, ref, thread, NULL);
}

// A store to element t of a new output.
static Node *new_store(Site *s, Node *value) {
  unsigned ref =
      kernel_add_storage(s->kernel, STORAGE_OUTPUT, value->type, kernel_threads(s->kernel));
  Node *thread = node_new(s->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD);
  return node_with(s->kernel, NODE_STORE, TYPE_VOID, ref, thread, value, NULL);
}

// Makes the expression's value the kernel's only output.
static bool promote(Site *s) {
  // With many outputs left, the failure needs more than one of them.
  if (s->in_function || count_effects(s->kernel, s->kernel->program) > 3)
    return false;
  Node *store = new_store(
      s, node_cast(s->kernel, node_copy(s->kernel, s->node), kernel_stored_type(s->node->type)));
  node_insert(s->kernel, s->block, s->position, store);
  drop_effects_but(s->kernel, s->kernel->program, store);
  return true;
}

static bool to_own_output(Site *s) { return replace(s, new_store(s, s->node->kids[1])); }

static bool to_kid(Site *s) {
  if ((unsigned)s->choice >= s->node->count)
    return false;
  return replace(s, node_cast(s->kernel, s->node->kids[s->choice], s->node->type));
}

// 64 of the bits that the node had in a thread. Only a wide type has a word 1.
static Value traced_word(const Site *s, unsigned thread, unsigned word) {
  return (Value)(type_all_bits(s->node->type, s->trace[thread]) >> 64 * word);
}

static Node *traced_input(Site *s, unsigned word) {
  Node *load = new_load(s, kernel_stored_type(s->node->type));
  for (unsigned t = 0; t < kernel_threads(s->kernel); t++)
    s->kernel->storage[load->ref].data[t] = traced_word(s, t, word);
  return load;
}

static Node *traced_param(Site *s, unsigned word) {
  Type type = kernel_stored_type(s->node->type);
  unsigned ref = kernel_add_storage(s->kernel, STORAGE_PARAM, type, 1);
  s->kernel->storage[ref].data[0] = traced_word(s, s->thread, word);
  return node_new(s->kernel, NODE_PARAM, type, ref);
}

static Node *traced_constant(Site *s, unsigned word) {
  Type type = s->node->type;
  if (type_is_wide(type))
    type = TYPE_U64;
  return node_const(s->kernel, type, traced_word(s, s->thread, word));
}

static bool to_traced(Site *s, Node *(*make)(Site *s, unsigned word)) {
  Node *low = make(s, 0);
  if (!type_is_wide(s->node->type))
    return replace(s, node_cast(s->kernel, low, s->node->type));
  if (make != traced_constant && s->kernel->storage_count == KERNEL_MAX_STORAGE)
    return false;
  return replace(s, node_join(s->kernel, make(s, 1), low, s->node->type));
}

static bool to_input(Site *s) {
  if (!s->trace || s->in_function)
    return false;
  return to_traced(s, traced_input);
}

// Puts in an intrinsic's place what its results were, from one new input for each type.
static bool to_results(Site *s) {
  Node *block = node_new(s->kernel, NODE_BLOCK, TYPE_VOID, 0);
  unsigned inputs[TYPE_COUNT] = {0};
  for (unsigned i = intrinsic_at(s->node->intrinsic)->operand_count; i < s->node->count; i++) {
    Node *assignment = s->node->kids[i], **result = &assignment->kids[0];
    const Value *trace = g_hash_table_lookup(s->answer->trace, s->original->kids[i]->kids[0]);
    if (!trace || s->kernel->storage_count == KERNEL_MAX_STORAGE)
      return false;
    if (!node_mentions(s->kernel->program, NODE_VAR, assignment->ref))
      continue;
    Type type = kernel_stored_type((*result)->type);
    Node *load = kernel_add_column(s->kernel, &inputs[type], STORAGE_INPUT, type);
    Value *column = s->kernel->storage[load->ref].data + load->offset;
    memcpy(column, trace, kernel_threads(s->kernel) * sizeof(Value));
    *result = node_cast(s->kernel, load, (*result)->type);
    node_append(s->kernel, block, assignment);
  }
  return block->count && replace(s, block);
}

static bool to_param(Site *s) {
  if (!s->trace || s->in_function)
    return false;
  return to_traced(s, traced_param);
}

static bool to_constant(Site *s) {
  if (!s->trace)
    return replace(s, node_const(s->kernel, s->node->type, 1));
  return to_traced(s, traced_constant);
}

static bool to_small_value(Site *s) {
  Value value = type_from_int(s->node->type, s->choice);
  if (s->node->kind == NODE_CONST)
    s->node->value = value;
  else
    s->kernel->storage[s->node->ref].data[0] = value;
  return true;
}

// Replaces a use of a variable with what was last assigned to it, reading down the page.
static bool to_definition(Site *s) {
  g_autoptr(GPtrArray) nodes = node_list(s->kernel->program);
  const Node *statement = s->position < s->block->count ? s->block->kids[s->position] : s->node;
  const Node *found = NULL;
  for (unsigned i = 0; nodes->pdata[i] != statement; i++) {
    const Node *node = nodes->pdata[i];
    if (node_sets_variable(node) && node->ref == s->node->ref)
      found = node;
  }
  if (!found)
    return false;
  return replace(s, node_copy(s->kernel, found->kids[0]));
}

static bool to_branch(Site *s) { return replace(s, s->node->kids[1 + s->choice]); }

static bool to_last_kid(Site *s) { return replace(s, s->node->kids[s->node->count - 1]); }

// Leaves one case of a switch, without its `break`.
static bool to_case(Site *s) {
  if ((unsigned)s->choice + 1 >= s->node->count)
    return false;
  Node *body = s->node->kids[s->choice + 1]->kids[0];
  if (body->count && body->kids[body->count - 1]->kind == NODE_BREAK)
    body->count--;
  return replace(s, body);
}

// One trip, with the counter at its start or one step on.
static bool to_one_trip(Site *s) {
  Node *start = s->node->kids[0], *body = s->node->kids[3];
  if (s->choice)
    start = node_apply(s->kernel, "add", start, s->node->kids[2]);
  node_insert(s->kernel, body, 0,
              node_with(s->kernel, NODE_ASSIGN, TYPE_VOID, s->node->ref, start, NULL));
  return replace(s, body);
}

static bool drop_attribute(Site *s) {
  s->node->value = 0;
  return true;
}

static bool drop_styles(Site *s) {
  node_clear_styles(s->node);
  return true;
}

static bool drop_style(Site *s) {
  styles_remove(&s->node->styles, styles_at(&s->node->styles, (unsigned)s->choice));
  return true;
}

// The checker refuses the result if the function has another caller.
static bool inline_call(Site *s) {
  Node *function = kernel_function(s->kernel, s->node->ref);
  erase(&(Site){.node = function, .parent = s->kernel->program});
  for (unsigned i = 0; i < s->node->count; i++)
    node_insert(s->kernel, function->kids[0], i,
                node_with(s->kernel, NODE_ASSIGN, TYPE_VOID, function->kids[2 + i]->ref,
                          s->node->kids[i], NULL));
  node_insert(s->kernel, s->block, s->position, function->kids[0]);
  return replace(s, function->kids[1]);
}

static bool is_read(const GPtrArray *nodes, const Node *parameter) {
  bool read = false;
  for (unsigned i = 0; i < nodes->len; i++) {
    const Node *node = nodes->pdata[i];
    read |= node != parameter && node->kind == NODE_VAR && node->ref == parameter->ref;
  }
  return read;
}

// Drops a function's last unused parameter, and its argument in every call.
static bool drop_parameter(Site *s) {
  g_autoptr(GPtrArray) nodes = node_list(s->kernel->program);
  unsigned kid = s->node->count - 1;
  while (kid >= 2 && is_read(nodes, s->node->kids[kid]))
    kid--;
  if (kid < 2)
    return false;
  node_remove(s->node, kid);
  for (unsigned i = 0; i < nodes->len; i++) {
    Node *call = nodes->pdata[i];
    if (call->kind == NODE_CALL && call->ref == s->node->ref)
      node_remove(call, kid - 2);
  }
  return true;
}

// One block of `choice` threads around the one that failed, or of all of them if that is 0.
static bool keep_threads(Site *s) {
  Kernel *kernel = s->kernel;
  unsigned all = kernel_threads(kernel), count = s->choice ? (unsigned)s->choice : all;
  unsigned first = s->thread - s->thread % count;
  count = MIN(count, all - first);
  for (Storage *storage = kernel->storage; storage < kernel->storage + kernel->storage_count;
       storage++)
    if (storage->count == all && storage->kind != STORAGE_PARAM && storage_is_argument(storage)) {
      storage->count = count;
      if (storage->data)
        storage->data += first;
    }
  for (int axis = 0; axis < 3; axis++)
    kernel->grid[axis] = kernel->block[axis] = 1;
  kernel->block[0] = count;
  return true;
}

static bool simplify_object(Site *s) {
  return object_edit_apply(&(ObjectSite){s->kernel, s->node, s->block, s->position},
                           (unsigned)s->choice);
}

#define KIND(name) ((uint64_t)1 << NODE_##name)
#define ANY UINT64_MAX
#define COMPUTED (KIND(OP) | KIND(CALL) | KIND(LOAD) | KIND(COLLECTIVE) | KIND(READ))
#define EXPRESSION (COMPUTED | KIND(VAR) | KIND(BUILTIN) | KIND(PARAM) | KIND(CONST))
#define ERASABLE (ANY << NODE_ASSIGN & ~(ANY << NODE_FUNCTION))
#define VALUE (KIND(CONST) | KIND(PARAM) | KIND(LOAD))

static const struct {
  EditPass pass;
  uint64_t kinds;
  bool (*make)(Site *s);
  int choice;
} edits[] = {
    {EDIT_PASS_TREE, KIND(STORE) | KIND(ATOMIC) | KIND(PRINT) | KIND(INTRINSIC), keep_only, 0},
    {EDIT_PASS_TREE, COMPUTED, promote, 0},
    {EDIT_PASS_TREE, KIND(PROGRAM), thin_out, 0},
    {EDIT_PASS_TREE, KIND(PROGRAM), thin_out, 1},
    {EDIT_PASS_TREE, KIND(PROGRAM), thin_out, 2},
    {EDIT_PASS_TREE, KIND(PROGRAM), thin_out, 3},
    {EDIT_PASS_TREE, KIND(STORE) | KIND(ATOMIC), to_own_output, 0},
    {EDIT_PASS_TREE, ERASABLE, erase, 0},
    {EDIT_PASS_TREE, KIND(INTRINSIC), to_results, 0},
    {EDIT_PASS_TREE, KIND(IF), to_branch, 0},
    {EDIT_PASS_TREE, KIND(IF), to_branch, 1},
    {EDIT_PASS_TREE, KIND(FOR), to_one_trip, 0},
    {EDIT_PASS_TREE, KIND(FOR), to_one_trip, 1},
    {EDIT_PASS_TREE, KIND(WHILE), to_last_kid, 0},
    {EDIT_PASS_TREE, KIND(SWITCH), to_case, 0},
    {EDIT_PASS_TREE, KIND(SWITCH), to_case, 1},
    {EDIT_PASS_TREE, KIND(FOR) | KIND(WHILE) | KIND(FUNCTION) | KIND(PROGRAM) | KIND(COLLECTIVE),
     drop_attribute, 0},
    {EDIT_PASS_TREE, KIND(CALL), inline_call, 0},
    {EDIT_PASS_TREE, KIND(FUNCTION), drop_parameter, 0},
    {EDIT_PASS_TREE, KIND(VAR), to_definition, 0},
    {EDIT_PASS_TREE, EXPRESSION, to_input, 0},
    {EDIT_PASS_TREE, EXPRESSION, to_param, 0},
    {EDIT_PASS_TREE, COMPUTED | KIND(VAR), to_constant, 0},
    {EDIT_PASS_TREE, KIND(OP) | KIND(CALL), to_kid, 0},
    {EDIT_PASS_TREE, KIND(OP) | KIND(CALL) | KIND(COLLECTIVE), to_kid, 1},
    {EDIT_PASS_TREE, KIND(OP) | KIND(CALL), to_kid, 2},
    {EDIT_PASS_TREE, KIND(OP) | KIND(CALL), to_kid, 3},
    {EDIT_PASS_TREE, KIND(PROGRAM), keep_threads, 0},
    {EDIT_PASS_TREE, KIND(PROGRAM) | KIND(ASSIGN) | KIND(STORE), drop_styles, 0},
    {EDIT_PASS_TREE, ANY, drop_style, 0},
    {EDIT_PASS_TREE, ANY, drop_style, 1},
    {EDIT_PASS_TREE, ANY, drop_style, 2},
    {EDIT_PASS_TREE, ANY, drop_style, 3},
    {EDIT_PASS_TREE, ANY, simplify_object, 0},
    {EDIT_PASS_TREE, ANY, simplify_object, 1},
    {EDIT_PASS_TREE, ANY, simplify_object, 2},
    {EDIT_PASS_TREE, ANY, simplify_object, 3},
    {EDIT_PASS_TREE, ANY, simplify_object, 4},
    {EDIT_PASS_TREE, ANY, simplify_object, 5},
    {EDIT_PASS_THREADS, KIND(PROGRAM), keep_threads, 1},
    {EDIT_PASS_THREADS, KIND(PROGRAM), keep_threads, 2},
    {EDIT_PASS_THREADS, KIND(PROGRAM), keep_threads, 32},
    {EDIT_PASS_THREADS, KIND(PROGRAM), keep_threads, 64},
    {EDIT_PASS_VALUES, VALUE, to_small_value, 1},
    {EDIT_PASS_VALUES, VALUE, to_small_value, 5},
    {EDIT_PASS_VALUES, VALUE, to_small_value, -3},
};
G_STATIC_ASSERT(G_N_ELEMENTS(edits) <= 64);

unsigned edit_count(void) { return G_N_ELEMENTS(edits); }

EditPass edit_pass(unsigned edit) { return edits[edit].pass; }

static bool lacks_room(const Kernel *kernel, unsigned edit) {
  bool (*make)(Site * s) = edits[edit].make;
  bool adds_storage =
      make == promote || make == to_own_output || make == to_input || make == to_param;
  return adds_storage && kernel->storage_count == KERNEL_MAX_STORAGE;
}

static bool applies(const EditBase *base, unsigned edit, unsigned index) {
  const Node *node = base->nodes->pdata[index];
  if (!(edits[edit].kinds >> node->kind & 1) || lacks_room(base->kernel, edit))
    return false;
  if (edits[edit].make == simplify_object)
    return object_edit_exists(node, (unsigned)edits[edit].choice);
  if (edits[edit].make == drop_styles)
    return node_count_styles(node) > 1;
  if (edits[edit].make == drop_style)
    return styles_count(&node->styles) > (unsigned)edits[edit].choice;
  if (node->kind == NODE_BUILTIN && node->ref == BUILTIN_THREAD) // As an index, it is simplest.
    return !node_names_storage(base->nodes->pdata[index - 1]);
  if (edits[edit].pass == EDIT_PASS_VALUES && node_names_storage(node))
    return base->kernel->storage[node->ref].data != NULL;
  return true;
}

// `nodes` are those of the copy, as listed before any edit.
static bool make_edit(const EditBase *base, Kernel *kernel, const GPtrArray *nodes, unsigned edit,
                      unsigned index) {
  Site site = {.kernel = kernel, .node = nodes->pdata[index], .choice = edits[edit].choice};
  site.answer = base->answer;
  site.original = base->nodes->pdata[index];
  site.trace = g_hash_table_lookup(base->answer->trace, site.original);
  site.thread = base->witness.thread;
  g_ptr_array_find(base->nodes, base->witness.store, &site.witness);
  if (!locate(&site, kernel->program)) // An earlier edit has removed it.
    return false;
  return edits[edit].make(&site);
}

Kernel *edit_apply(const EditBase *base, unsigned edit, unsigned index) {
  if (!applies(base, edit, index))
    return NULL;
  g_autoptr(Kernel) kernel = kernel_copy(base->kernel);
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  if (!make_edit(base, kernel, nodes, edit, index) || kernel_check(kernel))
    return NULL;
  kernel_prune(kernel);
  return g_steal_pointer(&kernel);
}

// Whether it changes only its own node, and so can be made together with others.
static bool is_local(unsigned edit) {
  static bool (*const local[])(Site * s) = {
      erase,       to_branch,      to_kid,         to_input,    to_param,
      to_constant, to_small_value, drop_attribute, drop_styles, drop_style};
  for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
    if (edits[edit].make == local[i])
      return true;
  return false;
}

Kernel *edit_apply_all(const EditBase *base, const Move *moves, unsigned count) {
  g_autoptr(Kernel) kernel = kernel_copy(base->kernel);
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  g_autofree bool *edited = g_new0(bool, nodes->len);
  unsigned made = 0;
  for (const Move *move = moves; move < moves + count; move++) {
    if (edited[move->index] || !is_local(move->edit) || lacks_room(kernel, move->edit))
      continue;
    edited[move->index] = true;
    made += make_edit(base, kernel, nodes, move->edit, move->index);
  }
  if (made < 2 || kernel_check(kernel))
    return NULL;
  kernel_prune(kernel);
  return g_steal_pointer(&kernel);
}

static unsigned styles_dropped(const Node *node, unsigned edit) {
  if (edits[edit].make == drop_styles)
    return node_count_styles(node);
  return edits[edit].make == drop_style;
}

unsigned edit_saving(const EditBase *base, unsigned edit, unsigned index) {
  if (!applies(base, edit, index))
    return 0;
  unsigned styles = styles_dropped(base->nodes->pdata[index], edit);
  if (styles)
    return STYLE_COST * styles;
  g_autoptr(Kernel) result = edit_apply(base, edit, index);
  if (!result)
    return 0;
  unsigned cost = edit_cost(result);
  return base->cost - MIN(cost, base->cost);
}

// 0 for a whole number of one digit, or else 1.
static unsigned value_cost(Type type, Value value) {
  if (type == TYPE_BOOL)
    return 0;
  double real = (double)(int64_t)type_wrap(type_signed(type), value);
  if (type_is_float(type))
    real = type_to_real(type, value);
  return !(real > -10 && real < 10 && real == (int)real);
}

static unsigned node_cost(const Kernel *kernel, const Node *node) {
  static const unsigned costs[NODE_KIND_COUNT] = {
      [NODE_CONST] = 60,   [NODE_VAR] = 30,         [NODE_PARAM] = 50,      [NODE_BUILTIN] = 10,
      [NODE_LOAD] = 20,    [NODE_OP] = 100,         [NODE_CALL] = 100,      [NODE_ASSIGN] = 40,
      [NODE_STORE] = 50,   [NODE_IF] = 200,         [NODE_FOR] = 400,       [NODE_BREAK] = 50,
      [NODE_PRINT] = 200,  [NODE_RETURN] = 50,      [NODE_CONTINUE] = 50,   [NODE_FUNCTION] = 300,
      [NODE_FORMAT] = 50,  [NODE_COLLECTIVE] = 200, [NODE_ATOMIC] = 200,    [NODE_WHILE] = 400,
      [NODE_SWITCH] = 250, [NODE_CASE] = 50,        [NODE_LABEL] = 100,     [NODE_GOTO] = 50,
      [NODE_TRAP] = 50,    [NODE_BARRIER] = 100,    [NODE_INTRINSIC] = 300, [NODE_RESULT] = 50,
  };
  unsigned cost = costs[node->kind] + object_edit_cost(node);
  if (node->op && op_is_free(node->op))
    cost = 10;
  if (node->kind == NODE_BUILTIN && node->ref != BUILTIN_THREAD)
    cost += 60;
  cost += STYLE_COST * styles_count(&node->styles);
  if (node->kind == NODE_CONST)
    cost += value_cost(node->type, node->value);
  else if (node->value)
    cost += 5;
  if (node_names_storage(node) && kernel->storage[node->ref].kind != STORAGE_PARAM) {
    const Storage *storage = &kernel->storage[node->ref];
    if (storage->count > kernel_threads(kernel))
      cost += 5;
    if (!storage_is_argument(storage))
      cost += 5;
  }
  for (unsigned i = 0; i < node->count; i++)
    cost += node_cost(kernel, node->kids[i]);
  return cost;
}

static void note_variables(const Node *node, bool *set, bool *read) {
  if (node_sets_variable(node))
    set[node->ref] = true;
  if (node->kind == NODE_VAR)
    read[node->ref] = true;
  for (unsigned i = 0; i < node->count; i++) {
    if (node->kind == NODE_FUNCTION && i >= 2)
      set[node->kids[i]->ref] = true;
    note_variables(node->kids[i], set, read);
  }
}

static unsigned count_unset_variables(const Kernel *kernel) {
  bool set[KERNEL_MAX_VARIABLES] = {0}, read[KERNEL_MAX_VARIABLES] = {0};
  note_variables(kernel->program, set, read);
  unsigned count = 0;
  for (unsigned ref = 0; ref < kernel->variable_count; ref++)
    count += read[ref] && !set[ref];
  return count;
}

unsigned edit_cost(const Kernel *kernel) {
  unsigned threads = kernel_threads(kernel);
  unsigned cost = node_cost(kernel, kernel->program) + 20 * g_bit_storage(threads);
  cost += UNSET_COST * count_unset_variables(kernel);
  if (threads != kernel->block[0])
    cost += 50;
  for (const Storage *s = kernel->storage; s < kernel->storage + kernel->storage_count; s++)
    cost += s->count == 1 && s->data ? value_cost(s->type, s->data[0]) : 1;
  return cost;
}
