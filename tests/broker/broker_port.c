/*
 * Usage: broker-port PORT
 *
 * The egress of the project in the current folder, with no VM. To its clients, which play the
 * guest, it is a proxy on that port of the loopback that takes only CONNECT. It reads yard.yaml as
 * if that were trusted, and again at SIGUSR1. The authority's certificate goes to authority.crt,
 * and the generation that is in force to the file `generation`.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/loop/listener.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/policy/scope.h"
#include "daemon/secrets/terms.h"
#include "store/home.h"
#include "store/project.h"
#include "tests/support/played_agent.h"

static uint16_t port;
static struct project project;
static struct egress_rules rules;
static struct egress_process *egress;
static struct error error;

static void check(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static void on_gone(void *client)
{
    stream_close(client);
}

static void on_request(void *client, const char *data, size_t length)
{
    AUTO_FREE char *request = text_slice(data, length);
    char host[HOST_NAME_SIZE], service[6];
    if (sscanf(request, "CONNECT %253[^:]:%5[0-9]", host, service) != 2)
        abort();
    AUTO_FREE char *target = text_format(CHANNEL_CONNECT "tcp %s %s", host, service);
    played_agent_join(client, target, "HTTP/1.1 200 Connected\r\n\r\n");
}

static void on_accepted(void *context, int fd)
{
    static const struct stream_handler handler = {on_request, on_gone, NULL, on_gone};
    struct stream *client = stream_from_fd(fd);
    stream_attach(client, &handler, client);
}

static void note_generation(void *context)
{
    AUTO_FREE char *text = text_format("%ju\n", (uintmax_t)rules.generation);
    check(file_replace("./generation", text, strlen(text), &error) == 0);
}

static void listen_for_clients(void *context)
{
    struct address loopback;
    address_parse("127.0.0.1", &loopback);
    listener_new(address_listen(&loopback, port, TRANSPORT_TCP), on_accepted, NULL);
    note_generation(NULL);
}

static void read_rules(void)
{
    AUTO_FREE char *text = file_text("yard.yaml");
    const struct trusted trusted = {.text = text, .approved = true};
    AUTO_PLAN struct plan *plan = config_plan(&project, &trusted, NULL, &error);
    check(plan != NULL);
    AUTO_TEXT_LIST struct text_list environment = {0};
    AUTO_BROKER_TERMS struct broker_terms terms = {0};
    environment_add_vector(&environment, environ);
    if (terms_gather(plan, &environment, &terms, &error) < 0)
        fprintf(stderr, "%s\n", error.message);
    const struct policy_view view = {rules.generation + 1, plan, &(struct grant_list){0},
                                     &environment, &terms};
    egress_rules_free(&rules);
    policy_scope_apply(&policy_scope_whole, &view, &rules);
    if (terms.authority_certificate)
        check(file_write("authority.crt", terms.authority_certificate, 0644, &error) == 0);
}

static void reload(uv_signal_t *handle, int number)
{
    read_rules();
    egress_process_apply(egress, &rules, note_generation, NULL);
}

int main(int argc, char **argv)
{
    static uv_signal_t reloading;
    if (argc != 2)
        return 2;
    port = (uint16_t)strtoul(argv[1], NULL, 10);
    AUTO_FREE char *folder = realpath(".", NULL);
    registry_use(registry_built_in());
    config_know_backends(registry_names(), ownership_fit_plan);
    check(home_open(&error) == 0);
    check(project_locate(folder, NULL, &project, &error) == 0);
    check(project_register(&project, &error) == 0);
    read_rules();
    egress = played_agent_start(&rules, listen_for_clients);
    uv_signal_init(loop_get(), &reloading);
    uv_signal_start(&reloading, reload, SIGUSR1);
    return uv_run(loop_get(), UV_RUN_DEFAULT);
}
