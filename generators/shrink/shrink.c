// The greedy search: of all single edits, test those with the smallest results first.
//
// Say `out[0] = min(-a, b) + c;  out[1] = a * b;` gets out[0] wrong. Then:
//
//   keep only the wrong store     out[0] = min(-a, b) + c     still fails, so it is the new best
//   put an input for the sum      out[0] = in0[t]             passes, so the edit is marked
//   store the min instead         out[0] = min(-a, b)         still fails
//   put an input for -a           out[0] = min(in0[t], b)     passes: the bug needs the negation
//
// An input that stands for an expression holds the values that the expression had, so the rest of
// the kernel sees no change. Only edits that lower edit_cost are tried, so the search ends. After
// the tree, the number of threads is lowered in the same way, and then the values.
//
// Candidates are tested in rounds, and rounds are what takes the time. So where several of one
// round still fail, their edits are next tried all at once.
#include "generators/lang/text.h"
#include "generators/shrink/coarse.h"
#include "generators/shrink/edit.h"

// Ranking every edit costs the square of the tree's size. So past this many nodes the statements
// come first, and then the expressions, a few at a time.
enum { LARGE_TREE = 700, EXPRESSIONS_AT_ONCE = 48 };

typedef struct {
  const Shrinker *shrinker;
  Generated *best;
  Witness witness;
  GHashTable *seen; // Checksums of the candidates so far.
  bool stopped;
} Search;

static int cheaper(const void *a, const void *b) {
  const Move *x = a, *y = b;
  return (x->cost > y->cost) - (x->cost < y->cost);
}

static void mark(const EditBase *base, const Move *move) {
  ((Node *)base->nodes->pdata[move->index])->marks |= (uint64_t)1 << move->edit;
}

// Adds the moves at one node that lower the cost, and have not been tried.
static void add_moves(const EditBase *base, EditPass pass, unsigned index, GArray *moves) {
  const Node *node = base->nodes->pdata[index];
  for (unsigned edit = 0; edit < edit_count(); edit++) {
    if (edit_pass(edit) != pass || (node->marks >> edit & 1))
      continue;
    Move move = {edit, index, base->cost - edit_saving(base, edit, index)};
    if (move.cost < base->cost)
      g_array_append_val(moves, move);
    else if (base->nodes->len > LARGE_TREE && node_is_expression(node))
      mark(base, &move);
  }
}

static GArray *list_moves(const EditBase *base, EditPass pass) {
  GArray *moves = g_array_new(FALSE, FALSE, sizeof(Move));
  for (unsigned index = 0; index < base->nodes->len; index++)
    if (base->nodes->len <= LARGE_TREE || !node_is_expression(base->nodes->pdata[index]))
      add_moves(base, pass, index, moves);
  g_array_sort(moves, cheaper);
  return moves;
}

// The moves at the next few expressions of a large tree, from the node at *next on.
static GArray *list_more_moves(const EditBase *base, EditPass pass, unsigned *next) {
  GArray *moves = g_array_new(FALSE, FALSE, sizeof(Move));
  for (unsigned taken = 0; *next < base->nodes->len && taken < EXPRESSIONS_AT_ONCE; ++*next) {
    unsigned before = moves->len;
    if (node_is_expression(base->nodes->pdata[*next]))
      add_moves(base, pass, *next, moves);
    taken += moves->len > before;
  }
  g_array_sort(moves, cheaper);
  return moves;
}

static char *checksum(const Kernel *kernel) {
  g_autofree char *text = text_write(kernel);
  return g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
}

// Takes the kernel, which is NULL if its edit did not apply.
static Generated *make_candidate(Search *s, Kernel *edited) {
  g_autoptr(Kernel) kernel = edited;
  if (!kernel || !g_hash_table_add(s->seen, checksum(kernel)))
    return NULL;
  if (s->shrinker->admit && !s->shrinker->admit(kernel, s->shrinker->data))
    return NULL;
  return generated_new(g_steal_pointer(&kernel));
}

static void copy_marks(Node *to, const Node *from) {
  to->marks = from->marks;
  for (unsigned i = 0; i < to->count; i++)
    copy_marks(to->kids[i], from->kids[i]);
}

// Makes use of the rest of a round, whose moves these are. Takes `first`, the result of the first
// that still failed, and returns that or a smaller one.
static Generated *use_whole_round(Search *s, const EditBase *base, const GArray *moves,
                                  Generated *first) {
  g_autoptr(GArray) good = g_array_new(FALSE, FALSE, sizeof(Move));
  for (unsigned i = 0; i < moves->len; i++) {
    const Move *move = &g_array_index(moves, Move, i);
    if (!(*s->shrinker->failing >> i & 1))
      continue;
    g_array_append_val(good, *move);
    ((Node *)base->nodes->pdata[move->index])->marks &= ~((uint64_t)1 << move->edit);
  }
  const Move *best = (const Move *)good->data;
  g_autoptr(Kernel) marked = edit_apply(base, best->edit, best->index);
  copy_marks(first->kernel->program, marked->program);

  g_autoptr(Kernel) kernel = edit_apply_all(base, best, good->len);
  if (!kernel || edit_cost(kernel) >= edit_cost(first->kernel))
    return first;
  g_autoptr(Generated) all = make_candidate(s, g_steal_pointer(&kernel));
  if (!all)
    return first;
  Witness witness = {0};
  int found = s->shrinker->test(&all, 1, &witness, s->shrinker->data);
  s->stopped = found == SHRINK_STOP;
  if (found < 0)
    return first;
  generated_free(first);
  s->witness = witness;
  return g_steal_pointer(&all);
}

// Tests the moves in order, and returns the first result that still fails.
static Generated *try_moves(Search *s, const EditBase *base, const GArray *moves) {
  unsigned most_ops = s->shrinker->batch_ops ? s->shrinker->batch_ops : G_MAXUINT;
  for (unsigned next = 0; next < moves->len && !s->stopped;) {
    g_autoptr(GPtrArray) batch = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
    g_autoptr(GArray) tried = g_array_new(FALSE, FALSE, sizeof(Move));
    for (unsigned ops = 0;
         next < moves->len && ops < most_ops && batch->len < s->shrinker->batch;) {
      const Move *move = &g_array_index(moves, Move, next++);
      Generated *candidate = make_candidate(s, edit_apply(base, move->edit, move->index));
      // Later candidates inherit the mark, and matter only if this one passes.
      mark(base, move);
      if (candidate) {
        ops += kernel_ops(candidate->kernel);
        g_ptr_array_add(batch, candidate);
        g_array_append_val(tried, *move);
      }
    }
    if (!batch->len)
      continue;
    int found =
        s->shrinker->test((Generated **)batch->pdata, batch->len, &s->witness, s->shrinker->data);
    s->stopped = found == SHRINK_STOP;
    if (found < 0)
      continue;
    for (unsigned i = (unsigned)found + 1; i < batch->len; i++) { // These may fail too.
      g_autofree char *sum = checksum(((Generated *)batch->pdata[i])->kernel);
      g_hash_table_remove(s->seen, sum);
    }
    Generated *first = g_ptr_array_steal_index(batch, (unsigned)found);
    if (!s->shrinker->failing || tried->len == 1)
      return first;
    return use_whole_round(s, base, tried, first);
  }
  return NULL;
}

// The first edit keeps one output alone: try that on the one that was wrong, before any other.
static GArray *slice_move(const EditBase *base) {
  GArray *moves = g_array_new(FALSE, FALSE, sizeof(Move));
  Move move = {0};
  if (node_count(base->kernel->program, NODE_STORE) > 1 &&
      g_ptr_array_find(base->nodes, base->witness.store, &move.index))
    g_array_append_val(moves, move);
  return moves;
}

static bool improve(Search *s, EditPass pass) {
  g_autoptr(Answer) traced = interp_run(s->best->kernel, true);
  g_autoptr(GPtrArray) nodes = node_list(s->best->kernel->program);
  const EditBase base = {s->best->kernel, traced, s->witness, nodes, edit_cost(s->best->kernel)};
  g_autoptr(GArray) slice = slice_move(&base);
  Generated *better = try_moves(s, &base, slice);
  if (!better) {
    g_autoptr(GArray) moves = list_moves(&base, pass);
    better = try_moves(s, &base, moves);
  }
  unsigned next = 0;
  while (nodes->len > LARGE_TREE && next < nodes->len && !better && !s->stopped) {
    g_autoptr(GArray) moves = list_more_moves(&base, pass, &next);
    better = try_moves(s, &base, moves);
  }
  if (better) {
    generated_free(s->best);
    s->best = better;
  }
  return better != NULL;
}

static void clear_marks(Node *node) {
  node->marks = 0;
  for (unsigned i = 0; i < node->count; i++)
    clear_marks(node->kids[i]);
}

// The marks keep an edit that did not work from being tried after every success. It gets another
// chance once all others are exhausted.
static void run_pass(Search *s, EditPass pass) {
  for (bool progress = true; progress && !s->stopped;) {
    progress = false;
    clear_marks(s->best->kernel->program);
    while (!s->stopped && improve(s, pass))
      progress = pass == EDIT_PASS_TREE;
  }
}

// Most failures need no style, and without any the other edits are fewer.
static void try_plain(Search *s) {
  if (!node_count_styles(s->best->kernel->program))
    return;
  Kernel *kernel = kernel_copy(s->best->kernel);
  node_clear_styles(kernel->program);
  g_autoptr(Generated) plain = generated_new(kernel);
  int found = s->shrinker->test(&plain, 1, &s->witness, s->shrinker->data);
  s->stopped = found == SHRINK_STOP;
  if (found < 0)
    return;
  generated_free(s->best);
  s->best = g_steal_pointer(&plain);
}

Generated *shrink(const Generated *start, Witness witness, const Shrinker *shrinker) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Search s = {shrinker, generated_new(kernel_copy(start->kernel)), witness, seen, false};
  g_autoptr(GPtrArray) from = node_list(start->kernel->program);
  g_autoptr(GPtrArray) to = node_list(s.best->kernel->program);
  unsigned index;
  s.witness.store = NULL;
  if (g_ptr_array_find(from, witness.store, &index))
    s.witness.store = to->pdata[index];
  try_plain(&s);
  if (!s.stopped && kernel_is_large(s.best->kernel))
    s.stopped = !coarse_shrink(&s.best, &s.witness, shrinker);
  for (EditPass pass = 0; pass < EDIT_PASS_COUNT; pass++)
    run_pass(&s, pass);
  clear_marks(s.best->kernel->program);
  return s.best;
}
