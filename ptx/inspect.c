// Kernels, parameters and traits of PTX.
#include "ptx/inspect.h"
#include "ptx/graph.h"
#include "ptx/token.h"

char *ptx_text(GBytes *ptx) {
  if (!ptx || !g_bytes_get_size(ptx))
    return g_strdup("");
  return g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
}

bool ptx_mentions(const char *ptx, const char *word) {
  return ptx_token_find(ptx, word).kind != PTX_TOKEN_END;
}

char *ptx_target(const char *ptx) {
  PtxToken name = ptx_token_next(ptx_token_find(ptx, ".target"));
  return g_strndup(name.start, (size_t)(name.end - name.start));
}

GStrv ptx_entries(const char *ptx) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (unsigned i = 0; module && i < module->functions->len; i++) {
    const PtxFunction *function = module->functions->pdata[i];
    if (function->is_kernel)
      g_strv_builder_add(names, function->name);
  }
  return g_strv_builder_end(names);
}

static const PtxFunction *find_kernel(const PtxModule *module, const char *entry) {
  for (unsigned i = 0; module && i < module->functions->len; i++) {
    const PtxFunction *function = module->functions->pdata[i];
    if (function->is_kernel && g_str_equal(function->name, entry))
      return function;
  }
  return NULL;
}

GArray *ptx_params(const char *ptx, const char *entry) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  const PtxFunction *kernel = find_kernel(module, entry);
  GArray *params = g_array_new(FALSE, TRUE, sizeof(PtxParam));
  for (unsigned i = 0; kernel && i < kernel->params->len; i++) {
    const PtxVariable *declared = kernel->params->pdata[i];
    PtxParam param = {"b64", 8, 8, *declared->dimensions != '\0', declared->pointer};
    if (*declared->type) { // A handle, such as a .texref, has none.
      g_strlcpy(param.type, declared->type, sizeof param.type);
      param.size = declared->size;
      param.align = declared->align;
    }
    g_array_append_val(params, param);
  }
  return params;
}

char *ptx_required_block(const char *ptx, const char *entry) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  const PtxFunction *kernel = find_kernel(module, entry);
  for (unsigned i = 0; kernel && i < kernel->attributes->len; i++) {
    const PtxAttribute *attribute = kernel->attributes->pdata[i];
    if (g_str_equal(attribute->name, ".reqntid"))
      return g_strdup(attribute->arguments);
  }
  return NULL;
}

static void add_variables(const GPtrArray *statements, PtxSpace space, GPtrArray *variables) {
  for (unsigned i = 0; i < statements->len; i++) {
    const PtxStatement *statement = statements->pdata[i];
    if (statement->kind == PTX_FUNCTION)
      add_variables(statement->function->body, space, variables);
    else if (statement->kind == PTX_DECLARATION && statement->variable->space == space)
      g_ptr_array_add(variables, (void *)statement->variable);
  }
}

GPtrArray *ptx_variables(const PtxModule *module, PtxSpace space) {
  GPtrArray *variables = g_ptr_array_new();
  add_variables(module->statements, space, variables);
  return variables;
}

// NVVM calls them $str$1, and clang _$_str_$_1.
static bool is_string(const PtxVariable *variable) {
  return variable->initial && variable->initial->kind == PTX_VECTOR &&
         g_str_equal(variable->type, "b8") && strstr(variable->name, "str");
}

GPtrArray *ptx_strings(const PtxModule *module) {
  GPtrArray *strings = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind != PTX_DECLARATION || !is_string(statement->variable))
      continue;
    const PtxOperand *bytes = statement->variable->initial;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned k = 0; k < bytes->count; k++)
      g_string_append_c(text, (char)bytes->items[k].value);
    g_ptr_array_add(strings, g_utf8_make_valid(text->str, -1));
  }
  return strings;
}

bool ptx_has_function(const PtxModule *module, const char *name) {
  for (unsigned i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind == PTX_FUNCTION && g_str_equal(statement->function->name, name))
      return true;
  }
  return false;
}

bool ptx_reads_unwritten(const char *ptx) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  for (unsigned i = 0; module && i < module->functions->len; i++) {
    g_autoptr(PtxGraph) graph = ptx_graph_new(module->functions->pdata[i]);
    if (ptx_graph_reads_unwritten(graph))
      return true;
  }
  return false;
}

// Traits

// An instruction has the traits if it has one of the names and the modifier. NULL stands for any.
static const struct {
  const char *names, *modifier;
  unsigned traits;
} instruction_signs[] = {
    {NULL, "approx", PTX_APPROXIMATE},
    {"div", "full", PTX_APPROXIMATE},
    {"tex", NULL, PTX_APPROXIMATE},
    {"mma wmma wgmma", NULL, PTX_APPROXIMATE | PTX_WARP},
    {NULL, "mma", PTX_APPROXIMATE | PTX_WARP},
    {"atom", "exch", PTX_ORDERED_ATOMIC},
    {"atom", "cas", PTX_ORDERED_ATOMIC},
    {"activemask", NULL, PTX_UNSTEADY},
    {"shfl vote match redux elect ldmatrix stmatrix movmatrix tcgen05 mbarrier", NULL, PTX_WARP},
    {NULL, "mbarrier", PTX_WARP},
    {NULL, "shared", PTX_SHARED_MEMORY | PTX_PRIVATE_MEMORY},
    {NULL, "local", PTX_PRIVATE_MEMORY},
    {NULL, "const", PTX_PRIVATE_MEMORY},
};

// By the start of a special register's name.
static const struct {
  const char *prefix;
  unsigned traits;
} register_signs[] = {
    {"%clock", PTX_UNSTEADY},  {"%globaltimer", PTX_UNSTEADY}, {"%smid", PTX_UNSTEADY},
    {"%warpid", PTX_UNSTEADY}, {"%gridid", PTX_UNSTEADY},      {"%pm", PTX_UNSTEADY},
    {"%lane", PTX_WARP},       {"%cluster", PTX_WARP},
};

static unsigned listed_traits(const PtxInstruction *instruction) {
  unsigned traits = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(instruction_signs); i++) {
    const char *names = instruction_signs[i].names, *modifier = instruction_signs[i].modifier;
    if ((!names || ptx_is_one_of(instruction, names)) &&
        (!modifier || ptx_has_modifier(instruction, modifier)))
      traits |= instruction_signs[i].traits;
  }
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, instruction->count, names);
  for (unsigned k = 0; k < names->len; k++) {
    const PtxOperand *name = names->pdata[k];
    for (size_t i = 0; !name->variable && i < G_N_ELEMENTS(register_signs); i++)
      if (g_str_has_prefix(name->text, register_signs[i].prefix))
        traits |= register_signs[i].traits;
  }
  return traits;
}

// Whether it is the barrier of __syncthreads, which all threads of the block wait at.
static bool is_block_barrier(const PtxInstruction *barrier) {
  return barrier->count == 1 && barrier->operands[0].kind == PTX_INTEGER &&
         barrier->operands[0].value == 0 && !ptx_has_modifier(barrier, "warp");
}

static unsigned instruction_traits(const PtxInstruction *instruction, const PtxGraph *graph) {
  bool on_floats = false, rounded = false;
  for (const char *const *modifier = instruction->modifiers; *modifier; modifier++) {
    on_floats |= ptx_type_is_float(*modifier);
    rounded |= g_strv_contains((const char *const[]){"rn", "rz", "rm", "rp", NULL}, *modifier);
  }
  bool reduces = ptx_has_modifier(instruction, "red") || ptx_has_modifier(instruction, "reduce");
  unsigned traits = listed_traits(instruction);
  if (on_floats && ptx_is_one_of(instruction, "mul mad fma"))
    traits |= PTX_FLOAT_MULTIPLY;
  if (on_floats && !rounded && ptx_is_one_of(instruction, "mul"))
    traits |= PTX_FUSABLE;
  if (on_floats && (reduces || ptx_is_one_of(instruction, "atom red")))
    traits |= PTX_ORDERED_ATOMIC;
  if (ptx_is_one_of(instruction, "atom") && ptx_graph_is_used(graph, instruction))
    traits |= PTX_ORDERED_ATOMIC;
  if (ptx_is_one_of(instruction, "bar barrier") && !is_block_barrier(instruction))
    traits |= PTX_WARP;
  if (!on_floats && ptx_is_one_of(instruction, "div rem") && instruction->count == 3 &&
      instruction->operands[2].kind == PTX_NAME)
    traits |= PTX_DIVIDES;
  return traits;
}

static unsigned variable_traits(const PtxVariable *variable) {
  if (variable->space == PTX_SHARED)
    return PTX_SHARED_MEMORY | PTX_PRIVATE_MEMORY;
  if (variable->space == PTX_LOCAL || variable->space == PTX_CONST)
    return PTX_PRIVATE_MEMORY;
  return 0;
}

// Whether it is a load or a store of memory that another thread can write.
static bool is_common_access(const PtxInstruction *instruction) {
  static const char *const unshared[] = {"param", "local", "const", "nc"};
  for (size_t i = 0; i < G_N_ELEMENTS(unshared); i++)
    if (ptx_has_modifier(instruction, unshared[i]))
      return false;
  return ptx_is_one_of(instruction, "ld st");
}

static bool may_load_pointer(const PtxStatement *statement) {
  const PtxInstruction *load = &statement->instruction;
  if (statement->kind != PTX_INSTRUCTION || !ptx_is_one_of(load, "ld"))
    return false;
  return ptx_has_modifier(load, "param") &&
         (ptx_has_modifier(load, "u64") || ptx_has_modifier(load, "b64"));
}

// Follows each 64-bit parameter through moves and sums, to see whether its bits are taken apart.
static bool reads_address_bits(const PtxFunction *function, const PtxGraph *graph) {
  g_autoptr(GPtrArray) results = g_ptr_array_new();
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (may_load_pointer(statement) && statement->instruction.count)
      ptx_collect_names(statement->instruction.operands, 1, results);
  }
  g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < results->len; i++) {
    const PtxVariable *reg = ptx_register(results->pdata[i]);
    if (!reg || !g_hash_table_add(followed, (void *)reg))
      continue;
    PtxStatements readers = ptx_graph_all_readers(graph, reg);
    for (unsigned k = 0; k < readers.count; k++) {
      const PtxInstruction *reader = &readers.items[k]->instruction;
      if (ptx_is_one_of(reader, "and or lop3 shl shr bfe rem div") ||
          (ptx_is_one_of(reader, "mul") && ptx_has_modifier(reader, "hi")))
        return true;
      if (ptx_is_one_of(reader, "mov cvta cvt add sub mad neg not selp"))
        ptx_collect_names(reader->operands, 1, results);
    }
  }
  return false;
}

static unsigned function_traits(const PtxFunction *function) {
  g_autoptr(PtxGraph) graph = ptx_graph_new(function);
  unsigned traits = 0;
  if (reads_address_bits(function, graph))
    traits |= PTX_ADDRESS_BITS;
  if (function->is_kernel && g_str_has_prefix(function->name, "_ZN") &&
      (strstr(function->name, "3cub") || strstr(function->name, "6thrust")))
    traits |= PTX_FITTED_GRID;
  bool stored = false;
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_DECLARATION)
      traits |= variable_traits(statement->variable);
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    const PtxInstruction *instruction = &statement->instruction;
    traits |= instruction_traits(instruction, graph);
    if (ptx_is_one_of(instruction, "bar barrier"))
      stored = false;
    else if (is_common_access(instruction) && ptx_is_one_of(instruction, "st"))
      stored = true;
    else if (is_common_access(instruction) && stored)
      traits |= PTX_READS_BACK;
  }
  return traits;
}

unsigned ptx_module_traits(const PtxModule *module) {
  unsigned traits = 0;
  for (unsigned i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind == PTX_DECLARATION)
      traits |= variable_traits(statement->variable);
    else if (statement->kind == PTX_FUNCTION)
      traits |= function_traits(statement->function);
  }
  return traits;
}

unsigned ptx_traits(const char *ptx) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  return module ? ptx_module_traits(module) : PTX_ALL_TRAITS;
}
