/* The commands that group: the pixels of an image, or the nodes of a graph. */
#include "cli/commands.h"
#include "cli/session.h"

#include <math.h>

static void tell_groups(const session *self, const settle_result *result) {
    const char *measure =
        isnan(settle_result_number(result, "modularity")) ? "objective" : "modularity";
    if (!self->line.quiet)
        fprintf(stderr, "settle: %.0f groups, %s %.8g\n", settle_result_number(result, "groups"),
                measure, settle_result_number(result, measure));
}

static bool save_if_asked(session *self, const settle_result *result, const char *flag,
                          const char *name) {
    const char *path = argument(self->given, flag);
    return !path || settle_array_save(settle_result_array(result, name), path, &self->error);
}

static void answer_segments(session *self, const settle_result *result) {
    const char *picture = argument(self->given, "--regions") ? "boundaries.png" : "labels.png";
    if (save_if_asked(self, result, "-o", picture) &&
        save_if_asked(self, result, "--labels", "labels"))
        tell_groups(self, result);
}

static void answer_groups(session *self, const settle_result *result) {
    print_text(result, "labels.csv");
    tell_groups(self, result);
}

/* Says so if `flag` is given without `needed`. */
static bool lacks(const arguments *given, const char *flag, const char *needed) {
    const bool alone = argument(given, flag) && !argument(given, needed);
    if (alone)
        fprintf(stderr, "settle %s: %s goes with %s\n", given->command->name, flag, needed);
    return alone;
}

int command_segment(const arguments *given) {
    const char *picture = argument(given, "-o"), *labels = argument(given, "--labels");
    if (!picture && !labels && !argument(given, "--out")) {
        fputs("settle segment: say where the result goes, with -o OUT.png or --out DIR\n", stderr);
        return EXIT_USAGE;
    }
    if (lacks(given, "--coarseness", "--regions") || lacks(given, "--scribbles", "--regions") ||
        lacks(given, "--interaction", "--regions"))
        return EXIT_USAGE;
    if (!can_write(picture) || !can_write(labels))
        return EXIT_SYSTEM;
    settle_error error = {0};
    return run_on_file((session){given, .answer = answer_segments},
                       experiment_of(argument(given, "--regions") ? "photo" : "image", &error),
                       &error);
}

int command_group(const arguments *given) {
    if (lacks(given, "--resolution", "--modularity") ||
        lacks(given, "--coarseness", "--interaction"))
        return EXIT_USAGE;
    if (argument(given, "--interaction") &&
        (argument(given, "--fixed") || argument(given, "--modularity"))) {
        fputs("settle group: --interaction goes with neither --fixed nor --modularity\n", stderr);
        return EXIT_USAGE;
    }
    settle_error error = {0};
    settle_experiment *experiment =
        experiment_of(argument(given, "--interaction") ? "features" : "matrix", &error);
    if (argument(given, "--modularity"))
        experiment = with_key(experiment, "problem.objective", "modularity", &error);
    return run_on_file((session){given, .answer = answer_groups}, experiment, &error);
}
