// `v0 = a + b;  out[t] = in[v0 & 7];` is cut to `out[t] = a + b;` and then to
// `v0 = a + b;  out[t] = v0 & 7;`. What the stored value does not need is pruned.
#include "generators/shrink/cut.h"

static bool computes(const Node *node) {
  return node->kind == NODE_OP || node->kind == NODE_CALL || node->kind == NODE_COLLECTIVE;
}

// The nodes from `target` up to `node`.
static bool find_path(Node *node, const Node *target, GPtrArray *path) {
  bool found = node == target;
  for (unsigned i = 0; i < node->count && !found; i++)
    found = find_path(node->kids[i], target, path);
  if (found)
    g_ptr_array_add(path, node);
  return found;
}

static void drop_effects(const Kernel *kernel, Node *node) {
  for (unsigned i = node->count; i-- > 0;) {
    Node *kid = node->kids[i];
    bool is_output = node_writes_storage(kid) && kernel->storage[kid->ref].kind == STORAGE_OUTPUT;
    if (is_output || kid->kind == NODE_PRINT)
      node_remove(node, i);
    else
      drop_effects(kernel, kid);
  }
}

static unsigned position_in(const Node *block, const Node *statement) {
  unsigned position = 0;
  while (block->kids[position] != statement)
    position++;
  return position;
}

// Adds to the block a store of the value. A collective cannot be converted in place.
static void store_at(Kernel *kernel, Node *block, unsigned position, const Node *value) {
  unsigned variable = kernel->variable_count++;
  node_insert(kernel, block, position,
              node_with(kernel, NODE_ASSIGN, TYPE_VOID, variable, node_copy(kernel, value), NULL));
  Node *stored = node_new(kernel, NODE_VAR, value->type, variable);
  if (value->type == TYPE_BOOL)
    stored = node_cast(kernel, stored, TYPE_U32);
  while (type_is_rich(stored->type))
    stored = node_cast(kernel, stored, type_carrier(stored->type));
  unsigned ref = kernel_add_storage(kernel, STORAGE_OUTPUT, stored->type, kernel_threads(kernel));
  Node *thread = node_new(kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD);
  node_insert(kernel, block, position + 1,
              node_with(kernel, NODE_STORE, TYPE_VOID, ref, thread, stored, NULL));
}

// What follows in a loop stays, since the loop may need it to end.
static void drop_what_follows(const GPtrArray *path, unsigned innermost) {
  for (unsigned i = path->len - 1; i >= innermost; i--) {
    Node *node = path->pdata[i];
    if (node_is_loop(node))
      return;
    if (node->kind == NODE_BLOCK)
      node->count = position_in(node, path->pdata[i - 1]) + 1;
  }
}

static Generated *cut_at(const Kernel *whole, unsigned index) {
  g_autoptr(Kernel) kernel = kernel_copy(whole);
  g_autoptr(GPtrArray) nodes = node_list(kernel_body(kernel)), path = g_ptr_array_new();
  const Node *value = nodes->pdata[index];
  find_path(kernel_body(kernel), value, path);
  const Node *user = path->pdata[1];
  if (node_is_expression(user) && user->kind != NODE_LOAD)
    return NULL;
  unsigned innermost = 1;
  while (((const Node *)path->pdata[innermost])->kind != NODE_BLOCK)
    innermost++;
  Node *block = path->pdata[innermost], *statement = path->pdata[innermost - 1];
  drop_what_follows(path, innermost);
  // An empty block keeps the place while the statements around it go.
  Node *place = node_new(kernel, NODE_BLOCK, TYPE_VOID, 0);
  node_insert(kernel, block, position_in(block, statement), place);
  drop_effects(kernel, kernel->program);
  store_at(kernel, place, 0, value);
  if (kernel_check(kernel))
    return NULL;
  kernel_prune(kernel);
  return generated_new(g_steal_pointer(&kernel));
}

Generated *cut_next(const Kernel *kernel, unsigned *position) {
  if (kernel->storage_count == KERNEL_MAX_STORAGE || kernel->variable_count == KERNEL_MAX_VARIABLES)
    return NULL;
  g_autoptr(GPtrArray) nodes = node_list(kernel_body(kernel));
  Generated *cut = NULL;
  for (; !cut && *position < nodes->len; (*position)++)
    if (computes(nodes->pdata[*position]))
      cut = cut_at(kernel, *position);
  return cut;
}
