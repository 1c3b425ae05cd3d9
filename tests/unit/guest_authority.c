/* The parts of the guest's trust in a project's authority that need no guest. */
#include <nettle/base16.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/authority/keystore.h"
#include "guest/authority/pem.h"
#include "guest/authority/registries.h"
#include "guest/authority/runtime_call.h"
#include "guest/authority/runtime_spec.h"
#include "guest/authority/trust_variables.h"
#include "tests/unit/suites.h"

#define BLOCK(label, body) "-----BEGIN " label "-----\n" body "\n-----END " label "-----\n"
/* Their bytes are "one", "two" and "new". */
#define ONE BLOCK("CERTIFICATE", "b25l")
#define TWO BLOCK("CERTIFICATE", "dHdv")
#define NEW BLOCK("CERTIFICATE", "bmV3")
#define KEY BLOCK("PRIVATE KEY", "a2V5")

static const char *const not_one_certificate[] = {
    "",
    KEY,
    ONE TWO,
    BLOCK("CERTIFICATE", "!!!!"),
    BLOCK("CERTIFICATE", ""),
    "-----BEGIN CERTIFICATE-----\nb25l\n",
};

START_TEST(an_authority_is_exactly_one_certificate)
{
    ck_assert_ptr_null(pem_marked(not_one_certificate[_i]));
}

START_TEST(a_marked_certificate_leaves_a_bundle_as_it_found_it)
{
    AUTO_FREE char *marked = pem_marked("words\n" NEW KEY);
    ck_assert_str_eq(marked, PEM_MARK NEW);
    AUTO_FREE char *bundle = text_format("%s# a note\n%s%s%s", ONE, marked, TWO, marked);
    AUTO_FREE char *rest = pem_without_marked(bundle);
    ck_assert_str_eq(rest, ONE "# a note\n" TWO);
}

START_TEST(a_copy_of_a_bundle_has_no_key_and_nothing_that_is_cut_off)
{
    AUTO_BUFFER struct buffer copy = {0};
    pem_add_public(&copy, "\xef\xbb\xbf" ONE KEY "-----BEGIN CERTIFICATE-----\nb2\n" TWO);
    ck_assert_str_eq(buffer_text(&copy), ONE TWO);
}

START_TEST(a_certificate_with_crlf_and_no_last_newline_is_read)
{
    const char *rest = "-----BEGIN CERTIFICATE-----\r\nb25l\r\n-----END CERTIFICATE-----";
    AUTO_BUFFER struct buffer der = {0};
    ck_assert(pem_next_certificate(&rest, &der));
    ck_assert_str_eq(buffer_text(&der), "one");
}

static void write_store(const char *roots, const char *authority, struct buffer *file)
{
    AUTO_KEYSTORE struct keystore store = {0};
    keystore_read_pem(&store, roots);
    keystore_write(&store, authority, file);
}

static void assert_same(const struct buffer *a, const struct buffer *b)
{
    ck_assert_uint_eq(a->length, b->length);
    ck_assert_mem_eq(a->data, b->data, a->length);
}

/* The last 20 bytes are the SHA-1 of the password in UTF-16, the fixed words and the rest. */
START_TEST(a_store_has_the_layout_of_jks)
{
    AUTO_BUFFER struct buffer file = {0};
    write_store(ONE, "", &file);
    AUTO_FREE char *hex = memory_new(2 * file.length + 1);
    base16_encode_update(hex, file.length, (const uint8_t *)file.data);
    ck_assert_str_eq(hex, "feedfeed0000000200000001"
                          "000000020006726f6f742d3000000000000000000005582e353039000000036f6e65"
                          "a13a77d8d63a41ff8c104ea7fd6b0b88adeca406");
}

START_TEST(a_stores_authority_is_replaced_or_taken_out_and_the_rest_stays)
{
    const char *next = _i ? NEW : "";
    AUTO_BUFFER struct buffer old = {0};
    AUTO_BUFFER struct buffer edited = {0};
    AUTO_BUFFER struct buffer expected = {0};
    write_store(ONE, TWO, &old);
    write_store(ONE, next, &expected);
    AUTO_KEYSTORE struct keystore store = {0};
    ck_assert(keystore_read_jks(&store, &old));
    keystore_write(&store, next, &edited);
    assert_same(&edited, &expected);
}

START_TEST(a_store_that_is_cut_or_changed_anywhere_is_refused)
{
    AUTO_BUFFER struct buffer file = {0};
    write_store(ONE TWO, NEW, &file);
    AUTO_KEYSTORE struct keystore store = {0};
    for (size_t i = 0; i < file.length; i++) {
        ck_assert(!keystore_read_jks(&store, &(struct buffer){.data = file.data, .length = i}));
        file.data[i] ^= 0x40;
        ck_assert(!keystore_read_jks(&store, &file));
        file.data[i] ^= 0x40;
    }
    ck_assert_uint_eq(store.count, 0);
}

#define BAG "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01"

START_TEST(the_certificates_of_a_pkcs12_store_are_kept)
{
    char bytes[] =
        "\x30\x82\x00\x40" BAG "\xa0\x05\x04\x03one" BAG "\xa0\x82\x00\x07\x04\x82\x00\x03"
        "two" BAG "\xa0\x7f\x04\x7f"
        "cut";
    AUTO_KEYSTORE struct keystore store = {0};
    ck_assert(keystore_read_pkcs12(&store, &(struct buffer){bytes, sizeof(bytes) - 1}));
    AUTO_BUFFER struct buffer file = {0};
    AUTO_BUFFER struct buffer expected = {0};
    keystore_write(&store, "", &file);
    write_store(ONE TWO, "", &expected);
    assert_same(&file, &expected);
    ck_assert(!keystore_read_pkcs12(&store, &(struct buffer){bytes, 4}));
}

static const struct {
    const char *given, *name, *expected;
} variables[] = {
    {"A=b", "SSL_CERT_FILE", "/dev/yard/bundle.pem"},
    {"A=b", "NODE_EXTRA_CA_CERTS", "/dev/yard/authority.pem"},
    {"A=b", "PIP_CERT", NULL},
    {"A=b", "A", "b"},
    {"GIT_SSL_CAINFO=", "GIT_SSL_CAINFO", "/dev/yard/bundle.pem"},
    {"PIP_CERT=/own.pem", "PIP_CERT", "/dev/yard/with/own.pem"},
    {"NODE_EXTRA_CA_CERTS=certs/own.pem", "NODE_EXTRA_CA_CERTS",
     "/dev/yard/with/app/certs/own.pem"},
    {"SSL_CERT_FILE=../../../own.pem", "SSL_CERT_FILE", "/dev/yard/with/own.pem"},
    {"SSL_CERT_FILE=/etc/ssl/cert.pem", "SSL_CERT_FILE", "/dev/yard/bundle.pem"},
    {"SSL_CERT_FILE=/own.pem", "CURL_CA_BUNDLE", "/dev/yard/with/own.pem"},
    {"SSL_CERT_FILE=/own.pem", "REQUESTS_CA_BUNDLE", "/dev/yard/bundle.pem"},
    {"CURL_CA_BUNDLE=/own.pem", "REQUESTS_CA_BUNDLE", "/dev/yard/with/own.pem"},
    {"JAVA_TOOL_OPTIONS=-Xmx1g", "JAVA_TOOL_OPTIONS",
     "-Djavax.net.ssl.trustStore=/dev/yard/java.jks -Xmx1g"},
    {"JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore=/own", "JAVA_TOOL_OPTIONS",
     "-Djavax.net.ssl.trustStore=/own"},
};

static const struct trust_targets targets = {"/dev/yard/bundle.pem", "/dev/yard/authority.pem",
                                             "/app"};

START_TEST(variables_lead_to_the_authority_and_to_what_they_named)
{
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add(&environment, variables[_i].given);
    for (int round = 0; round < 2; round++) {
        trust_variables_set(&environment, &targets);
        trust_variables_set_java(&environment);
        ck_assert_pstr_eq(environment_get(&environment, variables[_i].name),
                          variables[_i].expected);
    }
}

START_TEST(only_files_below_the_folder_of_merged_ones_are_to_be_written)
{
    AUTO_TEXT_LIST struct text_list environment = {0};
    AUTO_TEXT_LIST struct text_list sources = {0};
    text_list_add(&environment, "SSL_CERT_FILE=/dev/yard/with/own.pem");
    text_list_add(&environment, "PIP_CERT=/dev/yard/with/../../../etc/passwd");
    text_list_add(&environment, "GIT_SSL_CAINFO=/dev/yard/bundle.pem");
    trust_variables_list_merged(&environment, &sources);
    ck_assert_uint_eq(sources.count, 1);
    ck_assert_str_eq(sources.items[0], "/own.pem");
}

#define CALL(...) runtime_call_parse((const char *const[]){"crun", __VA_ARGS__, NULL})

START_TEST(cruns_verb_is_told_from_its_options_and_their_values)
{
    struct runtime_call call = CALL("--systemd-cgroup", "--log", "exec", "--root=/states", "create",
                                    "--bundle", "/b", "--pid-file", "/p", "id");
    ck_assert_str_eq(call.verb, "create");
    ck_assert_uint_eq(call.verb_index, 5);
    ck_assert_str_eq(call.states, "/states");
    ck_assert_str_eq(call.bundle, "/b");
    ck_assert_str_eq(call.id, "id");
    call = CALL("exec", "--pid-file", "/p", "--process", "/file", "--detach", "start");
    ck_assert_uint_eq(call.process_index, 5);
    ck_assert_str_eq(call.id, "start");
    ck_assert_ptr_null(CALL("--root").verb);
    ck_assert_ptr_null(CALL("start").id);
}

static const char *const specs[] = {
    "{\"rlimits\":[{\"hard\":18446744073709551615,\"soft\":-1}],\"limit\":9223372036854775807}",
    "{\"args\":[\"\\\"18446744073709551615\\\\\",\"18446744073709551615\"]}",
    "{\"annotations\":{\"yard.digits\":\"7\"},\"text\":\"{\\\"yard.digits\\\":\\\"1\\\"}\"}",
};

START_TEST(a_spec_is_written_as_it_was_read)
{
    json_auto_t *spec = runtime_spec_parse(specs[_i]);
    AUTO_FREE char *text = runtime_spec_format(spec);
    ck_assert_pstr_eq(text, specs[_i]);
}

static int list(const char *text, struct text_list *registries, struct error *error)
{
    json_auto_t *request = json_loads(text, 0, NULL);
    return registries_list(request, registries, error);
}

START_TEST(each_name_without_a_wildcard_is_a_registry_on_each_port)
{
    AUTO_TEXT_LIST struct text_list registries = {0};
    struct error error;
    ck_assert_int_eq(
        list("{\"names\":[\"a.test\",\"*.b.test\"],\"ports\":[443,5443]}", &registries, &error), 0);
    ck_assert_uint_eq(registries.count, 3);
    ck_assert(text_list_has(&registries, "a.test"));
    ck_assert(text_list_has(&registries, "a.test:443"));
    ck_assert(text_list_has(&registries, "a.test:5443"));
    ck_assert_int_eq(list("{\"names\":[\"../x\"],\"ports\":[443]}", &registries, &error), -1);
    assert_has(error.message, "\"../x\" is not a host's");
    ck_assert_int_eq(list("{\"names\":[\"a.test\"],\"ports\":[0]}", &registries, &error), -1);
    assert_has(error.message, "from 1 to 65535");
}

START_TEST(a_registrys_folder_goes_with_its_link_unless_the_user_has_a_file_there)
{
    char parent[] = "/tmp/yard-registries.XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(parent));
    ck_assert_int_eq(chdir(parent), 0);
    AUTO_TEXT_LIST struct text_list registries = {0};
    struct error error;
    text_list_add(&registries, "a.test");
    text_list_add(&registries, "b.test");
    ck_assert_int_eq(registries_link(parent, &registries, &error), 0);
    ck_assert(file_exists("b.test/yard-authority.crt"));
    ck_assert_int_eq(file_write("b.test/own.crt", "", 0644, &error), 0);
    ck_assert_int_eq(registries_link(parent, &(struct text_list){0}, &error), 0);
    ck_assert(!file_exists("a.test") && !file_exists("b.test/yard-authority.crt"));
    ck_assert(file_exists("b.test/own.crt"));
    ck_assert_int_eq(chdir("/"), 0);
    file_remove_tree(parent, &error);
}

TEST_GROUP(guest_authority)
{
    ADD_TABLE(tests, an_authority_is_exactly_one_certificate, not_one_certificate);
    tcase_add_test(tests, a_marked_certificate_leaves_a_bundle_as_it_found_it);
    tcase_add_test(tests, a_copy_of_a_bundle_has_no_key_and_nothing_that_is_cut_off);
    tcase_add_test(tests, a_certificate_with_crlf_and_no_last_newline_is_read);
    tcase_add_test(tests, a_store_has_the_layout_of_jks);
    tcase_add_loop_test(tests, a_stores_authority_is_replaced_or_taken_out_and_the_rest_stays, 0,
                        2);
    tcase_add_test(tests, a_store_that_is_cut_or_changed_anywhere_is_refused);
    tcase_add_test(tests, the_certificates_of_a_pkcs12_store_are_kept);
    ADD_TABLE(tests, variables_lead_to_the_authority_and_to_what_they_named, variables);
    tcase_add_test(tests, only_files_below_the_folder_of_merged_ones_are_to_be_written);
    tcase_add_test(tests, cruns_verb_is_told_from_its_options_and_their_values);
    ADD_TABLE(tests, a_spec_is_written_as_it_was_read, specs);
    tcase_add_test(tests, each_name_without_a_wildcard_is_a_registry_on_each_port);
    tcase_add_test(tests, a_registrys_folder_goes_with_its_link_unless_the_user_has_a_file_there);
}
