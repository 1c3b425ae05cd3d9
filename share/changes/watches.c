#include "share/changes/watches.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/os/path.h"
#include "common/text.h"
#include "share/changes/queue.h"
#include "share/filter/access.h"
#include "share/filter/checkouts.h"
#include "share/filter/covers.h"
#include "share/filter/links.h"
#include "share/host/notices.h"
#include "share/host/rules.h"

enum {
    HEARD = IN_CREATE | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE,
    EXPECTED_LIMIT = 4,
};

/* Two shares can show the same folder. */
struct watch {
    int number;
    struct node *nodes;
};

struct expected {
    int watch;
    uint32_t mask;
    char *name;
};

static int events = -1;
static void *watches;
static size_t watch_count;
static struct expected expected[EXPECTED_LIMIT];
static size_t expected_count;
/* A folder that was renamed, and has not turned up under a name that the guest may see. */
static uint64_t departed_folder;

static int compare(const void *a, const void *b)
{
    return ((const struct watch *)a)->number - ((const struct watch *)b)->number;
}

static struct watch *find(int number)
{
    struct watch **place = (struct watch **)tfind(&(struct watch){number, NULL}, &watches, compare);
    return place ? *place : NULL;
}

int watches_start(void)
{
    if (events < 0)
        events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (events < 0)
        notice("programs in the VM will not hear of the host's edits, because this user has no "
               "inotify instance left; raise fs.inotify.max_user_instances with `sudo sysctl`, "
               "and run `yard restart`");
    return events;
}

/* These are large, and nobody edits them. */
static bool is_skipped(const char *inside)
{
    static const char *const folders[] = {"/node_modules/", "/.venv/", "/__pycache__/",
                                          "/.git/objects/"};
    AUTO_FREE char *framed = text_format("/%s/", inside);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(framed, folders[i]))
            return true;
    return false;
}

static bool needs_watch(const struct node *node, const char *path)
{
    if (events < 0 || node->watch || !node->share || node->share->overlay)
        return false;
    const char *inside = path_below(node->share->path, path);
    return node->share->is_file || (S_ISDIR(node->type) && inside && !is_skipped(inside));
}

void watches_add(struct node *node, const char *path)
{
    if (!needs_watch(node, path))
        return;
    const bool has_room = watch_count < rules_given()->watch_limit;
    const int number =
        has_room ? inotify_add_watch(events, path, HEARD | IN_DONT_FOLLOW | IN_EXCL_UNLINK) : -1;
    if (number < 0) {
        if (!has_room || errno == ENOSPC)
            notice("programs in the VM hear of the host's edits in only some folders; for more, "
                   "raise fs.inotify.max_user_watches with `sudo sysctl`, and run `yard restart`");
        return;
    }
    struct watch *watch = find(number);
    if (!watch) {
        watch = memory_new(sizeof(*watch));
        watch->number = number;
        if (!tsearch(watch, &watches, compare))
            abort();
        watch_count++;
    }
    node->watch = number;
    node->next_watched = watch->nodes;
    watch->nodes = node;
}

void watches_drop(struct node *node)
{
    struct watch *watch = node->watch ? find(node->watch) : NULL;
    if (!watch)
        return;
    struct node **link = &watch->nodes;
    while (*link != node)
        link = &(*link)->next_watched;
    *link = node->next_watched;
    node->watch = 0;
    if (watch->nodes)
        return;
    inotify_rm_watch(events, watch->number);
    tdelete(watch, &watches, compare);
    free(watch);
    watch_count--;
}

uint64_t watches_queue_covers(const char *checkout, bool are_wanted)
{
    const struct text_list *covered = &rules_given()->guest_only;
    uint64_t batch = 0;
    for (size_t i = 0; i < covered->count; i++) {
        AUTO_FREE char *path = path_join(checkout, covered->items[i]);
        const enum replay_kind kind = are_wanted ? REPLAY_COVER : REPLAY_UNCOVER;
        batch = queue_add_urgent(&(struct change){.kind = kind, .path = path});
    }
    return batch;
}

static void follow_dot_git(const struct node *folder, uint32_t mask)
{
    AUTO_FREE char *checkout = node_path(folder, NULL);
    if (!checkout || !rules_given()->guest_only.count)
        return;
    if (checkout_is_other(checkout))
        watches_queue_covers(checkout, true);
    else if (mask & IN_DELETE && !text_equal(checkout, rules_given()->project))
        watches_queue_covers(checkout, false);
}

static enum replay_kind kind_of(uint32_t mask)
{
    if (mask & IN_MOVE)
        return REPLAY_MOVE;
    if (mask & IN_CREATE)
        return REPLAY_CREATE;
    if (mask & IN_DELETE)
        return REPLAY_DELETE;
    if (mask & IN_MODIFY)
        return REPLAY_MODIFY;
    return mask & IN_CLOSE_WRITE ? REPLAY_CLOSE : REPLAY_ATTRIBUTES;
}

static bool may_hear_of(const struct node *folder, const char *name, bool is_folder)
{
    AUTO_FREE char *path = node_path(folder, name);
    return path && !access_is_hidden(path, is_folder ? S_IFDIR : S_IFREG) &&
           cover_at(path) == COVER_NONE;
}

static void queue_event(struct node *folder, const char *name, const struct inotify_event *event)
{
    const bool is_folder = event->mask & IN_ISDIR;
    if (text_equal(name, ".git"))
        follow_dot_git(folder, event->mask);
    if (is_folder && event->mask & IN_MOVE)
        links_forget();
    if (!may_hear_of(folder, name, is_folder))
        return;
    const struct place place = {folder->id, (char *)name};
    struct change change = {.kind = kind_of(event->mask), .is_folder = is_folder, .place = place};
    if (event->mask & IN_MOVED_FROM) {
        const struct node *moved = is_folder ? node_child(folder, name) : NULL;
        departed_folder = moved ? moved->id : 0;
        change.target = place_elsewhere();
        change.cookie = event->cookie;
    } else if (event->mask & IN_MOVED_TO) {
        if (queue_complete_move(event->cookie, &place)) {
            departed_folder = 0;
            return;
        }
        change.place = place_elsewhere();
        change.target = place;
    }
    queue_add(&change);
}

static void list_departed(const void *place, VISIT visit, void *context)
{
    const struct watch *watch = *(const struct watch *const *)place;
    if (visit != leaf && visit != postorder)
        return;
    const struct node *folder = node_find(departed_folder);
    for (const struct node *node = watch->nodes; node; node = node->next_watched)
        if (folder && node_is_within(node, folder))
            buffer_add(context, &node->id, sizeof(node->id));
}

/* Its new place may be hidden, and then so are the names in it. */
static void drop_departed(void)
{
    AUTO_BUFFER struct buffer ids = {0};
    if (departed_folder)
        twalk_r(watches, list_departed, &ids);
    departed_folder = 0;
    for (size_t at = 0; at < ids.length; at += sizeof(uint64_t)) {
        uint64_t id;
        memcpy(&id, ids.data + at, sizeof(id));
        watches_drop(node_find(id));
    }
}

static bool is_expected(const struct inotify_event *event, const char *name)
{
    for (size_t i = 0; i < expected_count; i++)
        if (expected[i].watch == event->wd && expected[i].mask & event->mask &&
            text_equal(expected[i].name, name))
            return true;
    return false;
}

static void take_event(const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW)
        notice("the host changed so many files at once that watchers in the VM missed some");
    if (!(event->mask & IN_MOVED_TO))
        drop_departed();
    const char *name = event->len ? event->name : "";
    const struct watch *watch = find(event->wd);
    if (!watch || is_expected(event, name))
        return;
    for (struct node *node = watch->nodes, *next; node; node = next) {
        next = node->next_watched;
        if (event->mask & IN_IGNORED)
            watches_drop(node);
        else if (event->mask & HEARD && *name)
            queue_event(node, name, event);
        else if (event->mask & HEARD && !S_ISDIR(node->type))
            queue_event(node->parent, node->name, event);
    }
}

void watches_collect(void)
{
    enum {
        BLOCK_LIMIT = 256 /* so that a host that never pauses cannot keep the guest waiting */
    };
    char block[16384] __attribute__((aligned(8)));
    ssize_t length;
    for (int i = 0; i < BLOCK_LIMIT && (length = read(events, block, sizeof(block))) > 0; i++) {
        for (const char *at = block; at < block + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_event(event);
            at += sizeof(*event) + event->len;
        }
    }
    drop_departed();
}

static void expect(int watch, const char *name, uint32_t mask)
{
    if (!watch || expected_count == EXPECTED_LIMIT)
        return;
    /* What is waiting already is the host's. */
    if (!expected_count)
        watches_collect();
    expected[expected_count++] = (struct expected){watch, mask, text_copy(name)};
}

void watches_expect_name(const struct node *folder, const char *name)
{
    expect(folder->watch, name, IN_CREATE | IN_DELETE | IN_MOVE);
    queue_drop_deletions_of(folder->id, name);
}

static void expect_of_node(const struct node *node, uint32_t mask)
{
    if (node->parent)
        expect(node->parent->watch, node->name, mask);
    expect(node->watch, "", mask);
}

void watches_expect_change(const struct node *node)
{
    expect_of_node(node, IN_MODIFY | IN_ATTRIB);
}

void watches_expect_close(const struct node *node)
{
    expect_of_node(node, IN_CLOSE_WRITE);
}

void watches_end_request(void)
{
    if (expected_count)
        watches_collect();
    while (expected_count)
        free(expected[--expected_count].name);
}
