#include "common/http/http_library.h"

#ifdef HAVE_LLHTTP

void http_library_start(http_library_parser *parser, const http_library_settings *settings,
                        bool replies)
{
    llhttp_init(parser, replies ? HTTP_RESPONSE : HTTP_REQUEST, settings);
}

bool http_library_parse(http_library_parser *parser, const http_library_settings *settings,
                        const char *data, size_t length, size_t *used)
{
    (void)settings;
    const llhttp_errno_t result = llhttp_execute(parser, data, length);
    const bool paused = result == HPE_PAUSED || result == HPE_PAUSED_UPGRADE;
    *used = paused ? (size_t)(llhttp_get_error_pos(parser) - data) : length;
    return paused || result == HPE_OK;
}

int http_library_pause(http_library_parser *parser)
{
    (void)parser;
    return HPE_PAUSED;
}

const char *http_library_method(const http_library_parser *parser)
{
    return llhttp_method_name((llhttp_method_t)parser->method);
}

bool http_library_keeps_alive(const http_library_parser *parser)
{
    return llhttp_should_keep_alive(parser);
}

#else

void http_library_start(http_library_parser *parser, const http_library_settings *settings,
                        bool replies)
{
    (void)settings;
    http_parser_init(parser, replies ? HTTP_RESPONSE : HTTP_REQUEST);
}

bool http_library_parse(http_library_parser *parser, const http_library_settings *settings,
                        const char *data, size_t length, size_t *used)
{
    *used = http_parser_execute(parser, settings, data, length);
    return HTTP_PARSER_ERRNO(parser) == HPE_OK || HTTP_PARSER_ERRNO(parser) == HPE_PAUSED;
}

int http_library_pause(http_library_parser *parser)
{
    http_parser_pause(parser, 1);
    return 0;
}

const char *http_library_method(const http_library_parser *parser)
{
    return http_method_str((enum http_method)parser->method);
}

bool http_library_keeps_alive(const http_library_parser *parser)
{
    return http_should_keep_alive(parser);
}

#endif
