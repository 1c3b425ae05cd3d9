#include "model/image.h"

#include <stdlib.h>

#include "common/text.h"

static const char *const origin_names[] = {
    [IMAGE_DEFAULT] = "default",
    [IMAGE_FETCHED] = "fetched",
    [IMAGE_OUTDATED] = "outdated",
};

void image_sources_add(struct image_sources *sources, const char *location, const char *arch,
                       const char *digest)
{
    sources->items = memory_resize(sources->items, sources->count + 1, sizeof(*sources->items));
    sources->items[sources->count++] = (struct image_source){
        .location = text_copy(location), .arch = text_copy(arch), .digest = text_copy(digest)};
}

void image_sources_free(struct image_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        free(sources->items[i].location);
        free(sources->items[i].arch);
        free(sources->items[i].digest);
    }
    free(sources->items);
    *sources = (struct image_sources){0};
}

json_t *image_summary_to_json(const struct image_summary *image)
{
    if (!*image->id)
        return json_null();
    json_t *object = json_object();
    json_object_set_new(object, "id", json_printable(image->id));
    json_object_set_new(object, "arch", json_printable(image->arch));
    json_object_set_new(object, "built", json_integer(image->built));
    json_object_set_new(object, "bytes", json_integer((json_int_t)image->bytes));
    json_object_set_new(object, "source", json_string(origin_names[image->origin]));
    return object;
}

struct image_summary image_summary_from_json(const json_t *object)
{
    struct image_summary image = {
        .built = (int64_t)json_count(object, "built"),
        .bytes = json_count(object, "bytes"),
    };
    text_store(image.id, sizeof(image.id), json_text(object, "id"));
    text_store(image.arch, sizeof(image.arch), json_text(object, "arch"));
    for (size_t i = 0; i < COUNT_OF(origin_names); i++)
        if (text_equal(json_text(object, "source"), origin_names[i]))
            image.origin = (enum image_origin)i;
    return image;
}
