// Reads the known bugs' signatures, and ranks them by their likeness to a failure's.
#include "harness/bugs/shapes.h"
#include "generators/lang/embed.h"
#include "generators/lang/text.h"
#include "harness/base/text.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/signature_graph.h"
#include "harness/toolchain/front_arch.h"

// A kernel that reduction leaves larger, as for a bug of register allocation, holds some known
// shape by chance.
#define MAX_LOOSELY_MATCHED_OPS 60

// After its first line, each is "DIGEST case NAME SIGNATURE" or "DIGEST find NAME SIGNATURE".
EMBED(shapes_text, SHAPES_FILE);

// The signatures as text: a case's under its name, and a find's under its digest.
static GHashTable *read_lines(void) {
  GHashTable *texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_auto(GStrv) lines = g_strsplit(shapes_text, "\n", -1);
  for (guint i = 1; lines[0] && lines[i]; i++) {
    g_auto(GStrv) fields = g_strsplit(lines[i], " ", 4);
    if (g_strv_length(fields) != 4)
      continue;
    const char *key = g_str_equal(fields[1], "case") ? fields[2] : fields[0];
    g_hash_table_insert(texts, g_strdup(key), g_strdup(fields[3]));
  }
  return texts;
}

// `text` may be NULL or SHAPES_NONE, and then nothing is added.
static void add_shape(GPtrArray *shapes, const CatalogueEntry *entry, const Find *find,
                      const char *text) {
  const Shape shape = {entry, find, text ? signature_parse(text) : NULL};
  if (shape.signature)
    g_ptr_array_add(shapes, g_memdup2(&shape, sizeof shape));
}

static void *read_shapes(void *unused G_GNUC_UNUSED) {
  GPtrArray *shapes = g_ptr_array_new();
  g_autoptr(GHashTable) texts = read_lines();
  const GPtrArray *entries = catalogue_entries(), *finds = finds_all();
  for (guint i = 0; i < entries->len; i++) {
    const CatalogueEntry *entry = entries->pdata[i];
    add_shape(shapes, entry, NULL, g_hash_table_lookup(texts, entry->name));
  }
  for (guint i = 0; i < finds->len; i++) {
    const Find *find = finds->pdata[i];
    add_shape(shapes, catalogue_find(find->cause), find, g_hash_table_lookup(texts, find->digest));
  }
  return shapes;
}

const GPtrArray *shapes_all(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_shapes, NULL);
}

// A signature of source has one label for all conversions to float, but a front end may get just
// one rounding wrong.
static void add_intrinsics(Signature *signature, const Kernel *kernel) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (guint i = 0; i < nodes->len; i++) {
    const Op *op = ((const Node *)nodes->pdata[i])->op;
    if (!op || !op->row->portable)
      continue;
    g_autofree char *name = text_replace(op->row->name, "\\d+", "");
    g_autofree char *label = g_strconcat(name, "()", NULL);
    signature_add_node(signature, label);
  }
  signature_normalise(signature);
}

Signature *shapes_signature(const Signature *signature, Status status, const char *detail,
                            const Kernel *kernel) {
  Signature *shape = g_memdup2(signature, sizeof *signature);
  shape->bug = 0;
  if (!status_in_compiler(status))
    status = STATUS_WRONG_VALUE;
  shape->head = describe_head("known", status, detail);
  if (shape->kind == SIGNATURE_OF_SOURCE)
    add_intrinsics(shape, kernel);
  return shape;
}

static bool is_in_stage(BugStage stage, const Sighting *sighting) {
  bool in_assembler = toolchain_kind_is(sighting->stage, TRAIT_ASSEMBLER);
  if (stage == BUG_IN_PTXAS || in_assembler)
    return stage == BUG_IN_PTXAS && in_assembler;
  if (stage == BUG_IN_NVVM && sighting->needs_second_front)
    return false;
  if (stage == BUG_IN_NVVM_SECOND && !sighting->in_second_front)
    return false;
  return g_strv_contains(bug_stage_info(stage)->toolchains, toolchain_kind_name(sighting->stage));
}

Sighting shapes_sighting(ToolchainKind stage, const Toolchain *tool, const Build *bad,
                         const char *arch) {
  bool second = bad && front_arch_is_second(bad, arch);
  return (Sighting){stage, tool, .in_second_front = second,
                    .needs_second_front = second && front_arch_of(bad)};
}

static bool any_stands(const CatalogueEntry *entry, const GPtrArray *tools,
                       CatalogueStanding standing) {
  for (guint i = 0; tools && i < tools->len; i++)
    if (catalogue_standing(entry, tools->pdata[i]) == standing)
      return true;
  return false;
}

CatalogueStanding shapes_standing(const CatalogueEntry *entry, const Sighting *sighting) {
  if (sighting->stage == TOOLCHAIN_KIND_COUNT || !is_in_stage(entry->bug->stage, sighting))
    return CATALOGUE_UNRELATED;
  if (any_stands(entry, sighting->fails_in, CATALOGUE_FIXED))
    return CATALOGUE_UNRELATED;
  if (!sighting->tool)
    return CATALOGUE_UNTRIED;
  return catalogue_standing(entry, sighting->tool);
}

static int likeliest_first(const void *a, const void *b) {
  const ShapeMatch *first = a, *second = b;
  bool first_fixed = first->standing == CATALOGUE_FIXED;
  bool second_fixed = second->standing == CATALOGUE_FIXED;
  if (first_fixed != second_fixed)
    return first_fixed - second_fixed;
  if (first->likeness != second->likeness)
    return (int)second->likeness - (int)first->likeness;
  if (first->doubted != second->doubted)
    return first->doubted - second->doubted;
  if (first->shape->signature->count != second->shape->signature->count)
    return (int)second->shape->signature->count - (int)first->shape->signature->count;
  // A find can be run, and so says more than a case.
  return (second->shape->find != NULL) - (first->shape->find != NULL);
}

static bool shares_style(const Shape *shape, const Signature *signature, const Styles *styles) {
  if (!styles_count(styles) || !shape->find ||
      !g_str_equal(shape->signature->head, signature->head))
    return false;
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(shape->find->kernel, &problem);
  return kernel && describe_needs_one_of(kernel, styles);
}

// The second front end may show a bug of both in shapes that the first does not. A find says so.
static CatalogueStanding standing_of_shape(const Shape *shape, const Sighting *sighting) {
  Sighting allowed = *sighting;
  if (shape->find && strstr(shape->find->build, FRONT_ARCH_SECOND_FLAG))
    allowed.needs_second_front = false;
  return shapes_standing(shape->entry, &allowed);
}

GArray *shapes_match(const Signature *signature, const Kernel *kernel, const Sighting *sighting,
                     SignatureLikeness least) {
  GArray *matches = g_array_new(FALSE, FALSE, sizeof(ShapeMatch));
  Styles styles = {0};
  if (kernel)
    styles = describe_needed_styles(kernel);
  if (kernel && kernel_ops(kernel) > MAX_LOOSELY_MATCHED_OPS)
    least = LIKENESS_EQUAL;
  const GPtrArray *shapes = shapes_all();
  for (guint i = 0; i < shapes->len; i++) {
    const Shape *shape = shapes->pdata[i];
    if (!shape->entry)
      continue;
    ShapeMatch match = {shape, .standing = standing_of_shape(shape, sighting)};
    if (match.standing == CATALOGUE_UNRELATED || match.standing == CATALOGUE_EARLIER)
      continue;
    match.doubted = any_stands(shape->entry, sighting->passes_in, CATALOGUE_AFFECTED);
    match.likeness = signature_likeness(signature, shape->signature);
    if (match.likeness < LIKENESS_CORE && shares_style(shape, signature, &styles))
      match.likeness = LIKENESS_CORE;
    if (match.likeness >= least)
      g_array_append_val(matches, match);
  }
  g_array_sort(matches, likeliest_first);
  return matches;
}

bool shapes_is_certain(const GArray *matches, guint index) {
  const ShapeMatch *chosen = &g_array_index(matches, ShapeMatch, index);
  for (guint i = 0; i < matches->len; i++) {
    const ShapeMatch *other = &g_array_index(matches, ShapeMatch, i);
    if (other->likeness == LIKENESS_EQUAL && other->standing == chosen->standing &&
        other->shape->entry != chosen->shape->entry)
      return false;
  }
  return chosen->likeness == LIKENESS_EQUAL;
}
