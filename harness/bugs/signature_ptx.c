// The signature of PTX: the instructions that feed a store, a branch or a collective, labelled as
// an assembler sees them. It follows the def-use graph backwards, and passes through what only
// moves a value.
#include "harness/bugs/signature_graph.h"
#include "ptx/graph.h"
#include "ptx/values.h"

// Labels

// A label is a name, then any width, and a # if an instruction that is not ordinary has a constant
// operand. The first entry that a label starts with holds. Any other is unusual.
static const struct {
  const char *prefix;
  Rarity rarity;
} rarities[] = {
    {"argument.narrow", RARITY_DECISIVE},
    {"parameter.", RARITY_DECISIVE},
    {"far.", RARITY_DECISIVE},
    {"bits.", RARITY_REUSED_BITS},
    {"abs.32", RARITY_SOME},
    {"abs.64", RARITY_SOME},
    {"abs.float", RARITY_SOME},
    {"neg.32", RARITY_SOME},
    {"neg.64", RARITY_SOME},
    {"neg.float", RARITY_SOME},
    {"flag.32", RARITY_SOME},
    {"flag.64", RARITY_SOME},
    {"carry", RARITY_SOME},
    {"mul.hi.32", RARITY_SOME},
    {"mul.hi.64", RARITY_SOME},
    {"to_float", RARITY_SOME},
    {"to_integer", RARITY_SOME},
    {"minmax.float#", RARITY_UNUSUAL},
    {"minmax.float", RARITY_SOME},
    {"call", RARITY_SOME},
    {"div.float", RARITY_SOME},
    {"cvt.8", RARITY_ORDINARY},
    {"cvt.16", RARITY_ORDINARY},
    {"bra", RARITY_ORDINARY},
    {"bar", RARITY_ORDINARY},
};

// These are ordinary on floats, predicates, and integers of 32 and 64 bits.
static const char *const ordinary_names[] = {"add", "mul", "mad",    "fma", "not",  "logic",
                                             "shl", "shr", "minmax", "set", "selp", NULL};

Rarity signature_rarity(const char *label) {
  for (size_t i = 0; i < G_N_ELEMENTS(rarities); i++)
    if (g_str_has_prefix(label, rarities[i].prefix))
      return rarities[i].rarity;
  g_auto(GStrv) parts = g_strsplit(label, ".", 2);
  if (!parts[0] || !g_strv_contains(ordinary_names, parts[0]))
    return RARITY_UNUSUAL;
  if (!parts[1] || g_strv_contains((const char *const[]){"32", "64", "float", NULL}, parts[1]))
    return RARITY_ORDINARY;
  return RARITY_UNUSUAL;
}

// Instructions that ptxas makes into one and the same.
static const char *family_of(const char *name) {
  static const char *const families[][2] = {{"min", "minmax"}, {"max", "minmax"}, {"sub", "add"},
                                            {"and", "logic"},  {"or", "logic"},   {"xor", "logic"},
                                            {"setp", "set"}};
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
    if (g_str_equal(name, families[i][0]))
      return families[i][1];
  return name;
}

typedef struct {
  const char *result, *operand; // The first and the last type that an opcode names, or "".
} Types;

static Types types_of(const PtxInstruction *instruction) {
  Types types = {"", ""};
  for (const char *const *modifier = instruction->modifiers; *modifier; modifier++) {
    if (!ptx_type_bits(*modifier))
      continue;
    if (!*types.result)
      types.result = *modifier;
    types.operand = *modifier;
  }
  return types;
}

static bool is_full_float(const char *type) {
  return g_str_equal(type, "f32") || g_str_equal(type, "f64");
}

// Without signedness, and with only the modifiers that make it another operation.
static char *plain_label(const PtxInstruction *instruction, const char *name, const char *type) {
  static const char *const kept[] = {"hi",   "sat",    "wide", "relu", "up",  "down",
                                     "bfly", "ballot", "any",  "all",  "add", "min",
                                     "max",  "inc",    "dec",  "exch", "cas"};
  GString *label = g_string_new(name);
  for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
    if (ptx_has_modifier(instruction, kept[i]))
      g_string_append_printf(label, ".%s", kept[i]);
  if (is_full_float(type))
    g_string_append(label, ".float");
  else if (*type)
    g_string_append_printf(label, ".%s", type + 1 - (*type == 'f'));
  return g_string_free(label, FALSE);
}

static char *conversion_label(const PtxInstruction *instruction, Types types) {
  bool to_float = ptx_type_is_float(types.result), from_float = ptx_type_is_float(types.operand);
  if (!to_float && !from_float) {
    unsigned bits = MIN(ptx_type_bits(types.result), ptx_type_bits(types.operand));
    if (ptx_has_modifier(instruction, "sat"))
      return g_strdup("cvt.sat");
    if (bits >= 32) // A register joins or leaves a pair.
      return NULL;
    return g_strdup_printf("cvt.%u", bits);
  }
  if (!from_float && is_full_float(types.result))
    return g_strdup("to_float");
  if (!to_float && is_full_float(types.operand))
    return g_strdup("to_integer");
  if (to_float && !is_full_float(types.result))
    return g_strdup("to_half");
  if (from_float && !is_full_float(types.operand))
    return g_strdup("from_half");
  return plain_label(instruction, "cvt", types.result);
}

typedef struct {
  const PtxFunction *function;
  PtxGraph *graph;
  // By a statement's index.
  const PtxOperand **literals; // What a move of a literal moves.
  bool *constant;              // It works on constants alone.
  int *nodes;                  // Its node plus one, or 0.
  GPtrArray *pending;          // The statements that have nodes, in order.
  Signature *signature;
} Reader;

// The statement that alone writes the operand, or NULL.
static const PtxStatement *only_writer(const Reader *r, const PtxStatement *reader,
                                       const PtxOperand *operand) {
  g_autoptr(GPtrArray) writers = ptx_graph_writers(r->graph, reader, ptx_register(operand));
  return writers->len == 1 ? writers->pdata[0] : NULL;
}

static bool is_constant(const Reader *r, const PtxStatement *reader, const PtxOperand *operand) {
  if (operand->kind == PTX_NAME) {
    const PtxStatement *writer = only_writer(r, reader, operand);
    return writer && r->constant[writer->index];
  }
  for (unsigned i = 0; i < operand->count; i++)
    if (!is_constant(r, reader, &operand->items[i]))
      return false;
  return operand->kind != PTX_ADDRESS;
}

// How many of the operands that it reads are constants.
static unsigned count_constants(const Reader *r, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  unsigned count = 0;
  for (unsigned i = ptx_result_count(instruction); i < instruction->count; i++)
    count += is_constant(r, statement, &instruction->operands[i]);
  return count;
}

static void find_constants(Reader *r, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  r->constant[statement->index] = instruction->count > 1 && !instruction->guard &&
                                  !ptx_reads_carry(instruction) &&
                                  count_constants(r, statement) == instruction->count - 1;
  if (ptx_is_one_of(instruction, "mov") && instruction->count == 2)
    r->literals[statement->index] = &instruction->operands[1];
}

// Whether it shifts by a constant count of the width or more, which C++ never asks for.
static bool shifts_too_far(const Reader *r, const PtxStatement *statement, unsigned bits) {
  const PtxInstruction *shift = &statement->instruction;
  if (!ptx_is_one_of(shift, "shl shr") || shift->count != 3)
    return false;
  const PtxOperand *count = &shift->operands[2];
  const PtxStatement *writer = only_writer(r, statement, count);
  if (writer)
    count = r->literals[writer->index];
  return count && count->kind == PTX_INTEGER && (guint32)count->value >= bits;
}

// Whether it stores less than its register holds.
static bool stores_part(const PtxInstruction *store) {
  if (!ptx_is_one_of(store, "st") || store->count != 2 || !ptx_register(&store->operands[1]))
    return false;
  return ptx_type_bits(types_of(store).result) < ptx_type_bits(store->operands[1].variable->type);
}

static char *memory_label(const Reader *r, const PtxInstruction *instruction, unsigned bits) {
  if (ptx_has_modifier(instruction, "local"))
    return g_strconcat(instruction->name, ".local", NULL);
  if (ptx_has_modifier(instruction, "shared"))
    return g_strconcat(instruction->name, ".shared", NULL);
  if (stores_part(instruction) && bits < 32)
    return g_strdup_printf("cvt.%u", bits);
  if (!ptx_has_modifier(instruction, "param") || instruction->count != 2 ||
      !instruction->operands[1].count || !ptx_is_one_of(instruction, "ld"))
    return NULL;
  if (!g_ptr_array_find(r->function->params, instruction->operands[1].items[0].variable, NULL))
    return g_strdup("call");
  if (bits >= 32)
    return NULL;
  if (r->function->is_kernel)
    return g_strdup_printf("parameter.%u", bits);
  return g_strdup("argument.narrow");
}

// NULL for an instruction that only moves a value.
static char *bare_label(const Reader *r, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  Types types = types_of(instruction);
  unsigned bits = ptx_type_bits(types.operand), constants = count_constants(r, statement);
  if (ptx_is_one_of(instruction, "ld st"))
    return memory_label(r, instruction, bits);
  if (ptx_is_one_of(instruction, "mov cvta")) {
    bool splits = bits == 32 && instruction->count && instruction->operands[0].kind == PTX_VECTOR;
    return splits ? g_strdup("halves") : NULL;
  }
  if (ptx_is_one_of(instruction, "cvt"))
    return conversion_label(instruction, types);
  // A sum of 64 bits is two with a carry between them. One with a constant is mostly a counter.
  bool wide_sum = ptx_is_one_of(instruction, "add sub") && bits == 64 && !constants &&
                  !is_full_float(types.operand);
  if (wide_sum || ptx_reads_carry(instruction) || ptx_has_modifier(instruction, "cc"))
    return g_strdup(ptx_is_one_of(instruction, "mad madc") ? "mad.cc" : "carry");
  if (shifts_too_far(r, statement, bits))
    return g_strdup_printf("far.%s.%u", instruction->name, bits);
  if (ptx_is_one_of(instruction, "set setp") && instruction->count == 4)
    return g_strdup("set.joined");
  if (ptx_is_one_of(instruction, "selp") && constants == 2)
    return plain_label(instruction, "flag", types.result);
  if (ptx_is_one_of(instruction, "set"))
    return plain_label(instruction, "flag", types.operand);
  return plain_label(instruction, family_of(instruction->name), types.operand);
}

// An assembler has other code for an instruction with a constant operand, and other bugs in it.
static char *label_of(const Reader *r, const PtxStatement *statement) {
  g_autofree char *label = bare_label(r, statement);
  if (!label || !count_constants(r, statement))
    return g_steal_pointer(&label);
  if (signature_rarity(label) == RARITY_UNUSUAL || g_str_equal(label, "minmax.float"))
    return g_strconcat(label, "#", NULL);
  return g_steal_pointer(&label);
}

// The graph

static void add_writers(const Reader *r, const PtxStatement *reader, const PtxVariable *reg,
                        GPtrArray *list) {
  g_ptr_array_extend_and_steal(list, ptx_graph_writers(r->graph, reader, reg));
}

// Appends the statements that give it its guard and its operands, but for addresses. A chain of
// sums with carries is one wide sum, which has the operands of them all.
static void add_inputs(const Reader *r, const PtxStatement *statement, GPtrArray *list) {
  while (statement) {
    const PtxInstruction *instruction = &statement->instruction;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    ptx_collect_names(instruction->guard, instruction->guard != NULL, names);
    for (unsigned i = ptx_result_count(instruction); i < instruction->count; i++)
      if (instruction->operands[i].kind != PTX_ADDRESS)
        ptx_collect_names(&instruction->operands[i], 1, names);
    for (unsigned i = 0; i < names->len; i++)
      add_writers(r, statement, ptx_register(names->pdata[i]), list);
    const PtxStatement *carrier = NULL;
    if (ptx_reads_carry(instruction))
      carrier = only_writer(r, statement, &(PtxOperand){.variable = &ptx_carry});
    statement = carrier && carrier->index < statement->index ? carrier : NULL;
  }
}

// The nearest statements upstream that have labels. Work on constants alone is only another way to
// write a constant, unless it is all there is.
static GPtrArray *sources_of(const Reader *r, const PtxStatement *user) {
  bool keeps_constants = r->constant[user->index] || !ptx_result_count(&user->instruction);
  GPtrArray *sources = g_ptr_array_new();
  g_autoptr(GPtrArray) inputs = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  add_inputs(r, user, inputs);
  for (unsigned i = 0; i < inputs->len; i++) {
    const PtxStatement *input = inputs->pdata[i];
    if (!g_hash_table_add(seen, inputs->pdata[i]) ||
        (r->constant[input->index] && !keeps_constants))
      continue;
    g_autofree char *label = bare_label(r, input);
    if (label)
      g_ptr_array_add(sources, inputs->pdata[i]);
    else
      add_inputs(r, input, inputs);
  }
  return sources;
}

// -1 if it only moves a value, or there is no room.
static int node_of(Reader *r, const PtxStatement *statement) {
  if (!r->nodes[statement->index]) {
    g_autofree char *label = label_of(r, statement);
    r->nodes[statement->index] = label ? signature_add_node(r->signature, label) + 1 : 0;
    if (r->nodes[statement->index])
      g_ptr_array_add(r->pending, (void *)statement);
  }
  return r->nodes[statement->index] - 1;
}

// The width of the float if `user` reads a float's bits as something else, or the other way round.
// Otherwise 0.
static unsigned reused_bits(const PtxInstruction *source, const PtxInstruction *user) {
  if (ptx_is_one_of(source, "ld setp"))
    return 0;
  if (ptx_is_one_of(user, "st selp shfl bra"))
    return 0;
  const char *given = types_of(source).result, *taken = types_of(user).operand;
  // A type of plain bits, as in shfl.b32, says nothing about the value.
  if (is_full_float(taken) && !is_full_float(given) && *given && *given != 'b')
    return ptx_type_bits(taken);
  if (is_full_float(given) && !is_full_float(taken))
    return ptx_type_bits(given);
  return 0;
}

static void connect_sources(Reader *r, const PtxStatement *user) {
  Signature *signature = r->signature;
  int user_node = r->nodes[user->index] - 1;
  g_autoptr(GPtrArray) sources = sources_of(r, user);
  for (unsigned i = 0; i < sources->len; i++) {
    const PtxStatement *source = sources->pdata[i];
    bool gives_float = ptx_type_is_float(types_of(&source->instruction).result) &&
                       !ptx_is_one_of(&source->instruction, "setp");
    if (gives_float && stores_part(&user->instruction)) { // Only its type counts.
      int value = signature_add_node(signature, "float");
      signature_add_edge(signature, value, signature_add_node(signature, "st.part"));
      continue;
    }
    int node = node_of(r, source);
    signature_add_edge(signature, node, user_node);
    unsigned bits = reused_bits(&source->instruction, &user->instruction);
    if (bits && node >= 0 && signature_rarity(signature->labels[node]) > RARITY_ORDINARY) {
      g_autofree char *label = g_strdup_printf("bits.f%u", bits);
      signature_add_edge(signature, node, signature_add_node(signature, label));
    }
  }
}

static void read_function(const PtxFunction *function, Signature *signature) {
  unsigned length = function->body->len;
  g_autoptr(PtxGraph) graph = ptx_graph_new(function);
  g_autofree const PtxOperand **literals = g_new0(const PtxOperand *, length);
  g_autofree bool *constant = g_new0(bool, length);
  g_autofree int *nodes = g_new0(int, length);
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  Reader reader = {function, graph, literals, constant, nodes, pending, signature};
  for (unsigned i = 0; i < length; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_INSTRUCTION)
      find_constants(&reader, statement);
  }
  for (unsigned i = 0; i < length; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    const PtxInstruction *instruction = &statement->instruction;
    bool branches = instruction->guard && ptx_is_one_of(instruction, "bra");
    bool meets_others = ptx_has_modifier(instruction, "sync");
    if (!branches && !meets_others && !ptx_is_one_of(instruction, "st brx red atom"))
      continue;
    if (node_of(&reader, statement) < 0)
      connect_sources(&reader, statement);
  }
  for (unsigned i = 0; i < pending->len; i++)
    connect_sources(&reader, pending->pdata[i]);
}

Signature *signature_of_ptx(const char *head, const PtxModule *module) {
  g_autoptr(Signature) signature = signature_new(SIGNATURE_OF_PTX, head);
  for (unsigned i = 0; i < module->functions->len; i++)
    read_function(module->functions->pdata[i], signature);
  signature_normalise(signature);
  for (unsigned i = 0; i < signature->count; i++)
    if (signature->sources[i] || signature_rarity(signature->labels[i]) >= RARITY_UNUSUAL)
      return g_steal_pointer(&signature);
  return NULL;
}
