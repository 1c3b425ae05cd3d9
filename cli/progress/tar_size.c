#include "cli/progress/tar_size.h"

#include <ftw.h>
#include <sys/param.h>
#include <sys/stat.h>

#define BLOCK UINT64_C(512)
#define RECORD (20 * BLOCK)

enum {
    OPEN_FOLDERS = 16
};

/* nftw passes no context. */
static uint64_t counted;

static int count_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)path, (void)place;
    counted += BLOCK;
    if (kind == FTW_F)
        counted += roundup((uint64_t)facts->st_size, BLOCK);
    return 0;
}

uint64_t tar_size(const char *path)
{
    /* Two empty blocks end the stream, which is written in whole records. */
    counted = 2 * BLOCK;
    nftw(path, count_entry, OPEN_FOLDERS, FTW_PHYS);
    return roundup(counted, RECORD);
}
