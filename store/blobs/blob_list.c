#include "store/blobs/blob_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/system.h"
#include "common/text.h"

enum {
    /* However small they are, so that a guest cannot use up the inodes, or slow each look down. */
    FILE_LIMIT = 20000
};

static int compare_uses(const void *a, const void *b)
{
    const struct blob_entry *first = a, *second = b;
    return (first->used > second->used) - (first->used < second->used);
}

/* In order, so that the files of one digest come together. */
static void list_names(int folder, struct text_list *names)
{
    AUTO_CLOSE int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries)
        return;
    memory_take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strspn(entry->d_name, "0123456789abcdef") == BLOB_DIGEST_LENGTH)
            text_list_add(names, entry->d_name);
    closedir(entries);
    text_list_sort(names);
}

/* Caller frees. */
static char *with_ending(const char *name, const char *ending)
{
    return text_format("%.*s%s", (int)(strrchr(name, '.') - name), name, ending);
}

/* Gives whether it was removed. The lock keeps a new writer from taking the file meanwhile. */
static bool remove_if_abandoned(int folder, const char *name)
{
    AUTO_CLOSE int part = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (part < 0 || flock(part, LOCK_EX | LOCK_NB) < 0 || !blob_file_has_name(folder, name, part))
        return false;
    AUTO_FREE char *route = with_ending(name, BLOB_ROUTE);
    unlinkat(folder, route, 0);
    return unlinkat(folder, name, 0) == 0;
}

static void remove_if_alone(int folder, const char *route)
{
    struct stat facts;
    AUTO_FREE char *part = with_ending(route, BLOB_PART);
    if (fstatat(folder, part, &facts, AT_SYMLINK_NOFOLLOW) < 0)
        unlinkat(folder, route, 0);
}

/* Gives whether it is the blob itself. */
static bool add_file(int folder, const char *name, struct blob_entry *entry, struct blob_list *list)
{
    struct stat facts;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    const uint64_t size = (uint64_t)facts.st_size;
    if (text_ends(name, BLOB_DATA)) {
        const struct timespec used = system_modified(&facts);
        entry->used = (int64_t)used.tv_sec * 1000 + used.tv_nsec / 1000000;
        entry->size = size;
        entry->bytes += size;
        return true;
    }
    if (text_ends(name, BLOB_PROOF)) {
        text_list_add(&entry->proofs, name);
        entry->bytes += size;
    } else if (text_ends(name, BLOB_ROUTE)) {
        remove_if_alone(folder, name);
    } else if (text_ends(name, BLOB_PART) && !remove_if_abandoned(folder, name)) {
        list->bytes += size;
    }
    return false;
}

/* Takes the files of one digest, and gives how many they are. */
static size_t add_digest(int folder, char *const *names, struct blob_list *list)
{
    struct blob_entry entry = {0};
    text_store(entry.digest.text, sizeof(entry.digest.text), names[0]);
    bool has_data = false;
    size_t count = 0;
    for (; names[count] && text_starts(names[count], entry.digest.text); count++)
        has_data |= add_file(folder, names[count], &entry, list);
    if (has_data && entry.proofs.count) {
        list->items[list->count++] = entry;
        list->bytes += entry.bytes;
        list->files += 1 + entry.proofs.count;
        return count;
    }
    blob_list_remove(folder, &entry);
    text_list_free(&entry.proofs);
    return count;
}

void blob_list_read(int folder, struct blob_list *list)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    list_names(folder, &names);
    *list = (struct blob_list){.items = memory_resize(NULL, names.count + 1, sizeof(*list->items))};
    for (size_t i = 0; i < names.count;)
        i += add_digest(folder, names.items + i, list);
    qsort(list->items, list->count, sizeof(*list->items), compare_uses);
}

void blob_list_free(struct blob_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        text_list_free(&list->items[i].proofs);
    free(list->items);
    *list = (struct blob_list){0};
}

void blob_list_remove(int folder, const struct blob_entry *entry)
{
    const struct blob_key key = {.digest = entry->digest.text};
    unlinkat(folder, blob_name_of(&key, BLOB_DATA).text, 0);
    for (size_t i = 0; i < entry->proofs.count; i++)
        unlinkat(folder, entry->proofs.items[i], 0);
}

bool blob_list_trim(int folder, uint64_t limit)
{
    AUTO_CLOSE int lock = blob_folder_lock(folder);
    if (lock < 0)
        return false;
    AUTO_BLOB_LIST struct blob_list list = {0};
    blob_list_read(folder, &list);
    for (size_t i = 0; i < list.count && (list.bytes > limit || list.files > FILE_LIMIT); i++) {
        blob_list_remove(folder, &list.items[i]);
        list.bytes -= list.items[i].bytes;
        list.files -= 1 + list.items[i].proofs.count;
    }
    return list.bytes <= limit;
}
