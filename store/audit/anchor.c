#include "store/audit/anchor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/home.h"

#define PURPOSE "yard-audit-head-1"

enum {
    KEY_VERSION = 1,
    HEAD_VERSION = 1,
    HEAD_SIZE = 512, /* one sector, which a disk writes whole or not at all */
};

pthread_mutex_t *audit_lock(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    return &mutex;
}

void audit_unlock(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

char *audit_path(const char *name)
{
    return path_join(home_places()->state, name);
}

struct signature_key audit_key_new(void)
{
    struct signature_key key;
    signature_key_from(digest_random(SIGNATURE_KEY_LENGTH).text, &key);
    return key;
}

int audit_key_write(const struct signature_key *key, struct error *error)
{
    AUTO_FREE char *path = audit_path(AUDIT_KEY);
    json_auto_t *stored = json_pack("{ss}", "secret", key->secret);
    return json_write_stored(path, KEY_VERSION, stored, error);
}

static int read_key(struct signature_key *key, struct error *error)
{
    AUTO_FREE char *path = audit_path(AUDIT_KEY);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, KEY_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return error_fail(error, "%s is missing", path);
    if (!signature_key_from(json_text(stored, "secret"), key))
        return error_fail(error, "%s is damaged: it holds no key", path);
    return 0;
}

static struct digest_text digest_head(const struct audit_head *head)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%ju:%s:%jd", (uintmax_t)head->chain.lines, head->chain.digest.text,
                  (intmax_t)head->bytes);
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, text.data, text.length);
    return digest_finish(&digest, 64);
}

/*
 * It is overwritten in place, which needs no free space. It is not synced either: a head that a
 * power cut leaves behind the log is still true.
 */
int audit_head_write(const struct audit_head *head, const struct signature_key *key,
                     struct error *error)
{
    const struct signature signature = signature_make(key, PURPOSE, digest_head(head));
    json_auto_t *stored =
        json_pack("{si sI ss sI ss}", "version", HEAD_VERSION, "lines",
                  (json_int_t)head->chain.lines, "digest", head->chain.digest.text, "bytes",
                  (json_int_t)head->bytes, "signature", signature.text);
    AUTO_FREE char *text = json_dumps(stored, JSON_COMPACT);
    AUTO_FREE char *padded = text_format("%-*s\n", HEAD_SIZE - 1, text);
    AUTO_FREE char *path = audit_path(AUDIT_HEAD);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return file_replace(path, padded, HEAD_SIZE, error);
    if (fd < 0 || io_write(fd, padded, HEAD_SIZE) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

/* With no `public`, the signature is not checked. */
static int read_head(struct audit_head *head, const char *public, struct error *error)
{
    AUTO_FREE char *path = audit_path(AUDIT_HEAD);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, HEAD_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return error_fail(error, "%s is missing", path);
    head->chain.lines = json_count(stored, "lines");
    text_store(head->chain.digest.text, sizeof(head->chain.digest.text),
               json_text(stored, "digest"));
    head->bytes = (off_t)json_count(stored, "bytes");
    if (public &&
        !signature_holds(json_text(stored, "signature"), public, PURPOSE, digest_head(head)))
        return error_fail(error, "%s was changed, or was signed with another key", path);
    return 0;
}

static bool is_missing(const char *name)
{
    AUTO_FREE char *path = audit_path(name);
    struct stat facts;
    return lstat(path, &facts) < 0 && errno == ENOENT;
}

/* The first head is written before the key, so a crash may leave that head alone. */
static bool is_unused(struct audit_reader *log)
{
    struct error ignored;
    struct audit_head head = {0};
    if (!is_missing(AUDIT_KEY))
        return false;
    if (!is_missing(AUDIT_HEAD) && (read_head(&head, NULL, &ignored) < 0 || head.chain.lines))
        return false;
    struct audit_seal seal;
    int more;
    log->offset = 0;
    while ((more = audit_reader_next(log, NULL, &ignored)) > 0)
        if (audit_seal_parse(&log->line, &seal))
            return false;
    return more == 0;
}

void audit_anchor_read(struct audit_anchor *anchor, struct audit_reader *log)
{
    *anchor = (struct audit_anchor){.state = AUDIT_ANCHOR_READY};
    if (read_key(&anchor->key, &anchor->problem) < 0)
        anchor->state = is_unused(log) ? AUDIT_ANCHOR_UNUSED : AUDIT_ANCHOR_NO_KEY;
    else if (read_head(&anchor->head, anchor->key.public, &anchor->problem) < 0)
        anchor->state = AUDIT_ANCHOR_NO_HEAD;
}

static int create(struct audit_anchor *anchor, struct error *error)
{
    anchor->key = audit_key_new();
    anchor->head = (struct audit_head){.chain = audit_chain_empty()};
    /* Only a new head is synced, and this one must be on the disk before its key is. */
    AUTO_FREE char *leftover = audit_path(AUDIT_HEAD);
    unlink(leftover);
    if (audit_head_write(&anchor->head, &anchor->key, error) < 0)
        return -1;
    return audit_key_write(&anchor->key, error);
}

void audit_anchor_obtain(struct audit_anchor *anchor, struct audit_reader *log)
{
    audit_anchor_read(anchor, log);
    if (anchor->state != AUDIT_ANCHOR_UNUSED)
        return;
    const bool made = create(anchor, &anchor->problem) == 0;
    anchor->state = made ? AUDIT_ANCHOR_READY : AUDIT_ANCHOR_NO_KEY;
}
