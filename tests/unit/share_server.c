/* The file server against a guest that does not play by the rules. tests/share has the rest. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/protocol/replay.h"
#include "guest/share/mounted.h"
#include "share/changes/queue.h"
#include "share/git/checks.h"
#include "tests/unit/share_bench.h"
#include "tests/unit/share_properties.h"
#include "tests/unit/suites.h"

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    uint32_t opcode;
    int failure;
    const char *body;
    size_t length;
} malformed[] = {
    {FUSE_LOOKUP, EINVAL, BYTES("0")},
    {FUSE_LOOKUP, EINVAL, BYTES("\0")},
    {FUSE_LOOKUP, EINVAL, BYTES("..\0")},
    {FUSE_LOOKUP, EINVAL, BYTES("0/.env\0")},
    {FUSE_LOOKUP, ENOENT, BYTES("1\0")},
    {FUSE_SYMLINK, EINVAL, BYTES("name\0target")},
    {FUSE_RENAME, EINVAL, BYTES("\1\0\0\0\0\0\0\0one\0")},
    {FUSE_RMDIR, EROFS, BYTES("0\0")},
    {FUSE_READ, EINVAL, BYTES("short")},
    {FUSE_READ, EINVAL, BYTES("handle..offset..\0\0\0\1.....................")},
    {FUSE_WRITE, EINVAL, BYTES("handle..offset..\2\0\0\0....................x")},
    {FUSE_SETXATTR, ENOSYS, BYTES("")},
    {FUSE_IOCTL, ENOSYS, BYTES("")},
    {4096, ENOSYS, BYTES("")},
};

START_TEST(a_malformed_request_is_refused)
{
    share_bench_start();
    AUTO_BUFFER struct buffer reply = {0};
    const struct fuse_in_header header = {.opcode = malformed[_i].opcode, .nodeid = 1};
    share_bench_send(&header, malformed[_i].body, malformed[_i].length, &reply);
    share_bench_end();
    ck_assert_uint_eq(reply.length, sizeof(struct fuse_out_header));
    ck_assert_int_eq(((struct fuse_out_header *)reply.data)->error, -malformed[_i].failure);
}

static uint64_t look_up(uint64_t folder, const char *name)
{
    AUTO_BUFFER struct buffer reply = {0};
    const struct fuse_in_header header = {.opcode = FUSE_LOOKUP, .nodeid = folder};
    share_bench_send(&header, name, strlen(name) + 1, &reply);
    ck_assert_uint_gt(reply.length, sizeof(struct fuse_out_header));
    return ((struct fuse_entry_out *)(reply.data + sizeof(struct fuse_out_header)))->nodeid;
}

/* The agent makes its call for a change of the file, and does not yet say that it has done so. */
static void begin_replay(uint64_t folder, uint64_t file)
{
    AUTO_BUFFER struct buffer bytes = {0};
    queue_add(&(struct change){.kind = REPLAY_MODIFY, .place = {folder, "file"}});
    queue_take_batch(&bytes);
    const struct fuse_in_header header = {
        .opcode = FUSE_SETATTR, .nodeid = file, .gid = REPLAY_FIRST_GROUP};
    const struct fuse_setattr_in touch = {.valid = FATTR_MTIME};
    share_bench_send(&header, &touch, sizeof(touch), &bytes);
}

static bool open_waits(uint64_t file)
{
    AUTO_BUFFER struct buffer reply = {0};
    const struct fuse_in_header header = {.opcode = FUSE_OPEN, .nodeid = file};
    const struct fuse_open_in to_read = {0};
    const bool was_paused = share_bench_send(&header, &to_read, sizeof(to_read), &reply);
    ck_assert_int_eq(((struct fuse_out_header *)reply.data)->error, 0);
    return was_paused;
}

START_TEST(an_open_waits_while_a_reply_to_the_agent_may_change_the_size)
{
    share_bench_start();
    queue_hear_agent();
    const uint64_t folder = look_up(1, "0"), file = look_up(folder, "file");
    ck_assert(!open_waits(file));
    begin_replay(folder, file);
    ck_assert(open_waits(file));
    queue_clear();
    ck_assert(!open_waits(file));

    /* The guest may have dropped the reply to this look-up in favour of the agent's. */
    begin_replay(folder, file);
    look_up(folder, "file");
    queue_clear();
    ck_assert(open_waits(file));
    look_up(folder, "file");
    ck_assert(!open_waits(file));
    share_bench_end();
}

static const struct {
    property *holds;
    size_t length;
    unsigned largest_byte;
} random_inputs[] = {
    {property_share_requests, 2000, 255},
    {property_share_ring, 200, 3},
    {property_git_files, 200, 255},
};

START_TEST(random_input_gets_past_no_rule)
{
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        AUTO_BUFFER struct buffer input = {0};
        while (input.length < random_inputs[_i].length) {
            const uint8_t byte = (uint8_t)(rand_r(&seed) % (random_inputs[_i].largest_byte + 1));
            buffer_add(&input, &byte, 1);
        }
        ck_assert_msg(random_inputs[_i].holds(&input), "round %d", round);
    }
}

static void add_index_entry(struct buffer *index, const char *name, uint8_t stated_length)
{
    const size_t start = index->length;
    buffer_add(index, (char[61]){0}, 61);
    buffer_add(index, &stated_length, 1);
    buffer_add_text(index, name);
    buffer_add(index, (char[8]){0}, 8 - (index->length - start) % 8);
}

static const struct {
    const char *name, *extensions;
    uint8_t stated_length;
    bool is_taken;
} indexes[] = {
    {"src/a", "", 5, true},           {".github/a", "", 9, true},
    {"a/.GIT/config", "", 13, false}, {"../outside", "", 10, false},
    {"/etc/passwd", "", 11, false},   {"GIT~1/hooks", "", 11, false},
    {".gitignore", "", 4, false},     {"src/a", "IEOT....EOIE", 5, false},
};

START_TEST(an_index_may_name_only_files_of_the_checkout)
{
    share_bench_start();
    AUTO_BUFFER struct buffer index = {0};
    buffer_add(&index, "DIRC\0\0\0\2\0\0\0\1", 12);
    add_index_entry(&index, indexes[_i].name, indexes[_i].stated_length);
    buffer_printf(&index, "%s%48s", indexes[_i].extensions, "");
    const char *reason = git_check_index(&(struct git_edit){share_bench_folder(), NULL, &index});
    share_bench_end();
    ck_assert_int_eq(reason == NULL, indexes[_i].is_taken);
}

static const struct {
    git_check *check;
    const char *before, *after;
    bool is_taken;
} edits[] = {
    {git_check_config, "[core]\npager=a", "[user]\nname=\"A; b\"\r\n[Core]\nPager = a # c", true},
    {git_check_config, "[core]\nhooksPath=/dev/null", "", false},
    {git_check_config, "[core]\npager=a", "[core]\npager=a\\\nb", false},
    {git_check_config, "", "[user]\nname=a\\\\\n[core]pager=b", false},
    {git_check_config, "", "[user] name=\"a", false},
    {git_check_config, "", "[remote \"a.b\"]\nurl=git@a.test:b", true},
    {git_check_config, "", "[remote \"a\"]\nurl=ssh://-oProxyCommand=b/c", false},
    {git_check_config, "", "[remote \"a\"]\nurl=helper://b", false},
    {git_check_config, "", "[branch \"a\"]\nremote=ext::b", false},
    {git_check_config, "", "[branch \"a\"]\nmergeOptions=-s b", false},
    {git_check_config, "", "[remote \"a.url\"]\nvcs=b", false},
    {git_check_config, "", "[remote \"helper::a\"]\nprune=true", false},
    {git_check_todo, "pick 1\nexec make\n", "exec make\n", true},
    {git_check_todo, "exec make\n", "exec make evil\n", false},
    {git_check_todo, "", "# exec a\npick 1 exec\n", true},
    {git_check_apply_options, "", " '--whitespace=fix' '-p1'\n", true},
    {git_check_apply_options, "", " '--build-fake-ancestor=a'\n", false},
    {git_check_rerere, "", "1234\t../outside", false},
};

START_TEST(gits_files_are_read_as_git_reads_them)
{
    share_bench_start();
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    buffer_add_text(&before, edits[_i].before);
    buffer_add_text(&after, edits[_i].after);
    const char *reason = edits[_i].check(&(struct git_edit){share_bench_folder(), &before, &after});
    share_bench_end();
    ck_assert_int_eq(reason == NULL, edits[_i].is_taken);
}

START_TEST(a_record_for_the_agent_keeps_any_name)
{
    const struct replay_record sent = {REPLAY_MOVE, 63, true, false, "0/a\n\xff b", "0/c"};
    struct replay_record read;
    AUTO_BUFFER struct buffer bytes = {0};
    replay_put(&bytes, &sent);
    ck_assert(replay_parse(bytes.data, &read));
    ck_assert(read.kind == REPLAY_MOVE && read.number == 63 && read.is_folder &&
              !read.may_be_mounted);
    ck_assert_str_eq(read.path, sent.path);
    ck_assert_str_eq(read.target, sent.target);
    ck_assert(!replay_parse((char[]){"the end of a record//"}, &read));
}

START_TEST(the_agent_finds_what_a_container_mounts_and_covers)
{
    char table[] = "20 1 0:1 / / rw - overlay overlay rw\n"
                   "21 20 0:2 /0/my\\040app /app rw - virtiofs yard rw\n"
                   "22 21 0:3 /volumes/a /app/web/cache rw - ext4 /dev/vdb rw\n"
                   "23 20 0:3 /volumes/b /data rw - ext4 /dev/vdb rw\n";
    AUTO_TEXT_LIST struct text_list places = {0};
    mounted_read_table(table, &places);
    ck_assert_uint_eq(places.count, 2);
    ck_assert(mounted_at_or_below(&places, "0/my app"));
    ck_assert(mounted_at_or_below(&places, "0/my app/web"));
    ck_assert(!mounted_at_or_below(&places, "0/my app/src"));
}

TEST_GROUP(share_server)
{
    ADD_TABLE(tests, a_malformed_request_is_refused, malformed);
    tcase_add_test(tests, an_open_waits_while_a_reply_to_the_agent_may_change_the_size);
    ADD_TABLE(tests, random_input_gets_past_no_rule, random_inputs);
    ADD_TABLE(tests, an_index_may_name_only_files_of_the_checkout, indexes);
    ADD_TABLE(tests, gits_files_are_read_as_git_reads_them, edits);
    tcase_add_test(tests, a_record_for_the_agent_keeps_any_name);
    tcase_add_test(tests, the_agent_finds_what_a_container_mounts_and_covers);
}
