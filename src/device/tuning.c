/* The shape and the rate of each family of kernels on a device. Defaults fall back from the device
 * to its vendor to its type; a saved profile, then SETTLE_TUNING, and then a config's key go on
 * top.
 */
#include "device/device.h"
#include "device/opencl.h"

#include "base/numbers.h"

#include <math.h>
#include <stdio.h>

enum { MOST_RATE = 1 << 12 };

#define WIDTH KEY_INTEGER, "1", "floats in a vector", .min = 1, .max = 16
#define GROUP KEY_INTEGER, "1", "work-items in a work-group", .min = 1, .max = 1024
#define GROUPS KEY_INTEGER, "1", "the most work-groups in a launch", .min = 1, .max = 1 << 20
#define RATE                                                                                       \
    KEY_NUMBER, "1", "its speed, where 1 is that of two CPU cores", .min = 0.01, .max = MOST_RATE

static const key tuning_keys[] = {
    {"grid.width", WIDTH},
    {"grid.group", GROUP},
    {"grid.groups", GROUPS},
    {"grid.rate", RATE},
    {"states.width", WIDTH},
    {"states.group", GROUP},
    {"states.groups", GROUPS},
    {"states.rate", RATE},
    {"graph.width", WIDTH},
    {"graph.group", GROUP},
    {"graph.groups", GROUPS},
    {"graph.rate", RATE},
    {"code.width", WIDTH},
    {"code.group", GROUP},
    {"code.groups", GROUPS},
    {"code.rate", RATE},
    {"clm.width", WIDTH},
    {"clm.group", GROUP},
    {"clm.groups", GROUPS},
    {"clm.rate", RATE},
    {"exact.width", WIDTH},
    {"exact.group", GROUP},
    {"exact.groups", GROUPS},
    {"exact.rate", RATE},
    {"sampling.width", WIDTH},
    {"sampling.group", GROUP},
    {"sampling.groups", GROUPS},
    {"sampling.rate", RATE},
    {"clblast_columns", KEY_INTEGER, "0", "the columns from which CLBlast is faster; 0 for never",
     .max = 1 << 20},
    {"half_features", KEY_INTEGER, "0",
     "the features from which a group of one reads half of a dense f; 0 for never", .max = 1 << 20},
    {"held_variables", KEY_INTEGER, "4096",
     "the most variables of a Markov chain that a large group keeps in local memory",
     .max = 1 << 20},
    {"trip_sites", KEY_INTEGER, "65536",
     "the sites from which a binary image does several iterations in a trip to memory; 0 for never",
     .max = 1 << 30},
    {0},
};

/* Every row that matches applies, so the later and narrower ones win. */
static const struct {
    const char *type, *name, *settings;
} defaults[] = {
    {"", "", "width=1,group=128,groups=2048,clblast_columns=64"},
    {"gpu", "nvidia", "group=256,states.groups=8192,graph.group=128,code.group=128"},
    {"cpu", "", "width=16,group=1,groups=32,clblast_columns=0"},
    /* llvmpipe runs work-items as a GPU does, and cuts a loop short after 65,535 turns. */
    {"cpu", "llvmpipe", "width=1,group=32,groups=4096"},
};

const char *family_name(family kernels) {
    static const char *const names[FAMILY_COUNT] = {"grid", "states", "graph",   "code",
                                                    "clm",  "exact",  "sampling"};
    return names[kernels];
}

static bool set_one(settle_options *tuning, const char *name, const char *value,
                    settle_error *error) {
    if (!same(name, "width") && !same(name, "group") && !same(name, "groups") &&
        !same(name, "rate"))
        return settle_options_set(tuning, name, value, error);
    for (family each = 0; each < FAMILY_COUNT; each++) {
        char full[64];
        snprintf(full, sizeof full, "%s.%s", family_name(each), name);
        if (!settle_options_set(tuning, full, value, error))
            return false;
    }
    return true;
}

static bool set_all(settle_options *tuning, const char *settings, settle_error *error) {
    for (setting one; next_setting(&settings, &one);)
        if (!set_one(tuning, one.name, one.value, error))
            return false;
    return !*settings ||
           fail_input(error, "\"%.80s\" is not of the form key=value,key=value", settings);
}

/* Kernels reach a small part of a GPU's peak, and a rate that is too high makes every solve slow.
 * So this takes a sixteenth of its peak over that of two cores, and trusts that only so far. */
static double cautious_rate(const device_entry *entry) {
    const double two_cores = 2 * 16 * 3000.0, most = 16;
    return whole_rate(fmin((double)entry->lanes * entry->megahertz / two_cores / 16, most));
}

double whole_rate(double rate) {
    return exp2(floor(log2(fmin(fmax(rate, 1), MOST_RATE))));
}

static bool set_defaults(settle_options *tuning, const device_entry *entry, settle_error *error) {
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        const char *name = defaults[i].name;
        if (starts_with(entry->info.type, defaults[i].type) &&
            (same(entry->maker, name) || contains_any_case(entry->info.name, name)) &&
            !set_all(tuning, defaults[i].settings, error))
            return false;
    }
    if (!same(entry->info.type, "cpu"))
        return set_one(tuning, "rate", number_text(cautious_rate(entry)).text, error);
    const uint32_t two_a_core = 2 * entry->info.compute_units;
    return (two_a_core <= option_count(tuning, "grid.groups") ||
            set_one(tuning, "groups", number_text(two_a_core).text, error)) &&
           set_one(tuning, "half_features", number_text(HALF_FEATURES).text, error);
}

settle_options *tuning_defaults(const device_entry *entry, settle_error *error) {
    settle_options *tuning = options_new("tuning", (const key *const[]){tuning_keys, NULL}, error);
    if (tuning && set_defaults(tuning, entry, error))
        return tuning;
    settle_options_free(tuning);
    return NULL;
}

void device_adopt_tuning(settle_device *device, settle_options *tuning) {
    settle_options_free(device->tuning);
    device->tuning = tuning;
    char *next = device->tuning_text;
    const char *end = next + sizeof device->tuning_text;
    for (size_t i = 0; i < tuning->count && next < end; i++)
        next += snprintf(next, (size_t)(end - next), "%s%s=%.7g", i ? "," : "",
                         tuning->entries[i].key->name, tuning->entries[i].value.number);
}

static bool retune(settle_device *device, const settle_options *from, const char *settings,
                   settle_error *error) {
    settle_options *changed = options_copy(from, error);
    const bool ok = changed && set_all(changed, settings, error);
    if (ok)
        device_adopt_tuning(device, changed);
    else
        settle_options_free(changed);
    return ok;
}

bool device_force_tuning(settle_device *device, const char *settings, settle_error *error) {
    return retune(device, device->tuning, settings, error);
}

bool device_override_tuning(settle_device *device, const char *settings, settle_error *error) {
    device->has_override = settings[0];
    if (!device->usual_tuning)
        device->usual_tuning = options_copy(device->tuning, error);
    return device->usual_tuning && retune(device, device->usual_tuning, settings, error) &&
           (!device->spare || device_override_tuning(device->spare, settings, error));
}

bool tuning_check(const char *settings, settle_error *error) {
    settle_options *tuning = options_new("tuning", (const key *const[]){tuning_keys, NULL}, error);
    const bool ok = tuning && set_all(tuning, settings, error);
    settle_options_free(tuning);
    return ok;
}

const settle_options *device_tuning(const settle_device *device) {
    return device->tuning;
}

static double tuned(const settle_device *device, family kernels, const char *name) {
    char full[64];
    snprintf(full, sizeof full, "%s.%s", family_name(kernels), name);
    return option_number(device->tuning, full);
}

static uint32_t power_of_two_within(size_t limit) {
    uint32_t power = 1;
    while (2 * (size_t)power <= limit)
        power *= 2;
    return power;
}

shape device_shape(const settle_device *device, family kernels) {
    const uint32_t group = power_of_two_within(
        size_min((size_t)tuned(device, kernels, "group"), device_largest_group(device)));
    const uint32_t width = power_of_two_within((size_t)tuned(device, kernels, "width"));
    return (shape){group > 1 || width < 4 ? 1 : width, group,
                   (uint32_t)tuned(device, kernels, "groups")};
}

shape device_narrow_shape(const settle_device *device, family kernels) {
    shape form = device_shape(device, kernels);
    form.width = power_of_two_within(size_min(form.width, size_max(device->entry.native_width, 4)));
    return form;
}

bool device_prefers_vectors(const settle_device *device) {
    settle_options *usual = tuning_defaults(&device->entry, NULL);
    const bool does = usual && option_count(usual, "grid.group") == 1;
    settle_options_free(usual);
    return does;
}

double device_rate(const settle_device *device, family kernels) {
    return tuned(device, kernels, "rate");
}

const char *device_tuning_text(const settle_device *device) {
    return device->tuning_text;
}
