/*
 * The box has none of the user's files, so its tools would not use the user's mirrors. This writes
 * files that name them, from the parts of URLs alone: no text of the user's files is copied. Pure.
 */
#pragma once

#include "daemon/init/dialects.h"
#include "daemon/init/survey.h"

/* It has the host's authorities too. The tools that bring a bundle of their own are sent to it. */
#define SYSTEM_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

enum {
    MIRROR_LIMIT = 16
};

struct mirror {
    enum setting_role role;
    char name[128];      /* an npm scope without its @, or what the tool calls the registry */
    char mirror_of[128]; /* Maven's */
    struct url url;
};

struct mirrors {
    struct mirror items[MIRROR_LIMIT];
    size_t count;
};

/* For any tool but Go and apt. */
void box_settings_add(struct survey *survey, enum tool tool, const struct mirrors *mirrors);
/* The URL by which the VM reaches it, with its prefix. Caller frees. */
char *box_settings_url(const struct url *url);
/* Whether the box can be given this URL of the user's. If not, a note says why. */
bool box_settings_can_carry(struct survey *survey, enum tool tool, const struct url *url,
                            const char *origin);
