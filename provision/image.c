#include "provision/image.h"

#include <string.h>
#include <unistd.h>

#include "common/advice.h"
#include "common/digest.h"
#include "common/escape.h"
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
#include "provision/prebuilt.h"

#define FETCHED_PREFIX "sha256-"
#define PREBUILT_PREFIX "prebuilt-"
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
        return error_fail(error, "yard is not fully installed: its folder %s is missing", recipe);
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
    task_report(task, TASK_STEP, "Building the guest image from Debian 13 (a few minutes)");
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS(script, draft, host_architecture()->debian, IMAGE_KEYRING),
        .line = report_progress};
    AUTO_FREE char *path = path_join(draft, BUNDLE_RECORD);
    json_auto_t *record = json_pack("{ss sI}", "arch", host_architecture()->name, "built",
                                    (json_int_t)(clock_wall() / 1000));
    if (program_run(&program, task, error) < 0)
        return -1;
    return json_write_stored(path, BUNDLE_VERSION, record, error);
}

static int unpack(void *context, const char *draft, const struct task *task, struct error *error)
{
    const struct source *source = context;
    AUTO_FREE char *copy = path_join(draft, "download");
    if (*source->digest) {
        struct meter meter = {.task = task, .what = "Fetching the guest image"};
        task_report(task, TASK_STEP, "%s", meter.what);
        if (download_file(source->location, source->digest, copy, &meter, error) < 0)
            return -1;
    }
    const int result = bundle_unpack(*source->digest ? copy : source->location, draft, task, error);
    unlink(copy);
    if (result == 0)
        task_report(task, TASK_PROGRESS, "Writing the guest image to the disk");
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

/* Without a digest it follows the recipe, so that an upgrade that needs a new image asks again. */
static char *prebuilt_key(const struct prebuilt *prebuilt, struct error *error)
{
    if (prebuilt->digest)
        return text_format(PREBUILT_PREFIX "%.16s", prebuilt->digest + strlen("sha256:"));
    struct digest_text recipe;
    if (default_key(&recipe, error) < 0)
        return NULL;
    AUTO_FREE char *both = text_format("%s %s", recipe.text, prebuilt->location);
    return text_format(PREBUILT_PREFIX "%s", digest_of_text(both, 16).text);
}

static int unpack_prebuilt(void *context, const char *draft, const struct task *task,
                           struct error *error)
{
    const struct prebuilt *prebuilt = context;
    AUTO_FREE char *digest = prebuilt_digest(prebuilt, task, error);
    if (!digest)
        return -1;
    return unpack(&(struct source){prebuilt->location, digest}, draft, task, error);
}

/* A failure starts no build: that takes minutes, and would hide a file that was tampered with. */
static char *obtain_prebuilt(struct prebuilt *prebuilt, bool again, const struct task *task,
                             struct error *error)
{
    AUTO_FREE char *key = prebuilt_key(prebuilt, error);
    if (!key)
        return NULL;
    const struct cache_recipe recipe = {"images", key, WAITING, unpack_prebuilt, prebuilt};
    char *folder = (again ? cache_replace : cache_obtain)(&recipe, task, error);
    if (folder)
        return folder;
    error_prefix(error, "cannot use the image %s", prebuilt->location);
    error_record_hint(error, "try again, set " PREBUILT_VARIABLE " to another address, or build "
                             "the image on this host with `yard image build`");
    return NULL;
}

/* One that was imported or built here, which comes before a prebuilt one. */
static char *find_own(const struct task *task)
{
    struct digest_text key;
    struct error ignored;
    char *imported = cache_find(task, "images", IMPORTED);
    if (imported)
        return imported;
    if (default_key(&key, &ignored) < 0)
        return NULL;
    return cache_find(task, "images", key.text);
}

static char *obtain_default(const struct task *task, struct error *error)
{
    char *own = find_own(task);
    if (own)
        return own;
    AUTO_PREBUILT struct prebuilt prebuilt = {0};
    if (prebuilt_find(&prebuilt, task, error) < 0)
        return NULL;
    if (prebuilt.location)
        return obtain_prebuilt(&prebuilt, false, task, error);
    return obtain_built(false, task, error);
}

static char *fetched_key(const struct image_source *entry)
{
    return text_format(FETCHED_PREFIX "%.32s", entry->digest + strlen("sha256:"));
}

static char *fetch(const struct image_source *entry, const struct task *task, struct error *error)
{
    struct source source = {entry->location, entry->digest};
    AUTO_FREE char *key = fetched_key(entry);
    char *folder =
        cache_obtain(&(struct cache_recipe){"images", key, WAITING, unpack, &source}, task, error);
    if (!folder)
        error_prefix(error, "cannot use the image %s", source.location);
    return folder;
}

static bool suits_host(const struct image_source *entry)
{
    return text_equal(entry->arch, host_architecture()->name);
}

static bool is_empty(const struct image_sources *sources)
{
    return !sources || sources->count == 0;
}

int image_check_sources(const struct image_sources *sources, struct error *error)
{
    if (is_empty(sources) || !host_architecture())
        return 0;
    for (size_t i = 0; i < sources->count; i++)
        if (suits_host(&sources->items[i]))
            return 0;
    return error_set(error, ERROR_CONFIG, "images: none is for this host, which is %s",
                     host_architecture()->name);
}

char *image_obtain(const struct image_sources *sources, const struct task *task,
                   struct error *error)
{
    if (is_empty(sources) || !host_architecture())
        return obtain_default(task, error);
    if (image_check_sources(sources, error) < 0)
        return NULL;
    bool tried = false;
    for (size_t i = 0; i < sources->count; i++) {
        const struct image_source *entry = &sources->items[i];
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
    char *own = find_own(task);
    if (own)
        return own;
    struct error ignored;
    AUTO_PREBUILT struct prebuilt prebuilt = {0};
    if (prebuilt_find(&prebuilt, task, &ignored) < 0 || !prebuilt.location)
        return NULL;
    AUTO_FREE char *key = prebuilt_key(&prebuilt, &ignored);
    return key ? cache_find(task, "images", key) : NULL;
}

char *image_find(const struct image_sources *sources, const struct task *task)
{
    if (is_empty(sources))
        return image_find_default(task);
    char *folder = NULL;
    for (size_t i = 0; i < sources->count && !folder; i++) {
        AUTO_FREE char *key = fetched_key(&sources->items[i]);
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

/* Removes what find_own would give. */
static int remove_own(const struct task *task, struct error *error)
{
    for (;;) {
        AUTO_FREE char *own = find_own(task);
        if (!own)
            return 0;
        if (!cache_remove(task, "images", path_name(own)))
            return error_fail(
                error,
                "the image was fetched, but %s is busy or cannot be removed, and stays the default",
                own);
    }
}

char *image_refetch(const struct task *task, struct error *error)
{
    AUTO_PREBUILT struct prebuilt prebuilt = {0};
    if (prebuilt_find(&prebuilt, task, error) < 0)
        return NULL;
    if (!prebuilt.location) {
        error_record(error, ERROR_CONFIG, "yard has no address to fetch a guest image from");
        error_record_hint(error, "set " PREBUILT_VARIABLE " to one, or run `yard image build`");
        return NULL;
    }
    AUTO_FREE char *folder = obtain_prebuilt(&prebuilt, true, task, error);
    if (!folder || remove_own(task, error) < 0)
        return NULL;
    return text_copy(folder);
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

struct image_summary image_describe(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, BUNDLE_RECORD);
    json_auto_t *record = NULL;
    struct error ignored;
    json_read_stored(path, BUNDLE_VERSION, &record, &ignored);
    const bool fetched = text_starts(path_name(folder), FETCHED_PREFIX);
    struct image_summary summary = {
        .built = (int64_t)json_count(record, "built"),
        .bytes = file_usage(folder),
        .origin = fetched ? IMAGE_FETCHED : IMAGE_DEFAULT,
    };
    AUTO_FREE char *id = escape_terminal(path_name(folder), ESCAPE_KEEP_LINES);
    AUTO_FREE char *arch = escape_terminal(json_text(record, "arch"), ESCAPE_KEEP_LINES);
    text_store(summary.id, sizeof(summary.id), id);
    text_store(summary.arch, sizeof(summary.arch), arch);
    return summary;
}
