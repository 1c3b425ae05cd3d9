/* How the builder reads a Dockerfile, and what it gives podman in its place. */
#include "common/image_reference.h"
#include "common/json.h"
#include "common/text.h"
#include "guest/builder/dockerfile/translation.h"
#include "tests/unit/suites.h"

#define FROM "FROM scratch\n"

static int translate(const char *text, struct translation_input input,
                     struct translation *translation, struct error *error)
{
    json_auto_t *arguments = json_pack("{ss}", "GIVEN", "given");
    json_auto_t *contexts =
        json_pack("{ss ss}", "more", "local:more", "base", "docker-image://a.test/b");
    input.arguments = arguments;
    input.contexts = contexts;
    AUTO_DOCKERFILE struct dockerfile dockerfile = {0};
    if (dockerfile_parse(text, &dockerfile, error) < 0)
        return -1;
    return translation_make(&dockerfile, &input, translation, error);
}

static char *translated(const char *text, struct translation_input input)
{
    AUTO_TRANSLATION struct translation translation = {0};
    struct error error;
    ck_assert_msg(translate(text, input, &translation, &error) == 0, "%s", error.message);
    return buffer_take(&translation.text);
}

static const struct {
    const char *written, *part;
} translations[] = {
    {"\xEF\xBB\xBF# syntax = docker/dockerfile:1.7-labs\r\nfrom scratch\r\n", FROM},
    {FROM "RUN a \\\n# comment\n\n  b \\ \n c\n", "RUN a   b  c\n"},
    {"# escape=`\n" FROM "RUN a\\ `\nb\n", "# escape=`\n" FROM "RUN a\\ b\n"},
    {"FROM a.test/b\n", "FROM a.test/b:latest\n"},
    {"ARG GIVEN=no UNSET\nFROM a.test/$GIVEN:${UNSET:-1}\n", "FROM a.test/given:1\n"},
    {"FROM a.test/$TARGETARCH\n", "FROM a.test/$TARGETARCH\n"},
    {"FROM scratch AS One\nFROM oNe\nCOPY --from=ONE a b\n", "AS one\nFROM one\nCOPY --from=one a"},
    {"FROM base:latest\n", "FROM base\n"},
    {"FROM more AS m\n", "FROM scratch AS m\nCOPY --from=more / /\n"},
    {FROM "WORKDIR /a\nUSER b\n", "WORKDIR /a\nCOPY --from=yard-empty / /\nUSER b\n"},
    {FROM "WORKDIR /a\nRUN b\n", "WORKDIR /a\nRUN b\n"},
    {"FROM scratch AS a\nSHELL [\"b\"]\nFROM a\nCMD c \"d\"\n", "CMD [\"b\", \"c \\\"d\\\"\"]"},
    {FROM "SHELL [\"b\"]\n" FROM "ENTRYPOINT c\n", "ENTRYPOINT c\n"},
    {FROM "ENV A=\"${B:?no b}\" C='${D:?d}'\n", "ENV A=\"${B:?}\" C='${D:?d}'\n"},
    {FROM "COPY --link --chown=1 a b\n", "COPY --chown=1 a b\n"},
    {FROM "COPY <<A <<-'B' /\n# a\n\nA\n\tFROM b\n\tB\n", "/\n# a\n\nA\n\tFROM b\n\tB\n"},
    {FROM "RUN echo '<<A'\nUSER a\n", "RUN echo '<<A'\nUSER a\n"},
    {FROM "RUN echo $((1 << 2))\n", " <<END_OF_COMMAND\necho $((1 << 2))\nEND_OF_COMMAND\n"},
    {FROM "RUN --mount=src=a,dst=/b,readonly=false c\n", "=type=bind,source=a,target=/b,rw c"},
    {FROM "RUN --mount=type=secret,target=/a/b c\n", "=type=secret,target=/a/b,id=b c"},
    {FROM "RUN --mount=type=ssh,required c\n", "=type=ssh,required=true,id=default c"},
    {FROM "RUN --mount=type=cache,sharing=private,target='/a b' c\n",
     "=\"type=cache,sharing=locked,target=/a b\" c"},
    {FROM "RUN --mount=type=secret,id=a,env=V c\n", "required=true . /dev/secret-V-"},
    {FROM "RUN --mount=type=secret,id=a,env=V [\"c\"]\n", "; exec \\\"$@\\\"\", \"sh\", \"c\"]"},
    {FROM "RUN --mount=type=secret,id=a,env=V <<A\nc\nA\n", "<<A\n. /dev/secret-V-"},
};

START_TEST(instructions_are_put_as_podman_needs_them)
{
    AUTO_FREE char *text = translated(translations[_i].written, (struct translation_input){0});
    assert_has(text, translations[_i].part);
}
END_TEST

static const struct {
    const char *written, *reason;
} refusals[] = {
    {"# only a comment\n", "cannot be empty"},
    {"# syntax=a.test/docker/other:1\n" FROM, "cannot run the frontend a.test/docker/other:1"},
    {"# escape=x\n" FROM, "escape character"},
    {FROM "\nFETCH a\n", "line 3 of the Dockerfile: unknown instruction: FETCH"},
    {"RUN a\n", "RUN comes before any FROM"},
    {"FROM a b\n", "one or three arguments"},
    {"FROM\n", "one or three arguments"},
    {FROM "RUN <<A\nb\n", "unterminated heredoc A"},
    {FROM "RUN --security=insecure a\n", "cannot build RUN --security=insecure"},
    {FROM "RUN --mount=colour=red a\n", "unexpected key 'colour'"},
    {FROM "RUN --mount=target a\n", "needs a value"},
    {FROM "RUN --mount=type=secret,id=$HOME a\n", "which secret is meant by $HOME"},
    {FROM "RUN --mount=type=secret,id=a,env=b;c d\n", "in the variable b;c"},
    {FROM "RUN --mount=type=secret,id=a,env=V <<A\n#!/bin/awk\nA\n", "starts with #!"},
};

START_TEST(what_podman_cannot_build_is_refused_with_the_reason)
{
    AUTO_TRANSLATION struct translation translation = {0};
    struct error error;
    ck_assert_int_eq(
        translate(refusals[_i].written, (struct translation_input){0}, &translation, &error), -1);
    assert_has(error.message, refusals[_i].reason);
}
END_TEST

static const struct {
    const char *written, *paths;
} reads[] = {
    {FROM "COPY <<A /a\nA\nADD http://a.test/b /\nCOPY --from=0 a b\n", "{}"},
    {FROM "COPY ./a/ ../b* /c\nADD [\"d e\", \"/\"]\n", "{\"\":[\"a\",\"b*\",\"d e\"]}"},
    {FROM "COPY a /\nCOPY . /\nCOPY b /\n", "{\"\":true}"},
    {FROM "COPY $A /\n", "{\"\":true}"},
    {FROM "RUN --mount=target=/a b\n", "{\"\":true}"},
    {FROM "RUN --mount=from=more,source=a,target=/a --mount=type=cache,target=/c b\n",
     "{\"more\":[\"a\"]}"},
    {FROM "COPY --from=$UNKNOWN a /\n", "{\"base\":true,\"more\":true}"},
};

START_TEST(only_what_is_read_of_a_context_is_fetched)
{
    AUTO_TRANSLATION struct translation translation = {0};
    struct error error;
    ck_assert_int_eq(
        translate(reads[_i].written, (struct translation_input){0}, &translation, &error), 0);
    AUTO_FREE char *paths = json_dumps(translation.paths, JSON_COMPACT | JSON_SORT_KEYS);
    ck_assert_str_eq(paths, reads[_i].paths);
}
END_TEST

START_TEST(secrets_agents_and_images_are_found)
{
    AUTO_TRANSLATION struct translation translation = {0};
    struct error error;
    const char *text = "FROM a.test/b\nARG GIVEN\nCOPY --from=c.test/d:1 e f\n"
                       "RUN --mount=type=secret,id=$GIVEN --mount=type=ssh,id=work g\n";
    ck_assert_int_eq(translate(text, (struct translation_input){0}, &translation, &error), 0);
    ck_assert_str_eq(json_text(translation.secrets, "given.id"), "given");
    ck_assert(text_list_has(&translation.ssh_agents, "work"));
    ck_assert(text_list_has(&translation.images, "a.test/b:latest"));
    ck_assert(text_list_has(&translation.images, "c.test/d:1"));
}
END_TEST

/* The last RUN's own line, which is all that podman 5.4 compares. */
static char *run_line(const char *text, struct translation_input input)
{
    AUTO_FREE char *whole = translated(text, input);
    const char *line = strstr(whole, "\nRUN ");
    ck_assert_ptr_nonnull(line);
    return text_slice(line + 1, strcspn(line + 1, "\n"));
}

#define MOUNTS_STAGE FROM "RUN --mount=from=a,target=/a b\n"

static const struct {
    const char *before, *after;
    bool same_step;
} edits[] = {
    {FROM "RUN <<A\nb\nA\n", FROM "RUN <<A\nb\nA\n", true},
    {FROM "RUN <<A\nb\nA\n", FROM "RUN <<A\nc\nA\n", false},
    {FROM "RUN cat <<A\nb\nA\n", FROM "RUN cat <<A\n b\nA\n", false},
    {"FROM scratch AS a\n" MOUNTS_STAGE, "FROM scratch AS a\n" MOUNTS_STAGE, true},
    {"FROM scratch AS a\n" MOUNTS_STAGE, "FROM scratch AS a\nUSER b\n" MOUNTS_STAGE, false},
    {"FROM scratch AS a\nCOPY b /\n" MOUNTS_STAGE, "FROM scratch AS a\nCOPY b /\n" MOUNTS_STAGE,
     false},
};

START_TEST(a_step_is_reused_only_if_what_it_reads_is_the_same)
{
    AUTO_FREE char *before =
        run_line(edits[_i].before, (struct translation_input){.context_digest = "old"});
    AUTO_FREE char *after =
        run_line(edits[_i].after, (struct translation_input){.context_digest = "new"});
    ck_assert_int_eq(text_equal(before, after), edits[_i].same_step);
}
END_TEST

START_TEST(only_the_named_stages_lose_their_cache)
{
    AUTO_TEXT_LIST struct text_list stages = {0};
    text_list_add(&stages, "a");
    const struct translation_input input = {.uncached = &stages};
    AUTO_FREE char *first = run_line("FROM scratch AS a\nRUN b\n", input);
    AUTO_FREE char *second = run_line("FROM scratch AS a\nRUN b\n", input);
    AUTO_FREE char *other = run_line("FROM scratch AS c\nRUN b\n", input);
    ck_assert_str_ne(first, second);
    ck_assert_str_eq(other, "RUN b");
}
END_TEST

START_TEST(the_last_instruction_goes_to_the_targets_stage)
{
    const struct translation_input input = {.target = "A", .last_instruction = "ARG x"};
    AUTO_FREE char *text = translated("FROM scratch AS a\nUSER b\n" FROM, input);
    ck_assert_str_eq(text, "FROM scratch AS a\nUSER b\nARG x\n" FROM);
}
END_TEST

START_TEST(a_copy_of_patterns_that_match_nothing_copies_nothing)
{
    const struct translation_input input = {.main_folder = "guest/builder"};
    AUTO_FREE char *text =
        translated(FROM "COPY absent* /a\nCOPY absent* main.? /b\nCOPY absent /c\n", input);
    ck_assert_str_eq(text,
                     FROM "COPY --from=yard-empty /. /\nCOPY absent* main.? /b\nCOPY absent /c\n");
}
END_TEST

START_TEST(an_ignore_file_becomes_patterns)
{
    AUTO_TEXT_LIST struct text_list patterns = {0};
    dockerfile_parse_ignored("# comment\r\n\n /a \r\n! /b/c\n**/*.log", &patterns);
    json_auto_t *list = text_list_to_json(&patterns);
    AUTO_FREE char *text = json_dumps(list, JSON_COMPACT);
    ck_assert_str_eq(text, "[\"a\",\"!b/c\",\"**/*.log\"]");
}
END_TEST

static const struct {
    const char *name, *ending;
} names[] = {
    {"app", "/library/app:latest"},
    {"team/app:1", ".io/team/app:1"},
    {"localhost/app", "localhost/app:latest"},
    {"localhost:5000/app", "localhost:5000/app:latest"},
    {"a.test/b@sha256:c", "a.test/b@sha256:c"},
};

START_TEST(names_are_completed_as_docker_does)
{
    AUTO_FREE char *complete = image_reference_complete(names[_i].name);
    AUTO_FREE char *again = image_reference_complete(complete);
    ck_assert_msg(text_ends(complete, names[_i].ending), "%s", complete);
    ck_assert_str_eq(again, complete);
}
END_TEST

TEST_GROUP(builder_dockerfile)
{
    ADD_TABLE(tests, instructions_are_put_as_podman_needs_them, translations);
    ADD_TABLE(tests, what_podman_cannot_build_is_refused_with_the_reason, refusals);
    ADD_TABLE(tests, only_what_is_read_of_a_context_is_fetched, reads);
    tcase_add_test(tests, secrets_agents_and_images_are_found);
    ADD_TABLE(tests, a_step_is_reused_only_if_what_it_reads_is_the_same, edits);
    tcase_add_test(tests, only_the_named_stages_lose_their_cache);
    tcase_add_test(tests, the_last_instruction_goes_to_the_targets_stage);
    tcase_add_test(tests, a_copy_of_patterns_that_match_nothing_copies_nothing);
    tcase_add_test(tests, an_ignore_file_becomes_patterns);
    ADD_TABLE(tests, names_are_completed_as_docker_does, names);
}
