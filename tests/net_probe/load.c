/* Many connections or look-ups. A trial counts those that fail, and names the first failure. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "tests/net_probe/behaviours.h"

enum {
    TURN_TAKERS = 8,
    PATIENCE = 120, /* for one step of one connection */
    SAMPLE_INTERVAL_MS = 100,
    SAMPLE_LIMIT = 1 << 20,
};

/* What the threads of a trial share. */
static struct {
    const struct trial *trial;
    const struct addrinfo *address;
    uint32_t nonce;
    pthread_barrier_t start, end;
    atomic_uint taken, failures;
    const char *first_failure;
} load;

static void note_failure(const char *reason)
{
    if (load.failures++ == 0)
        load.first_failure = reason;
}

static noreturn void conclude(void)
{
    if (load.failures)
        trial_conclude("%u failed, the first with: %s", load.failures, load.first_failure);
    trial_conclude("none failed");
}

static noreturn void run_threads(unsigned count, void *(*function)(void *))
{
    pthread_barrier_init(&load.start, NULL, count);
    pthread_barrier_init(&load.end, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        wire_start_thread(function, NULL);
    pthread_barrier_wait(&load.end);
    conclude();
}

static int open_socket(int flags)
{
    const struct timeval patience = {.tv_sec = PATIENCE};
    const int fd = socket(load.address->ai_family, SOCK_STREAM | flags, 0);
    trial_require(fd >= 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    return fd;
}

static bool send_request(int fd, enum wire_action action)
{
    const struct wire_request request = {.action = action};
    return wire_send(fd, &request, sizeof(request));
}

/* The steps of one among many connections. Each has a number, which must come back to it alone. */
typedef bool step(int fd, unsigned number);

static bool begin_connecting(int fd, unsigned number)
{
    if (connect(fd, load.address->ai_addr, load.address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return false;
    return fcntl(fd, F_SETFL, 0) == 0;
}

static bool ask_for_echo(int fd, unsigned number)
{
    return send_request(fd, ACTION_ECHO);
}

static bool send_number(int fd, unsigned number)
{
    return wire_send(fd, &number, sizeof(number));
}

static bool receive_number(int fd, unsigned number)
{
    unsigned echoed;
    if (!wire_receive(fd, &echoed, sizeof(echoed)))
        return false;
    errno = EBADMSG;
    return echoed == number;
}

void load_at_once(const struct trial *trial)
{
    /* The second echo shows that the first connections outlived the opening of the last. */
    static step *const steps[] = {begin_connecting, ask_for_echo,   send_number, receive_number,
                                  send_number,      receive_number, NULL};
    load.address = trial_resolve(trial->name, trial->first_port, SOCK_STREAM);
    int *fds = calloc(trial->amount, sizeof(*fds));
    if (!fds)
        err(1, "calloc");
    for (unsigned i = 0; i < trial->amount; i++)
        fds[i] = open_socket(SOCK_NONBLOCK);
    for (step *const *next = steps; *next; next++) {
        for (unsigned i = 0; i < trial->amount; i++) {
            if (fds[i] < 0 || (*next)(fds[i], i))
                continue;
            note_failure(trial_error_text(errno));
            fds[i] = -1;
        }
    }
    conclude();
}

/* Gives an errno, or 0. The server closes first, so that the client does not run out of ports. */
static int round_trip(void)
{
    struct wire_tally reply = {0};
    const int fd = open_socket(0);
    if (connect(fd, load.address->ai_addr, load.address->ai_addrlen) == 0 &&
        send_request(fd, ACTION_GREET_AND_CLOSE))
        reply = wire_read_to_end(fd);
    else
        reply.error = errno;
    close(fd);
    if (!reply.error && reply.bytes != strlen(WIRE_GREETING))
        return ENODATA;
    return (int)reply.error;
}

static void *take_turns(void *unused)
{
    while (load.taken++ < load.trial->amount) {
        const int error = round_trip();
        if (error)
            note_failure(trial_error_text(error));
    }
    pthread_barrier_wait(&load.end);
    return NULL;
}

void load_in_turn(const struct trial *trial)
{
    load.trial = trial;
    load.address = trial_resolve(trial->name, trial->first_port, SOCK_STREAM);
    run_threads(TURN_TAKERS, take_turns);
}

static void *look_up(void *unused)
{
    char name[NI_MAXHOST];
    struct addrinfo *found;
    snprintf(name, sizeof(name), "n%u-%x.%s", load.taken++, load.nonce, load.trial->name);
    pthread_barrier_wait(&load.start);
    const int failure =
        getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        note_failure(trial_lookup_text(failure));
    else
        freeaddrinfo(found);
    pthread_barrier_wait(&load.end);
    return NULL;
}

void load_lookups(const struct trial *trial)
{
    load.trial = trial;
    /* No cache knows these names. */
    trial_require(getrandom(&load.nonce, sizeof(load.nonce), 0) == sizeof(load.nonce));
    run_threads(trial->amount, look_up);
}

static int compare_seconds(const void *one, const void *other)
{
    const double difference = *(const double *)one - *(const double *)other;
    return (difference > 0) - (difference < 0);
}

void load_time_round_trips(const struct trial *trial)
{
    static double samples[SAMPLE_LIMIT];
    size_t count = 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    load.address = trial_resolve(trial->name, trial->first_port, SOCK_STREAM);
    do {
        const double start = wire_now();
        const int error = round_trip();
        if (error)
            errx(1, "a round trip failed: %s", trial_error_text(error));
        samples[count++] = wire_now() - start;
    } while (count < SAMPLE_LIMIT && poll(&input, 1, SAMPLE_INTERVAL_MS) == 0);
    qsort(samples, count, sizeof(*samples), compare_seconds);
    printf("%.6f\n", samples[count / 2]);
}
