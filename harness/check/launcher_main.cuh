#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define REPRO_TRY(call)                                                                            \
  if (int status = (int)(call))                                                                    \
  printf("%s failed with error %d\n", #call, status), exit(status >= 700 ? 1 : 2)

// `pattern` holds the bits of the first elements, and repeats.
template <class T> std::vector<T> repro_fill(size_t count, std::vector<T> pattern) {
  std::vector<T> all(count);
  for (size_t i = 0; i < count; i++)
    all[i] = pattern[i % pattern.size()];
  return all;
}

template <class T> std::vector<T> repro_read(size_t count, const char *name) {
  std::vector<T> all(count);
  FILE *file = fopen(name, "r");
  for (T &element : all) {
    unsigned long long bits = 0;
    REPRO_TRY(!file || fscanf(file, "%llx", &bits) != 1);
    element = (T)bits;
  }
  fclose(file);
  return all;
}

template <class T> T *repro_upload(const std::vector<T> &all) {
  T *device;
  REPRO_TRY(cudaMalloc(&device, all.size() * sizeof(T)));
  REPRO_TRY(cudaMemcpy(device, all.data(), all.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class Shown, class T>
int repro_compare(const char *name, const char *format, const T *device,
                  const std::vector<T> &expected) {
  std::vector<T> actual(expected.size());
  REPRO_TRY(cudaMemcpy(actual.data(), device, actual.size() * sizeof(T), cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (size_t i = 0; i < actual.size(); i++) {
    Shown a, e;
    memcpy(&a, &actual[i], sizeof a), memcpy(&e, &expected[i], sizeof e);
    if (memcmp(&a, &e, sizeof a) != 0 && (a == a || e == e) && wrong++ < 4)
      printf(format, name, i, e, a);
  }
  return wrong;
}
