#include "guest/net/compose.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "common/text.h"

#define SUFFIX "." GUEST_SERVICE_DOMAIN
/* podman's resolver keeps a file for each network, with lines of "ID IPV4,… IPV6,… NAME,…". */
#define RECORDS GUEST_RUNTIME "/containers/networks/aardvark-dns"

struct search {
    const char *word; /* ",NAME," */
    struct address *address;
};

bool compose_is_service_name(const char *name)
{
    return text_ends(name, SUFFIX);
}

static int search_network(void *context, const char *folder, const char *network)
{
    const struct search *search = context;
    AUTO_FREE char *path = path_join(folder, network);
    AUTO_FREE char *text = file_text(path);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *fields[4];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        AUTO_FREE char *names = text_format(",%s,", fields[3] ? fields[3] : "");
        if (strcasestr(names, search->word) &&
            address_parse(strsep(&fields[1], ","), search->address))
            return 1;
    }
    return 0;
}

bool compose_find(const char *name, struct address *address)
{
    AUTO_FREE char *word = text_format(",%.*s,", (int)(strlen(name) - strlen(SUFFIX)), name);
    return file_each(RECORDS, search_network, &(struct search){word, address}) == 1;
}

int compose_connect(const char *name, uint16_t port, enum transport transport)
{
    struct address address;
    AUTO_FREE char *path =
        text_format("/proc/%ju/ns/net", (uintmax_t)host_figure(RECORDS "/aardvark.pid", ""));
    AUTO_CLOSE int theirs = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int ours = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (ours < 0 || !compose_find(name, &address) || setns(theirs, CLONE_NEWNET) < 0) {
        errno = EHOSTUNREACH;
        return -1;
    }
    const int fd = address_connect(&address, port, transport);
    if (setns(ours, CLONE_NEWNET) < 0)
        abort();
    return fd;
}
