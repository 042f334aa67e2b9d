// Rewrites PTX so that a kernel that reads what it never wrote, or whose threads race, shows it.
// Each probe is a PtxPrinter.
#include "ptx/rewrite.h"
#include "ptx/guard.h"
#include "ptx/inspect.h"
#include "ptx/token.h"

#define DIRTY_BYTE 0x35

// Starting values

typedef struct {
  bool dirty, in_kernel;
  unsigned labels;
  GPtrArray *shared; // The shared variables outside functions so far.
} Filler;

static void fill_register(GString *out, const Filler *filler, const PtxVariable *reg) {
  // A float may live in a plain register, where a small integer would vanish in a sum.
  static const struct {
    unsigned bits;
    const char *dirt;
  } widths[] = {{16, "0x4135"}, {32, "0x41353535"}, {64, "0x4035353541353535"}};
  if (reg->lanes > 1)
    return;
  if (g_str_equal(reg->type, "pred")) {
    g_string_append_printf(out, "setp.eq.u32 %s, 1, %d;\n", reg->name, filler->dirty);
    return;
  }
  if (g_str_equal(reg->type, "f32") || g_str_equal(reg->type, "f64")) {
    g_string_append_printf(out, "mov.%s %s, %s;\n", reg->type, reg->name,
                           filler->dirty ? "11.25" : "0.0");
    return;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
    if (widths[i].bits == ptx_type_bits(reg->type))
      g_string_append_printf(out, "mov.b%u %s, %s;\n", widths[i].bits, reg->name,
                             filler->dirty ? widths[i].dirt : "0");
}

// Local memory is filled by its own thread, and shared memory by the block's first.
static void fill_memory(GString *out, Filler *filler, const PtxVariable *variable) {
  bool shared = variable->space == PTX_SHARED;
  if (variable->is_range || (!variable->size && !variable->external))
    return;
  unsigned label = filler->labels++;
  g_string_append(out, "{ .reg .b32 wd_n, wd_t; .reg .b64 wd_at; .reg .pred wd_p;");
  if (variable->size)
    g_string_append_printf(out, " mov.u32 wd_n, %" G_GUINT64_FORMAT ";", variable->size);
  else
    g_string_append(out, " mov.u32 wd_n, %dynamic_smem_size;");
  g_string_append_printf(out, " mov.u64 wd_at, %s;", variable->name);
  for (const char *axis = "xyz"; shared && *axis; axis++)
    g_string_append_printf(
        out, " mov.u32 wd_t, %%tid.%c; setp.ne.u32 wd_p, wd_t, 0; @wd_p bra WD_END%u;", *axis,
        label);
  g_string_append_printf(out,
                         " mov.u32 wd_t, %d;\nWD_FILL%u: setp.eq.u32 wd_p, wd_n, 0;"
                         " @wd_p bra WD_END%u; st.%s.u8 [wd_at], wd_t; add.u64 wd_at, wd_at, 1;"
                         " sub.u32 wd_n, wd_n, 1; bra WD_FILL%u;\nWD_END%u: %s }\n",
                         filler->dirty * DIRTY_BYTE, label, label, shared ? "shared" : "local",
                         label, label, shared ? "barrier.sync 0;" : "mov.u32 wd_t, 0;");
}

// Each PTX_NAME among the operands of the function's instructions.
static GPtrArray *names_in(const PtxFunction *function) {
  GPtrArray *names = g_ptr_array_new();
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_INSTRUCTION)
      ptx_collect_names(statement->instruction.operands, statement->instruction.count, names);
  }
  return names;
}

// One that the kernel does not name would only use up its shared memory.
static void fill_module_shared(GString *out, Filler *filler, const PtxFunction *kernel) {
  g_autoptr(GPtrArray) names = names_in(kernel);
  g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < names->len; i++)
    g_hash_table_add(named, (void *)((PtxOperand *)names->pdata[i])->variable);
  for (unsigned i = 0; i < filler->shared->len; i++)
    if (g_hash_table_contains(named, filler->shared->pdata[i]))
      fill_memory(out, filler, filler->shared->pdata[i]);
}

static void print_filled(GString *out, const PtxStatement *statement, void *data) {
  Filler *filler = data;
  ptx_print_statement(out, statement);
  if (statement->kind == PTX_FUNCTION) {
    filler->in_kernel = statement->function->is_kernel;
    if (filler->in_kernel)
      fill_module_shared(out, filler, statement->function);
  }
  if (statement->kind != PTX_DECLARATION)
    return;
  const PtxVariable *variable = statement->variable;
  bool shared = variable->space == PTX_SHARED;
  if (statement->depth == 0) {
    if (shared)
      g_ptr_array_add(filler->shared, (void *)variable);
  } else if (variable->space == PTX_REGISTER) {
    for (const PtxVariable *reg = variable; reg; reg = reg->next_member)
      if (!reg->is_range)
        fill_register(out, filler, reg);
  } else if (statement->depth == 1) {
    if (variable->space == PTX_LOCAL || (shared && filler->in_kernel))
      fill_memory(out, filler, variable);
  }
}

// Mirroring

static bool is_place(const PtxOperand *name) {
  return !name->variable && (g_str_equal(name->text, "%tid") || g_str_equal(name->text, "%ctaid") ||
                             g_str_has_prefix(name->text, "%cluster"));
}

// The %tid.x, %ctaid.y or the like that the statement does no more than copy, or NULL.
static const PtxOperand *copied_place(const PtxStatement *statement) {
  const PtxInstruction *move = &statement->instruction;
  if (statement->kind != PTX_INSTRUCTION || move->guard || move->count != 2)
    return NULL;
  if (!g_strv_contains((const char *const[]){"mov.b32", "mov.u32", "mov.s32", NULL}, move->opcode))
    return NULL;
  const PtxOperand *to = &move->operands[0], *from = &move->operands[1];
  if (!ptx_register(to) || *to->selector || !is_place(from) || !*from->selector || from->value)
    return NULL;
  return g_str_has_prefix(from->text, "%cluster") ? NULL : from;
}

// A block's rank in its cluster cannot be changed with its place in the grid.
static bool uses_clusters(const PtxFunction *function) {
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    if (ptx_is_one_of(&statement->instruction, "mapa getctarank") ||
        strstr(statement->instruction.opcode, "cluster"))
      return true;
  }
  return false;
}

// Every read must change, or two threads would take one place.
static bool can_mirror(const PtxFunction *function) {
  if (uses_clusters(function))
    return false;
  g_autoptr(GPtrArray) names = names_in(function);
  unsigned reads = 0, copies = 0;
  for (unsigned i = 0; i < names->len; i++)
    reads += is_place(names->pdata[i]);
  for (unsigned i = 0; i < function->body->len; i++)
    copies += copied_place(function->body->pdata[i]) != NULL;
  return reads == copies;
}

static void print_mirrored(GString *out, const PtxStatement *statement, void *data) {
  const bool *threads_too = data;
  const PtxOperand *place = copied_place(statement);
  ptx_print_statement(out, statement);
  if (!place || (g_str_equal(place->text, "%tid") && !*threads_too))
    return;
  const char *to = statement->instruction.operands[0].text;
  g_string_append_printf(
      out, "{ .reg .b32 wd_n; mov.u32 wd_n, %%n%s%s; sub.u32 %s, wd_n, %s; sub.u32 %s, %s, 1; }\n",
      place->text + 1, place->selector, to, to, to, to);
}

static char *mirror(const PtxModule *module) {
  for (unsigned i = 0; i < module->functions->len; i++)
    if (!can_mirror(module->functions->pdata[i]))
      return ptx_print(module, NULL, NULL);
  bool threads_too = !(ptx_module_traits(module) & PTX_WARP);
  return ptx_print(module, print_mirrored, &threads_too);
}

// Copies

static void print_copied(GString *out, const PtxStatement *statement, G_GNUC_UNUSED void *data) {
  ptx_print_statement(out, statement);
  const PtxInstruction *instruction = &statement->instruction;
  if (statement->kind != PTX_INSTRUCTION || !instruction->count)
    return;
  // Nothing may come between a call and the loads of its result.
  if (ptx_is_one_of(instruction, "call") || ptx_has_modifier(instruction, "param"))
    return;
  const PtxVariable *result = ptx_register(instruction->operands);
  if (!result || result->lanes > 1)
    return;
  unsigned bits = ptx_type_bits(result->type);
  if (bits >= 16 && bits <= 64)
    g_string_append_printf(out, "mov.b%u %s, %s;\n", bits, result->name, result->name);
}

char *ptx_probe(const char *ptx, PtxProbe probe) {
  if (probe == PTX_UNPROBED)
    return g_strdup(ptx);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  if (!module)
    return g_strdup(ptx);
  if (probe == PTX_ABS_GUARDED || probe == PTX_ARITHMETIC_GUARDED)
    return ptx_guard(module, probe == PTX_ARITHMETIC_GUARDED);
  if (probe == PTX_MIRRORED)
    return mirror(module);
  if (probe == PTX_COPIED)
    return ptx_print(module, print_copied, NULL);
  g_autoptr(GPtrArray) shared = g_ptr_array_new();
  return ptx_print(module, print_filled, &(Filler){probe == PTX_START_DIRTY, .shared = shared});
}

static bool declares_one_of(const PtxStatement *statement, const char *const *names) {
  return statement->kind == PTX_DECLARATION && g_strv_contains(names, statement->variable->name);
}

static void print_unless_named(GString *out, const PtxStatement *statement, void *names) {
  if (!declares_one_of(statement, names))
    ptx_print_statement(out, statement);
}

char *ptx_without_variables(const char *ptx, const char *const *names) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  for (unsigned i = 0; module && i < module->statements->len; i++)
    if (declares_one_of(module->statements->pdata[i], names))
      return ptx_print(module, print_unless_named, (void *)names);
  return g_strdup(ptx);
}

char *ptx_lower_version(const char *ptx, int newest) {
  PtxToken number = ptx_token_next(ptx_token_find(ptx, ".version"));
  if (newest <= 0 || number.kind != PTX_TOKEN_NUMBER)
    return g_strdup(ptx);
  if (g_ascii_strtod(number.start, NULL) * 10 < newest + 0.5)
    return g_strdup(ptx);
  return g_strdup_printf("%.*s%d.%d%s", (int)(number.start - ptx), ptx, newest / 10, newest % 10,
                         number.end);
}
