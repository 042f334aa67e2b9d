// The PTX parser, printer, def-use graph, traits and probes.
#include "generators/families/family.h"
#include "harness/test/generated.h"
#include "ptx/graph.h"
#include "ptx/inspect.h"
#include "ptx/rewrite.h"
#include "tests/unit/children.h"
#include <elf.h>

static Toolchains *set;

static char *read_file(const char *path) {
  char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  return text;
}

static PtxModule *parse(const char *text) {
  g_autoptr(GError) error = NULL;
  PtxModule *module = ptx_parse(text, &error);
  g_assert_no_error(error);
  return module;
}

static char *kernel_with(const char *body) {
  return g_strconcat(".entry k() { .reg .b32 x, y, %r<4>; .reg .b64 at; .reg .pred p, q;\n", body,
                     "\n}", NULL);
}

static const PtxStatement *find(const PtxFunction *function, const char *opcode) {
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_INSTRUCTION && g_str_equal(statement->instruction.opcode, opcode))
      return statement;
  }
  g_assert_not_reached();
}

// Parsing

static void test_model(void) {
  g_autofree char *text = read_file("tests/ptx/forms.ptx");
  g_autoptr(PtxModule) module = parse(text);
  g_assert_cmpuint(module->functions->len, ==, 2);
  const PtxFunction *kernel = module->functions->pdata[1];

  const PtxOperand *unpack = find(kernel, "mov.b32")->instruction.operands;
  g_assert_cmpint(unpack[0].kind, ==, PTX_VECTOR);
  g_assert_cmpstr(unpack[0].items[0].variable->type, ==, "b16"); // The inner x.
  g_assert_cmpstr(unpack[1].variable->name, ==, "%r0");
  const PtxOperand *shuffle = find(kernel, "shfl.sync.up.b32")->instruction.operands;
  g_assert_cmpint(shuffle[0].kind, ==, PTX_PAIR);
  g_assert_cmpstr(shuffle[1].variable->type, ==, "b32"); // The outer x.
  g_assert_cmpint(shuffle[4].value, ==, -1);
  g_assert_cmpint(find(kernel, "add.u16")->instruction.operands[2].value, ==, 3);
  g_assert_cmpint(find(kernel, "st.global.v2.b32")->instruction.operands[0].items[0].value, ==, -8);

  const PtxStatement *branch = find(kernel, "bra");
  g_assert_cmpstr(branch->instruction.guard->text, ==, "q");
  g_assert_cmpuint(branch->instruction.operands[0].label->line, ==, branch->line);
  const PtxStatement *location = kernel->body->pdata[find(kernel, "ld.param.u64")->index - 1];
  g_assert_cmpint(location->kind, ==, PTX_LOCATION);
  g_assert_cmpuint(location->location.line, ==, 7);

  g_autoptr(GPtrArray) strings = ptx_strings(module);
  g_assert_cmpuint(strings->len, ==, 1);
  g_assert_cmpstr(strings->pdata[0], ==, "%d\n");
  g_assert_true(ptx_has_function(module, "vprintf"));
  g_assert_false(ptx_has_function(module, "not_a_kernel"));
}

static void test_params(void) {
  g_autofree char *text = read_file("tests/ptx/forms.ptx");
  g_auto(GStrv) entries = ptx_entries(text);
  g_assert_cmpstrv(entries, ((const char *[]){"forms", NULL}));
  g_autofree char *block = ptx_required_block(text, "forms");
  g_assert_cmpstr(block, ==, "32, 2, 1");
  static const PtxParam expected[] = {{"u64", 8, 8, false, true},
                                      {"b8", 24, 16, true, false},
                                      {"u16", 2, 2, false, false},
                                      {"f32", 4, 4, false, false}};
  g_autoptr(GArray) params = ptx_params(text, "forms");
  g_assert_cmpuint(params->len, ==, G_N_ELEMENTS(expected));
  for (unsigned i = 0; i < params->len; i++) {
    const PtxParam *param = &g_array_index(params, PtxParam, i);
    g_assert_cmpstr(param->type, ==, expected[i].type);
    g_assert_cmpuint(param->size, ==, expected[i].size);
    g_assert_cmpuint(param->align, ==, expected[i].align);
    g_assert_cmpint(param->array, ==, expected[i].array);
    g_assert_cmpint(param->pointer, ==, expected[i].pointer);
  }
}

static void test_unknown_is_kept(void) {
  g_autoptr(PtxModule) module =
      parse("\xEF\xBB\xBF.novel 1,\r\n 2\r\n.entry k() .tuning 3 {\r\n.hint {a; b};\r\n"
            "@p frob.4x::y [t, {a,b}], c ? d : e; // gone\r\n}");
  g_autofree char *printed = ptx_print(module, NULL, NULL);
  g_assert_cmpstr(printed, ==,
                  ".novel 1,\n2\n.entry k()\n.tuning 3\n{\n  .hint {a; b};\n"
                  "  @p frob.4x::y [t, {a, b}], c ? d : e;\n}\n");
}

static void check_refused(const char *text, const char *message) {
  g_autoptr(GError) error = NULL;
  g_assert_null(ptx_parse(text, &error));
  g_assert_cmpstr(error->message, ==, message);
}

static void test_errors(void) {
  check_refused("\nint main() {}",
                "line 2: expected a directive, such as .version or .entry, but found 'int'");
  check_refused(".entry k() {\nneg.s32 x, y\nret;\n}",
                "line 3: expected ',' or ';', but found 'ret'");
  check_refused(".entry k() {\nld.u32 x, [y;\n}", "line 2: expected ']', but found ';'");
  check_refused(".entry k() {\nadd.u32 x, , y;\n}", "line 2: expected an operand, but found ','");
  check_refused(".entry k()\n{\nret;\n", "line 4: the '{' of line 2 is not closed");
  check_refused(".entry k() {\n.entry j() {}",
                "line 2: a function starts inside another, which lacks a '}'");
  check_refused(".version 8.0\n/* ", "line 2: a comment or a string starts here and does not end");
  check_refused(".target;", "line 1: expected a value, but found ';'");
  check_refused(".global .b32", "line 1: expected a variable's name, but the text ends");
}

static void test_limits(void) {
  g_autofree char *braces = g_strnfill(100000, '{');
  g_autofree char *scopes = g_strconcat(".entry k() ", braces, NULL);
  check_refused(scopes, "line 1: scopes are nested more than 100 deep");
  g_autofree char *brackets = g_strconcat(".global .b8 x[] = ", braces, NULL);
  check_refused(brackets, "line 1: brackets are nested more than 100 deep");
  g_autofree char *large = g_strnfill(PTX_MAX_BYTES + 1, ' ');
  check_refused(large, "line 1: the text is longer than 128 MiB");
  // Only the registers that are used cost anything.
  g_autofree char *probed =
      ptx_probe(".entry k() { .reg .b32 r<4000000000>; neg.s32 r7, r7; }", PTX_START_ZEROED);
  g_assert_cmpuint(strlen(probed), <, 100);
}

// The def-use graph

// `expected` has the names of the instructions that give popc its operand.
static void check_writers(const char *body, const char *expected) {
  g_autofree char *text = kernel_with(body);
  g_autoptr(PtxModule) module = parse(text);
  g_autoptr(PtxGraph) graph = ptx_graph_new(module->functions->pdata[0]);
  const PtxStatement *reader = find(module->functions->pdata[0], "popc");
  g_autoptr(GPtrArray) writers =
      ptx_graph_writers(graph, reader, reader->instruction.operands[1].variable);
  g_autoptr(GString) names = g_string_new(NULL);
  for (unsigned i = 0; i < writers->len; i++)
    g_string_append_printf(names, "%s;", ((PtxStatement *)writers->pdata[i])->instruction.name);
  g_assert_cmpstr(names->str, ==, expected);
}

static void test_graph(void) {
  check_writers("abs x, y; neg x, y; popc y, x; not x, y;", "neg;");
  check_writers("abs x, y; @p neg x, y; popc y, x;", "abs;neg;");
  check_writers("abs x, y; L: popc y, x; neg x, y; @p bra L; not x, y;", "abs;neg;");
  check_writers("not x, y; @p bra A; abs x, y; bra B; A: neg x, y; B: popc y, x;", "abs;neg;");
  check_writers("abs x, y; @p bra A; neg x, y; ret; A: popc y, x;", "abs;");
  check_writers("abs x, y; brx.idx y, T; A: neg x, y; B: popc y, x;", "abs;neg;");
  check_writers("abs x, y; { .reg .b32 x; neg x, y; } popc y, x;", "abs;");
  check_writers("abs %r1, y; ld.v2 {y, %r1}, [at]; st [at], %r1; bar.sync %r1; popc y, %r1;",
                "ld;");
  check_writers("popc y, x;", "");

  g_assert_true(ptx_reads_unwritten(".entry k() { .reg .b64 any; st.u8 [any], 1; }"));
  g_assert_true(ptx_reads_unwritten(".entry k() { .reg .pred p; @p ret; }"));
  g_assert_false(ptx_reads_unwritten(".func f(.reg .b32 a) { .reg .b32 b; add b, a, %tid.x; }"));
}

// Traits

static void test_traits(void) {
  static const struct {
    const char *body;
    unsigned traits;
  } samples[] = {
      {"add.s32 x, y, y; // shfl.sync\n /* tex.1d */", 0},
      {"movmatrix.sync.aligned.m8n8.trans.b16 x, y;", PTX_WARP},
      {"ldmatrix.sync.aligned.m8n8.x1.b16 {x}, [at];", PTX_WARP},
      {"stmatrix.sync.aligned.m8n8.x1.b16 [at], {x};", PTX_WARP},
      {"wgmma.fence.sync.aligned;", PTX_WARP | PTX_APPROXIMATE},
      {"ex2.approx.ftz.f32 x, y;", PTX_APPROXIMATE},
      {"mul.ftz.f32 x, y, y;", PTX_FLOAT_MULTIPLY | PTX_FUSABLE},
      {"mul.rn.bf16x2 x, y, y; mul.lo.s32 x, y, y;", PTX_FLOAT_MULTIPLY},
      {"atom.add.u32 x, [at], 1;", 0},
      {"atom.add.u32 x, [at], 1; st.u32 [at], x;", PTX_ORDERED_ATOMIC},
      {"red.add.f32 [at], x;", PTX_ORDERED_ATOMIC},
      {"mov.u32 x, %clock;", PTX_UNSTEADY},
      {"{ .reg .b32 %clock_ticks; mov.u32 x, %clock_ticks; }", 0},
      {"mov.u32 x, %laneid;", PTX_WARP},
      {"st.u32 [at], x; bar.sync 0; ld.u32 x, [at];", 0},
      {"bar.sync 1;", PTX_WARP},
      {"st.u32 [at], x; ld.u32 x, [at];", PTX_READS_BACK},
      {"ld.shared::cta.u32 x, [at];", PTX_SHARED_MEMORY | PTX_PRIVATE_MEMORY},
      {".local .b8 depot[4];", PTX_PRIVATE_MEMORY},
      {"div.s32 x, x, y;", PTX_DIVIDES},
      {"rem.s32 x, x, 3; div.rn.f32 x, x, y;", 0},
      {"ld.param.u64 at, [q]; add.s64 at, at, 15; and.b64 at, at, -16;", PTX_ADDRESS_BITS},
      {"ld.param.b64 at, [q]; cvt.u32.u64 x, at; neg.s32 y, x; shl.b32 y, y, 28;",
       PTX_ADDRESS_BITS},
      {"ld.param.u64 at, [q]; add.s64 at, at, 4; ld.u32 x, [at]; and.b32 x, x, 3;", 0},
      {"ld.param.u32 x, [q]; and.b32 x, x, 3;", 0},
      {"] does not parse", PTX_ALL_TRAITS},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
    g_autofree char *text = kernel_with(samples[i].body);
    g_test_message("%s", samples[i].body);
    g_assert_cmphex(ptx_traits(text), ==, samples[i].traits);
  }
  g_assert_cmphex(ptx_traits(".entry _ZN3cub11EmptyKernelIvEEvv() {}"), ==, PTX_FITTED_GRID);
  g_assert_cmphex(ptx_traits(".entry _Z4cubePf() {}"), ==, 0);
}

// Rewrites

static void check_probe(PtxProbe probe, const char *text, const char *part, bool has_it) {
  g_autofree char *probed = ptx_probe(text, probe);
  if ((strstr(probed, part) != NULL) != has_it)
    g_test_fail_printf("'%s' is %s in:\n%s", part, has_it ? "missing" : "wrong", probed);
}

static void test_probes(void) {
  g_autofree char *forms = read_file("tests/ptx/forms.ptx");
  check_probe(PTX_START_ZEROED, forms, "mov.b32 %ar0, 0;", true);
  check_probe(PTX_START_DIRTY, forms, "mov.b16 half1, 0x4135;", true);
  check_probe(PTX_START_DIRTY, forms, "mov.f32 f, 11.25;", true);
  check_probe(PTX_START_DIRTY, forms, "setp.eq.u32 q, 1, 1;", true);
  check_probe(PTX_START_DIRTY, forms, "wd_n, 128; mov.u64 wd_at, tile;", true);
  check_probe(PTX_START_DIRTY, forms, "wd_n, 8; mov.u64 wd_at, depot;", true);
  check_probe(PTX_START_DIRTY, forms, "%dynamic_smem_size; mov.u64 wd_at, dynamic;", true);
  check_probe(PTX_START_DIRTY, forms, "wd_at, unused;", false);

  check_probe(PTX_ABS_GUARDED, forms, "wd_bad, %r3, 0x80000000; @p mov.pred wd_bad, 0;", true);

  check_probe(PTX_MIRRORED, forms, "%nctaid.y; sub.u32 %r1, wd_n, %r1; sub.u32 %r1, %r1, 1;", true);
  check_probe(PTX_MIRRORED, forms, "%ntid", false); // It has a shuffle.
  g_autofree char *plain = kernel_with("mov.u32 x, %tid.x;");
  g_autofree char *mixed = kernel_with("mov.u32 x, %tid.x; cvt.u64.u32 at, %tid.x;");
  check_probe(PTX_MIRRORED, plain, "%ntid.x", true);
  check_probe(PTX_MIRRORED, mixed, "%ntid.x", false);
}

static void test_variables(void) {
  g_autofree char *text = read_file("tests/ptx/forms.ptx");
  g_autofree char *without = ptx_without_variables(text, (const char *[]){"unused", NULL});
  g_autoptr(PtxModule) module = parse(without);
  g_autoptr(GPtrArray) shared = ptx_variables(module, PTX_SHARED);
  g_assert_cmpuint(shared->len, ==, 2);
  g_assert_cmpstr(((PtxVariable *)shared->pdata[0])->name, ==, "tile");
  g_assert_true(((PtxVariable *)shared->pdata[1])->external);
  g_autofree char *same = ptx_without_variables(text, (const char *[]){"absent", NULL});
  g_assert_cmpstr(same, ==, text);
  g_assert_true(ptx_mentions("] .entry", ".entry"));
  g_assert_false(ptx_mentions("// .entry\n.func f();", ".entry"));
  g_autofree char *target = ptx_target(text), *none = ptx_target("// .target sm_90");
  g_assert_cmpstr(target, ==, "sm_90");
  g_assert_cmpstr(none, ==, "");
}

static void test_version(void) {
  const char *text = "// .version 9.9\r\n\t.version\t8.8 // new\r\nanything";
  g_autofree char *lowered = ptx_lower_version(text, 84), *kept = ptx_lower_version(text, 90);
  g_assert_cmpstr(lowered, ==, "// .version 9.9\r\n\t.version\t8.4 // new\r\nanything");
  g_assert_cmpstr(kept, ==, text);
}

// With real compilers

static char *machine_code(const BuildStep *assembler, const char *ptx) {
  g_autoptr(GBytes) bytes = g_bytes_new(ptx, strlen(ptx));
  const CompileOptions options = {.arch = "sm_90a", .timeout = 120};
  g_autoptr(Compiled) compiled = compile_ptx(assembler, bytes, &options, NULL);
  g_assert_nonnull(compiled);
  if (compiled->status != COMPILE_OK)
    g_error("%s", compiled->log);
  // The rest of a cubin may hold the PTX itself, and its line numbers.
  const char *file = g_bytes_get_data(compiled->image.code, NULL);
  const Elf64_Ehdr *header = (const void *)file;
  const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  size_t code_size = 0;
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    const char *name = file + sections[header->e_shstrndx].sh_offset + section->sh_name;
    bool is_code = g_str_has_prefix(name, ".text.");
    if (is_code || g_str_has_prefix(name, ".nv.constant") || g_str_equal(name, ".nv.global.init"))
      g_checksum_update(sum, (const guchar *)file + section->sh_offset, (gssize)section->sh_size);
    code_size += is_code * section->sh_size;
  }
  g_assert_cmpuint(code_size, >, 0);
  return g_strdup(g_checksum_get_string(sum));
}

// At -O0 ptxas removes no difference between two spellings.
static void check_assembles_alike(const char *ptx, bool with_probes) {
  const BuildStep ptxas = {toolchains_default(set, TOOLCHAIN_PTXAS), (char *[]){"-O0", NULL}};
  if (!ptxas.tool) {
    g_test_skip("needs ptxas");
    return;
  }
  g_autoptr(PtxModule) module = parse(ptx);
  g_autofree char *printed = ptx_print(module, NULL, NULL);
  g_autofree char *before = machine_code(&ptxas, ptx), *after = machine_code(&ptxas, printed);
  g_assert_cmpstr(before, ==, after);
  for (int probe = PTX_START_DIRTY; with_probes && probe < PTX_PROBE_COUNT; probe++) {
    g_autofree char *probed = ptx_probe(ptx, (PtxProbe)probe);
    if (probe <= PTX_MIRRORED) // The guards may find nothing to guard.
      g_assert_cmpstr(probed, !=, printed);
    g_free(machine_code(&ptxas, probed));
  }
}

static void test_file(const void *path) {
  g_autofree char *text = read_file(path);
  check_assembles_alike(text, true);
}

static GPtrArray *kernels_for(const Build *build) {
  const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  GPtrArray *kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
  for (uint64_t seed = 1; kernels->len < 8; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    if (generated_can_compile("sm_90", build, generated->kernel))
      g_ptr_array_add(kernels, kernel_copy(generated->kernel));
  }
  return kernels;
}

static void test_compiler(const void *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) builds = build_parse(set, text, &error);
  if (!builds) {
    g_test_skip(error->message);
    return;
  }
  for (unsigned i = 0; i < builds->len; i++) {
    const Build *build = builds->pdata[i];
    g_autoptr(GPtrArray) kernels = kernels_for(build);
    g_autofree char *source =
        print_unit((const Kernel **)kernels->pdata, kernels->len, build_dialect(build));
    const CompileOptions options = {.arch = "sm_90", .timeout = 120};
    g_autoptr(Compiled) compiled = compile_front(build, source, &options, NULL);
    g_assert_cmpint(compiled->status, ==, COMPILE_OK);
    g_autofree char *ptx = ptx_text(compiled->ptx);
    g_auto(GStrv) entries = ptx_entries(ptx);
    g_assert_cmpuint(g_strv_length(entries), ==, kernels->len);
    check_assembles_alike(ptx, i + 1 == builds->len);
  }
}

int main(int argc, char **argv) {
  serve_if_child(argc, argv);
  g_test_init(&argc, &argv, NULL);
  g_autoptr(Toolchains) found = set = toolchains_discover();
  g_test_add_func("/ptx/model", test_model);
  g_test_add_func("/ptx/params", test_params);
  g_test_add_func("/ptx/unknown-is-kept", test_unknown_is_kept);
  g_test_add_func("/ptx/errors", test_errors);
  g_test_add_func("/ptx/limits", test_limits);
  g_test_add_func("/ptx/graph", test_graph);
  g_test_add_func("/ptx/traits", test_traits);
  g_test_add_func("/ptx/probes", test_probes);
  g_test_add_func("/ptx/variables", test_variables);
  g_test_add_func("/ptx/version", test_version);
  g_test_add_data_func("/ptx/printed/forms", "tests/ptx/forms.ptx", test_file);
  g_test_add_data_func("/ptx/printed/triton", "tests/check/triton-least.ptx", test_file);
  g_test_add_data_func("/ptx/printed/nvrtc", "nvrtc -lineinfo | ptxas", test_compiler);
  g_test_add_data_func("/ptx/printed/clang", "clang@all -O2 -gline-tables-only", test_compiler);
  int status = g_test_run();
  compile_stop_workers();
  return status;
}
