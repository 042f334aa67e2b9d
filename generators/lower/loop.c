// The shapes of loops. A trip is the body and then the step of any counter.
//
//   plain        top: if (!test) goto end; trip; goto top
//   rotated      if (!test) goto end; top: trip; if (test) goto top
//   test-last    goto check; top: trip; check: if (test) goto top
//   peeled       one test and trip, and then the plain loop
//   doubled      the plain loop, with two tests and trips in a round
//   two-entries  the same, but half the threads start at the second, so that it has no one header
#include "generators/lang/intrinsic.h"
#include "generators/lower/writer.h"

#define MOST_COPIED_NODES 150

typedef struct {
  const Node *node;
  Label top, end;
} Loop;

static bool tests_last(const Node *loop) { return loop->kind == NODE_WHILE && loop->tests_last; }

static bool must_stay_single(const Node *node) {
  return node_is_meeting(node) || node->kind == NODE_CALL || node_is_loop(node);
}

// How many nodes it has, or more than can be copied if any of them must not be.
static unsigned size_of_copy(const Node *node) {
  unsigned size = 1;
  for (unsigned i = 0; i < node->count && size <= MOST_COPIED_NODES; i++)
    size += must_stay_single(node->kids[i]) ? MOST_COPIED_NODES : size_of_copy(node->kids[i]);
  return size;
}

static Term counter_of(Writer *w, const Node *loop) {
  return lower_variable(w, loop->ref, loop->kids[0]->type);
}

// Jumps if whether the loop goes on is `sense`.
static void test(Writer *w, const Node *loop, bool sense, Label *label) {
  if (loop->kind == NODE_WHILE) {
    lower_branch(w, loop->kids[0], sense, label);
    return;
  }
  const Term terms[] = {counter_of(w, loop), lower_value(w, loop->kids[1])};
  bool negated = lower_styled(w, loop, STYLE_NEGATED);
  Term below = lower_compute(w, TYPE_BOOL, terms, "setp.%s.%s #0, #1, #2;", negated ? "ge" : "lt",
                             lower_type(terms[0].type));
  lower_jump_if(w, below, sense != negated, label);
}

static void trip(Writer *w, Loop *loop) {
  const Node *node = loop->node;
  Label next = lower_label(w);
  const Exits exits = {node, &loop->end, &next, w->exits};
  w->exits = &exits;
  lower_statement(w, node->kids[node->count - 1]);
  w->exits = exits.outer;
  lower_place_if_used(w, &next);
  if (node->kind != NODE_FOR)
    return;
  Term counter = counter_of(w, node), step = lower_value(w, node->kids[2]);
  lower_emit(w, "add.%s %s, %s, %s", lower_type(counter.type), counter.text, counter.text,
             step.text);
}

static void tested_trip(Writer *w, Loop *loop) {
  if (!tests_last(loop->node))
    test(w, loop->node, false, &loop->end);
  trip(w, loop);
  if (tests_last(loop->node))
    test(w, loop->node, false, &loop->end);
}

static void place_top(Writer *w, const Loop *loop) {
  lower_place(w, &loop->top);
  if (loop->node->unroll == 1)
    lower_line(w, "  .pragma \"nounroll\";");
}

static void doubled(Writer *w, Loop *loop, bool has_two_entries) {
  Label second = lower_label(w);
  if (has_two_entries) {
    const char *source = lower_styled(w, loop->node, STYLE_UNIFORM) ? "ctaid" : "tid";
    Term odd =
        lower_compute(w, TYPE_BOOL, NULL,
                      "mov.u32 #r1, %%%s.x; and.b32 #r2, #r1, 1; setp.ne.u32 #0, #r2, 0;", source);
    lower_jump_if(w, odd, true, &second);
  }
  place_top(w, loop);
  tested_trip(w, loop);
  lower_place_if_used(w, &second);
  tested_trip(w, loop);
  lower_jump(w, &loop->top);
}

// False if it has no style that copies its body.
static bool with_copies(Writer *w, Loop *loop) {
  const Node *node = loop->node;
  if (size_of_copy(node) > MOST_COPIED_NODES)
    return false;
  bool has_two_entries = lower_styled(w, node, STYLE_TWO_ENTRIES);
  if (has_two_entries || lower_styled(w, node, STYLE_DOUBLED)) {
    doubled(w, loop, has_two_entries);
    return true;
  }
  if (!lower_styled(w, node, STYLE_PEELED))
    return false;
  tested_trip(w, loop);
  place_top(w, loop);
  tested_trip(w, loop);
  lower_jump(w, &loop->top);
  return true;
}

static void without_copies(Writer *w, Loop *loop) {
  const Node *node = loop->node;
  Label check = lower_label(w);
  if (!tests_last(node)) {
    bool can_copy_test = !node_count(node->kids[node->kind == NODE_FOR], NODE_CALL);
    if (can_copy_test && lower_styled(w, node, STYLE_ROTATED)) {
      test(w, node, false, &loop->end);
    } else if (lower_styled(w, node, STYLE_TEST_LAST)) {
      lower_jump(w, &check);
    } else {
      place_top(w, loop);
      tested_trip(w, loop);
      lower_jump(w, &loop->top);
      return;
    }
  }
  place_top(w, loop);
  trip(w, loop);
  lower_place_if_used(w, &check);
  test(w, node, true, &loop->top);
}

void lower_loop(Writer *w, const Node *node) {
  Loop loop = {node, lower_label(w), {0}};
  loop.end = lower_label(w);
  if (node->kind == NODE_FOR)
    lower_assign(w, node->ref, node->kids[0]);
  if (!with_copies(w, &loop))
    without_copies(w, &loop);
  lower_place_if_used(w, &loop.end);
}
