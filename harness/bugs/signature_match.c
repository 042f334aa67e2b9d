// Whether two signatures are of one bug. Each rule is a test of whether one graph is in another.
//
// Reduction leaves what a bug needs, and that includes whatever happens to supply the bad value and
// to show the bad result. These two have one cause, yet neither contains the other:
//
//   mul.float → minmax.float# → minmax.float#       div.float → minmax.float# → minmax.float#
//
// So each has a core, its most unusual part, here the last two nodes. They match because each
// contains the other's core.
#include "harness/base/text.h"
#include "harness/bugs/signature_graph.h"

#define MAX_COMPARED_NODES 16 // A larger graph may hold another by chance.
#define MAX_SIZE_RATIO 4      // So may one that is this many times the other's size.
#define MIN_LOOP_SIZE 4
#define MAX_STEPS 100000 // Of one search, which then gives up.

// The subgraph test

typedef struct {
  const Signature *whole, *part;
  unsigned places[SIGNATURE_MAX_NODES]; // In `whole`, for the nodes of `part` so far.
  unsigned steps;
} Search;

static bool fits(const Search *search, unsigned node) {
  const Signature *whole = search->whole, *part = search->part;
  unsigned place = search->places[node];
  if (whole->labels[place] != part->labels[node])
    return false;
  for (unsigned other = 0; other <= node; other++) {
    unsigned other_place = search->places[other];
    if (signature_feeds(part, other, node) && !signature_feeds(whole, other_place, place))
      return false;
    if (signature_feeds(part, node, other) && !signature_feeds(whole, place, other_place))
      return false;
  }
  return true;
}

static bool place_from(Search *search, unsigned node) {
  if (node == search->part->count)
    return true;
  for (unsigned place = 0; place < search->whole->count && search->steps < MAX_STEPS; place++) {
    search->steps++;
    search->places[node] = place;
    if (fits(search, node) && place_from(search, node + 1))
      return true;
  }
  return false;
}

bool signature_contains(const Signature *whole, const Signature *part) {
  return place_from(&(Search){whole, .part = part}, 0);
}

// What a signature says

static bool is_label(const Signature *signature, unsigned node, const char *const *labels) {
  return g_strv_contains(labels, signature->labels[node]);
}
#define IS_LABEL(signature, node, ...)                                                             \
  is_label(signature, node, (const char *[]){__VA_ARGS__, NULL})

static bool has_label(const Signature *signature, const char *label) {
  for (unsigned i = 0; i < signature->count; i++)
    if (IS_LABEL(signature, i, label))
      return true;
  return false;
}

static Rarity rarity_of(const Signature *signature, unsigned node) {
  return signature_rarity(signature->labels[node]);
}

// False for what any branch has, and any loop's counter.
static bool is_notable_edge(const Signature *signature, unsigned source, unsigned user) {
  if (!signature_feeds(signature, source, user) || IS_LABEL(signature, user, "bra"))
    return false;
  bool counts = IS_LABEL(signature, source, "add.32", "add.64", "logic.32") &&
                IS_LABEL(signature, user, "add.32", "add.64", "logic.32", "set.32", "set.64");
  return !counts || !has_label(signature, "bra");
}

// For PTX its notable edges, and for source its nodes and edges.
static unsigned size_of(const Signature *signature) {
  unsigned size = signature->kind == SIGNATURE_OF_SOURCE ? signature->count : 0;
  for (unsigned user = 0; user < signature->count; user++)
    for (unsigned source = 0; source < signature->count; source++)
      size += is_notable_edge(signature, source, user);
  return size;
}

static bool feeds_any(const Signature *signature, unsigned source) {
  for (unsigned user = 0; user < signature->count; user++)
    if (signature_feeds(signature, source, user))
      return true;
  return false;
}

// Arithmetic on 16 bits leaves the rest of its register to chance, whichever instruction reads it.
// It is taken for the cause if only conversions lead to it, and nothing else unusual feeds
// anything.
static bool is_narrow_start(const Signature *signature, unsigned node) {
  g_autofree char *label =
      g_strndup(signature->labels[node], strcspn(signature->labels[node], "#"));
  static const char *const arithmetic[] = {"neg.16", "abs.16", "not.16", "add.16",
                                           "mul.16", "mad.16", "shl.16", NULL};
  if (!g_strv_contains(arithmetic, label))
    return false;
  for (unsigned other = 0; other < signature->count; other++) {
    if (other == node || IS_LABEL(signature, other, "cvt.8", "cvt.16", "shl.16#"))
      continue;
    if (signature_feeds(signature, other, node))
      return false;
    bool only_reads = IS_LABEL(signature, other, "set.16", "set.16#", "selp.16", "selp.16#",
                               "logic.16", "logic.16#");
    if (rarity_of(signature, other) >= RARITY_UNUSUAL && !only_reads && feeds_any(signature, other))
      return false;
  }
  return feeds_any(signature, node) && !IS_LABEL(signature, node, "shl.16#");
}

// The nodes that decide alone, if there are any. Otherwise the edges whose two ends are the rarest
// together, if they are at least as rare as one unusual instruction. It may be empty.
static Signature core_of(const Signature *signature) {
  Signature core = {signature->kind, .count = 0};
  for (unsigned node = 0; node < signature->count; node++)
    if (rarity_of(signature, node) == RARITY_DECISIVE || is_narrow_start(signature, node))
      signature_add_node(&core, signature->labels[node]);
  if (core.count)
    return core;
  unsigned best = RARITY_UNUSUAL;
  for (unsigned user = 0; user < signature->count; user++) {
    for (unsigned source = 0; source < signature->count; source++) {
      unsigned rarity = rarity_of(signature, source) + rarity_of(signature, user);
      if (rarity < best || !is_notable_edge(signature, source, user))
        continue;
      if (rarity > best)
        core = (Signature){signature->kind, .count = 0};
      best = rarity;
      int from = signature_add_node(&core, signature->labels[source]);
      signature_add_edge(&core, from, signature_add_node(&core, signature->labels[user]));
    }
  }
  signature_normalise(&core);
  return core;
}

// Whether finding it in another signature is unlikely to be an accident.
static bool is_particular(const Signature *signature) {
  if (signature->kind == SIGNATURE_OF_SOURCE)
    return has_label(signature, "for") && size_of(signature) >= MIN_LOOP_SIZE;
  return size_of(signature) > 1 || core_of(signature).count > 0;
}

// The rules

static bool grows_from(const Signature *whole, const Signature *part) {
  return size_of(whole) <= MAX_SIZE_RATIO * size_of(part) && is_particular(part) &&
         signature_contains(whole, part);
}

static bool share_core(const Signature *a, const Signature *b) {
  Signature first = core_of(a), second = core_of(b);
  if (!first.count || !second.count)
    return false;
  return signature_contains(b, &first) && signature_contains(a, &second);
}

bool signature_matches(const Signature *a, const Signature *b) {
  if (signature_equal(a, b))
    return true;
  if (a->kind != b->kind || !g_str_equal(a->head, b->head))
    return false;
  if (MAX(a->count, b->count) > MAX_COMPARED_NODES)
    return false;
  if (grows_from(a, b) || grows_from(b, a))
    return true;
  return a->kind == SIGNATURE_OF_PTX && share_core(a, b);
}

// Whether `a` gives a constant to an instruction that `b` has only with none.
static bool has_extra_constant(const Signature *a, const Signature *b) {
  for (unsigned i = 0; i < a->count; i++) {
    g_autofree char *bare = g_strndup(a->labels[i], strcspn(a->labels[i], "#"));
    if (!has_label(a, bare) && has_label(b, bare) && !has_label(b, a->labels[i]))
      return true;
  }
  return false;
}

// Whether `b` has one of the edges of `a`, or one of its instructions that are not ordinary. The
// edge into a comparison counts only if there is nothing else, as any branch has one.
static bool has_some_of(const Signature *b, const Signature *a, bool count_comparisons) {
  for (unsigned user = 0; user < a->count; user++) {
    if (rarity_of(a, user) > RARITY_ORDINARY && has_label(b, a->labels[user]))
      return true;
    if (IS_LABEL(a, user, "bra") || (IS_LABEL(a, user, "set.32") && !count_comparisons))
      continue;
    for (unsigned source = 0; source < a->count; source++) {
      const Signature edge = {a->kind, NULL, 2, {a->labels[source], a->labels[user]}, {0, 1}, 0};
      if (signature_feeds(a, source, user) && signature_contains(b, &edge))
        return true;
    }
  }
  return false;
}

// A product of matrices has the type of its sums in its label, which says nothing about how its
// factors are read. So "mma.f16#" and "mma.float#" both become "mma.any#".
static Signature without_sum_types(const Signature *signature) {
  Signature plain = *signature;
  for (unsigned node = 0; node < plain.count; node++) {
    g_autofree char *label = text_replace(plain.labels[node], "^(mma|wgmma)\\.\\w+", "\\1.any");
    plain.labels[node] = g_intern_string(label);
  }
  return plain;
}

static bool are_unrelated(const Signature *a, const Signature *b) {
  if (has_extra_constant(a, b) || has_extra_constant(b, a))
    return true;
  bool only_a_branch = !has_some_of(a, a, false) || !has_some_of(b, b, false);
  return !has_some_of(b, a, only_a_branch);
}

bool signature_rules_out(const Signature *a, const Signature *b) {
  if (a->kind != SIGNATURE_OF_PTX || b->kind != SIGNATURE_OF_PTX)
    return false;
  const Signature first = without_sum_types(a), second = without_sum_types(b);
  return are_unrelated(&first, &second);
}

// Comparing with a known bug

static bool has_rare_node(const Signature *signature) {
  for (unsigned node = 0; node < signature->count; node++)
    if (rarity_of(signature, node) > RARITY_ORDINARY)
      return true;
  return false;
}

// As that of a plain branch does, which any number of bugs could have.
static bool says_too_little(const Signature *signature) {
  return signature->kind == SIGNATURE_OF_PTX && !has_rare_node(signature) &&
         !is_particular(signature);
}

static unsigned count_labels_in(const Signature *found, const Signature *known) {
  unsigned count = 0;
  for (unsigned node = 0; node < known->count; node++)
    count += has_label(found, known->labels[node]);
  return count;
}

// Whether the known core joins two unusual instructions, and the failure has that too.
static bool has_telling_core(const Signature *found, const Signature *known) {
  Signature core = core_of(known);
  unsigned unusual = 0;
  for (unsigned node = 0; node < core.count; node++)
    unusual += rarity_of(&core, node) >= RARITY_UNUSUAL;
  return unusual >= 2 && signature_contains(found, &core);
}

static Signature without_constants(const Signature *signature) {
  Signature bare = *signature;
  for (unsigned node = 0; node < bare.count; node++) {
    g_autofree char *label = g_strndup(bare.labels[node], strcspn(bare.labels[node], "#"));
    bare.labels[node] = g_intern_string(label);
  }
  return bare;
}

static bool grows_but_for_constants(const Signature *found, const Signature *known) {
  Signature whole = without_constants(found), part = without_constants(known);
  return part.count > 1 && grows_from(&whole, &part);
}

SignatureLikeness signature_likeness(const Signature *found, const Signature *known) {
  if (signature_equal(found, known))
    return says_too_little(known) ? LIKENESS_REMOTE : LIKENESS_EQUAL;
  if (found->kind != known->kind || !g_str_equal(found->head, known->head))
    return LIKENESS_NONE;
  unsigned shared = count_labels_in(found, known);
  if (!shared)
    return LIKENESS_NONE;
  bool small = MAX(found->count, known->count) <= MAX_COMPARED_NODES;
  bool contains = shared == known->count && signature_contains(found, known);
  if (contains && small && grows_from(found, known))
    return LIKENESS_CONTAINS;
  if (!contains && signature_contains(known, found))
    return LIKENESS_NONE;
  if (found->kind == SIGNATURE_OF_SOURCE)
    return 2 * shared >= known->count ? LIKENESS_REMOTE : LIKENESS_NONE;
  if (small && (share_core(found, known) || has_telling_core(found, known) ||
                grows_but_for_constants(found, known)))
    return LIKENESS_CORE;
  if (contains && is_particular(known) && has_rare_node(known))
    return LIKENESS_BURIED;
  if (signature_rules_out(found, known))
    return LIKENESS_NONE;
  return LIKENESS_REMOTE;
}

// Choosing among bugs

const Signature *signature_smallest(const GPtrArray *owned, gint64 bug) {
  const Signature *smallest = NULL;
  for (unsigned i = 0; i < owned->len; i++) {
    const Signature *signature = owned->pdata[i];
    if (signature->bug == bug && (!smallest || signature->count < smallest->count))
      smallest = signature;
  }
  return smallest;
}

GArray *signature_find_bugs(const GPtrArray *owned, const Signature *signature) {
  GArray *bugs = g_array_new(FALSE, FALSE, sizeof(gint64));
  g_autoptr(GHashTable) listed = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (unsigned i = 0; i < owned->len; i++) {
    Signature *other = owned->pdata[i];
    if (signature_equal(signature, other) && g_hash_table_add(listed, &other->bug))
      g_array_append_val(bugs, other->bug);
  }
  for (unsigned i = 0; i < owned->len; i++) {
    Signature *other = owned->pdata[i];
    if (!signature_matches(signature, other) || other != signature_smallest(owned, other->bug))
      continue;
    if (g_hash_table_add(listed, &other->bug))
      g_array_append_val(bugs, other->bug);
  }
  return bugs;
}
