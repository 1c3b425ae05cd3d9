/*
 * The benchmark's workloads. Static, so that it also runs in a guest and in a container.
 *
 *   serve ENDPOINT           takes or gives bytes, for the next three
 *   send ENDPOINT MIB        prints the seconds that it took, as do the rest
 *   receive ENDPOINT MIB
 *   connect ENDPOINT COUNT   the mean time of a connection that carries one round trip
 *   ping SOCKET COUNT        the mean time of an API round trip on one connection
 *   files FOLDER COUNT       creates, stats, reads and deletes small files
 *
 * An endpoint is an IPv4 address, a colon and a port.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static char block[1 << 20];

static void require(bool condition, const char *what)
{
    if (!condition)
        err(1, "%s", what);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void give(int fd, long mebibytes)
{
    for (long i = 0; i < mebibytes; i++)
        require(write(fd, block, sizeof(block)) == sizeof(block), "write");
}

static void take(int fd, long mebibytes)
{
    for (long left = mebibytes * (long)sizeof(block); left > 0;) {
        const ssize_t count = read(fd, block, sizeof(block));
        require(count > 0, "read");
        left -= count;
    }
}

static struct sockaddr_in address_of(const char *endpoint)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    char host[INET_ADDRSTRLEN];
    const char *colon = strchr(endpoint, ':');
    if (!colon)
        errx(2, "%s has no port", endpoint);
    snprintf(host, sizeof(host), "%.*s", (int)(colon - endpoint), endpoint);
    if (inet_pton(AF_INET, host, &address.sin_addr) != 1)
        errx(2, "%s is no IPv4 address", host);
    address.sin_port = htons((uint16_t)strtol(colon + 1, NULL, 10));
    return address;
}

/* A request is a number of MiB: positive to take that many, negative to give them. */
static void serve(const char *endpoint)
{
    const struct sockaddr_in address = address_of(endpoint);
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0, "reuse");
    require(bind(listener, (const struct sockaddr *)&address, sizeof(address)) == 0, "bind");
    require(listen(listener, 8) == 0, "listen");
    for (;;) {
        long amount;
        const int fd = accept(listener, NULL, NULL);
        if (recv(fd, &amount, sizeof(amount), MSG_WAITALL) == sizeof(amount)) {
            take(fd, amount);
            give(fd, -amount);
            require(amount < 0 || write(fd, "", 1) == 1, "write");
        }
        close(fd);
    }
}

static void transfer(const char *endpoint, long amount)
{
    const struct sockaddr_in address = address_of(endpoint);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0, "connect");
    require(write(fd, &amount, sizeof(amount)) == sizeof(amount), "write");
    give(fd, amount);
    take(fd, -amount);
    require(amount < 0 || read(fd, block, 1) == 1, "read");
    close(fd);
}

static void connect_often(const char *endpoint, long count)
{
    for (long i = 0; i < count; i++)
        transfer(endpoint, 0);
}

static void ping(const char *path, long count)
{
    static const char request[] = "GET /_ping HTTP/1.1\r\nHost: d\r\n\r\n";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    require(connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0, "connect");
    for (long i = 0; i < count; i++) {
        require(write(fd, request, strlen(request)) > 0, "write");
        for (size_t used = 0; !memmem(block, used, "\r\n\r\nOK", 6);) {
            const ssize_t got = read(fd, block + used, sizeof(block) - used);
            require(got > 0, "read");
            used += (size_t)got;
        }
    }
}

static void files(const char *folder, long count)
{
    enum {
        CREATE,
        STAT,
        READ,
        DELETE
    };
    enum {
        SIZE = 1024
    };
    require(mkdir(folder, 0777) == 0 && chdir(folder) == 0, folder);
    for (int step = CREATE; step <= DELETE; step++) {
        for (long i = 0; i < count; i++) {
            char name[32];
            struct stat facts;
            snprintf(name, sizeof(name), "%ld", i);
            if (step == STAT || step == DELETE) {
                require((step == STAT ? stat(name, &facts) : unlink(name)) == 0, name);
                continue;
            }
            const int fd = open(name, step == CREATE ? O_WRONLY | O_CREAT : O_RDONLY, 0666);
            require((step == CREATE ? write(fd, block, SIZE) : read(fd, block, SIZE)) == SIZE &&
                        close(fd) == 0,
                    name);
        }
    }
    require(chdir("/") == 0 && rmdir(folder) == 0, folder);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "serve") == 0)
        serve(argv[2]);
    if (argc != 4)
        errx(2, "see the top of bench/load.c");
    const long amount = strtol(argv[3], NULL, 10);
    const bool pings = strcmp(argv[1], "ping") == 0;
    const bool connects = strcmp(argv[1], "connect") == 0;
    const double start = now();
    if (pings)
        ping(argv[2], amount);
    else if (connects)
        connect_often(argv[2], amount);
    else if (strcmp(argv[1], "files") == 0)
        files(argv[2], amount);
    else
        transfer(argv[2], strcmp(argv[1], "send") == 0 ? amount : -amount);
    printf("%.6f\n", (now() - start) / (pings || connects ? (double)amount : 1));
    return 0;
}
