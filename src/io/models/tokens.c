#include "io/models/tokens.h"

static bool is_space(char c) {
    return c && (unsigned char)c <= ' ';
}

static size_t comment_length(const token_reader *in, const char *at) {
    if ((*at == '%' && in->percent_comments) || (at[0] == '/' && at[1] == '/'))
        return strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return 0;
    const char *end = strstr(at + 2, "*/");
    return end ? (size_t)(end + 2 - at) : strlen(at);
}

/* NULL if the quote is never closed. */
static const char *closing_quote(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return *at ? at : NULL;
}

bool token_next(token_reader *in) {
    const char *at = in->at;
    for (size_t skipped = 0; (skipped = is_space(*at) ? 1 : comment_length(in, at));)
        at += skipped;
    const char *end = *at == '"' ? closing_quote(at) : NULL;
    if (end) {
        in->last = (token){{at + 1, end}, true};
        in->at = end + 1;
        return true;
    }
    end = at + (*at != '\0');
    while (!strchr(in->marks, *at) && !strchr(in->marks, *end) && !is_space(*end) &&
           !comment_length(in, end))
        end++;
    in->last = (token){{at, end}, false};
    in->at = end;
    return end > at;
}

bool token_is(const token_reader *in, const char *wanted) {
    return !in->last.quoted && span_is(in->last.text, wanted);
}

bool token_accept(token_reader *in, const char *wanted) {
    token_reader ahead = *in;
    if (!token_next(&ahead) || !token_is(&ahead, wanted))
        return false;
    *in = ahead;
    return true;
}

bool token_expect(token_reader *in, const char *wanted) {
    return (token_next(in) && token_is(in, wanted)) ||
           token_refuse(in, pool_format(&in->net->scratch, "\"%s\"", wanted));
}

bool token_refuse(const token_reader *in, const char *what) {
    const text_span found = in->last.text;
    if (!what)
        return fail_memory(in->net->error);
    if (!*found.begin)
        return network_fail(in->net, found.begin, "the file ends where %s should be", what);
    return network_fail(in->net, found.begin, "expected %s, found \"%.*s\"", what,
                        SPAN_SHOWN(found));
}

text_span token_name(const token_reader *in, token one) {
    if (!one.quoted || !memchr(one.text.begin, '\\', span_length(one.text)))
        return one.text;
    text plain = {.owner = &in->net->scratch};
    for (const char *at = one.text.begin; at < one.text.end; at++) {
        at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
        text_append(&plain, at, 1);
    }
    return span_of(text_string(&plain));
}
