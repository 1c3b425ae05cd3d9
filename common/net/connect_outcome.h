/* How an attempt to connect has ended. */
#pragma once

/*
 * The channel carries these numbers, so they stay as they are. When several addresses of one host
 * have failed, the lowest number is the one that tells the most.
 */
enum connect_outcome {
    CONNECT_DONE,
    CONNECT_RESET, /* the server took the connection, and reset it at once */
    CONNECT_BUSY,  /* nothing was tried, for lack of room; a later try may find some */
    CONNECT_REFUSED,
    CONNECT_NO_ANSWER,
    CONNECT_NO_ROUTE,
    CONNECT_NO_NETWORK,
    CONNECT_OWN_LOOPBACK, /* the name stands for the loopback of whoever asks */
};

enum connect_outcome connect_outcome_of_error(int number);
/* For a socket whose connect() is over. It takes no byte, and no error that follows a byte. */
enum connect_outcome connect_outcome_of_socket(int fd);
