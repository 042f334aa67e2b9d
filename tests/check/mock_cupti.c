// Stands for CUPTI and the driver: mock_launch tells the subscriber of one call of cuLaunchKernel.
#include <stddef.h>

typedef struct {
  int has_returned;
  const char *name;
  const void *arguments;
  const int *status;
} Call;
typedef void Callback(void *data, int domain, unsigned id, const Call *call);

static Callback *subscriber;

int cuptiSubscribe(void **handle, Callback *callback, void *data) {
  *handle = data;
  subscriber = callback;
  return 0;
}

int cuptiEnableDomain(unsigned enable, void *handle, int domain) {
  return !enable || handle || !domain;
}

void mock_launch(int status) {
  const struct {
    void *function;
    unsigned grid[3], block[3];
  } arguments = {NULL, {1, 1, 1}, {2048, 1, 1}};
  subscriber(NULL, 1, 0, &(Call){1, "cuLaunchKernel_ptsz", &arguments, &status});
}
