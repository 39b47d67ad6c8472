/* The tables of keys and of fields as they stand, for programs that write bindings from them. */
#ifndef SETTLE_CONFIG_TABLES_JSON_H
#define SETTLE_CONFIG_TABLES_JSON_H

#include "base/text.h"

void tables_write_json(text *out);

#endif
