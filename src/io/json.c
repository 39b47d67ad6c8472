#include "io/json.h"

#include "base/dictionary.h"
#include "base/files.h"
#include "base/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static void delete_tree(void *tree) {
    cJSON_Delete(tree);
}

static cJSON *out_of_memory(pool *owner) {
    owner->refused = size_max(owner->refused, sizeof(cJSON));
    return NULL;
}

cJSON *json_own(pool *owner, cJSON *tree) {
    if (!tree)
        return out_of_memory(owner);
    return pool_defer(owner, delete_tree, tree) ? tree : NULL;
}

cJSON *json_copy(pool *owner, const cJSON *tree) {
    return json_own(owner, cJSON_Duplicate(tree, true));
}

static const char *string_end(const char *quote) {
    const char *at = quote + 1;
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == '"');
}

/* Before parsing, since cJSON recurses a thousand deep and cuts a string at \u0000. */
static bool check_text(const text_file *file, settle_error *error) {
    int depth = 0;
    for (const char *at = file->begin; *at;) {
        const char *next = *at == '"' ? string_end(at) : at + 1;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > MAX_CONFIG_DEPTH)
            return fail_at(file, at, error, "values may nest at most %d deep", MAX_CONFIG_DEPTH);
        for (const char *inside = at; *at == '"' && inside < next;
             inside += *inside == '\\' ? 2 : 1)
            if (starts_with(inside, "\\u0000"))
                return fail_at(file, inside, error, "text may not hold \\u0000");
        at = next;
    }
    return true;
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
    int line;
} cursor;

/* Steps over the next string, word or opening bracket: each value, and each key, is one
 * of these. */
static const char *next_token(cursor *in) {
    for (; *in->at && ((unsigned char)*in->at <= ' ' || strchr(",:]}", *in->at)); in->at++)
        in->line += *in->at == '\n';
    const char *token = in->at;
    in->at = *token == '"'
                 ? string_end(token)
                 : token + (*token && strchr("{[", *token) ? 1 : strcspn(token, ",]} \t\r\n"));
    return token;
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
    if (!check_text(file, error))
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
        return annotate(tree, &(cursor){file, file->begin, 1}, error) ? tree : NULL;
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
    return text_file_read(&file, owner, path, error) ? json_parse(&file, owner, error) : NULL;
}

static cJSON *member(const cJSON *object, const char *name, size_t length) {
    for (cJSON *child = cJSON_IsObject(object) ? object->child : NULL; child; child = child->next)
        if (strncmp(child->string, name, length) == 0 && !child->string[length])
            return child;
    return NULL;
}

cJSON *json_find(const cJSON *tree, const char *path) {
    const size_t length = strcspn(path, ".");
    return path[length] ? json_find(member(tree, path, length), path + length + 1)
                        : member(tree, path, length);
}

const char *json_text(const cJSON *tree, const char *path) {
    const cJSON *node = json_find(tree, path);
    return cJSON_IsString(node) ? node->valuestring : "";
}

double json_number(const cJSON *tree, const char *path) {
    const cJSON *node = json_find(tree, path);
    return cJSON_IsNumber(node) ? node->valuedouble : NAN;
}

cJSON *json_put(pool *owner, cJSON *parent, const char *name, cJSON *item) {
    cJSON *old = name ? member(parent, name, strlen(name)) : NULL;
    if (!(name ? cJSON_AddItemToObject(parent, name, item) : cJSON_AddItemToArray(parent, item))) {
        cJSON_Delete(item);
        return out_of_memory(owner);
    }
    if (old)
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, old));
    return item;
}

cJSON *json_put_path(pool *owner, cJSON *tree, const char *path, cJSON *item) {
    for (size_t length = strcspn(path, "."); path[length]; length = strcspn(path, ".")) {
        cJSON *next = member(tree, path, length);
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)size_min(length, sizeof name - 1), path);
        if (!cJSON_IsObject(next)) {
            next = json_put(owner, tree, name, cJSON_CreateObject());
            if (next && item)
                json_origin(next) = json_origin(item);
        }
        tree = next;
        path += length + 1;
    }
    return json_put(owner, tree, path, item);
}

cJSON *json_of_option(const option *entry, pool *owner) {
    const option_value *value = &entry->value;
    if (value->text)
        return cJSON_CreateString(value->text);
    if (value->type != KEY_LIST)
        return value->type == KEY_FLAG ? cJSON_CreateBool(value->number != 0)
                                       : cJSON_CreateNumber(value->number);
    cJSON *list = cJSON_CreateArray();
    char word[32];
    for (size_t i = 0; i < value->count; i++) {
        const bool named =
            entry->key->type & KEY_CHOICE && key_choice(entry->key, (size_t)value->list[i], word);
        json_put(owner, list, NULL,
                 named ? cJSON_CreateString(word) : cJSON_CreateNumber(value->list[i]));
    }
    return list;
}

option_value json_to_option(const cJSON *node, const key *entry, pool *scratch) {
    if (cJSON_IsString(node))
        return (option_value){.type = KEY_TEXT, .text = node->valuestring};
    if (cJSON_IsNumber(node))
        return (option_value){.type = KEY_NUMBER, .number = node->valuedouble};
    if (cJSON_IsBool(node))
        return (option_value){.type = KEY_FLAG, .number = cJSON_IsTrue(node)};
    double *list =
        cJSON_IsArray(node) ? pool_array(scratch, double, (size_t)cJSON_GetArraySize(node)) : NULL;
    size_t count = 0;
    for (const cJSON *item = node->child; list && item; item = item->next) {
        const bool named = entry->type & KEY_CHOICE;
        if (named && cJSON_IsString(item) && key_choice_index(entry, item->valuestring) < 0)
            return json_to_option(item, entry, scratch);
        if (named ? !cJSON_IsString(item) : !cJSON_IsNumber(item))
            return (option_value){0};
        list[count++] = named ? key_choice_index(entry, item->valuestring) : item->valuedouble;
    }
    return (option_value){.type = list ? KEY_LIST : 0, .list = list, .count = count};
}

void json_merge(pool *owner, cJSON *into, const cJSON *from) {
    for (const cJSON *child = from ? from->child : NULL; child; child = child->next) {
        cJSON *old = member(into, child->string, strlen(child->string));
        if (cJSON_IsObject(old) && cJSON_IsObject(child))
            json_merge(owner, old, child);
        else if (old && cJSON_IsNull(child))
            cJSON_Delete(cJSON_DetachItemViaPointer(into, old));
        else
            json_put(owner, into, child->string, cJSON_Duplicate(child, true));
    }
}

void json_intersect(cJSON *tree, const cJSON *other) {
    for (cJSON *child = tree ? tree->child : NULL, *next = NULL; child; child = next) {
        const cJSON *twin = member(other, child->string, strlen(child->string));
        next = child->next;
        if (cJSON_IsObject(child) && cJSON_IsObject(twin))
            json_intersect(child, twin);
        else if (!cJSON_Compare(child, twin, true))
            cJSON_Delete(cJSON_DetachItemViaPointer(tree, child));
    }
}

/* Bytes that are not UTF-8, as a path may have, are written as Latin-1. */
static void write_string(const char *words, text *out) {
    const bool valid = is_utf8(words, strlen(words));
    text_append(out, "\"", 1);
    for (const unsigned char *at = (const unsigned char *)words; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_append(out, "\\", 1);
        if (*at < ' ' || (*at >= 0x80 && !valid))
            text_add(out, "\\u%04x", *at);
        else
            text_append(out, at, 1);
    }
    text_append(out, "\"", 1);
}

void json_write(const cJSON *tree, int indent, text *out) {
    if (cJSON_IsString(tree)) {
        write_string(tree->valuestring, out);
    } else if (cJSON_IsNumber(tree) && isfinite(tree->valuedouble)) {
        text_add(out, "%s", number_text(tree->valuedouble).text);
    } else if (!cJSON_IsObject(tree) && !cJSON_IsArray(tree)) {
        text_add(out, "%s", cJSON_IsTrue(tree) ? "true" : cJSON_IsFalse(tree) ? "false" : "null");
    } else {
        const bool object = cJSON_IsObject(tree),
                   lines = indent >= 0 && tree->child && (object || cJSON_IsObject(tree->child));
        text_append(out, object ? "{" : "[", 1);
        for (const cJSON *child = tree->child; child; child = child->next) {
            if (lines)
                text_add(out, "\n%*s", indent + 2, "");
            if (object)
                write_string(child->string, out);
            if (object)
                text_append(out, ": ", 2);
            json_write(child, lines ? indent + 2 : -1, out);
            if (child->next)
                text_append(out, ", ", lines ? 1 : 2);
        }
        if (lines)
            text_add(out, "\n%*s", indent, "");
        text_append(out, object ? "}" : "]", 1);
    }
}

bool json_save(const cJSON *tree, const char *path, pool *owner, settle_error *error) {
    text out = {.owner = owner};
    json_write(tree, 0, &out);
    text_add(&out, "\n");
    return pool_ok(owner, error) && file_write(path, &out, error);
}
