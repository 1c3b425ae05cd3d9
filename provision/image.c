#include "provision/image.h"

#include <string.h>
#include <unistd.h>

#include "common/advice.h"
#include "common/digest.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/subordinate.h"
#include "common/places.h"
#include "common/text.h"
#include "provision/bundle.h"
#include "provision/cache.h"
#include "provision/download.h"

#define FETCHED_PREFIX "sha256-"
/* Its key does not follow the recipe, since a host that imports may have no way to build. */
#define IMPORTED "imported"
#define WAITING "Waiting for the guest image, which another start is preparing"

struct hashing {
    struct digest digest;
    struct error *error;
};

struct source {
    const char *location, *digest;
};

static int hash_recipe_file(void *context, const char *folder, const char *name)
{
    struct hashing *hashing = context;
    AUTO_FREE char *path = path_join(folder, name);
    digest_add_text(&hashing->digest, name);
    return digest_add_file(&hashing->digest, path, hashing->error);
}

static int default_key(struct digest_text *key, struct error *error)
{
    AUTO_FREE char *recipe = places_template("image");
    struct hashing hashing = {.error = error};
    if (!host_architecture())
        return error_fail(error, "yard's own images are for x86_64 and aarch64 only");
    if (!file_exists(recipe))
        return error_fail(error, "yard's templates folder is missing");
    digest_start(&hashing.digest);
    digest_add_text(&hashing.digest, host_architecture()->name);
    if (file_each(recipe, hash_recipe_file, &hashing) < 0)
        return -1;
    *key = digest_finish(&hashing.digest, 16);
    return 0;
}

static void report_progress(const struct task *task, const char *line)
{
    static const char *const stages[] = {"I: running apt-get", "I: downloading", "I: extracting",
                                         "I: installing", "I: packing"};
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (text_starts(line, stages[i]))
            task_report(task, TASK_DETAIL, "%s", line + strlen("I: "));
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    (void)context;
    AUTO_FREE char *script = places_template("image/build.sh");
    AUTO_FREE char *mmdebstrap = program_find(task, "mmdebstrap");
    struct subordinate_ids ids;
    if (!mmdebstrap)
        return advice_missing("mmdebstrap", error);
    if (!file_exists(IMAGE_KEYRING))
        return advice_missing(IMAGE_KEYRING_PACKAGE, error);
    if (geteuid() != 0 && !subordinate_find(&ids)) {
        error_fail(error, "building the guest image needs subordinate ids, and this user has none");
        return error_hint(error, "run `" ADVICE_SUBORDINATE_IDS
                                 "`, or `yard image import` one that another user exported");
    }
    task_report(task, TASK_STEP, "Building the guest image from Debian 13 (a minute or two)");
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS(script, draft, host_architecture()->debian, IMAGE_KEYRING),
        .line = report_progress};
    AUTO_FREE char *path = path_join(draft, BUNDLE_RECORD);
    json_auto_t *record = json_pack("{ss sI}", "arch", host_architecture()->name, "built",
                                    (json_int_t)(clock_wall() / 1000));
    return program_run(&program, task, error) < 0
               ? -1
               : json_write_stored(path, BUNDLE_VERSION, record, error);
}

static int unpack(void *context, const char *draft, const struct task *task, struct error *error)
{
    const struct source *source = context;
    AUTO_FREE char *copy = path_join(draft, "download");
    if (*source->digest) {
        task_report(task, TASK_STEP, "Fetching the guest image");
        if (download_file(source->location, source->digest, copy, task, error) < 0)
            return -1;
    }
    task_report(task, TASK_STEP, "Unpacking the guest image");
    const int result = bundle_unpack(*source->digest ? copy : source->location, draft, task, error);
    unlink(copy);
    return result;
}

static char *obtain_built(bool again, const struct task *task, struct error *error)
{
    struct digest_text key;
    if (default_key(&key, error) < 0)
        return NULL;
    char *folder = (again ? cache_replace : cache_obtain)(
        &(struct cache_recipe){"images", key.text, WAITING, build, NULL}, task, error);
    if (!folder)
        error_prefix(error, "cannot build the guest image");
    return folder;
}

static char *fetched_key(const json_t *entry)
{
    return text_format(FETCHED_PREFIX "%.32s", json_text(entry, "digest") + strlen("sha256:"));
}

static char *fetch(const json_t *entry, const struct task *task, struct error *error)
{
    struct source source = {json_text(entry, "location"), json_text(entry, "digest")};
    AUTO_FREE char *key = fetched_key(entry);
    char *folder =
        cache_obtain(&(struct cache_recipe){"images", key, WAITING, unpack, &source}, task, error);
    if (!folder)
        error_prefix(error, "cannot use the image %s", source.location);
    return folder;
}

static bool suits_host(const json_t *entry)
{
    return text_equal(json_text(entry, "arch"), host_architecture()->name);
}

int image_check_sources(const json_t *sources, struct error *error)
{
    if (!json_array_size(sources) || !host_architecture())
        return 0;
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (suits_host(json_array_get(sources, i)))
            return 0;
    return error_set(error, ERROR_CONFIG, "images: none is for this host, which is %s",
                     host_architecture()->name);
}

char *image_obtain(const json_t *sources, const struct task *task, struct error *error)
{
    if (!json_array_size(sources) || !host_architecture()) {
        char *imported = cache_find(task, "images", IMPORTED);
        return imported ? imported : obtain_built(false, task, error);
    }
    if (image_check_sources(sources, error) < 0)
        return NULL;
    bool tried = false;
    size_t index;
    json_t *entry;
    json_array_foreach (sources, index, entry) {
        if (!suits_host(entry))
            continue;
        if (tried)
            task_report(task, TASK_NOTICE, "%s", error->message);
        char *folder = fetch(entry, task, error);
        if (folder || error->code == ERROR_CANCELLED)
            return folder;
        tried = true;
    }
    return NULL;
}

char *image_find_default(const struct task *task)
{
    struct digest_text key;
    struct error ignored;
    char *imported = cache_find(task, "images", IMPORTED);
    return imported || default_key(&key, &ignored) < 0 ? imported
                                                       : cache_find(task, "images", key.text);
}

char *image_find(const json_t *sources, const struct task *task)
{
    if (!json_array_size(sources))
        return image_find_default(task);
    char *folder = NULL;
    for (size_t i = 0; i < json_array_size(sources) && !folder; i++) {
        AUTO_FREE char *key = fetched_key(json_array_get(sources, i));
        folder = cache_find(task, "images", key);
    }
    return folder;
}

char *image_rebuild(const struct task *task, struct error *error)
{
    char *folder = obtain_built(true, task, error);
    if (folder)
        cache_remove(task, "images", IMPORTED);
    return folder;
}

char *image_import(const char *path, const char *digest, const struct task *task,
                   struct error *error)
{
    const struct cache_recipe recipe = {"images", IMPORTED, WAITING, unpack,
                                        &(struct source){path, digest}};
    char *folder = cache_replace(&recipe, task, error);
    if (!folder)
        error_prefix(error, "cannot use the image %s", path);
    return folder;
}

json_t *image_describe(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, BUNDLE_RECORD);
    json_auto_t *record = NULL;
    struct error ignored;
    json_read_stored(path, BUNDLE_VERSION, &record, &ignored);
    return json_pack("{so so sI sI ss}", "id", json_printable(path_name(folder)), "arch",
                     json_printable(json_text(record, "arch")), "built",
                     (json_int_t)json_count(record, "built"), "bytes",
                     (json_int_t)file_usage(folder), "source",
                     text_starts(path_name(folder), FETCHED_PREFIX) ? "fetched" : "default");
}
