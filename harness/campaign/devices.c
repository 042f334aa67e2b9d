// Opens the GPUs after the first.
#include "harness/campaign/devices.h"
#include "harness/base/error.h"
#include "harness/base/text.h"

static bool add_gpu(Devices *devices, int index, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(Device) device = device_open(DEVICE_GPU, index, &cause);
  if (!device)
    return wd_fail(error, (WdErrorCode)cause->code,
                   "GPU %d: %s. To leave it out, name the others in CUDA_VISIBLE_DEVICES", index,
                   cause->message);
  const char *arch = device_info(device)->arch;
  if (g_str_equal(arch, device_info(devices->first.device)->arch))
    g_ptr_array_add(devices->all, g_steal_pointer(&device));
  else
    text_add(devices->notes,
             "skipped GPU %d, which is %s; choose it for a campaign of its own with "
             "CUDA_VISIBLE_DEVICES",
             index, arch);
  return true;
}

Devices *devices_open(const Runner *first, bool triage, GError **error) {
  const DeviceInfo *info = device_info(first->device);
  g_autoptr(Devices) devices = g_new(Devices, 1);
  *devices = (Devices){*first, *first, 0, g_ptr_array_new(), words_new()};
  g_ptr_array_add(devices->all, first->device);
  for (int index = 1; index < info->gpu_count; index++)
    if (!add_gpu(devices, index, error))
      return NULL;
  devices->count = devices->all->len;
  if (!triage || !info->gpu)
    return g_steal_pointer(&devices);
  // A GPU in exclusive mode refuses a second context, and then the two share one.
  Device *second = device_open(DEVICE_GPU, 0, NULL);
  if (second) {
    devices->triage.device = second;
    g_ptr_array_add(devices->all, second);
  }
  return g_steal_pointer(&devices);
}

void devices_close(Devices *devices) {
  for (unsigned i = 1; i < devices->all->len; i++)
    device_close(devices->all->pdata[i]);
  g_ptr_array_unref(devices->all);
  g_ptr_array_unref(devices->notes);
  g_free(devices);
}

Runner devices_runner(const Devices *devices, unsigned turn) {
  Runner runner = devices->first;
  runner.device = devices->all->pdata[turn % devices->count];
  return runner;
}
