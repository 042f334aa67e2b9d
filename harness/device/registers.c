// One block of 1,024 threads with 64 registers each takes all of a multiprocessor's.
#include "harness/device/registers.h"
#include "harness/device/driver.h"

enum { THREADS = 1024, PREDICATES = 7, HELD = 60 }; // The assembler keeps four for itself.

static void *kernel;
static int multiprocessors;

// Volatile accesses keep their order, so all the values are live at once.
static char *write_kernel(void) {
  GString *ptx = g_string_new(NULL);
  g_string_printf(ptx,
                  ".version 6.0\n.target sm_70\n.address_size 64\n"
                  ".visible .entry poison_registers() .maxntid %d {\n"
                  ".shared .b32 cell;\n.reg .b32 r<%d>;\n.reg .pred p<%d>;\n"
                  "st.volatile.shared.b32 [cell], 0xa5a5a5a5;\n",
                  THREADS, HELD, PREDICATES);
  for (int i = 0; i < PREDICATES; i++)
    g_string_append_printf(ptx, "ld.volatile.shared.b32 r0, [cell]; setp.ne.b32 p%d, r0, 0;\n", i);
  for (int i = 0; i < HELD; i++)
    g_string_append_printf(ptx, "ld.volatile.shared.b32 r%d, [cell];\n", i);
  for (int i = 0; i < HELD; i++)
    g_string_append_printf(ptx, "@p%d st.volatile.shared.b32 [cell], r%d;\n", i % PREDICATES, i);
  return g_string_free(g_string_append(ptx, "ret;\n}\n"), FALSE);
}

void registers_prepare(void) {
  g_autofree char *ptx = write_kernel();
  void *module = NULL;
  if (driver.cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_MULTIPROCESSORS, driver.device) ||
      driver.cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL) ||
      driver.cuModuleGetFunction(&kernel, module, "poison_registers"))
    kernel = NULL;
}

// If the GPU is in trouble, the launch that follows reports it.
void registers_poison(void) {
  if (kernel)
    driver.cuLaunchKernel(kernel, (unsigned)multiprocessors, 1, 1, THREADS, 1, 1, 0, NULL, NULL,
                          NULL);
}
