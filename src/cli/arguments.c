#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

/* Where the usage shows a flag, just past its name; or NULL. */
static const char *in_usage(const char *usage, const char *name) {
    for (const char *at = strstr(usage, name); at; at = strstr(at + 1, name))
        if ((at == usage || at[-1] == '[' || at[-1] == ' ') && strchr(" ]", at[strlen(name)]))
            return at + strlen(name);
    return NULL;
}

static bool refuse(const command *chosen, const char *problem, const char *word) {
    fprintf(stderr, "settle %s: %s %s\nusage: settle %s %s %s\n", chosen->name, problem, word,
            chosen->name, chosen->operand ? chosen->operand : "", chosen->flags);
    return false;
}

bool arguments_parse(arguments *out, const command *chosen, int count, char **words) {
    out->command = chosen;
    bool flags_over = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (!flags_over && strcmp(word, "--") == 0) {
            flags_over = true;
        } else if (flags_over || word[0] != '-' || !word[1]) {
            if (out->operand || !chosen->operand)
                return refuse(chosen, "unexpected argument", word);
            out->operand = word;
        } else {
            if (out->count == sizeof out->flags / sizeof out->flags[0])
                return refuse(chosen, "too many flags at", word);
            char *name = out->names[out->count];
            const size_t length = strcspn(word, "=");
            snprintf(name, sizeof out->names[0], "%.*s", (int)(length < 23 ? length : 23), word);
            if (strcmp(word, "-h") == 0)
                snprintf(name, sizeof out->names[0], "--help");
            const char *shown = in_usage("[--help] [--version] [--quiet]", name);
            if (!shown)
                shown = in_usage(chosen->flags, name);
            if (!shown)
                return refuse(chosen, "unknown flag", word);
            const bool takes_value = *shown == ' ';
            if (takes_value ? !word[length] && i + 1 == count : word[length] != '\0')
                return refuse(chosen, takes_value ? "no value after" : "no value goes with", name);
            out->flags[out->count++] = (flag){name, !takes_value   ? ""
                                                    : word[length] ? word + length + 1
                                                                   : words[++i]};
        }
    }
    return out->operand || !chosen->operand || argument(out, "--help") ||
           argument(out, "--version") || refuse(chosen, "missing", chosen->operand);
}

const char *argument(const arguments *given, const char *name) {
    for (size_t i = given->count; i-- > 0;)
        if (strcmp(given->flags[i].name, name) == 0)
            return given->flags[i].value;
    return NULL;
}
