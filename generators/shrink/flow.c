// Follows values back through variables, calls and changes of signedness, ignoring control flow.
#include "generators/shrink/pattern_tree.h"

Flow *flow_new(const Kernel *kernel) {
  Flow *flow = g_new(Flow, 1);
  *flow = (Flow){kernel, node_list(kernel->program),
                 g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
  for (unsigned i = 0; i < kernel->variable_count; i++)
    g_ptr_array_add(flow->sources, g_ptr_array_new());
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    const Node *node = flow->nodes->pdata[i];
    if (node_sets_variable(node))
      g_ptr_array_add(flow->sources->pdata[node->ref], node->kids[0]);
    for (unsigned j = 0; node->kind == NODE_CALL && j < node->count; j++)
      g_ptr_array_add(flow->sources->pdata[kernel_function(kernel, node->ref)->kids[2 + j]->ref],
                      node->kids[j]);
  }
  return flow;
}

void flow_free(Flow *flow) {
  g_ptr_array_unref(flow->nodes);
  g_ptr_array_unref(flow->sources);
  g_free(flow);
}

static void follow(const Flow *flow, const Node *node, GPtrArray *origins, GPtrArray *visited) {
  if (node->kind == NODE_VAR) {
    GPtrArray *sources = flow->sources->pdata[node->ref];
    if (g_ptr_array_find(visited, sources, NULL))
      return;
    g_ptr_array_add(visited, sources);
    for (unsigned i = 0; i < sources->len; i++)
      follow(flow, sources->pdata[i], origins, visited);
  } else if (node->kind == NODE_CALL) {
    follow(flow, kernel_function(flow->kernel, node->ref)->kids[1], origins, visited);
  } else if (node->op && op_is_free(node->op)) {
    follow(flow, node->kids[0], origins, visited);
  } else {
    g_ptr_array_add(origins, (Node *)node);
  }
}

void flow_origins(const Flow *flow, const Node *node, GPtrArray *origins) {
  g_autoptr(GPtrArray) visited = g_ptr_array_new();
  follow(flow, node, origins, visited);
}

static bool folds(const Flow *flow, const Node *origin, unsigned depth) {
  if (!origin->op || !depth)
    return origin->kind == NODE_CONST;
  bool all = true;
  for (unsigned i = 0; i < origin->count && all; i++) {
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    flow_origins(flow, origin->kids[i], origins);
    all = origins->len == 1 && folds(flow, origins->pdata[0], depth - 1);
  }
  return all;
}

bool flow_is_constant(const Flow *flow, const Node *origin) { return folds(flow, origin, 4); }
