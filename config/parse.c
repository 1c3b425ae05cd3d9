#include "config/parse.h"

#include <string.h>
#include <yaml.h>

#include "common/text.h"
#include "config/keys.h"

/* Aliases are counted each time they are used, so they cannot blow a small file up. */
enum {
    VALUE_LIMIT = 10000,
    EXPANDED_TEXT_LIMIT = 512 * 1024,
    DEPTH_LIMIT = 16
};

struct reader {
    const char *name;
    enum config_owner owner;
    yaml_document_t document;
    size_t values, text;
    struct error *error;
};

static json_t *read_node(struct reader *reader, const yaml_node_t *node,
                         const struct value_type *type, const char *path);

PRINTF_LIKE(4, 5)
static json_t *refuse(const struct reader *reader, const yaml_node_t *node, const char *path,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = text_vformat(format, arguments);
    va_end(arguments);
    error_set(reader->error, ERROR_CONFIG, "%s:%zu: %s%s%s", reader->name,
              node->start_mark.line + 1, path, *path ? ": " : "", cause);
    return NULL;
}

static const yaml_node_t *node_at(struct reader *reader, int index)
{
    return yaml_document_get_node(&reader->document, index);
}

static const char *scalar(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = scalar(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || text_equal(text, "~") || strcasecmp(text, "null") == 0);
}

static json_t *read_scalar(struct reader *reader, const yaml_node_t *node,
                           const struct value_type *type, const char *path)
{
    if (!scalar(node))
        return refuse(reader, node, path, "expected a single value, not a %s",
                      node->type == YAML_MAPPING_NODE ? "map" : "list");
    if (is_null(node))
        return refuse(reader, node, path, "it has no value");
    if (strlen(scalar(node)) != node->data.scalar.length)
        return refuse(reader, node, path, "it holds a NUL character");
    reader->text += node->data.scalar.length;
    json_t *value = value_convert(type, scalar(node), reader->error);
    return value ? value : refuse(reader, node, path, "%s", reader->error->message);
}

static json_t *read_list(struct reader *reader, const yaml_node_t *node,
                         const struct value_type *type, const char *path)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return refuse(reader, node, path, "expected a list, such as [a, b]");
    json_auto_t *list = json_array();
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        json_t *value = read_node(reader, node_at(reader, *item), type->item, path);
        if (!value)
            return NULL;
        json_array_append_new(list, value);
    }
    return json_incref(list);
}

/* A map that is being read. */
struct map {
    const struct value_type *type;
    const struct value_field *fields; /* NULL for a dictionary */
    const char *path;
};

static const struct value_field *find_field(const struct reader *reader, const yaml_node_t *key,
                                            const struct map *map)
{
    const char *nearest = map->fields->name;
    for (const struct value_field *field = map->fields; field->name; field++) {
        if (text_equal(field->name, scalar(key)))
            return field;
        nearest = text_nearer(scalar(key), field->name, nearest);
    }
    refuse(reader, key, map->path, "unknown key \"%s\"; did you mean \"%s\"?", scalar(key),
           nearest);
    return NULL;
}

/* The one spelling of a name in a dictionary, or NULL. Caller frees. */
static char *read_name(struct reader *reader, const yaml_node_t *key, const struct map *map)
{
    json_auto_t *name = read_scalar(reader, key, map->type->name, map->path);
    if (!name)
        return NULL;
    if (json_is_integer(name))
        return text_format("%lld", json_integer_value(name));
    return text_copy(json_string_value(name));
}

/* Gives `object`, or NULL on failure. */
static json_t *add_field(struct reader *reader, const yaml_node_pair_t *pair, const struct map *map,
                         const struct value_field *field, json_t *object)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    AUTO_FREE char *path = text_format("%s%s%s", map->path, *map->path ? "." : "", field->name);
    if (json_object_get(object, field->name))
        return refuse(reader, key, path, "this key appears twice");
    if (field->user_only && reader->owner != CONFIG_OF_USER)
        return refuse(reader, key, path, "this key belongs in the user's own config.yaml");
    json_t *value = read_node(reader, node_at(reader, pair->value), field->type, path);
    if (!value)
        return NULL;
    json_object_set_new(object, field->name, value);
    return object;
}

static json_t *add_pair(struct reader *reader, const yaml_node_pair_t *pair, const struct map *map,
                        json_t *object)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    if (map->fields) {
        const struct value_field *field = find_field(reader, key, map);
        return field ? add_field(reader, pair, map, field, object) : NULL;
    }
    AUTO_FREE char *name = read_name(reader, key, map);
    const struct value_field entry = {.name = name, .type = map->type->item};
    return name ? add_field(reader, pair, map, &entry, object) : NULL;
}

/* `depth` counts the merge keys ("<<") that led here. */
static json_t *read_pairs(struct reader *reader, const yaml_node_t *node, const struct map *map,
                          unsigned depth)
{
    if (node->type != YAML_MAPPING_NODE)
        return refuse(reader, node, map->path, "expected keys with values, such as \"%s: …\"",
                      map->fields ? map->fields->name : "key");
    if (depth > DEPTH_LIMIT || ++reader->values > VALUE_LIMIT)
        return refuse(reader, node, map->path, "its merge keys expand too far");
    json_auto_t *object = json_object();
    json_auto_t *merged = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(reader, pair->key);
        if (!scalar(key))
            return refuse(reader, key, map->path, "a key must be a plain word");
        if (text_equal(scalar(key), "<<")) {
            json_auto_t *other = read_pairs(reader, node_at(reader, pair->value), map, depth + 1);
            if (!other)
                return NULL;
            json_object_update(merged, other);
        } else if (!add_pair(reader, pair, map, object)) {
            return NULL;
        }
    }
    json_object_update_missing(object, merged);
    return json_incref(object);
}

static json_t *read_map(struct reader *reader, const yaml_node_t *node,
                        const struct value_type *type, const char *path)
{
    AUTO_FREE struct value_field *fields =
        type->kind == VALUE_DICTIONARY ? NULL : keys_in_map(type, path);
    const struct map map = {.type = type, .fields = fields, .path = path};
    json_auto_t *object = is_null(node) ? json_object() : read_pairs(reader, node, &map, 0);
    if (!object)
        return NULL;
    for (const struct value_field *field = fields; field && field->name; field++)
        if (field->required && !json_object_get(object, field->name))
            return refuse(reader, node, path, "\"%s\" is missing", field->name);
    if (fields && type->exclusive && json_object_size(object) > 1)
        return refuse(reader, node, path, "give either \"%s\" or \"%s\"", fields[0].name,
                      fields[1].name);
    return json_incref(object);
}

static json_t *read_node(struct reader *reader, const yaml_node_t *node,
                         const struct value_type *type, const char *path)
{
    if (++reader->values > VALUE_LIMIT || reader->text > EXPANDED_TEXT_LIMIT)
        return refuse(reader, node, path,
                      "with its aliases expanded, the file is past %d values or %d KiB",
                      VALUE_LIMIT, EXPANDED_TEXT_LIMIT / 1024);
    if (type->kind == VALUE_SCALAR)
        return read_scalar(reader, node, type, path);
    if (type->kind == VALUE_LIST)
        return is_null(node) ? json_array() : read_list(reader, node, type, path);
    return read_map(reader, node, type, path);
}

static int syntax_error(const struct reader *reader, const yaml_parser_t *parser, const char *text)
{
    const size_t offset = parser->error == YAML_READER_ERROR ? parser->problem_offset : 0;
    size_t line = 0;
    const char *start = text;
    for (const char *at = text; *at; at++) {
        if (*at == '\n' && (line < parser->problem_mark.line || (size_t)(at - text) < offset)) {
            line++;
            start = at + 1;
        }
    }
    const char *cause = parser->problem ? parser->problem : "this is not YAML", *advice = "";
    const char *context = parser->context ? parser->context : "";
    if (start[strspn(start, " ")] == '\t')
        cause = "a tab in the indent; YAML takes only spaces there";
    else if (text_starts(start, "```"))
        cause = "a Markdown fence; remove the lines that start with ```";
    else if (strstr(text, "\xc2\xa0"))
        advice = "; the file has a no-break space, which YAML does not take for a space";
    else if (strstr(context, "alias") ||
             (strstr(cause, "cannot start") && memchr(start, '@', strcspn(start, "\n"))))
        advice = "; put quotes around a value that starts with * or @";
    else if (strstr(context, "tag"))
        advice = "; put quotes around a value that starts with !";
    return error_set(reader->error, ERROR_CONFIG, "%s:%zu: %s%s", reader->name, line + 1, cause,
                     advice);
}

/* A pass of its own, because libyaml's loader takes quadratic time over deep nesting. */
static int check_shape(const struct reader *reader, const char *text)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    int result = 0, depth = 0, documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; result == 0 && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            result = syntax_error(reader, &parser, text);
            break;
        }
        type = event.type;
        const bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        const bool content = opens || (type == YAML_SCALAR_EVENT && event.data.scalar.length);
        depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > DEPTH_LIMIT || (documents > 1 && content))
            result = error_set(reader->error, ERROR_CONFIG, "%s:%zu: %s", reader->name,
                               event.start_mark.line + 1,
                               depth > DEPTH_LIMIT
                                   ? "this is nested more than 16 deep"
                                   : "a second document begins here; remove the \"---\" before it");
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return result;
}

json_t *config_parse(const char *text, const char *name, enum config_owner owner,
                     struct error *error)
{
    struct reader reader = {.name = name, .owner = owner, .error = error};
    if (!text)
        return json_object();
    if (check_shape(&reader, text) < 0)
        return NULL;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    json_t *config = NULL;
    if (yaml_parser_load(&parser, &reader.document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&reader.document);
        config = root ? read_node(&reader, root, &value_section, "") : json_object();
        yaml_document_delete(&reader.document);
    } else {
        syntax_error(&reader, &parser, text);
    }
    yaml_parser_delete(&parser);
    return config;
}
