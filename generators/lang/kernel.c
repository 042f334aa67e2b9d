// Makes, copies and measures kernels and their nodes.
#include "generators/lang/kernel.h"
#include "generators/lang/float_mode.h"
#include "generators/lang/intrinsic.h"

#define CHUNK_SIZE 16384
#define GRID_CONSTANT_SM 70
#define GRID_CONSTANT_CLANG 20
#define CLUSTER_NEEDS ((OpNeeds){.sm = 90, .clang = 22, .cuda = 1200})

void *kernel_alloc(Kernel *kernel, size_t size) {
  size = (size + 7) & ~(size_t)7;
  if (size > kernel->spare_size) {
    kernel->spare_size = MAX(size, CHUNK_SIZE);
    kernel->spare = g_malloc0(kernel->spare_size);
    g_ptr_array_add(kernel->arena, kernel->spare);
  }
  kernel->spare_size -= size;
  return kernel->spare + kernel->spare_size;
}

Kernel *kernel_new(const char *family) {
  Kernel *kernel = g_new(Kernel, 1);
  *kernel = (Kernel){.grid = {1, 1, 1}, .block = {1, 1, 1}};
  g_strlcpy(kernel->family, family, sizeof kernel->family);
  kernel->arena = g_ptr_array_new_with_free_func(g_free);
  Node *body = node_new(kernel, NODE_BLOCK, TYPE_VOID, 0);
  kernel->program = node_with(kernel, NODE_PROGRAM, TYPE_VOID, 0, body, NULL);
  return kernel;
}

Kernel *kernel_copy(const Kernel *kernel) {
  Kernel *copy = g_memdup2(kernel, sizeof *kernel);
  copy->arena = g_ptr_array_new_with_free_func(g_free);
  copy->spare_size = 0;
  copy->program = node_copy(copy, kernel->program);
  for (Storage *s = copy->storage; s < copy->storage + copy->storage_count; s++)
    if (s->data) {
      s->data = g_memdup2(s->data, s->count * sizeof(Value));
      g_ptr_array_add(copy->arena, s->data);
    }
  return copy;
}

void kernel_free(Kernel *kernel) {
  if (kernel)
    g_ptr_array_unref(kernel->arena);
  g_free(kernel);
}

unsigned kernel_add_storage(Kernel *kernel, StorageKind kind, Type type, unsigned count) {
  g_assert(kernel->storage_count < KERNEL_MAX_STORAGE);
  Storage *s = &kernel->storage[kernel->storage_count];
  *s = (Storage){kind, type, 1, count, NULL};
  if (!storage_is_writable(s))
    s->data = kernel_alloc(kernel, count * sizeof(Value));
  return kernel->storage_count++;
}

Node *kernel_add_column(Kernel *kernel, unsigned *slot, StorageKind kind, Type type) {
  if (!*slot)
    *slot = 1 + kernel_add_storage(kernel, kind, type, 0);
  Storage *storage = &kernel->storage[*slot - 1];
  unsigned threads = kernel_threads(kernel), columns = storage->count / threads;
  // The arena frees nothing, so the room for data doubles.
  if (kind == STORAGE_INPUT && (columns & (columns - 1)) == 0) {
    Value *data = kernel_alloc(kernel, MAX(2 * storage->count, threads) * sizeof(Value));
    if (storage->count)
      memcpy(data, storage->data, storage->count * sizeof(Value));
    storage->data = data;
  }
  Node *thread = node_new(kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD);
  Node *load = node_with(kernel, NODE_LOAD, type, *slot - 1, thread, NULL);
  load->offset = storage->count;
  storage->count += threads;
  return load;
}

Type kernel_stored_type(Type type) {
  if (type_is_wide(type))
    return TYPE_U64;
  if (type_is_rich(type))
    return type_carrier(type);
  return type == TYPE_BOOL ? TYPE_U32 : type;
}

Value kernel_poison(Type type) { return type_wrap(type, KERNEL_POISON * (UINT64_MAX / 255)); }

unsigned kernel_threads(const Kernel *kernel) {
  const unsigned *grid = kernel->grid, *block = kernel->block;
  return grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
}

unsigned kernel_cluster_blocks(const Kernel *kernel) {
  return 1u << (kernel->program->flags & PROGRAM_CLUSTER) / PROGRAM_CLUSTER_UNIT;
}

Node *kernel_body(const Kernel *kernel) {
  return kernel->program->kids[kernel->program->count - 1];
}

Node *kernel_function(const Kernel *kernel, unsigned ref) {
  for (unsigned i = 0; i + 1 < kernel->program->count; i++)
    if (kernel->program->kids[i]->kind == NODE_FUNCTION && kernel->program->kids[i]->ref == ref)
      return kernel->program->kids[i];
  return NULL;
}

typedef struct {
  unsigned ops, float_modes;
  OpNeeds needs;
  bool libdevice;
} Census;

static void add_needs(OpNeeds *all, const OpNeeds *own) {
  all->sm = MAX(all->sm, own->sm);
  all->clang = MAX(all->clang, own->clang);
  all->nvrtc = MAX(all->nvrtc, own->nvrtc);
  all->cuda = MAX(all->cuda, own->cuda);
  all->specific |= own->specific;
  all->atomic_header |= own->atomic_header;
}

static void count_node(const Node *node, Census *census) {
  if (node->op) {
    census->ops += !op_is_free(node->op);
    census->float_modes |= node->op->row->float_modes;
    add_needs(&census->needs, &node->op->row->needs);
    census->libdevice |= node->op->row->libdevice != NULL;
  }
  if (node->kind == NODE_INTRINSIC) {
    census->ops++;
    add_needs(&census->needs, &intrinsic_at(node->intrinsic)->row.needs);
  }
  if (node->kind == NODE_COLLECTIVE)
    census->needs.sm = MAX(census->needs.sm, collective_info[node->collective].sm);
  census->ops += node->kind >= NODE_OBJECT && node->kind <= NODE_INVOKE;
  if (node->object.features & HAS_GRID_CONSTANT) {
    census->needs.sm = MAX(census->needs.sm, GRID_CONSTANT_SM);
    census->needs.clang = MAX(census->needs.clang, GRID_CONSTANT_CLANG);
  }
  if (type_info[node->type].header) {
    census->needs.headers = true;
    census->libdevice = true; // With CUDA's headers, even fmaxf and min are its functions.
  }
  if (type_holds_floats(node->type))
    census->float_modes |= FLOAT_FLUSH | FLOAT_FAST;
  for (unsigned i = 0; i < node->count; i++)
    count_node(node->kids[i], census);
}

static Census take_census(const Kernel *kernel) {
  Census census = {0};
  count_node(kernel->program, &census);
  if (kernel_cluster_blocks(kernel) > 1)
    add_needs(&census.needs, &CLUSTER_NEEDS);
  return census;
}

unsigned kernel_ops(const Kernel *kernel) { return take_census(kernel).ops; }
unsigned kernel_float_modes(const Kernel *kernel) { return take_census(kernel).float_modes; }
bool kernel_needs_libdevice(const Kernel *kernel) { return take_census(kernel).libdevice; }
OpNeeds kernel_needs(const Kernel *kernel) { return take_census(kernel).needs; }

unsigned node_parts(const Kernel *kernel, const Node *access) {
  Type whole = kernel->storage[access->ref].type;
  const Node *value = access;
  if (node_writes_storage(access))
    value = access->kids[1];
  if (value->type == TYPE_U8 && type_is_integer(whole))
    return type_bytes(whole);
  return 1;
}

Node *node_new(Kernel *kernel, NodeKind kind, Type type, unsigned ref) {
  Node *node = kernel_alloc(kernel, sizeof *node);
  *node = (Node){.kind = kind, .type = type, .ref = ref};
  return node;
}

Node *node_with(Kernel *kernel, NodeKind kind, Type type, unsigned ref, ...) {
  Node *node = node_new(kernel, kind, type, ref);
  va_list kids;
  va_start(kids, ref);
  for (Node *kid; (kid = va_arg(kids, Node *));)
    node_append(kernel, node, kid);
  va_end(kids);
  return node;
}

Node *node_const(Kernel *kernel, Type type, Value value) {
  if (type_is_rich(type))
    return node_cast(kernel, node_const(kernel, type_carrier(type), value), type);
  Node *node = node_new(kernel, NODE_CONST, type, 0);
  node->value = type_wrap(type, value);
  return node;
}

Node *node_op(Kernel *kernel, const Op *op, Node *const *operands) {
  Node *node = node_new(kernel, NODE_OP, op->result, 0);
  node->op = op;
  for (unsigned i = 0; i < op->arity; i++)
    node_append(kernel, node, operands[i]);
  return node;
}

Node *node_apply(Kernel *kernel, const char *row_name, Node *a, Node *b) {
  const Op *op = op_get(row_name, a->type);
  g_assert(op);
  return node_op(kernel, op, (Node *[OP_MAX_OPERANDS]){a, b});
}

Node *node_cast(Kernel *kernel, Node *node, Type type) {
  if (node->type == type)
    return node;
  if (node->kind == NODE_CONST && type_is_integer(type) && !type_is_float(node->type))
    return node_const(kernel, type, node->value);
  if (type == TYPE_BOOL && type_in(node->type, TYPES_NUMBER))
    return node_apply(kernel, "ne", node, node_const(kernel, node->type, 0));
  const Op *op = op_cast(node->type, type);
  if (op)
    return node_op(kernel, op, (Node *[OP_MAX_OPERANDS]){node});
  Type between = TYPE_I32;
  if (type_is_rich(node->type))
    between = type_carrier(node->type);
  else if (type_is_rich(type))
    between = type_carrier(type);
  return node_cast(kernel, node_cast(kernel, node, between), type);
}

Node *node_join(Kernel *kernel, Node *high, Node *low, Type type) {
  Node *joined = node_op(kernel, op_get("join", TYPE_U128), (Node *[OP_MAX_OPERANDS]){high, low});
  return node_cast(kernel, joined, type);
}

bool node_has_rich_types(const Node *node) {
  bool found = type_is_rich(node->type);
  for (unsigned i = 0; i < node->count && !found; i++)
    found = node_has_rich_types(node->kids[i]);
  return found;
}

Node *node_copy(Kernel *kernel, const Node *node) {
  Node *copy = kernel_alloc(kernel, sizeof *copy);
  *copy = *node;
  copy->kids = kernel_alloc(kernel, node->count * sizeof(Node *));
  for (unsigned i = 0; i < node->count; i++)
    copy->kids[i] = node_copy(kernel, node->kids[i]);
  return copy;
}

void node_insert(Kernel *kernel, Node *parent, unsigned position, Node *kid) {
  g_assert(position <= parent->count);
  Node **kids = kernel_alloc(kernel, (parent->count + 1) * sizeof(Node *));
  for (unsigned i = 0; i < parent->count; i++)
    kids[i + (i >= position)] = parent->kids[i];
  kids[position] = kid;
  parent->kids = kids;
  parent->count++;
}

void node_append(Kernel *kernel, Node *parent, Node *kid) {
  node_insert(kernel, parent, parent->count, kid);
}

void node_remove(Node *parent, unsigned position) {
  g_assert(position < parent->count);
  for (parent->count--; position < parent->count; position++)
    parent->kids[position] = parent->kids[position + 1];
}

static void add_to_list(GPtrArray *list, const Node *node) {
  g_ptr_array_add(list, (Node *)node);
  for (unsigned i = 0; i < node->count; i++)
    add_to_list(list, node->kids[i]);
}

GPtrArray *node_list(const Node *node) {
  GPtrArray *list = g_ptr_array_new();
  add_to_list(list, node);
  return list;
}

unsigned node_count(const Node *node, NodeKind kind) {
  unsigned count = node->kind == kind;
  for (unsigned i = 0; i < node->count; i++)
    count += node_count(node->kids[i], kind);
  return count;
}

bool node_mentions(const Node *node, NodeKind kind, unsigned ref) {
  bool found = node->kind == kind && node->ref == ref;
  for (unsigned i = 0; i < node->count && !found; i++)
    found = node_mentions(node->kids[i], kind, ref);
  return found;
}

unsigned node_count_styles(const Node *node) {
  unsigned count = styles_count(&node->styles);
  for (unsigned i = 0; i < node->count; i++)
    count += node_count_styles(node->kids[i]);
  return count;
}

void node_clear_styles(Node *node) {
  node->styles = (Styles){0};
  for (unsigned i = 0; i < node->count; i++)
    node_clear_styles(node->kids[i]);
}

Value node_pack_format(const char *conversion) {
  Value packed = 0;
  for (; *conversion; conversion++)
    packed = packed << 8 | (unsigned char)*conversion;
  return packed;
}

char *node_format(const Node *node) {
  GString *text = g_string_new(NULL);
  for (Value rest = node->conversion; rest; rest >>= 8)
    g_string_prepend_c(text, (char)rest);
  if (text->len && type_in(node->kids[0]->type, TYPES_64))
    g_string_insert(text, (gssize)text->len - 1, "ll");
  return g_string_free(g_string_prepend_c(text, '%'), FALSE);
}
