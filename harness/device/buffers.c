// Buffers between a guard page and a canary. The Nth buffer of every launch reuses the Nth region.
#include "harness/device/buffers.h"

enum { CANARY_BYTES = 512 };

// Each buffer has its own, or a copy that strays past two buffers would leave no mark.
static guint8 canary_byte(size_t buffer) { return (guint8)(0xC1 + buffer % 61); }

static const Region *region_for(const Backend *backend, size_t index, size_t size, GError **error) {
  static GArray *regions;
  if (!regions)
    regions = g_array_new(FALSE, TRUE, sizeof(Region));
  if (index >= regions->len)
    g_array_set_size(regions, (guint)index + 1);
  Region *region = &g_array_index(regions, Region, index);
  if (backend->guarded && region->size >= size)
    return region;
  if (region->address)
    backend->unmap(*region);
  if (!backend->map(size, region, error))
    return NULL;
  return region;
}

static bool place_symbol(const Backend *backend, const LaunchBuffer *buffer, Span *span,
                         GError **error) {
  Region variable;
  if (!backend->find_symbol(buffer->symbol, &variable, error))
    return false;
  if (buffer->size > variable.size) {
    g_set_error(error, RUN_ERROR, RUN_NOT_STARTED, "%s holds %zu bytes, but was given %zu",
                buffer->symbol, variable.size, buffer->size);
    return false;
  }
  *span = (Span){.address = variable.address, .size = buffer->size};
  return true;
}

static bool place_buffer(const Backend *backend, const LaunchBuffer *buffer, size_t index,
                         bool guard_start, Span *span, GError **error) {
  size_t canary = backend->guarded ? CANARY_BYTES : 0, size = buffer->size + canary;
  const Region *region = region_for(backend, index, size, error);
  if (!region)
    return false;
  *span = (Span){.address = region->address,
                 .size = size,
                 .canary_size = canary,
                 .unwritten = !backend->guarded && !buffer->data};
  if (guard_start) {
    span->canary_at = buffer->size;
  } else {
    span->address += region->size - size;
    span->data_at = canary;
  }
  return true;
}

bool buffers_prepare(const Backend *backend, const Launch *launch, const RunOptions *options,
                     Span *spans, GError **error) {
  for (size_t i = 0; i < launch->buffer_count; i++) {
    const LaunchBuffer *buffer = &launch->buffers[i];
    bool placed;
    if (buffer->symbol)
      placed = place_symbol(backend, buffer, &spans[i], error);
    else
      placed = place_buffer(backend, buffer, i, options->guard_start, &spans[i], error);
    if (!placed)
      return false;
    if (buffer->output) {
      spans[i].back_size = spans[i].size;
    } else {
      spans[i].back_at = spans[i].canary_at;
      spans[i].back_size = spans[i].canary_size;
    }
  }
  if (!backend->stage(spans, launch->buffer_count, error))
    return false;
  for (size_t i = 0; i < launch->buffer_count; i++) {
    const LaunchBuffer *buffer = &launch->buffers[i];
    memset(spans[i].host + spans[i].canary_at, canary_byte(i), spans[i].canary_size);
    if (buffer->data)
      memcpy(spans[i].host + spans[i].data_at, buffer->data, buffer->size);
    else
      memset(spans[i].host + spans[i].data_at, options->poison, buffer->size);
  }
  return true;
}

GPtrArray *buffers_arguments(const Launch *launch, const Span *spans) {
  GPtrArray *args = g_ptr_array_new_full((guint)launch->param_count, g_free);
  for (size_t i = 0; i < launch->param_count; i++) {
    const LaunchParam *param = &launch->params[i];
    g_ptr_array_add(args,
                    param->data ? g_memdup2(param->data, param->size) : g_malloc0(param->size));
  }
  for (size_t i = 0; i < launch->pointer_count; i++) {
    const LaunchPointer *pointer = &launch->pointers[i];
    const Span *span = &spans[pointer->buffer];
    guint64 address = span->address + span->data_at + (guint64)pointer->offset;
    memcpy((char *)args->pdata[pointer->param] + pointer->at, &address, sizeof address);
  }
  return args;
}

bool buffers_check_canaries(const Launch *launch, const Span *spans, GError **error) {
  for (size_t i = 0; i < launch->buffer_count; i++) {
    const Span *span = &spans[i];
    for (size_t at = span->canary_at; at < span->canary_at + span->canary_size; at++) {
      if (span->host[at] == canary_byte(i))
        continue;
      backend_fault = (Fault){FAULT_OVERWROTE, i, (ptrdiff_t)(at - span->data_at)};
      g_set_error(error, RUN_ERROR, RUN_OVERWROTE,
                  "wrote outside buffer %zu, at byte %td of its %zu", i,
                  (ptrdiff_t)(at - span->data_at), launch->buffers[i].size);
      return false;
    }
  }
  return true;
}

void buffers_add_outputs(const Launch *launch, const Span *spans, GVariantBuilder *outputs) {
  for (size_t i = 0; i < launch->buffer_count; i++)
    if (launch->buffers[i].output)
      g_variant_builder_add_value(
          outputs, g_variant_new_from_data(G_VARIANT_TYPE("ay"), spans[i].host + spans[i].data_at,
                                           launch->buffers[i].size, TRUE, NULL, NULL));
}
