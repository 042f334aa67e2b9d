// Prints classes, their names, and the values that are made of them. All of it is C++14.
#include "generators/lang/printer.h"

// The field whose type is a class template's T, or NULL.
static const Node *template_field(const Node *class) {
  for (unsigned i = 0; i < class->count && node_has(class, HAS_TEMPLATE); i++)
    if (shape_is_scalar(shape_of(class->kids[i])))
      return class->kids[i];
  return NULL;
}

static void put_class_name(Printer *p, const Node *class) {
  PUT("%sS%u", p->prefix, class->object.class_ref);
}

static void put_class_type(Printer *p, const Node *class) {
  put_class_name(p, class);
  if (template_field(class))
    PUT("<%s>", type_info[template_field(class)->type].c);
}

void put_declarator(Printer *p, Shape shape, bool reference, const char *name) {
  if (shape.class_ref)
    put_class_type(p, object_class(p->kernel, shape.class_ref));
  else
    PUT("%s", type_info[shape.type].c);
  if (shape.pointer || reference || *name)
    PUT(" ");
  if (shape.pointer)
    PUT("*");
  if (reference)
    PUT("&");
  PUT("%s", name);
}

void put_shape(Printer *p, Shape shape) { put_declarator(p, shape, false, ""); }

// One that is no aggregate needs it.
static bool has_constructor(const Node *class) {
  if (node_has(class, HAS_CONSTRUCTOR | HAS_COPY | HAS_VIRTUAL))
    return true;
  return class->count && node_has(class->kids[0], HAS_BASE);
}

// gcc takes a constant that does not fit a union's bit-field for a narrowing conversion.
static void put_field_value(Printer *p, const Node *field, const Node *value) {
  if (value->kind != NODE_CONST || !field->object.bits) {
    put_value(p, value);
    return;
  }
  Value kept = type_extend(value->value, field->object.bits, type_is_signed(value->type));
  put_owned(p, type_literal(value->type, kept));
}

void put_make(Printer *p, const Node *make) {
  const Node *class = object_class(p->kernel, make->object.class_ref);
  Node *const *value = make->kids;
  put_class_type(p, class);
  PUT("{");
  for (unsigned i = 0; i < object_made_fields(class); i++) {
    const Node *field = class->kids[i];
    bool braced = field->object.length && !has_constructor(class);
    if (i > 0)
      PUT(", ");
    if (braced)
      PUT("{");
    for (unsigned element = 0; element < field_elements(field); element++) {
      if (element > 0)
        PUT(", ");
      put_field_value(p, field, *value++);
    }
    if (braced)
      PUT("}");
  }
  PUT("}");
}

// alignas may not ask for less than there would be without it.
static void put_alignment(Printer *p, const Node *node) {
  if (node->object.align)
    PUT("alignas(%u) ", MAX(node->object.align, object_extent(p->kernel, shape_of(node)).align));
}

static void put_field(Printer *p, const Node *class, const Node *field) {
  g_autofree char *name = g_strdup_printf("m%u", field->ref);
  PUT("  ");
  put_alignment(p, field);
  if (field == template_field(class))
    PUT("T %s", name);
  else
    put_declarator(p, shape_of(field), false, name);
  if (field->object.length)
    PUT("[%u]", field->object.length);
  if (field->object.bits)
    PUT(" : %u", field->object.bits);
  PUT(";\n");
}

// Without the cast, a constructor of the base that takes a second base would fit as well.
static void put_other_as_base(Printer *p, const Node *base) {
  PUT("static_cast<const ");
  put_shape(p, shape_of(base));
  PUT(" &>(other)");
}

// What a constructor gives one element of a field: its next parameter, or the same of `other`.
static void put_source(Printer *p, const Node *field, unsigned element, unsigned *parameter) {
  if (parameter)
    PUT("a%u", (*parameter)++);
  else if (node_has(field, HAS_BASE))
    put_other_as_base(p, field);
  else if (field->object.length)
    PUT("other.m%u[%u]", field->ref, element);
  else
    PUT("other.m%u", field->ref);
}

// `parameter` is NULL in a copy constructor.
static void put_initialisers(Printer *p, const Node *class, unsigned *parameter) {
  const char *separator = " : ";
  for (unsigned i = 0; i < class->count; i++) {
    const Node *field = class->kids[i];
    const char *brackets = field->object.length ? "{}" : "()";
    PUT("%s", separator);
    separator = ", ";
    if (node_has(field, HAS_BASE))
      put_shape(p, shape_of(field));
    else
      PUT("m%u", field->ref);
    PUT("%c", brackets[0]);
    for (unsigned element = 0; element < field_elements(field); element++) {
      if (element > 0)
        PUT(", ");
      put_source(p, field, element, parameter);
    }
    PUT("%c", brackets[1]);
  }
  PUT(" {}\n");
}

static void put_constructor(Printer *p, const Node *class) {
  PUT("  __device__ ");
  put_class_name(p, class);
  PUT("(");
  unsigned count = 0;
  for (unsigned i = 0; i < class->count; i++) {
    Shape shape = shape_of(class->kids[i]);
    for (unsigned element = 0; element < field_elements(class->kids[i]); element++, count++) {
      g_autofree char *name = g_strdup_printf("a%u", count);
      if (count > 0)
        PUT(", ");
      if (shape_is_class(shape))
        PUT("const ");
      put_declarator(p, shape, shape_is_class(shape), name);
    }
  }
  PUT(")");
  put_initialisers(p, class, &(unsigned){0});
}

static void put_special_members(Printer *p, const Node *class) {
  if (has_constructor(class))
    put_constructor(p, class);
  if (node_has(class, HAS_COPY)) {
    PUT("  __device__ ");
    put_class_name(p, class);
    PUT("(const ");
    put_class_name(p, class);
    PUT(" &other)");
    put_initialisers(p, class, NULL);
  }
  if (node_has(class, HAS_DESTRUCTOR)) {
    PUT("  __device__ ~");
    put_class_name(p, class);
    PUT("() {}\n");
  }
}

static void put_class_key(Printer *p, const Node *class) {
  if (template_field(class))
    PUT("template <class T> ");
  PUT("%s ", node_has(class, HAS_UNION) ? "union" : "struct");
}

static bool is_method_of(const Node *node, const Node *class) {
  return node_has(node, HAS_METHOD) &&
         node->kids[ROUTINE_PARAMETERS]->object.class_ref == class->object.class_ref;
}

static void put_class(Printer *p, const Node *class) {
  put_class_key(p, class);
  put_alignment(p, class);
  put_class_name(p, class);
  unsigned i = 0;
  for (; i < class->count && node_has(class->kids[i], HAS_BASE); i++) {
    PUT("%s", i == 0 ? " : " : ", ");
    put_shape(p, shape_of(class->kids[i]));
  }
  PUT(" {\n");
  for (; i < class->count; i++)
    put_field(p, class, class->kids[i]);
  put_special_members(p, class);
  const Node *program = p->kernel->program;
  for (i = 0; i < program->count; i++)
    if (is_method_of(program->kids[i], class))
      put_method_declaration(p, program->kids[i]);
  PUT("};\n");
}

// Whether a method of another class takes or returns it.
static bool is_in_a_signature(const Node *program, const Node *class) {
  for (unsigned i = 0; i < program->count; i++) {
    const Node *method = program->kids[i];
    if (!node_has(method, HAS_METHOD) || is_method_of(method, class))
      continue;
    for (unsigned kid = ROUTINE_RESULT; kid < method->count; kid++)
      if (method->kids[kid]->object.class_ref == class->object.class_ref)
        return true;
  }
  return false;
}

void put_classes(Printer *p) {
  const Node *program = p->kernel->program;
  for (unsigned i = 0; i < program->count; i++) {
    const Node *class = program->kids[i];
    if (class->kind != NODE_CLASS || !is_in_a_signature(program, class))
      continue;
    put_class_key(p, class);
    put_class_name(p, class);
    PUT(";\n");
  }
  for (unsigned i = 0; i < program->count; i++)
    if (program->kids[i]->kind == NODE_CLASS)
      put_class(p, program->kids[i]);
}
