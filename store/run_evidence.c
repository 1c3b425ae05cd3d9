#include "store/run_evidence.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/signing/run_fault.h"
#include "common/signing/run_files.h"
#include "common/text.h"
#include "store/audit.h"
#include "store/runs.h"

static const char replacement[] = {'\xef', '\xbf', '\xbd'};

enum {
    CHARACTER_LIMIT = 4 /* bytes */
};

/* The length of the character that ends `bytes`, or 0 if that is NUL or is not UTF-8. */
static size_t last_character(const char *bytes, size_t length)
{
    const unsigned char last = (unsigned char)bytes[length - 1];
    if (last < 0x80)
        return last != 0;
    for (size_t size = 2; size <= MIN(length, CHARACTER_LIMIT); size++) {
        json_auto_t *valid = json_stringn(bytes + length - size, size);
        if (valid)
            return size;
    }
    return 0;
}

/* It works from the end, since replacements take more room. Gives how many bytes did not fit. */
static size_t take_tail(const char *bytes, size_t length, struct buffer *tail)
{
    AUTO_FREE char *text = memory_new(RUN_OUTPUT_TAIL_LIMIT);
    size_t room = RUN_OUTPUT_TAIL_LIMIT;
    while (length) {
        const size_t valid = last_character(bytes, length);
        const size_t size = valid ? valid : sizeof(replacement);
        if (size > room)
            break;
        room -= size;
        length -= MAX(valid, 1);
        memcpy(text + room, valid ? bytes + length : replacement, size);
    }
    buffer_add(tail, text + room, RUN_OUTPUT_TAIL_LIMIT - room);
    return length;
}

int run_evidence_read_output(const char *id, struct run_output *output, struct error *error)
{
    AUTO_FREE char *path = runs_file(id, "output");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return 0;
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot read %s", path);
    /* A little more than fits, so that a character on the border is seen whole. */
    const size_t wanted = (size_t)MIN(facts.st_size, RUN_OUTPUT_TAIL_LIMIT + CHARACTER_LIMIT);
    const off_t start = facts.st_size - (off_t)wanted;
    AUTO_FREE char *bytes = memory_new(wanted + 1);
    const ssize_t length = pread(fd, bytes, wanted, start);
    if (length < 0)
        return error_errno(error, "cannot read %s", path);
    output->omitted = (uint64_t)start + take_tail(bytes, (size_t)length, &output->tail);
    return 0;
}

void run_evidence_free_output(struct run_output *output)
{
    buffer_free(&output->tail);
}

int run_evidence_verify(const json_t *record, struct error *error)
{
    if (text_equal(json_text(record, "outcome"), "running"))
        return error_fail(error, "it is still going, and its files are signed when it ends");
    struct signature_key key = {0};
    if (json_at(record, "signature") && audit_signing_key(&key, error) < 0)
        return -1;
    AUTO_FREE char *folder = runs_file(json_text(record, "id"), "");
    AUTO_RUN_FILES struct run_files files = {0};
    if (run_files_add_folder(&files, folder, error) < 0)
        return -1;
    json_auto_t *digests = run_files_digests(&files);
    const struct run_fault fault = run_fault_find(record, digests, key.public);
    if (text_equal(fault.kind, RUN_FAULT_OTHER_KEY))
        return error_fail(error, "it was signed with another key than this host's");
    return fault.kind ? error_fail(error, "%s", fault.detail) : 0;
}
