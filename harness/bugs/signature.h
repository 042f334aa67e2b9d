// A signature is what a reduced failure looks like, as a small graph. All of this is pure.
//
// Say that ptxas gets `out[t] = min(min(-a[t], b[t]), c[t])` wrong. What ptxas saw is:
//
//   ld.global.u32 %r1, [%rd1];  ...
//   neg.s32 %r4, %r1;
//   min.s32 %r5, %r4, %r2;
//   min.s32 %r6, %r5, %r3;
//   st.global.u32 [%rd4], %r6;
//
// Loads, stores, moves and addresses are in every kernel, so they go. So does what ptxas treats
// alike, such as signedness, and min against max. Three nodes are left, each with those that feed
// it:
//
//   v2 ptx{0=minmax.32<1 1=minmax.32<2 2=neg.32} ptxas: wrong-value
//
// A second failure, `max(max(-a, b), c) ^ d`, has the same three nodes and an xor after them. Its
// signature contains the first, so the two match, and are taken to be one bug.
#pragma once

#include "generators/lang/kernel.h"
#include "ptx/module.h"

// Raise it with any change to what a kernel's signature is. Stored ones are then made again.
#define SIGNATURE_VERSION 2
#define SIGNATURE_MAX_NODES 64 // Any more are left out.

typedef enum {
  SIGNATURE_OF_MESSAGE, // A compiler's message names the cause, and there is no graph.
  SIGNATURE_OF_SOURCE,
  SIGNATURE_OF_PTX,
  SIGNATURE_KIND_COUNT
} SignatureKind;

typedef struct {
  SignatureKind kind;
  char *head; // The stage and how it failed: "ptxas: wrong-value". Only equal heads match.
  unsigned count;
  const char *labels[SIGNATURE_MAX_NODES]; // Interned.
  guint64 sources[SIGNATURE_MAX_NODES];    // Bit k is set if node k feeds this one.
  gint64 bug;                              // The one that owns it, or 0.
} Signature;

Signature *signature_of_message(const char *head);
// One node for each kind of operation or statement. It has no widths, since a front end's passes
// treat them all alike.
Signature *signature_of_source(const char *head, const Kernel *kernel);
// NULL if the PTX says too little: it has no instruction, or only ordinary ones that do not meet.
Signature *signature_of_ptx(const char *head, const PtxModule *module);
void signature_free(Signature *signature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Signature, signature_free)

// Equal signatures have equal texts. A remark, or NULL, says why a second bug has the same one.
char *signature_text(const Signature *signature, const char *remark);
// NULL for a text of another version. The remark is dropped.
Signature *signature_parse(const char *text);

bool signature_equal(const Signature *a, const Signature *b);
// Whether the nodes of `part` all appear in `whole`, connected in the same way. Several may fall on
// one node, as the copies of an unrolled loop's body do on the body.
bool signature_contains(const Signature *whole, const Signature *part);
// Whether two failures are taken to be one bug: see "Groups" in docs/triage.md.
bool signature_matches(const Signature *a, const Signature *b);
// For failures that other evidence joins. True for two of PTX that share nothing of note, or in
// which an unusual instruction has a constant operand in just one.
bool signature_rules_out(const Signature *a, const Signature *b);

// How like a known bug's signature that of a failure is. A failure that needs only a part of what
// the known bug needs is not like it at all.
typedef enum {
  LIKENESS_NONE,
  LIKENESS_REMOTE,   // They have something of note in common.
  LIKENESS_BURIED,   // It holds the known one, among much else.
  LIKENESS_CORE,     // It has the known one's core, or all of it but for constant operands.
  LIKENESS_CONTAINS, // It holds the known one, and not much else.
  LIKENESS_EQUAL,
} SignatureLikeness;

SignatureLikeness signature_likeness(const Signature *found, const Signature *known);

// The gint64 ids of the bugs that a failure may belong to, likeliest first, given all bugs'
// signatures: those that own an equal one, and then those whose smallest matches.
GArray *signature_find_bugs(const GPtrArray *owned, const Signature *signature);
// The smallest that the bug owns, or NULL. A larger one may have the shapes of two bugs, and so
// lead a failure of the one to the other.
const Signature *signature_smallest(const GPtrArray *owned, gint64 bug);
