#include "share/tree/nodes.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "share/host/notices.h"
#include "share/host/rules.h"

enum {
    NODE_LIMIT = 4 * SHARE_FILE_LIMIT
};

/* Balanced trees, which no choice of names can make slow. */
static void *by_id, *by_name, *by_identity;
static size_t count;
static uint64_t next_id = NODE_TOP + 1;
static void (*tell_of_drop)(struct node *node);

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_ids(const void *a, const void *b)
{
    return order(((const struct node *)a)->id, ((const struct node *)b)->id);
}

static int compare_names(const void *first, const void *second)
{
    const struct node *a = first, *b = second;
    return a->parent == b->parent ? strcmp(a->name, b->name)
                                  : order((uintptr_t)a->parent, (uintptr_t)b->parent);
}

static int compare_identities(const void *first, const void *second)
{
    const struct node *a = first, *b = second;
    return a->share == b->share ? identity_compare(&a->identity, &b->identity)
                                : order((uintptr_t)a->share, (uintptr_t)b->share);
}

static struct node *find(const struct node *key, void **tree, comparison_fn_t compare)
{
    struct node **place = (struct node **)tfind(key, tree, compare);
    return place ? *place : NULL;
}

static void insert(struct node *node, void **tree, comparison_fn_t compare)
{
    if (!tsearch(node, tree, compare))
        abort();
}

static void keep(void *node)
{
    (void)node;
}

static void free_node(void *pointer)
{
    struct node *node = pointer;
    tell_of_drop(node);
    free(node->name);
    free(node);
    count--;
}

void nodes_start(void (*on_drop)(struct node *node))
{
    tdestroy(by_name, keep);
    tdestroy(by_identity, keep);
    tdestroy(by_id, free_node);
    by_id = by_name = by_identity = NULL;
    tell_of_drop = on_drop;
    struct node *top = memory_new(sizeof(*top));
    *top = (struct node){.id = NODE_TOP, .name = text_copy(""), .type = S_IFDIR};
    insert(top, &by_id, compare_ids);
    count = 1;
}

size_t nodes_count(void)
{
    return count;
}

struct node *node_find(uint64_t id)
{
    return find(&(struct node){.id = id}, &by_id, compare_ids);
}

struct node *node_child(struct node *parent, const char *name)
{
    return find(&(struct node){.parent = parent, .name = (char *)name}, &by_name, compare_names);
}

static const struct share *share_named(const char *name)
{
    const struct share_list *shares = &rules_given()->shares;
    uint64_t index;
    if (!text_to_number(name, UINT32_MAX, &index) || index >= shares->count)
        return NULL;
    return &shares->items[index];
}

/* Puts the text before `start`, and gives where it begins, or NULL if there is no room. */
static char *prepend(const char *room, char *start, const char *text)
{
    const size_t length = strlen(text);
    if (!start || (size_t)(start - room) < length)
        return NULL;
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the rest of the path follows. */
    return memcpy(start - length, text, length);
}

static char *make_path(const struct node *node, const char *name, bool is_absolute)
{
    if (!node->parent && !name)
        return NULL;
    char room[PATH_MAX];
    char *start = &room[sizeof(room) - 1];
    *start = '\0';
    if (!name) {
        if (node->is_removed)
            return NULL;
        name = node->name;
        node = node->parent;
    }
    for (; node->parent && start; node = node->parent) {
        if (node->is_removed)
            return NULL;
        start = prepend(room, prepend(room, start, name), "/");
        name = node->name;
    }
    const struct share *share = start ? share_named(name) : NULL;
    start = share ? prepend(room, start, is_absolute ? share->path : name) : NULL;
    return start ? text_copy(start) : NULL;
}

char *node_path(const struct node *node, const char *name)
{
    return make_path(node, name, true);
}

char *node_served_path(const struct node *node, const char *name)
{
    return make_path(node, name, false);
}

void node_drop_name(struct node *node)
{
    if (node->has_name)
        tdelete(node, &by_name, compare_names);
    node->has_name = false;
}

void node_drop_identity(struct node *node)
{
    if (node->has_identity)
        tdelete(node, &by_identity, compare_identities);
    node->has_identity = false;
}

static void take_name(struct node *node)
{
    struct node *holder = node_child(node->parent, node->name);
    if (holder)
        node_drop_name(holder);
    insert(node, &by_name, compare_names);
    node->has_name = true;
}

static void take_identity(struct node *node, const struct identity *identity)
{
    node_drop_identity(node);
    node->identity = *identity;
    if (!identity->inode)
        return;
    struct node *holder = find(node, &by_identity, compare_identities);
    if (holder)
        node_drop_identity(holder);
    insert(node, &by_identity, compare_identities);
    node->has_identity = true;
}

void node_release(struct node *node)
{
    while (node->parent && !node->lookups && !node->children && !node->handles) {
        struct node *parent = node->parent;
        node_drop_name(node);
        node_drop_identity(node);
        tdelete(node, &by_id, compare_ids);
        free_node(node);
        parent->children--;
        node = parent;
    }
}

void node_forget(struct node *node, uint64_t lookups)
{
    node->lookups -= MIN(lookups, node->lookups);
    node_release(node);
}

bool node_is_within(const struct node *node, const struct node *folder)
{
    while (node && node != folder)
        node = node->parent;
    return node != NULL;
}

void node_move(struct node *node, struct node *parent, const char *name)
{
    node_drop_name(node);
    /* The host's renames can leave the tree so far behind that this would close a circle. */
    if (node_is_within(parent, node))
        return;
    struct node *old_parent = node->parent;
    AUTO_FREE char *old_name = node->name;
    node->name = text_copy(name);
    node->parent = parent;
    node->is_removed = false;
    parent->children++;
    take_name(node);
    old_parent->children--;
    node_release(old_parent);
}

static const struct share *share_for(const struct node *parent, const char *name)
{
    return parent->parent ? parent->share : share_named(name);
}

static struct node *add(struct node *parent, const char *name, mode_t type)
{
    if (count >= NODE_LIMIT) {
        notice("the VM has %d shared files in use, and is refused more", NODE_LIMIT);
        return NULL;
    }
    struct node *node = memory_new(sizeof(*node));
    *node = (struct node){.id = next_id++,
                          .parent = parent,
                          .name = text_copy(name),
                          .share = share_for(parent, name),
                          .type = type,
                          .lookups = 1};
    parent->children++;
    insert(node, &by_id, compare_ids);
    count++;
    return node;
}

struct node *node_invent(struct node *parent, const char *name, mode_t type)
{
    struct node *node = add(parent, name, type);
    if (node && !node_child(parent, name))
        take_name(node);
    return node;
}

bool node_stands_for(const struct node *node, const struct facts *facts)
{
    return node->type == (facts->stat.st_mode & S_IFMT) &&
           identity_compare(&node->identity, &facts->identity) == 0;
}

/* The guest keeps one cache for each node, which an open file shares with all who open it later. */
bool node_renew(struct node *node, const struct facts *facts)
{
    if (node->type != (facts->stat.st_mode & S_IFMT) || node->has_aliases)
        return false;
    if (node->handles && !S_ISDIR(node->type))
        return false;
    node->is_renewed = node->identity.inode != 0;
    take_identity(node, &facts->identity);
    return true;
}

/* The node that the guest has for this file under another name, or NULL. */
static struct node *find_elsewhere(const struct node *parent, const struct facts *facts)
{
    const struct node key = {.share = parent->share, .identity = facts->identity};
    struct node *node = find(&key, &by_identity, compare_identities);
    if (!node || !node_stands_for(node, facts) || !node->parent->parent)
        return NULL;
    const bool has_links = !S_ISDIR(node->type) && facts->stat.st_nlink > 1;
    const bool is_certain = facts->identity.birth || node->handles || has_links;
    if (!is_certain || node_is_within(parent, node))
        return NULL;
    node->has_aliases |= has_links;
    return node;
}

static struct node *find_known(struct node *parent, const char *name, const struct facts *facts)
{
    struct node *named = node_child(parent, name);
    if (named && node_stands_for(named, facts))
        return named;
    struct node *elsewhere = find_elsewhere(parent, facts);
    if (elsewhere) {
        node_move(elsewhere, parent, name);
        return elsewhere;
    }
    return named && node_renew(named, facts) ? named : NULL;
}

struct node *node_obtain(struct node *parent, const char *name, const struct facts *facts)
{
    struct node *node = find_known(parent, name, facts);
    if (node) {
        node->lookups++;
        return node;
    }
    node = add(parent, name, facts->stat.st_mode & S_IFMT);
    if (node) {
        take_name(node);
        take_identity(node, &facts->identity);
    }
    return node;
}
