// The printer's state, for the print*.c files alone.
#pragma once

#include "generators/lang/object.h"
#include "generators/lang/print.h"

// A NODE_LABEL that is being printed, and those around it.
typedef struct OpenLabel {
  unsigned ref, number;
  const struct OpenLabel *outer;
} OpenLabel;

typedef enum { UNIT_WHOLE, UNIT_CALLING, UNIT_CALLED } UnitRole;

typedef struct {
  GString *out;
  const Kernel *kernel;
  const char *prefix; // Keeps apart the arrays and functions of the kernels in one unit.
  PrintLeaf leaf;
  void *leaf_data;
  const Node **declarations; // By variable: the statement that declares it, if one can.
  int depth;
  const OpenLabel *label;
  unsigned label_count;
  Dialect dialect;
  UnitRole role;
} Printer;

#define PUT(...) g_string_append_printf(p->out, __VA_ARGS__)

// print_expression.c
void put_owned(Printer *p, char *text);
void put_storage_name(Printer *p, unsigned ref);
void put_expression(Printer *p, const Node *node);
// With parentheses, if it needs them as the first or a later operand of `outer`.
void put_operand(Printer *p, const OpRow *outer, const Node *node, bool first);
void put_list(Printer *p, const Node *node, unsigned from, const char *brackets);
void put_element(Printer *p, const Node *node);
// The parameter in whose field a function returns its record, or NULL if it returns a scalar.
const Node *put_result_field(const Node *function);

// print_statement.c: the declarations and statements of the kernel's body or of a function.
void put_body(Printer *p, const Node *block, const Node *function);
void put_indent(Printer *p);

// print_intrinsic.c
void put_intrinsic(Printer *p, const Node *node);

// print_class.c
// A name of that shape, as in "S1 *o2". The name may be empty.
void put_declarator(Printer *p, Shape shape, bool reference, const char *name);
void put_shape(Printer *p, Shape shape);
void put_make(Printer *p, const Node *make);
void put_classes(Printer *p);

// print_object.c
void put_value(Printer *p, const Node *node); // A value or a place.
void put_read(Printer *p, const Node *read);
void put_object_statement(Printer *p, const Node *node);
void put_method_declaration(Printer *p, const Node *method);
void put_routine(Printer *p, const Node *routine);
void put_device_variable(Printer *p, const Node *object);
// Those of the kernel's parameters that are objects, after `count` others, as for put_parameters.
void put_object_parameters(Printer *p, unsigned count, bool passing);

// prelude.c: the letter for an operand of this type in inline assembly.
char asm_constraint(Type type);
