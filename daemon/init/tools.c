#include "daemon/init/tools.h"

static const struct {
    const char *name;
    enum tool family;
} tools[TOOL_COUNT] = {
    [TOOL_NPM] = {"npm", TOOL_NPM},
    [TOOL_PNPM] = {"pnpm", TOOL_NPM},
    [TOOL_YARN] = {"yarn", TOOL_NPM},
    [TOOL_PIP] = {"pip", TOOL_PIP},
    [TOOL_UV] = {"uv", TOOL_PIP},
    [TOOL_CARGO] = {"cargo", TOOL_CARGO},
    [TOOL_GO] = {"Go", TOOL_GO},
    [TOOL_MAVEN] = {"Maven", TOOL_MAVEN},
    [TOOL_BUNDLER] = {"Bundler", TOOL_BUNDLER},
    [TOOL_APT] = {"apt", TOOL_APT},
};

const char *tools_name(enum tool tool)
{
    return tools[tool].name;
}

enum tool tools_family(enum tool tool)
{
    return tools[tool].family;
}
