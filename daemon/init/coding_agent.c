#include "daemon/init/coding_agent.h"

#include "common/buffer.h"
#include "common/text.h"

static const struct coding_agent agents[] = {
    {
        .name = "claude",
        .title = "Claude Code",
        .package = "@anthropic-ai/claude-code",
        .host_set = "anthropic",
        .secret = "ANTHROPIC_API_KEY",
        .api_host = "api.anthropic.com",
        .command = "claude",
    },
    {
        .name = "codex",
        .title = "Codex",
        .package = "@openai/codex",
        .host_set = "openai",
        .secret = "CODEX_API_KEY",
        .api_host = "api.openai.com",
        .command = "codex exec 'YOUR TASK'",
    },
    {
        .name = "gemini",
        .title = "the Gemini CLI",
        .package = "@google/gemini-cli",
        .host_set = "gemini",
        .secret = "GEMINI_API_KEY",
        .api_host = "generativelanguage.googleapis.com",
        .command = "gemini --skip-trust",
    },
};

const struct coding_agent *coding_agent_find(const char *name, struct error *error)
{
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(agents); i++) {
        if (text_equal(agents[i].name, name))
            return &agents[i];
        buffer_printf(&names, "%s%s", i ? ", " : "", agents[i].name);
    }
    error_record(error, ERROR_USAGE, "yard knows no coding agent \"%s\"", name);
    error_record_hint(error, "choose one of %s", buffer_text(&names));
    return NULL;
}
