/*
 * libpod's own API sends frames even for a container with a terminal. A frame has a byte for the
 * stream, three of padding, and a 32-bit big-endian length. Its body is a time, a space, and a line
 * or a part of one.
 */
#include "daemon/control/report/log_decoder.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "common/text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum {
    HEADER_SIZE = 8,
    LENGTH_OFFSET = 4,
    STDERR_BYTE = 2,
    TIME_LIMIT = sizeof("2006-01-02T15:04:05.999999999+07:00 "),
    LONGEST_CHARACTER = 4,
};

/* "Z", or such as "+02:00". */
static bool parse_zone(const char *text, int64_t *seconds)
{
    struct tm offset = {0};
    *seconds = 0;
    if (*text != '+' && *text != '-')
        return text_equal(text, "Z");
    if (!text_equal(strptime(text + 1, "%H:%M", &offset), ""))
        return false;
    const int minutes = offset.tm_hour * 60 + offset.tm_min;
    *seconds = (int64_t)(*text == '-' ? -minutes : minutes) * 60;
    return true;
}

/* RFC 3339, to milliseconds since 1970. */
static bool parse_time(const char *text, int64_t *time)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        return false;
    int64_t milliseconds = 0, zone;
    if (*rest == '.') {
        rest++;
        for (int64_t worth = 100; isdigit((unsigned char)*rest); worth /= 10)
            milliseconds += (*rest++ - '0') * worth;
    }
    if (!parse_zone(rest, &zone))
        return false;
    *time = ((int64_t)timegm(&parts) - zone) * 1000 + milliseconds;
    return true;
}

/* Gives how many of the bytes are the time and its space. */
static size_t read_time(const char *data, size_t length, int64_t *time)
{
    *time = 0;
    const char *space = memchr(data, ' ', length);
    if (!space)
        return 0;
    AUTO_FREE char *word = text_slice(data, (size_t)(space - data));
    return parse_time(word, time) ? (size_t)(space - data) + 1 : 0;
}

static bool begin_frame(struct log_decoder *decoder, struct buffer *input)
{
    if (input->length < HEADER_SIZE)
        return false;
    uint32_t length;
    memcpy(&length, input->data + LENGTH_OFFSET, sizeof(length));
    length = ntohl(length);
    const size_t start = MIN(length, TIME_LIMIT);
    if (input->length < HEADER_SIZE + start)
        return false;
    const size_t time_length = read_time(input->data + HEADER_SIZE, start, &decoder->time);
    decoder->stream = input->data[0] == STDERR_BYTE ? LOG_STDERR : LOG_STDOUT;
    decoder->bytes_left = length - time_length;
    buffer_drop(input, HEADER_SIZE + time_length);
    return true;
}

/* The length of the character at the front, or 0 if it is not UTF-8, or is a NUL. */
static size_t measure_character(const char *data, size_t length)
{
    const unsigned char first = (unsigned char)*data;
    if (first < 0x80)
        return first ? 1 : 0;
    size_t needed = 2;
    if (first >= 0xf0)
        needed = 4;
    else if (first >= 0xe0)
        needed = 3;
    json_auto_t *checked = needed <= length ? json_stringn(data, needed) : NULL;
    return checked ? needed : 0;
}

/* As much as fits the limit, in whole characters. */
static json_t *clean_text(const struct buffer *raw)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t at = 0; at < raw->length;) {
        const size_t length = measure_character(raw->data + at, raw->length - at);
        const size_t size = length ? length : strlen(REPLACEMENT_CHARACTER);
        if (text.length + size > LOG_LINE_LIMIT)
            break;
        buffer_add(&text, length ? raw->data + at : REPLACEMENT_CHARACTER, size);
        at += MAX(length, 1);
    }
    /* A terminal ends its lines with both characters. */
    const bool has_return = text_ends(buffer_text(&text), "\r");
    return json_stringn(buffer_text(&text), has_return ? text.length - 1 : text.length);
}

static void end_line(struct log_decoder *decoder, enum log_stream stream, json_t *lines)
{
    struct log_line *line = &decoder->unfinished[stream];
    json_t *object = json_object();
    json_object_set_new(object, "stream", json_string(stream == LOG_STDERR ? "stderr" : "stdout"));
    json_object_set_new(object, "time", line->time > 0 ? json_integer(line->time) : json_null());
    json_object_set_new(object, "text", clean_text(&line->text));
    json_array_append_new(lines, object);
    buffer_free(&line->text);
}

bool log_decoder_step(struct log_decoder *decoder, struct buffer *input, json_t *lines)
{
    if (decoder->bytes_left == 0)
        return begin_frame(decoder, input);
    const size_t available = MIN(input->length, decoder->bytes_left);
    if (available == 0)
        return false;
    const char *end = memchr(input->data, '\n', available);
    const size_t length = end ? (size_t)(end - input->data) : available;
    struct log_line *line = &decoder->unfinished[decoder->stream];
    if (line->text.length == 0)
        line->time = decoder->time;
    /* A little more is kept, so that a character across the limit does not seem to be broken. */
    const size_t room = LOG_LINE_LIMIT + LONGEST_CHARACTER - line->text.length;
    buffer_add(&line->text, input->data, MIN(length, room));
    if (end)
        end_line(decoder, decoder->stream, lines);
    const size_t taken = end ? length + 1 : length;
    buffer_drop(input, taken);
    decoder->bytes_left -= taken;
    return true;
}

void log_decoder_finish(struct log_decoder *decoder, json_t *lines)
{
    for (enum log_stream stream = 0; stream < LOG_STREAM_COUNT; stream++)
        if (decoder->unfinished[stream].text.length)
            end_line(decoder, stream, lines);
}

void log_decoder_free(struct log_decoder *decoder)
{
    for (enum log_stream stream = 0; stream < LOG_STREAM_COUNT; stream++)
        buffer_free(&decoder->unfinished[stream].text);
}
