/* What `yard init` has found so far. Each step of the search adds to it. */
#pragma once

#include "common/os/task.h"
#include "common/text_list.h"
#include "daemon/init/coding_agent.h"
#include "daemon/init/tools.h"
#include "daemon/init/url.h"
#include "model/capability.h"
#include "model/plan.h"

#define AUTO_SURVEY __attribute__((cleanup(survey_free)))
#define SURVEY_NOT_NEEDED "this repo does not seem to need it"

enum {
    SURVEY_HOST_LIMIT = 100, /* of those that the user has not named */
    SURVEY_INDEX_LIMIT = 24,
};

enum named_by {
    NAMED_BY_STRANGER, /* a file of the repo, or a registry's answer */
    NAMED_BY_USER,     /* their settings, their installed tools, or their guest image */
};

/* A host and port that the VM would have to reach. */
struct finding {
    struct url url;
    char *rule;
    char *origin;         /* printable ASCII */
    const char *left_out; /* why it is only mentioned; or NULL */
    enum named_by named_by;
    enum address_class address_class; /* public, until a look-up shows otherwise */
    bool is_image_registry;
};

/* A registry's list of packages, which can be asked where their files are. */
struct package_index {
    enum tool tool;
    struct url url;
    enum named_by named_by;
};

struct tool_use {
    struct text_list folders;  /* those of the repo with its lockfile; each ends with a slash */
    struct text_list possible; /* those with a manifest that its whole family reads */
    struct text_list settled;  /* those whose own settings replace its default registry */
    struct text_list packages; /* some of the repo's dependencies */
    bool in_container;         /* a Dockerfile or a compose file runs it */
    bool set_by_user;          /* their settings replace its default registry */
};

/* A file for the box's home folder. */
struct box_file {
    const char *path;
    char *text;
};

struct survey {
    const struct plan *plan; /* the project's, without the config that is being written */
    const struct task *task;
    const struct text_list *variables; /* the caller's, as NAME=VALUE */
    unsigned capabilities;             /* of the project's backend */
    const struct coding_agent *agent;  /* the one to install, with npm; or NULL */

    struct tool_use uses[TOOL_COUNT];
    struct finding *findings;
    size_t finding_count;
    struct package_index indexes[SURVEY_INDEX_LIMIT];
    size_t index_count;
    struct box_file box_files[TOOL_COUNT + 1];
    size_t box_file_count;
    char *npm_mirror;       /* the user's, as the VM reaches it; or NULL */
    struct text_list notes; /* what the user should know, each once */
};

/* Gives the finding, which is valid until the next is added; or NULL past the limit. */
struct finding *survey_add_host(struct survey *survey, const struct url *url, const char *origin,
                                enum named_by named_by);
/* Adds its host too. */
void survey_add_index(struct survey *survey, enum tool tool, const struct url *url,
                      const char *origin, enum named_by named_by);
/* Adds a host that is not proposed, unless something else needs it. */
void survey_mention_host(struct survey *survey, const struct url *url, const char *origin,
                         const char *reason);
void survey_add_package(struct survey *survey, enum tool tool, const char *name, size_t length);
/* Copies the text. The first for a path stays. */
void survey_add_box_file(struct survey *survey, const char *path, const char *text);
void survey_note(struct survey *survey, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether the repo or the coding agent needs any tool of this one's family. */
bool survey_uses_family(const struct survey *survey, enum tool tool);
/* Whether the tool runs somewhere with no setting that replaces its default registry. */
bool survey_needs_default(const struct survey *survey, enum tool tool);
/* Whether a path is one that the repo, or code in the VM, could have written. Blocks. */
bool survey_distrusts_path(const struct survey *survey, const char *path);
void survey_free(struct survey *survey);
