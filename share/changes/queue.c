#include "share/changes/queue.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/text.h"
#include "share/host/notices.h"
#include "share/tree/nodes.h"

/* A name in the top folder, which no share has. */
#define PLACE_ELSEWHERE "elsewhere"

enum {
    QUEUE_LIMIT = 32768,
    URGENT_LIMIT = 1024,
    /* The steps of one save come in the same batch. */
    GATHER_MS = 5,
};

struct list {
    struct change *first, *last;
    size_t count;
};

static struct list usual, urgent;
static struct change *batch[REPLAY_BATCH_LIMIT];
static uint64_t batches_sent, batches_done;
static int64_t first_queued;
static bool has_agent;

bool place_is(const struct place *place, uint64_t folder, const char *name)
{
    return place->folder == folder && text_equal(place->name, name);
}

struct place place_elsewhere(void)
{
    return (struct place){NODE_TOP, (char *)PLACE_ELSEWHERE};
}

static void free_change(struct change *change)
{
    if (!change)
        return;
    free(change->place.name);
    free(change->target.name);
    free(change->path);
    free(change);
}

static void append(struct list *list, const struct change *original)
{
    struct change *change = memory_new(sizeof(*change));
    *change = *original;
    change->place.name = text_copy_optional(original->place.name);
    change->target.name = text_copy_optional(original->target.name);
    change->path = text_copy_optional(original->path);
    change->next = NULL;
    *(list->last ? &list->last->next : &list->first) = change;
    list->last = change;
    list->count++;
}

static struct change *take_first(struct list *list)
{
    struct change *change = list->first;
    if (!change)
        return NULL;
    list->first = change->next;
    if (!list->first)
        list->last = NULL;
    list->count--;
    return change;
}

static bool repeats_last(const struct change *change)
{
    const struct change *last = usual.last;
    return last && last->kind == change->kind && change->kind != REPLAY_MOVE && !change->path &&
           place_is(&last->place, change->place.folder, change->place.name);
}

void queue_add(const struct change *change)
{
    if (!has_agent || repeats_last(change))
        return;
    if (usual.count >= QUEUE_LIMIT) {
        notice("the host changed so many files at once that watchers in the VM missed some");
        return;
    }
    if (!usual.count)
        first_queued = clock_now();
    append(&usual, change);
}

uint64_t queue_add_urgent(const struct change *change)
{
    if (has_agent && urgent.count < URGENT_LIMIT)
        append(&urgent, change);
    return batches_sent + 1 + urgent.count / (REPLAY_BATCH_LIMIT + 1);
}

bool queue_complete_move(uint32_t cookie, const struct place *target)
{
    struct change *move = usual.last;
    if (!move || !cookie || move->cookie != cookie)
        return false;
    /* The guest has each share as a mount of its own. */
    const struct node *from = node_find(move->place.folder), *to = node_find(target->folder);
    if (!from || !to || from->share != to->share)
        return false;
    free(move->target.name);
    move->target = (struct place){target->folder, text_copy(target->name)};
    move->cookie = 0;
    return true;
}

void queue_drop_deletions_of(uint64_t folder, const char *name)
{
    for (struct change *change = usual.first; change; change = change->next)
        if (change->kind == REPLAY_DELETE && place_is(&change->place, folder, name))
            change->place.folder = 0;
}

static void end_batch(void)
{
    for (size_t i = 0; i < REPLAY_BATCH_LIMIT; i++) {
        free_change(batch[i]);
        batch[i] = NULL;
    }
    batches_done = batches_sent;
}

void queue_hear_agent(void)
{
    has_agent = true;
    end_batch();
}

bool queue_has_agent(void)
{
    return has_agent;
}

bool queue_has_done(uint64_t number)
{
    return batches_done >= number;
}

uint64_t queue_last_sent(void)
{
    return batches_sent;
}

int queue_delay(void)
{
    if (batches_done < batches_sent || usual.count + urgent.count == 0)
        return -1;
    return urgent.count ? 0 : (int)MAX(0, first_queued + GATHER_MS - clock_now());
}

static char *served_path(const struct place *place)
{
    if (place_is(place, NODE_TOP, PLACE_ELSEWHERE))
        return text_copy(PLACE_ELSEWHERE);
    const struct node *folder = node_find(place->folder);
    return folder ? node_served_path(folder, place->name) : NULL;
}

static bool is_known(const struct place *place, bool must_be_there)
{
    struct node *folder = place->name ? node_find(place->folder) : NULL;
    if (!folder || !node_child(folder, place->name))
        return false;
    AUTO_FREE char *path = node_path(folder, place->name);
    return path && (!must_be_there || file_exists(path));
}

static bool may_be_mounted(const struct change *change)
{
    if (change->kind == REPLAY_CREATE || change->kind == REPLAY_DELETE)
        return is_known(&change->place, true);
    /* Some editors rename a file away before they write it anew. Its mount must stay behind. */
    return change->kind == REPLAY_MOVE &&
           (is_known(&change->place, change->is_folder) || is_known(&change->target, true));
}

/* Gives false if the guest has forgotten the folder, so that nothing can be watching it. */
static bool put_record(struct buffer *bytes, const struct change *change, unsigned number)
{
    AUTO_FREE char *path = change->path ? text_copy(change->path) : served_path(&change->place);
    AUTO_FREE char *target = change->target.name ? served_path(&change->target) : text_copy("");
    if (!path || !target)
        return false;
    const struct replay_record record = {
        .kind = change->kind,
        .number = number,
        .is_folder = change->is_folder,
        .may_be_mounted = may_be_mounted(change),
        .path = path,
        .target = target,
    };
    replay_put(bytes, &record);
    return true;
}

void queue_take_batch(struct buffer *bytes)
{
    unsigned count = 0;
    while (count < REPLAY_BATCH_LIMIT && usual.count + urgent.count > 0) {
        struct change *change = take_first(urgent.count ? &urgent : &usual);
        if (!put_record(bytes, change, count)) {
            free_change(change);
            continue;
        }
        batch[count++] = change;
        /* It changes the paths of those that follow. */
        if (change->kind == REPLAY_MOVE && change->is_folder)
            break;
    }
    replay_put(bytes, &(struct replay_record){.kind = REPLAY_END, .path = "", .target = ""});
    batches_sent++;
}

const struct change *queue_in_progress(unsigned number)
{
    return number < REPLAY_BATCH_LIMIT ? batch[number] : NULL;
}

void queue_clear(void)
{
    while (usual.count + urgent.count > 0)
        free_change(take_first(urgent.count ? &urgent : &usual));
    end_batch();
}
