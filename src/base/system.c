#include "base/system.h"

#include "base/files.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *environment(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

long process_id(void) {
    return getpid();
}

/* A library's name may be relative to a directory that the process has left; its origin is not. */
const char *own_directory(pool *scratch) {
    static const char marker = 0;
    char origin[PATH_MAX], path[PATH_MAX];
    Dl_info object;
    const char *file = "/proc/self/exe";
    if (dladdr(&marker, &object) && object.dli_fname && strstr(object.dli_fname, ".so")) {
        void *self = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        const char *slash = strrchr(object.dli_fname, '/');
        file = self && slash && dlinfo(self, RTLD_DI_ORIGIN, origin) == 0
                   ? pool_format(scratch, "%s%s", origin, slash)
                   : object.dli_fname;
        if (self)
            dlclose(self);
    }
    return file && realpath(file, path) ? path_directory(scratch, path) : ".";
}

void mutex_lock(mutex *lock) {
    pthread_mutex_lock(&lock->handle);
}

void mutex_unlock(mutex *lock) {
    pthread_mutex_unlock(&lock->handle);
}
