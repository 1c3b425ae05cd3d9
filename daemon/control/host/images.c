/* `yard image`. */
#include <stdlib.h>
#include <string.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/job/runtime.h"
#include "provision/bundle.h"
#include "provision/cache.h"
#include "provision/image.h"

struct cached_image {
    struct image_summary summary;
    bool in_use;
};

struct cached_images {
    struct cached_image *items;
    size_t count;
    char *current; /* the default image's folder, or NULL */
    struct text_list in_use;
};

static void free_images(struct cached_images *images)
{
    free(images->items);
    free(images->current);
    text_list_free(&images->in_use);
}

/* It fails if some VM's record cannot be read, but still adds the images of all the others. */
static int list_in_use(struct text_list *ids, struct error *error)
{
    AUTO_PROJECTS struct project_list projects = project_list();
    int result = 0;
    for (size_t i = 0; i < projects.count; i++) {
        AUTO_RUNTIME struct runtime runtime = {0};
        if (runtime_read(&projects.items[i], &runtime, error) < 0)
            result = error_wrap(error, "it is not known which images are in use");
        if (runtime.facts)
            text_list_add(ids, runtime.facts->image.id);
    }
    return result;
}

static int add_image(void *context, const char *folder, const char *name)
{
    struct cached_images *images = context;
    AUTO_FREE char *path = path_join(folder, name);
    if (strchr(name, '.'))
        return 0;
    struct cached_image image = {image_describe(path), text_list_has(&images->in_use, name)};
    if (image.summary.origin == IMAGE_DEFAULT && !text_equal(path, images->current))
        image.summary.origin = IMAGE_OUTDATED;
    images->items = memory_resize(images->items, images->count + 1, sizeof(image));
    images->items[images->count++] = image;
    return 0;
}

static int find_images(struct cached_images *images, const struct task *task, struct error *error)
{
    AUTO_FREE char *folder = cache_folder(task, "images", NULL);
    images->current = image_find_default(task);
    const int result = list_in_use(&images->in_use, error);
    file_each(folder, add_image, images);
    return result;
}

static json_t *image_to_json(const struct cached_image *image)
{
    json_t *object = image_summary_to_json(&image->summary);
    json_object_set_new(object, "in_use", json_boolean(image->in_use));
    return object;
}

static int list(struct request *request, struct error *error)
{
    __attribute__((cleanup(free_images))) struct cached_images images = {0};
    if (find_images(&images, &request->task, error) < 0)
        task_report(&request->task, TASK_NOTICE, "%s", error->message);
    json_t *array = json_array();
    for (size_t i = 0; i < images.count; i++)
        json_array_append_new(array, image_to_json(&images.items[i]));
    return json_object_set_new(request->result, "images", array);
}

static int prune(struct request *request, struct error *error)
{
    __attribute__((cleanup(free_images))) struct cached_images images = {0};
    if (find_images(&images, &request->task, error) < 0)
        return -1;
    json_t *removed = json_array();
    for (size_t i = 0; i < images.count; i++) {
        const struct cached_image *image = &images.items[i];
        const bool is_needed = image->in_use || image->summary.origin == IMAGE_DEFAULT;
        task_report(&request->task, TASK_PROGRESS, "Removing unused images: %zu of %zu looked at",
                    i + 1, images.count);
        if (!is_needed && cache_remove(&request->task, "images", image->summary.id))
            json_array_append_new(removed, image_to_json(image));
    }
    task_report(&request->task, TASK_PROGRESS, "Removing unused templates");
    cache_collect(&request->task, "templates", 1, SIZE_MAX);
    return json_object_set_new(request->result, "removed", removed);
}

static int answer_with(struct request *request, const char *folder)
{
    if (!folder)
        return -1;
    const struct image_summary image = image_describe(folder);
    return json_object_set_new(request->result, "image", image_summary_to_json(&image));
}

static int build(struct request *request, struct error *error)
{
    AUTO_FREE char *folder = image_rebuild(&request->task, error);
    return answer_with(request, folder);
}

static int fetch(struct request *request, struct error *error)
{
    AUTO_FREE char *folder = image_refetch(&request->task, error);
    return answer_with(request, folder);
}

static int import(struct request *request, struct error *error)
{
    AUTO_FREE char *folder =
        image_import(json_text(request->message, "file"), json_text(request->message, "digest"),
                     &request->task, error);
    return answer_with(request, folder);
}

static int export(struct request *request, struct error *error)
{
    const char *path = json_text(request->message, "file");
    AUTO_FREE char *folder = image_obtain(NULL, &request->task, error);
    struct digest_text digest;
    if (!folder)
        return -1;
    if (bundle_pack(folder, path, &digest, &request->task, error) < 0)
        return -1;
    json_object_set_new(request->result, "file", json_string(path));
    json_object_set_new(request->result, "digest", json_sprintf("sha256:%s", digest.text));
    return answer_with(request, folder);
}

int operation_image(struct request *request, struct error *error)
{
    static const struct {
        const char *name;
        operation *function;
        bool takes_file;
    } actions[] = {{"ls", list, false},     {"prune", prune, false},  {"build", build, false},
                   {"fetch", fetch, false}, {"import", import, true}, {"export", export, true}};
    const char *file = json_text(request->message, "file");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(json_text(request->message, "action"), actions[i].name) &&
            (actions[i].takes_file ? file[0] == '/' : !*file))
            return actions[i].function(request, error);
    return error_set(
        error, ERROR_USAGE,
        "`yard image` takes build, fetch, ls or prune, or export or import with a file");
}
