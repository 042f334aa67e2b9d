// One block of seeds: generate, try, confirm, and store with its done mark in one transaction.
#pragma once

#include "generators/families/family.h"
#include "harness/bugs/triage.h"
#include "harness/campaign/matrix.h"

#define BLOCK_MAX_OPS 1023 // In the histogram of sizes, larger kernels count as this.

// What all of a campaign's blocks share. Borrows all that it points to.
typedef struct {
  const Config *config;
  const Runner *runner;
  const Matrix *matrix;
  Store *store;
  Triage *triage; // NULL if it is off.
  gint64 campaign;
  gint64 start; // By g_get_monotonic_time, as if the campaign had never stopped.
} BlockContext;

typedef struct {
  guint64 kernels, divergences;
  guint64 compared; // Pairs of a kernel and a build whose results were checked.
  guint64 sizes[BLOCK_MAX_OPS + 1];
  bool unsaved; // It ran, but could not be stored.
} BlockCounts;

FamilySettings block_family_settings(const Config *config);
// Runs `count` kernels from seed + number * batch on, with the patterns of `avoided` broken in
// most.
bool block_run(const BlockContext *context, guint64 number, unsigned count, const Known *avoided,
               BlockCounts *counts, GError **error);
