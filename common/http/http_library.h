/* The few calls in which llhttp and its archived forerunner, http-parser, differ. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "config.h"

#ifdef HAVE_LLHTTP
#include <llhttp.h>
typedef llhttp_t http_library_parser;
typedef llhttp_settings_t http_library_settings;
#else
#include <http_parser.h>
typedef http_parser http_library_parser;
typedef http_parser_settings http_library_settings;
#endif

/* `settings` must outlive the parser, and be the same in both calls. */
void http_library_start(http_library_parser *parser, const http_library_settings *settings,
                        bool replies);
/* Gives false if the bytes are not HTTP. `used` is less than `length` only after a pause. */
bool http_library_parse(http_library_parser *parser, const http_library_settings *settings,
                        const char *data, size_t length, size_t *used);
/* What a callback returns so that parsing stops behind the current byte. */
int http_library_pause(http_library_parser *parser);
const char *http_library_method(const http_library_parser *parser);
bool http_library_keeps_alive(const http_library_parser *parser);
