// Takes a kernel out of its module, and looks at how it uses global memory.
#include "ptx/kernel.h"

// Isolating

// NULL unless it declares or defines something.
static const char *declared_name(const PtxStatement *statement) {
  if (statement->kind == PTX_FUNCTION)
    return statement->function->name;
  if (statement->kind == PTX_DECLARATION)
    return statement->variable->name;
  return NULL;
}

static void add_uses(const PtxStatement *statement, GHashTable *reached) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  if (statement->kind == PTX_DECLARATION && statement->variable->initial)
    ptx_collect_names(statement->variable->initial, 1, names);
  for (unsigned i = 0; statement->kind == PTX_FUNCTION && i < statement->function->body->len; i++) {
    const PtxStatement *inner = statement->function->body->pdata[i];
    if (inner->kind == PTX_INSTRUCTION)
      ptx_collect_names(inner->instruction.operands, inner->instruction.count, names);
  }
  for (unsigned i = 0; i < names->len; i++)
    g_hash_table_add(reached, (char *)((const PtxOperand *)names->pdata[i])->text);
}

static GHashTable *find_reached(const PtxModule *module, const char *kernel) {
  GHashTable *reached = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
  g_hash_table_add(reached, (char *)kernel);
  for (bool grew = true; grew;) {
    grew = false;
    for (unsigned i = module->statements->len; i-- > 0;) {
      PtxStatement *statement = module->statements->pdata[i];
      const char *name = declared_name(statement);
      if (!name || !g_hash_table_contains(reached, name) || !g_hash_table_add(visited, statement))
        continue;
      add_uses(statement, reached);
      grew = true;
    }
  }
  return reached;
}

static void print_directive(GString *out, const char *text) {
  if (g_str_has_prefix(text, ".file") || g_str_has_prefix(text, ".section"))
    return;
  g_autoptr(GString) line = g_string_new(text);
  if (g_str_has_prefix(text, ".target")) {
    g_string_replace(line, ", debug", "", 0);
    g_string_replace(line, ",debug", "", 0);
  }
  g_string_append_printf(out, "%s\n", line->str);
}

static void print_body(GString *out, const PtxFunction *function) {
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind != PTX_LOCATION)
      ptx_print_statement(out, statement);
  }
  g_string_append(out, "}\n");
}

char *ptx_isolate(const PtxModule *module, const char *kernel) {
  g_autoptr(GHashTable) reached = find_reached(module, kernel);
  GString *out = g_string_new(NULL);
  bool found = false;
  for (unsigned i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    const char *name = declared_name(statement);
    if (statement->kind == PTX_DIRECTIVE)
      print_directive(out, statement->text);
    if (!name || !g_hash_table_contains(reached, name))
      continue;
    ptx_print_statement(out, statement);
    if (statement->kind != PTX_FUNCTION || !statement->function->is_defined)
      continue;
    print_body(out, statement->function);
    found |= g_str_equal(name, kernel);
  }
  return g_string_free(out, !found);
}

// Global memory

static bool has_any_modifier(const PtxInstruction *instruction, const char *const *modifiers) {
  for (; *modifiers; modifiers++)
    if (ptx_has_modifier(instruction, *modifiers))
      return true;
  return false;
}

static bool may_be_global(const PtxInstruction *instruction, const char *names) {
  static const char *const others[] = {"param", "local", "const", "shared", NULL};
  return ptx_is_one_of(instruction, names) && !has_any_modifier(instruction, others);
}

static unsigned element_bytes(const PtxInstruction *instruction) {
  unsigned bits = 0;
  for (const char *const *modifier = instruction->modifiers; *modifier; modifier++)
    bits = MAX(bits, ptx_type_bits(*modifier));
  return bits / 8;
}

static void summarise(const PtxInstruction *instruction, PtxSummary *summary) {
  static const char *const orders[] = {"volatile", "relaxed", "acquire", "cg", "cv", NULL};
  for (const char *const *modifier = instruction->modifiers; *modifier; modifier++)
    summary->floats |= ptx_type_is_float(*modifier);
  summary->textures |= ptx_is_one_of(instruction, "tex tld4 txq suld sust sured suq");
  summary->communicates |= ptx_is_one_of(instruction, "membar");
  if (may_be_global(instruction, "ld")) {
    summary->communicates |= has_any_modifier(instruction, orders);
    summary->caches_loads |= ptx_has_modifier(instruction, "nc");
  }
  if (!summary->store_bytes && may_be_global(instruction, "st"))
    summary->store_bytes = MIN(element_bytes(instruction), sizeof(guint64));
}

// Whether the operand, outside brackets, is the address of a variable or a register in `holders`.
static bool holds_address(const PtxOperand *operand, GHashTable *holders) {
  if (operand->kind == PTX_ADDRESS)
    return false;
  for (unsigned i = 0; i < operand->count; i++)
    if (holds_address(&operand->items[i], holders))
      return true;
  if (operand->kind != PTX_NAME || !operand->variable)
    return false;
  return !ptx_register(operand) || g_hash_table_contains(holders, operand->variable);
}

static bool reads_address(const PtxStatement *statement, GHashTable *holders) {
  for (unsigned i = 1; statement->kind == PTX_INSTRUCTION && i < statement->instruction.count; i++)
    if (holds_address(&statement->instruction.operands[i], holders))
      return true;
  return false;
}

// The registers that are worked out from the address of a variable.
static GHashTable *find_holders(const PtxFunction *function) {
  GHashTable *holders = g_hash_table_new(NULL, NULL);
  for (bool grew = true; grew;) {
    grew = false;
    for (unsigned i = 0; i < function->body->len; i++) {
      const PtxStatement *statement = function->body->pdata[i];
      const PtxInstruction *instruction = &statement->instruction;
      if (!reads_address(statement, holders) ||
          !ptx_is_one_of(instruction, "mov cvta cvt add sub mad selp and or xor shl shr mapa"))
        continue;
      g_autoptr(GPtrArray) results = g_ptr_array_new();
      ptx_collect_names(instruction->operands, 1, results);
      for (unsigned k = 0; k < results->len; k++)
        grew |= g_hash_table_add(holders, (void *)ptx_register(results->pdata[k]));
    }
  }
  return holders;
}

static bool takes_a_functions_address(const PtxInstruction *instruction) {
  if (!ptx_is_one_of(instruction, "mov") || instruction->count != 2)
    return false;
  const PtxOperand *from = &instruction->operands[1];
  return from->kind == PTX_NAME && !from->variable && from->text[0] != '%' &&
         !g_str_equal(from->text, "WARP_SZ");
}

// If the module has other functions, one that is given an address may store it.
static bool lets_an_address_out(const PtxFunction *function, bool has_callees) {
  g_autoptr(GHashTable) holders = find_holders(function);
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    const PtxInstruction *instruction = &statement->instruction;
    if (statement->kind == PTX_INSTRUCTION && takes_a_functions_address(instruction))
      return true;
    if (!reads_address(statement, holders))
      continue;
    if (may_be_global(instruction, "st atom red"))
      return true;
    if (has_callees && ptx_is_one_of(instruction, "st") && ptx_has_modifier(instruction, "param"))
      return true;
  }
  return false;
}

static bool brings_addresses(const PtxStatement *statement) {
  if (statement->kind == PTX_FUNCTION)
    return g_str_equal(statement->function->name, "malloc") ||
           strstr(statement->function->name, "aligned_device_malloc");
  if (statement->kind != PTX_DECLARATION || !statement->variable->initial)
    return false;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(statement->variable->initial, 1, names);
  return names->len > 0;
}

PtxSummary ptx_summarise(const PtxModule *module) {
  PtxSummary summary = {0};
  for (unsigned i = 0; i < module->statements->len; i++)
    summary.shows_addresses |= brings_addresses(module->statements->pdata[i]);
  for (unsigned i = 0; i < module->functions->len; i++) {
    const PtxFunction *function = module->functions->pdata[i];
    summary.shows_addresses |= lets_an_address_out(function, module->functions->len > 1);
    for (unsigned k = 0; k < function->body->len; k++) {
      const PtxStatement *statement = function->body->pdata[k];
      if (statement->kind == PTX_INSTRUCTION)
        summarise(&statement->instruction, &summary);
    }
  }
  if (!summary.store_bytes)
    summary.store_bytes = sizeof(guint32);
  return summary;
}

// Guarding

typedef struct {
  const PtxRange *ranges;
  unsigned count;
  bool stored;
} LoadGuard;

static unsigned access_bytes(const PtxInstruction *load) {
  if (load->operands[0].kind == PTX_VECTOR)
    return load->operands[0].count * element_bytes(load);
  return element_bytes(load);
}

static void guard_load(GString *out, const PtxInstruction *load, const LoadGuard *guard) {
  if (load->count < 2 || load->operands[1].kind != PTX_ADDRESS || !load->operands[1].count)
    return;
  const PtxOperand *address = &load->operands[1].items[0];
  if (!ptx_register(address))
    return;
  for (const PtxRange *range = guard->ranges; range < guard->ranges + guard->count; range++) {
    guint64 first = range->start - (access_bytes(load) - 1);
    g_string_append_printf(
        out,
        "{ .reg .b64 wd_at; .reg .pred wd_bad; sub.u64 wd_at, %s, 0x%" G_GINT64_MODIFIER
        "x; setp.lt.u64 wd_bad, wd_at, %" G_GUINT64_FORMAT ";",
        address->text, first - (guint64)address->value, range->end - first);
    if (load->guard)
      g_string_append_printf(out, " @%s%s mov.pred wd_bad, 0;", load->guard->negated ? "" : "!",
                             load->guard->text);
    g_string_append(out, " @wd_bad trap; }\n");
  }
}

static void print_guarded(GString *out, const PtxStatement *statement, void *data) {
  LoadGuard *guard = data;
  const PtxInstruction *instruction = &statement->instruction;
  if (statement->kind == PTX_INSTRUCTION) {
    if (ptx_is_one_of(instruction, "bar barrier"))
      guard->stored = false;
    else if (may_be_global(instruction, "st"))
      guard->stored = true;
    else if (guard->stored && may_be_global(instruction, "ld"))
      guard_load(out, instruction, guard);
  }
  ptx_print_statement(out, statement);
}

char *ptx_guard_loads(const PtxModule *module, const PtxRange *ranges, unsigned count) {
  return ptx_print(module, print_guarded, &(LoadGuard){ranges, count, false});
}
