/* What is in the way of new results, and is not settle's to drop, goes to a new directory under
 * EARLIER, with the path that it had. */
#ifndef SETTLE_EXPERIMENT_BACKUP_H
#define SETTLE_EXPERIMENT_BACKUP_H

#include "base/warnings.h"

/* It starts as {memory, out}. */
typedef struct {
    pool *memory;
    const char *out;
    const char *place; /* NULL until it is needed */
} backup;

/* Where `name`, a path from `out`, is to go; its directory is made. NULL on failure. */
const char *backup_path(backup *self, const char *name, settle_error *error);
/* Moves a file that is not as settle left it, and says so. An empty one is left. */
bool backup_changed_file(backup *self, const char *name, warning_list *warnings,
                         settle_error *error);
/* Removes the empty directories between `out` and a file that has gone. */
void prune_empty_directories(const char *out, const char *path, pool *memory);
/* Moves a file of a run, if it is there, and removes the directories that this empties. A record
 * gets another name, so that no search for runs finds it. */
bool backup_file_of_run(backup *self, const char *name, settle_error *error);

#endif
