#include "share/requests/telling.h"

#include <errno.h>

#include "share/changes/queue.h"
#include "share/changes/watches.h"
#include "share/filter/checkouts.h"
#include "share/host/rules.h"
#include "share/requests/freshness.h"
#include "share/requests/pause.h"

/* How long the guest may go by a name or by attributes. The agent refreshes most of them sooner. */
#define BELIEF_SECONDS 1.0

enum {
    /* Git keeps the low 32 bits of the number, and those stay as the host has them. */
    DEVICE_SHIFT = 44,
    MADE_UP_DEVICE = 255,
};

ino_t tell_inode_number(dev_t device, ino_t inode)
{
    static dev_t devices[MADE_UP_DEVICE - 1];
    static size_t count;
    size_t index = 0;
    while (index < count && devices[index] != device)
        index++;
    if (index == count && count < COUNT_OF(devices))
        devices[count++] = device;
    return inode ^ (ino_t)index << DEVICE_SHIFT;
}

struct stat tell_made_up(const struct node *node)
{
    struct stat attributes = entry_made_up(node->type).stat;
    attributes.st_size = node->told_size;
    attributes.st_ino = node->identity.inode
                            ? tell_inode_number(node->identity.device, node->identity.inode)
                            : node->id | (ino_t)MADE_UP_DEVICE << DEVICE_SHIFT;
    return attributes;
}

/* A watcher of the file itself goes on with the new one, and has had no event yet. */
static void announce_renewal(struct node *node)
{
    node->is_renewed = false;
    watches_drop(node);
    if (!S_ISDIR(node->type))
        queue_add(&(struct change){.kind = REPLAY_MODIFY, .place = {node->parent->id, node->name}});
}

static struct stat tell(struct node *node, const struct entry *entry)
{
    if (node->is_renewed)
        announce_renewal(node);
    if (entry->fd < 0)
        return tell_made_up(node);
    if (!entry->borrows_fd)
        watches_add(node, entry->path);
    struct stat attributes = entry->facts.stat;
    attributes.st_ino = tell_inode_number(attributes.st_dev, attributes.st_ino);
    node->told_size = attributes.st_size;
    node->told_mtime = disk_nanoseconds(attributes.st_mtim);
    freshness_note_told(node);
    pause_note_told(node->id);
    return attributes;
}

/* A cover's own attributes are asked for only while nothing is mounted on it. */
static double attributes_seconds(const struct entry *entry)
{
    return entry->cover == COVER_HERE ? 0 : BELIEF_SECONDS;
}

int tell_entry(struct node *parent, const char *name, const struct entry *entry,
               struct fuse_entry_param *told)
{
    const size_t known_before = nodes_count();
    struct node *node = node_obtain(parent, name, &entry->facts);
    if (!node)
        return ENFILE;
    /* A container takes along only the mounts that are there when it starts. */
    const bool is_new_folder = nodes_count() > known_before && S_ISDIR(node->type);
    if (is_new_folder && rules_given()->guest_only.count && checkout_is_other(entry->path))
        watches_queue_covers(entry->path, true);
    *told = (struct fuse_entry_param){.ino = node->id,
                                      .attr = tell(node, entry),
                                      .attr_timeout = attributes_seconds(entry),
                                      .entry_timeout = BELIEF_SECONDS};
    return 0;
}

void tell_reply_entry(fuse_req_t request, int failure, struct node *parent, const char *name,
                      const struct entry *entry)
{
    struct fuse_entry_param told;
    if (!failure)
        failure = tell_entry(parent, name, entry, &told);
    if (failure)
        fuse_reply_err(request, failure);
    else
        fuse_reply_entry(request, &told);
}

void tell_reply_attributes(fuse_req_t request, int failure, struct node *node,
                           const struct entry *entry)
{
    if (failure) {
        fuse_reply_err(request, failure);
        return;
    }
    const struct stat attributes = tell(node, entry);
    fuse_reply_attr(request, &attributes, attributes_seconds(entry));
}
