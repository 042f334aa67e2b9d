// Names failures by their signatures alone. recognise.c does it with tests.
#include "harness/bugs/naming.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/stored_test.h"
#include "harness/scan/patterns.h"

static const char *const kind_names[] = {
    [NAMING_SAME] = "same", [NAMING_ALIKE] = "alike", [NAMING_UNLIKE] = "unlike"};

bool naming_is_known(Naming naming) {
  return naming.kind == NAMING_SAME || naming.kind == NAMING_ALIKE;
}

const char *naming_kind_name(NamingKind kind) { return kind_names[kind]; }

char *naming_words(Naming naming) {
  if (naming.kind == NAMING_NONE)
    return NULL;
  const char *name = naming.entry->name;
  if (naming.kind == NAMING_UNLIKE)
    return g_strdup_printf("this has the shape of %s, but is another bug", name);
  g_autofree char *fix = catalogue_fix(naming.entry);
  if (naming.kind == NAMING_SAME)
    return g_strdup_printf("this is %s, %s", name, fix);
  return g_strdup_printf("this looks like %s, %s", name, fix);
}

char *naming_title(Naming naming, const char *title) {
  g_autofree char *words = naming_words(naming);
  if (!words)
    return g_strdup(title);
  return g_strdup_printf("%s [%s]", title, words);
}

void naming_add_fields(Naming naming, GVariantDict *fields) {
  const char *name = NULL, *fixed_in = NULL;
  if (naming.entry)
    name = naming.entry->name;
  if (naming.entry && naming_is_known(naming))
    fixed_in = naming.entry->bug->fixed_in;
  g_variant_dict_insert(fields, "catalogue", "ms", name);
  g_variant_dict_insert(fields, "likeness", "ms", naming_kind_name(naming.kind));
  g_variant_dict_insert(fields, "fixed_in", "ms", fixed_in);
}

Naming naming_stored(const Bug *bug) {
  const CatalogueEntry *entry = catalogue_find(bug->catalogue);
  for (NamingKind kind = NAMING_SAME; entry && kind <= NAMING_UNLIKE; kind++)
    if (g_strcmp0(bug->likeness, kind_names[kind]) == 0)
      return (Naming){kind, entry};
  return (Naming){0};
}

void naming_store(Naming naming, Bug *bug) {
  record_set(&bug->catalogue, naming.entry ? naming.entry->name : NULL);
  record_set(&bug->likeness, naming_kind_name(naming.kind));
}

// With nothing tested, a bug that is fixed in that version is no candidate.
static Naming name_by_signature(const Signature *signature, const Sighting *sighting,
                                SignatureLikeness least) {
  g_autoptr(GArray) matches = shapes_match(signature, NULL, sighting, least);
  if (!matches->len)
    return (Naming){0};
  const ShapeMatch *best = &g_array_index(matches, ShapeMatch, 0);
  if (best->standing == CATALOGUE_FIXED)
    return (Naming){0};
  if (best->standing == CATALOGUE_AFFECTED && shapes_is_certain(matches, 0))
    return (Naming){NAMING_SAME, best->shape->entry};
  return (Naming){NAMING_ALIKE, best->shape->entry};
}

static Sighting sighting_of_bug(const Bug *bug) {
  g_autoptr(Build) bad = build_read(NULL, bug->bad_build, NULL);
  return shapes_sighting(toolchain_kind_named(bug->stage), stored_toolchain_named(bug->toolchain),
                         bad, bug->arch);
}

// NULL if the row is of another version, or needs a kernel that is damaged.
static Signature *shape_of_row(Store *store, const Bug *bug, const SignatureRow *row) {
  g_autoptr(Signature) signature = signature_parse(row->key);
  if (!signature)
    return NULL;
  if (signature->kind != SIGNATURE_OF_SOURCE)
    return shapes_signature(signature, status_find(bug->kind), bug->detail, NULL);
  g_autoptr(Test) test = stored_generated_load(store, bug->kernel, NULL);
  if (!test)
    return NULL;
  return shapes_signature(signature, status_find(bug->kind), bug->detail, test->generated->kernel);
}

bool naming_of_bug(Store *store, const Bug *bug, Naming *naming, GError **error) {
  *naming = naming_stored(bug);
  if (naming->kind != NAMING_NONE)
    return true;
  g_autoptr(GPtrArray) rows = store_children(store, &bug_keys_table, "bug", bug->id, -1, error);
  if (!rows)
    return false;
  const Sighting sighting = sighting_of_bug(bug);
  for (guint i = 0; i < rows->len && !naming->entry; i++) {
    g_autoptr(Signature) shape = shape_of_row(store, bug, rows->pdata[i]);
    if (shape)
      *naming = name_by_signature(shape, &sighting, LIKENESS_CONTAINS);
  }
  if (naming->entry)
    naming->kind = NAMING_ALIKE;
  return true;
}

// Users' code

static bool has_pattern(const PtxValues *values, const PtxPattern *pattern) {
  const GPtrArray *body = values->function->body;
  for (guint i = 0; i < body->len; i++) {
    const PtxStatement *root = body->pdata[i];
    if (root->kind != PTX_INSTRUCTION || !ptx_pattern_may_start(pattern, &root->instruction))
      continue;
    g_autoptr(GPtrArray) statements = ptx_pattern_match(pattern, values, root, NULL);
    if (statements)
      return true;
  }
  return false;
}

// Adds the entries of that stage and version whose patterns match.
static void scan_function(const PtxModule *module, const PtxFunction *function,
                          const Sighting *sighting, GPtrArray *entries) {
  g_autoptr(PtxValues) values = ptx_values_new(module, function);
  bool in_assembler = toolchain_kind_is(sighting->stage, TRAIT_ASSEMBLER);
  const GArray *patterns = in_assembler ? scan_patterns() : scan_patterns_of_front_ends();
  for (guint i = 0; i < patterns->len; i++) {
    const ScanPattern *known = &g_array_index(patterns, ScanPattern, i);
    CatalogueStanding standing = shapes_standing(known->entry, sighting);
    if (standing != CATALOGUE_AFFECTED && standing != CATALOGUE_UNTRIED)
      continue;
    if (!g_ptr_array_find(entries, known->entry, NULL) && has_pattern(values, known->pattern))
      g_ptr_array_add(entries, (void *)known->entry);
  }
}

GPtrArray *naming_scan(const PtxModule *module, const Sighting *sighting) {
  GPtrArray *entries = g_ptr_array_new();
  for (guint i = 0; i < module->functions->len; i++)
    scan_function(module, module->functions->pdata[i], sighting, entries);
  return entries;
}

// A signature has room for a small kernel only, and has no conditions on operands. So where it
// leaves doubt, a lone match of a scan decides.
static Naming name_wrong_assembly(const PtxModule *module, const Sighting *sighting,
                                  Naming by_signature) {
  if (by_signature.kind == NAMING_SAME)
    return by_signature;
  g_autoptr(GPtrArray) entries = naming_scan(module, sighting);
  if (entries->len == 1)
    return (Naming){NAMING_ALIKE, entries->pdata[0]};
  return by_signature;
}

static Naming name_unreduced(const Signature *signature, const Sighting *sighting, Status status,
                             const char *detail) {
  if (!signature)
    return (Naming){0};
  g_autoptr(Signature) shape = shapes_signature(signature, status, detail, NULL);
  if (shape->kind == SIGNATURE_OF_PTX && toolchain_kind_is(sighting->stage, TRAIT_ASSEMBLER))
    return name_by_signature(shape, sighting, LIKENESS_BURIED);
  // A message may only name a pass. A front end's PTX is what it made of the bug, and not what set
  // the bug off.
  Naming naming = name_by_signature(shape, sighting, LIKENESS_EQUAL);
  if (naming.entry)
    naming.kind = NAMING_ALIKE;
  return naming;
}

Naming naming_of_code(const Sighting *sighting, Status status, const char *detail,
                      const char *ptx) {
  g_autoptr(Signature) message = describe_message("", status, detail);
  if (message || !ptx)
    return name_unreduced(message, sighting, status, detail);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  if (!module)
    return (Naming){0};
  g_autoptr(Signature) signature = signature_of_ptx("", module);
  Naming naming = name_unreduced(signature, sighting, status, detail);
  if (status_in_compiler(status) || !toolchain_kind_is(sighting->stage, TRAIT_ASSEMBLER))
    return naming;
  return name_wrong_assembly(module, sighting, naming);
}
