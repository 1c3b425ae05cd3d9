/* Guest images: where a config says to get one, and what is known of one that is here. Pure. */
#pragma once

#include "common/json.h"

struct image_source {
    char *location, *arch, *digest;
};

/* The first that suits the host and can be fetched is used. A zeroed struct is an empty list. */
struct image_sources {
    struct image_source *items;
    size_t count;
};

/* Copies the texts. */
void image_sources_add(struct image_sources *sources, const char *location, const char *arch,
                       const char *digest);
void image_sources_free(struct image_sources *sources);

enum image_origin {
    IMAGE_DEFAULT,  /* built here, imported or prebuilt */
    IMAGE_FETCHED,  /* from a config's `images` */
    IMAGE_OUTDATED, /* it was the default once */
};

struct image_summary {
    char id[128]; /* empty for no image */
    char arch[32];
    int64_t built; /* in seconds since 1970 */
    uint64_t bytes;
    enum image_origin origin;
};

/* {id, arch, built, bytes, source}, and back. No image is null. */
json_t *image_summary_to_json(const struct image_summary *image);
struct image_summary image_summary_from_json(const json_t *object);
