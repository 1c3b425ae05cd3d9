#include "guest/net/standin.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/json.h"
#include "common/protocol/channel.h"
#include "common/text.h"

#define HOST_STANDIN "198.18.1.0" /* containers.conf has it too */

enum {
    NAME_LIMIT = 100000,
    TRIES = 16,
};

/* Names get the upper half of GUEST_PRIVATE_STANDINS, and the guest itself the lower. */
static const struct {
    uint32_t first, size;
} blocks[] = {
    [STANDIN_PUBLIC] = {29U << 24, 1U << 24},
    [STANDIN_PRIVATE] = {198U << 24 | 19U << 16, 1U << 16},
};

static const char *journal;
/* Names by their addresses as text. jansson keeps the order, and the longest unused is first. */
static json_t *names;

static struct address_text text_of(uint32_t address)
{
    const struct address plain = address_from_v4(&address);
    return address_text(&plain);
}

static void remember(const char *address, const char *name)
{
    json_t *text = json_string(name);
    json_object_del(names, address);
    if (json_object_size(names) == NAME_LIMIT)
        json_object_del(names, json_object_iter_key(json_object_iter(names)));
    json_object_set_new(names, address, text);
}

void standin_load(const char *journal_path)
{
    journal = journal_path;
    json_decref(names);
    names = json_object();
    FILE *lines = fopen(journal, "re");
    if (!lines)
        return;
    for (char line[512]; fgets(line, sizeof(line), lines);) {
        char *name = text_trim(line);
        const char *address = strsep(&name, " ");
        if (name)
            remember(address, name);
    }
    fclose(lines);
}

/* Some programs take an address that ends in 0 or 255 for a network's own. */
static uint32_t candidate(const char *name, enum standin_kind kind, unsigned try)
{
    AUTO_FREE char *seed = text_format("%u %s", try, name);
    const uint64_t hash = strtoull(digest_of_text(seed, 16).text, NULL, 16);
    const uint32_t network = (uint32_t)(hash >> 32) % blocks[kind].size & ~0xffU;
    return htonl(blocks[kind].first + network + 1 + (uint32_t)hash % 254);
}

static const char *name_at(uint32_t address)
{
    return json_string_value(json_object_get(names, text_of(address).text));
}

/* The name's own, or a free one. If there is neither, it takes its first from another name. */
static uint32_t choose(const char *name, enum standin_kind kind)
{
    for (unsigned try = 0; try < TRIES; try++) {
        const uint32_t address = candidate(name, kind, try);
        if (!name_at(address) || text_equal(name_at(address), name))
            return address;
    }
    return candidate(name, kind, 0);
}

uint32_t standin_for(const char *name, enum standin_kind kind)
{
    if (text_equal(name, GUEST_HOST_NAME))
        return inet_addr(HOST_STANDIN);
    const uint32_t address = choose(name, kind);
    if (!text_equal(name_at(address), name)) {
        AUTO_CLOSE int fd = open(journal, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
        dprintf(fd, "%s %s\n", text_of(address).text, name);
    }
    remember(text_of(address).text, name);
    return address;
}

bool standin_any_given(void)
{
    return access(journal, F_OK) == 0;
}

static bool is_within(uint32_t address, const char *block)
{
    const struct address plain = address_from_v4(&address);
    struct address_range range;
    return address_parse_range(block, &range) && address_in(&plain, &range);
}

bool standin_is_reserved(uint32_t address)
{
    return is_within(address, GUEST_PUBLIC_STANDINS) || is_within(address, GUEST_PRIVATE_STANDINS);
}

char *standin_host(uint32_t address)
{
    if (address == inet_addr(HOST_STANDIN))
        return text_copy(GUEST_HOST_NAME);
    if (name_at(address))
        return text_copy(name_at(address));
    return standin_is_reserved(address) ? NULL : text_copy(text_of(address).text);
}
