// One batch of seeds: generate, try, confirm, and store with its done mark in one transaction.
#pragma once

#include "generators/families/family.h"
#include "harness/bugs/triage.h"
#include "harness/campaign/matrix.h"

#define BATCH_MAX_OPS 1023 // In the histogram of sizes, larger kernels count as this.

// What all of a campaign's batches share. Borrows all that it points to.
typedef struct {
  const Config *config;
  const Runner *runner;
  const Matrix *matrix;
  Store *store;
  Triage *triage; // NULL if it is off.
  gint64 campaign;
  gint64 start; // By g_get_monotonic_time, as if the campaign had never stopped.
} BatchContext;

// How many kernels a device would not run for one reason, and its words for the first of them.
typedef struct {
  guint64 kernels;
  char message[256];
} Unrun;

void batch_add_unrun(Unrun *sum, guint64 kernels, const char *message);

// What became of one build's kernels on the device.
typedef struct {
  guint64 kernels; // In its batches.
  guint64 ran;
  Unrun not_loaded, refused;
  Unrun unsupported, undecided; // By the interpreter: it could not run them, or judge them.
} BuildCounts;

typedef struct {
  guint64 kernels, divergences;
  guint64 taken;       // Kernels that some build could take.
  guint64 compared;    // Pairs of a kernel and a build whose results were checked.
  BuildCounts *builds; // One for each of the matrix's. NULL for a batch that did not end.
  guint64 sizes[BATCH_MAX_OPS + 1];
  bool unsaved; // It ran, but could not be stored.
} BatchCounts;

void batch_counts_add(BatchCounts *sum, const BatchCounts *more, unsigned builds);
void batch_counts_clear(BatchCounts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchCounts, batch_counts_clear)

FamilySettings batch_family_settings(const Config *config);

typedef struct {
  guint64 number; // Its seeds start at seed + number * batch.
  unsigned size;
  GArray *builds; // Their unsigned indexes in the matrix.
} Batch;

// The patterns of `avoided` are broken in most of its kernels.
bool batch_fuzz(const BatchContext *context, const Batch *batch, const Known *avoided,
                BatchCounts *counts, GError **error);
