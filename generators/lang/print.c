// Prints the kernels themselves: their arrays, functions, parameters and launchers.
#include "generators/lang/intrinsic.h"
#include "generators/lang/printer.h"

static void put_record(Printer *p, const Node *function) {
  unsigned bytes = 0;
  for (unsigned i = 2; i < function->count; i++)
    bytes += MAX(type_bytes(function->kids[i]->type), 1);
  PUT("struct ");
  if (function->flags & FUNCTION_ALIGNED)
    PUT("alignas(%u) ", MIN(1u << g_bit_storage(bytes - 1), 16));
  PUT("%sr%u {", p->prefix, function->ref);
  for (unsigned i = 2; i < function->count; i++) {
    PUT(" %s v%u", type_info[function->kids[i]->type].c, function->kids[i]->ref);
    if (node_field_bits(function, i - 2))
      PUT(" : %u", node_field_bits(function, i - 2));
    PUT(";");
  }
  PUT(" };\n");
}

// The parameters from the kid `from` on, in parentheses.
static void put_signature(Printer *p, const Node *function, unsigned from) {
  PUT("(");
  for (unsigned i = from; i < function->count; i++) {
    if (i > from)
      PUT(", ");
    PUT("%s v%u", type_info[function->kids[i]->type].c, function->kids[i]->ref);
  }
  PUT(")");
}

// `inlining` is empty, or ends with a space.
static void put_prototype(Printer *p, const Node *function, const char *inlining) {
  bool indirect = function->flags & FUNCTION_INDIRECT;
  g_autofree char *record = g_strdup_printf("%sr%u", p->prefix, function->ref);
  const char *result = put_result_field(function) ? record : type_info[function->type].c;
  if (indirect)
    PUT("template <bool which> ");
  PUT("__device__ %s%s %sf%u", inlining, result, p->prefix, function->ref);
  if (function->flags & FUNCTION_RECORD)
    PUT("(%s r)", record);
  else
    put_signature(p, function, 2 + indirect);
}

// All that comes before a function's statements.
static void put_head(Printer *p, const Node *function) {
  if (function->flags & FUNCTION_NOINLINE)
    put_prototype(p, function, "__attribute__((noinline)) ");
  else
    put_prototype(p, function, p->role == UNIT_CALLED ? "" : "inline ");
  PUT(" {\n");
  for (unsigned i = 2; (function->flags & FUNCTION_RECORD) && i < function->count; i++)
    PUT("  %s v%u = r.v%u;\n", type_info[function->kids[i]->type].c, function->kids[i]->ref,
        function->kids[i]->ref);
  if (function->flags & FUNCTION_INDIRECT)
    PUT("  bool v%u = which;\n", function->kids[2]->ref);
}

static void put_function_body(Printer *p, const Node *function) {
  put_head(p, function);
  put_body(p, function->kids[0], function);
  const Node *field = put_result_field(function);
  if (field)
    PUT("  r.v%u = ", field->ref);
  else
    PUT("  return ");
  put_expression(p, function->kids[1]);
  if (field)
    PUT(";\n  return r");
  PUT(";\n}\n");
  if (!(function->flags & FUNCTION_INDIRECT))
    return;
  g_autofree char *name = g_strdup_printf("%sf%u", p->prefix, function->ref);
  PUT("__device__ %s (*%s_table[2])", type_info[function->type].c, name);
  put_signature(p, function, 3);
  PUT(" = {%s<false>, %s<true>};\n", name, name);
}

// Whether it needs nothing from its kernel's file. The linker refuses a call from a kernel whose
// registers are limited to a function that takes more.
static bool can_stand_apart(const Kernel *kernel, const Node *node) {
  if (kernel->program->flags & PROGRAM_BLOCKS || node->kind == NODE_LOAD || node_is_object(node))
    return false;
  if (node->kind == NODE_FUNCTION && (node->flags & FUNCTION_INDIRECT))
    return false;
  if (node->kind == NODE_CALL && !can_stand_apart(kernel, kernel_function(kernel, node->ref)))
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (!can_stand_apart(kernel, node->kids[i]))
      return false;
  return true;
}

static void put_function(Printer *p, const Node *function) {
  bool elsewhere = p->role == UNIT_CALLING && can_stand_apart(p->kernel, function);
  if (function->flags & FUNCTION_RECORD)
    put_record(p, function);
  if (elsewhere) {
    PUT("#ifdef __CUDACC_RDC__\n");
    put_prototype(p, function, "");
    PUT(";\n#else\n");
  }
  put_function_body(p, function);
  if (elsewhere)
    PUT("#endif\n");
}

static void put_functions_apart(Printer *p) {
  const Node *program = p->kernel->program;
  for (unsigned i = 0; i < program->count; i++)
    if (program->kids[i]->kind == NODE_FUNCTION && can_stand_apart(p->kernel, program->kids[i]))
      put_function(p, program->kids[i]);
}

// Declares a local or shared array, or tells the compiler how an argument is aligned.
static void put_inner_array(Printer *p, unsigned ref) {
  const Storage *s = &p->kernel->storage[ref];
  bool aligned = p->kernel->program->flags & PROGRAM_ALIGNED;
  g_autofree char *type = print_storage_type(s), *name = print_storage_name(p->kernel, ref);
  if (s->kind < STORAGE_LOCAL) {
    if (aligned && storage_is_argument(s) && s->count * type_bytes(s->type) % 16 == 0)
      PUT("  %s = (%s *)__builtin_assume_aligned(%s, 16);\n", name, type, name);
    return;
  }
  unsigned alignment = intrinsic_alignment(p->kernel, ref);
  PUT("  ");
  if (aligned || alignment)
    PUT("alignas(%u) ", MAX(alignment, 16));
  if (s->kind == STORAGE_SHARED)
    PUT("__shared__ ");
  PUT("%s %s[%u];\n", type, name, s->count);
}

static void put_array(Printer *p, unsigned ref) {
  const Storage *s = &p->kernel->storage[ref];
  PUT("%s %s ", s->kind == STORAGE_CONSTANT ? "__constant__" : "__device__", type_info[s->type].c);
  put_storage_name(p, ref);
  PUT("[%u] = {", s->count);
  for (unsigned i = 0; i < s->count; i++) {
    if (i % 6)
      PUT(", ");
    else if (i)
      PUT(",\n    ");
    put_owned(p, type_literal(s->type, s->data[i]));
  }
  PUT("};\n");
}

// The kernel's parameters, or for its host launcher the arguments that it passes.
static void put_parameters(Printer *p, bool passing) {
  unsigned count = 0;
  for (unsigned ref = 0; ref < p->kernel->storage_count; ref++) {
    const Storage *s = &p->kernel->storage[ref];
    if (!storage_is_argument(s))
      continue;
    g_autofree char *type = print_storage_type(s), *name = print_storage_name(p->kernel, ref);
    bool input = s->kind == STORAGE_INPUT;
    if (count)
      PUT(", ");
    if (passing)
      PUT("*(");
    if (input)
      PUT("const ");
    PUT("%s ", type);
    if (s->kind != STORAGE_PARAM)
      PUT("*");
    if (passing)
      PUT("*)args[%u]", count);
    else if (input && p->kernel->program->flags & PROGRAM_RESTRICT)
      PUT("__restrict__ %s", name);
    else
      PUT("%s", name);
    count++;
  }
  put_object_parameters(p, count, passing);
}

static const char *thread_number(const Kernel *kernel) {
  unsigned threads = kernel_threads(kernel);
  if (threads == kernel->block[0])
    return "threadIdx.x";
  if (threads == kernel->block[0] * kernel->grid[0])
    return "blockIdx.x * blockDim.x + threadIdx.x";
  return "(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;\n"
         "  t = ((t * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + "
         "threadIdx.x";
}

static void put_launcher(Printer *p, const char *name) {
  PUT("extern \"C\" void %s_launch(const unsigned *grid, const unsigned *block, void **args) {\n",
      name);
  if (print_needs_fibers(p->kernel)) {
    PUT("  EACH_BLOCK(grid, block) run_block([=] { %s(", name);
    put_parameters(p, true);
    PUT("); });\n}\n");
  } else {
    PUT("  EACH_BLOCK(grid, block) EACH_3D(threadIdx, blockDim) %s(", name);
    put_parameters(p, true);
    PUT(");\n}\n");
  }
}

static bool matches_all(const Node *node) {
  bool found = node->kind == NODE_COLLECTIVE && node->collective == COLLECTIVE_MATCH_ALL;
  for (unsigned i = 0; i < node->count && !found; i++)
    found = matches_all(node->kids[i]);
  return found;
}

static void put_definition(Printer *p, const Node *node) {
  if (node->kind == NODE_FUNCTION)
    put_function(p, node);
  else if (node->kind == NODE_ROUTINE)
    put_routine(p, node);
  else if (node_has(node, HAS_DEVICE))
    put_device_variable(p, node);
}

static void put_kernel(Printer *p, const char *name) {
  const Kernel *kernel = p->kernel;
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    if (storage_is_table(&kernel->storage[ref]))
      put_array(p, ref);
  put_classes(p);
  for (unsigned i = 0; i + 1 < kernel->program->count; i++)
    put_definition(p, kernel->program->kids[i]);
  PUT("extern \"C\" __global__ void ");
  if (kernel->program->flags & PROGRAM_BLOCKS)
    PUT("__launch_bounds__(%d, %d) ", KERNEL_MAX_THREADS,
        (int)(kernel->program->flags & PROGRAM_BLOCKS));
  if (kernel_cluster_blocks(kernel) > 1 && p->dialect != DIALECT_HOST)
    PUT("__cluster_dims__(%u, 1, 1) ", kernel_cluster_blocks(kernel));
  PUT("%s(", name);
  put_parameters(p, false);
  PUT(") {\n  unsigned t = %s;\n", thread_number(kernel));
  if (node_count(kernel->program, NODE_PRINT))
    PUT("  unsigned line = 0;\n");
  if (matches_all(kernel->program))
    PUT("  int same;\n");
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    put_inner_array(p, ref);
  put_body(p, kernel_body(kernel), NULL);
  PUT("}\n");
  if (p->dialect == DIALECT_HOST)
    put_launcher(p, name);
}

char *print_kernel_name(unsigned index, unsigned count) {
  if (count == 1)
    return g_strdup("k");
  return g_strdup_printf("k%u", index);
}

static char *print_in_role(const Kernel *const *kernels, unsigned count, Dialect dialect,
                           UnitRole role) {
  GString *out = g_string_new(NULL);
  print_prelude(out, kernels, count, dialect);
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *name = print_kernel_name(i, count);
    g_autofree char *prefix = count == 1 ? g_strdup("") : g_strconcat(name, "_", NULL);
    g_autofree const Node **declarations = g_new0(const Node *, kernels[i]->variable_count + 1);
    if (out->len)
      g_string_append_c(out, '\n');
    Printer printer = {out,        kernels[i],         prefix,      .declarations = declarations,
                       .depth = 1, .dialect = dialect, .role = role};
    if (role == UNIT_CALLED)
      put_functions_apart(&printer);
    else
      put_kernel(&printer, name);
  }
  return g_string_free(out, FALSE);
}

char *print_unit(const Kernel *const *kernels, unsigned count, Dialect dialect) {
  return print_in_role(kernels, count, dialect, UNIT_WHOLE);
}

char *print_calling_unit(const Kernel *const *kernels, unsigned count) {
  return print_in_role(kernels, count, DIALECT_NVIDIA, UNIT_CALLING);
}

char *print_called_unit(const Kernel *const *kernels, unsigned count) {
  return print_in_role(kernels, count, DIALECT_NVIDIA, UNIT_CALLED);
}
