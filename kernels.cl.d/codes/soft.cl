/* A soft value is an LLR in the decoder's precision. The host defines:
 *
 *   SOFT_BITS   32 for floats; 16 or 8 for integers, which saturate
 *   SOFT_WIDTH  those in a vector. Over 16 it takes clang's own vectors, which fill a register
 *
 * In 8 bits a message is at most half of the range: with more, taking it off a posterior that has
 * saturated leaves too little; with less, it cannot overrule a wrong bit. 16 bits have room to
 * spare, and keep to a third. */
/* Interface 6 */
#include "common.cl"

#if SOFT_BITS == 32
typedef float soft;
typedef floatv softv, storedv;
typedef intv signv;   /* its top bit is a sign */
#define CERTAIN 1e37f /* an infinite LLR; no sum of messages comes near it */
#define soft_plus(a, b) ((a) + (b))
#define soft_minus(a, b) ((a) - (b))
#define soft_size fabs
#define limited(size) (size)
#define sign_of as_intv

INLINE softv with_sign(softv size, signv sign) {
    return as_floatv(as_intv(size) ^ (sign & INT_MIN));
}

#else

#if SOFT_BITS == 16
#define NARROW short
#define BROAD int
#else
#define NARROW char
#define BROAD short
#endif
typedef NARROW soft;
#define CERTAIN ((1 << (SOFT_BITS - 1)) - 1)
#define LARGEST_MESSAGE (CERTAIN / (SOFT_BITS == 8 ? 2 : 3))
#define limited(size) soft_min(size, (softv)LARGEST_MESSAGE)

#if SOFT_WIDTH == 1
typedef int softv, broadv; /* as a GPU's registers are; llvmpipe fails on arithmetic in 8 bits */
typedef NARROW storedv;
#define broaden(x) ((broadv)(x))
#define narrow(x) ((softv)(x))
#elif SOFT_WIDTH <= 16
typedef JOIN(NARROW, SOFT_WIDTH) softv, storedv;
typedef JOIN(BROAD, SOFT_WIDTH) broadv;
#define broaden JOIN(JOIN(convert_, BROAD), SOFT_WIDTH)
#define narrow JOIN(JOIN(convert_, NARROW), SOFT_WIDTH)
#else
typedef NARROW softv __attribute__((ext_vector_type(SOFT_WIDTH)));
typedef softv storedv;
typedef BROAD broadv __attribute__((ext_vector_type(SOFT_WIDTH)));
#define broaden(x) __builtin_convertvector(x, broadv)
#define narrow(x) __builtin_convertvector(x, softv)
#endif
typedef softv signv;
#define sign_of(x) (x)

/* Compilers make one instruction of this with the sum before it, where PoCL's add_sat() is a call.
 * Oclgrind does not know that instruction. */
INLINE softv saturate(broadv x) {
    const broadv low = (broadv)(-CERTAIN - 1), high = (broadv)CERTAIN, raised = x > low ? x : low;
#if SOFT_WIDTH == 1
    return min(raised, high);
#else
    return narrow(raised < high ? raised : high);
#endif
}
INLINE softv soft_plus(softv a, softv b) {
    return saturate(broaden(a) + broaden(b));
}
INLINE softv soft_minus(softv a, softv b) {
    return saturate(broaden(a) - broaden(b));
}
INLINE softv soft_size(softv x) {
    const softv negated = soft_minus((softv)0, x);
    return x > negated ? x : negated;
}
INLINE softv with_sign(softv size, signv sign) {
    return sign < (signv)0 ? -size : size;
}

#endif

#if SOFT_WIDTH == 1
#define SOFT_LANE(vector, i) (vector)
#define IS_NEGATIVE(signs, i) ((signs) < 0)
#else
#define SOFT_LANE(vector, i) LANE_OF(soft, vector, i)
#define IS_NEGATIVE(signs, i) ((SOFT_BITS == 32 ? LANE_OF(int, signs, i) : SOFT_LANE(signs, i)) < 0)
#endif

INLINE bool some_negative(signv signs) {
#if SOFT_WIDTH * SOFT_BITS < 64
    bool some = false;
    for (int lane = 0; lane < SOFT_WIDTH; lane++)
        some |= IS_NEGATIVE(signs, lane);
    return some;
#else
    const union {
        signv whole;
        ulong words[SOFT_WIDTH * SOFT_BITS / 64];
    } bits = {signs};
    ulong all = 0;
#pragma unroll
    for (int i = 0; i < SOFT_WIDTH * SOFT_BITS / 64; i++)
        all |= bits.words[i];
    return all & ULONG_MAX / ((1UL << SOFT_BITS) - 1) << (SOFT_BITS - 1);
#endif
}

/* Adds a message to a posterior, and gives as much of it as went in. Were the part that saturation
 * cut off taken out again later, the posterior would sink, and could change sign. */
INLINE softv add_message(softv *posterior, softv message) {
    const softv before = *posterior;
    *posterior = soft_plus(before, message);
    return SOFT_BITS == 32 ? message : *posterior - before;
}

INLINE softv soft_min(softv a, softv b) {
    return a < b ? a : b;
}
INLINE softv soft_max(softv a, softv b) {
    return a > b ? a : b;
}

/* Negative where a value is 0, which decides no bit. */
INLINE signv undecided(softv x) {
    return x == (softv)0 ? (signv)(-1) : (signv)0;
}
