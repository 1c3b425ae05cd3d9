/*
 * All that differs by operating system. The build takes system/linux.c or system/darwin.c.
 * A call that gives -1 leaves errno set. Descriptors are close-on-exec.
 */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* As flags for `open`: only to look at a file, or to work inside a folder. */
#ifdef __APPLE__
#define SYSTEM_PATH_ONLY O_EVTONLY
extern char **environ;
#else
#define SYSTEM_PATH_ONLY O_PATH
#endif

unsigned system_cpus(void);
/* In bytes. A cgroup's limit counts. */
uint64_t system_memory(void);
/* Changes at every boot. Caller frees. */
char *system_boot_id(void);
/* The running program's file, or "". Caller frees. */
char *system_own_program(void);
/* Keeps the programs that this process starts from io_uring, where the kernel charges for it. */
void system_forgo_locked_memory(void);
/* Suits the allocator to a daemon whose threads are many and short-lived. */
void system_tune_allocator(void);

/* A descriptor that is readable once the process has ended. */
int system_process_handle(pid_t pid);
void system_process_signal(int handle, pid_t pid, int number);
/* When it began, in no particular unit; 0 if there is no such process. */
uint64_t system_process_start(pid_t pid);
/* Whether one of its threads now computes, or waits for a CPU or a disk. */
bool system_process_is_working(int handle);
/* Whether a signal such as SIGSTOP, or a debugger, holds it at this moment. */
bool system_process_is_suspended(pid_t pid);
/* Its resident bytes, or 0. */
uint64_t system_process_memory(pid_t pid);
/* These two are safe between fork and exec. The first may do nothing. */
void system_end_with_parent(void);
void system_close_from(int fd);

/* A descriptor that is readable once it has been raised, from any thread. */
int system_event_new(void);
void system_event_raise(int fd);

int system_pipe(int ends[2]);
/* Both block. A pair is of UNIX stream sockets. */
int system_socket(int family, int type);
int system_socket_pair(int ends[2]);
/* The connection does not block. */
int system_accept(int listening);
/* Has the kernel probe the peer of a TCP socket whenever it has been quiet for so long. */
void system_keep_alive(int fd, int quiet_seconds);
/* Who is at the other end of a UNIX socket. */
int system_peer(int fd, uid_t *uid, pid_t *pid);

/* Opens a path below a folder, and fails with ELOOP at any link on the way. */
int system_open_beneath(int folder, const char *relative, int flags);
/* Renames in one step: the first only to a name that is free, the second by swapping two. */
int system_rename_to_free(int from_folder, const char *from, int to_folder, const char *to);
int system_exchange(int folder, const char *name, int other_folder, const char *other);
/* Waits until all that was written to the file system of `fd` is on the disk. */
int system_sync_file_system(int fd);
/* Whether any process has the file open for writing, as far as the system tells. */
bool system_has_writer(int fd);
/* A path that leads to an open folder. Caller frees. */
char *system_path_of(int fd);
struct timespec system_modified(const struct stat *facts);

/* The rest serves a guest with yard's agent, and fails where there can be none. */

/* Copies between two files of one file system, which share the blocks if they can. As write. */
ssize_t system_copy_part(int from, int to, size_t most);

enum system_dns_code {
    DNS_FOUND,
    DNS_MALFORMED,
    DNS_FAILED,
    DNS_NO_SUCH_NAME,
    DNS_NOT_IMPLEMENTED,
};

/* Asks the host's resolver, and gives the length of its whole reply, or 0 if none came. */
size_t system_ask_resolver(const char *name, int type, uint8_t *reply, size_t room);

enum system_change {
    CHANGE_FILE,      /* written, or moved here */
    CHANGE_FOLDER,    /* made, or moved here */
    CHANGE_UNWATCHED, /* the watched folder is gone, and there is no name */
};

typedef void system_change_handler(void *context, int watch, enum system_change change,
                                   const char *name);

/* A descriptor that is readable when a watched folder has changed. */
int system_changes_open(void);
/* How many folders this user may watch in all. */
uint64_t system_changes_limit(void);
/* Gives the watch's number. */
int system_changes_watch(int fd, const char *folder);
/* Reports some waiting changes. Gives false if there were none. */
bool system_changes_read(int fd, system_change_handler *handler, void *context);
