#include "egress/broker/head.h"

#include <ctype.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

static void append(struct head *head, struct field field)
{
    head->fields = memory_resize(head->fields, head->count + 1, sizeof(field));
    head->fields[head->count++] = field;
}

bool head_add(struct head *head, const char *name, size_t name_length, const char *value,
              size_t value_length)
{
    head->size += name_length + value_length;
    if (head->size > HEAD_SIZE_LIMIT || head->count == HEAD_FIELD_LIMIT)
        return false;
    AUTO_FREE char *whole_name = text_slice(name, name_length);
    if (strlen(whole_name) != name_length || !text_is_plain(whole_name, "!#$%&'*+-.^_`|~"))
        return false;
    if (!nghttp2_check_header_value((const uint8_t *)value, value_length))
        return false;
    AUTO_FREE char *whole_value = text_trim(text_slice(value, value_length));
    append(head, (struct field){.name = text_copy(whole_name),
                                .value = text_copy(whole_value + strspn(whole_value, " \t"))});
    return true;
}

void head_set(struct head *head, const char *name, const char *value)
{
    const struct field field = {.name = text_copy(name), .value = text_copy(value)};
    head_remove(head, name);
    append(head, field);
}

void head_remove(struct head *head, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < head->count; i++) {
        const struct field field = head->fields[i];
        if (strcasecmp(field.name, name) != 0) {
            head->fields[kept++] = field;
        } else {
            free(field.name);
            free(field.value);
        }
    }
    head->count = kept;
}

const char *head_value(const struct head *head, const char *name)
{
    for (size_t i = 0; i < head->count; i++)
        if (strcasecmp(head->fields[i].name, name) == 0)
            return head->fields[i].value;
    return "";
}

size_t head_count(const struct head *head, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < head->count; i++)
        count += strcasecmp(head->fields[i].name, name) == 0;
    return count;
}

static void list_words(const char *value, struct text_list *words)
{
    AUTO_FREE char *copy = text_copy(value);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (char *rest = copy; rest;) {
        char *word = strsep(&rest, ",");
        word += strspn(word, " \t");
        word[strcspn(word, ";")] = '\0';
        if (*text_trim(word))
            text_list_add(words, word);
    }
}

void head_list_words(const struct head *head, const char *name, struct text_list *words)
{
    for (size_t i = 0; i < head->count; i++)
        if (strcasecmp(head->fields[i].name, name) == 0)
            list_words(head->fields[i].value, words);
}

void head_remove_hop_fields(struct head *head)
{
    /* Some servers read an underscore as a dash. */
    static const char *const names[] = {
        "connection",     "keep-alive",        "proxy-connection",  "upgrade",
        "http2-settings", "transfer-encoding", "transfer_encoding", "content_length",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        head_remove(head, names[i]);
}

void head_free(struct head *head)
{
    for (size_t i = 0; i < head->count; i++) {
        free(head->fields[i].name);
        free(head->fields[i].value);
    }
    free(head->fields);
    free(head->method);
    free(head->target);
    *head = (struct head){0};
}
