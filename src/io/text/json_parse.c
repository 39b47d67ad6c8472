/* cJSON keeps no places, so one small tokenizer walks beside it, to give each value its line. */
#include "io/text/json.h"

#include "base/dictionary.h"
#include "base/numbers.h"

#include <errno.h>
#include <math.h>

static const char *string_end(const char *quote) {
    const char *at = quote + 1;
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == '"');
}

static const char *diagnose(const text_file *file, const char *at) {
    const char *before = at;
    while (before > file->begin && (unsigned char)before[-1] <= ' ')
        before--;
    if (*at == '/' || *at == '#')
        return "JSON has no comments; use a \"description\" key";
    if (*at == '\'' || *at == '\xE2')
        return "text goes in plain double quotes";
    if (*at == '\\')
        return "a backslash in text must be doubled; paths may use /";
    if (*at && strchr("}]", *at) && before > file->begin && before[-1] == ',')
        return "a comma may not come before a closing bracket";
    return at[strspn(at, " \t\r\n")]
               ? "this is not valid JSON; is a comma, a quote or a bracket missing?"
               : "the JSON ends early; is a bracket missing?";
}

typedef struct {
    const text_file *file;
    const char *at;
    int line, depth;
} cursor;

/* Steps over the next string, word or opening bracket: each value, and each key, is one
 * of these. */
static const char *next_token(cursor *in) {
    for (; *in->at && ((unsigned char)*in->at <= ' ' || strchr(",:]}", *in->at)); in->at++) {
        in->line += *in->at == '\n';
        in->depth -= *in->at == ']' || *in->at == '}';
    }
    const char *token = in->at;
    in->depth += *token == '[' || *token == '{';
    in->at = *token == '"'
                 ? string_end(token)
                 : token + (*token && strchr("{[", *token) ? 1 : strcspn(token, ",[]{}\" \t\r\n"));
    return token;
}

/* Before parsing, since cJSON recurses a thousand deep and cuts a string at \u0000. */
static bool check_tokens(const text_file *file, settle_error *error) {
    for (cursor in = {file, file->begin, 1, 0}; *in.at;) {
        const char *token = next_token(&in);
        if (in.depth > MAX_CONFIG_DEPTH)
            return fail_at(file, token, error, "values may nest at most %d deep", MAX_CONFIG_DEPTH);
        for (const char *at = token; *token == '"' && at < in.at; at += *at == '\\' ? 2 : 1)
            if (starts_with(at, "\\u0000"))
                return fail_at(file, at, error, "text may not hold \\u0000");
    }
    return true;
}

static bool annotate(cJSON *node, cursor *in, settle_error *error) {
    if (node->string)
        next_token(in);
    const char *token = next_token(in);
    json_origin(node) = in->line;
    if (cJSON_IsNumber(node) && !isfinite(node->valuedouble))
        return fail_at(in->file, token, error, "this number is too large");
    pool scratch = {0};
    dictionary names = {.owner = &scratch};
    bool ok = true;
    for (cJSON *child = node->child; ok && child; child = child->next) {
        const size_t known = names.count;
        if (child->string && dictionary_add(&names, child->string, strlen(child->string)) < known)
            ok = fail_at(in->file, next_token(in), error, "the key \"%.80s\" is given twice",
                         child->string);
        ok = ok && pool_ok(&scratch, error) && annotate(child, in, error);
    }
    pool_free(&scratch);
    return ok;
}

cJSON *json_parse(const text_file *file, pool *owner, settle_error *error) {
    if (!check_tokens(file, error))
        return NULL;
    const char *stop = file->begin;
    errno = 0;
    cJSON *tree = cJSON_ParseWithOpts(file->begin, &stop, false);
    if (tree ? !json_own(owner, tree) : errno == ENOMEM) {
        error_set(error, SETTLE_ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    if (tree)
        stop += strspn(stop, " \t\r\n");
    if (tree && !*stop)
        return annotate(tree, &(cursor){file, file->begin, 1, 0}, error) ? tree : NULL;
    /* Where a key should start, cJSON stops one character late. */
    if (!tree && stop > file->begin && *stop != '"' && strchr("}/#'\xE2", stop[-1])) {
        const char *before = stop - 1;
        while (before > file->begin && (unsigned char)before[-1] <= ' ')
            before--;
        stop -= before > file->begin && strchr(",{", before[-1]);
    }
    const char *line = stop;
    while (line > file->begin && line[-1] != '\n')
        line--;
    error_set(error, SETTLE_ERROR_INPUT, "%s:%zu:%zu: %s", file->path, text_file_line(file, stop),
              (size_t)(stop - line) + 1,
              tree ? "there is more text after the end of the JSON" : diagnose(file, stop));
    return NULL;
}

cJSON *json_read(const char *path, pool *owner, settle_error *error) {
    text_file file;
    return text_file_read(&file, owner, (text_source){.path = path}, error)
               ? json_parse(&file, owner, error)
               : NULL;
}

cJSON *json_read_if_any(const char *path, pool *owner) {
    settle_error error = {0};
    cJSON *tree = path ? json_read(path, owner, &error) : NULL;
    if (error.code == SETTLE_ERROR_SYSTEM)
        owner->refused = size_max(owner->refused, 1);
    return tree;
}
