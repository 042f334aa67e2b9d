// Records a campaign's circumstances, and measures its use of the machine.
#include "harness/campaign/ledger.h"
#include "generators/families/family.h"
#include "harness/base/json.h"
#include "harness/base/version.h"
#include <sys/resource.h>
#include <sys/utsname.h>

// With the seed, the generator's version and each block's snapshot, these fix every kernel.
static char *settings_of(const Config *config) {
  const char *const *families =
      config->families ? (const char *const *)config->families : family_names();
  return json_from_variant(g_variant_new_parsed(
      "{'time': <%d>, 'count': <%t>, 'jobs': <%u>, 'batch': <%u>, 'families': <%^as>,"
      " 'min_ops': <%u>, 'depth': <%u>, 'narrow': <%b>, 'wide': <%b>, 'floats': <%b>,"
      " 'triage': <%b>, 'avoid': <%d>}",
      config->time, config->count, config->jobs, config->batch, families, config->generator.min_ops,
      config->generator.depth, config->generator.narrow, config->generator.wide,
      config->generator.floats, config->triage.enabled, config->triage.avoid));
}

static char *describe_machine(void) {
  struct utsname system;
  uname(&system);
  g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
  return g_strdup_printf("%s: %s, %s %s, %s, %u cores", system.nodename,
                         distribution ? distribution : "unknown", system.sysname, system.release,
                         system.machine, g_get_num_processors());
}

static bool save(Store *store, CampaignRow *row, const Matrix *matrix, GError **error) {
  bool ok = store_save(store, &campaigns_table, row, error);
  for (unsigned i = 0; i < matrix->rows->len && ok; i++) {
    BuildRow build = *(const BuildRow *)matrix->rows->pdata[i];
    build.campaign = row->id;
    ok = store_save(store, &builds_table, &build, error);
  }
  return ok;
}

CampaignRow *ledger_open(Store *store, const Config *config, const Lab *lab, const Matrix *matrix,
                         GError **error) {
  const DeviceInfo *device = device_info(lab->device);
  g_autoptr(CampaignRow) row = g_new(CampaignRow, 1);
  *row = (CampaignRow){.started = record_now(),
                       .version = g_strdup(WARPDIFF_VERSION),
                       .generator = FAMILY_VERSION,
                       .seed = (gint64)config->seed,
                       .settings = settings_of(config),
                       .machine = describe_machine(),
                       .device = g_strdup(device->gpu ? "gpu" : "cpu"),
                       .device_name = g_strdup(device->name),
                       .arch = g_strdup(lab->arch),
                       .driver = g_strdup(device->driver)};
  bool ok = store_begin(store, error) && store_end(store, save(store, row, matrix, error), error);
  return ok ? g_steal_pointer(&row) : NULL;
}

static double cpu_seconds(const struct rusage *usage) {
  return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
         (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / G_USEC_PER_SEC;
}

// The driver's JIT is a compiler, though it runs in an executor.
static double executor_seconds(const Lab *lab) {
  double all = device_rest(lab->device);
  return all - device_jit_seconds(lab->device);
}

Usage ledger_usage(const Lab *lab, const Lab *other) {
  compile_stop_workers();
  double executors = executor_seconds(lab);
  executors += other->device == lab->device ? 0 : executor_seconds(other);
  struct rusage own, children;
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  return (Usage){cpu_seconds(&own) + cpu_seconds(&children), cpu_seconds(&children) - executors,
                 (double)own.ru_maxrss / 1024, (double)children.ru_maxrss / 1024};
}
