#include "io/text/json.h"

#include "base/numbers.h"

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

static cJSON *json_of_names(const char *lines, bool pairs, pool *owner) {
    cJSON *all = pairs ? cJSON_CreateObject() : cJSON_CreateArray();
    for (text_span name; next_name(&lines, &name);) {
        const text_span value = pairs ? split_pair(&name) : name;
        const char *heading = pool_format(owner, "%.*s", (int)span_length(name), name.begin),
                   *words = pool_format(owner, "%.*s", (int)span_length(value), value.begin);
        json_put(owner, all, pairs ? heading : NULL, cJSON_CreateString(words));
    }
    return all;
}

/* A number or a flag stands for the name that it is written as. */
static bool add_word(const cJSON *item, text *out) {
    if (!cJSON_IsString(item) && !cJSON_IsNumber(item) && !cJSON_IsBool(item))
        return false;
    text_add(out, "%s",
             cJSON_IsString(item)   ? item->valuestring
             : cJSON_IsNumber(item) ? number_text(item->valuedouble).text
             : cJSON_IsTrue(item)   ? "true"
                                    : "false");
    return true;
}

static bool add_numbers(const cJSON *list, text *out) {
    text_add(out, "[");
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!cJSON_IsNumber(item))
            return false;
        text_add(out, item->next ? "%s, " : "%s", number_text(item->valuedouble).text);
    }
    text_add(out, "]");
    return true;
}

static option_value names_to_option(const cJSON *node, pool *scratch) {
    text lines = {.owner = scratch};
    for (const cJSON *item = node->child; item; item = item->next) {
        if (item->string)
            text_add(&lines, "%s\t", item->string);
        if (!(item->string && cJSON_IsArray(item) ? add_numbers : add_word)(item, &lines))
            return (option_value){0};
        text_add(&lines, "\n");
    }
    return (option_value){.type = KEY_TEXT, .text = text_string(&lines)};
}

cJSON *json_of_option(const option *entry, pool *owner) {
    const option_value *value = &entry->value;
    if (value->type & (KEY_NAMES | KEY_PAIRS))
        return json_of_names(value->text, value->type == KEY_PAIRS, owner);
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
    if (entry->type & (cJSON_IsArray(node) ? KEY_NAMES | KEY_PAIRS : KEY_PAIRS))
        return names_to_option(node, scratch);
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
