// The shapes of loops of which an assembler makes copies.
#include "ptx/values.h"

enum { MOST_STATEMENTS = 1000 };

// From a loop's label to its first branch.
typedef struct {
  const PtxStatement *branch; // The first.
  const PtxStatement *back;   // The last that goes to the label.
  unsigned instructions;
  bool may_unroll;
} LoopTop;

// False unless the statement is at the top of a loop.
static bool find_top(const PtxValues *values, const PtxStatement *statement, LoopTop *top) {
  void **body = values->function->body->pdata;
  unsigned label = values->stretch[statement->index];
  PtxStatements jumps = ptx_graph_jumps(values->graph, body[label]);
  if (!jumps.count)
    return false;
  *top = (LoopTop){.back = jumps.items[jumps.count - 1], .may_unroll = true};
  unsigned last = MIN(top->back->index, label + MOST_STATEMENTS);
  for (unsigned i = label; i <= last && values->stretch[i] == label; i++) {
    const PtxStatement *each = body[i];
    if (each->kind == PTX_DIRECTIVE && strstr(each->text, "nounroll"))
      top->may_unroll = false;
    if (each->kind != PTX_INSTRUCTION)
      continue;
    top->instructions++;
    if (ptx_is_one_of(&each->instruction, "bra brx ret exit")) {
      top->branch = each;
      return i >= statement->index;
    }
  }
  return false;
}

bool ptx_in_loop_test(const PtxValues *values, const PtxStatement *statement) {
  LoopTop top;
  if (!find_top(values, statement, &top) || top.back->instruction.guard)
    return false;
  const PtxInstruction *test = &top.branch->instruction;
  if (!test->guard || !test->count || !test->operands[0].label)
    return false;
  return test->operands[0].label->index > top.back->index;
}

bool ptx_in_short_loop(const PtxValues *values, const PtxStatement *statement, unsigned most) {
  LoopTop top;
  if (!find_top(values, statement, &top))
    return false;
  return top.branch == top.back && top.may_unroll && top.instructions <= most;
}
