/* The behaviours of one TCP connection. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "tests/net_probe/behaviours.h"

enum {
    MESSAGE_SIZE = 3000,
    WRITE_INTERVAL_US = 100 * 1000,
};

/* Each trial has a process, and so a ticket, of its own. */
static uint64_t ticket(void)
{
    static uint64_t number;
    if (!number)
        trial_require(getrandom(&number, sizeof(number), 0) == sizeof(number));
    return number;
}

static int open_port(const struct trial *trial, enum wire_port port)
{
    return trial_connect(trial->name, trial->first_port + port, SOCK_STREAM);
}

static int request(const struct trial *trial, enum wire_action action)
{
    const struct wire_request message = {
        .action = action, .seconds = trial->amount, .ticket = ticket()};
    const int fd = open_port(trial, PORT_REQUESTS);
    trial_require(wire_send(fd, &message, sizeof(message)));
    return fd;
}

static void expect_greeting(int fd)
{
    char text[sizeof(WIRE_GREETING)] = "";
    trial_require(wire_receive(fd, text, strlen(WIRE_GREETING)));
    if (strcmp(text, WIRE_GREETING) != 0)
        trial_conclude("damaged");
}

static void expect_echo(int fd)
{
    trial_require(wire_send(fd, WIRE_GREETING, strlen(WIRE_GREETING)));
    expect_greeting(fd);
}

static void expect_end(int fd)
{
    const struct wire_tally rest = wire_read_to_end(fd);
    if (rest.bytes || rest.error)
        trial_conclude("%" PRIu64 " more bytes, then %s", rest.bytes, trial_error_text(rest.error));
}

static struct wire_tally receive_tally(int fd)
{
    struct wire_tally tally;
    trial_require(wire_receive(fd, &tally, sizeof(tally)));
    return tally;
}

static struct wire_tally await_post(const struct trial *trial)
{
    return receive_tally(request(trial, ACTION_AWAIT_POST));
}

static void expect_intact(struct wire_tally sent, struct wire_tally received)
{
    if (sent.error && sent.error != EAGAIN)
        trial_conclude("sender: %s", trial_error_text(sent.error));
    if (received.error || received.bytes != sent.bytes)
        trial_conclude("%s after %" PRIu64 " of %" PRIu64 " bytes",
                       trial_error_text(received.error), received.bytes, sent.bytes);
    if (received.checksum != sent.checksum)
        trial_conclude("damaged");
}

static noreturn void conclude_with_rest(int fd, const char *so_far)
{
    const struct wire_tally rest = wire_read_to_end(fd);
    trial_conclude("%s, then %s", so_far, rest.bytes ? "more data" : trial_error_text(rest.error));
}

static noreturn void conclude_with_connect(const struct trial *trial, enum wire_port port)
{
    const struct addrinfo *address =
        trial_resolve(trial->name, trial->first_port + port, SOCK_STREAM);
    const int fd = socket(address->ai_family, SOCK_STREAM, 0);
    const struct timeval patience = {.tv_sec = trial->amount};
    trial_require(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0);
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        trial_conclude("connected");
    trial_conclude("connect: %s", trial_error_text(errno == EINPROGRESS ? ETIMEDOUT : errno));
}

void tcp_connect(const struct trial *trial)
{
    conclude_with_connect(trial, PORT_REQUESTS);
}

void tcp_full_backlog(const struct trial *trial)
{
    conclude_with_connect(trial, PORT_FULL);
}

void tcp_closed_port(const struct trial *trial)
{
    conclude_with_rest(open_port(trial, PORT_CLOSED), "connected");
}

void tcp_echo(const struct trial *trial)
{
    expect_echo(request(trial, ACTION_ECHO));
    trial_conclude("echoed");
}

void tcp_server_first(const struct trial *trial)
{
    const int fd = open_port(trial, PORT_GREETING);
    expect_greeting(fd);
    conclude_with_rest(fd, "data");
}

void tcp_idle(const struct trial *trial)
{
    const int fd = request(trial, ACTION_ECHO);
    expect_echo(fd);
    sleep(trial->amount);
    expect_echo(fd);
    trial_conclude("echoed");
}

struct upload {
    int fd;
    uint64_t length;
    int done[2]; /* a pair of sockets, for its tally */
};

static void *send_upload(void *argument)
{
    const struct upload *upload = argument;
    const struct wire_tally sent = wire_send_noise(upload->fd, upload->length);
    shutdown(upload->fd, SHUT_WR);
    trial_require(wire_send(upload->done[1], &sent, sizeof(sent)));
    return NULL;
}

void tcp_large(const struct trial *trial)
{
    struct upload upload = {.fd = request(trial, ACTION_ECHO),
                            .length = (uint64_t)trial->amount << 20};
    trial_require(socketpair(AF_UNIX, SOCK_STREAM, 0, upload.done) == 0);
    wire_start_thread(send_upload, &upload);
    const struct wire_tally received = wire_read_to_end(upload.fd);
    expect_intact(receive_tally(upload.done[0]), received);
    trial_conclude("intact");
}

void tcp_reset_before_data(const struct trial *trial)
{
    conclude_with_rest(open_port(trial, PORT_RESET), "connected");
}

void tcp_reset_with_data(const struct trial *trial)
{
    const int fd = request(trial, ACTION_GREET_AND_RESET);
    expect_greeting(fd);
    conclude_with_rest(fd, "data");
}

void tcp_reset_after_data(const struct trial *trial)
{
    const int fd = request(trial, ACTION_GREET_AND_RESET_LATER);
    expect_greeting(fd);
    trial_require(wire_send(fd, "", 1));
    conclude_with_rest(fd, "data");
}

void tcp_reset_amid_upload(const struct trial *trial)
{
    const struct wire_tally sent =
        wire_send_noise(request(trial, ACTION_RESET_AMID_UPLOAD), UINT64_MAX);
    trial_conclude("%s", trial_error_text(sent.error));
}

void tcp_client_resets(const struct trial *trial)
{
    const int fd = request(trial, ACTION_GREET_AND_READ);
    expect_greeting(fd);
    wire_reset(fd);
    trial_conclude("server: %s", trial_error_text(await_post(trial).error));
}

void tcp_write_after_close(const struct trial *trial)
{
    const int fd = request(trial, ACTION_GREET_AND_CLOSE);
    expect_greeting(fd);
    expect_end(fd);
    while (wire_send(fd, "", 1))
        usleep(WRITE_INTERVAL_US);
    trial_conclude("%s", trial_error_text(errno));
}

void tcp_client_half_closes(const struct trial *trial)
{
    const int fd = request(trial, ACTION_REPLY_LATE);
    const struct wire_tally sent = wire_send_noise(fd, MESSAGE_SIZE);
    trial_require(shutdown(fd, SHUT_WR) == 0);
    expect_intact(sent, receive_tally(fd));
    conclude_with_rest(fd, "late reply");
}

void tcp_server_half_closes(const struct trial *trial)
{
    const int fd = request(trial, ACTION_FINISH_AND_READ);
    expect_end(fd);
    sleep(trial->amount);
    const struct wire_tally sent = wire_send_noise(fd, MESSAGE_SIZE);
    close(fd);
    expect_intact(sent, await_post(trial));
    trial_conclude("late reply, then closed");
}

static noreturn void conclude_flood(struct wire_tally sent, struct wire_tally received)
{
    expect_intact(sent, received);
    trial_conclude("%s, intact", sent.error == EAGAIN ? "held back" : "never held back");
}

void tcp_slow_client(const struct trial *trial)
{
    const int fd = request(trial, ACTION_FLOOD);
    const struct wire_tally sent = await_post(trial);
    conclude_flood(sent, wire_read_to_end(fd));
}

void tcp_slow_server(const struct trial *trial)
{
    const int fd = request(trial, ACTION_READ_ON_SIGNAL);
    const struct wire_tally sent = wire_flood(fd);
    shutdown(fd, SHUT_WR);
    request(trial, ACTION_POST);
    conclude_flood(sent, receive_tally(fd));
}

void tcp_urgent_byte(const struct trial *trial)
{
    const int fd = request(trial, ACTION_ECHO_URGENT);
    trial_require(send(fd, "!", 1, MSG_OOB) == 1);
    trial_require(wire_send(fd, "", 1));
    const struct wire_tally echoed = wire_read_to_end(fd);
    errno = (int)echoed.error;
    trial_require(!echoed.error);
    trial_conclude(echoed.bytes ? "delivered" : "lost");
}

void tcp_source(const struct trial *trial)
{
    const struct addrinfo *from = trial_resolve(trial->name, 0, SOCK_STREAM);
    const struct addrinfo *to = trial_resolve(trial->host, trial->first_port, SOCK_STREAM);
    const struct wire_request message = {.action = ACTION_TELL_SOURCE};
    char seen[INET6_ADDRSTRLEN];
    const int fd = socket(from->ai_family, SOCK_STREAM, 0);
    trial_require(bind(fd, from->ai_addr, from->ai_addrlen) == 0);
    trial_require(connect(fd, to->ai_addr, to->ai_addrlen) == 0);
    trial_require(wire_send(fd, &message, sizeof(message)));
    trial_require(wire_receive(fd, seen, sizeof(seen)));
    trial_conclude("%.*s", (int)sizeof(seen), seen);
}
