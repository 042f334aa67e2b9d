// A claim is a lock on one byte of the database's file, far past its end and SQLite's own locks.
#include "harness/campaign/claims.h"
#include "harness/base/error.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FIRST_CAMPAIGN_BYTE ((off_t)1 << 48)
#define FIRST_SEED_BYTE ((off_t)1 << 56)

// A process that was just killed takes a moment to end.
enum { TRIES = 20, PAUSE_MICROSECONDS = 50000 };

struct Claims {
  int file;
  char *db;
};

Claims *claims_open(const char *db, GError **error) {
  int file = open(db, O_RDWR | O_CLOEXEC);
  if (file < 0) {
    wd_fail(error, WD_ERROR_INPUT, "%s: cannot be written: %s", db, g_strerror(errno));
    return NULL;
  }
  return g_memdup2(&(Claims){file, g_strdup(db)}, sizeof(Claims));
}

void claims_close(Claims *claims) {
  close(claims->file);
  g_free(claims->db);
  g_free(claims);
}

static bool take(const Claims *claims, off_t byte, const char *campaign, GError **error) {
  const struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  for (int i = 0; i < TRIES; i++) {
    if (fcntl(claims->file, F_OFD_SETLK, &lock) == 0)
      return true;
    if (errno != EAGAIN && errno != EACCES)
      return wd_fail(error, WD_ERROR_MACHINE, "%s: cannot be locked: %s; keep it on a local disk",
                     claims->db, g_strerror(errno));
    g_usleep(PAUSE_MICROSECONDS);
  }
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s: %s is still running in another process; stop that one or wait for it",
                 claims->db, campaign);
}

bool claims_take_campaign(Claims *claims, gint64 id, GError **error) {
  g_autofree char *campaign = g_strdup_printf("campaign %" G_GINT64_FORMAT, id);
  return take(claims, FIRST_CAMPAIGN_BYTE + id, campaign, error);
}

bool claims_take_seed(Claims *claims, guint64 seed, unsigned shard, unsigned shards,
                      GError **error) {
  g_autofree char *campaign = g_strdup_printf(
      "the campaign with seed %" G_GUINT64_FORMAT " and shard %u/%u", seed, shard, shards);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, campaign, -1);
  digest[12] = '\0';
  return take(claims, FIRST_SEED_BYTE + g_ascii_strtoll(digest, NULL, 16), campaign, error);
}
