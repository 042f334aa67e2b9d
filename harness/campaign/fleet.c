// Opens the GPUs after the first.
#include "harness/campaign/fleet.h"

static void add_gpu(Fleet *fleet, int index) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Device) device = device_open(DEVICE_GPU, index, &error);
  if (!device)
    g_ptr_array_add(fleet->notes, g_strdup_printf("skipped GPU %d: %s", index, error->message));
  else if (!g_str_equal(device_info(device)->arch, device_info(fleet->first.device)->arch))
    g_ptr_array_add(fleet->notes,
                    g_strdup_printf("skipped GPU %d, which is %s; choose it for a campaign of its "
                                    "own with CUDA_VISIBLE_DEVICES",
                                    index, device_info(device)->arch));
  else
    g_ptr_array_add(fleet->devices, g_steal_pointer(&device));
}

Fleet *fleet_open(const Lab *first, bool triage) {
  const DeviceInfo *info = device_info(first->device);
  Fleet fleet = {*first, *first, 0, g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
  g_ptr_array_add(fleet.devices, first->device);
  for (int index = 1; info->gpu && index < info->gpu_count; index++)
    add_gpu(&fleet, index);
  fleet.count = fleet.devices->len;
  // A GPU in exclusive mode refuses a second context, and then the two share one.
  Device *second = triage && info->gpu ? device_open(DEVICE_GPU, 0, NULL) : NULL;
  if (second) {
    fleet.triage.device = second;
    g_ptr_array_add(fleet.devices, second);
  }
  return g_memdup2(&fleet, sizeof fleet);
}

void fleet_close(Fleet *fleet) {
  for (unsigned i = 1; i < fleet->devices->len; i++)
    device_close(fleet->devices->pdata[i]);
  g_ptr_array_unref(fleet->devices);
  g_ptr_array_unref(fleet->notes);
  g_free(fleet);
}

Lab fleet_lab(const Fleet *fleet, unsigned turn) {
  Lab lab = fleet->first;
  lab.device = fleet->devices->pdata[turn % fleet->count];
  return lab;
}
