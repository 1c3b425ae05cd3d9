#include "config/members.h"

#include <stdlib.h>

#include "common/text.h"
#include "config/document.h"

/* Each reader adds to an empty member, and gives false for a value that does not fit it. */

static bool read_flag(json_t *value, bool *flag)
{
    *flag = json_is_true(value);
    return json_is_boolean(value);
}

static bool read_amount(json_t *value, uint64_t *amount)
{
    *amount = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_choice(const char *name, const char *const *choices, unsigned *index)
{
    for (*index = 0; choices[*index]; ++*index)
        if (text_equal(name, choices[*index]))
            return true;
    return false;
}

static bool read_unsigned(json_t *value, const struct value_type *type, unsigned *number)
{
    if (type && type->choices)
        return read_choice(json_string_value(value), type->choices, number);
    uint64_t amount;
    if (!read_amount(value, &amount) || amount > UINT_MAX)
        return false;
    *number = (unsigned)amount;
    return true;
}

static json_t *write_unsigned(const unsigned *number, const struct value_type *type)
{
    return type && type->choices ? json_string(type->choices[*number]) : json_integer(*number);
}

static bool read_project(json_t *value, struct project *project)
{
    project_from_json(value, project);
    return text_equal(json_string_value(json_object_get(value, "id")), project->id) &&
           text_equal(json_string_value(json_object_get(value, "path")), project->path);
}

static bool read_text(json_t *value, char **text)
{
    if (!json_is_string(value))
        return false;
    free(*text);
    *text = text_copy(json_string_value(value));
    return true;
}

static bool read_texts(json_t *value, struct text_list *texts)
{
    text_list_add_json(texts, value);
    return json_is_array(value) && texts->count == json_array_size(value);
}

static bool read_ports(json_t *value, struct port_list *ports)
{
    port_list_add_json(ports, value);
    return json_is_array(value) && ports->count == json_array_size(value);
}

static bool read_remaps(json_t *value, struct port_remaps *remaps)
{
    const char *name;
    json_t *item;
    json_object_foreach (value, name, item) {
        uint64_t guest;
        const json_int_t host = json_integer_value(item);
        if (!text_to_number(name, UINT16_MAX, &guest) || host < 1 || host > UINT16_MAX)
            return false;
        plan_add_remap(remaps, (uint16_t)guest, (uint16_t)host);
    }
    return json_is_object(value);
}

static json_t *write_remaps(const struct port_remaps *remaps)
{
    json_t *object = json_object();
    for (size_t i = 0; i < remaps->count; i++) {
        AUTO_FREE char *name = text_format("%u", remaps->items[i].guest);
        json_object_set_new(object, name, json_integer(remaps->items[i].host));
    }
    return object;
}

static bool read_images(json_t *value, struct image_sources *images)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *location, *arch, *digest;
        if (json_unpack(json_array_get(value, i), "{ss ss ss}", "location", &location, "arch",
                        &arch, "digest", &digest) < 0)
            return false;
        image_sources_add(images, location, arch, digest);
    }
    return json_is_array(value);
}

static json_t *write_images(const struct image_sources *images)
{
    json_t *array = json_array();
    for (size_t i = 0; i < images->count; i++) {
        const struct image_source *image = &images->items[i];
        json_array_append_new(array, json_pack("{ss ss ss}", "location", image->location, "arch",
                                               image->arch, "digest", image->digest));
    }
    return array;
}

static bool read_scripts(json_t *value, struct provision_scripts *scripts)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *script, *mode_name = provision_mode_names[PROVISION_SYSTEM];
        if (json_unpack(json_array_get(value, i), "{ss s?s}", "script", &script, "mode",
                        &mode_name) < 0)
            return false;
        unsigned mode;
        if (!read_choice(mode_name, provision_mode_names, &mode) || mode > PROVISION_IMAGE)
            return false;
        plan_add_script(scripts, (enum provision_mode)mode, script);
    }
    return json_is_array(value);
}

static json_t *write_scripts(const struct provision_scripts *scripts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < scripts->count; i++) {
        const struct provision_script *item = &scripts->items[i];
        json_array_append_new(array, json_pack("{ss ss}", "mode", provision_mode_names[item->mode],
                                               "script", item->script));
    }
    return array;
}

static bool read_mounts(json_t *value, struct plan_mounts *mounts)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *location;
        int writable = false;
        if (json_unpack(json_array_get(value, i), "{ss s?b}", "location", &location, "writable",
                        &writable) < 0)
            return false;
        plan_add_mount(mounts, location, writable);
    }
    return json_is_array(value);
}

static json_t *write_mounts(const struct plan_mounts *mounts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < mounts->count; i++) {
        const struct plan_mount *mount = &mounts->items[i];
        json_array_append_new(
            array, json_pack("{ss sb}", "location", mount->location, "writable", mount->writable));
    }
    return array;
}

static bool read_rule_sets(json_t *value, struct rule_sets *sets)
{
    const char *name;
    json_t *item;
    json_object_foreach (value, name, item) {
        AUTO_TEXT_LIST struct text_list rules = {0};
        if (!read_texts(item, &rules))
            return false;
        plan_add_rule_set(sets, name, &rules);
    }
    return json_is_object(value);
}

static json_t *write_rule_sets(const struct rule_sets *sets)
{
    json_t *object = json_object();
    for (size_t i = 0; i < sets->count; i++)
        json_object_set_new(object, sets->items[i].name, text_list_to_json(&sets->items[i].rules));
    return object;
}

static bool read_member(json_t *value, const struct key *key, struct plan *plan)
{
    void *member = (char *)plan + key->member.offset;
    struct error ignored;
    switch (key->member.type) {
    case MEMBER_NONE:
        return json_is_object(value);
    case MEMBER_FLAG:
        return read_flag(value, member);
    case MEMBER_UNSIGNED:
        return read_unsigned(value, key->type, member);
    case MEMBER_AMOUNT:
        return read_amount(value, member);
    case MEMBER_PROJECT:
        return read_project(value, member);
    case MEMBER_TEXT:
        return read_text(value, member);
    case MEMBER_TEXTS:
        return read_texts(value, member);
    case MEMBER_PORTS:
        return read_ports(value, member);
    case MEMBER_REMAPS:
        return read_remaps(value, member);
    case MEMBER_IMAGES:
        return read_images(value, member);
    case MEMBER_SCRIPTS:
        return read_scripts(value, member);
    case MEMBER_MOUNTS:
        return read_mounts(value, member);
    case MEMBER_RULE_SETS:
        return read_rule_sets(value, member);
    case MEMBER_HTTP_RULES:
        return http_rules_add_json(member, value);
    case MEMBER_SHARES:
        return share_list_from_json(value, member, &ignored) == 0;
    }
    return false;
}

json_t *members_to_json(const struct plan *plan, const struct key *key)
{
    const void *member = (const char *)plan + key->member.offset;
    switch (key->member.type) {
    case MEMBER_NONE:
        return NULL;
    case MEMBER_FLAG:
        return json_boolean(*(const bool *)member);
    case MEMBER_UNSIGNED:
        return write_unsigned(member, key->type);
    case MEMBER_AMOUNT:
        return json_integer((json_int_t) * (const uint64_t *)member);
    case MEMBER_PROJECT:
        return project_describe(member);
    case MEMBER_TEXT:
        return json_string(*(char *const *)member);
    case MEMBER_TEXTS:
        return text_list_to_json(member);
    case MEMBER_PORTS:
        return port_list_to_json(member);
    case MEMBER_REMAPS:
        return write_remaps(member);
    case MEMBER_IMAGES:
        return write_images(member);
    case MEMBER_SCRIPTS:
        return write_scripts(member);
    case MEMBER_MOUNTS:
        return write_mounts(member);
    case MEMBER_RULE_SETS:
        return write_rule_sets(member);
    case MEMBER_HTTP_RULES:
        return http_rules_to_json(member);
    case MEMBER_SHARES:
        return share_list_to_json(member);
    }
    return NULL;
}

int members_from_json(const json_t *object, struct plan *plan, struct error *error)
{
    for (const struct key *key = keys; key->name; key++) {
        json_t *given = document_get(object, key);
        json_auto_t *value = given ? json_incref(given) : key_default(key);
        if (value && !read_member(value, key, plan))
            return error_fail(error, "`%s` does not have a value of its type", key->name);
    }
    return 0;
}
