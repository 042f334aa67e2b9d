// Defines, ahead of the kernels, the intrinsics and types that they use and the compiler lacks.
#include "generators/lang/embed.h"
#include "generators/lang/intrinsic.h"
#include "generators/lang/printer.h"

EMBED(clang_parts, "generators/lang/prelude_clang.cuh");
EMBED(host_parts, "generators/lang/prelude_host.cuh");
EMBED(fibers, "generators/lang/fibers.cuh");

static void append_signature(GString *out, const Op *op, const char *name, const char *letters) {
  g_string_append_printf(out, "%s %s(%s %c", type_info[op->result].c, name,
                         type_info[op->operands[0]].c, letters[0]);
  for (unsigned i = 1; i < op->arity; i++)
    g_string_append_printf(out, ", %s %c", type_info[op->operands[i]].c, letters[i]);
  g_string_append_c(out, ')');
}

char asm_constraint(Type type) {
  static const char constraints[TYPE_COUNT] = {
      [TYPE_BOOL] = 'r', [TYPE_I8] = 'h',  [TYPE_U8] = 'h',  [TYPE_I16] = 'h',
      [TYPE_U16] = 'h',  [TYPE_I32] = 'r', [TYPE_U32] = 'r', [TYPE_I64] = 'l',
      [TYPE_U64] = 'l',  [TYPE_F32] = 'f', [TYPE_F64] = 'd'};
  g_assert(constraints[type]);
  return constraints[type];
}

// PTX has no operands of type bool, so those travel as words.
static void append_asm(GString *out, const Op *op) {
  g_assert(op->result != TYPE_BOOL);
  g_autofree char *ptx = op_expand(op, op->row->ptx);
  g_string_append_printf(out, "  %s r;\n  asm(\"%s\" : \"=%c\"(r) :", type_info[op->result].c, ptx,
                         asm_constraint(op->result));
  for (int i = 0; i < (int)op->arity; i++) {
    const char *cast = op->operands[i] == TYPE_BOOL ? "(unsigned)" : "";
    g_string_append_printf(out, " \"%c\"(%s%c),", asm_constraint(op->operands[i]), cast, 'a' + i);
  }
  g_string_truncate(out, out->len - 1);
  g_string_append(out, ");\n  return r;\n");
}

static void append_lanes(GString *out, const Op *op, const char *body) {
  Type lane = op->row->lane;
  g_string_append_printf(out, "  unsigned r = 0;\n  for (int i = 0; i < 32; i += %u) {\n    int",
                         type_bits(lane));
  for (int i = 0; i < (int)op->arity; i++)
    g_string_append_printf(out, " %c = (%s)(%c >> i),", 'a' + i, type_info[lane].c, 'x' + i);
  g_string_truncate(out, out->len - 1);
  if (strstr(body, "lo"))
    g_string_append_printf(out, ", lo = %d, hi = %d", (int)type_min(lane), (int)type_max(lane));
  if (op->row->sums_lanes)
    g_string_append_printf(out, ";\n    r += %s;\n", body);
  else
    g_string_append_printf(out, ";\n    r |= (unsigned)(%s)(%s) << i;\n",
                           type_info[type_unsigned(lane)].c, body);
  g_string_append(out, "  }\n  return r;\n");
}

static void define_op(GString *out, const Op *op, Dialect dialect) {
  const OpRow *row = op->row;
  g_autofree char *name = op_expand(op, row->cuda);
  g_autofree char *body = op_expand(op, row->portable);
  if (dialect == DIALECT_CLANG && row->libdevice) {
    g_autofree char *callee = op_expand(op, row->libdevice);
    g_string_append(out, "extern \"C\" __device__ ");
    append_signature(out, op, callee, "abcd");
    g_string_append(out, ";\n");
    g_free(body);
    body = g_strdup_printf("%s(%.*s)", callee, 3 * (int)op->arity - 2, "a, b, c, d");
  }
  g_string_append(out, "static __device__ inline ");
  bool as_asm = row->ptx && dialect != DIALECT_HOST;
  bool as_statements = row->nvidia && dialect == DIALECT_NVIDIA;
  bool by_lanes = row->lane && !as_asm && !as_statements;
  append_signature(out, op, name, by_lanes ? "xyz" : "abcd");
  g_string_append(out, " {\n");
  if (as_asm) {
    append_asm(out, op);
  } else if (as_statements) {
    g_autofree char *statements = op_expand(op, row->nvidia);
    g_string_append_printf(out, "  %s\n", statements);
  } else if (by_lanes) {
    append_lanes(out, op, body);
  } else {
    g_string_append_printf(out, "  return %s;\n", body);
  }
  g_string_append(out, "}\n");
}

static void define_rich_op(Dialect dialect, GString *out, const Op *op, const char *body) {
  const OpRow *row = op->row;
  g_autofree char *name = NULL, *expanded = op_expand(op, body);
  g_autoptr(GString) statements = g_string_new(expanded);
  if (dialect == DIALECT_NVIDIA) // NVRTC has only the plain name, and the others only the builtin.
    g_string_replace(statements, "__builtin_memcpy", "memcpy", 0);
  if (row->binding == BIND_CALL) {
    name = op_expand(op, row->cuda);
  } else {
    const char *symbol = row->cuda + strspn(row->cuda, "$0 ");
    name = g_strdup_printf("operator%.*s", (int)strcspn(symbol, "$ "), symbol);
  }
  g_string_append(out, "static __device__ inline ");
  append_signature(out, op, name, "abcd");
  g_string_append_printf(out, " {\n  %s\n}\n", statements->str);
}

static void define_vector(GString *out, const char *name, Type lane, unsigned lanes) {
  unsigned alignment = type_bytes(lane);
  if (lanes % 2 == 0)
    alignment *= lanes;
  g_string_append_printf(out, "struct alignas(%u) %s { %s %.*s; };\n", alignment, name,
                         type_info[lane].c, 3 * (int)lanes - 2, "x, y, z, w");
}

typedef struct {
  GString *intrinsics; // What the CUDA headers would define.
  GString *own;        // What no header has.
  GString *includes;
  GString *native, *structs; // clang's vectors, and what stands for them under another compiler.
  GHashTable *defined;       // Of names.
  Dialect dialect;
} Prelude;

static bool is_new(Prelude *p, const char *name) {
  return g_hash_table_add(p->defined, g_strdup(name));
}

static void append_part(GString *out, const char *parts, const char *name) {
  g_autofree char *part = embed_part(parts, name);
  g_string_append(out, part);
}

static void need_part(Prelude *p, const char *name) {
  if (p->dialect != DIALECT_NVIDIA && is_new(p, name))
    append_part(p->intrinsics, p->dialect == DIALECT_HOST ? host_parts : clang_parts, name);
}

static void define_clang_vector(Prelude *p, const TypeInfo *info) {
  const char *lane = type_info[info->lane].c;
  g_string_append_printf(p->native, "typedef %s %s __attribute__((ext_vector_type(%u)));\n", lane,
                         info->c, info->lanes);
  g_string_append_printf(p->structs, "struct %s { %s s0", info->c, lane);
  for (unsigned i = 1; i < info->lanes; i++)
    g_string_append_printf(p->structs, ", s%u", i);
  g_string_append(p->structs, "; };\n");
}

static void need_type(Prelude *p, Type type) {
  const TypeInfo *info = &type_info[type];
  if (info->header && p->dialect == DIALECT_HOST) {
    need_part(p, "half");
    need_part(p, "small_floats");
  } else if (info->header && is_new(p, info->header)) {
    g_string_append_printf(p->includes, "#include <%s>\n", info->header);
  } else if (info->kind == KIND_CUDA_VECTOR && is_new(p, info->c)) {
    define_vector(p->intrinsics, info->c, info->lane, info->lanes);
  } else if (info->kind == KIND_CLANG_VECTOR && is_new(p, info->c)) {
    define_clang_vector(p, info);
  }
}

static void need_rich_op(Prelude *p, const Op *op) {
  const OpRow *row = op->row;
  if (!row->body || !is_new(p, op->name))
    return;
  for (unsigned i = 0; i < op->arity; i++)
    need_type(p, op->operands[i]);
  switch (row->supplier) {
  case SUPPLIER_HEADER:
    if (p->dialect == DIALECT_HOST)
      define_rich_op(p->dialect, p->intrinsics, op, row->body);
    break;
  case SUPPLIER_CUDA:
    define_rich_op(p->dialect, p->intrinsics, op, row->body);
    break;
  case SUPPLIER_CLANG:
    define_rich_op(p->dialect, p->structs, op, row->body);
    if (row->clang_body)
      define_rich_op(p->dialect, p->native, op, row->clang_body);
    break;
  case SUPPLIER_NONE:
    define_rich_op(p->dialect, p->own, op, row->body);
    break;
  }
}

static void need_op(Prelude *p, const Op *op) {
  const OpRow *row = op->row;
  if (row->group == GROUP_RICH) {
    need_rich_op(p, op);
    return;
  }
  bool own = row->ptx || row->nvidia;
  if (!row->portable || (!own && p->dialect == DIALECT_NVIDIA) || !is_new(p, op->name))
    return;
  if (p->dialect == DIALECT_HOST && row->support)
    need_part(p, row->support);
  define_op(own ? p->own : p->intrinsics, op, p->dialect);
}

bool print_needs_fibers(const Kernel *kernel) { return node_has_meeting(kernel->program); }

static void need_intrinsic(Prelude *p, const Intrinsic *intrinsic) {
  const IntrinsicRow *row = &intrinsic->row;
  if (p->dialect == DIALECT_CLANG)
    need_part(p, "addresses");
  const char *const supports[] = {[DIALECT_NVIDIA] = row->cuda_support,
                                  [DIALECT_CLANG] = row->clang_support,
                                  [DIALECT_HOST] = row->host_support};
  const char *support = supports[p->dialect];
  if (support && is_new(p, support))
    g_string_append(g_str_has_prefix(support, "#include") ? p->includes : p->own, support);
}

static void define_for(Prelude *p, const Kernel *kernel, const Node *node) {
  if (node_is_meeting(node)) {
    if (p->dialect == DIALECT_HOST && is_new(p, "fibers"))
      g_string_append(p->intrinsics, fibers);
    need_part(p, "barriers");
  }
  if (node_intrinsic(node))
    need_part(p, node_intrinsic(node));
  if (node->kind == NODE_INTRINSIC)
    need_intrinsic(p, intrinsic_at(node->intrinsic));
  if (node == kernel->program && kernel_cluster_blocks(kernel) > 1 && p->dialect == DIALECT_CLANG)
    need_part(p, "__cluster_dims__");
  if (node->kind == NODE_TRAP)
    need_part(p, "__trap");
  if (node->object.features & HAS_GRID_CONSTANT)
    need_part(p, "__grid_constant__");
  if ((node->object.features & HAS_PARAMETER) && p->dialect == DIALECT_HOST)
    need_part(p, "object_argument");
  need_type(p, node->type);
  if (node->op)
    need_op(p, node->op);
  if (node->kind == NODE_PRINT) {
    need_part(p, "printf");
    if (p->dialect != DIALECT_HOST && is_new(p, "printf_for_nvcc"))
      append_part(p->own, clang_parts, "printf_for_nvcc");
  }
  if (node->kind == NODE_STORE && node->count > 2) {
    const Storage *storage = &kernel->storage[node->ref];
    g_autofree char *name = print_storage_type(storage);
    if (is_new(p, name))
      define_vector(p->intrinsics, name, storage->type, storage->width);
  }
  for (unsigned i = 0; i < node->count; i++)
    define_for(p, kernel, node->kids[i]);
}

void print_prelude(GString *out, const Kernel *const *kernels, unsigned count, Dialect dialect) {
  g_autoptr(GString) intrinsics = g_string_new(NULL), own = g_string_new(NULL);
  g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GString) native = g_string_new(NULL), structs = g_string_new(NULL);
  Prelude prelude = {intrinsics, own, out, native, structs, defined, dialect};
  need_part(&prelude, "basics");
  for (unsigned i = 0; i < count; i++)
    define_for(&prelude, kernels[i], kernels[i]->program);
  if (dialect != DIALECT_NVIDIA)
    g_string_append(out, intrinsics->str);
  if (dialect == DIALECT_CLANG) // Its basics open with an #ifndef.
    g_string_append(out, "#endif\n");
  if (native->len)
    g_string_append_printf(out, "#if defined __clang__ && !defined __NVCC__\n%s#else\n%s#endif\n",
                           native->str, structs->str);
  g_string_append(out, own->str);
}
