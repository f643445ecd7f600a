/* Preloaded, it makes every filesystem answer as ZFS does. RECORD_BYTES is the alignment that it
 * names for direct I/O, as from 2.3.2; without that it names none, as up to 2.2. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
int fstatfs(int fd, struct statfs *filesystem)
{
    const int result = (int)syscall(SYS_fstatfs, fd, filesystem);
    filesystem->f_type = 0x2fc12fc1;
    return result;
}

int statx(int directory, const char *path, int flags, unsigned mask, struct statx *file)
{
    const int result = (int)syscall(SYS_statx, directory, path, flags, mask, file);
    const char *record = getenv("RECORD_BYTES");
    if (record == NULL)
        file->stx_mask &= ~STATX_DIOALIGN;
    else
        file->stx_dio_offset_align = (unsigned)strtoul(record, NULL, 10);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
