/* What a subject must pass. Renumbering a model, clamping in place of evidence, and joining two
 * models side by side are the three properties: none of them may change an answer. */
#ifndef SETTLE_TESTS_CONFORMANCE_CHECKS_H
#define SETTLE_TESTS_CONFORMANCE_CHECKS_H

#include "conformance/subjects.h"

/* enumerated.c */
void check_on_graphs(const subject *one);
void check_on_grids(const subject *one);
void check_new_evidence(const subject *one);

/* statuses.c */
void check_impossible_evidence(const subject *one);
void check_limits(const subject *one);

/* properties.c, for graphs and grids */
void check_renumbering(const subject *one);
void check_clamping(const subject *one);
void check_union(const subject *one);

/* learning.c */
void check_fit(const subject *one);
void check_properties_of_fits(const subject *one);

/* grouping.c */
void check_on_interactions(const subject *one);
void check_properties_of_groups(const subject *one);

/* decoding.c */
void check_on_hamming_code(const subject *one);
void check_properties_of_frames(const subject *one);
void check_properties_of_shots(const subject *one);

#endif
