/* The words, quoted strings and marks of a network file that is written with braces. */
#ifndef SETTLE_IO_MODELS_TOKENS_H
#define SETTLE_IO_MODELS_TOKENS_H

#include "io/models/network.h"

typedef struct {
    text_span text; /* inside any quotes; empty at the end of the file */
    bool quoted;
} token;

/* It starts with `at` at the start of the file, and can be copied to look ahead. */
typedef struct {
    network_file *net;
    const char *marks;     /* each of these is a token by itself */
    bool percent_comments; /* to the end of the line, beside both kinds of C's */
    const char *at;
    token last;
} token_reader;

/* False at the end. */
bool token_next(token_reader *in);
/* Whether the last is this keyword or mark, in any case. */
bool token_is(const token_reader *in, const char *wanted);
/* Reads the next only if it is. */
bool token_accept(token_reader *in, const char *wanted);
bool token_expect(token_reader *in, const char *wanted);
/* Says that the last is not `what` should be there. Returns false. */
bool token_refuse(const token_reader *in, const char *what);

/* Without the backslashes that escape quotes. */
text_span token_name(const token_reader *in, token one);

#endif
