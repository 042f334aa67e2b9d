// Lays the layer over the file system, in a mount namespace of the calling process.
//
// Without privileges, an overlay cannot cover a folder that has a mount point below it. So the
// whole file system is first made read-only, and then each largest folder with none is covered.
#include "harness/sandbox/ways.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

// They hold the kernel's interfaces and the sockets of services, and no files of the user's.
static const char *const LEFT_ALONE[] = {"/proc", "/sys", "/dev", "/run", NULL};

typedef struct {
  GPtrArray *mount_points;
  char *work; // The overlays' working folders. Like the layer, it is named from the current folder.
  const char *layer;
  guint count;
} Mounts;

static bool write_setting(const char *path, const char *text) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  bool written = write(fd, text, strlen(text)) > 0;
  close(fd);
  return written;
}

static bool enter_namespace(const char *folder) {
  if (unshare(CLONE_NEWNS) == 0)
    return true;
  // A user namespace knows one owner and one group. Files of any other cannot be changed in it.
  struct stat about;
  if (stat(folder, &about) != 0 || about.st_uid != geteuid() || about.st_gid != getegid())
    return false;
  g_autofree char *user = g_strdup_printf("%u %u 1", about.st_uid, about.st_uid);
  g_autofree char *group = g_strdup_printf("%u %u 1", about.st_gid, about.st_gid);
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
    return false;
  return write_setting("/proc/self/setgroups", "deny") &&
         write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

static GPtrArray *list_mount_points(void) {
  GPtrArray *points = g_ptr_array_new_with_free_func(g_free);
  FILE *table = setmntent("/proc/self/mounts", "r");
  if (!table)
    return points;
  for (struct mntent *entry; (entry = getmntent(table));)
    g_ptr_array_add(points, g_strdup(entry->mnt_dir));
  endmntent(table);
  return points;
}

static bool has_mount_below(const Mounts *mounts, const char *path) {
  for (guint i = 0; i < mounts->mount_points->len; i++) {
    const char *point = mounts->mount_points->pdata[i];
    if (path_is_within(point, path) && !g_str_equal(point, path))
      return true;
  }
  return false;
}

static bool set_read_only(const char *path, bool read_only) {
  enum { READ_ONLY = 1, RECURSIVE = 0x8000 };
  guint64 set_and_clear[4] = {0}; // A struct mount_attr, which older C libraries lack.
  set_and_clear[read_only ? 0 : 1] = READ_ONLY;
  return syscall(SYS_mount_setattr, AT_FDCWD, path, RECURSIVE, set_and_clear,
                 sizeof set_and_clear) == 0;
}

// A folder that cannot be covered stays read-only.
static void mount_overlay(Mounts *mounts, const char *path) {
  g_autofree char *upper = g_build_filename(mounts->layer, path, NULL);
  g_autofree char *work = g_strdup_printf("%s/%u", mounts->work, mounts->count++);
  g_mkdir_with_parents(upper, 0755);
  mkdir(work, 0700);
  // Named by their descriptors, paths may hold the commas and colons that options cannot.
  int lower_fd = open(path, O_PATH | O_CLOEXEC);
  int upper_fd = open(upper, O_PATH | O_CLOEXEC);
  g_autofree char *options =
      g_strdup_printf("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=%s,userxattr,"
                      "volatile",
                      lower_fd, upper_fd, work);
  mount("warpdiff", path, "overlay", 0, options);
  close(lower_fd);
  close(upper_fd);
}

static void cover(Mounts *mounts, const char *path) {
  struct stat about;
  if (lstat(path, &about) != 0 || !S_ISDIR(about.st_mode) || g_strv_contains(LEFT_ALONE, path))
    return;
  if (!has_mount_below(mounts, path)) {
    mount_overlay(mounts, path);
    return;
  }
  g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    cover(mounts, inner);
  }
}

// Brings back, at `path`, the folder that was opened there before it was covered.
static bool uncover(int fd, const char *path) {
  g_autofree char *real = g_strdup_printf("/proc/self/fd/%d", fd);
  return mount(real, path, NULL, MS_BIND, NULL) == 0;
}

// Whether the folder is on one of our overlays, and not on a read-only one of a container.
static bool is_covered(const char *folder) {
  struct statfs about;
  if (statfs(folder, &about) != 0 || about.f_type != OVERLAYFS_SUPER_MAGIC)
    return false;
  return access(folder, W_OK) == 0 || errno != EROFS;
}

bool overlay_enter(const char *folder, const char *layer, const char *ours) {
  if (!enter_namespace(folder) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
    return false;
  g_autoptr(GPtrArray) mount_points = list_mount_points();
  if (mount(ours, ours, NULL, MS_BIND, NULL) != 0 || !set_read_only("/", true))
    return false;
  for (const char *const *path = LEFT_ALONE; *path; path++)
    if (!g_str_equal(*path, "/run")) // A socket works without.
      set_read_only(*path, false);
  g_autofree char *beside = g_path_get_dirname(layer);
  if (!set_read_only(ours, false) || chdir(beside) != 0)
    return false;

  g_autofree char *layer_name = g_path_get_basename(layer);
  char work[] = "work-XXXXXX";
  Mounts mounts = {mount_points, .work = g_mkdtemp(work), .layer = layer_name};
  if (!mounts.work)
    return false;
  // The folders above the user's may belong to others, so the overlay could not make them itself.
  g_autofree char *mirrored = g_build_filename(layer_name, folder, NULL);
  g_mkdir_with_parents(mirrored, 0755);

  // NVIDIA's multi-process service is reached through sockets and shared memory.
  const char *service = g_getenv("CUDA_MPS_PIPE_DIRECTORY");
  if (!service)
    service = "/tmp/nvidia-mps";
  int service_fd = open(service, O_PATH | O_CLOEXEC);
  int ours_fd = open(ours, O_PATH | O_CLOEXEC);
  cover(&mounts, "/");
  cover(&mounts, "/run/media");
  if (service_fd >= 0)
    uncover(service_fd, service);
  else
    cover(&mounts, "/dev/shm");
  return uncover(ours_fd, ours) && is_covered(folder) && chdir(folder) == 0;
}
