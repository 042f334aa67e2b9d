// The rows of the database, as structs. docs/schema.md says what each column means.
//
// A record owns its strings and bytes. NULL in the database is NULL, or 0 for a number; a
// reference to another row is NULL there when it is 0 here.
#pragma once

#include <glib.h>

// clang-format off
#define CAMPAIGN_FIELDS(F) \
  F(TEXT, started) F(TEXT, finished) F(TEXT, version) F(INT, generator) F(INT, seed) \
  F(TEXT, settings) F(TEXT, machine) F(TEXT, device) F(TEXT, device_name) F(TEXT, arch) \
  F(TEXT, driver) F(INT, kernels) F(REAL, seconds) F(REF, snapshot) F(INT, shard) F(INT, shards)
#define BUILD_ROW_FIELDS(F) F(REF, campaign) F(TEXT, name) F(TEXT, versions) F(TEXT, command)
#define SNAPSHOT_FIELDS(F) F(TEXT, patterns)
#define BLOCK_FIELDS(F) \
  F(REF, campaign) F(INT, number) F(INT, kernels) F(TEXT, families) F(REF, snapshot) F(REAL, seconds) \
  F(REAL, megabytes) F(REAL, main_cpu_seconds) F(REAL, child_cpu_seconds) F(TEXT, builds)
#define KERNEL_ROW_FIELDS(F) \
  F(INT, seed) F(TEXT, family) F(INT, ops) F(TEXT, text) F(TEXT, unit) F(INT, unit_index)
#define DIVERGENCE_FIELDS(F) \
  F(REF, campaign) F(REF, kernel) F(TEXT, build) F(TEXT, symptom) F(TEXT, detail) F(TEXT, log) \
  F(BLOB, expected) F(BLOB, actual) F(TEXT, expected_print) F(TEXT, actual_print) F(INT, tries) \
  F(INT, repeats) F(TEXT, state) F(TEXT, stage) F(REF, bug) F(REF, reduced) F(REAL, reduce_seconds) \
  F(INT, block_number)
#define COUNTED_HITS_FIELDS(F) F(REF, campaign) F(REF, bug) F(TEXT, family) F(INT, hits)
#define BUG_FIELDS(F) \
  F(TEXT, title) F(TEXT, status) F(TEXT, kind) F(TEXT, stage) F(TEXT, toolchain) F(TEXT, arch) \
  F(REF, kernel) F(INT, ops) F(TEXT, bad_build) F(TEXT, good_build) F(TEXT, detail) F(INT, hits) \
  F(TEXT, url) F(REF, duplicate_of) F(REF, campaign) F(TEXT, created) F(TEXT, marked) \
  F(TEXT, catalogue) F(TEXT, likeness)
#define SIGNATURE_ROW_FIELDS(F) F(REF, bug) F(TEXT, key)
#define BUG_PATTERN_FIELDS(F) F(REF, bug) F(TEXT, stage) F(TEXT, pattern)
#define REPLAY_FIELDS(F) F(REF, bug) F(TEXT, toolchain) F(TEXT, arch) F(TEXT, result) F(TEXT, at)
#define BISECTION_FIELDS(F) \
  F(REF, bug) F(TEXT, axis) F(TEXT, arch) F(TEXT, strip) F(TEXT, first_bad) F(TEXT, fixed_in) F(TEXT, at)

// The struct, its table and its fields. Each also has `gint64 id`.
#define RECORDS(R) \
  R(CampaignRow, campaigns, CAMPAIGN_FIELDS) \
  R(BuildRow, builds, BUILD_ROW_FIELDS) \
  R(Snapshot, snapshots, SNAPSHOT_FIELDS) \
  R(Block, blocks, BLOCK_FIELDS) \
  R(KernelRow, kernels, KERNEL_ROW_FIELDS) \
  R(Divergence, divergences, DIVERGENCE_FIELDS) \
  R(CountedHits, counted_hits, COUNTED_HITS_FIELDS) \
  R(Bug, bugs, BUG_FIELDS) \
  R(SignatureRow, bug_keys, SIGNATURE_ROW_FIELDS) \
  R(BugPattern, bug_patterns, BUG_PATTERN_FIELDS) \
  R(Replay, replays, REPLAY_FIELDS) \
  R(BisectionRow, bisections, BISECTION_FIELDS)

typedef enum { FIELD_INT, FIELD_REF, FIELD_REAL, FIELD_TEXT, FIELD_BLOB } FieldKind;

typedef struct {
  const char *name;
  FieldKind kind;
} Field;

// Every member of a record has the same size, so a record is also an array of these.
typedef union {
  gint64 integer;
  double real;
  char *text;
  GBytes *blob;
} Cell;

typedef struct {
  const char *name;
  size_t size;
  const Field *fields; // The id first, and last one with no name.
  GDestroyNotify free;
} Table;

#define RECORD_INT(name) gint64 name;
#define RECORD_REF(name) gint64 name;
#define RECORD_REAL(name) double name;
#define RECORD_TEXT(name) char *name;
#define RECORD_BLOB(name) GBytes *name;
#define RECORD_MEMBER(kind, name) RECORD_##kind(name)
// For Bug, this declares the struct, `bugs_table`, `bugs_free` and g_autoptr(Bug).
#define RECORD_DECLARE(Type, table, FIELDS) \
  typedef struct { gint64 id; FIELDS(RECORD_MEMBER) } Type; /* NOLINT(bugprone-macro-parentheses) */ \
  extern const Table table##_table; \
  void table##_free(void *record); \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, table##_free)
RECORDS(RECORD_DECLARE)
// clang-format on

// Replaces one of a record's strings with a copy of `text`, which may be NULL.
void record_set(char **field, const char *text);
// The record as an a{sv}, without its blobs.
GVariantDict *record_to_dict(const Table *table, const void *record);
// The present time as the database holds it: "2026-01-31T23:59:59.123456Z".
char *record_now(void);
