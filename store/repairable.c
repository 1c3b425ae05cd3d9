#include "store/repairable.h"

#include <limits.h>

int repairable_read(const char *path, json_int_t version, json_t **object, struct error *error)
{
    if (json_read_stored(path, version, object, error) == 0)
        return 0;
    struct error ignored;
    json_auto_t *newer = NULL;
    json_read_stored(path, LLONG_MAX, &newer, &ignored);
    return newer ? error_hint(error, "use the newer yard that wrote it") : 0;
}
