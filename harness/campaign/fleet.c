// Opens the GPUs after the first.
#include "harness/campaign/fleet.h"
#include "harness/base/error.h"
#include "harness/base/text.h"

static bool add_gpu(Fleet *fleet, int index, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(Device) device = device_open(DEVICE_GPU, index, &cause);
  if (!device)
    return wd_fail(error, (WdErrorCode)cause->code,
                   "GPU %d: %s. To leave it out, name the others in CUDA_VISIBLE_DEVICES", index,
                   cause->message);
  const char *arch = device_info(device)->arch;
  if (g_str_equal(arch, device_info(fleet->first.device)->arch))
    g_ptr_array_add(fleet->devices, g_steal_pointer(&device));
  else
    text_add(fleet->notes,
             "skipped GPU %d, which is %s; choose it for a campaign of its own with "
             "CUDA_VISIBLE_DEVICES",
             index, arch);
  return true;
}

Fleet *fleet_open(const Runner *first, bool triage, GError **error) {
  const DeviceInfo *info = device_info(first->device);
  g_autoptr(Fleet) fleet = g_new(Fleet, 1);
  *fleet = (Fleet){*first, *first, 0, g_ptr_array_new(), words_new()};
  g_ptr_array_add(fleet->devices, first->device);
  for (int index = 1; index < info->gpu_count; index++)
    if (!add_gpu(fleet, index, error))
      return NULL;
  fleet->count = fleet->devices->len;
  if (!triage || !info->gpu)
    return g_steal_pointer(&fleet);
  // A GPU in exclusive mode refuses a second context, and then the two share one.
  Device *second = device_open(DEVICE_GPU, 0, NULL);
  if (second) {
    fleet->triage.device = second;
    g_ptr_array_add(fleet->devices, second);
  }
  return g_steal_pointer(&fleet);
}

void fleet_close(Fleet *fleet) {
  for (unsigned i = 1; i < fleet->devices->len; i++)
    device_close(fleet->devices->pdata[i]);
  g_ptr_array_unref(fleet->devices);
  g_ptr_array_unref(fleet->notes);
  g_free(fleet);
}

Runner fleet_runner(const Fleet *fleet, unsigned turn) {
  Runner runner = fleet->first;
  runner.device = fleet->devices->pdata[turn % fleet->count];
  return runner;
}
