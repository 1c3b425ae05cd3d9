#include "share/host/notices.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/text.h"
#include "model/share_rules.h"

enum {
    NOTICE_LIMIT = 1000,
    REPEAT_MS = 60000
};

static int log_fd = -1;

void notices_send_to(int fd)
{
    log_fd = fd;
}

void notice(const char *format, ...)
{
    static char *last;
    static int64_t last_time;
    static unsigned count;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    if (text_equal(text, last) && clock_now() - last_time < REPEAT_MS)
        return;
    free(last);
    last = text_copy(text);
    last_time = clock_now();
    if (++count % NOTICE_LIMIT == 0 && ftruncate(log_fd, 0) < 0)
        return;
    AUTO_FREE char *line = escape_terminal(text, ESCAPE_ONE_LINE);
    /* The dprintf of glibc 2.36 leaks its buffer whenever the write fails. */
    AUTO_FREE char *entry = text_format(SHARE_NOTICE "%.600s\n", line);
    io_write(log_fd, entry, strlen(entry));
}
