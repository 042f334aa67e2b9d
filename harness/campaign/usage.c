// Records a campaign's circumstances, and measures its use of the machine.
#include "harness/campaign/usage.h"
#include "generators/families/family.h"
#include "harness/base/cores.h"
#include "harness/base/memory.h"
#include "harness/base/version.h"
#include <sys/resource.h>
#include <sys/utsname.h>

static char *describe_machine(void) {
  struct utsname system;
  uname(&system);
  g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
  return g_strdup_printf("%s: %s, %s %s, %s, %u cores", system.nodename,
                         distribution ? distribution : "unknown", system.sysname, system.release,
                         system.machine, cores_count());
}

// It is claimed before the transaction ends, so before another process can see it.
static bool save(Store *store, CampaignRow *row, const Matrix *matrix, Claims *claims,
                 GError **error) {
  if (!store_save(store, &campaigns_table, row, error) ||
      !claims_take_campaign(claims, row->id, error))
    return false;
  for (unsigned i = 0; i < matrix->rows->len; i++) {
    BuildRow build = *(const BuildRow *)matrix->rows->pdata[i];
    build.campaign = row->id;
    if (!store_save(store, &builds_table, &build, error))
      return false;
  }
  return true;
}

static bool reopen(Store *store, const Plan *plan, GError **error) {
  g_free(plan->row->settings);
  plan->row->settings = plan_settings(plan);
  g_clear_pointer(&plan->row->finished, g_free);
  return store_save(store, &campaigns_table, plan->row, error);
}

bool usage_begin(Store *store, Plan *plan, const Runner *runner, const Matrix *matrix,
                 gint64 snapshot, GError **error) {
  if (plan->row)
    return reopen(store, plan, error);
  const DeviceInfo *device = device_info(runner->device);
  g_autoptr(CampaignRow) row = g_new(CampaignRow, 1);
  *row = (CampaignRow){.started = record_now(),
                       .version = g_strdup(WARPDIFF_VERSION),
                       .generator = FAMILY_VERSION,
                       .seed = (gint64)plan->config->seed,
                       .settings = plan_settings(plan),
                       .machine = describe_machine(),
                       .device = g_strdup(device_names[device->kind]),
                       .device_name = g_strdup(device->name),
                       .arch = g_strdup(runner->arch),
                       .driver = g_strdup(device->driver),
                       .snapshot = snapshot,
                       .shard = plan->shard,
                       .shards = plan->shards};
  if (!store_begin(store, error))
    return false;
  bool saved = save(store, row, matrix, plan->claims, error);
  if (!store_end(store, saved, error))
    return false;
  plan->row = g_steal_pointer(&row);
  return true;
}

static double cpu_seconds(const struct rusage *usage) {
  return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
         (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / G_USEC_PER_SEC;
}

void usage_measure(Block *row) {
  row->megabytes = (double)memory_of_self() / 0x1p20;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  row->main_cpu_seconds = cpu_seconds(&usage);
  getrusage(RUSAGE_CHILDREN, &usage);
  row->child_cpu_seconds = cpu_seconds(&usage);
}

Usage usage_so_far(const GPtrArray *devices) {
  compile_stop_workers();
  double executors = 0, interpreter = 0;
  for (unsigned i = 0; i < devices->len; i++) {
    executors += device_rest(devices->pdata[i]);
    executors -= device_jit_seconds(devices->pdata[i]); // A compiler, though in an executor.
    interpreter += device_interpreter_seconds(devices->pdata[i]);
  }
  struct rusage own, children;
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  return (Usage){cpu_seconds(&own) + cpu_seconds(&children), cpu_seconds(&children) - executors,
                 interpreter, (double)own.ru_maxrss / 1024, (double)children.ru_maxrss / 1024};
}
