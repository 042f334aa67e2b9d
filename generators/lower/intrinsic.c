// Intrinsics, from the PTX of their rows.
#include "generators/lang/intrinsic.h"
#include "generators/lower/writer.h"
#include <inttypes.h>

typedef struct {
  GString *out;
  const Term *terms; // By their numbers in the spelling.
} Instruction;

bool lower_intrinsic_takes_guard(const Node *node) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  const char *ptx = intrinsic->row.ptx;
  return !intrinsic_meets(intrinsic) && !strchr("{@", ptx[0]) &&
         strchr(ptx, ';') == strrchr(ptx, ';');
}

// One register, in the space and of the size that the slot wants.
static Term address_in(Writer *w, const Slot *slot, const Node *element) {
  unsigned size = type_bytes(w->kernel->storage[element->ref].type);
  Term index = lower_value(w, element->kids[0]);
  Address address = lower_address(w, element, index, element->offset, size);
  Term at = address.base;
  if (address.offset)
    at = lower_compute(w, at.type, &at, "add.s%u #0, #1, %" PRId64 ";", type_bits(at.type),
                       address.offset);
  bool is_generic = !*address.space;
  if (slot->kind == SLOT_GENERIC && at.type == TYPE_U32)
    at = lower_compute(w, TYPE_U64, &at, "cvt.u64.u32 #0, #1;");
  if (slot->kind == SLOT_GENERIC && !is_generic)
    return lower_compute(w, TYPE_U64, &at, "cvta%s.u64 #0, #1;", address.space);
  if (slot->kind == SLOT_GLOBAL && is_generic)
    return lower_compute(w, TYPE_U64, &at, "cvta.to.global.u64 #0, #1;");
  if (slot->kind == SLOT_SHARED && is_generic)
    at = lower_compute(w, TYPE_U64, &at, "cvta.to.shared.u64 #0, #1;");
  if (slot->kind == SLOT_SHARED && at.type == TYPE_U64)
    return lower_compute(w, TYPE_U32, &at, "cvt.u32.u64 #0, #1;");
  return at;
}

static Term operand_term(Writer *w, const Slot *slot, const Node *operand) {
  if (slot->kind == SLOT_IMMEDIATE || slot->kind == SLOT_CHOICE)
    return lower_immediate(TYPE_U32, operand->value);
  if (slot->kind == SLOT_VALUE)
    return lower_in_register(w, lower_value(w, operand));
  return address_in(w, slot, operand);
}

static void put_term(unsigned number, void *data) {
  const Instruction *instruction = data;
  g_string_append(instruction->out, instruction->terms[number].text);
}

void lower_intrinsic(Writer *w, const Node *node) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  unsigned updates = intrinsic->row.updates, results = intrinsic->result_count;
  Node *const *assignments = node->kids + intrinsic->operand_count;
  g_autofree Term *terms = g_new(Term, node->count + 1);
  for (unsigned i = updates; i < intrinsic->operand_count; i++)
    terms[results + i - updates] = operand_term(w, &intrinsic->operands[i], node->kids[i]);
  for (unsigned i = 0; i < results; i++)
    if (i < updates)
      terms[i] = lower_variable(w, assignments[i]->ref, intrinsic->results[i].type);
    else
      terms[i] = lower_temporary(w, intrinsic->results[i].type);
  g_autoptr(GString) text = g_string_new(w->guard);
  g_autofree char *ptx = intrinsic_choose(node, intrinsic->row.ptx);
  intrinsic_expand(text, ptx, put_term, &(Instruction){text, terms});
  lower_line(w, "  %s", text->str);
  for (unsigned i = updates; i < results; i++)
    lower_move(w, lower_variable(w, assignments[i]->ref, terms[i].type), terms[i]);
}
