/* `yard cache`. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "common/os/clock.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "store/blobs/blob_list.h"

static void add_to(json_t *object, const char *name, uint64_t amount)
{
    const uint64_t sum = json_count(object, name) + amount;
    json_object_set_new(object, name, json_integer((json_int_t)sum));
}

/* "HOST:PORT/REPOSITORY", as an image's name begins. */
static json_t *name_of_origin(const char *origin)
{
    static const char hub[] = "registry-1.docker.io:443/", usual_port[] = ":443/";
    const char *port = strstr(origin, usual_port);
    AUTO_FREE char *name = NULL;
    if (text_starts(origin, hub))
        name = text_format("docker.io/%s", origin + strlen(hub));
    else if (port)
        name = text_format("%.*s/%s", (int)(port - origin), origin, port + strlen(usual_port));
    return json_printable(name ? name : origin);
}

/* `repositories` has a row for each origin. The one that was used last is at the end. */
static void count_blob(int folder, const struct blob_entry *entry, json_t *repositories)
{
    for (size_t i = 0; i < entry->proofs.count; i++) {
        AUTO_BLOB_PROOF struct blob_proof proof = {0};
        if (!blob_proof_read(folder, entry->proofs.items[i], &proof))
            continue;
        json_t *row = json_incref(json_obtain_object(repositories, proof.origin));
        json_object_del(repositories, proof.origin);
        json_object_set_new(row, "name", name_of_origin(proof.origin));
        add_to(row, "blobs", 1);
        add_to(row, "bytes", entry->size);
        json_object_set_new(row, "used", json_integer(entry->used / 1000));
        json_object_set_new(repositories, proof.origin, row);
    }
}

static void list(struct request *request, int folder, const struct blob_list *blobs)
{
    json_auto_t *repositories = json_object();
    for (size_t i = 0; i < blobs->count; i++)
        count_blob(folder, &blobs->items[i], repositories);
    json_t *rows = json_array();
    const char *origin;
    json_t *row;
    json_object_foreach (repositories, origin, row)
        json_array_insert(rows, 0, row);
    json_object_set_new(request->result, "repositories", rows);
    add_to(request->result, "blobs", blobs->count);
    add_to(request->result, "bytes", blobs->bytes);
}

static void prune(struct request *request, int folder, const struct blob_list *blobs)
{
    const uint64_t seconds = MIN(json_count(request->message, "seconds"), UINT32_MAX);
    const int64_t latest = seconds ? clock_wall() - (int64_t)seconds * 1000 : INT64_MAX;
    size_t count = 0;
    uint64_t bytes = 0;
    for (; count < blobs->count && blobs->items[count].used <= latest; count++) {
        blob_list_remove(folder, &blobs->items[count]);
        bytes += blobs->items[count].size;
    }
    json_t *removed = json_obtain_object(request->result, "removed");
    add_to(removed, "blobs", count);
    add_to(removed, "bytes", bytes);
}

int operation_cache(struct request *request, struct error *error)
{
    const char *action = json_text(request->message, "action");
    if (!text_equal(action, "ls") && !text_equal(action, "prune"))
        return error_set(error, ERROR_USAGE, "`yard cache` takes ls or prune");
    AUTO_PLAN struct plan *settings = config_baseline(&request->task, error);
    if (!settings)
        return -1;
    AUTO_FREE char *cache = places_cache(&request->task);
    AUTO_FREE char *path = path_join(cache, BLOB_FOLDER);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && errno != ENOENT)
        return error_errno(error, "cannot open %s", path);
    AUTO_CLOSE int lock = folder < 0 ? -1 : blob_folder_lock(folder);
    if (folder >= 0 && lock < 0)
        return error_errno(error, "cannot lock %s", path);
    AUTO_BLOB_LIST struct blob_list blobs = {0};
    if (folder >= 0)
        blob_list_read(folder, &blobs);
    if (text_equal(action, "ls"))
        list(request, folder, &blobs);
    else
        prune(request, folder, &blobs);
    json_object_set_new(request->result, "folder", json_printable(path));
    add_to(request->result, "limit", settings->image_cache);
    return 0;
}
