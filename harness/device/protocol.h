// What a Device and its executor say to each other.
//
// The executor starts as `warpdiff --executor BACKEND GPU_INDEX` and sends a greeting. To each
// request it sends one reply for loading the image and, if that is RUN_OK, one for each launch.
// It ends after a reply for which protocol_is_last holds.
#pragma once

#include "harness/device/device.h"

// Error code and message; GPU count, name, arch, driver, exclusive mode.
#define PROTOCOL_GREETING "(imsimsmsmsb)"
#define PROTOCOL_REQUEST "ay"
// Status, registers, message, printed text, outputs, and the fields of a Fault.
#define PROTOCOL_REPLY "(iissaayitx)"

enum { PROTOCOL_MACHINE_FAILED = -1 }; // In place of a RunStatus.

typedef struct {
  ImageKind kind;
  int jit_level;
  const void *code;
  size_t code_size;
  RunOptions options;
  const Launch *launches;
  size_t count;
} Request;

GVariant *protocol_pack(const Request *request);
// The request lives in the message's own memory.
const Request *protocol_unpack(GVariant *message);

bool protocol_is_last(int status);
