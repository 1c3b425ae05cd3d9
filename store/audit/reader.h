/* Reads the audit log a line at a time, in bounded memory. Every call blocks. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/digest.h"

#define AUTO_AUDIT_READER __attribute__((cleanup(audit_reader_close)))

enum {
    AUDIT_LINE_LIMIT = 1024 * 1024
};

struct audit_reader {
    int fd;             /* -1 if there is no log, which reads as empty */
    off_t offset;       /* of the next line; the caller may set it */
    off_t end;          /* the log's size when it was opened; nothing later is read */
    struct buffer line; /* without its newline; empty if it is longer than the limit */
    bool has_newline;

    off_t block_offset, block_end;
    char block[16384];
};

/* `flags` are those of open(). Close the reader also after a failure. */
int audit_reader_open(struct audit_reader *reader, const char *path, int flags,
                      struct error *error);
/* Gives 1, or 0 at the end. `digest`, unless it is NULL, gets the line, however long that is. */
int audit_reader_next(struct audit_reader *reader, struct digest *digest, struct error *error);
/* Whether a line can begin there. */
bool audit_reader_is_line_start(const struct audit_reader *reader, off_t offset);
void audit_reader_close(struct audit_reader *reader);
