// Which generated kernels a test of PTX may leave out of its count.
#pragma once

#include "generators/lang/intrinsic.h"
#include "generators/lang/kernel.h"

// Whether it uses what only C++ has: objects, the rich types, or an intrinsic with no PTX.
static inline bool is_only_for_cpp(const Kernel *kernel) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (unsigned i = 0; i < nodes->len; i++) {
    const Node *node = nodes->pdata[i];
    if (node_is_object(node) || type_is_rich(node->type))
      return true;
    if (node->kind == NODE_INTRINSIC && !intrinsic_at(node->intrinsic)->row.ptx)
      return true;
  }
  return false;
}

// The PTX interpreter has no wgmma and no clusters.
static inline bool is_beyond_interpreter(const Kernel *kernel) {
  return kernel_needs(kernel).specific || kernel_cluster_blocks(kernel) > 1;
}
