/* What a guest may ask the image cache: the part of a registry's API that a pull needs. Pure. */
#pragma once

#include "common/http/http_reader.h"

#define AUTO_CACHE_REQUEST __attribute__((cleanup(cache_request_free)))
/* Where podman is told to get its tokens. */
#define CACHE_TOKEN_PATH "/token"

enum cache_request_kind {
    CACHE_REQUEST_PING,
    CACHE_REQUEST_TOKEN,
    CACHE_REQUEST_MANIFEST,
    CACHE_REQUEST_BLOB,
};

/* Each text is printable ASCII of a bounded length, or NULL if the request has none. */
struct cache_request {
    enum cache_request_kind kind;
    char *repository;
    char *reference; /* a tag, or a digest with its algorithm */
    char *query;     /* for a token */
    char *authorization, *accept, *agent;
    bool has_range;
    uint64_t offset; /* of the first byte that it wants */
};

/* `reader` has a whole head. Gives false for any other request, such as one of a push. */
bool cache_request_parse(const struct http_reader *reader, struct cache_request *request);
void cache_request_free(struct cache_request *request);
/* The hex digits of a reference that is a SHA-256 digest, borrowed; or NULL. */
const char *cache_request_sha256(const struct cache_request *request);

/* The caller frees what these give, which is NULL if the challenge names no realm. */
char *cache_challenge_realm(const char *challenge);
char *cache_challenge_with_realm(const char *challenge, const char *realm);
/* The identity token that a Basic login stands for, or NULL. Caller frees. */
char *cache_identity_token(const char *authorization);
