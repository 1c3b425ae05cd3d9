#include "daemon/init/user/user_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/environment.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/init/formats/text_file.h"

const char *user_files_variable(const struct survey *survey, const char *name)
{
    const char *value = environment_get(survey->variables, name);
    if (!value)
        value = task_getenv(survey->task, name);
    return value && *value ? value : NULL;
}

/* The folder above the one that holds a program, as /usr is for /usr/bin/npm. */
static char *prefix_of(const struct survey *survey, const char *name)
{
    AUTO_FREE char *program = program_find(survey->task, name);
    AUTO_FREE char *folder = program ? path_parent(program) : NULL;
    return folder ? path_parent(folder) : NULL;
}

/* Spells out the first part of a place: ~, a $VARIABLE, or the prefix of a <program>. */
static char *locate(const struct survey *survey, const char *place)
{
    AUTO_FREE char *first = text_slice(place, strcspn(place, "/"));
    const char *rest = place + strlen(first);
    AUTO_FREE char *start = NULL;
    if (*first == '~') {
        start = places_home(survey->task);
    } else if (*first == '<') {
        first[strlen(first) - 1] = '\0';
        start = prefix_of(survey, first + 1);
    } else if (*first == '$') {
        const char *value = user_files_variable(survey, first + 1);
        start = value ? text_copy(value) : NULL;
    } else {
        start = text_copy("");
    }
    return start ? text_format("%s%s", start, rest) : NULL;
}

char *user_files_read(struct survey *survey, const char *place)
{
    AUTO_FREE char *path = locate(survey, place);
    if (!path || text_equal(path, "/dev/null") || survey_distrusts_path(survey, path))
        return NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct error error;
    char *text = text_file_read(fd, MIB, &error);
    if (!text)
        survey_note(survey, "%s was not read: %s", path, error.message);
    return text;
}
