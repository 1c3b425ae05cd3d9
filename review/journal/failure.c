#include "review/journal/failure.h"

#include <errno.h>
#include <string.h>

#include "common/escape.h"
#include "common/text.h"

/* Short enough that the message is never cut inside a character. */
static char *show(const char *path)
{
    AUTO_FREE char *start = text_slice(path, strnlen(path, 500));
    return escape_terminal(start, ESCAPE_ONE_LINE);
}

int journal_fail(struct error *error, const char *path, const char *problem)
{
    AUTO_FREE char *shown = show(path);
    return error_fail(error, "%s %s", shown, problem);
}

int journal_fail_errno(struct error *error, const char *verb, const char *path)
{
    const int number = errno;
    AUTO_FREE char *shown = show(path);
    if (number == EXDEV)
        return error_fail(error, "cannot %s %s: it is on another file system than the repo's top",
                          verb, shown);
    if (number == EBADMSG)
        return error_fail(error, "cannot %s %s: the stored copy of it is damaged", verb, shown);
    errno = number;
    return error_errno(error, "cannot %s %s", verb, shown);
}
