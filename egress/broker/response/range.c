#include "egress/broker/response/range.h"

#include <string.h>
#include <sys/param.h>

#include "common/text.h"

enum {
    STATUS_PAST_THE_END = 416
};

#define NO_END ((uint64_t)INT64_MAX)

static bool parse_asked(const char *text, struct range *range)
{
    if (!text_starts(text, "bytes="))
        return false;
    AUTO_FREE char *copy = text_copy(text + strlen("bytes="));
    char *last = copy;
    const char *first = strsep(&last, "-");
    *range = (struct range){.is_suffix = !*first, .last = NO_END};
    if (!last || (*first && !text_to_number(first, NO_END, &range->first)))
        return false;
    if ((*last || range->is_suffix) && !text_to_number(last, NO_END, &range->last))
        return false;
    return range->first <= range->last;
}

void range_widen(struct range *range, struct head *request, uint64_t margin)
{
    range->is_asked =
        head_count(request, "range") == 1 && parse_asked(head_value(request, "range"), range);
    head_remove(request, "request-range");
    head_remove(request, "range");
    if (!range->is_asked)
        return;
    AUTO_BUFFER struct buffer wider = {0};
    buffer_add_text(&wider, "bytes=");
    if (!range->is_suffix)
        buffer_printf(&wider, "%ju", (uintmax_t)(range->first - MIN(range->first, margin)));
    buffer_add_text(&wider, "-");
    if (range->last != NO_END || range->is_suffix)
        buffer_printf(&wider, "%ju", (uintmax_t)MIN(range->last + margin, NO_END));
    head_set(request, "range", wider.data);
    /* A part of a compressed file cannot be unpacked. */
    head_set(request, "accept-encoding", "identity");
}

/* Reads "bytes FIRST-LAST/TOTAL". */
static bool parse_given(char *text, uint64_t *first, uint64_t *last, const char **total)
{
    if (!text_starts(text, "bytes "))
        return false;
    char *rest = text + strlen("bytes ");
    if (!text_to_number(strsep(&rest, "-"), NO_END, first) || !rest)
        return false;
    if (!text_to_number(strsep(&rest, "/"), NO_END, last) || !rest)
        return false;
    *total = rest;
    return *first <= *last;
}

bool range_begin(struct range *range, struct head *head)
{
    AUTO_FREE char *text = text_copy(head_value(head, "content-range"));
    uint64_t given_first, given_last;
    const char *total;
    if (!range->is_asked || !parse_given(text, &given_first, &given_last, &total))
        return false;
    const uint64_t end = given_last + 1;
    const uint64_t first = range->is_suffix ? end - MIN(range->last, end) : range->first;
    const uint64_t last = range->is_suffix ? given_last : MIN(range->last, given_last);
    if (first < given_first)
        return false;
    range->cuts = true;
    range->skip = first - given_first;
    range->take = first <= last ? last - first + 1 : 0;
    if (!range->take)
        head->status = STATUS_PAST_THE_END;
    AUTO_FREE char *span = text_format("%ju-%ju", (uintmax_t)first, (uintmax_t)last);
    AUTO_FREE char *content_range = text_format("bytes %s/%s", range->take ? span : "*", total);
    AUTO_FREE char *length = text_format("%ju", (uintmax_t)range->take);
    head_set(head, "content-range", content_range);
    head_set(head, "content-length", length);
    return true;
}

void range_cut(struct range *range, struct buffer *body, struct buffer *output)
{
    const size_t skipped = (size_t)MIN(range->skip, body->length);
    const size_t taken = (size_t)MIN(range->take, body->length - skipped);
    buffer_add(output, buffer_text(body) + skipped, taken);
    buffer_drop(body, body->length);
    range->skip -= skipped;
    range->take -= taken;
}
