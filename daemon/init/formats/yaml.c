#include <string.h>
#include <yaml.h>

#include "daemon/init/formats/key_values.h"

struct level {
    struct key_path path;  /* of the map or list */
    struct key_path inner; /* of the value that comes next */
    size_t group;
    bool is_map, awaits_key;
};

struct reader {
    struct level levels[KEY_VALUES_DEPTH_LIMIT];
    size_t depth, groups;
    struct key_values *values;
};

static void finish_node(struct level *level)
{
    level->awaits_key = level->is_map && !level->awaits_key;
}

static bool open_level(struct reader *reader, bool is_map)
{
    if (reader->depth + 1 == KEY_VALUES_DEPTH_LIMIT)
        return false;
    const struct level *outer = &reader->levels[reader->depth++];
    reader->levels[reader->depth] =
        (struct level){.path = outer->inner,
                       .inner = outer->inner,
                       .group = is_map ? ++reader->groups : outer->group,
                       .is_map = is_map,
                       .awaits_key = is_map};
    return true;
}

static bool take_event(struct reader *reader, const yaml_event_t *event)
{
    struct level *level = &reader->levels[reader->depth];
    switch (event->type) {
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        return open_level(reader, event->type == YAML_MAPPING_START_EVENT);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        finish_node(&reader->levels[--reader->depth]);
        break;
    case YAML_SCALAR_EVENT: {
        const char *text = (const char *)event->data.scalar.value;
        if (level->awaits_key)
            level->inner = key_values_descend(&level->path, text, strlen(text));
        else
            key_values_add(reader->values, level->inner.text, text, strlen(text), level->group);
        finish_node(level);
        break;
    }
    case YAML_ALIAS_EVENT:
        finish_node(level);
        break;
    default:
        break;
    }
    return true;
}

void key_values_read_yaml(const char *text, struct key_values *values)
{
    struct reader reader = {.values = values};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    for (bool ended = false; !ended && !values->incomplete;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event) || !take_event(&reader, &event))
            values->incomplete = true;
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}
