// What the files that make and compare signatures share.
#pragma once

#include "harness/bugs/signature.h"

#define SIGNATURE_BIT(node) ((guint64)1 << (node))

static inline bool signature_feeds(const Signature *signature, unsigned source, unsigned user) {
  return signature->sources[user] & SIGNATURE_BIT(source);
}

Signature *signature_new(SignatureKind kind, const char *head);
// The new node's number, or -1 if there is no room.
int signature_add_node(Signature *signature, const char *label);
// Does nothing if either is -1.
void signature_add_edge(Signature *signature, int source, int user);
// Joins the nodes that cannot be told apart, and puts the rest in an order that depends on the
// graph alone.
void signature_normalise(Signature *signature);

// How much a node of PTX says about a bug.
typedef enum {
  RARITY_ORDINARY, // Any kernel has it.
  RARITY_SOME,
  RARITY_UNUSUAL,
  RARITY_REUSED_BITS, // A float's bits are read as an integer, or the other way round.
  RARITY_DECISIVE,    // Its value goes wrong whichever instruction reads it.
} Rarity;

Rarity signature_rarity(const char *label);
