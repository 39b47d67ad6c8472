/* Long sums in pairs of floats: `high` is the rounded sum, and `low` is what rounding has
 * lost. Each step finds that by Knuth's two-sum, and moves all that it can back into `high`. */
/* Interface 6 */
#include "common.cl"

typedef struct {
    floatv high, low;
} long_sum;

INLINE long_sum sum_plus(long_sum sum, floatv term) {
    const floatv rounded = sum.high + term, taken = rounded - sum.high,
                 lost = sum.low + ((sum.high - (rounded - taken)) + (term - taken)),
                 high = rounded + lost;
    return (long_sum){high, lost - (high - rounded)};
}

INLINE long_sum sum_of_both(long_sum a, long_sum b) {
    return sum_plus((long_sum){a.high, a.low + b.low}, b.high);
}

INLINE floatv sum_difference(long_sum a, long_sum b) {
    return (a.high - b.high) + (a.low - b.low);
}

/* As the reductions of common.cl, through `room`, of GROUP structures. */
#if GROUP == 1
#define DEFINE_LONG_REDUCTION(name, type, of_both)                                                 \
    INLINE type name(type value, local type *room) {                                               \
        return value;                                                                              \
    }
#else
#define DEFINE_LONG_REDUCTION(name, type, of_both)                                                 \
    INLINE type name(type value, local type *room) {                                               \
        const uint self = get_local_id(0);                                                         \
        room[self] = value;                                                                        \
        for (uint reach = GROUP / 2; reach > 0; reach /= 2) {                                      \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (self < reach)                                                                      \
                room[self] = of_both(room[self], room[self + reach]);                              \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        value = room[0];                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return value;                                                                              \
    }
#endif
DEFINE_LONG_REDUCTION(group_long_sum, long_sum, sum_of_both)
