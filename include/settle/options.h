/* The settings of a problem or a solver, under the names that a config gives them. */
#ifndef SETTLE_OPTIONS_H
#define SETTLE_OPTIONS_H

#include "settle/result.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct settle_options settle_options;

/* The defaults of a kind of problem ("ising", "image", ...) or of solver ("bp", "exact", "clm"). */
SETTLE_API settle_options *settle_options_new(const char *kind, settle_error *error);
/* Sets a key from text, such as ("schedule", "partition") or ("drop.floor", "0.2"). */
SETTLE_API bool settle_options_set(settle_options *options, const char *name, const char *value,
                                   settle_error *error);
/* Gives an array to a key that would name a .npy file or an image. Its data is not copied, and must
 * last until the model is made. */
SETTLE_API bool settle_options_set_array(settle_options *options, const char *name,
                                         const settle_array *array, settle_error *error);
/* Has these bytes read in place of the file, wherever a problem's key or a table of examples gives
 * exactly this path. They are not gzipped. They are not copied, and must last as long as the model.
 */
SETTLE_API bool settle_options_add_file(settle_options *options, const char *path,
                                        const void *bytes, size_t count, settle_error *error);
/* The path that a key holds; NULL if it holds anything else. */
SETTLE_API const char *settle_options_path(const settle_options *options, const char *name);
SETTLE_API void settle_options_free(settle_options *options);

#ifdef __cplusplus
}
#endif
#endif
