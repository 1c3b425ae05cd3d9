/* A failure on its way up: a stable code, a message that gains context, and what to do. */
#pragma once

#include "common/memory.h"

enum error_code {
    ERROR_FAILED,
    ERROR_USAGE,
    ERROR_CONFIG,
    ERROR_UNTRUSTED,
    ERROR_CANCELLED,
    ERROR_PROTOCOL,
    ERROR_BUSY,
    ERROR_UNHEARD,   /* the request never reached yardd */
    ERROR_GUEST,     /* the agent answered, and said why it could not do it */
    ERROR_SETUP,     /* a start failed, and so would any other way of starting */
    ERROR_DEADLINE,  /* the work did not end in the time that it was given */
    ERROR_FORBIDDEN, /* the client's scope does not cover the request */
};

struct error {
    enum error_code code;
    char message[4096];
    char hint[1024];
};

void error_record(struct error *error, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_record_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_record_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline int error_result(void)
{
    return -1;
}

/* Each yields -1, visibly to the compiler, so that a caller can return it. */
#define error_set(error, code, ...) (error_record(error, code, __VA_ARGS__), error_result())
#define error_fail(error, ...) error_set(error, ERROR_FAILED, __VA_ARGS__)
#define error_errno(error, ...) (error_record_errno(error, __VA_ARGS__), error_result())
#define error_wrap(error, ...) (error_prefix(error, __VA_ARGS__), error_result())
#define error_hint(error, ...) (error_record_hint(error, __VA_ARGS__), error_result())

/* The code's spelling in the control protocol. An unknown name reads as ERROR_FAILED. */
const char *error_code_name(enum error_code code);
enum error_code error_code_parse(const char *name);
