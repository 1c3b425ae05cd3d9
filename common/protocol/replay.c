#include "common/protocol/replay.h"

#include <string.h>

/* Each of the first fields is a character, counted from '0'. No path has the separator in it. */
#define SEPARATOR "//"

enum {
    FIELD_COUNT = 4
};

void replay_put(struct buffer *bytes, const struct replay_record *record)
{
    buffer_printf(bytes, "%c%c%d%d%s" SEPARATOR "%s", '0' + record->kind, '0' + record->number,
                  record->is_folder, record->may_be_mounted, record->path, record->target);
    buffer_add(bytes, "", 1);
}

bool replay_parse(char *text, struct replay_record *record)
{
    char *separator = strlen(text) > FIELD_COUNT ? strstr(text + FIELD_COUNT, SEPARATOR) : NULL;
    if (!separator)
        return false;
    *separator = '\0';
    const unsigned kind = (unsigned)(text[0] - '0');
    const unsigned number = (unsigned)(text[1] - '0');
    if (kind > REPLAY_END || number >= REPLAY_BATCH_LIMIT)
        return false;
    *record = (struct replay_record){.kind = (enum replay_kind)kind,
                                     .number = number,
                                     .is_folder = text[2] == '1',
                                     .may_be_mounted = text[3] == '1',
                                     .path = text + FIELD_COUNT,
                                     .target = separator + strlen(SEPARATOR)};
    return true;
}
