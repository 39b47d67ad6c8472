#include "io/text/json.h"

#include "base/files.h"
#include "base/numbers.h"

#include <math.h>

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
