// Puts the watch's lines into words.
#include "harness/record/watch.h"
#include "harness/base/text.h"

enum { OUT_OF_MEMORY = 2, OUT_OF_RESOURCES = 701 };

typedef struct {
  guint64 status;
  bool is_fault; // Otherwise it is a refusal.
  const char *words;
} KnownError;

// The runtime and the driver give these the same numbers.
static const KnownError errors[] = {
    {1, false, "invalid argument (cudaErrorInvalidValue)"},
    {9, false, "invalid configuration argument (cudaErrorInvalidConfiguration)"},
    {701, false, "too many resources requested for launch (cudaErrorLaunchOutOfResources)"},
    {720, false, "too many blocks in cooperative launch (cudaErrorCooperativeLaunchTooLarge)"},
    {912, false, "a cluster misconfiguration (cudaErrorInvalidClusterSize)"},
    {700, true, "an illegal memory access was encountered (cudaErrorIllegalAddress)"},
    {702, true, "the launch timed out and was terminated (cudaErrorLaunchTimeout)"},
    {710, true, "device-side assert triggered (cudaErrorAssert)"},
    {714, true, "hardware stack error (cudaErrorHardwareStackError)"},
    {715, true, "an illegal instruction was encountered (cudaErrorIllegalInstruction)"},
    {716, true, "misaligned address (cudaErrorMisalignedAddress)"},
    {717, true, "operation not supported on this address space (cudaErrorInvalidAddressSpace)"},
    {718, true, "invalid program counter (cudaErrorInvalidPc)"},
    {719, true, "unspecified launch failure (cudaErrorLaunchFailure)"},
};

static const KnownError *find_error(const char *status) {
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
    if (errors[i].status == g_ascii_strtoull(status, NULL, 10))
      return &errors[i];
  return NULL;
}

// `block` is NULL unless the call is a launch.
static void read_failure(Watch *watch, const char *status, const char *call, const char *block) {
  const KnownError *error = find_error(status);
  watch->lacked_memory |= g_ascii_strtoull(status, NULL, 10) == OUT_OF_MEMORY;
  if (error && error->is_fault && !watch->fault)
    watch->fault = g_strdup_printf("%s, seen at %s", error->words, call);
  if (!block)
    return;
  if (error && !error->is_fault && !watch->refused) {
    watch->refused = g_strdup_printf("%s, for blocks of %s threads", error->words, block);
    watch->out_of_resources = error->status == OUT_OF_RESOURCES;
  }
  if (!error && !watch->unfit)
    watch->unfit = g_strdup_printf("%s failed with CUDA's error %s", call, status);
}

Watch watch_read(const char *path) {
  g_autofree char *content = NULL;
  if (!g_file_get_contents(path, &content, NULL, NULL))
    return (Watch){0};
  g_autofree char *text = g_utf8_make_valid(content, -1);
  Watch watch = {text_has(text, "^launched$"), text_has(text, "^replaced$"),
                 .blind = text_find(text, "^blind (.*)")};
  g_auto(GStrv) failures = text_find_all(text, "^(?:launch|call)-failed (\\d+ \\S+.*)");
  for (char **failure = failures; *failure; failure++) {
    g_auto(GStrv) words = g_strsplit(*failure, " ", 3);
    read_failure(&watch, words[0], words[1], words[2]);
  }
  return watch;
}

void watch_clear(Watch *watch) {
  g_free(watch->fault);
  g_free(watch->refused);
  g_free(watch->unfit);
  g_free(watch->blind);
}
