#include "cli/git_remote/refs.h"

#include <string.h>

#include "cli/git_remote/packet.h"
#include "cli/output.h"
#include "common/escape.h"
#include "common/text.h"

enum {
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64,
    REF_LIMIT = 200000,
    LONGEST_NAME = 1024,
};

/* Git prints these names, and its own rules let through characters that steer a terminal. */
static bool is_safe_name(const char *name)
{
    if (strlen(name) > LONGEST_NAME || strpbrk(name, " \t~^:?*[\\") || strstr(name, ".."))
        return false;
    AUTO_FREE char *escaped = escape_terminal(name, ESCAPE_ONE_LINE);
    return text_equal(escaped, name);
}

/* NULL for the other kinds, such as replacements and notes, which change what git shows. */
static char *name_on_host(const char *name)
{
    if (text_equal(name, "HEAD") || text_starts(name, "refs/heads/"))
        return text_copy(name);
    if (text_starts(name, "refs/tags/") && !text_ends(name, "^{}"))
        return text_format(REFS_TAGS "%s", name + strlen("refs/tags/"));
    return NULL;
}

static int add_ref(struct refs *refs, const char *line, struct error *error)
{
    /* The end of a shallow clone's history. Git finds out by itself if that leaves a hole. */
    const bool is_shallow = text_starts(line, "shallow ");
    const char *start = is_shallow ? line + strlen("shallow ") : line;
    const size_t digits = strspn(start, "0123456789abcdef");
    const bool is_id = digits == SHA1_DIGITS || digits == SHA256_DIGITS;
    if (!is_id || start[digits] != (is_shallow ? '\0' : ' '))
        return error_set(error, ERROR_PROTOCOL, "the VM's list of refs is malformed");
    AUTO_FREE char *id = text_slice(start, digits);
    text_list_add(&refs->ids, id);
    AUTO_FREE char *name = is_shallow ? NULL : name_on_host(start + digits + 1);
    if (name && is_safe_name(name))
        text_list_add_format(&refs->lines, "%s %s", id, name);
    else if (name)
        output_notice("left out %.200s, whose name is not safe to show", name);
    return 0;
}

int refs_read(int fd, struct refs *refs, struct error *error)
{
    for (;;) {
        AUTO_FREE char *line = NULL;
        if (packet_read(fd, &line, error) < 0)
            return -1;
        if (!line)
            return 0;
        if (refs->ids.count == REF_LIMIT)
            return error_fail(error, "it has more than %d refs", REF_LIMIT);
        if (add_ref(refs, line, error) < 0)
            return -1;
    }
}

bool refs_use_sha256(const struct refs *refs)
{
    return refs->ids.count > 0 && strlen(refs->ids.items[0]) == SHA256_DIGITS;
}

void refs_free(struct refs *refs)
{
    text_list_free(&refs->lines);
    text_list_free(&refs->ids);
}
