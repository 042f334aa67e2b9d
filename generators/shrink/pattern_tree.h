// The inside of a pattern, and the flow of values, for the files of patterns alone.
#pragma once

#include "generators/shrink/pattern.h"

#define PATTERN_MAX_OPS 2048

struct Pattern {
  bool constant, cut;
  bool of_intrinsic;         // Its label is an intrinsic's.
  Style style;               // Unless STYLE_PLAIN: it stands for this style of its parent.
  unsigned unroll;           // Unless 0: it stands for this unroll count of its parent.
  const char *label;         // Interned.
  bool ops[PATTERN_MAX_OPS]; // By Op.index.
  unsigned count;
  Pattern *kids[OP_MAX_OPERANDS];
  // Unless 0, it is a pattern of objects, and has nothing else: what a kernel must have, and the
  // one of those that breaking takes away.
  Features needed, removed;
};

// pattern_object.c. The last two take any pattern.
#define OBJECT_PATTERN_OPENING "(object "
Pattern *object_pattern_parse(const char *text);
char *object_pattern_text(const Pattern *pattern);
void object_pattern_suggest(const Kernel *kernel, GPtrArray *patterns);
bool object_pattern_occurs(const Pattern *pattern, const Kernel *kernel);
unsigned object_pattern_break(const Pattern *pattern, Kernel *kernel);

// Whether it is a * with only a style or an unroll count, and so matches statements and leaves too.
bool pattern_is_of_any_node(const Pattern *pattern);

// The operand of a NODE_INTRINSIC at which a pattern may be broken, or NULL if it is no such one.
Node **pattern_intrinsic_operand(const Node *node, unsigned operand);

// Where each variable's values come from.
typedef struct {
  const Kernel *kernel;
  GPtrArray *nodes;
  GPtrArray *sources; // By variable: a GPtrArray of the expressions assigned or passed to it.
} Flow;

Flow *flow_new(const Kernel *kernel);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)
// Adds the operations, constants and other leaves whose value `node` may pass on unchanged.
void flow_origins(const Flow *flow, const Node *node, GPtrArray *origins);
// Whether an origin is a constant, or a few operations on constants, which a compiler folds.
bool flow_is_constant(const Flow *flow, const Node *origin);
