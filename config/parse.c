#include "config/parse.h"

#include <string.h>
#include <yaml.h>

#include "common/buffer.h"
#include "common/text.h"
#include "config/schema.h"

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
                         const struct schema *schema, const char *path);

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

static json_t *read_choice(const struct reader *reader, const yaml_node_t *node,
                           const char *const *choices, const char *path)
{
    AUTO_BUFFER struct buffer all = {0};
    const char *nearest = choices[0];
    for (; *choices; choices++) {
        if (strcasecmp(scalar(node), *choices) == 0)
            return json_string(*choices);
        if (text_distance(scalar(node), *choices) < text_distance(scalar(node), nearest))
            nearest = *choices;
        buffer_printf(&all, "%s%s", all.length ? ", " : "", *choices);
    }
    return refuse(reader, node, path, "\"%s\" is not one of %s; did you mean \"%s\"?", scalar(node),
                  all.data, nearest);
}

static json_t *read_value(struct reader *reader, const yaml_node_t *node,
                          const struct schema *schema, const char *path)
{
    if (!scalar(node))
        return refuse(reader, node, path, "expected a single value, not a %s",
                      node->type == YAML_MAPPING_NODE ? "map" : "list");
    if (is_null(node))
        return refuse(reader, node, path, "it has no value");
    if (strlen(scalar(node)) != node->data.scalar.length)
        return refuse(reader, node, path, "it holds a NUL character");
    reader->text += node->data.scalar.length;
    if (schema->choices)
        return read_choice(reader, node, schema->choices, path);
    json_t *value = schema->convert(scalar(node), reader->error);
    return value ? value : refuse(reader, node, path, "%s", reader->error->message);
}

static json_t *read_list(struct reader *reader, const yaml_node_t *node,
                         const struct schema *schema, const char *path)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return refuse(reader, node, path, "expected a list, such as [a, b]");
    json_auto_t *list = json_array();
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (json_array_append_new(
                list, read_node(reader, node_at(reader, *item), schema->inner, path)) < 0)
            return NULL;
    return json_incref(list);
}

static const struct schema *find_key(const struct reader *reader, const yaml_node_t *key,
                                     const struct schema *schema, const char *path)
{
    const struct schema *nearest = schema->inner;
    for (const struct schema *entry = schema->inner; entry->key; entry++) {
        if (text_equal(entry->key, scalar(key)))
            return entry;
        if (text_distance(scalar(key), entry->key) < text_distance(scalar(key), nearest->key))
            nearest = entry;
    }
    refuse(reader, key, path, "unknown key \"%s\"; did you mean \"%s\"?", scalar(key),
           nearest->key);
    return NULL;
}

static json_t *read_pair(struct reader *reader, const yaml_node_pair_t *pair,
                         const struct schema *schema, const char *path, json_t *map)
{
    const yaml_node_t *key = node_at(reader, pair->key);
    const struct schema *entry = schema->inner;
    AUTO_FREE char *name = NULL;
    if (schema->kind == SCHEMA_DICTIONARY) {
        json_auto_t *checked = read_value(reader, key, schema, path);
        if (!checked)
            return NULL;
        name = json_is_string(checked) ? text_copy(scalar(key))
                                       : text_format("%lld", json_integer_value(checked));
    } else if ((entry = find_key(reader, key, schema, path))) {
        name = text_copy(entry->key);
    } else {
        return NULL;
    }
    AUTO_FREE char *inner_path = text_format("%s%s%s", path, *path ? "." : "", name);
    if (json_object_get(map, name))
        return refuse(reader, key, inner_path, "this key appears twice");
    if ((entry->flags & SCHEMA_USER_ONLY) && reader->owner != CONFIG_OF_USER)
        return refuse(reader, key, inner_path, "this key belongs in the user's own config.yaml");
    return json_object_set_new(
               map, name, read_node(reader, node_at(reader, pair->value), entry, inner_path)) < 0
               ? NULL
               : map;
}

static json_t *read_pairs(struct reader *reader, const yaml_node_t *node,
                          const struct schema *schema, const char *path, unsigned depth)
{
    if (node->type != YAML_MAPPING_NODE)
        return refuse(reader, node, path, "expected keys with values, such as \"%s: …\"",
                      schema->inner->key ? schema->inner->key : "key");
    if (depth > DEPTH_LIMIT || ++reader->values > VALUE_LIMIT)
        return refuse(reader, node, path, "its merge keys expand too far");
    json_auto_t *map = json_object();
    json_auto_t *merged = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(reader, pair->key);
        if (!scalar(key))
            return refuse(reader, key, path, "a key must be a plain word");
        if (text_equal(scalar(key), "<<")) {
            json_auto_t *other =
                read_pairs(reader, node_at(reader, pair->value), schema, path, depth + 1);
            if (json_object_update(merged, other) < 0)
                return NULL;
        } else if (!read_pair(reader, pair, schema, path, map)) {
            return NULL;
        }
    }
    json_object_update_missing(map, merged);
    return json_incref(map);
}

static json_t *read_map(struct reader *reader, const yaml_node_t *node, const struct schema *schema,
                        const char *path)
{
    json_auto_t *map = is_null(node) ? json_object() : read_pairs(reader, node, schema, path, 0);
    if (!map)
        return NULL;
    for (const struct schema *entry = schema->inner; schema->kind == SCHEMA_MAP && entry->key;
         entry++)
        if ((entry->flags & SCHEMA_REQUIRED) && !json_object_get(map, entry->key))
            return refuse(reader, node, path, "\"%s\" is missing", entry->key);
    if ((schema->flags & SCHEMA_EXCLUSIVE) && json_object_size(map) > 1)
        return refuse(reader, node, path, "give either \"%s\" or \"%s\"", schema->inner[0].key,
                      schema->inner[1].key);
    return json_incref(map);
}

static json_t *read_node(struct reader *reader, const yaml_node_t *node,
                         const struct schema *schema, const char *path)
{
    if (++reader->values > VALUE_LIMIT || reader->text > EXPANDED_TEXT_LIMIT)
        return refuse(reader, node, path,
                      "with its aliases expanded, the file is past %d values or %d KiB",
                      VALUE_LIMIT, EXPANDED_TEXT_LIMIT / 1024);
    if (schema->kind == SCHEMA_VALUE)
        return read_value(reader, node, schema, path);
    if (schema->kind == SCHEMA_LIST)
        return is_null(node) ? json_array() : read_list(reader, node, schema, path);
    return read_map(reader, node, schema, path);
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
        config = root ? read_node(&reader, root, &schema_root, "") : json_object();
        yaml_document_delete(&reader.document);
    } else {
        syntax_error(&reader, &parser, text);
    }
    yaml_parser_delete(&parser);
    return config;
}
