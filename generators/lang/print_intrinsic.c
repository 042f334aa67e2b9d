// Prints an intrinsic, as its C++ or as inline assembly.
#include "generators/lang/intrinsic.h"
#include "generators/lang/printer.h"

typedef struct {
  Printer *printer;
  const Node *node;
} Statement;

static void put_pointer(Printer *p, const Node *element) {
  PUT("&");
  put_element(p, element);
}

// It is safe beside any operator.
static void put_numbered(unsigned number, void *data) {
  const Statement *statement = data;
  Printer *p = statement->printer;
  const Slot *slot;
  const Node *kid = intrinsic_numbered(statement->node, number, &slot);
  if (kid->kind == NODE_ASSIGN)
    PUT("v%u", kid->ref);
  else if (kid->kind == NODE_ELEMENT)
    put_pointer(p, kid);
  else
    put_operand(p, op_get("neg", TYPE_I32)->row, kid, false);
}

static void put_asm_operand(Printer *p, const Slot *slot, const Node *operand) {
  if (slot->kind == SLOT_SHARED) {
    PUT("\"r\"((unsigned)__cvta_generic_to_shared(");
    put_pointer(p, operand);
    PUT(")");
  } else if (slot->kind == SLOT_GLOBAL) {
    PUT("\"l\"(__cvta_generic_to_global(");
    put_pointer(p, operand);
    PUT(")");
  } else if (slot->kind == SLOT_GENERIC) {
    PUT("\"l\"(");
    put_pointer(p, operand);
  } else {
    PUT("\"%c\"(", slot->kind == SLOT_IMMEDIATE ? 'n' : asm_constraint(slot->type));
    put_expression(p, operand);
  }
  PUT(")");
}

static void put_asm(Printer *p, const Node *node, const Intrinsic *intrinsic) {
  const IntrinsicRow *row = &intrinsic->row;
  g_autofree char *ptx = intrinsic_choose(node, row->ptx);
  g_autofree char *text = g_strescape(ptx, NULL);
  PUT("asm volatile(\"%s\" :", text);
  for (unsigned i = 0; i < intrinsic->result_count; i++) {
    if (i > 0)
      PUT(",");
    PUT(" \"%c%c\"(v%u)", i < row->updates ? '+' : '=', asm_constraint(intrinsic->results[i].type),
        node->kids[intrinsic->operand_count + i]->ref);
  }
  PUT(" :");
  bool addresses = false;
  for (unsigned i = row->updates; i < intrinsic->operand_count; i++) {
    if (intrinsic->operands[i].kind == SLOT_CHOICE)
      break;
    if (i > row->updates)
      PUT(",");
    PUT(" ");
    put_asm_operand(p, &intrinsic->operands[i], node->kids[i]);
    addresses |= node->kids[i]->kind == NODE_ELEMENT;
  }
  if (addresses || !row->pure)
    PUT(" : \"memory\"");
  PUT(");");
}

static void declare_results(Printer *p, const Node *node, const Intrinsic *intrinsic) {
  Type declared = TYPE_VOID;
  for (unsigned i = intrinsic->operand_count; i < node->count; i++) {
    const Node *assignment = node->kids[i];
    if (p->declarations[assignment->ref] != assignment)
      continue;
    Type type = assignment->kids[0]->type;
    if (type == declared)
      PUT(", ");
    else
      PUT("%s%s ", declared ? "; " : "", type_info[type].c);
    PUT("v%u", assignment->ref);
    declared = type;
  }
  if (!declared)
    return;
  PUT(";\n");
  put_indent(p);
}

void put_intrinsic(Printer *p, const Node *node) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  const IntrinsicRow *row = &intrinsic->row;
  declare_results(p, node, intrinsic);
  const char *source = intrinsic_source(intrinsic, p->dialect);
  if (!source && row->ptx) {
    put_asm(p, node, intrinsic);
    return;
  }
  if (!source) // No build of this dialect takes the kernel, but a person may ask to see it.
    source = row->cuda ? row->cuda : row->clang;
  g_autofree char *chosen = intrinsic_choose(node, source);
  intrinsic_expand(p->out, chosen, put_numbered, &(Statement){p, node});
}
