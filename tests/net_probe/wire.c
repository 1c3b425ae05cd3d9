#include "tests/net_probe/wire.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 32 * 1024,
    FLOOD_LIMIT = 128 * 1024 * 1024,
    STALL_MS = 2000,
    NO_TIME_LIMIT = -1,
    STACK_SIZE = 256 * 1024,
};

bool wire_send(int fd, const void *data, size_t length)
{
    return send(fd, data, length, 0) == (ssize_t)length;
}

bool wire_receive(int fd, void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = recv(fd, (char *)data + done, length - done, 0);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

static void count_bytes(struct wire_tally *tally, const uint8_t *data, size_t length)
{
    uint64_t checksum = tally->checksum;
    for (size_t i = 0; i < length; i++)
        checksum = (checksum ^ data[i]) * 0x100000001b3;
    tally->checksum = checksum;
    tally->bytes += length;
}

static void make_noise(uint8_t *block, uint64_t seed)
{
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof(seed)) {
        seed = seed * 0x5851f42d4c957f2d + 1;
        memcpy(block + at, &seed, sizeof(seed));
    }
}

static struct wire_tally send_noise(int fd, uint64_t length, int stall_ms)
{
    struct wire_tally tally = {0};
    uint8_t block[BLOCK_SIZE];
    while (tally.bytes < length && !tally.error) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, stall_ms) == 0) {
            tally.error = EAGAIN;
            break;
        }
        make_noise(block, tally.bytes);
        const ssize_t count = send(fd, block, MIN(BLOCK_SIZE, length - tally.bytes), MSG_DONTWAIT);
        if (count >= 0)
            count_bytes(&tally, block, (size_t)count);
        else if (errno != EAGAIN)
            tally.error = errno;
    }
    return tally;
}

struct wire_tally wire_send_noise(int fd, uint64_t length)
{
    return send_noise(fd, length, NO_TIME_LIMIT);
}

struct wire_tally wire_flood(int fd)
{
    return send_noise(fd, FLOOD_LIMIT, STALL_MS);
}

struct wire_tally wire_read_to_end(int fd)
{
    struct wire_tally tally = {0};
    uint8_t block[BLOCK_SIZE];
    ssize_t count;
    while ((count = recv(fd, block, sizeof(block), 0)) > 0)
        count_bytes(&tally, block, (size_t)count);
    tally.error = count < 0 ? errno : 0;
    return tally;
}

void wire_reset(int fd)
{
    const struct linger at_once = {.l_onoff = 1, .l_linger = 0};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
    close(fd);
}

void wire_start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    const int failure = pthread_create(&thread, &attributes, function, argument);
    if (failure)
        errx(1, "cannot start a thread: %s", strerror(failure));
    pthread_attr_destroy(&attributes);
}

double wire_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
