#include "base/options.h"

#include "base/numbers.h"

option *options_find(const settle_options *options, const char *name) {
    for (size_t i = 0; i < options->count; i++)
        if (same(options->entries[i].key->name, name))
            return &options->entries[i];
    return NULL;
}

static bool nested_under(const char *name, const char *parent) {
    return starts_with(name, parent) && name[strlen(parent)] == '.';
}

bool options_nest(const settle_options *options, const char *name) {
    for (size_t i = 0; i < options->count; i++)
        if (nested_under(options->entries[i].key->name, name))
            return true;
    return false;
}

bool options_refuse_unknown(const settle_options *options, const char *name, settle_error *error) {
    const char *nearest = "";
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < options->count; i++) {
        const char *candidate = options->entries[i].key->name, *dot = strrchr(candidate, '.');
        const size_t edits = size_min(edit_distance(name, candidate),
                                      dot ? edit_distance(name, dot + 1) + 1 : SIZE_MAX);
        if (edits < fewest) {
            fewest = edits;
            nearest = candidate;
        }
    }
    if (fewest <= 1 + strlen(name) / 4)
        return fail_input(error, "%.80s is not a key; did you mean \"%s\"?", name, nearest);
    return fail_input(
        error, "%.80s is not a key of \"%s\"; the nearest is \"%s\" (settle run --help lists them)",
        name, options->kind, nearest);
}

static bool store(settle_options *options, option *entry, option_value value, settle_error *error) {
    if (!key_accept(entry->key, &value, error))
        return false;
    const double lone = value.number;
    if (entry->key->type & KEY_LIST && value.type != KEY_LIST)
        value = (option_value){.type = KEY_LIST, .list = &lone, .count = 1};
    if (value.text)
        value.text = pool_format(&options->memory, "%s", value.text);
    if (value.type == KEY_LIST)
        value.list = pool_copy(&options->memory, value.list, value.count, sizeof(double));
    if (!pool_ok(&options->memory, error))
        return false;
    entry->value = value;
    return true;
}

static bool store_text(settle_options *options, option *entry, const char *source,
                       settle_error *error) {
    pool scratch = {0};
    option_value value;
    const bool ok = key_parse(entry->key, source, &value, &scratch, error) &&
                    store(options, entry, value, error);
    pool_free(&scratch);
    return ok;
}

void options_open(settle_options *options, const char *name) {
    option *entry = options_find(options, name);
    *entry = (option){entry->key, .given = true};
}

/* A key such as "drop" is either a word or an object of nested keys: giving one form clears the
 * other. */
static void mark_given(settle_options *options, option *entry) {
    entry->given = true;
    for (option *other = options->entries; other < options->entries + options->count; other++) {
        if (nested_under(entry->key->name, other->key->name))
            options_open(options, other->key->name);
        if (nested_under(other->key->name, entry->key->name))
            other->given = false;
    }
}

bool options_assign(settle_options *options, const char *name, option_value value,
                    settle_error *error) {
    option *entry = options_find(options, name);
    if (!entry)
        return options_refuse_unknown(options, name, error);
    if (!store(options, entry, value, error))
        return false;
    mark_given(options, entry);
    return true;
}

bool settle_options_set(settle_options *options, const char *name, const char *value,
                        settle_error *error) {
    if (!options || !name || !value)
        return fail_input(error, "settle_options_set was given NULL");
    option *entry = options_find(options, name);
    if (!entry)
        return options_refuse_unknown(options, name, error);
    if (!store_text(options, entry, value, error))
        return false;
    mark_given(options, entry);
    return true;
}

bool settle_options_set_array(settle_options *options, const char *name, const settle_array *array,
                              settle_error *error) {
    if (!options || !name || !array)
        return fail_input(error, "settle_options_set_array was given NULL");
    return options_assign(options, name, (option_value){.type = KEY_ARRAY, .array = *array}, error);
}

bool settle_options_add_file(settle_options *options, const char *path, const void *bytes,
                             size_t count, settle_error *error) {
    if (!options || !path || (!bytes && count))
        return fail_input(error, "settle_options_add_file was given NULL");
    const char *name = pool_format(&options->memory, "%s", path), *begin = count ? bytes : "";
    if (name && pool_grow(&options->memory, options->files, options->file_count + 1))
        options->files[options->file_count++] = (file_source){name, {begin, begin + count}};
    return pool_ok(&options->memory, error);
}

file_source options_file(const settle_options *options, const char *path) {
    for (size_t i = options && path ? options->file_count : 0; i-- > 0;)
        if (same(options->files[i].path, path))
            return options->files[i];
    return on_disk(path);
}

const char *settle_options_path(const settle_options *options, const char *name) {
    const option *entry = options_find(options, name);
    return entry && entry->value.type == KEY_PATH ? entry->value.text : NULL;
}

bool options_default(settle_options *options, const char *settings, settle_error *error) {
    for (setting one; next_setting(&settings, &one);) {
        option *entry = options_find(options, one.name);
        if (entry && !entry->given && !store_text(options, entry, one.value, error))
            return false;
    }
    return true;
}

bool options_set_all(settle_options *options, const char *settings, settle_error *error) {
    for (setting one; next_setting(&settings, &one);)
        if (!settle_options_set(options, one.name, one.value, error))
            return false;
    return true;
}

static settle_options *allocate(const char *kind, const key *const *tables, size_t count,
                                settle_error *error) {
    pool memory = {0};
    settle_options *options = pool_array(&memory, settle_options, 1);
    option *entries = pool_array(&memory, option, count);
    if (!pool_ok(&memory, error)) {
        pool_free(&memory);
        return NULL;
    }
    *options = (settle_options){memory, kind, tables, count, .entries = entries};
    return options;
}

bool options_extend(settle_options *options, const key *const *tables, settle_error *error) {
    for (const key *const *table = tables; *table; table++)
        for (const key *row = *table; row->name; row++) {
            if (options_find(options, row->name))
                continue;
            if (!pool_grow(&options->memory, options->entries, options->count + 1))
                return pool_ok(&options->memory, error);
            option *entry = &options->entries[options->count++];
            *entry = (option){.key = row};
            if (row->fallback && !store_text(options, entry, row->fallback, error))
                return false;
        }
    return true;
}

settle_options *options_new(const char *kind, const key *const *tables, settle_error *error) {
    settle_options *options = allocate(kind, tables, 0, error);
    if (!options || options_extend(options, tables, error))
        return options;
    settle_options_free(options);
    return NULL;
}

settle_options *options_copy(const settle_options *original, settle_error *error) {
    settle_options *copy = allocate(original->kind, original->tables, original->count, error);
    bool ok = copy != NULL;
    for (size_t i = 0; ok && i < original->count; i++) {
        const option *entry = &original->entries[i];
        copy->entries[i] = *entry;
        ok = !entry->value.type || store(copy, &copy->entries[i], entry->value, error);
    }
    for (size_t i = 0; ok && i < original->file_count; i++) {
        const file_source file = original->files[i];
        ok = settle_options_add_file(copy, file.path, file.content.begin, span_length(file.content),
                                     error);
    }
    if (ok)
        return copy;
    settle_options_free(copy);
    return NULL;
}

void settle_options_free(settle_options *options) {
    if (options)
        pool_free(&options->memory);
}

static void free_options(void *options) {
    settle_options_free(options);
}

settle_options *options_own(pool *owner, settle_options *options, settle_error *error) {
    return options && (pool_defer(owner, free_options, options) || pool_ok(owner, error)) ? options
                                                                                          : NULL;
}

bool option_applies(const settle_options *options, const option *entry) {
    for (const option *parent = options->entries; parent < options->entries + options->count;
         parent++)
        if (nested_under(entry->key->name, parent->key->name) && parent->value.type)
            return false;
    const char *when = entry->key->when;
    char word[32];
    for (setting one; next_setting(&when, &one);)
        for (size_t i = 0; nth_word(one.value, i, word); i++)
            if (option_is(options, one.name, word))
                return true;
    return !entry->key->when;
}

bool option_equals(const option *entry, const char *written, pool *scratch) {
    const option_value *own = &entry->value;
    option_value other = {0};
    if ((written && !key_parse(entry->key, written, &other, scratch, NULL)) ||
        own->type != other.type || own->count != other.count)
        return false;
    for (size_t i = 0; i < other.count; i++)
        if (own->list[i] != other.list[i])
            return false;
    return other.text ? same(own->text, other.text) : own->number == other.number;
}

bool option_refuse_misplaced(const option *entry, settle_error *error) {
    const char *when = entry->key->when;
    return fail_input(error, "%s does not apply here: it needs %s%s", entry->key->name,
                      when && strchr(when, ',') ? "one of " : "",
                      when ? when : "its parent to be an object");
}

bool options_check(const settle_options *options, settle_error *error) {
    for (const option *entry = options->entries; entry < options->entries + options->count;
         entry++) {
        const bool applies = option_applies(options, entry);
        if (entry->given && !applies)
            return option_refuse_misplaced(entry, error);
        if (entry->key->required && applies && !entry->value.type)
            return fail_input(error, "%s is missing (%s)", entry->key->name, entry->key->help);
    }
    return true;
}

static const option *declared(const settle_options *options, const char *name) {
    static const option absent = {0};
    const option *entry = options_find(options, name);
    return entry ? entry : &absent;
}

const option_value *option_get(const settle_options *options, const char *name) {
    return &declared(options, name)->value;
}
bool option_given(const settle_options *options, const char *name) {
    return declared(options, name)->given;
}
double option_number(const settle_options *options, const char *name) {
    return option_get(options, name)->number;
}
uint32_t option_count(const settle_options *options, const char *name) {
    return (uint32_t)option_number(options, name);
}
const char *option_text(const settle_options *options, const char *name) {
    return option_get(options, name)->text;
}

bool option_is(const settle_options *options, const char *name, const char *word) {
    const char *value = option_text(options, name);
    return value && same(value, word);
}

bool option_lists(const settle_options *options, const char *name, const char *word) {
    const option *entry = declared(options, name);
    for (size_t i = 0; i < entry->value.count; i++)
        if (entry->value.list[i] == key_choice_index(entry->key, word))
            return true;
    return false;
}
