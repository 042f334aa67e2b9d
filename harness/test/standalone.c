// Fixes the data of a case, and describes a generated kernel's launch as a case's.
#include "harness/test/standalone.h"
#include "generators/lang/object.h"
#include "harness/test/case.h"
#include "harness/test/generated_launch.h"
#include "harness/test/kinds.h"

enum { LONGEST_PATTERN = 512 };

// The files of a report or a case, and those that their commands make. No header may have these
// names.
static const char OWN_FILES[] =
    "(?i)\\A(report\\.md|repro(\\.cu|\\.o|\\.ptx|\\.ll)?|reduced\\.ll|kernel\\.(cu|ptx|cubin)|"
    "stand_in\\.h|"
    "(bad|good)\\.(ptx|sass)|(data|expect)\\d+\\.(hex|npy)|case\\.yaml)\\z";

// `bytes` holds all the elements, or is NULL.
static Fill shortest_list(const CaseData *data, GBytes *bytes) {
  if (!bytes)
    return (Fill){FILL_NONE};
  const char *all = g_bytes_get_data(bytes, NULL);
  size_t element = element_info(data->type)->size;
  size_t size = data->count * element;
  for (size_t period = element; period < MIN(size, LONGEST_PATTERN * element); period += element)
    if (memcmp(all, all + period, size - period) == 0)
      return (Fill){FILL_LIST, .values = g_bytes_new(all, period)};
  return (Fill){FILL_LIST, .values = g_bytes_ref(bytes)};
}

static Case *case_new(const unsigned *grid, const unsigned *block, size_t most_args,
                      size_t most_data) {
  Case *c = g_new0(Case, 1);
  memcpy(c->grid, grid, sizeof c->grid);
  memcpy(c->block, block, sizeof c->block);
  c->args = g_new0(CaseArg, most_args);
  c->data = g_new0(CaseData, most_data);
  c->outputs = g_new0(const CaseData *, most_data);
  return c;
}

// Takes the name of `like`.
static void add_data(Case *c, CaseData like, GBytes *start, GBytes *expected) {
  CaseData *data = &c->data[c->data_count++];
  *data = like;
  data->fill = shortest_list(data, start);
  data->expect = shortest_list(data, expected);
  if (data->output)
    c->outputs[c->output_count++] = data;
}

Case *standalone_launch_of_case(const Test *test) {
  const Case *from = test->c;
  Case *c = case_new(from->grid, from->block, from->arg_count, from->data_count);
  c->kernel = g_strdup(from->kernel);
  c->same_as = g_strdup(from->same_as);
  c->shared_bytes = from->shared_bytes;
  for (; c->arg_count < from->arg_count; c->arg_count++) {
    c->args[c->arg_count] = from->args[c->arg_count];
    c->args[c->arg_count].name = g_strdup(from->args[c->arg_count].name);
  }
  g_autoptr(CaseLaunch) run = case_launch_new(from, test->round);
  const LaunchBuffer *buffer = run->launch.buffers;
  for (size_t i = 0; i < from->data_count; i++) {
    CaseData data = from->data[i];
    data.name = g_strdup(data.name);
    const char *first = NULL;
    if (data.place == CASE_VALUE)
      first = (const char *)run->launch.params[data.arg].data + data.at;
    else
      first = buffer++->data;
    g_autoptr(GBytes) start = NULL;
    if (first)
      start = g_bytes_new(first, data.count * element_info(data.type)->size);
    GBytes *expected = NULL;
    if (data.output && from->has_expect)
      expected = run->expected->pdata[c->output_count];
    add_data(c, data, start, expected);
  }
  return c;
}

static void add_storage(Case *c, const Generated *generated, unsigned ref) {
  static const ElementType elements[TYPE_COUNT] = {
      [TYPE_BOOL] = ELEMENT_U8, [TYPE_I8] = ELEMENT_I8,   [TYPE_U8] = ELEMENT_U8,
      [TYPE_I16] = ELEMENT_I16, [TYPE_U16] = ELEMENT_U16, [TYPE_I32] = ELEMENT_I32,
      [TYPE_U32] = ELEMENT_U32, [TYPE_I64] = ELEMENT_I64, [TYPE_U64] = ELEMENT_U64,
      [TYPE_F32] = ELEMENT_F32, [TYPE_F64] = ELEMENT_F64};
  const Storage *storage = &generated->kernel->storage[ref];
  CaseData data = {print_storage_name(generated->kernel, ref),
                   .place = CASE_BUFFER,
                   .arg = c->arg_count,
                   .type = elements[storage->type],
                   .count = (size_t)storage->count * storage->width,
                   .output = storage->kind == STORAGE_OUTPUT};
  size_t size = sizeof(void *);
  if (storage->kind == STORAGE_PARAM) {
    data.place = CASE_VALUE;
    size = element_info(data.type)->size;
  }
  c->args[c->arg_count++] = (CaseArg){g_strdup(data.name), .size = size, .align = size};
  g_autoptr(GBytes) start = NULL, expected = NULL;
  if (storage->data)
    start = launch_pack(storage->type, storage->data, data.count);
  if (data.output)
    expected = launch_pack(storage->type, generated->answer->outputs[ref], data.count);
  add_data(c, data, start, expected);
}

// As a struct of bytes, since a case has no bit-fields or unions.
static void add_object(Case *c, const ObjectArgument *object) {
  const CaseData data = {g_strconcat(object->name, ".bytes", NULL), .place = CASE_VALUE,
                         .arg = c->arg_count, .type = ELEMENT_U8, .count = object->extent.size};
  c->args[c->arg_count++] =
      (CaseArg){g_strdup(object->name), .size = object->extent.size, .align = object->extent.align};
  g_autoptr(GBytes) start = g_bytes_new(object->bytes, object->extent.size);
  add_data(c, data, start, NULL);
}

static void describe_generated(Standalone *standalone) {
  const Test *test = standalone->test;
  const Kernel *kernel = test->generated->kernel;
  g_autoptr(GPtrArray) objects = object_arguments(kernel);
  size_t most = kernel->storage_count + objects->len;
  Case *c = case_new(kernel->grid, kernel->block, most, most);
  c->kernel = print_kernel_name(test->index, test->batch->len);
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    if (storage_is_argument(&kernel->storage[ref]))
      add_storage(c, test->generated, ref);
  for (unsigned i = 0; i < objects->len; i++)
    add_object(c, objects->pdata[i]);
  standalone->launch = c;
  if (node_count(kernel->program, NODE_PRINT))
    standalone->printed = test->generated->answer->printed;
  standalone->headers = headers_new();
}

Standalone *standalone_new(const Test *test, const Toolchains *set, GError **error) {
  g_autoptr(Standalone) standalone = g_new0(Standalone, 1);
  standalone->test = test;
  if (test->generated) {
    describe_generated(standalone);
    return g_steal_pointer(&standalone);
  }
  standalone->headers = headers_gather(test, set, OWN_FILES, error);
  if (!standalone->headers)
    return NULL;
  if (test->c)
    standalone->launch = standalone_launch_of_case(test);
  standalone->guard_start = true;
  return g_steal_pointer(&standalone);
}

void standalone_free(Standalone *standalone) {
  if (!standalone)
    return;
  headers_free(standalone->headers);
  g_free(standalone->ptx);
  g_free(standalone->calling);
  g_free(standalone->called);
  g_clear_pointer(&standalone->launch, case_free);
  g_free(standalone);
}

void standalone_expect(Standalone *standalone, const GPtrArray *outputs) {
  const Case *c = standalone->launch;
  for (size_t i = 0; i < c->output_count; i++) {
    CaseData *data = (CaseData *)c->outputs[i];
    fill_clear(&data->expect);
    data->expect = shortest_list(data, outputs->pdata[i]);
  }
}

char *standalone_source(const Standalone *standalone, Dialect dialect) {
  if (standalone->ptx)
    return g_strdup(standalone->ptx);
  if (standalone->calling && dialect == DIALECT_NVIDIA)
    return g_strdup(standalone->calling);
  if (standalone->test->generated)
    return generated_source(standalone->test, dialect);
  return g_strdup(standalone->headers->source);
}

char *standalone_device_source(const Standalone *standalone, Dialect dialect) {
  const Case *c = standalone->test->c;
  if (!c)
    return standalone_source(standalone, dialect);
  return case_mark(standalone->headers->source, c->kernel, c->same_as);
}

void standalone_add_flags(const Standalone *standalone, ToolchainKind kind, GPtrArray *words) {
  Test flat = *standalone->test;
  flat.flags = (GStrv)words_get(standalone->headers->flags);
  test_add_flags(&flat, kind, words);
}
