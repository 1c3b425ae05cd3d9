#include "share/tree/handles.h"

#include <search.h>
#include <stdlib.h>

#include "common/units.h"
#include "model/share_rules.h"

#define LISTINGS_LIMIT (256 * MIB)

static void *by_id;
static size_t count, listed_bytes;
static uint64_t next_id = 1;

static int compare(const void *first, const void *second)
{
    const struct handle *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static void free_handle(void *pointer)
{
    struct handle *handle = pointer;
    memory_close_at(&handle->fd);
    listed_bytes -= handle->listing.capacity;
    buffer_free(&handle->listing);
    free(handle);
    count--;
}

void handles_clear(void)
{
    tdestroy(by_id, free_handle);
    by_id = NULL;
}

struct handle *handle_new(struct node *node, int fd)
{
    if (count >= SHARE_FILE_LIMIT) {
        memory_close_at(&fd);
        return NULL;
    }
    struct handle *handle = memory_new(sizeof(*handle));
    *handle = (struct handle){.id = next_id++, .node = node, .next = node->handles, .fd = fd};
    if (handle->next)
        handle->next->previous = handle;
    node->handles = handle;
    if (!tsearch(handle, &by_id, compare))
        abort();
    count++;
    return handle;
}

struct handle *handle_find(uint64_t id)
{
    struct handle **place = (struct handle **)tfind(&(struct handle){.id = id}, &by_id, compare);
    return place ? *place : NULL;
}

void handle_close(struct handle *handle)
{
    struct node *node = handle->node;
    *(handle->previous ? &handle->previous->next : &node->handles) = handle->next;
    if (handle->next)
        handle->next->previous = handle->previous;
    tdelete(handle, &by_id, compare);
    free_handle(handle);
    node_release(node);
}

bool handle_keep_listing(struct handle *handle, struct buffer *listing)
{
    listed_bytes -= handle->listing.capacity;
    buffer_free(&handle->listing);
    if (listed_bytes + listing->capacity > LISTINGS_LIMIT)
        return false;
    handle->listing = *listing;
    listed_bytes += listing->capacity;
    *listing = (struct buffer){0};
    return true;
}
