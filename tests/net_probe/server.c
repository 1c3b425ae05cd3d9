#include "tests/net_probe/server.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "tests/net_probe/wire.h"

struct connection {
    int fd;
    enum wire_port port;
};

struct post {
    uint64_t ticket;
    struct wire_tally tally;
    LIST_ENTRY(post) sibling;
};

static LIST_HEAD(, post) posts;
static pthread_mutex_t posts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;

static void add_post(uint64_t ticket, struct wire_tally tally)
{
    struct post *post = malloc(sizeof(*post));
    if (!post)
        err(1, "malloc");
    *post = (struct post){.ticket = ticket, .tally = tally};
    pthread_mutex_lock(&posts_lock);
    LIST_INSERT_HEAD(&posts, post, sibling);
    pthread_cond_broadcast(&posted);
    pthread_mutex_unlock(&posts_lock);
}

static struct post *find_post(uint64_t ticket)
{
    struct post *post;
    LIST_FOREACH (post, &posts, sibling)
        if (post->ticket == ticket)
            return post;
    return NULL;
}

static struct wire_tally await_post(uint64_t ticket)
{
    struct post *post;
    pthread_mutex_lock(&posts_lock);
    while (!(post = find_post(ticket)))
        pthread_cond_wait(&posted, &posts_lock);
    LIST_REMOVE(post, sibling);
    pthread_mutex_unlock(&posts_lock);
    const struct wire_tally tally = post->tally;
    free(post);
    return tally;
}

static void echo(int fd)
{
    char block[16 * 1024];
    ssize_t count;
    while ((count = recv(fd, block, sizeof(block), 0)) > 0)
        if (!wire_send(fd, block, (size_t)count))
            return;
}

static void greet(int fd)
{
    wire_send(fd, WIRE_GREETING, strlen(WIRE_GREETING));
}

static void send_tally(int fd, struct wire_tally tally)
{
    wire_send(fd, &tally, sizeof(tally));
}

static bool discard(int fd, size_t length)
{
    char block[1024];
    for (size_t done = 0; done < length; done += sizeof(block))
        if (!wire_receive(fd, block, sizeof(block)))
            return false;
    return true;
}

static void echo_urgent_byte(int fd)
{
    char byte;
    /* Reading past an urgent byte discards it, and peeking does not. */
    if (recv(fd, &byte, 1, MSG_PEEK) == 1 && recv(fd, &byte, 1, MSG_OOB) == 1)
        wire_send(fd, &byte, 1);
    wire_receive(fd, &byte, 1);
}

static void tell_source(int fd)
{
    struct sockaddr_in6 peer = {0};
    char text[INET6_ADDRSTRLEN] = "";
    if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof(peer)}) < 0)
        return;
    if (IN6_IS_ADDR_V4MAPPED(&peer.sin6_addr))
        inet_ntop(AF_INET, &peer.sin6_addr.s6_addr32[3], text, sizeof(text));
    else
        inet_ntop(AF_INET6, &peer.sin6_addr, text, sizeof(text));
    wire_send(fd, text, sizeof(text));
}

/* Gives whether the connection is to end with a reset. */
static bool serve_request(int fd)
{
    struct wire_request request;
    struct wire_tally tally;
    char byte;
    if (!wire_receive(fd, &request, sizeof(request)))
        return false;
    switch (request.action) {
    case ACTION_ECHO:
        echo(fd);
        return false;
    case ACTION_GREET_AND_CLOSE:
        greet(fd);
        return false;
    case ACTION_GREET_AND_RESET:
        greet(fd);
        return true;
    case ACTION_GREET_AND_RESET_LATER:
        greet(fd);
        return wire_receive(fd, &byte, 1);
    case ACTION_RESET_AMID_UPLOAD:
        return discard(fd, 1024 * 1024);
    case ACTION_REPLY_LATE:
        tally = wire_read_to_end(fd);
        sleep(request.seconds);
        send_tally(fd, tally);
        return false;
    case ACTION_GREET_AND_READ:
        greet(fd);
        add_post(request.ticket, wire_read_to_end(fd));
        return false;
    case ACTION_FINISH_AND_READ:
        shutdown(fd, SHUT_WR);
        add_post(request.ticket, wire_read_to_end(fd));
        return false;
    case ACTION_FLOOD:
        add_post(request.ticket, wire_flood(fd));
        return false;
    case ACTION_READ_ON_SIGNAL:
        await_post(request.ticket);
        send_tally(fd, wire_read_to_end(fd));
        return false;
    case ACTION_ECHO_URGENT:
        echo_urgent_byte(fd);
        return false;
    case ACTION_TELL_SOURCE:
        tell_source(fd);
        return false;
    case ACTION_POST:
        add_post(request.ticket, (struct wire_tally){0});
        return false;
    case ACTION_AWAIT_POST:
        send_tally(fd, await_post(request.ticket));
        return false;
    default:
        return true;
    }
}

static void *serve_connection(void *argument)
{
    const struct connection connection = *(struct connection *)argument;
    free(argument);
    bool resets = false;
    setsockopt(connection.fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connection.port == PORT_REQUESTS) {
        resets = serve_request(connection.fd);
    } else if (connection.port == PORT_GREETING) {
        greet(connection.fd);
    } else {
        /* An earlier reset would race with the client's connect. */
        sleep(2);
        resets = true;
    }
    if (resets)
        wire_reset(connection.fd);
    else
        close(connection.fd);
    return NULL;
}

static void accept_connection(int listener, enum wire_port port)
{
    const int fd = accept(listener, NULL, NULL);
    if (fd < 0)
        return;
    struct connection *connection = malloc(sizeof(*connection));
    if (!connection)
        err(1, "malloc");
    *connection = (struct connection){.fd = fd, .port = port};
    wire_start_thread(serve_connection, connection);
}

static void echo_datagram(int fd)
{
    static char datagram[UINT16_MAX];
    struct sockaddr_in6 sender;
    socklen_t size = sizeof(sender);
    const ssize_t length =
        recvfrom(fd, datagram, sizeof(datagram), 0, (struct sockaddr *)&sender, &size);
    if (length >= 0)
        sendto(fd, datagram, (size_t)length, 0, (struct sockaddr *)&sender, size);
}

static struct sockaddr_in6 local = {.sin6_family = AF_INET6};

static int open_port(int type, uint16_t port, int backlog)
{
    const int fd = socket(AF_INET6, type | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    local.sin6_port = htons(port);
    if (bind(fd, (const struct sockaddr *)&local, sizeof(local)) < 0)
        err(1, "cannot bind port %u", port);
    if (type == SOCK_STREAM && listen(fd, backlog) < 0)
        err(1, "cannot listen on port %u", port);
    return fd;
}

/* A backlog of 0 holds one connection. The kernel ignores further attempts, which so time out. */
static void open_full_port(uint16_t port)
{
    open_port(SOCK_STREAM, port, 0);
    const int filler = socket(AF_INET6, SOCK_STREAM, 0);
    if (connect(filler, (const struct sockaddr *)&local, sizeof(local)) < 0)
        err(1, "cannot fill the backlog of port %u", port);
}

noreturn void server_run(uint16_t first_port, const char *address)
{
    enum {
        DATAGRAMS = PORT_FULL,
        SOCKET_COUNT
    };
    struct pollfd sockets[SOCKET_COUNT];
    if (inet_pton(AF_INET6, address, &local.sin6_addr) != 1)
        errx(2, "%s is no IPv6 address", address);
    open_full_port(first_port + PORT_FULL);
    sockets[DATAGRAMS].fd = open_port(SOCK_DGRAM, first_port, 0);
    for (enum wire_port port = PORT_REQUESTS; port < PORT_FULL; port++)
        sockets[port].fd = open_port(SOCK_STREAM, first_port + port, SOMAXCONN);
    for (size_t i = 0; i < SOCKET_COUNT; i++)
        sockets[i].events = POLLIN;
    for (;;) {
        poll(sockets, SOCKET_COUNT, -1);
        for (enum wire_port port = PORT_REQUESTS; port < PORT_FULL; port++)
            if (sockets[port].revents)
                accept_connection(sockets[port].fd, port);
        if (sockets[DATAGRAMS].revents)
            echo_datagram(sockets[DATAGRAMS].fd);
    }
}
