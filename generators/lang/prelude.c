// Defines, ahead of the kernels, the intrinsics and types that they use and the compiler lacks.
#include "generators/lang/print.h"

static const char clang_basics[] =
    "#ifndef __global__ // Only without the CUDA headers.\n"
    "#include <__clang_cuda_builtin_vars.h>\n"
    "#define __global__ __attribute__((global))\n"
    "#define __device__ __attribute__((device))\n"
    "#define __constant__ __attribute__((constant))\n"
    "#define __shared__ __attribute__((shared))\n"
    "#define __launch_bounds__(n, m) __attribute__((launch_bounds(n, m)))\n";

static const char host_basics[] =
    "#define __global__\n"
    "#define __device__\n"
    "#define __constant__\n"
    "#define __shared__ static\n"
    "#define __launch_bounds__(n, m)\n"
    "static struct { unsigned x, y, z; } threadIdx, blockIdx, blockDim, gridDim;\n"
    "#define EACH(i, n) for (i = 0; i < n; i++)\n"
    "#define EACH_3D(i, n) EACH(i.z, n.z) EACH(i.y, n.y) EACH(i.x, n.x)\n"
    "#define EACH_BLOCK(grid, block) \\\n"
    "  gridDim = {grid[0], grid[1], grid[2]}; blockDim = {block[0], block[1], block[2]}; \\\n"
    "  EACH_3D(blockIdx, gridDim)\n";

static void append_signature(GString *out, const Op *op, const char *name, const char *letters) {
  g_string_append_printf(out, "%s %s(", type_info[op->result].c, name);
  for (unsigned i = 0; i < op->arity; i++)
    g_string_append_printf(out, "%s%s %c", i ? ", " : "", type_info[op->operands[i]].c, letters[i]);
  g_string_append_c(out, ')');
}

// PTX has no operands of type bool, so those travel as words.
static Type register_type(Type type) { return type == TYPE_BOOL ? TYPE_U32 : type; }

static char constraint(Type type) {
  return (type_is_float(type) ? " fd" : "hrl")[type_bits(register_type(type)) / 32];
}

static void append_asm(GString *out, const Op *op) {
  g_autofree char *ptx = op_expand(op, op->row->ptx);
  g_string_append_printf(out, "  %s r;\n  asm(\"%s\" : \"=%c\"(r) :",
                         type_info[register_type(op->result)].c, ptx, constraint(op->result));
  for (unsigned i = 0; i < op->arity; i++)
    g_string_append_printf(out, "%s \"%c\"(%s%c)", i ? "," : "", constraint(op->operands[i]),
                           op->operands[i] == TYPE_BOOL ? "(unsigned)" : "", 'a' + (int)i);
  g_string_append(out, ");\n  return r;\n");
}

static void append_lanes(GString *out, const Op *op, const char *body) {
  Type lane = op->row->lane;
  g_string_append_printf(out, "  unsigned r = 0;\n  for (int i = 0; i < 32; i += %u) {\n    int",
                         type_bits(lane));
  for (int i = 0; i < (int)op->arity; i++)
    g_string_append_printf(out, "%s %c = (%s)(%c >> i)", i ? "," : "", 'a' + i, type_info[lane].c,
                           'x' + i);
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
  g_autofree char *statements =
      dialect == DIALECT_NVIDIA && row->nvidia ? op_expand(op, row->nvidia) : NULL;
  append_signature(out, op, name, row->lane && !as_asm && !statements ? "xyz" : "abcd");
  g_string_append(out, " {\n");
  if (as_asm)
    append_asm(out, op);
  else if (statements)
    g_string_append_printf(out, "  %s\n", statements);
  else if (row->lane)
    append_lanes(out, op, body);
  else
    g_string_append_printf(out, "  return %s;\n", body);
  g_string_append(out, "}\n");
}

static void define_vector(GString *out, const Storage *storage, const char *name) {
  g_string_append_printf(out, "struct alignas(%u) %s { %s x, y%s; };\n",
                         storage->width * type_bytes(storage->type), name,
                         type_info[storage->type].c, storage->width == 4 ? ", z, w" : "");
}

typedef struct {
  GString *intrinsics, *assembly;
  GHashTable *defined; // Of names.
  Dialect dialect;
} Prelude;

static bool is_new(Prelude *p, const char *name) {
  return g_hash_table_add(p->defined, g_strdup(name));
}

static void need_op(Prelude *p, const Op *op) {
  const OpRow *row = op->row;
  bool own = row->ptx || row->nvidia; // No header has it.
  if (!row->portable || (!own && p->dialect == DIALECT_NVIDIA) || !is_new(p, op->name))
    return;
  if (p->dialect == DIALECT_HOST && row->support && is_new(p, row->support))
    g_string_append(p->intrinsics, row->support);
  define_op(own ? p->assembly : p->intrinsics, op, p->dialect);
}

static void need_function(Prelude *p, const char *name, const char *clang, const char *host) {
  if (!is_new(p, name))
    return;
  g_autoptr(GString) text = g_string_new(p->dialect == DIALECT_HOST ? host : clang);
  g_string_replace(text, "$F", name, 0);
  g_string_append(p->intrinsics, text->str);
}

static void define_together(Prelude *p, const Node *node) {
  if (node->kind == NODE_BARRIER || node->kind == NODE_COLLECTIVE)
    need_function(p, "barriers", together_for_clang, together_for_host);
  if (node->kind == NODE_COLLECTIVE) {
    const CollectiveInfo *info = &collective_info[node->mode];
    need_function(p, info->name, info->clang, info->host);
  } else if (node->kind == NODE_ATOMIC) {
    const AtomicInfo *info = &atomic_info[node->mode];
    need_function(p, info->name, info->clang, info->host);
  } else if (node->kind == NODE_TRAP) {
    need_function(p, "__trap", "static __device__ inline void $F() { asm volatile(\"trap;\"); }\n",
                  "#define $F __builtin_trap\n");
  }
}

bool print_needs_fibers(const Kernel *kernel) {
  return node_count(kernel->program, NODE_BARRIER) || node_count(kernel->program, NODE_COLLECTIVE);
}

static void define_for(Prelude *p, const Kernel *kernel, const Node *node) {
  define_together(p, node);
  if (node->op)
    need_op(p, node->op);
  if (node->kind == NODE_PRINT && is_new(p, "printf")) {
    g_string_append(p->intrinsics, "extern \"C\" __device__ int printf(const char *, ...);\n");
    if (p->dialect != DIALECT_HOST) // Only nvcc lacks it.
      g_string_append(
          p->assembly,
          "#if defined __NVCC__ && !defined __CUDACC_RTC__\n#include <stdio.h>\n#endif\n");
  }
  if (node->kind == NODE_STORE && node->count > 2) {
    g_autofree char *name = print_storage_type(&kernel->storage[node->ref]);
    if (is_new(p, name))
      define_vector(p->intrinsics, &kernel->storage[node->ref], name);
  }
  for (unsigned i = 0; i < node->count; i++)
    define_for(p, kernel, node->kids[i]);
}

void print_prelude(GString *out, const Kernel *const *kernels, unsigned count, Dialect dialect) {
  g_autoptr(GString) intrinsics = g_string_new(NULL), assembly = g_string_new(NULL);
  g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Prelude prelude = {intrinsics, assembly, defined, dialect};
  for (unsigned i = 0; i < count; i++)
    define_for(&prelude, kernels[i], kernels[i]->program);
  if (dialect == DIALECT_CLANG)
    g_string_append_printf(out, "%s%s#endif\n", clang_basics, intrinsics->str);
  if (dialect == DIALECT_HOST)
    g_string_append_printf(out, "%s%s", host_basics, intrinsics->str);
  g_string_append(out, assembly->str);
}
