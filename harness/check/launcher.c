// Writes a case out as a program.
#include "harness/check/launcher.h"
#include "generators/lang/embed.h"
#include "harness/base/demangle.h"
#include "harness/base/text.h"

EMBED(launcher_main, "harness/check/launcher_main.cuh");

enum { MOST_LISTED = 512, PER_LINE = 8 };

// How an element is shown. Half-precision floats are shown as their bits.
static const struct {
  const char *type, *format;
} shown[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_BOOL] = {"unsigned char", "%d"},
    [ELEMENT_I8] = {"signed char", "%d"},
    [ELEMENT_U8] = {"unsigned char", "%d"},
    [ELEMENT_I16] = {"short", "%d"},
    [ELEMENT_U16] = {"unsigned short", "%d"},
    [ELEMENT_I32] = {"int", "%d"},
    [ELEMENT_U32] = {"unsigned", "%u"},
    [ELEMENT_I64] = {"long long", "%lld"},
    [ELEMENT_U64] = {"unsigned long long", "%#llx"},
    [ELEMENT_F16] = {"unsigned short", "%#x"},
    [ELEMENT_BF16] = {"unsigned short", "%#x"},
    [ELEMENT_F32] = {"float", "%.9g"},
    [ELEMENT_F64] = {"double", "%.17g"},
};

// An expression for a vector of these elements.
static char *spell(ElementType type, const guint8 *bytes, size_t count, GHashTable *files) {
  size_t size = element_info(type)->size, period = 1;
  while (period < count && period <= MOST_LISTED &&
         memcmp(bytes, bytes + period * size, (count - period) * size) != 0)
    period++;
  bool real = element_is_float(type);
  const char *name = !real ? shown[type].type
                           : shown[size == 2   ? ELEMENT_U16
                                   : size == 4 ? ELEMENT_U32
                                               : ELEMENT_U64]
                                 .type;
  if (period > MOST_LISTED) {
    char *file = g_strdup_printf("data%u.hex", g_hash_table_size(files));
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
      g_string_append_printf(lines, "%" G_GINT64_MODIFIER "x\n", element_load(type, bytes, i));
    g_hash_table_insert(files, file, g_string_free(lines, FALSE));
    return g_strdup_printf("repro_read<%s>(%zu, \"%s\")", name, count, file);
  }
  GString *text = g_string_new(NULL);
  g_string_printf(text, "repro_fill<%s>(%zu, {", name, count);
  for (size_t i = 0; i < period; i++) {
    guint64 bits = element_load(type, bytes, i);
    g_string_append(text, i == 0 ? "" : i % PER_LINE ? ", " : ",\n      ");
    if (real || type == ELEMENT_U64)
      g_string_append_printf(text, "0x%" G_GINT64_MODIFIER "x", bits);
    else if (type == ELEMENT_I64 && bits == (guint64)G_MININT64)
      g_string_append(text, "-0x7fffffffffffffff - 1");
    else
      g_string_append_printf(text, "%" G_GINT64_FORMAT, (gint64)element_widen(type, bits));
  }
  return g_string_free(g_string_append(text, "})"), FALSE);
}

static void add_datum(GString *out, const CaseData *data, size_t index, const void *bytes,
                      bool cubin, GHashTable *files) {
  size_t size = data->count * element_info(data->type)->size;
  g_autofree void *poison = bytes ? NULL : memset(g_malloc(size), TEST_POISON, size);
  g_autofree char *values = spell(data->type, bytes ? bytes : poison, data->count, files);
  g_autofree char *name = text_replace(data->name, "[^\\w.]", "_");
  g_string_append_printf(out, "  auto data%zu = %s; // %s\n", index, values, name);
  if (data->place == CASE_VALUE)
    g_string_append_printf(out, "  memcpy(arg%zu + %zu, data%zu.data(), %zu);\n", data->arg,
                           data->at, index, size);
  else if (data->place == CASE_BUFFER)
    g_string_append_printf(
        out,
        "  auto *buffer%zu = repro_upload(data%zu), *pointer%zu = buffer%zu + %" G_GINT64_FORMAT
        ";\n"
        "  memcpy(arg%zu + %zu, &pointer%zu, 8);\n",
        index, index, index, index, data->offset, data->arg, data->at, index);
  else if (cubin)
    g_string_append_printf(out,
                           "  CUdeviceptr symbol%zu;\n  REPRO_TRY(cuModuleGetGlobal(&symbol%zu, "
                           "nullptr, module, \"%s\"));\n"
                           "  REPRO_TRY(cuMemcpyHtoD(symbol%zu, data%zu.data(), %zu));\n",
                           index, index, name, index, index, size);
  else
    g_string_append_printf(out, "  REPRO_TRY(cudaMemcpyToSymbol(::%s, data%zu.data(), %zu));\n",
                           name, index, size);
}

static void add_data(GString *out, const Test *test, bool cubin, GHashTable *files) {
  const Case *c = test->c;
  g_autoptr(CaseLaunch) run = case_launch_new(c, test->round);
  for (size_t i = 0; i < c->arg_count; i++)
    g_string_append_printf(out, "  alignas(16) char arg%zu[%zu] = {};\n", i, c->args[i].size);
  const LaunchBuffer *buffer = run->launch.buffers;
  for (size_t i = 0; i < c->data_count; i++) {
    const CaseData *data = &c->data[i];
    add_datum(out, data, i,
              data->place == CASE_VALUE
                  ? (const char *)run->launch.params[data->arg].data + data->at
                  : buffer++->data,
              cubin, files);
  }
  g_string_append(out, "  void *args[] = {");
  for (size_t i = 0; i < c->arg_count; i++)
    g_string_append_printf(out, "arg%zu, ", i);
  g_string_append(out, "nullptr};\n");
}

// A kernel that is named with its parameters may be one of several overloads.
static void add_address(GString *out, const char *kernel) {
  g_autofree char *whole = ptx_demangle(kernel, true);
  g_autofree char *name = text_replace(whole, "\\Avoid |\\(anonymous namespace\\)::", "");
  g_autofree char *params = text_find(name, "(\\((?:[^()]|(?1))*\\))\\z");
  g_string_append(out, "  void *launched = (void *)");
  if (params) {
    g_string_append_printf(out, "(void (*)%s)", params);
    name[strlen(name) - strlen(params)] = '\0';
  }
  g_string_append_printf(out, "::%s;\n", name);
}

static void add_launch(GString *out, const Case *c, const char *entry, bool of_twin) {
  g_autofree char *grid = g_strdup_printf("%u, %u, %u", c->grid[0], c->grid[1], c->grid[2]);
  g_autofree char *block = g_strdup_printf("%u, %u, %u", c->block[0], c->block[1], c->block[2]);
  if (entry)
    g_string_append_printf(
        out,
        "  CUfunction launched;\n  REPRO_TRY(cuModuleGetFunction(&launched, module, \"%s\"));\n",
        entry);
  else
    add_address(out, of_twin ? c->same_as : c->kernel);
  if (c->shared_bytes)
    g_string_append_printf(
        out, "  REPRO_TRY(%s, %u));\n",
        entry ? "cuFuncSetAttribute(launched, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
              : "cudaFuncSetAttribute(launched, cudaFuncAttributeMaxDynamicSharedMemorySize",
        c->shared_bytes);
  if (entry)
    g_string_append_printf(out,
                           "  REPRO_TRY(cuLaunchKernel(launched, %s, %s, %u, 0, args, nullptr));\n",
                           grid, block, c->shared_bytes);
  else
    g_string_append_printf(
        out, "  REPRO_TRY(cudaLaunchKernel(launched, dim3(%s), dim3(%s), args, %u, 0));\n", grid,
        block, c->shared_bytes);
  g_string_append(out, "  REPRO_TRY(cudaDeviceSynchronize());\n  int wrong = 0;\n");
}

char *launcher_write(const Test *test, const Result *right, const char *entry, bool of_twin,
                     GHashTable *files) {
  const Case *c = test->c;
  GString *out = g_string_new(
      "// Prints what is wrong, and exits 1 if anything is. report.md says how to build it.\n");
  if (entry)
    g_string_append(out, "#include <cuda.h>\n");
  else if (text_has(test->source, "\\bmain\\s*\\(|#\\s*include\\s*\""))
    g_string_append_printf(out, "#define main unused_main\n%s\n#undef main\n", test->source);
  else
    g_string_append_printf(out, "%s\n", test->source);
  g_string_append_printf(out, "\n%s\nint main() {\n  REPRO_TRY(cudaFree(nullptr));\n",
                         launcher_main);
  if (entry)
    g_string_append(out,
                    "  CUmodule module;\n  REPRO_TRY(cuModuleLoad(&module, \"kernel.cubin\"));\n");
  add_data(out, test, entry != NULL, files);
  add_launch(out, c, entry, of_twin);
  for (size_t i = 0; i < c->output_count; i++) {
    const CaseData *data = c->outputs[i];
    GBytes *bytes = (of_twin ? right->twin : right->outputs)->pdata[i];
    g_autofree char *values = spell(data->type, g_bytes_get_data(bytes, NULL), data->count, files);
    g_autofree char *name = text_replace(data->name, "[^\\w.]", "_");
    g_string_append_printf(out,
                           "  wrong += repro_compare<%s>(\"%s\", \"%%s[%%zu]: expected %s, actual "
                           "%s\\n\", buffer%td,\n      %s);\n",
                           shown[data->type].type, name, shown[data->type].format,
                           shown[data->type].format, data - c->data, values);
  }
  g_string_append(out, "  printf(\"%d wrong\\n\", wrong);\n  return wrong != 0;\n}\n");
  return g_string_free(out, FALSE);
}
