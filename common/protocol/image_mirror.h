/*
 * How podman in a guest reaches the image cache. To podman, the cache is a mirror of each registry,
 * with a name such as "registry.test.443.cache.yard.internal". Pure.
 * The caller frees each `char *` result.
 */
#pragma once

#include "common/net/endpoint.h"

#define IMAGE_MIRROR_DOMAIN ".cache.yard.internal"
/* With this user, the password of a login is an identity token. */
#define IMAGE_MIRROR_TOKEN_USER "<token>"

enum {
    IMAGE_MIRROR_PORT = 80
};

/* `registry` is as in an image's name. NULL if it can have no mirror, like one on loopback. */
char *image_mirror_of_registry(const char *registry);
char *image_mirror_of_endpoint(const struct endpoint *registry);
/* Gives false if `name` is no mirror's. */
bool image_mirror_parse(const char *name, struct endpoint *registry);
/* A message of podman's as it would be without the mirror. */
char *image_mirror_tidy(const char *message);
