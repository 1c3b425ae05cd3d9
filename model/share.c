#include "model/share.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

struct share *share_list_add(struct share_list *list, const char *path, bool writable)
{
    if (share_list_find(list, path))
        return NULL;
    size_t position = 0;
    while (position < list->count && strcmp(list->items[position].path, path) < 0)
        position++;
    list->items = memory_resize(list->items, list->count + 1, sizeof(*list->items));
    struct share *share = &list->items[position];
    memmove(share + 1, share, (list->count - position) * sizeof(*share));
    list->count++;
    *share = (struct share){.path = text_copy(path), .writable = writable};
    return share;
}

const struct share *share_list_find(const struct share_list *list, const char *path)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i].path, path))
            return &list->items[i];
    return NULL;
}

const char *share_source(const struct share *share)
{
    return share->source ? share->source : share->path;
}

struct share *share_list_add_copy(struct share_list *list, const struct share *original)
{
    struct share *copy = share_list_add(list, original->path, original->writable);
    if (!copy)
        return NULL;
    copy->source = text_copy_optional(original->source);
    copy->is_file = original->is_file;
    copy->overlay = original->overlay;
    text_list_add_all(&copy->readonly, &original->readonly);
    text_list_add_all(&copy->pinned, &original->pinned);
    return copy;
}

void share_list_copy(struct share_list *to, const struct share_list *from)
{
    *to = (struct share_list){0};
    for (size_t i = 0; i < from->count; i++)
        share_list_add_copy(to, &from->items[i]);
}

static bool share_equal(const struct share *a, const struct share *b)
{
    return text_equal(a->path, b->path) && a->writable == b->writable && a->overlay == b->overlay &&
           a->is_file == b->is_file && text_equal(share_source(a), share_source(b)) &&
           text_list_equal(&a->readonly, &b->readonly) && text_list_equal(&a->pinned, &b->pinned);
}

bool share_list_equal(const struct share_list *a, const struct share_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!share_equal(&a->items[i], &b->items[i]))
            return false;
    return true;
}

void share_list_free(struct share_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].path);
        free(list->items[i].source);
        text_list_free(&list->items[i].readonly);
        text_list_free(&list->items[i].pinned);
    }
    free(list->items);
    *list = (struct share_list){0};
}

json_t *share_list_to_json(const struct share_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct share *share = &list->items[i];
        json_t *object = json_object();
        json_object_set_new(object, "path", json_string(share->path));
        json_object_set_new(object, "writable", json_boolean(share->writable));
        json_object_set_new(object, "pinned", text_list_to_json(&share->pinned));
        json_object_set_new(object, "readonly", text_list_to_json(&share->readonly));
        if (share->source)
            json_object_set_new(object, "source", json_string(share->source));
        if (share->overlay)
            json_object_set_new(object, "overlay", json_true());
        if (share->is_file)
            json_object_set_new(object, "file", json_true());
        json_array_append_new(array, object);
    }
    return array;
}

static bool read_paths(const json_t *array, struct text_list *paths)
{
    text_list_add_json(paths, array);
    return json_is_array(array) && paths->count == json_array_size(array);
}

static int read_share(json_t *object, struct share_list *list, struct error *error)
{
    const char *path, *source = NULL;
    int writable, overlay = false, is_file = false;
    json_t *pinned, *readonly;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{ss sb so so s?b s?b s?s}", "path", &path, "writable",
                       &writable, "pinned", &pinned, "readonly", &readonly, "overlay", &overlay,
                       "file", &is_file, "source", &source) < 0)
        return error_fail(error, "a share is damaged: %s", problem.text);
    if (path[0] != '/')
        return error_fail(error, "the path of the share \"%s\" is not absolute", path);
    struct share *share = share_list_add(list, path, writable);
    if (!share)
        return error_fail(error, "%s is shared twice", path);
    share->source = text_copy_optional(source);
    share->overlay = overlay;
    share->is_file = is_file;
    if (!read_paths(pinned, &share->pinned))
        return error_fail(error, "the pinned folders of %s are not a list of paths", path);
    if (!read_paths(readonly, &share->readonly))
        return error_fail(error, "the read-only folders of %s are not a list of paths", path);
    return 0;
}

int share_list_from_json(const json_t *array, struct share_list *list, struct error *error)
{
    *list = (struct share_list){0};
    if (!json_is_array(array))
        return error_fail(error, "the shares are not a list");
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (read_share(json_array_get(array, i), list, error) < 0) {
            share_list_free(list);
            return -1;
        }
    }
    return 0;
}
