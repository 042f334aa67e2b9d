// Requests as flat bytes. Both ends are the same program, so structs travel as they are, each
// followed by what it points to, and one walk serves for packing and unpacking.
#include "harness/device/protocol.h"

enum { ALIGNMENT = 16 };

typedef struct {
  GString *packed; // NULL while unpacking.
  const char *cursor;
} Walk;

// `field` is the address of a pointer to `size` bytes. Unpacking aims it at their copy.
static void walk_block(Walk *walk, const void *field, size_t size) {
  const void *block;
  memcpy(&block, field, sizeof block);
  if (!block)
    return;
  size_t padding = -size % ALIGNMENT;
  if (walk->packed) {
    g_string_append_len(walk->packed, block, (gssize)size);
    g_string_append_len(walk->packed, (char[ALIGNMENT]){0}, (gssize)padding);
  } else {
    memcpy((void *)field, &walk->cursor, sizeof walk->cursor);
    walk->cursor += size + padding;
  }
}

static void walk_string(Walk *walk, const char *const *field) {
  const char *text = walk->packed ? *field : walk->cursor;
  if (*field && text)
    walk_block(walk, field, strlen(text) + 1);
}

static void walk_launch(Walk *walk, const Launch *launch) {
  walk_string(walk, &launch->kernel);
  walk_block(walk, &launch->pointers, launch->pointer_count * sizeof *launch->pointers);
  walk_block(walk, &launch->params, launch->param_count * sizeof *launch->params);
  for (size_t i = 0; i < launch->param_count; i++)
    walk_block(walk, &launch->params[i].data, launch->params[i].size);
  walk_block(walk, &launch->buffers, launch->buffer_count * sizeof *launch->buffers);
  for (size_t i = 0; i < launch->buffer_count; i++) {
    walk_string(walk, &launch->buffers[i].symbol);
    walk_block(walk, &launch->buffers[i].data, launch->buffers[i].size);
  }
}

static const Request *walk_request(Walk *walk, const Request *request) {
  walk_block(walk, &request, sizeof *request);
  walk_block(walk, &request->code, request->code_size);
  walk_block(walk, &request->launches, request->count * sizeof *request->launches);
  for (size_t i = 0; i < request->count; i++)
    walk_launch(walk, &request->launches[i]);
  return request;
}

GVariant *protocol_pack(const Request *request) {
  Walk walk = {.packed = g_string_sized_new(request->code_size + (16 << 10) * request->count)};
  walk_request(&walk, request);
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(walk.packed);
  return g_variant_new_from_bytes(G_VARIANT_TYPE(PROTOCOL_REQUEST), bytes, TRUE);
}

const Request *protocol_unpack(GVariant *message) {
  const void *start = g_variant_get_data(message);
  return walk_request(&(Walk){.cursor = start}, start);
}

bool protocol_is_last(int status) {
  return status == PROTOCOL_MACHINE_FAILED || status == RUN_FAULT || status == RUN_HUNG ||
         status == RUN_JIT_FAILED;
}
