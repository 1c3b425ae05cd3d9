/*
 * A whole yardd inside the test's process, on the fake backend, with one project. Tests talk to it
 * through its real socket. Each test has a process and a YARD_HOME of its own.
 */
#pragma once

#include "common/json.h"
#include "store/project.h"
#include "tests/unit/fake/backend.h"
#include "tests/unit/fake/guest.h"
#include "tests/unit/fake/wait.h"
#include "tests/unit/suites.h"

/* A fixture. It makes the folders, and starts nothing. */
void test_daemon_set_up(void);
void test_daemon_tear_down(void);

/* Takes over what an earlier one left, and serves. */
void test_daemon_start(void);
/* Runs `life` under a yardd in another process, which then ends as if killed. */
void test_daemon_live_and_die(void (*life)(void));

/* A path in the test's scratch folder. The project is "app" there. Caller frees. */
char *test_daemon_path(const char *name);
void test_daemon_write_config(const char *text);
/* Writes the config and approves it. */
void test_daemon_trust(const char *text);
/* Both need the project to have a record. The name lasts to the end of the test. */
struct project test_daemon_project(void);
const char *test_daemon_vm_name(void);
/* The fake backend needs none, but a snapshot does. */
void test_daemon_make_data_disk(void);

/* Sends a request about the project. `fields` is a JSON object, or NULL. Gives the connection. */
int request_begin(const char *operation, const char *fields);
/* The last line of the answer. It leaves the connection open. */
json_t *request_answer(int connection);
/* These close the connection. The first gives the result, and the second the error's message. */
json_t *request_end(int connection);
char *request_end_failing(int connection);
/* Whole requests that must succeed, or fail with a message that has `part`. */
json_t *request_result(const char *operation, const char *fields);
void request_do(const char *operation, const char *fields);
void request_fails(const char *operation, const char *fields, const char *part);

/* Whether a text member of `status` is as given, or has the part. */
bool status_is(const char *path, const char *text);
bool status_has(const char *path, const char *part);
uint64_t status_count(const char *path);
