/* The builder's protocols. The client is a gRPC server at the other end of a socket pair. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/client/logins.h"
#include "guest/builder/client/packet.h"
#include "guest/builder/client/receive.h"
#include "guest/builder/client/session.h"
#include "guest/builder/wire/threads.h"
#include "guest/builder/wire/upgrade.h"
#include "tests/unit/suites.h"

START_TEST(protobuf_reads_what_it_wrote_and_nothing_past_a_cut)
{
    AUTO_BUFFER struct buffer message = {0};
    protobuf_put_number(&message, 1, 150);
    ck_assert_mem_eq(message.data, "\x08\x96\x01", 4);
    protobuf_put_number(&message, 300, UINT64_MAX);
    protobuf_put_pair(&message, 2, "key", "value");
    struct bytes whole = protobuf_view(&message);
    json_auto_t *map = protobuf_map(whole, 2);
    ck_assert(protobuf_is_whole(whole));
    ck_assert_uint_eq(protobuf_number(whole, 300), UINT64_MAX);
    ck_assert_str_eq(json_string_value(json_object_get(map, "key")), "value");
    whole.length--;
    ck_assert(!protobuf_is_whole(whole));
    ck_assert_ptr_null(protobuf_bytes(whole, 2).data);
}
END_TEST

#define UPGRADE " HTTP/1.1\r\nUpgrade: h2c\r\n"

static const struct {
    const char *head, *answer, *session;
} upgrades[] = {
    {"POST /grpc" UPGRADE, "HTTP/1.1 101 ", ""},
    {"POST /v1.44/session" UPGRADE "x-docker-expose-session-uuid: a1\r\n", "HTTP/1.1 101 ", "a1"},
    {"POST /session" UPGRADE, "does not name its session", NULL},
    {"POST /grpc HTTP/1.1\r\n", "upgrade to h2c", NULL},
    {"GET /grpc" UPGRADE, "only POST /grpc", NULL},
    {"POST /v1.44/build" UPGRADE, "only POST /grpc", NULL},
};

START_TEST(an_upgrade_is_answered_and_what_follows_it_is_left)
{
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    AUTO_FREE char *request = text_format("%s\r\nPRI", upgrades[_i].head);
    ck_assert_int_eq(io_write(ends[0], request, strlen(request)), 0);
    struct upgrade upgrade;
    struct error error;
    ck_assert_int_eq(upgrade_accept(ends[1], &upgrade, &error), upgrades[_i].session ? 0 : -1);
    char answer[512] = "", left[8] = "";
    ck_assert_int_gt(read(ends[0], answer, sizeof(answer) - 1), 0);
    ck_assert_int_gt(read(ends[1], left, sizeof(left) - 1), 0);
    assert_has(answer, upgrades[_i].answer);
    ck_assert_str_eq(left, "PRI");
    if (upgrades[_i].session)
        ck_assert_str_eq(upgrade.name, upgrades[_i].session);
}
END_TEST

static struct {
    int ends[2];
    struct grpc_connection *connections[2];
    pthread_t threads[2];
    char folder[32];
    const struct packet_entry *entries; /* what the client has; the last has no path */
} pair;

static void *run_connection(void *connection)
{
    grpc_connection_run(connection);
    return NULL;
}

static struct grpc_connection *connect_to(grpc_handler *client)
{
    text_store(pair.folder, sizeof(pair.folder), "/tmp/yard-builder-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(pair.folder));
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair.ends), 0);
    for (size_t i = 0; i < 2; i++) {
        pair.connections[i] = grpc_connection_new(pair.ends[i], i == 0 ? NULL : client);
        pthread_create(&pair.threads[i], NULL, run_connection, pair.connections[i]);
    }
    return pair.connections[0];
}

static void disconnect(void)
{
    struct error error;
    shutdown(pair.ends[0], SHUT_RDWR);
    for (size_t i = 0; i < 2; i++) {
        pthread_join(pair.threads[i], NULL);
        grpc_connection_release(pair.connections[i]);
    }
    while (threads_are_running())
        usleep(1000);
    ck_assert_int_eq(file_remove_tree(pair.folder, &error), 0);
}

enum {
    LARGE = 3 << 20 /* more than a stream's window */
};

static void answer_questions(struct grpc_call *call)
{
    AUTO_BUFFER struct buffer request = {0}, reply = {0};
    struct error error;
    grpc_receive(call, &request, &error);
    AUTO_FREE char *subject = protobuf_text(protobuf_view(&request), 1);
    if (text_equal(subject, "large")) {
        AUTO_FREE char *zeros = memory_new(LARGE);
        protobuf_put_bytes(&reply, 1, zeros, LARGE);
    } else if (text_equal(subject, "a.test")) {
        protobuf_put_text(&reply, 1, "user");
        protobuf_put_text(&reply, 2, "secret");
    } else if (text_equal(subject, "hang up")) {
        shutdown(pair.ends[1], SHUT_RDWR);
    }
    if (reply.length > 0)
        grpc_send(call, &reply, &error);
    if (text_equal(subject, "broken"))
        grpc_finish(call, GRPC_UNKNOWN, "100% wrong\nindeed");
    else
        grpc_finish(call, reply.length > 0 ? GRPC_OK : GRPC_NOT_FOUND, "");
}

START_TEST(a_secret_is_given_or_missing_or_fails_with_the_clients_words)
{
    struct grpc_connection *session = connect_to(answer_questions);
    AUTO_BUFFER struct buffer secret = {0};
    struct error error;
    ck_assert_int_eq(session_read_secret(session, "large", &secret, &error), 1);
    ck_assert_uint_eq(secret.length, LARGE);
    ck_assert_int_eq(session_read_secret(session, "absent", &secret, &error), 0);
    ck_assert_int_eq(session_read_secret(session, "broken", &secret, &error), -1);
    assert_has(error.message, "100% wrong\nindeed");
    ck_assert_int_eq(session_read_secret(session, "hang up", &secret, &error), -1);
    assert_has(error.message, "the client has gone");
    disconnect();
}
END_TEST

START_TEST(the_logins_that_the_client_has_are_written_for_podman)
{
    struct grpc_connection *session = connect_to(answer_questions);
    AUTO_TEXT_LIST struct text_list registries = {0};
    text_list_add(&registries, "broken");
    text_list_add(&registries, "a.test");
    text_list_add(&registries, "b.test");
    AUTO_FREE char *path = path_join(pair.folder, "logins");
    struct error error;
    ck_assert_int_eq(logins_write(session, &registries, path, NULL, &error), 2);
    AUTO_FREE char *text = file_text(path);
    ck_assert_str_eq(text, "{\"auths\":{\"a.test\":{\"auth\":\"dXNlcjpzZWNyZXQ=\"},"
                           "\"a.test.443.cache.yard.internal\":{\"auth\":\"dXNlcjpzZWNyZXQ=\"}}}");
    disconnect();
}
END_TEST

/* A file holds its own path, unless it is called "unreadable". */
static void offer_entries(struct grpc_call *call)
{
    struct error error;
    for (const struct packet_entry *entry = pair.entries; entry->path; entry++) {
        AUTO_BUFFER struct buffer encoded = {0};
        packet_put_entry(&encoded, entry);
        packet_send(call, &(struct packet){.entry = protobuf_view(&encoded)}, &error);
    }
    struct packet packet = {.type = PACKET_ENTRY};
    packet_send(call, &packet, &error);
    AUTO_BUFFER struct buffer storage = {0};
    while (packet_receive(call, &storage, &packet, &error) == 0 && packet.type == PACKET_REQUEST) {
        const char *path = pair.entries[packet.index].path;
        const struct packet data = {PACKET_DATA, packet.index, .data = {path, strlen(path)}};
        if (!text_equal(path, "unreadable"))
            packet_send(call, &data, &error);
        packet_send(call, &(struct packet){PACKET_DATA, packet.index}, &error);
    }
    packet_send(call, &(struct packet){.type = PACKET_DONE}, &error);
    grpc_finish(call, GRPC_OK, "");
}

static int receive_entries(const struct packet_entry *entries, struct error *error)
{
    pair.entries = entries;
    struct grpc_connection *session = connect_to(offer_entries);
    ck_assert_int_eq(chdir(pair.folder), 0);
    return receive_folder(session, &(struct receive_request){.name = "context", .into = "in"},
                          error);
}

START_TEST(a_folder_arrives_with_modes_times_and_links)
{
    static const struct packet_entry entries[] = {
        {"a", "", S_IFDIR | 0750, 0, 5000000000},
        {"a/b", "", S_IFREG | 0451, 3},
        {"hard", "a/b", S_IFREG | 0451},
        {"soft", "a/b", S_IFLNK | 0777},
        {0},
    };
    struct error error;
    ck_assert_msg(receive_entries(entries, &error) == 0, "%s", error.message);
    struct stat folder, file;
    ck_assert_int_eq(stat("in/a", &folder), 0);
    ck_assert_int_eq(stat("in/hard", &file), 0);
    ck_assert_uint_eq(folder.st_mode, S_IFDIR | 0750);
    ck_assert_int_eq(folder.st_mtime, 5);
    ck_assert_uint_eq(file.st_mode, S_IFREG | 0451);
    ck_assert_uint_eq(file.st_nlink, 2);
    AUTO_FREE char *text = file_text("in/soft");
    ck_assert_str_eq(text, "a/b");
    disconnect();
}
END_TEST

static const struct {
    struct packet_entry entries[3];
    const char *reason;
} bad_folders[] = {
    {{{"../out", "", S_IFREG | 0644}}, "leads out of the folder"},
    {{{"up", "..", S_IFLNK | 0777}, {"up/out", "", S_IFREG | 0644}}, "leads out of the folder"},
    {{{"hard", "../out", S_IFREG | 0644}}, "leads out of the folder"},
    {{{"twice", "../out", S_IFLNK | 0777}, {"twice", "", S_IFREG | 0644, 5}}, "File exists"},
    {{{"disk", "", S_IFBLK | 0644}}, "is a device"},
    {{{"unreadable", "", S_IFREG | 0644, 5}}, "cannot read unreadable"},
};

START_TEST(a_bad_folder_is_refused_and_writes_nothing_outside)
{
    struct error error;
    ck_assert_int_eq(receive_entries(bad_folders[_i].entries, &error), -1);
    assert_has(error.message, bad_folders[_i].reason);
    ck_assert(!file_exists("out"));
    disconnect();
}
END_TEST

TEST_GROUP(builder_wire)
{
    tcase_add_test(tests, protobuf_reads_what_it_wrote_and_nothing_past_a_cut);
    ADD_TABLE(tests, an_upgrade_is_answered_and_what_follows_it_is_left, upgrades);
    tcase_add_test(tests, a_secret_is_given_or_missing_or_fails_with_the_clients_words);
    tcase_add_test(tests, the_logins_that_the_client_has_are_written_for_podman);
    tcase_add_test(tests, a_folder_arrives_with_modes_times_and_links);
    ADD_TABLE(tests, a_bad_folder_is_refused_and_writes_nothing_outside, bad_folders);
}
