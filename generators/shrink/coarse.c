// Edits of single nodes would take thousands of slow compiles, so the statements of the body are
// first dropped by halves, then by quarters, and so on. The others keep their values:
//
//   v0 = a * b;             without the first half      without the second
//   v1 = v0 + c;
//   v0 = v0 ^ v1;           v0 = in[t];                 v0 = a * b;
//   out[t] = v0 - v1;       v1 = in[t + 64];            v1 = v0 + c;
//                           v0 = v0 ^ v1;               out[t] = v0;
//                           out[t] = v0 - v1;           out[t + 64] = v1;
//
// The new inputs hold what the variables held. The new outputs are all that the rest would have
// read, so a value that was wrong by then still shows.
#include "generators/shrink/coarse.h"

enum { MOST_PARTS = 16, FEW_OPS = 100 };

typedef struct {
  const Shrinker *shrinker;
  Generated **best;
  Witness *witness;
  bool stopped;
} Search;

// A copy that is being changed.
typedef struct {
  Kernel *kernel;
  Node *body;
  unsigned columns[TYPE_COUNT]; // By type: 1 + the storage that holds the new values.
} Draft;

static void note_set(const Node *node, bool *set) {
  if (node_sets_variable(node))
    set[node->ref] = true;
  for (unsigned i = 0; i < node->count; i++)
    note_set(node->kids[i], set);
}

// Adds the first use of each variable that is marked, and takes its mark away.
static void find_uses(const Node *node, bool *marked, GPtrArray *uses) {
  if (node->kind == NODE_VAR && marked[node->ref] && !type_is_rich(node->type)) {
    marked[node->ref] = false;
    g_ptr_array_add(uses, (Node *)node);
  }
  for (unsigned i = 0; i < node->count; i++)
    find_uses(node->kids[i], marked, uses);
}

// A use of each variable that the statements from `first` up to `end` set, and a later one reads.
static GPtrArray *passed_on(const Node *body, unsigned first, unsigned end) {
  bool set[KERNEL_MAX_VARIABLES] = {0};
  for (unsigned i = first; i < end; i++)
    note_set(body->kids[i], set);
  GPtrArray *uses = g_ptr_array_new();
  for (unsigned i = end; i < body->count; i++)
    find_uses(body->kids[i], set, uses);
  return uses;
}

static Node *add_column(Draft *d, StorageKind kind, const Node *variable) {
  Type type = kernel_stored_type(variable->type);
  return kernel_add_column(d->kernel, &d->columns[type], kind, type);
}

static void drop_tail(Draft *d, unsigned first) {
  g_autoptr(GPtrArray) uses = passed_on(d->body, 0, first);
  d->body->count = first;
  for (unsigned i = 0; i < uses->len; i++) {
    Node *use = uses->pdata[i];
    Node *store = add_column(d, STORAGE_OUTPUT, use);
    node_append(d->kernel, store, node_cast(d->kernel, use, store->type));
    store->kind = NODE_STORE;
    store->type = TYPE_VOID;
    node_append(d->kernel, d->body, store);
  }
}

// An input cannot hold a NaN, and gets 0 for it.
static void fill_column(Draft *d, const Node *load, const Value *values) {
  Value *column = d->kernel->storage[load->ref].data + load->offset;
  for (unsigned t = 0; values && t < kernel_threads(d->kernel); t++)
    if (!type_is_float(load->type) || !__builtin_isnan(type_to_real(load->type, values[t])))
      column[t] = values[t];
}

// Each variable is first assigned to itself behind the run, where the trace shows its values.
static void drop_run(Draft *d, unsigned first, unsigned end) {
  Kernel *kernel = d->kernel;
  g_autoptr(GPtrArray) uses = passed_on(d->body, first, end);
  Node *settings = node_new(kernel, NODE_BLOCK, TYPE_VOID, 0);
  for (unsigned i = 0; i < uses->len; i++) {
    Node *use = node_copy(kernel, uses->pdata[i]);
    node_append(kernel, settings, node_with(kernel, NODE_ASSIGN, TYPE_VOID, use->ref, use, NULL));
  }
  node_insert(kernel, d->body, end, settings);
  g_autoptr(Answer) traced = interp_run(kernel, true);
  for (unsigned i = 0; i < settings->count; i++) {
    Node **value = &settings->kids[i]->kids[0];
    Node *load = add_column(d, STORAGE_INPUT, *value);
    fill_column(d, load, g_hash_table_lookup(traced->trace, *value));
    *value = node_cast(kernel, load, (*value)->type);
  }
  for (unsigned i = end; i-- > first;)
    node_remove(d->body, i);
}

// Takes the kernel, and makes it the best if it is smaller and still fails.
static bool try_kernel(Search *s, Kernel *edited) {
  g_autoptr(Kernel) kernel = edited;
  if (kernel_check(kernel))
    return false;
  kernel_prune(kernel);
  if (kernel_ops(kernel) >= kernel_ops((*s->best)->kernel))
    return false;
  if (s->shrinker->admit && !s->shrinker->admit(kernel, s->shrinker->data))
    return false;
  g_autoptr(Generated) candidate = generated_new(g_steal_pointer(&kernel));
  if (!candidate)
    return false;
  Witness witness = {0};
  int found = s->shrinker->test(&candidate, 1, &witness, s->shrinker->data);
  s->stopped = found == SHRINK_STOP;
  if (found < 0)
    return false;
  generated_free(*s->best);
  *s->best = g_steal_pointer(&candidate);
  *s->witness = witness;
  return true;
}

static void keep_only_witness(Search *s) {
  g_autoptr(GPtrArray) old = node_list((*s->best)->kernel->program);
  unsigned kept;
  if (!g_ptr_array_find(old, s->witness->store, &kept))
    return;
  Kernel *kernel = kernel_copy((*s->best)->kernel);
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (unsigned i = 0; i < nodes->len; i++) {
    Node *node = nodes->pdata[i];
    if (i != kept && node->kind == NODE_STORE && kernel->storage[node->ref].kind == STORAGE_OUTPUT)
      *node = (Node){.kind = NODE_BLOCK};
  }
  try_kernel(s, kernel);
}

// The first statement of a part. The parts have about as many operations each.
static unsigned start_of_part(const Node *body, unsigned part, unsigned parts) {
  unsigned before = node_count(body, NODE_OP) * part / parts, position = 0;
  for (unsigned seen = 0; seen < before; position++)
    seen += node_count(body->kids[position], NODE_OP);
  return position;
}

static bool drop_part(Search *s, unsigned part, unsigned parts) {
  const Kernel *whole = (*s->best)->kernel;
  unsigned first = start_of_part(kernel_body(whole), part, parts);
  unsigned end = start_of_part(kernel_body(whole), part + 1, parts);
  if (first == end || whole->storage_count + TYPE_FIRST_RICH > KERNEL_MAX_STORAGE)
    return false;
  Kernel *kernel = kernel_copy(whole);
  Draft draft = {kernel, .body = kernel_body(kernel)};
  if (part + 1 == parts)
    drop_tail(&draft, first);
  else
    drop_run(&draft, first, end);
  return try_kernel(s, kernel);
}

static bool drop_any_part(Search *s, unsigned parts) {
  for (unsigned part = parts; part-- > 0 && !s->stopped;)
    if (drop_part(s, part, parts))
      return true;
  return false;
}

bool coarse_shrink(Generated **best, Witness *witness, const Shrinker *shrinker) {
  Search s = {shrinker, best, witness, false};
  unsigned parts = 2;
  while (!s.stopped && parts <= MOST_PARTS && kernel_ops((*best)->kernel) > FEW_OPS) {
    if (!drop_any_part(&s, parts)) {
      parts *= 2;
      continue;
    }
    keep_only_witness(&s);
    parts = MAX(parts / 2, 2);
  }
  return !s.stopped;
}
