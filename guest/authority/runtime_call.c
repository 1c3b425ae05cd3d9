#include "guest/authority/runtime_call.h"

#include <string.h>

#include "common/text.h"

static bool takes_value(const char *option)
{
    static const char *const options[] = {"--root", "--log", "--log-format", "--log-level",
                                          "--cgroup-manager"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (text_equal(option, options[i]))
            return true;
    return false;
}

struct runtime_call runtime_call_parse(const char *const *arguments)
{
    struct runtime_call call = {0};
    size_t i = 1;
    for (; arguments[i] && arguments[i][0] == '-'; i++) {
        if (text_starts(arguments[i], "--root="))
            call.states = arguments[i] + strlen("--root=");
        if (text_equal(arguments[i], "--root"))
            call.states = arguments[i + 1];
        if (takes_value(arguments[i]) && arguments[i + 1])
            i++;
    }
    if (!arguments[i])
        return call;
    call.verb = arguments[i];
    call.verb_index = i;
    for (i++; arguments[i]; i++) {
        if (text_equal(arguments[i - 1], "--bundle"))
            call.bundle = arguments[i];
        else if (text_equal(arguments[i - 1], "--process"))
            call.process_index = i;
        else if (!arguments[i + 1])
            call.id = arguments[i];
    }
    return call;
}
