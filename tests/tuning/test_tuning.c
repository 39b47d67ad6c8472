/* Profiles: what is saved is what a later run picks up. */
#include "support/support.h"

#include "tuning/profile.h"

#include <unistd.h>

static uint32_t groups_on_opening(void) {
    settle_device *device = settle_device_open(NULL, NULL);
    assert_non_null(device);
    const uint32_t groups = device_shape(device, FAMILY_CODE).groups;
    settle_device_close(device);
    return groups;
}

static void a_saved_profile_is_picked_up_unless_it_is_damaged(void **state) {
    pool memory = {0};
    char directory[] = "/tmp/settle-XXXXXX";
    assert_non_null(mkdtemp(directory));
    setenv("SETTLE_CACHE_DIR", directory, true);
    unsetenv("SETTLE_TUNING");
    const uint32_t by_default = groups_on_opening();
    const char *path = profile_path(*state, &memory);

    assert_true(device_force_tuning(*state, "code.groups=7", NULL));
    assert_true(profile_save(*state, path, NULL));
    assert_int_equal(groups_on_opening(), 7);

    setenv("SETTLE_TUNING", "groups=9", true);
    assert_int_equal(groups_on_opening(), 9);
    unsetenv("SETTLE_TUNING");

    assert_int_equal(truncate(path, 100), 0);
    assert_int_equal(groups_on_opening(), by_default);
    assert_true(unlink(path) == 0 && rmdir(directory) == 0);
    pool_free(&memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_profile_is_picked_up_unless_it_is_damaged)};
    return run_tests_on_device(tests);
}
