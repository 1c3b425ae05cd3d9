/*
 * A blob comes from the first of these that works:
 *
 *   1. The store, if this very repository has sent it before.
 *   2. A download from this repository that another request has begun, in any process.
 *   3. The registry. The bytes go to the store as fast as they come, and from there to the guest,
 *      so that a slow guest holds up nobody who follows its download.
 *
 * Before 1 and 2, the registry must show that it would give the blob to this guest now. With 2 and
 * 3 the guest gets bytes whose digest is not yet known to be right. It would get the same from the
 * registry, and podman checks them. If a source fails halfway, the next goes on from that byte.
 */
#include "egress/cache/blob.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "egress/cache/pass_through.h"
#include "egress/cache/sockets.h"
#include "egress/cache/upstream.h"

enum {
    BLOCK_SIZE = 64 * 1024,
    LOOK_MS = 20,
    STALLED_MS = 30000,
    SOURCE_TRIES = 4,
};

enum outcome {
    OUTCOME_SENT,
    OUTCOME_TRY_AGAIN, /* the store has changed meanwhile */
    OUTCOME_FETCH,     /* only the registry can help */
};

struct delivery {
    const struct blob_store *store;
    const struct cache_request *request;
    struct cache_reply *reply;
    struct blob_key key;
    const char *url;
    uint64_t size;     /* as the guest was told, once the reply has begun */
    uint64_t position; /* of the next byte that the guest needs */

    /* While the blob comes from the registry. */
    struct blob_download *download; /* NULL if it is not being kept */
    uint64_t received;
};

/* Gives false if a blob of that size is not what the guest has asked for, or has been told of. */
static bool begin_reply(struct delivery *delivery, uint64_t size)
{
    if (delivery->reply->begun)
        return size == delivery->size;
    AUTO_TEXT_LIST struct text_list fields = {0};
    text_list_add(&fields, "Content-Type: application/octet-stream");
    delivery->size = size;
    if (!delivery->request->has_range) {
        cache_reply_begin(delivery->reply, CACHE_STATUS_OK, &fields, size);
        return true;
    }
    if (delivery->position >= size)
        return false;
    text_list_add_format(&fields, "Content-Range: bytes %ju-%ju/%ju", (uintmax_t)delivery->position,
                         (uintmax_t)size - 1, (uintmax_t)size);
    cache_reply_begin(delivery->reply, CACHE_STATUS_PARTIAL, &fields, size - delivery->position);
    return true;
}

/* Sends the next block of a file, of which the first `available` bytes can be read. */
static bool send_block(struct delivery *delivery, int fd, uint64_t available)
{
    char block[BLOCK_SIZE];
    const size_t wanted = (size_t)MIN(sizeof(block), available - delivery->position);
    const ssize_t count = pread(fd, block, wanted, (off_t)delivery->position);
    if (count <= 0 || !cache_reply_send(delivery->reply, block, (size_t)count))
        return false;
    delivery->position += (uint64_t)count;
    return true;
}

static bool send_file(struct delivery *delivery, int fd, uint64_t available)
{
    while (delivery->position < available)
        if (!send_block(delivery, fd, available))
            return false;
    return true;
}

struct probe {
    uint64_t size;
    bool is_offered;
    struct text_list hosts;
};

static bool on_probe_head(void *context, const struct upstream_head *head)
{
    struct probe *probe = context;
    /* The size tells the blob from a page that asks for a login. */
    probe->is_offered = head->status == CACHE_STATUS_OK && head->length == probe->size;
    text_list_add_all(&probe->hosts, head->hosts);
    return false;
}

static bool can_reach(const char *target)
{
    struct endpoint endpoint;
    AUTO_CLOSE int fd = endpoint_parse(target, &endpoint) ? cache_sockets_connect(&endpoint) : -1;
    return fd >= 0;
}

/* Whether this project could fetch the blob itself, with its login and under its policy. */
static bool is_entitled(const struct delivery *delivery, const struct blob_proof *proof)
{
    struct probe probe = {.size = proof->size};
    struct upstream_fetch fetch = {.url = delivery->url,
                                   .only_head = true,
                                   .asked = delivery->request,
                                   .head = on_probe_head,
                                   .context = &probe};
    upstream_fetch(&fetch);
    /* Many registries redirect only a GET, so a HEAD does not show all the hosts that it takes. */
    for (size_t i = 0; probe.is_offered && i < proof->hosts.count; i++)
        if (!text_list_has(&probe.hosts, proof->hosts.items[i]))
            probe.is_offered = can_reach(proof->hosts.items[i]);
    /* Some refuse a HEAD, and hosts change. A GET that is cut off after its head settles it. */
    if (!probe.is_offered) {
        fetch.only_head = false;
        upstream_fetch(&fetch);
    }
    text_list_free(&probe.hosts);
    return probe.is_offered;
}

static enum outcome send_stored(struct delivery *delivery, int fd, const struct blob_proof *proof)
{
    if (!is_entitled(delivery, proof))
        return OUTCOME_FETCH;
    if (!blob_store_check(delivery->store, &delivery->key, fd))
        return OUTCOME_TRY_AGAIN;
    if (!begin_reply(delivery, proof->size) || !send_file(delivery, fd, proof->size))
        return OUTCOME_FETCH;
    return OUTCOME_SENT;
}

static uint64_t size_of(int fd)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 ? (uint64_t)facts.st_size : 0;
}

/* Waits until the download has more than `known` bytes. Otherwise it says what to do instead. */
static bool await_growth(struct delivery *delivery, int part, uint64_t known, enum outcome *instead)
{
    const int64_t deadline = clock_now() + STALLED_MS;
    for (;;) {
        const bool is_live = blob_part_is_live(part);
        if (size_of(part) > known)
            return true;
        *instead = is_live ? OUTCOME_FETCH : OUTCOME_TRY_AGAIN;
        if (!is_live || clock_now() > deadline || !cache_reply_wait(delivery->reply, LOOK_MS))
            return false;
    }
}

static enum outcome follow_download(struct delivery *delivery, int part)
{
    enum outcome instead = OUTCOME_FETCH;
    AUTO_BLOB_PROOF struct blob_proof route = {0};
    if (!await_growth(delivery, part, 0, &instead))
        return instead;
    if (!blob_part_is_live(part) || !blob_store_read_route(delivery->store, &delivery->key, &route))
        return OUTCOME_TRY_AGAIN;
    if (route.size == BLOB_SIZE_UNKNOWN) {
        while (await_growth(delivery, part, size_of(part), &instead))
            continue;
        return instead;
    }
    if (!is_entitled(delivery, &route) || !begin_reply(delivery, route.size))
        return OUTCOME_FETCH;
    for (uint64_t seen = 0; seen < route.size;) {
        if (!await_growth(delivery, part, seen, &instead))
            return instead;
        seen = MIN(size_of(part), route.size);
        if (!send_file(delivery, part, seen))
            return OUTCOME_FETCH;
    }
    return OUTCOME_SENT;
}

/* Frees the claim for others at once, and then sends what the guest has yet to get of the file. */
static bool end_download(struct delivery *delivery)
{
    AUTO_CLOSE int fd = fcntl(blob_download_fd(delivery->download), F_DUPFD_CLOEXEC, 0);
    blob_download_free(delivery->download);
    delivery->download = NULL;
    return send_file(delivery, fd, delivery->received);
}

static bool on_head(void *context, const struct upstream_head *head)
{
    struct delivery *delivery = context;
    if (head->status != CACHE_STATUS_OK || !begin_reply(delivery, head->length))
        return false;
    if (delivery->download && !blob_download_begin(delivery->download, head->length, head->hosts))
        return end_download(delivery);
    return true;
}

static bool send_while_there_is_room(struct delivery *delivery)
{
    while (delivery->position < delivery->received && cache_reply_has_room(delivery->reply))
        if (!send_block(delivery, blob_download_fd(delivery->download), delivery->received))
            return false;
    return true;
}

static bool on_body(void *context, const char *data, size_t length)
{
    struct delivery *delivery = context;
    if (delivery->download && blob_download_add(delivery->download, data, length)) {
        delivery->received += length;
        /* The last bytes wait, so that a blob is in the store by the time a guest has it. */
        return delivery->received == delivery->size || send_while_there_is_room(delivery);
    }
    if (delivery->download && !end_download(delivery))
        return false;
    const size_t known = (size_t)MIN(length, delivery->position - delivery->received);
    delivery->received += length;
    delivery->position += length - known;
    return cache_reply_send(delivery->reply, data + known, length - known);
}

static bool fetch_blob(struct delivery *delivery)
{
    const struct upstream_fetch fetch = {.url = delivery->url,
                                         .asked = delivery->request,
                                         .head = on_head,
                                         .body = on_body,
                                         .context = delivery};
    const bool is_whole = upstream_fetch(&fetch);
    if (is_whole && delivery->download)
        blob_download_commit(delivery->download);
    if (delivery->download && !end_download(delivery))
        return false;
    if (is_whole)
        cache_reply_end(delivery->reply);
    return is_whole;
}

static void claim(struct delivery *delivery)
{
    if (!delivery->download && !delivery->request->has_range)
        delivery->download = blob_download_claim(delivery->store, &delivery->key);
}

static enum outcome try_store(struct delivery *delivery)
{
    /* The claim comes first, or a download could end between the look and the claim. */
    claim(delivery);
    AUTO_CLOSE int part =
        delivery->download ? -1 : blob_store_watch(delivery->store, &delivery->key);
    AUTO_BLOB_PROOF struct blob_proof proof = {0};
    AUTO_CLOSE int stored = blob_store_open(delivery->store, &delivery->key, &proof);
    if (stored >= 0) {
        blob_download_free(delivery->download);
        delivery->download = NULL;
        return send_stored(delivery, stored, &proof);
    }
    if (delivery->download)
        return OUTCOME_FETCH;
    return part >= 0 ? follow_download(delivery, part) : OUTCOME_TRY_AGAIN;
}

bool blob_serve(const struct blob_store *store, const struct endpoint *registry,
                const struct cache_request *request, struct cache_reply *reply)
{
    AUTO_FREE char *origin =
        text_format("%s:%u/%s", registry->host, registry->port, request->repository);
    AUTO_FREE char *url = upstream_url(registry, request);
    struct delivery delivery = {.store = store,
                                .request = request,
                                .reply = reply,
                                .key = {origin, cache_request_sha256(request)},
                                .url = url,
                                .position = request->offset};
    enum outcome outcome = OUTCOME_TRY_AGAIN;
    for (int tries = 0; tries < SOURCE_TRIES && outcome == OUTCOME_TRY_AGAIN; tries++)
        outcome = try_store(&delivery);
    if (outcome == OUTCOME_SENT || reply->guest_is_gone)
        return outcome == OUTCOME_SENT;
    /* A guest that resumes has most of the blob, and should not wait for all of it again. */
    if (request->has_range && !reply->begun)
        return pass_through_serve(registry, request, reply);
    claim(&delivery);
    return fetch_blob(&delivery);
}
