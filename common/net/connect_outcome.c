#include "common/net/connect_outcome.h"

#include <errno.h>
#include <sys/socket.h>

enum connect_outcome connect_outcome_of_error(int number)
{
    switch (number) {
    case ECONNRESET:
    case EPIPE:
        return CONNECT_RESET;
    case EMFILE:
    case ENFILE:
    case ENOBUFS:
    case ENOMEM:
        return CONNECT_BUSY;
    case ETIMEDOUT:
        return CONNECT_NO_ANSWER;
    case EHOSTUNREACH:
    case EHOSTDOWN:
    case EACCES: /* a firewall or a route prohibits it */
    case EPERM:
        return CONNECT_NO_ROUTE;
    case ENETUNREACH:
    case ENETDOWN:
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return CONNECT_NO_NETWORK;
    default:
        return CONNECT_REFUSED;
    }
}

/* SO_ERROR would take the reset of a server that has answered and hung up already. */
enum connect_outcome connect_outcome_of_socket(int fd)
{
    char byte;
    if (recv(fd, &byte, 1, MSG_PEEK) >= 0 || errno == EAGAIN)
        return CONNECT_DONE;
    return connect_outcome_of_error(errno);
}
