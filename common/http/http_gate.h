/*
 * Relays an HTTP/1 client to a server, and holds back the requests that its owner wants to see
 * whole. All else passes untouched. Loop thread only.
 */
#pragma once

#include "common/http/http_message.h"
#include "common/loop/relay.h"

enum http_treatment {
    HTTP_PASS,
    HTTP_HOLD,   /* unless the request is longer than 4 MiB */
    HTTP_HIJACK, /* the connection stops being HTTP */
};

struct http_gate_hooks {
    /* A request's head has come. None of it has gone on. */
    enum http_treatment (*classify)(void *context, const struct http_reader *head);
    /* The gate's `request` is whole, and is the owner's until it calls http_gate_resume. */
    void (*held)(void *context);
    /* These two are the relay's. The first may be NULL. */
    void (*from_server)(void *context, const char *data, size_t length);
    void (*closed)(void *context);
    /*
     * Another target for a request that the owner does not get, which the gate frees, or NULL. May
     * be NULL.
     */
    char *(*retarget)(const char *method, const char *target);
    /* The same for such a request's whole head. */
    char *(*amend)(const char *head);
};

struct http_gate {
    struct relay *relay; /* NULL once closed */
    struct http_message request;

    /* The rest is private. */
    const struct http_gate_hooks *hooks;
    void *context;
    struct http_reader reader;
    enum http_treatment treatment;
    struct buffer held;    /* the request, as it came */
    struct buffer waiting; /* what came after it */
    bool with_owner, finished;
    bool was_asked; /* the server has been sent something */
};

/* Owns both streams. `gate` is zeroed, and stays where it is. */
void http_gate_start(struct http_gate *gate, struct stream *client, struct stream *server,
                     const struct http_gate_hooks *hooks, void *context);
/*
 * Sends `answer` to the client, or if that is NULL, `request` to the server. It may be called from
 * the hook, and must be called even if the gate has closed meanwhile.
 */
void http_gate_resume(struct http_gate *gate, struct http_message *answer);
void http_gate_free(struct http_gate *gate);
