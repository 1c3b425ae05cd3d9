#include "daemon/control/pages.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/digest.h"
#include "common/loop/loop.h"
#include "common/protocol/control.h"
#include "common/text.h"

enum {
    PAGE_BYTES = CONTROL_LINE_LIMIT / 2,
    KEPT_MS = 5 * 60 * 1000,
    KEPT_FOR_EACH_SCOPE = 64,
    CURSOR_LENGTH = 24,
};

/* The rest of a list. It belongs either to the loop or to one request, never to both. */
struct remainder {
    struct digest_text cursor;
    const struct operation_row *row;
    char scope[PROJECT_ID_LENGTH + 1];
    const char *key;
    json_t *items;
    size_t position;
    struct timer *expiry;
    LIST_ENTRY(remainder) entry;
};

struct search {
    const char *cursor, *scope;
    const struct operation_row *row;
    struct remainder *found;
};

/* The newest is first. */
static LIST_HEAD(, remainder) kept = LIST_HEAD_INITIALIZER(kept);

static void free_remainder(struct remainder *remainder)
{
    json_decref(remainder->items);
    free(remainder);
}

static void stop_keeping(struct remainder *remainder)
{
    LOOP_ASSERT_ON_THREAD();
    timer_free(remainder->expiry);
    LIST_REMOVE(remainder, entry);
}

static void expire(void *remainder)
{
    stop_keeping(remainder);
    free_remainder(remainder);
}

static void keep(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct remainder *remainder = context;
    struct remainder *oldest = NULL;
    size_t count = 0;
    for (struct remainder *other = LIST_FIRST(&kept); other; other = LIST_NEXT(other, entry)) {
        if (text_equal(other->scope, remainder->scope)) {
            oldest = other;
            count++;
        }
    }
    remainder->expiry = timer_new(expire, remainder);
    timer_set(remainder->expiry, KEPT_MS);
    LIST_INSERT_HEAD(&kept, remainder, entry);
    if (count >= KEPT_FOR_EACH_SCOPE)
        expire(oldest);
}

static void take(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct search *search = context;
    for (struct remainder *each = LIST_FIRST(&kept); each; each = LIST_NEXT(each, entry)) {
        if (text_equal(each->cursor.text, search->cursor) &&
            text_equal(each->scope, search->scope) && each->row == search->row) {
            stop_keeping(each);
            search->found = each;
            return;
        }
    }
}

/* A page has at least one item, however large. */
static json_t *cut_page(struct remainder *remainder, uint64_t limit)
{
    json_t *page = json_array();
    size_t bytes = 0;
    while (remainder->position < json_array_size(remainder->items) &&
           json_array_size(page) < limit) {
        json_t *item = json_array_get(remainder->items, remainder->position);
        bytes += json_dumpb(item, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) + 1;
        if (bytes > PAGE_BYTES && json_array_size(page))
            break;
        json_array_append(page, item);
        json_array_set_new(remainder->items, remainder->position++, json_null());
    }
    return page;
}

/* Takes over `remainder`. */
static void give_page(struct remainder *remainder, struct request *request)
{
    json_t *page = cut_page(remainder, json_count(request->message, "limit"));
    json_object_set_new(request->result, remainder->key, page);
    if (remainder->position == json_array_size(remainder->items)) {
        json_object_set_new(request->result, "next", json_null());
        free_remainder(remainder);
        return;
    }
    remainder->cursor = digest_random(CURSOR_LENGTH);
    json_object_set_new(request->result, "next", json_string(remainder->cursor.text));
    loop_call(keep, remainder);
}

static const char *find_list(const struct operation_row *row, const json_t *result)
{
    for (size_t i = 0; i < COUNT_OF(row->lists) && row->lists[i]; i++)
        if (json_is_array(json_object_get(result, row->lists[i])))
            return row->lists[i];
    return NULL;
}

void pages_first(const struct operation_row *row, struct request *request)
{
    if (!json_at(request->message, "limit"))
        return;
    const char *key = find_list(row, request->result);
    if (!key) {
        json_object_set_new(request->result, "next", json_null());
        return;
    }
    struct remainder *remainder = memory_new(sizeof(*remainder));
    remainder->row = row;
    remainder->key = key;
    remainder->items = json_deep_copy(json_object_get(request->result, key));
    text_store(remainder->scope, sizeof(remainder->scope), request->scope->name);
    give_page(remainder, request);
}

int pages_next(const struct operation_row *row, struct request *request, struct error *error)
{
    struct search search = {
        .cursor = json_text(request->message, "after"), .scope = request->scope->name, .row = row};
    loop_call(take, &search);
    if (!search.found) {
        error_fail(error, "yardd does not have the rest of this list: it was read already, it was "
                          "left for five minutes, or yardd has restarted");
        return error_hint(error, "ask for the list again, from its start");
    }
    give_page(search.found, request);
    return 0;
}
