/* What the builder makes of a client's options, and of what `podman build` prints. */
#include "common/text.h"
#include "guest/builder/solve/options.h"
#include "guest/builder/solve/steps.h"
#include "tests/unit/suites.h"

static const struct {
    const char *attributes, *flags;
} accepted[] = {
    {"{\"filename\": \"a\", \"vcs:source\": \"b\", \"target\": \"\"}", ""},
    {"{\"label:b\": \"2\", \"label:a\": \"\"}", "--label=a= --label=b=2 "},
    {"{\"build-arg:A\": \"b,c\", \"target\": \"One\"}", "--build-arg=A=b,c --target=one "},
    {"{\"add-hosts\": \"a=::2,b=127.0.0.9\"}", "--add-host=a:::2 --add-host=b:127.0.0.9 "},
    {"{\"ulimit\": \"nofile=1:2,core=3:4\"}", "--ulimit=nofile=1:2 --ulimit=core=3:4 "},
    {"{\"no-cache\": \"\", \"force-network-mode\": \"none\"}", "--network=none --no-cache "},
    {"{\"no-cache\": \"a,b\", \"shm-size\": \"1024\"}", "--shm-size=1024 "},
    {"{\"platform\": \"linux/arm64\", \"source\": \"docker/dockerfile:1\"}",
     "--platform=linux/arm64 "},
};

START_TEST(options_become_podmans_flags_in_a_fixed_order)
{
    json_auto_t *attributes = json_loads(accepted[_i].attributes, 0, NULL);
    AUTO_OPTIONS struct options options = {0};
    struct error error;
    ck_assert_ptr_nonnull(attributes);
    ck_assert_int_eq(options_read(attributes, &options, &error), 0);
    AUTO_BUFFER struct buffer flags = {0};
    for (size_t i = 0; i < options.flags.count; i++)
        buffer_printf(&flags, "%s ", options.flags.items[i]);
    ck_assert_str_eq(buffer_text(&flags), accepted[_i].flags);
}
END_TEST

static const struct {
    const char *name, *value, *reason;
} refused[] = {
    {"platform", "linux/amd64,linux/arm64", "one at a time"},
    {"requestid", "frontend.lint", "no --check"},
    {"attest:sbom", "", "no attestations"},
    {"source", "a.test/frontend", "cannot run the frontend"},
    {"build-arg:BUILDKIT_SANDBOX_HOSTNAME", "a", "cannot name"},
    {"invented", "1", "does not know the build option invented"},
};

START_TEST(no_option_is_ignored)
{
    json_auto_t *attributes = json_pack("{ss}", refused[_i].name, refused[_i].value);
    AUTO_OPTIONS struct options options = {0};
    struct error error;
    ck_assert_int_eq(options_read(attributes, &options, &error), -1);
    assert_has(error.message, refused[_i].reason);
}
END_TEST

START_TEST(a_label_that_podman_would_expand_travels_in_a_variable)
{
    json_auto_t *attributes = json_pack("{ss}", "label:a", "$b");
    AUTO_OPTIONS struct options options = {0};
    struct error error;
    ck_assert_int_eq(options_read(attributes, &options, &error), 0);
    const char *variable = buffer_text(&options.last_instruction) + strlen("ARG ");
    AUTO_FREE char *argument = text_format("--build-arg=%s=$b", variable);
    AUTO_FREE char *label = text_format("--label=a=${%s}", variable);
    ck_assert(text_list_has(&options.flags, argument));
    ck_assert(text_list_has(&options.flags, label));
}
END_TEST

#define COPY_STEP "[2/2] STEP 2/3: COPY a /"

static const struct {
    const char *lines[4];
    const char *step, *failure;
    bool cached, inherited_files;
} printouts[] = {
    {{COPY_STEP, "--> Using cache 12"},
     "[last 2/3] COPY --link a /",
     "unexplained",
     .cached = true},
    {{"[1/2] STEP 2/2: RUN <<A (b...)", "Error: of the command's own",
      "Error: building at STEP \"RUN <<A\": while running runtime: exit status 3"},
     "[stage-0 2/2] RUN <<A",
     "process \"RUN <<A\" did not complete successfully: exit code: 3"},
    {{COPY_STEP, "Error: building at STEP \"COPY a /\": no space", "on the disk"},
     "[last 2/3] COPY --link a /",
     "COPY --link a /: no space\non the disk"},
    {{"[1/2] STEP 2/2: RUN <<A", "Error: of the command's own", COPY_STEP},
     "[last 2/3] COPY --link a /",
     "unexplained"},
    {{COPY_STEP, "Error: connection refused"}, "[last 2/3] COPY --link a /", "connection refused"},
    {{"[2/2] STEP 2/4: COPY . /"}, "[last 2/4] COPY . /", "unexplained", .inherited_files = true},
};

START_TEST(podmans_lines_become_the_users_steps_and_a_reason)
{
    AUTO_DOCKERFILE struct dockerfile dockerfile = {0};
    AUTO_TRANSLATION struct translation translation = {0};
    struct error error;
    ck_assert_int_eq(dockerfile_parse("FROM scratch\nFROM scratch AS last\nCOPY --link a /\n",
                                      &dockerfile, &error),
                     0);
    ck_assert_int_eq(
        translation_make(&dockerfile, &(struct translation_input){0}, &translation, &error), 0);
    json_object_set_new(translation.written, "RUN <<A", json_string("RUN <<A"));
    struct progress progress = {0};
    struct steps steps = {.progress = &progress, .translation = &translation};
    for (const char *const *line = printouts[_i].lines; *line; line++)
        steps_read_line(&steps, *line);
    error_fail(&error, "unexplained");
    steps_explain(&steps, &error);
    ck_assert_str_eq(progress.step, printouts[_i].step);
    ck_assert_str_eq(error.message, printouts[_i].failure);
    ck_assert_int_eq(progress.cached, printouts[_i].cached);
    ck_assert_int_eq(steps.inherited_files, printouts[_i].inherited_files);
    progress_end(&progress, NULL);
    steps_free(&steps);
}
END_TEST

TEST_GROUP(builder_options)
{
    ADD_TABLE(tests, options_become_podmans_flags_in_a_fixed_order, accepted);
    ADD_TABLE(tests, no_option_is_ignored, refused);
    tcase_add_test(tests, a_label_that_podman_would_expand_travels_in_a_variable);
    ADD_TABLE(tests, podmans_lines_become_the_users_steps_and_a_reason, printouts);
}
