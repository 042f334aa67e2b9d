// Lays out a launch's buffers and arguments in the executor, and looks at them afterwards.
#pragma once

#include "harness/device/backend.h"

// Fills in one span for each buffer, with its starting bytes and canary. They last until the next
// call.
bool buffers_prepare(const Backend *backend, const Launch *launch, const RunOptions *options,
                     Span *spans, GError **error);
// The value of each parameter, with its pointers written in.
GPtrArray *buffers_arguments(const Launch *launch, const Span *spans);
// Fails with RUN_OVERWROTE if a canary has changed.
bool buffers_check_canaries(const Launch *launch, const Span *spans, GError **error);
// Adds each output to a builder of type aay. They borrow the spans' memory.
void buffers_add_outputs(const Launch *launch, const Span *spans, GVariantBuilder *outputs);
