// Collectives and barriers. They are never guarded, and the code that holds them is never copied,
// so the threads that meet in the tree meet at one instruction.
#include "generators/lower/writer.h"

#define NAMED_BARRIER 3

static const char *const names[COLLECTIVE_COUNT] = {[COLLECTIVE_SHUFFLE] = "idx",
                                                    [COLLECTIVE_UP] = "up",
                                                    [COLLECTIVE_DOWN] = "down",
                                                    [COLLECTIVE_BUTTERFLY] = "bfly",
                                                    [COLLECTIVE_BALLOT] = "ballot.b32",
                                                    [COLLECTIVE_ALL] = "all.pred",
                                                    [COLLECTIVE_ANY] = "any.pred",
                                                    [COLLECTIVE_MATCH_ANY] = "any",
                                                    [COLLECTIVE_MATCH_ALL] = "all",
                                                    [COLLECTIVE_ADD] = "add",
                                                    [COLLECTIVE_MIN] = "min",
                                                    [COLLECTIVE_MAX] = "max",
                                                    [COLLECTIVE_AND] = "and",
                                                    [COLLECTIVE_OR] = "or",
                                                    [COLLECTIVE_XOR] = "xor",
                                                    [COLLECTIVE_BLOCK_COUNT] = "popc.u32",
                                                    [COLLECTIVE_BLOCK_ALL] = "and.pred",
                                                    [COLLECTIVE_BLOCK_ANY] = "or.pred"};

// Each thread keeps its own word where the instruction's predicate says that there is no source.
static Term shuffle_word(Writer *w, const Node *node, Term word, Term lane, Term mask) {
  unsigned segments = (unsigned)(WARP_SIZE - (WARP_SIZE >> node->halvings)) << 8;
  unsigned bounds = node->collective == COLLECTIVE_UP ? segments : segments | (WARP_SIZE - 1);
  Term packed = lower_immediate(TYPE_U32, bounds);
  if (lower_styled(w, node, STYLE_REGISTER))
    packed = lower_in_register(w, packed);
  const Term terms[] = {word, lane, packed, mask};
  if (lower_styled(w, node, STYLE_PAIRED))
    return lower_compute(w, word.type, terms,
                         "shfl.sync.%s.b32 #r1|#p1, #1, #2, #3, #4; selp.b32 #0, #r1, #1, #p1;",
                         names[node->collective]);
  return lower_compute(w, word.type, terms, "shfl.sync.%s.b32 #0, #1, #2, #3, #4;",
                       names[node->collective]);
}

static Term shuffle(Writer *w, const Node *node, Term value, Term mask) {
  Term lane = lower_value(w, node->kids[2]);
  if (type_bits(value.type) == 32)
    return shuffle_word(w, node, value, lane, mask);
  Term halves[] = {lower_temporary(w, TYPE_U32), lower_temporary(w, TYPE_U32)};
  lower_emit(w, "mov.b64 {%s, %s}, %s", halves[0].text, halves[1].text, value.text);
  for (int i = 0; i < 2; i++)
    halves[i] = shuffle_word(w, node, halves[i], lane, mask);
  return lower_compute(w, node->type, halves, "mov.b64 #0, {#1, #2};");
}

// The terms are the vote and the mask.
static Term vote(Writer *w, const Node *node, const Term *terms) {
  if (node->collective != COLLECTIVE_BALLOT && lower_styled(w, node, STYLE_BALLOT)) {
    if (node->collective == COLLECTIVE_ALL)
      return lower_compute(w, TYPE_BOOL, terms,
                           "vote.sync.ballot.b32 #r1, #1, #2; setp.eq.u32 #0, #r1, #2;");
    return lower_compute(w, TYPE_BOOL, terms,
                         "vote.sync.ballot.b32 #r1, #1, #2; setp.ne.u32 #0, #r1, 0;");
  }
  if (!lower_styled(w, node, STYLE_NEGATED))
    return lower_compute(w, node->type, terms, "vote.sync.%s #0, #1, #2;", names[node->collective]);
  if (node->collective == COLLECTIVE_BALLOT)
    return lower_compute(w, TYPE_U32, terms,
                         "vote.sync.ballot.b32 #r1, !#1, #2; xor.b32 #0, #r1, #2;");
  Collective dual = node->collective == COLLECTIVE_ALL ? COLLECTIVE_ANY : COLLECTIVE_ALL;
  return lower_compute(w, TYPE_BOOL, terms, "vote.sync.%s #p1, !#1, #2; not.pred #0, #p1;",
                       names[dual]);
}

static const char *barrier_name(Writer *w, const Node *node) {
  return lower_styled(w, node, STYLE_UNALIGNED) ? "barrier" : "bar";
}

static Term block_vote(Writer *w, const Node *node) {
  Term value = lower_value(w, node->kids[0]);
  const char *barrier = barrier_name(w, node);
  if (lower_styled(w, node, STYLE_NEGATED))
    return lower_compute(w, node->type, &value, "not.pred #p1, #1; %s.red.%s #0, 0, !#p1;", barrier,
                         names[node->collective]);
  return lower_compute(w, node->type, &value, "%s.red.%s #0, 0, #1;", barrier,
                       names[node->collective]);
}

Term lower_collective(Writer *w, const Node *node) {
  if (!collective_has_mask(node->collective))
    return block_vote(w, node);
  Term mask = lower_value(w, node->kids[0]);
  Term value = lower_in_register(w, lower_value(w, node->kids[1]));
  const Term terms[] = {value, mask};
  const char *name = names[node->collective];
  if (collective_shuffles(node->collective))
    return shuffle(w, node, value, mask);
  if (node->collective <= COLLECTIVE_ANY)
    return vote(w, node, terms);
  if (node->collective == COLLECTIVE_MATCH_ALL && lower_styled(w, node, STYLE_PAIRED))
    return lower_compute(w, TYPE_U32, terms,
                         "match.all.sync.b32 #r1|#p1, #1, #2; selp.b32 #0, #2, 0, #p1;");
  if (node->collective <= COLLECTIVE_MATCH_ALL)
    return lower_compute(w, TYPE_U32, terms, "match.%s.sync.%s #0, #1, #2;", name,
                         lower_register_type(value.type));
  const char *type = node->collective >= COLLECTIVE_AND ? "b32" : lower_type(value.type);
  return lower_compute(w, node->type, terms, "redux.sync.%s.%s #0, #1, #2;", name, type);
}

void lower_barrier(Writer *w, const Node *node) {
  if (node->count) {
    Term mask = lower_value(w, node->kids[0]);
    lower_emit(w, "bar.warp.sync %s", mask.text);
    return;
  }
  const unsigned *block = w->kernel->block;
  unsigned threads = block[0] * block[1] * block[2];
  const char *name = barrier_name(w, node);
  if (threads % WARP_SIZE == 0 && lower_styled(w, node, STYLE_NAMED))
    lower_emit(w, "%s.sync %d, %u", name, NAMED_BARRIER, threads);
  else
    lower_emit(w, "%s.sync 0", name);
}
