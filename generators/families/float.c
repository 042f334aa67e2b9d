// Exact floating point of every width: named rounding modes, conversions, and 16-bit floats alone
// and in pairs, mixed with integers.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 0.5,  [GROUP_BITWISE] = 0.7, [GROUP_SHIFT] = 0.5, [GROUP_SELECT] = 1,
    [GROUP_CAST] = 1.5, [GROUP_FLOAT] = 4,     [GROUP_ROUNDED] = 3, [GROUP_BITS] = 0.2,
};

static const char *const idioms[] = {
    "(neg (add|sub|mul ? ?))",
    "(add|sub|mul|min|max (neg|abs ?) (neg|abs ?))",
    "(fma (neg|abs ?) ? (neg|abs ?))",
    "(mul (add|sub|mul ? ?) 2)",
    "(mul (mul ? 0.5) ?)",
    "(add|sub|mul ? 0)",
    "(sub 0 ?)",
    "(fma ? 1 ?)",
    "(fma ? ? 0)",
    "(mul ? -1)",
    "(min (max ? 0) 1)",
    "(max (min ? 1) 0)",
    "(select (lt|le|gt|ge x 0) (neg x) x)",
    "(select (lt|le|gt|ge|eq|ne ? ?) 1 0)",
    "(select (not.bool (lt|le|gt|ge x y)) x y)",
    "(select (ne x x) ? x)",
    "(as.f32 (add|sub|mul (as.f32 ?) (as.f32 ?)))",
    "(as.i32 (floor|ceil|trunc|rint ?))",
    "(unbits.u32 (xor|or.u32 (bits.f32 ?) 0x80000000))",
    "(unbits.u32 (and.u32 (bits.f32 ?) 0x7fffffff))",
};

// Ways in which halves move between the places of a pair.
static const char *const swizzles[] = {
    "(byte_perm x x 0x1032)", "(byte_perm ? ? 0x5410)", "(byte_perm ? ? 0x7632)",
    "(byte_perm x x 0x3232)", "(xor ? 0x80008000)",     "(and ? 0x7fff7fff)",
    "(ptx_join.u16 ? ?)",     "(ptx_upper ?)",          "(xor ? 0x8000)",
};

// Bits that are a modest number both as f16 and as bf16, in each half.
static Value draw_halves(Gen *g, Type type) {
  static const Value usual[] = {0, 0, 1, 0x3c00, 0x3f80, 0x4000, 0x3800, 0x0400, 0x0080, 0x7b7f};
  Value pair = 0;
  for (int half = 0; half < 2; half++) {
    Value size = gen_chance(g, 0.3) ? GEN_PICK(g, usual) : gen_between(g, 0x3000, 0x4800);
    pair = pair << 16 | size;
    if (gen_chance(g, 0.4))
      pair |= 0x8000;
  }
  return type_wrap(type, pair);
}

static void real_statement(Gen *g) {
  Type type = gen_type(g, TYPES_FLOAT);
  if (gen_chance(g, 0.4))
    gen_live(g, gen_form(g, type, g->depth, GEN_PICK(g, idioms), NULL));
  else
    gen_live(g, gen_expression(g, type, g->depth));
}

static void half_statement(Gen *g) {
  if (gen_chance(g, 0.25))
    gen_let(g, gen_form(g, TYPE_U32, 2, GEN_PICK(g, swizzles), NULL));
  Type type = gen_chance(g, 0.5) ? TYPE_U16 : TYPE_U32;
  gen_live(g, gen_expression(g, type, g->depth));
}

// Leaves the palette with one of the two formats, as real code has.
static void choose_format(Gen *g) {
  GPtrArray *palette = g->palette[GROUP_HALF];
  char unwanted = gen_chance(g, 0.5) ? 'b' : 'f';
  for (unsigned i = palette->len; i-- > 0;)
    if (((const Op *)palette->pdata[i])->name[0] == unwanted)
      g_ptr_array_remove_index(palette, i);
}

void family_float(Gen *g) {
  static const TypeChance with_halves[] = {{TYPES(F64) | TYPES_64, 0.45}, {0}};
  static const TypeChance without[] = {{TYPES(F64) | TYPES_64, 0.45}, {TYPES_NARROW, 0.5}, {0}};
  bool halves = gen_chance(g, 0.45);
  if (halves)
    gen_mix(g, weights, TYPES(F32) | TYPES_NARROW, with_halves);
  else
    gen_mix(g, weights, TYPES(F32), without);
  gen_flat_launch(g);
  gen_scale_size(g, 2, 3);
  bool reals = g->types & TYPES_FLOAT;
  halves &= reals && g->types & TYPES_NARROW;
  unsigned main_types = TYPES_INT;
  g->own_statement = real_statement;
  if (reals) {
    main_types = TYPES_FLOAT;
    g->own_rate = 0.6;
  }
  if (halves) {
    g->own_statement = half_statement;
    g->weights[GROUP_HALF] = 12;
    choose_format(g);
  }
  for (unsigned count = gen_between(g, 3, 5); count > 0; count--) {
    Type type = gen_type(g, count > 1 ? main_types : TYPES_INT);
    if (halves && count != 2)
      gen_input(g, count % 2 ? TYPE_U32 : TYPE_U16, draw_halves);
    else
      gen_input(g, type, gen_value);
  }
  Type type = gen_type(g, main_types);
  gen_param(g, type, gen_value(g, type));
  gen_finish(g);
}
