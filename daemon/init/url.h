/* The URLs that package managers' files hold, without their logins and queries. Pure. */
#pragma once

#include "common/net/endpoint.h"

#define URL_UNREADABLE "by a variable, or with a login that is not escaped; it was left out"

struct url {
    char prefix[16]; /* what stands before the scheme, such as "sparse+" or "git+" */
    char scheme[8];  /* http, https, ssh or git */
    char host[HOST_NAME_SIZE];
    uint16_t port;
    char path[512];
    bool had_login;
    bool was_cut; /* it had a query or a variable, or its path was too long */
};

/*
 * Finds the next URL, or git@HOST:PATH, in `*text`, and moves `*text` past it. Gives where it
 * began, or NULL. One in which a password could be taken for the host is passed over.
 */
const char *url_next(const char **text, struct url *url);
bool url_first(const char *text, struct url *url);
/* Whether a text is meant to hold a URL, and yet none can be read from it. */
bool url_is_unreadable(const char *text);
/* Makes the https URL of HOST or HOST:PORT, which may have a path behind it. */
bool url_of_host(const char *host, struct url *url);

bool url_is_web(const struct url *url);
bool url_is_loopback(const struct url *url);
/* Some registries put a token into the path. A path of ordinary short words has none. */
bool url_may_hold_secret(const struct url *url);
/* The caller frees each. The text has no prefix. */
char *url_text(const struct url *url);
/* The narrowest usual entry of an allow list that covers it. */
char *url_rule(const struct url *url);
