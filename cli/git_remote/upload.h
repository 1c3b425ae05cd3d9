/* One `git upload-pack` in a workspace's VM. Every call blocks. */
#pragma once

#include <sys/types.h>

#include "cli/git_remote/refs.h"

/* A zeroed struct is closed. */
struct upload {
    pid_t relay; /* the child that joins the two pipes to the session */
    int requests, answers;
    struct refs refs;
};

/* Starts or wakes the VM if need be, and reads the refs. Close it after a failure too. */
int upload_open(struct upload *upload, const char *workspace, struct error *error);
/* Can be called once. Afterwards `answers` has nothing but the pack. */
int upload_request(const struct upload *upload, const struct text_list *wants,
                   const struct text_list *haves, struct error *error);
void upload_close(struct upload *upload);
