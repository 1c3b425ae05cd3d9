#include "share/filter/moved.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "share/host/disk.h"
#include "share/host/rules.h"

enum {
    RECHECK_MS = 20
};

struct place {
    uint64_t mount;
    char *source;
    int64_t checked_at;
    bool has_moved;
};

static struct place *places;
static size_t count;

void moved_start(void)
{
    const struct share_list *shares = &rules_given()->shares;
    while (count)
        free(places[--count].source);
    places = memory_resize(places, shares->count, sizeof(*places));
    for (; count < shares->count; count++) {
        struct facts facts = {0};
        AUTO_CLOSE int fd = disk_open(shares->items[count].path, O_PATH);
        disk_facts(fd, &facts);
        places[count] =
            (struct place){.mount = facts.mount, .source = disk_mount_source(facts.mount)};
    }
}

bool moved_away(const char *path)
{
    const struct share *share = rules_share_of(path);
    /* A single file is meant to stay as it was. */
    if (!share || share->is_file)
        return false;
    struct place *place = &places[share - rules_given()->shares.items];
    if (clock_now() - place->checked_at >= RECHECK_MS) {
        AUTO_FREE char *source = disk_mount_source(place->mount);
        place->has_moved = !text_equal(source, place->source);
        place->checked_at = clock_now();
    }
    return place->has_moved;
}
