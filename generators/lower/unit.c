// Modules and kernels: their declarations, and what a kernel does first.
#include "generators/lang/intrinsic.h"
#include "generators/lang/tensor.h"
#include "generators/lower/form.h"
#include "generators/lower/writer.h"

#define PRINTED_BYTES 144 // The thread, the line and 16 values.
#define FEW_REGISTERS 24
#define CLUSTER_SM 90
#define NEWEST_SM 1000 // Styles are chosen with no architecture in mind.

static bool can_lower(const Node *node) {
  if (node->kind == NODE_INTRINSIC && !intrinsic_at(node->intrinsic)->row.ptx)
    return false;
  if (node_is_object(node) || type_is_rich(node->type) ||
      (node->op && !form_plain(node->op, LOWER_OLDEST_SM)))
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (!can_lower(node->kids[i]))
      return false;
  return true;
}

bool lower_can(const Kernel *kernel) { return can_lower(kernel->program); }

// Bodies

void lower_begin_body(Writer *w) {
  w->out = g_string_new(NULL);
  w->outlined = g_string_new(NULL);
  memset(w->taken, 0, sizeof w->taken);
  memset(w->most_taken, 0, sizeof w->most_taken);
  w->variables = g_new0(Type, w->kernel->variable_count + 1);
  w->set_from = g_new0(unsigned, w->kernel->variable_count + 1);
  w->depth = 1;
}

static void declare_registers(const Writer *w, Type like) {
  RegisterClass class = lower_class(like);
  if (w->most_taken[class])
    g_string_append_printf(w->module, "  .reg .%s %%%c<%u>;\n", lower_register_type(like),
                           lower_class_letter(like), w->most_taken[class] + 1);
  bool any = false;
  for (unsigned ref = 0; ref < w->kernel->variable_count; ref++) {
    if (!w->variables[ref] || lower_class(w->variables[ref]) != class)
      continue;
    if (any)
      g_string_append_printf(w->module, ", %%v%u", ref);
    else
      g_string_append_printf(w->module, "  .reg .%s %%v%u", lower_register_type(like), ref);
    any = true;
  }
  if (any)
    g_string_append(w->module, ";\n");
}

void lower_end_body(Writer *w, const char *head) {
  static const Type classes[] = {TYPE_BOOL, TYPE_U16, TYPE_U32, TYPE_U64};
  if (!w->chooser) {
    g_string_append_printf(w->module, "%s\n{\n", head);
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
      declare_registers(w, classes[i]);
    g_string_append(w->module, w->out->str);
    g_string_append(w->module, "  ret;\n");
    g_string_append(w->module, w->outlined->str);
    g_string_append(w->module, "}\n");
  }
  g_string_free(w->out, TRUE);
  g_string_free(w->outlined, TRUE);
  g_free(w->variables);
  g_free(w->set_from);
}

// Kernels

static void define_table(const Writer *w, unsigned ref) {
  const Storage *s = &w->kernel->storage[ref];
  Term name = lower_storage_name(w, ref);
  g_string_append_printf(w->module, "%s .align 16 .%s %s[%u] = {",
                         s->kind == STORAGE_CONSTANT ? ".const" : ".global", lower_type(s->type),
                         name.text, s->count);
  for (unsigned i = 0; i < s->count; i++) {
    Term value = lower_immediate(s->type, s->data[i]);
    g_string_append_printf(w->module, "%s%s", i ? ", " : "", value.text);
  }
  g_string_append(w->module, "};\n");
}

static void open_storage(Writer *w, unsigned ref) {
  const Storage *s = &w->kernel->storage[ref];
  Term name = lower_storage_name(w, ref), pointer = lower_pointer(ref);
  if (s->kind >= STORAGE_LOCAL) {
    unsigned alignment = w->kernel->program->flags & PROGRAM_ALIGNED ? 16 : type_bytes(s->type);
    unsigned needed = intrinsic_alignment(w->kernel, ref);
    lower_line(w, "  %s .align %u .b8 %s[%u];", s->kind == STORAGE_LOCAL ? ".local" : ".shared",
               MAX(alignment, needed), name.text, s->count * type_bytes(s->type));
  } else if (s->kind == STORAGE_INPUT || s->kind == STORAGE_OUTPUT) {
    Term own = lower_own_element(ref);
    lower_line(w, "  .reg .b64 %s, %s;", pointer.text, own.text);
    lower_template(w, TYPE_U64, "ld.param.u64 #l1, [#1]; cvta.to.global.u64 #0, #l1;", &name,
                   &pointer);
    lower_emit(w, "mad.wide.u32 %s, %%t, %u, %s", own.text, s->width * type_bytes(s->type),
               pointer.text);
  }
}

// %t is the thread's number in the grid.
static void number_thread(Writer *w) {
  static const char *const levels[][2] = {{"ctaid", "nctaid"}, {"tid", "ntid"}};
  const unsigned *sizes[] = {w->kernel->grid, w->kernel->block};
  Term thread = lower_named(TYPE_U32, "%%t");
  lower_line(w, "  .reg .b32 %%t;");
  bool any = false;
  for (int level = 0; level < 2; level++)
    for (int axis = 2; axis >= 0; axis--) {
      bool is_last = level == 1 && axis == 0;
      if (sizes[level][axis] == 1 && !is_last)
        continue;
      const Term terms[] = {lower_named(TYPE_U32, "%%%s.%c", levels[level][0], "xyz"[axis]),
                            lower_named(TYPE_U32, "%%%s.%c", levels[level][1], "xyz"[axis]),
                            thread};
      const char *text = "mov.u32 #0, #1;";
      if (any)
        text = "mov.u32 #r1, #1; mov.u32 #r2, #2; mad.lo.u32 #0, #3, #r2, #r1;";
      lower_template(w, TYPE_U32, text, terms, &thread);
      any = true;
    }
}

// A kernel that calls may get no more registers than its callees need, and a product of matrices
// takes more than a few.
static void put_limits(Writer *w, GString *head) {
  const Node *program = w->kernel->program;
  const unsigned *block = w->kernel->block;
  if (program->flags & PROGRAM_BLOCKS) {
    g_string_append_printf(head, "\n.maxntid %d, 1, 1\n.minnctapersm %d", KERNEL_MAX_THREADS,
                           (int)(program->flags & PROGRAM_BLOCKS));
    return;
  }
  if (program->count > 1 || node_count(program, NODE_PRINT))
    return;
  if (lower_styled(w, program, STYLE_REQNTID))
    g_string_append_printf(head, "\n.reqntid %u, %u, %u", block[0], block[1], block[2]);
  else if (!tensor_is_in(w->kernel) && lower_styled(w, program, STYLE_MAXNREG))
    g_string_append_printf(head, "\n.maxnreg %d", FEW_REGISTERS);
}

static char *kernel_head(Writer *w, const char *name) {
  GString *head = g_string_new(NULL);
  g_string_printf(head, ".visible .entry %s(", name);
  const char *separator = "";
  for (unsigned ref = 0; ref < w->kernel->storage_count; ref++) {
    const Storage *s = &w->kernel->storage[ref];
    if (!storage_is_argument(s))
      continue;
    Term parameter = lower_storage_name(w, ref);
    g_string_append_printf(head, "%s.param .%s %s", separator,
                           lower_type(s->kind == STORAGE_PARAM ? s->type : TYPE_U64),
                           parameter.text);
    separator = ", ";
  }
  g_string_append_c(head, ')');
  if (kernel_cluster_blocks(w->kernel) > 1 && w->sm >= CLUSTER_SM)
    g_string_append_printf(head, "\n.explicitcluster\n.reqnctapercluster %u, 1, 1",
                           kernel_cluster_blocks(w->kernel));
  put_limits(w, head);
  return g_string_free(head, FALSE);
}

// Its tables and functions, and then its own instructions up to lower_end_body.
static void write_body(Writer *w) {
  const Kernel *kernel = w->kernel;
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    if (storage_is_table(&kernel->storage[ref]))
      define_table(w, ref);
  for (unsigned i = 0; i + 1 < kernel->program->count; i++)
    lower_function(w, kernel->program->kids[i]);
  lower_begin_body(w);
  number_thread(w);
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    open_storage(w, ref);
  if (node_count(kernel->program, NODE_PRINT)) {
    lower_line(w, "  .local .align 8 .b8 printed[%d];\n  .reg .b32 %%line;", PRINTED_BYTES);
    lower_emit(w, "mov.u32 %%line, 0");
  }
  lower_statement(w, kernel_body(kernel));
}

static void write_kernel(Writer *w, const char *name) {
  if (lower_can(w->kernel))
    write_body(w);
  else
    lower_begin_body(w);
  g_autofree char *head = kernel_head(w, name);
  lower_end_body(w, head);
}

// Nearly every instruction is in PTX 8.0. A newer target or intrinsic needs a newer version, which
// is lowered for an assembler that is older than that.
static const char *version_for(const Kernel *const *kernels, unsigned count, unsigned sm) {
  bool newer = sm > 90 || sm == 88;
  for (unsigned i = 0; i < count; i++)
    newer |= kernel_needs(kernels[i]).cuda > LOWER_OLDEST_CUDA;
  return newer ? "9.0" : "8.0";
}

char *lower_unit(const Kernel *const *kernels, unsigned count, const char *arch) {
  unsigned sm = (unsigned)strtoul(arch + strcspn(arch, "123456789"), NULL, 10);
  GString *module = g_string_new(NULL);
  g_string_printf(module, ".version %s\n.target %s\n.address_size 64\n",
                  version_for(kernels, count, sm), arch);
  bool prints = false;
  for (unsigned i = 0; i < count; i++)
    prints |= node_count(kernels[i]->program, NODE_PRINT) > 0;
  if (prints)
    g_string_append(module, ".extern .func (.param .b32 count) vprintf(.param .b64 format, "
                            ".param .b64 values);\n");
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *name = print_kernel_name(i, count);
    g_autofree char *prefix = count == 1 ? g_strdup("") : g_strconcat(name, "_", NULL);
    g_string_append_c(module, '\n');
    write_kernel(&(Writer){kernels[i], prefix, sm, .module = module}, name);
  }
  return g_string_free(module, FALSE);
}

// The kernel is lowered with nothing written, and each style is drawn where it is asked for.
void lower_choose_styles(Kernel *kernel, uint64_t seed) {
  static const double shares[] = {0.08, 0.15, 0.25, 0.4}, rates[] = {0.1, 0.25, 0.5, 1};
  const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
  g_autoptr(GRand) rand = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
  Chooser chooser = {rand, {0}};
  double share = shares[g_rand_int(rand) % G_N_ELEMENTS(shares)];
  for (Style style = STYLE_PLAIN + 1; style < STYLE_COUNT; style++) {
    // A factor above 1 puts the style in more kernels, and one below on fewer nodes.
    double factor = style_factor(style);
    double rate = rates[g_rand_int(rand) % G_N_ELEMENTS(rates)] * factor;
    if (g_rand_double(rand) < share * MAX(factor, 1))
      chooser.rates[style] = (guint32)(MIN(rate, 1) * G_MAXUINT32);
  }
  g_autoptr(GString) unused = g_string_new(NULL);
  write_kernel(&(Writer){kernel, "", NEWEST_SM, &chooser, .module = unused}, "k");
  lower_keep_meetings_plain(kernel);
}
