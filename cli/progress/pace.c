#include "cli/progress/pace.h"

#include <string.h>
#include <sys/param.h>

#include "common/text.h"

enum {
    SILENCE_MS = 2000,
    PLAIN_PAUSE_MS = 10000,
};

struct pace pace_begin(bool in_place, int64_t now)
{
    return (struct pace){.in_place = in_place, .began = now, .due = now + SILENCE_MS};
}

static bool have_same_name(const char *one, const char *other)
{
    const size_t length = strcspn(one, ":");
    return length == strcspn(other, ":") && strncmp(one, other, length) == 0;
}

void pace_set_stage(struct pace *pace, const char *stage, int64_t now)
{
    if (!have_same_name(pace->stage, stage))
        pace->due = MIN(pace->due, now + SILENCE_MS);
    text_store(pace->stage, sizeof(pace->stage), stage);
    pace->detail[0] = '\0';
}

void pace_set_detail(struct pace *pace, const char *detail)
{
    text_store(pace->detail, sizeof(pace->detail), detail);
}

static char *spell_time(int64_t milliseconds)
{
    const intmax_t seconds = milliseconds / 1000;
    if (seconds < 60)
        return text_format("%jds", seconds);
    return text_format("%jdm%02jds", seconds / 60, seconds % 60);
}

char *pace_take_line(struct pace *pace, int64_t now)
{
    if (now < pace->due)
        return NULL;
    pace->shown = true;
    pace->due = pace->in_place ? now : now + PLAIN_PAUSE_MS;
    AUTO_FREE char *time = spell_time(now - pace->began);
    /* A terminal has one line for both, and the step that a detail belongs to is just above it. */
    if (pace->in_place && *pace->detail)
        return text_format("[%s] | %s", time, pace->detail);
    return text_format("[%s] %s", time, pace->stage);
}
