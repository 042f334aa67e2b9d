// The trials of mma and wmma, for trials.h.
//
// A warp's records are one stretch of the input, which holds A, B and C, and one of the output,
// which gets D. For mma each lane's registers lie together, and for wmma the whole matrix does.
//
//   warp 0      A is zero, so a difference is in the layouts of C and D
//   warp 1      all of A is one, so it is in B's
//   warp 2      all of B is one, so it is in A's
//   warp 3      -1, -0, 0 and 1, for the sign of a zero sum
//   warp 4      small integers
//   warps 5-7   ever wider ranges, for the rule that says which sums are exact
#pragma once

#include "ptx/interp/matrix.h"

enum { WARP_BYTES = 8192, MATRIX_BYTES = 2048, LANE_BYTES = MATRIX_BYTES / 32 };

// Declares the fragment's registers, and returns their list.
static char *declare_fragment(GString *body, const Fragment *fragment) {
  char letter = (char)('a' + fragment->role);
  g_string_append_printf(body, ".reg .b%u %c<%u>; ", MAX(fragment->type->bits, 32), letter,
                         fragment->registers);
  GString *list = g_string_new("{");
  for (unsigned i = 0; i < fragment->registers; i++)
    g_string_append_printf(list, "%s%c%u", i ? ", " : "", letter, i);
  return g_string_free(g_string_append_c(list, '}'), FALSE);
}

static void move_registers(GString *body, const Fragment *fragment) {
  unsigned bits = MAX(fragment->type->bits, 32);
  for (unsigned i = 0; i < fragment->registers; i++) {
    if (fragment->role == MATRIX_D)
      g_string_append_printf(body, "add.u64 at, out, w; st.global.b%u [at+%u], d%u; ", bits,
                             i * bits / 8, i);
    else
      g_string_append_printf(body, "add.u64 at, in, w; ld.global.b%u %c%u, [at+%u]; ", bits,
                             'a' + fragment->role, i, fragment->role * MATRIX_BYTES + i * bits / 8);
  }
}

// Copies a matrix between the warp's tile and its stretch. `at` is left at the tile.
static void copy_tile(GString *body, MatrixRole role, bool from_tile) {
  g_string_append(body, "bar.sync 0; shr.u32 x, t, 5; mov.u64 at, tile; "
                        "mad.wide.u32 at, x, 2048, at; add.u64 own, at, w; ");
  g_string_append_printf(body, "add.u64 far, %s, w; ", from_tile ? "out" : "in");
  for (unsigned at = 0; at < LANE_BYTES; at += 8) {
    if (from_tile)
      g_string_append_printf(body, "ld.shared.b64 word, [own+%u]; st.global.b64 [far+%u], word; ",
                             at, at);
    else
      g_string_append_printf(body, "ld.global.b64 word, [far+%u]; st.shared.b64 [own+%u], word; ",
                             role * MATRIX_BYTES + at, at);
  }
  g_string_append(body, "bar.sync 0; ");
}

// Loads or stores with `opcode`. With `strided`, lines are twice as far apart as they are long.
static void move_with_wmma(GString *body, const char *opcode, const Fragment *fragment,
                           const char *list, bool strided) {
  bool is_shared = strstr(opcode, "shared");
  if (is_shared)
    copy_tile(body, fragment->role, false);
  else if (fragment->role == MATRIX_D)
    g_string_append(body, "mov.u64 at, out; ");
  else
    g_string_append_printf(body, "add.u64 at, in, %u; ", fragment->role * MATRIX_BYTES);
  if (fragment->role == MATRIX_D)
    g_string_append_printf(body, "%s [at], %s", opcode, list);
  else
    g_string_append_printf(body, "%s %s, [at]", opcode, list);
  if (strided)
    g_string_append_printf(body, ", %u",
                           2 * (fragment->by_columns ? fragment->rows : fragment->columns));
  g_string_append(body, "; ");
  if (is_shared && fragment->role == MATRIX_D)
    copy_tile(body, MATRIX_D, true);
}

static const char *layout_word(const Fragment *fragment) {
  return fragment->by_columns ? "col" : "row";
}

// The wmma.mma that goes with a load or a store.
static char *product_for(const Form *form, const char *shape) {
  const Fragment tried = matrix_fragment(form, (MatrixRole)form->row->variant);
  const char *type = tried.type->name;
  g_autofree char *types = g_strdup_printf("f32.%s.%s.f32", type, type);
  const char *chosen = types;
  if (form->shape.k == 4)
    chosen = "f64.f64.f64.f64";
  else if (form->shape.k == 8)
    chosen = "f32.tf32.tf32.f32";
  else if (tried.type->kind == KIND_SIGNED)
    chosen = "s32.s8.s8.s32";
  else if (tried.type->kind == KIND_UNSIGNED)
    chosen = "s32.u8.u8.s32";
  else if (g_str_equal(type, "f16"))
    chosen = "f16.f16";
  else if (g_str_equal(type, "f32"))
    chosen = "f32.f32";
  const char *layout = layout_word(&tried);
  return g_strdup_printf("wmma.mma.sync.aligned.%s.%s.%s.%s", layout, layout, shape, chosen);
}

// `text` holds the opcode. Fills in the types of A, B and C.
static void matrix_trial_write(GString *text, GString *body, const Form *tried, unsigned variant,
                               const Type **types) {
  g_autofree char *shape =
      g_strdup_printf("m%un%uk%u", tried->shape.m, tried->shape.n, tried->shape.k);
  bool moves = strchr(tried->row->operands, 'A');
  g_autofree char *product = moves ? product_for(tried, shape) : g_strdup(text->str);
  g_auto(GStrv) words = g_strsplit(product, ".", -1);
  Form form;
  g_assert_true(form_match(
      &(PtxInstruction){product, words[0], .modifiers = (const char **)words + 1}, &form));
  g_string_append(body, ".shared .align 128 .b8 tile[16384]; .reg .b64 own, far, word; "
                        "and.b32 x, t, 31; mul.wide.u32 w, x, 256; sub.u64 in, in, w; "
                        "sub.u64 out, out, w; mul.wide.u32 w, x, 64; ");
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
  for (MatrixRole role = 0; role < MATRIX_ROLES; role++) {
    const Fragment fragment = matrix_fragment(&form, role);
    g_ptr_array_add(lists, declare_fragment(body, &fragment));
    char **list = (char **)lists->pdata;
    if (role == MATRIX_D)
      g_string_append_printf(body, "%s %s, %s, %s, %s; ", product, list[MATRIX_D], list[MATRIX_A],
                             list[MATRIX_B], list[MATRIX_C]);
    else
      types[role] = fragment.type;
    g_autofree char *plain =
        g_strdup_printf("wmma.%s.%c.sync.aligned.%s.%s.%s", role == MATRIX_D ? "store" : "load",
                        'a' + role, layout_word(&fragment), shape, fragment.type->name);
    if (!fragment.is_opaque)
      move_registers(body, &fragment);
    else if (moves && tried->row->variant == (int)role)
      move_with_wmma(body, text->str, &fragment, list[role], variant);
    else
      move_with_wmma(body, plain, &fragment, list[role], false);
  }
  if (variant)
    g_string_append(text, " with a stride");
}

static guint64 code_of(const Type *type, double number) {
  if (type->kind != KIND_FLOAT)
    return (guint64)(gint64)number;
  guint64 code = real_encode(&type->format, real_from_double(number), ROUND_ZERO, &(bool){false});
  if (type == form_type("tf32"))
    return code << 13;
  return code;
}

static guint64 draw_element(const Type *type, MatrixRole role, unsigned warp, GRand *random) {
  if (warp == 0 && role == MATRIX_A)
    return 0;
  if (warp == 1U + role && role != MATRIX_C)
    return code_of(type, 1);
  double sign = g_rand_boolean(random) ? -1 : 1;
  if (warp == 3)
    return code_of(type, sign * (g_rand_int_range(random, 0, 4) == 0));
  if (warp <= 4)
    return code_of(type, sign * g_rand_int_range(random, 0, 8));
  if (type->kind != KIND_FLOAT && warp == 7 && role == MATRIX_C) // Next to saturation.
    return code_of(type, sign * (G_MAXINT32 - g_rand_int_range(random, 0, 1000)));
  if (type->kind != KIND_FLOAT)
    return g_rand_int(random);
  int spread = 3 * ((int)warp - 4);
  double scale = (double)(1 << g_rand_int_range(random, 0, spread)) / (1 << spread / 2);
  return code_of(type, sign * g_rand_int_range(random, 0, 16) * scale);
}

// The stretch starts as zeros.
static void matrix_trial_fill(guint8 *stretch, unsigned warp, const Type *const *types,
                              GRand *random) {
  for (MatrixRole role = 0; role < MATRIX_D; role++) {
    unsigned bits = types[role]->bits;
    for (unsigned bit = 0; bit < 8 * MATRIX_BYTES; bit += bits) {
      guint8 *to = stretch + role * MATRIX_BYTES + bit / 8;
      guint64 code = draw_element(types[role], role, warp, random) & low_mask(bits);
      if (bits < 8)
        *to |= (guint8)(code << bit % 8);
      else
        memcpy(to, &code, bits / 8);
    }
  }
}
