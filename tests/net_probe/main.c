/*
 * A client and a server that show how a network behaves, for tests/vm/parity.sh and bench/network.
 *
 *   serve PORT ADDRESS            serves on that port and the next three, and not on the fourth
 *   resolve PORT ADDRESS ANSWER   a slow and faulty resolver; see server.h
 *   try HOST PORT                 runs the trials on its input all at once; prints "TRIAL|RESULT"
 *   time HOST PORT                prints the median seconds of a round trip, once its input ends
 *
 * A trial is a line: BEHAVIOUR [NAME] [AMOUNT]. A name stands in for HOST. A behaviour is one of
 * the table below, or a DNS record type, whose amount is the seconds to wait for a reply.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/net_probe/behaviours.h"
#include "tests/net_probe/server.h"

enum {
    LINE_SIZE = 512,
    /* A trial has hung after so many seconds, and one more for each of its amount. */
    HUNG_AFTER = 60,
};

static const struct behaviour {
    const char *name;
    trial_function *function;
} behaviours[] = {
    {"closed-port", tcp_closed_port},
    {"echo", tcp_echo},
    {"server-first", tcp_server_first},
    {"reset-before-data", tcp_reset_before_data},
    {"reset-with-data", tcp_reset_with_data},
    {"reset-after-data", tcp_reset_after_data},
    {"reset-amid-upload", tcp_reset_amid_upload},
    {"client-resets", tcp_client_resets},
    {"write-after-close", tcp_write_after_close},
    {"slow-client", tcp_slow_client},
    {"slow-server", tcp_slow_server},
    {"urgent-byte", tcp_urgent_byte},
    {"lookup", dns_lookup},
    /* The name is the address to connect from. */
    {"source", tcp_source},
    /* The amount is the seconds to wait. */
    {"connect", tcp_connect},
    {"full-backlog", tcp_full_backlog},
    {"idle", tcp_idle},
    {"client-half-closes", tcp_client_half_closes},
    {"server-half-closes", tcp_server_half_closes},
    {"udp-closed-port", datagram_closed_port},
    {"ping", datagram_ping},
    /* The amount is mebibytes, and bytes. */
    {"large", tcp_large},
    {"udp-echo", datagram_echo},
    /* The amount is how many. The look-ups are of names below NAME. */
    {"at-once", load_at_once},
    {"in-turn", load_in_turn},
    {"lookups", load_lookups},
    {NULL, NULL},
};

static bool is_number(const char *word)
{
    return word[strspn(word, "0123456789")] == '\0';
}

static void on_alarm(int number)
{
    trial_conclude("hung"); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp)
}

static noreturn void run_trial(const char *line, struct trial trial)
{
    char words[LINE_SIZE];
    snprintf(words, sizeof(words), "%s", line);
    const char *behaviour = strtok(words, " ");
    if (!behaviour)
        errx(2, "a trial cannot be empty");
    for (const char *word; (word = strtok(NULL, " "));) {
        if (is_number(word))
            trial.amount = (unsigned)strtoul(word, NULL, 10);
        else
            trial.name = word;
    }
    trial_begin(line);
    signal(SIGALRM, on_alarm);
    alarm(HUNG_AFTER + trial.amount);
    for (const struct behaviour *known = behaviours; known->name; known++)
        if (strcmp(known->name, behaviour) == 0)
            known->function(&trial);
    dns_query(behaviour, &trial);
    errx(2, "there is no behaviour %s", behaviour);
}

static int run_trials(const struct trial *trial)
{
    char line[LINE_SIZE];
    while (fgets(line, sizeof(line), stdin)) {
        line[strcspn(line, "\n")] = '\0';
        const pid_t child = fork();
        if (child < 0)
            err(1, "fork");
        if (child == 0)
            run_trial(line, *trial);
    }
    bool all_concluded = true;
    for (int status; wait(&status) > 0;)
        all_concluded &= status == 0;
    return all_concluded ? 0 : 1;
}

static uint16_t port_of(const char *text)
{
    const unsigned long port = strtoul(text, NULL, 10);
    if (!is_number(text) || port == 0 || port > UINT16_MAX - PORT_CLOSED)
        errx(2, "%s is no port", text);
    return (uint16_t)port;
}

int main(int argc, char **argv)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    signal(SIGPIPE, SIG_IGN);

    if (argc == 4 && strcmp(argv[1], "serve") == 0)
        server_run(port_of(argv[2]), argv[3]);
    if (argc == 5 && strcmp(argv[1], "resolve") == 0)
        bad_resolver_run(port_of(argv[2]), argv[3], argv[4]);
    if (argc != 4 || (strcmp(argv[1], "try") != 0 && strcmp(argv[1], "time") != 0))
        errx(2, "see the top of tests/net_probe/main.c");
    const struct trial trial = {.host = argv[2], .name = argv[2], .first_port = port_of(argv[3])};
    if (strcmp(argv[1], "try") == 0)
        return run_trials(&trial);
    load_time_round_trips(&trial);
    return 0;
}
