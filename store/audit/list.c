#include "store/audit/list.h"

#include <fcntl.h>
#include <string.h>

#include "common/text.h"
#include "store/audit/anchor.h"

struct place {
    off_t offset;
    uint64_t line;
};

/* The last `size` of the places that were found. */
struct ring {
    struct place *places;
    size_t size;
    uint64_t found;
};

/* The VM of a run has an id of its own, and a project that was moved has had another path. */
static bool is_about(const json_t *entry, const struct project *project)
{
    return (*project->id && text_equal(json_text(entry, "project"), project->id)) ||
           (*project->path && text_equal(json_text(entry, "path"), project->path));
}

/* As the log spells it. Caller frees. */
static char *spell_field(const char *name, const char *text)
{
    json_auto_t *value = json_string(text);
    AUTO_FREE char *spelled = json_dumps(value, JSON_ENCODE_ANY);
    return text_format("\"%s\":%s", name, spelled ? spelled : "\n");
}

/* Whether a member with that name first comes just as `field` has it. */
static bool has_first(const char *line, const char *name, const char *field)
{
    const char *first = strstr(line, name);
    return first && text_starts(first, field);
}

/* It compares text, since to parse each line of a long log would take many seconds. */
static int find_places(struct audit_reader *log, const struct audit_query *query, struct ring *ring,
                       struct error *error)
{
    const struct project *project = query->project;
    AUTO_FREE char *id = spell_field("project", project ? project->id : "");
    AUTO_FREE char *path = spell_field("path", project ? project->path : "");
    const bool wants_one_kind = query->event && *query->event;
    AUTO_FREE char *event = spell_field("event", wants_one_kind ? query->event : "");
    for (uint64_t line = 1; line != query->before; line++) {
        const off_t offset = log->offset;
        const int more = audit_reader_next(log, NULL, error);
        if (more <= 0)
            return more;
        const char *text = buffer_text(&log->line);
        if (wants_one_kind && !has_first(text, "\"event\":", event))
            continue;
        if (!project || has_first(text, "\"project\":", id) || has_first(text, "\"path\":", path))
            ring->places[ring->found++ % ring->size] = (struct place){offset, line};
    }
    return 0;
}

static json_t *parse_entry(const struct buffer *line)
{
    json_auto_t *entry = json_loadb(buffer_text(line), line->length, 0, NULL);
    return json_is_object(entry) ? json_incref(entry) : json_pack("{ss}", "event", "unreadable");
}

static int open_log(struct audit_reader *log, struct error *error)
{
    AUDIT_LOCKED;
    AUTO_FREE char *path = audit_path(AUDIT_LOG);
    return audit_reader_open(log, path, O_RDONLY, error);
}

json_t *audit_list(const struct audit_query *query, bool *more, struct error *error)
{
    AUTO_AUDIT_READER struct audit_reader log;
    if (open_log(&log, error) < 0)
        return NULL;
    AUTO_FREE struct place *places = memory_resize(NULL, query->count, sizeof(*places));
    struct ring ring = {.places = places, .size = query->count};
    if (find_places(&log, query, &ring, error) < 0)
        return NULL;
    *more = ring.found > ring.size;
    json_auto_t *entries = json_array();
    for (uint64_t i = *more ? ring.found - ring.size : 0; i < ring.found; i++) {
        const struct place *place = &places[i % ring.size];
        log.offset = place->offset;
        if (audit_reader_next(&log, NULL, error) < 0)
            return NULL;
        json_auto_t *entry = parse_entry(&log.line);
        json_object_set_new(entry, "line", json_integer((json_int_t)place->line));
        if (!query->project || is_about(entry, query->project))
            json_array_append(entries, entry);
    }
    return json_incref(entries);
}
