#include "common/os/subordinate.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/os/account.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text.h"

static bool find_range(const char *path, const char *user, uint64_t *start, uint64_t *count)
{
    AUTO_FREE char *text = file_text(path);
    AUTO_FREE char *number = text_format("%u", geteuid());
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *owner = strsep(&line, ":"), *first = strsep(&line, ":");
        if (line && (text_equal(owner, user) || text_equal(owner, number)) &&
            text_to_number(first, UINT32_MAX, start) && text_to_number(line, UINT32_MAX, count) &&
            *count > 1)
            return true;
    }
    return false;
}

bool subordinate_find(struct subordinate_ids *ids)
{
    AUTO_FREE char *user = account_name();
    uint64_t uid, gid, uids, gids;
    AUTO_FREE char *helper = program_find(NULL, "newuidmap");
    if ((!helper && geteuid() != 0) || !find_range("/etc/subuid", user, &uid, &uids) ||
        !find_range("/etc/subgid", user, &gid, &gids))
        return false;
    *ids = (struct subordinate_ids){(uint32_t)uid, (uint32_t)gid, (uint32_t)MIN(uids, gids)};
    return true;
}
