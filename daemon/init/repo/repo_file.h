/* One file of the repo, and the readers that find hosts in it. The text is hostile. Pure. */
#pragma once

#include "daemon/init/dialects.h"
#include "daemon/init/repo/variables.h"
#include "daemon/init/survey.h"

struct repo_file;
typedef void repo_file_reader(const struct repo_file *file);

struct repo_file {
    struct survey *survey;
    const char *path;   /* in the repo */
    const char *folder; /* the one that it speaks for, as "/" or "/web/" */
    const char *text;
    enum tool tool;
    const struct variables *dotenv;    /* of the .env beside a compose file; else empty */
    const struct variables *arguments; /* those that compose gives a Dockerfile; or NULL */
    size_t nesting;                    /* how many files led to this one by naming the next */
    /* Reads another file of the repo, whose name is relative to this one's. */
    void (*read_named)(const struct repo_file *file, const char *name, repo_file_reader *read);
    struct repo_walk *walk; /* for read_named */
};

/* In package_files.c. */
void repo_file_read_settings(const struct repo_file *file, const struct dialect *dialect);
/* Any lockfile, and a Gemfile. */
void repo_file_read_lockfile(const struct repo_file *file);
void repo_file_read_requirements(const struct repo_file *file);
void repo_file_read_go_mod(const struct repo_file *file);
void repo_file_read_apt_sources(const struct repo_file *file);

/* In compose_file.c and dockerfile.c. */
void repo_file_read_compose(const struct repo_file *file);
void repo_file_read_dockerfile(const struct repo_file *file);
