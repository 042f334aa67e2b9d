// Shows a campaign on stderr: one live line on a terminal, and otherwise a plain line now and then.
#pragma once

#include "harness/campaign/campaign.h"

typedef struct {
  CampaignListener listener; // Its data is this.
  GMutex lock;
  bool terminal;
  double next_line;
  unsigned new_bugs, regressed, troubles;
  GHashTable *regressed_ids; // If the caller sets this, it gets those bugs' ids as keys.
  gint64 start;
  double first_bug_seconds; // 0 while there is none.
} Display;

void display_begin(Display *display);
// Clears the live line.
void display_end(Display *display);
// What the tally leaves open, and what to type next. `db` is from settings_db_option.
void display_advice(const Tally *tally, const char *db);
