// Makes a kernel and its inputs for each form of each row of the PTX interpreter's table.
//
// A thread has a record of 16 slots of 16 bytes in the input, and another in the output. Sources
// come from the first slots of the one, and results go to the first of the other. The last two are
// the memory that an address operand points to, before and after.
#pragma once

#include "tests/interp/matrix_trials.h"

enum { THREADS = 256, SLOTS = 16, SLOT_BYTES = 16, CELL_SLOT = 14, RECORD = SLOTS * SLOT_BYTES };

typedef struct {
  const Row *row;
  char *text;    // The instruction.
  GString *body; // One line of PTX.
  const Type *inputs[SLOTS], *outputs[SLOTS];
  unsigned input_count, output_count;
  const Type *matrices[MATRIX_D]; // The elements of A, B and C, if it multiplies those.
} Trial;

// For rows whose operands do not say enough. `$` is the opcode, `#` its state space, `^` an address
// in that, and `~` its cache policy. They have the inputs s0 and s1 and the result d0, of 32 bits.
// clang-format off
#define COPY(start, wait) "mov.u32 x, cell; mad.lo.u32 x, t, 32, x; and.b32 y, s0, 12; " start "; " wait \
  "; ld.shared.v4.u32 {d0, x, y, z}, [x]; xor.b32 d0, d0, x; add.u32 d0, d0, y; sub.u32 d0, d0, z;"
#define PLAIN_COPY "cp.async.ca.shared.global [x], [in], 16"
// Each thread has a barrier, which is tested before and after the end of its phase.
#define MBARRIER(init, arrive, test, end) ".shared .align 8 .b64 bars[256]; mov.u64 at, bars; mad.wide.u32 at, t, 8, at; " \
  ".reg .b64 generic; cvta.shared.u64 generic, at; " init ", 2; mbarrier.arrive.shared.b64 w, [at]; " test "; selp.b32 d0, s0, 1, p; " \
  arrive "; " test "; @p add.u32 d0, d0, s1; " end
#define INIT "mbarrier.init.shared.b64 [at]"
#define ARRIVE "mbarrier.arrive.shared.b64 _, [at]"
#define TEST "mbarrier.test_wait.shared.b64 p, [at], w"
// After a drop, one arrival ends the second phase.
#define SECOND_PHASE ARRIVE "; mbarrier.test_wait.parity.shared.b64 p, [at], 1; @p not.b32 d0, d0;"
#define BULK "mov.u32 x, cell; mad.lo.u32 x, t, 32, x; add.u32 y, x, 16; mbarrier.init.shared.b64 [y], 1; " \
  "fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 w, [y], 16; $ [x], [in], 16, [y]~; " \
  "L: mbarrier.try_wait.shared.b64 p, [y], w; @!p bra L; ld.shared.b32 d0, [x];"
#define BULK_STORE(store, commit, wait) "mov.u32 x, cell; mad.lo.u32 x, t, 32, x; st.shared.v4.b32 [x], {s0, s1, t, s0}; " \
  "fence.proxy.async; " store " [out], [x], 16; " commit "; " wait " 0; cp.async.bulk.wait_group 0; ld.global.b32 d0, [out+4];"
#define STORE_BULK "cp.async.bulk.global.shared::cta.bulk_group"
#define COPY_ARRIVES(then) "mov.u32 x, cell; mad.lo.u32 x, t, 32, x; cvt.u64.u32 at, x; add.u64 at, at, 16; .reg .b64 generic; " \
  "cvta.shared.u64 generic, at; mbarrier.init.shared.b64 [at], 1; " PLAIN_COPY "; $ [^]; " then \
  "L: mbarrier.test_wait.parity.shared.b64 p, [at], 0; @!p bra L; ld.shared.b32 d0, [x];"
#define STACK "stacksave.u64 w; alloca.u64 at, 16; st.local.u32 [at], s0; ld.local.u32 d0, [at]; stackrestore.u64 w;"
#define OWN_ADDRESS "mov.u64 at, in_#; "
static const struct {
  const char *start, *body; // Of the opcode.
} snippets[] = {
  {"bra", "mov.b32 d0, s0; setp.lt.u32 p, t, 64; @p $ L; mov.b32 d0, s1; L:"},
  {"brx", "T: .branchtargets A, B; shr.u32 x, t, 7; mov.b32 d0, s0; $ x, T; A: add.u32 d0, d0, s1; B:"},
  {"call", "{ .param .b32 a; .param .b32 r; st.param.b32 [a], s0; $ (r), twice, (a); ld.param.b32 d0, [r]; }"},
  {"ret", "st.global.b32 [out], s0; setp.lt.u32 p, t, 64; @p $; mov.b32 d0, s1;"},
  {"exit", "st.global.b32 [out], s0; setp.lt.u32 p, t, 40; @p $; bar.sync 0; mov.b32 d0, s1;"},
  {"trap", "mov.b32 d0, s0; $;"},
  {"nanosleep", "$ 10; mov.b32 d0, s0;"},
  {"cp.async.commit_group", COPY(PLAIN_COPY, "$; cp.async.wait_group 0")},
  {"cp.async.wait_group", COPY(PLAIN_COPY, "cp.async.commit_group; cp.async.commit_group; $ 1")},
  {"cp.async.wait_all", COPY(PLAIN_COPY, "$")},
  {"cp.async.mbarrier.arrive.noinc", COPY_ARRIVES("")},
  {"cp.async.mbarrier", COPY_ARRIVES(ARRIVE "; ")},
  {"cp.async.bulk.global", BULK_STORE("$", "cp.async.bulk.commit_group", "cp.async.bulk.wait_group")},
  {"cp.async.bulk.commit_group", BULK_STORE(STORE_BULK, "$", "cp.async.bulk.wait_group")},
  {"cp.async.bulk.wait_group", BULK_STORE(STORE_BULK, "cp.async.bulk.commit_group", "$")},
  {"cp.async.bulk", BULK},
  {"mbarrier.init", MBARRIER("$ [^]", ARRIVE, TEST, "")},
  {"mbarrier.inval", MBARRIER(INIT, ARRIVE, TEST, "$ [^];")},
  {"mbarrier.arrive_drop.expect_tx", MBARRIER(INIT, "$ _, [^], 0", TEST, SECOND_PHASE)},
  {"mbarrier.arrive_drop", MBARRIER(INIT, "$ _, [^]", TEST, SECOND_PHASE)},
  {"mbarrier.arrive.expect_tx", MBARRIER(INIT, "$ _, [^], 0", TEST, "")},
  {"mbarrier.arrive", MBARRIER(INIT, "$ _, [^]", TEST, "")},
  {"mbarrier.expect_tx", MBARRIER(INIT, "and.b32 x, s0, 16; $ [^], x; " ARRIVE, TEST, "")},
  {"mbarrier.test_wait.parity", MBARRIER(INIT, ARRIVE, "$ p, [^], 0", "")},
  {"mbarrier.try_wait.parity", MBARRIER(INIT, ARRIVE, "$ p, [^], 0", "")},
  {"mbarrier", MBARRIER(INIT, ARRIVE, "$ p, [^], w", "")},
  {"cp", COPY("$ [x], [in], 16, y~", "cp.async.wait_all")},
  {"alloca.u64", STACK}, {"stacksave.u64", STACK}, {"stackrestore.u64", STACK},
  {"alloca", NULL}, {"stack", NULL},
  {"cvta.to", OWN_ADDRESS "cvta.#.u64 w, at; $ w, w; sub.u64 w, w, at; cvt.u32.u64 d0, w;"},
  {"cvta", OWN_ADDRESS "$ w, at; isspacep.# p, w; selp.b32 d0, s0, s1, p;"},
  {"isspacep", "$ p, in; selp.b32 d0, 1, 0, p; cvta.shared.u64 w, in_shared; $ p, w; @p add.u32 d0, d0, 2; "
               "cvta.local.u64 w, in_local; $ p, w; @p add.u32 d0, d0, 4;"},
};

static const char TRIALS_HEAD[] = ".version 8.8 .target %s .address_size 64 "
  ".global .align 4 .b8 in_global[4]; .const .align 32 .b64 in_const[4] = {0x8899aabbccddeeff, 0x1122, -3, 4}; "
  ".func (.param .b32 r) twice(.param .b32 a) { .reg .b32 x; ld.param.b32 x, [a]; add.u32 x, x, x; st.param.b32 [r], x; ret; }\n";
static const char TRIAL_START[] = ".visible .entry k%u(.param .u64 p0, .param .u64 p1, .param .align 32 .b8 in_param[32]) { "
  ".reg .b64 in, out, at, w, policy; .reg .b32 t, x, y, z; .reg .pred p; .shared .align 32 .b8 cell[8192]; "
  ".shared .b32 in_shared; .local .align 32 .b8 in_local[32]; mov.u32 t, %%tid.x; ld.param.u64 in, [p0]; "
  "ld.param.u64 out, [p1]; mad.wide.u32 in, t, 256, in; mad.wide.u32 out, t, 256, out; %s }\n";
// clang-format on

static const char *const space_names[] = {
    [PTX_PARAM] = "param", [PTX_LOCAL] = "local",   [PTX_SHARED] = "shared",
    [PTX_CONST] = "const", [PTX_GLOBAL] = "global", [SPACE_GENERIC] = "global"};

typedef struct {
  Trial *trial;
  const Form *form;
  unsigned variant;
  GString *text, *after;
  GRand *random;
} Maker;

static unsigned register_bits(const Type *type) { return MAX(type->bits * type->lanes, 16); }

static void add_source(Maker *m, const Type *type) {
  unsigned n = m->trial->input_count++;
  m->trial->inputs[n] = type;
  unsigned bits = register_bits(type);
  if (type->bits == 1)
    g_string_append_printf(m->trial->body,
                           ".reg .pred s%u; ld.global.b32 x, [in+%u]; setp.ne.u32 s%u, x, 0; ", n,
                           n * SLOT_BYTES, n);
  else
    g_string_append_printf(m->trial->body, ".reg .b%u s%u; ld.global.b%u s%u, [in+%u]; ", bits, n,
                           bits, n, n * SLOT_BYTES);
  g_string_append_printf(m->text, "s%u", n);
}

static void add_result(Maker *m, const Type *type) {
  unsigned n = m->trial->output_count++;
  m->trial->outputs[n] = type;
  unsigned bits = register_bits(type);
  if (type->bits == 1) {
    g_string_append_printf(m->trial->body, ".reg .pred d%u; ", n);
    g_string_append_printf(m->after, "selp.b32 x, 1, 0, d%u; st.global.b32 [out+%u], x; ", n,
                           n * SLOT_BYTES);
  } else {
    g_string_append_printf(m->trial->body, ".reg .b%u d%u; ", bits, n);
    g_string_append_printf(m->after, "st.global.b%u [out+%u], d%u; ", bits, n * SLOT_BYTES, n);
  }
  g_string_append_printf(m->text, "d%u", n);
}

static void add_registers(Maker *m, const Type *type, unsigned count, bool is_result) {
  for (unsigned i = 0; i < count; i++) {
    if (count > 1)
      g_string_append(m->text, i ? ", " : "{");
    (is_result ? add_result : add_source)(m, type);
  }
  if (count > 1)
    g_string_append_c(m->text, '}');
}

static void add_address(Maker *m) {
  bool of_warp = strchr(m->form->row->operands, '#');
  unsigned space = of_warp ? PTX_SHARED : m->form->space;
  const Type *type = m->form->types[0];
  m->trial->inputs[CELL_SLOT] = m->trial->inputs[CELL_SLOT + 1] = type;
  m->trial->outputs[CELL_SLOT] = m->trial->outputs[CELL_SLOT + 1] = type;
  if (space == PTX_CONST || space == PTX_PARAM) {
    g_string_append_printf(m->text, "[in_%s]", space_names[space]);
    return;
  }
  if (g_str_equal(m->form->row->name, "ldu")) { // All lanes must give one address.
    g_string_append(m->trial->body, "ld.param.u64 at, [p0]; ");
    g_string_append_printf(m->text, "[at+%d]", RECORD + CELL_SLOT * SLOT_BYTES);
    return;
  }
  if (space != PTX_SHARED && space != PTX_LOCAL && m->form->row->effect == EFFECT_LOAD) {
    g_string_append_printf(m->text, "[in+%d]", CELL_SLOT * SLOT_BYTES);
    return;
  }
  if (space == PTX_SHARED)
    g_string_append(m->trial->body, "mov.u64 at, cell; mad.wide.u32 at, t, 32, at; ");
  else if (space == PTX_LOCAL)
    g_string_append(m->trial->body, "mov.u64 at, in_local; ");
  else
    g_string_append_printf(m->trial->body, "add.u64 at, out, %d; ", CELL_SLOT * SLOT_BYTES);
  for (int at = 0; at < 2 * SLOT_BYTES; at += 8) {
    int slot_at = CELL_SLOT * SLOT_BYTES + at;
    g_string_append_printf(m->trial->body, "ld.global.b64 w, [in+%d]; st.%s.b64 [at+%d], w; ",
                           slot_at, space_names[space], at);
    g_string_append_printf(m->after, "ld.volatile.b64 w, [at+%d]; st.global.b64 [out+%d], w; ", at,
                           slot_at);
  }
  if (space == PTX_SHARED || space == PTX_LOCAL) {
    g_autofree char *generic = g_strdup_printf("cvta.%s.u64 at, at; ", space_names[space]);
    g_string_prepend(m->after, generic);
  }
  if (of_warp) {
    g_string_append(m->trial->body, "bar.sync 0; ");
    g_string_prepend(m->after, "bar.sync 0; ");
  }
  if (of_warp && m->form->space == SPACE_GENERIC) {
    g_string_append(m->trial->body, ".reg .b64 generic; cvta.shared.u64 generic, at; ");
    g_string_append(m->text, "[generic]");
    return;
  }
  g_string_append(m->text, "[at]");
}

static void add_constant(Maker *m, const char *letter) {
  if (g_str_equal(m->form->row->name, "lop3"))
    g_string_append_printf(m->text, "%d", g_rand_int_range(m->random, 0, 256));
  else if (letter == strchr(m->form->row->operands, 'k'))
    g_string_append(m->text, "1");
  else if (letter[1] == 'p' && m->variant == 0)
    add_source(m, form_type("pred"));
  else
    g_string_append_printf(m->text, "%d", THREADS);
}

// The second variant has each half of a warp meet by itself.
static void add_mask(Maker *m) {
  g_string_append(m->trial->body, "and.b32 z, t, 16; shl.b32 z, 0xffff, z; ");
  g_string_append(m->text, m->variant ? "z" : "-1");
}

// Variants 1 and 2 split the result, and 3 and 4 the source.
static void add_movable(Maker *m, bool is_result) {
  const Type *type = m->form->types[0];
  unsigned parts = m->variant % 2 ? 2 : 4;
  g_autofree char *part = g_strdup_printf("b%u", type->bits / parts);
  if (m->variant && is_result == (m->variant < 3) && type->bits / parts >= 16 &&
      m->form->vector == 1)
    add_registers(m, form_type(part), parts, is_result);
  else
    add_registers(m, type, m->form->vector, is_result);
}

// Even one is in braces.
static void add_matrices(Maker *m, const Type *type, bool is_result) {
  if (m->form->vector == 1)
    g_string_append_c(m->text, '{');
  add_registers(m, type, m->form->vector, is_result);
  if (m->form->vector == 1)
    g_string_append_c(m->text, '}');
}

static void add_selector(Maker *m, unsigned operand) {
  static const char *const scalar[] = {".b0", ".b1", ".b2", ".b3", ".h0", ".h1"};
  static const char *const halves[] = {".h01", ".h23", ".h12", ".h30", ".h00", ".h21"};
  static const char *const bytes[] = {".b0123", ".b7654", ".b5140", ".b2266", ".b3210", ".b7007"};
  const char *name = m->form->row->name;
  int choice = g_rand_int_range(m->random, 0, 6);
  if (name[0] != 'v' || m->form->row->effect != EFFECT_NONE || operand > 2 ||
      m->variant < (operand ? 2U : 3U))
    return;
  if (g_str_has_suffix(name, "2"))
    g_string_append(m->text, operand ? halves[choice] : scalar[4 + choice % 2]);
  else if (g_str_has_suffix(name, "4"))
    g_string_append(m->text, operand ? bytes[choice] : ".b310");
  else
    g_string_append(m->text, scalar[choice]);
}

// Returns false for a letter that takes a snippet.
static bool add_operand(Maker *m, const char *letter, bool is_result) {
  const Type *type = form_operand_type(m->form, *letter);
  if (*letter == 'A')
    add_address(m);
  else if (*letter == 'k')
    add_constant(m, letter);
  else if (*letter == 'm')
    add_mask(m);
  else if (*letter == 'M')
    add_movable(m, is_result);
  else if (*letter == '#')
    add_matrices(m, type, is_result);
  else if (*letter == '*')
    add_registers(m, type, m->form->vector, is_result);
  else if (strchr("TUVWnp", *letter))
    add_registers(m, type, 1, is_result);
  else
    return false;
  return true;
}

static void add_operands(Maker *m, bool has_policy) {
  const char *letters = m->form->row->operands;
  unsigned count = 0;
  for (const char *letter = letters; *letter; letter++) {
    bool is_result = strchr(letter, '=');
    if (*letter == '|' && (m->variant || m->form->row->name[0] == 'e')) {
      g_string_append_c(m->text, '|');
      add_result(m, form_type("pred"));
    }
    if (*letter == 'l' && has_policy)
      g_string_append(m->text, ", policy");
    if (strchr("=?|l", *letter) || (letter[1] == '?' && m->variant == 0))
      continue;
    g_string_append(m->text, count ? ", " : " ");
    if (!add_operand(m, letter, is_result))
      g_error("the row %s %s needs a snippet", m->form->row->name, m->form->row->modifiers);
    add_selector(m, count++);
  }
}

static void add_carries(Maker *m) {
  const char *name = m->form->row->name;
  const char *kind = g_str_has_prefix(name, "sub") ? "sub" : "add";
  if (g_str_equal(name, "addc") || g_str_equal(name, "subc") || g_str_equal(name, "madc"))
    g_string_append_printf(m->trial->body,
                           "shl.b32 x, t, 31; xor.b32 y, x, 0x80000000; "
                           "%s.cc.u32 x, y, 0x80000000; ",
                           kind);
  if (m->form->has[WORD_CC]) {
    g_autofree char *carry =
        g_strdup_printf("%sc.u32 x, 0, 0; st.global.b32 [out+%d], x; ", kind, SLOT_BYTES);
    g_string_prepend(m->after, carry);
  }
}

static void add_snippet(Maker *m, const char *snippet, const char *opcode, bool has_policy) {
  add_registers(m, form_type("b32"), 2, false);
  add_result(m, form_type("b32"));
  g_string_assign(m->text, snippet);
  g_string_replace(m->text, "$", opcode, 0);
  g_string_replace(m->text, "#", space_names[m->form->space], 0);
  g_string_replace(m->text, "^", m->form->space == SPACE_GENERIC ? "generic" : "at", 0);
  g_string_replace(m->text, "~", has_policy ? ", policy" : "", 0);
}

static void trial_free(Trial *trial) {
  g_free(trial->text);
  g_string_free(trial->body, TRUE);
  g_free(trial);
}

static Trial *trial_new(const Form *form, const char *opcode, const char *snippet, unsigned variant,
                        GRand *random) {
  Trial *trial = g_new(Trial, 1);
  *trial = (Trial){form->row, .body = g_string_new(NULL)};
  g_autoptr(GString) after = g_string_new(NULL);
  Maker maker = {trial, form, variant, g_string_new(opcode), after, random};
  bool has_policy = strstr(opcode, "cache_hint");
  if (has_policy)
    g_string_append(trial->body, "createpolicy.fractional.L2::evict_last.b64 policy; ");
  if (strpbrk(form->row->operands, MATRIX_LETTERS)) {
    matrix_trial_write(maker.text, trial->body, form, variant, trial->matrices);
    trial->text = g_string_free(maker.text, FALSE);
    return trial;
  }
  if (snippet) {
    add_snippet(&maker, snippet, opcode, has_policy);
  } else {
    add_operands(&maker, has_policy);
    add_carries(&maker);
    g_string_append_c(maker.text, ';');
  }
  g_string_append_printf(trial->body, "%s %s", maker.text->str, after->str);
  trial->text = g_string_free(maker.text, FALSE);
  return trial;
}

static unsigned count_variants(const Row *row) {
  if (strchr(row->operands, 'M'))
    return 5;
  if (g_str_equal(row->name, "lop3"))
    return 16;
  if (row->name[0] == 'v' && row->effect == EFFECT_NONE)
    return 4;
  if (strchr(row->operands, 'A') && !strpbrk(row->operands, MATRIX_LETTERS))
    return 1;
  return strpbrk(row->operands, "?|m") ? 2 : 1;
}

static void add_trials(GPtrArray *trials, const Row *row, const char *opcode, GRand *random) {
  g_auto(GStrv) words = g_strsplit(opcode, ".", -1);
  const PtxInstruction instruction = {opcode, words[0], .modifiers = (const char **)words + 1};
  Form form;
  g_assert_true(form_match(&instruction, &form));
  // Parameters of functions are written and read in the snippet for calls.
  bool needs_call = form.space == PTX_PARAM && (strstr(opcode, "::func") || opcode[0] == 's');
  if (form.row != row || needs_call)
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(snippets); i++) {
    if (!g_str_has_prefix(opcode, snippets[i].start))
      continue;
    if (snippets[i].body)
      g_ptr_array_add(trials, trial_new(&form, opcode, snippets[i].body, 0, random));
    return;
  }
  for (unsigned variant = 0; variant < count_variants(row); variant++)
    g_ptr_array_add(trials, trial_new(&form, opcode, NULL, variant, random));
}

// The opcode with this number, and how many the row has.
static char *nth_opcode(const Row *row, guint64 number, guint64 *total) {
  GString *opcode = g_string_new(row->name);
  g_auto(GStrv) groups = g_strsplit(row->modifiers, " ", -1);
  *total = 1;
  for (char **group = groups; *group; group++) {
    g_auto(GStrv) words = g_strsplit_set(*group, "|?", -1); // "?" leaves an empty word.
    guint count = g_strv_length(words);
    if (*words[number % count])
      g_string_append_printf(opcode, ".%s", words[number % count]);
    number /= count;
    *total *= count;
  }
  return g_string_free(opcode, FALSE);
}

// All the row's forms, or a seeded sample of `most`. ptxas refuses some of them.
static GPtrArray *trials_of_row(const Row *row, guint64 most) {
  GPtrArray *trials = g_ptr_array_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  guint64 total;
  g_free(nth_opcode(row, 0, &total));
  for (guint64 i = 0; i < MIN(total, most); i++) {
    g_autofree char *opcode = nth_opcode(row, total > most ? g_rand_int(random) : i, &total);
    add_trials(trials, row, opcode, random);
  }
  return trials;
}

static char *trials_module(Trial *const *trials, unsigned count, const char *arch) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, TRIALS_HEAD, arch);
  for (unsigned i = 0; i < count; i++) // Trial i is on line i + 2.
    g_string_append_printf(text, TRIAL_START, i, trials[i]->body->str);
  return g_string_free(text, FALSE);
}

// Inputs

static guint64 pick(GRand *random, const guint64 *choices, size_t count) {
  return choices[g_rand_int(random) % count];
}
#define PICK(random, ...)                                                                          \
  pick(random, (const guint64[]){__VA_ARGS__}, sizeof((guint64[]){__VA_ARGS__}) / sizeof(guint64))

static guint64 random_lane(const Type *type, GRand *random) {
  guint64 any = (guint64)g_rand_int(random) << 32;
  any |= g_rand_int(random);
  unsigned bits = MIN(type->bits, 64);
  guint64 power = (guint64)1 << g_rand_int(random) % bits;
  guint64 top = (guint64)1 << (bits - 1);
  if (type->kind != KIND_FLOAT)
    return PICK(random, 0, 1, G_MAXUINT64, top, top - 1, power, power - 1, 0 - power, any % 70,
                any % 33, any % 300, 0 - any % 40, any & (power - 1), any, any, any);
  unsigned fraction_bits = type->format.fraction_bits;
  guint64 most = low_mask(type->format.exponent_bits);
  guint64 near = most / 2 + (any >> 56) % 5 - 2;
  guint64 exponent = PICK(random, 0, 0, 1, most, most - 1, near, near, near, near,
                          most / 2 + (any >> 52) % 66, most / 2 - (any >> 52) % 28, any >> 52);
  guint64 fraction =
      PICK(random, 0, 0, 1, G_MAXUINT64, power, 0 - power, any & (0 - power), any, any);
  return (any & top) | (exponent & most) << fraction_bits | (fraction & low_mask(fraction_bits));
}

// In the first two warps the first source is the same for all lanes, as votes and matches need.
static guint8 *trial_inputs(const Trial *trial) {
  guint8 *bytes = g_malloc0((size_t)THREADS * RECORD);
  g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(trial->text));
  if (trial->matrices[MATRIX_A]) {
    for (unsigned warp = 0; warp < THREADS / 32; warp++)
      matrix_trial_fill(bytes + (size_t)warp * WARP_BYTES, warp, trial->matrices, random);
    return bytes;
  }
  bool is_collective = strchr(trial->row->operands, 'm');
  for (unsigned thread = 0; thread < THREADS; thread++) {
    guint8 *record = bytes + (size_t)thread * RECORD;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
      const Type *type = trial->inputs[slot];
      if (!type)
        continue;
      unsigned size = CLAMP(type->bits / 8, 1, 8);
      unsigned filled = slot < CELL_SLOT ? MAX(type->bits * type->lanes / 8, 1) : SLOT_BYTES;
      for (unsigned at = 0; at < filled; at += size) {
        guint64 lane = random_lane(type, random) & low_mask(type->bits);
        memcpy(record + slot * SLOT_BYTES + at, &lane, size);
      }
    }
    if (is_collective && thread < 64)
      memset(record, (int)thread / 32, SLOT_BYTES);
    if (trial->inputs[CELL_SLOT] && thread % 4 == 0) // So that cas finds what it looks for.
      memcpy(record + CELL_SLOT * SLOT_BYTES, record, SLOT_BYTES);
  }
  return bytes;
}
