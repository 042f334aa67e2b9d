// The device tests' kernels as PTX, so that they need only a driver. Each is
// kernel(unsigned *in, unsigned *out, int n), and does what its twin in kernels.c does, if it
// has one.
#pragma once

// The body finds &in[i] in %in, &out[i] in %out, and 4 * n in %shift.
#define PTX_KERNEL(name, body)                                                                     \
  ".visible .entry " #name "(.param .u64 p_in, .param .u64 p_out, .param .u32 p_n) {\n"            \
  ".reg .b64 %in, %out, %at, %shift, %a, %b; .reg .b32 %i, %n, %v, %w; .reg .pred %p;\n"           \
  "ld.param.u64 %in, [p_in]; ld.param.u64 %out, [p_out]; ld.param.u32 %n, [p_n];\n"                \
  "mov.u32 %i, %tid.x; mov.u32 %v, %ctaid.x; mov.u32 %w, %ntid.x; mad.lo.u32 %i, %v, %w, %i;\n"    \
  "mul.wide.u32 %at, %i, 4; mul.wide.s32 %shift, %n, 4;\n"                                         \
  "add.u64 %in, %in, %at; add.u64 %out, %out, %at;\n" body "\nret;\n}\n"
#define PTX_COPY "ld.u32 %v, [%in]; add.u32 %v, %v, 1; st.u32 [%out], %v;"

// clang-format off
#define PTX_SIXTEEN(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)
#define PTX_SET(k) "ld.volatile.u32 %x" #k ", [%in];\n"
#define PTX_COUNT(k) "setp.eq.u32 %p, %x" #k ", 0xa5a5a5a5; @%p add.u32 %v, %v, 1;\n"

static const char KERNELS_PTX[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);\n"
    ".visible .const .align 4 .u32 table[4];\n"
    ".global .align 1 .b8 text[7] = {37, 100, 58, 37, 117, 10, 0};\n" // "%d:%u\n"
    ".extern .shared .align 4 .b8 room[];\n"
    PTX_KERNEL(load_at, "add.u64 %in, %in, %shift;" PTX_COPY)
    PTX_KERNEL(store_at, "add.u64 %out, %out, %shift;" PTX_COPY)
    PTX_KERNEL(skip_one, "setp.eq.s32 %p, %i, %n; @%p ret;" PTX_COPY)
    PTX_KERNEL(say,
        ".local .align 8 .b8 pair[8];\n"
        "setp.ge.s32 %p, %i, %n; @%p ret;\n"
        "ld.u32 %v, [%in]; st.local.u32 [pair], %i; st.local.u32 [pair+4], %v;\n"
        "mov.u64 %a, text; cvta.global.u64 %a, %a; mov.u64 %b, pair; cvta.local.u64 %b, %b;\n"
        "{ .param .b64 a0; .param .b64 a1; .param .b32 r0;\n"
        "st.param.b64 [a0], %a; st.param.b64 [a1], %b; call (r0), vprintf, (a0, a1); }")
    PTX_KERNEL(unset, // Counts the poisoned among 16 registers, which it sets only if n < 0.
        ".reg .b32 %x<16>; mov.u32 %v, 0; setp.ge.s32 %p, %n, 0; @%p bra count;\n"
        PTX_SIXTEEN(PTX_SET) "count:\n" PTX_SIXTEEN(PTX_COUNT) "st.u32 [%out], %v;")
    PTX_KERNEL(stop, "trap;")
    PTX_KERNEL(spin,
        "sub.u64 %in, %in, %at;\n"
        "again: ld.volatile.u32 %v, [%in]; setp.eq.u32 %p, %v, 0; @%p bra again;\n"
        "st.u32 [%out], %v;")
    PTX_KERNEL(look_up,
        "and.b64 %at, %at, 15; mov.u64 %a, table; add.u64 %a, %a, %at;\n"
        "ld.const.u32 %v, [%a]; st.u32 [%out], %v;")
    PTX_KERNEL(via_shared,
        "mov.u64 %a, room; add.u64 %a, %a, %at; add.u64 %a, %a, %shift;\n"
        "ld.u32 %v, [%in]; st.volatile.shared.u32 [%a], %v; ld.volatile.shared.u32 %w, [%a];\n"
        "add.u32 %w, %w, 1; st.u32 [%out], %w;");
// clang-format on
