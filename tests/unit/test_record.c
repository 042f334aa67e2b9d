// The parts of recording and replaying that need no process.
#include "harness/record/cubin.h"
#include "harness/record/hash.h"
#include "harness/test/kinds.h"
#include "harness/test/launch.h"
#include "ptx/shrink.h"
#include <elf.h>

static const char MODULE[] = ".version 8.0\n.target sm_90, debug\n.address_size 64\n"
                             ".global .u32 used;\n.global .u32 unused;\n"
                             ".func helper() { .reg .b32 %r1; ld.global.u32 %r1, [used]; ret; }\n"
                             ".entry other() { .reg .b32 %r1; ld.global.u32 %r1, [unused]; ret; }\n"
                             ".entry k(.param .u64 p) {\n.reg .b32 %r<12>; .reg .b64 %rd1;\n"
                             ".loc 1 2 3\nld.param.u64 %rd1, [p]; ld.global.u32 %r10, [%rd1];\n"
                             "neg.s32 %r1, %r10; abs.s32 %r2, %r10; call helper;\n"
                             "st.global.u32 [%rd1], %r1; st.global.u32 [%rd1+4], %r2; ret; }\n"
                             ".file 1 \"/home/ann/k.cu\"\n";

// Stored recordings name their objects so.
static void test_hash_is_fixed(void) {
  Hash empty = hash_bytes("", 0), longer = hash_bytes(MODULE, 45);
  g_assert_cmpstr(empty.text, ==, "23544281f726a8501abdb3f7aee9bd83");
  g_assert_cmpstr(longer.text, ==, "6eaa61da305d118c5f69833273bc6d03");
}

static void test_hash_sees_every_bit_and_length(void) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  guint8 bytes[100] = {0};
  for (size_t i = 0; i < 8 * sizeof bytes + sizeof bytes; i++) {
    memset(bytes, 0, sizeof bytes);
    size_t size = sizeof bytes;
    if (i < 8 * sizeof bytes)
      bytes[i / 8] = (guint8)(1 << i % 8);
    else
      size = i - 8 * sizeof bytes;
    Hash hash = hash_bytes(bytes, size);
    g_assert_true(g_hash_table_add(seen, g_strdup(hash.text)));
  }
}

static void test_a_cut_cubin_has_no_ptx(void) {
  struct {
    Elf64_Ehdr header;
    char names[24], ptx[16];
    Elf64_Shdr sections[2];
  } cubin = {{ELFMAG, .e_shoff = 104, .e_shnum = 2},
             "\0.nv_debug_ptx_txt",
             "\0.entry k(\0)",
             {{.sh_offset = 64, .sh_size = 24}, {.sh_name = 1, .sh_offset = 88, .sh_size = 12}}};
  for (size_t size = 1; size <= sizeof cubin; size++) {
    g_autofree char *copy = g_memdup2(&cubin, size);
    g_autofree char *ptx = cubin_ptx((Slice){copy, size}, "k");
    g_assert_cmpstr(ptx, ==, size == sizeof cubin ? "\n.entry k(\n)" : NULL);
  }
  g_assert_null(cubin_ptx((Slice){(char *)&cubin, sizeof cubin}, "k2"));
}

static void test_isolating(void) {
  g_autoptr(PtxModule) module = ptx_parse(MODULE, NULL);
  g_autofree char *alone = ptx_isolate(module, "k");
  g_assert_nonnull(strstr(alone, ".u32 used;"));
  g_assert_nonnull(strstr(alone, ".func helper"));
  g_assert_false(g_regex_match_simple("other|unused|debug|\\.loc|ann", alone, 0, 0));
  g_assert_null(ptx_isolate(module, "absent"));
}

static void test_an_edit_takes_its_slice_along(void) {
  g_autoptr(PtxModule) whole = ptx_parse(MODULE, NULL);
  g_autofree char *cut = ptx_shrink(whole, "k", &(PtxEdit){PTX_DELETE_EFFECTS, .size = 2});
  g_assert_false(g_regex_match_simple("neg|helper|used", cut, 0, 0));
  g_autoptr(PtxModule) module = ptx_parse(cut, NULL);
  g_autoptr(GArray) edits = ptx_list_edits(module, PTX_BYPASS);
  g_assert_cmpuint(edits->len, ==, 1);
  g_autofree char *bypassed = ptx_shrink(module, "k", (PtxEdit *)edits->data);
  g_assert_null(strstr(bypassed, "abs"));
  g_assert_nonnull(strstr(bypassed, "[%rd1+4], %r10;"));
}

static void test_memory_with_no_types(void) {
  static const struct {
    guint32 a, b;
    bool floats, differ;
  } rows[] = {
      {0x3f800000, 0x3f800001, true, false}, {0x3f800000, 0x3f800001, false, true},
      {0x3f800000, 0x40000000, true, true},  {0x7fffffff, 0xffc00001, true, false},
      {0x80000000, 0, true, false},          {0x7fffffff, 0x3f800000, true, true},
      {(guint32)-3700, 37, true, true},      {(guint32)-3700, (guint32)-5, true, true},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autoptr(GBytes) a = g_bytes_new((guint32[]){0x12345678, rows[i].a}, 8);
    g_autoptr(GBytes) b = g_bytes_new((guint32[]){0x12345678, rows[i].b}, 8);
    const PtxSummary summary = {.floats = rows[i].floats, .store_bytes = 4};
    g_assert_cmpint(launch_buffers_differ(&summary, a, b), ==, rows[i].differ);
  }
}

static char *module_with(const char *declarations, const char *body) {
  return g_strdup_printf(".version 8.0\n.target sm_90\n.global .u32 table[4];\n%s\n"
                         ".entry k(.param .u64 p) { .reg .b64 %%rd<4>; .reg .b32 %%r<2>;\n"
                         "ld.param.u64 %%rd0, [p]; %s ret; }\n",
                         declarations, body);
}

static void test_addresses_that_show(void) {
  static const struct {
    const char *declarations, *body;
    bool shows;
  } rows[] = {
      {"", "st.global.u64 [%rd0], %rd0;", false},
      {"", "mov.u64 %rd1, table; ld.global.u32 %r0, [%rd1]; st.global.u32 [%rd0], %r0;", false},
      {"", "mov.u32 %r0, WARP_SZ; st.global.u32 [table], %r0;", false},
      {"", "mov.u64 %rd1, table; add.s64 %rd2, %rd1, 4; st.global.u64 [%rd0], %rd2;", true},
      {"", "cvta.global.u64 %rd1, table; st.v2.u64 [%rd0], {%rd0, %rd1};", true},
      {".func f() { ret; }", "mov.u64 %rd1, f;", true},
      {".extern .func (.param .b64 r) malloc(.param .b64 n);", "", true},
      {".global .u64 state[2] = {generic(table), 0};", "", true},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_autofree char *text = module_with(rows[i].declarations, rows[i].body);
    g_autoptr(PtxModule) module = ptx_parse(text, NULL);
    g_test_message("%s", text);
    g_assert_cmpint(ptx_summarise(module).shows_addresses, ==, rows[i].shows);
  }
}

static void test_blocks_of_a_cluster_keep_their_places(void) {
  g_autofree char *alone = module_with("", "mov.u32 %r0, %ctaid.x;");
  g_autofree char *joined = module_with("", "mov.u32 %r0, %ctaid.x; mapa.u64 %rd1, %rd0, %r0;");
  g_autofree char *mirrored = ptx_probe(alone, PTX_MIRRORED);
  g_autofree char *kept = ptx_probe(joined, PTX_MIRRORED);
  g_assert_nonnull(strstr(mirrored, "%nctaid"));
  g_assert_null(strstr(kept, "%nctaid"));
}

static void test_printed_text_has_no_order(void) {
  g_autoptr(Test) test = test_new(TEST_LAUNCH, "k");
  test->kind = &(TestKind){0};
  test->kernel = &(LaunchKernel){0};
  const Result first = {.out = "0 1 2 ", .err = ""}, swapped = {.out = "2 0 1 ", .err = ""};
  g_assert_true(test_same(test, &first, &swapped));
  g_assert_false(test_same(test, &first, &(Result){.out = "0 1 3 ", .err = ""}));
  test->kernel = NULL;
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/record/hash-is-fixed", test_hash_is_fixed);
  g_test_add_func("/record/hash-sees-every-bit-and-length", test_hash_sees_every_bit_and_length);
  g_test_add_func("/record/a-cut-cubin-has-no-ptx", test_a_cut_cubin_has_no_ptx);
  g_test_add_func("/record/isolating", test_isolating);
  g_test_add_func("/record/an-edit-takes-its-slice-along", test_an_edit_takes_its_slice_along);
  g_test_add_func("/record/memory-with-no-types", test_memory_with_no_types);
  g_test_add_func("/record/addresses-that-show", test_addresses_that_show);
  g_test_add_func("/record/blocks-of-a-cluster-keep-their-places",
                  test_blocks_of_a_cluster_keep_their_places);
  g_test_add_func("/record/printed-text-has-no-order", test_printed_text_has_no_order);
  return g_test_run();
}
