// The progress line, news of bugs as they come, and the closing advice.
#include "harness/cli/progress.h"
#include <inttypes.h>
#include <unistd.h>

#define PLAIN_LINE_SECONDS 10
#define TROUBLES_SHOWN 20

static const char *clear_line(const Display *d) { return d->terminal ? "\r\033[K" : ""; }

static void on_progress(const Progress *p, void *data) {
  Display *d = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&d->lock);
  if (!d->terminal && p->seconds < d->next_line)
    return;
  // In a log, lines get rarer as the run gets longer.
  d->next_line = p->seconds + MAX(PLAIN_LINE_SECONDS, p->seconds / 20);
  unsigned whole = (unsigned)p->seconds;
  g_printerr("%s%u:%02u  %" PRIu64 " kernels (%.0f/s), %" PRIu64
             " divergences, %u new bugs, %u in triage%s",
             clear_line(d), whole / 60, whole % 60, p->kernels, (double)p->kernels / p->seconds,
             p->divergences, d->new_bugs, p->waiting, d->terminal ? "" : "\n");
}

static void on_event(TriageEvent event, gint64 id, const char *text, void *data) {
  static const char *const leads[] = {
      [TRIAGE_NEW_BUG] = "New bug B",
      [TRIAGE_KNOWN_BUG] = "Known bug B",
      [TRIAGE_REGRESSED] = "Regressed: B",
      [TRIAGE_SUSPECT] = "ORACLE SUSPECT, as no build gives the kernel's answer: D",
  };
  Display *d = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&d->lock);
  d->new_bugs += event == TRIAGE_NEW_BUG;
  if (event != TRIAGE_SUSPECT && d->first_bug_seconds == 0)
    d->first_bug_seconds = (double)(g_get_monotonic_time() - d->start) / G_USEC_PER_SEC;
  d->regressed += event == TRIAGE_REGRESSED;
  if (event == TRIAGE_REGRESSED && d->regressed_ids)
    g_hash_table_add(d->regressed_ids, GSIZE_TO_POINTER(id));
  g_printerr("%s%s%" PRId64 "  %s\n", clear_line(d), leads[event], id, text);
}

static void on_trouble(const GError *error, void *data) {
  Display *d = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&d->lock);
  if (d->troubles++ < TROUBLES_SHOWN)
    g_printerr("%sTrouble with the machine: %s\n", clear_line(d), error->message);
}

void display_begin(Display *display) {
  *display = (Display){.listener = {on_progress, on_event, on_trouble, display},
                       .terminal = isatty(STDERR_FILENO),
                       .next_line = PLAIN_LINE_SECONDS,
                       .start = g_get_monotonic_time()};
  g_mutex_init(&display->lock);
}

void display_end(Display *display) {
  g_printerr("%s", clear_line(display));
  if (display->troubles > TROUBLES_SHOWN)
    g_printerr("The machine cut %u jobs short in all.\n", display->troubles);
  g_mutex_clear(&display->lock);
}

void display_advice(const Tally *t, const char *db) {
  if (t->unconfirmed)
    g_print("%" PRId64 " did not repeat, and are stored as unconfirmed.\n", t->unconfirmed);
  if (t->suspect)
    g_print("WARNING: in %" PRId64 " no build gives the kernel's answer. Suspect warpdiff itself, "
            "not a compiler.\n  warpdiff show D%" PRId64 "%s\n",
            t->suspect, t->first_suspect, db);
  if (t->queued)
    g_print("%" PRId64 " are not triaged yet. To read one, and to triage them all:\n"
            "  warpdiff show D%" PRId64 "%s\n  warpdiff reduce%s\n",
            t->queued, t->first_queued, db, db);
  if (t->bugs)
    g_print("To see the bugs, and to write a report on one:\n  warpdiff list%s\n"
            "  warpdiff report BUG -o DIR%s\n",
            db, db);
}
