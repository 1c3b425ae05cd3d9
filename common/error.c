#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const code_names[] = {
    [ERROR_FAILED] = "failed",       [ERROR_USAGE] = "usage",
    [ERROR_CONFIG] = "config",       [ERROR_UNTRUSTED] = "untrusted",
    [ERROR_CANCELLED] = "cancelled", [ERROR_PROTOCOL] = "protocol",
    [ERROR_BUSY] = "busy",           [ERROR_UNHEARD] = "unheard",
    [ERROR_GUEST] = "failed",        [ERROR_SETUP] = "failed",
    [ERROR_DEADLINE] = "failed",     [ERROR_FORBIDDEN] = "forbidden",
};

/* Arguments may point into the error itself, so the text is made aside. */
PRINTF_LIKE(3, 0)
static void compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    char text[sizeof(error->message)];
    vsnprintf(text, sizeof(text), format, arguments);
    const size_t used = strlen(text);
    if (*cause)
        snprintf(text + used, sizeof(text) - used, ": %.4000s", cause);
    memcpy(error->message, text, strlen(text) + 1);
}

void error_record(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
    error->code = code;
    error->hint[0] = '\0';
}

void error_record_errno(struct error *error, const char *format, ...)
{
    const int number = errno;
    va_list arguments;
    va_start(arguments, format);
    compose(error, strerror(number), format, arguments);
    va_end(arguments);
    error->code = ERROR_FAILED;
    error->hint[0] = '\0';
    errno = number;
}

void error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}

void error_record_hint(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof(error->hint), format, arguments);
    va_end(arguments);
}

const char *error_code_name(enum error_code code)
{
    return code_names[code];
}

enum error_code error_code_parse(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(code_names); i++)
        if (strcmp(name, code_names[i]) == 0)
            return (enum error_code)i;
    return ERROR_FAILED;
}
