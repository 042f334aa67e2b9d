// Patterns: the chains of operations that known bugs need. A pattern is written like
//
//   (min.32 (min.32 !(neg.32)))     (sub_sat.32 !#)     (* !(mul24.32))
//
// A node has a label, or * for any, and then says what some of its operands must be, in any order;
// # is whatever folds to a constant. Matching looks through variables, calls and changes of
// signedness. `!` marks the one operand at which the pattern is broken, by passing the value
// through an operation with a zero that the compiler cannot see. That changes no result.
//
// In (add.64 !~carry), the operation must have that style, and breaking takes the style away.
// (* !~carry) is a general pattern: it takes the style from every node, statements too. (* !@3) is
// a loop that is unrolled three times, and breaking makes that the next power of two.
//
// The outermost label may be an intrinsic's, with one operand: (atomic-add !#). For an address,
// that is its index.
//
// (object !union array) occurs in a kernel that has all those features (lang/feature.h), anywhere.
// Breaking takes the marked one from the whole kernel: here, its unions become structs.
#pragma once

#include "generators/lang/kernel.h"

typedef struct Pattern Pattern;

Pattern *pattern_parse(const char *text); // NULL if the text is not a pattern.
char *pattern_text(const Pattern *pattern);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

// The patterns that a reduced kernel suggests: its chains, longest first, broken at each operand.
// Also its styles, and unroll counts that are no power of two.
GPtrArray *pattern_suggest(const Kernel *kernel);
// Only the broken operand and its user, with their constants.
Pattern *pattern_core(const Pattern *pattern);
// Where two cores share only the user or only the broken operand: that, with * for the other.
// If they share a style, its general pattern. Otherwise NULL.
Pattern *pattern_widen(const Pattern *a, const Pattern *b);
// False if the broken operand is a *.
bool pattern_names_operand(const Pattern *pattern);
// False if the user of the broken operand is a *, and for a pattern of objects. A style or an
// unroll count is no operand.
bool pattern_names_user(const Pattern *pattern);
// Whether it takes a style from every node.
bool pattern_bans_style(const Pattern *pattern);
// The styles that copy a loop's body, and those on what a collective is given. Where two reduced
// kernels need the same one, their operations hardly matter.
Styles pattern_telling_styles(const Kernel *kernel);
// The label of the broken operand if that is an intrinsic with any operands, or else NULL.
const char *pattern_culprit(const Pattern *pattern);
// Words for the kernel's operations, for each pair in which one feeds another ("a<b"), and for its
// kinds of statement and the features of its objects.
GPtrArray *pattern_flow(const Kernel *kernel);
// The operation at the end of the kernel's longest chain, or NULL if it has no operations.
const Node *pattern_root(const Kernel *kernel);
// An operation's kin and width: "minmax.32", "to_16.32". Kin differ only in signedness, direction
// or rounding, or in being inline PTX. A stored pattern's labels are its version: a label whose
// meaning changes needs a new spelling, so that the patterns that have it are made again.
const char *pattern_label(const Op *op);

bool pattern_occurs(const Pattern *const *patterns, unsigned count, const Kernel *kernel);
// Breaks every occurrence, and returns how many there were. Storage keeps its numbers, and
// statements their addresses, so the kernel's Answer stays right.
unsigned pattern_break(const Pattern *const *patterns, unsigned count, Kernel *kernel);
// The control for that: the same rewrite at `count` operands that no occurrence involves.
void pattern_break_elsewhere(const Pattern *const *patterns, unsigned count, Kernel *kernel,
                             unsigned rewrites);
