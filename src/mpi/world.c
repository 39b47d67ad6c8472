#include "mpi/world.h"

#include "base/numbers.h"
#include "mpi/partition.h"

#include <math.h>
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum {
    PIECE = 1 << 26, /* bytes in one call: MPI counts with an int, and may copy what it reduces */
    TICKET = 0,      /* the counters on rank 0 */
    FAILURES,
    COUNTERS
};

/* A wait sleeps only after this long, since waking can take as long as an iteration. */
static const double EAGER_SECONDS = 0.05;
static const double GRACE_SECONDS = 2; /* for the other ranks to meet the same error */

struct world {
    ranks base;
    MPI_Comm work, ending; /* apart, since a rank that fails leaves in the middle of the work */
    MPI_Win counters;
    MPI_Request requests[]; /* two for each rank */
};

/* MPI's own waits spin, and would take a core from a CPU device that is still at work. */
static bool wait_until(MPI_Request *requests, int count, double most_seconds) {
    const double began = clock_now();
    for (;;) {
        int done = 0;
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
        const double waited = clock_now() - began;
        if (done || waited > most_seconds)
            return done;
        if (waited < EAGER_SECONDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){0, waited < 1 ? 20000 : 1000000}, NULL);
    }
}

static void wait_for(world *self, int count) {
    wait_until(self->requests, count, INFINITY);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not take MPI_Testall for a wait

static int piece_of(size_t bytes, size_t done) {
    return (int)size_min(bytes - done, PIECE);
}

static void combine(ranks *all, double *values, size_t sums, size_t maxima) {
    world *self = (world *)all;
    const size_t total = sums + maxima;
    for (size_t done = 0; done < total;) {
        int started = 0;
        for (; started < 2 && done < total; started++) {
            const bool adds = done < sums;
            const size_t count = size_min((adds ? sums : total) - done, PIECE / sizeof *values);
            MPI_Iallreduce(MPI_IN_PLACE, values + done, (int)count, MPI_DOUBLE,
                           adds ? MPI_SUM : MPI_MAX, self->work, &self->requests[started]);
            done += count;
        }
        wait_for(self, started);
    }
}

static void sum_before(ranks *all, double *values, size_t count) {
    world *self = (world *)all;
    MPI_Iexscan(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, self->work, self->requests);
    wait_for(self, 1);
}

static void overlay(ranks *all, void *data, size_t bytes) {
    world *self = (world *)all;
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Iallreduce(MPI_IN_PLACE, (char *)data + done, piece_of(bytes, done), MPI_BYTE, MPI_BOR,
                       self->work, self->requests);
        wait_for(self, 1);
    }
}

static void broadcast(ranks *all, void *data, size_t bytes) {
    world *self = (world *)all;
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Ibcast((char *)data + done, piece_of(bytes, done), MPI_BYTE, 0, self->work,
                   self->requests);
        wait_for(self, 1);
    }
}

static void exchange(ranks *all, const rank_message *rank_messages, size_t count) {
    world *self = (world *)all;
    for (size_t done = 0;; done += PIECE) {
        int started = 0;
        for (size_t i = 0; i < count; i++) {
            const rank_message *one = &rank_messages[i];
            if (one->in_bytes > done)
                MPI_Irecv((char *)one->in + done, piece_of(one->in_bytes, done), MPI_BYTE,
                          (int)one->peer, 0, self->work, &self->requests[started++]);
            if (one->out_bytes > done)
                MPI_Isend((const char *)one->out + done, piece_of(one->out_bytes, done), MPI_BYTE,
                          (int)one->peer, 0, self->work, &self->requests[started++]);
        }
        if (started == 0)
            return;
        wait_for(self, started);
    }
}

static uint64_t count_up(world *self, int counter, uint64_t by) {
    uint64_t before = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, self->counters);
    MPI_Fetch_and_op(&by, &before, MPI_UINT64_T, 0, counter, MPI_SUM, self->counters);
    MPI_Win_unlock(0, self->counters);
    return before;
}

static size_t take_tickets(ranks *all, size_t count) {
    return count_up((world *)all, TICKET, count);
}

bool world_claim_failure(world *self) {
    return count_up(self, FAILURES, 1) == 0;
}

static const transport by_mpi = {combine,  sum_before,   overlay,  broadcast,
                                 exchange, take_tickets, partition};

static uint32_t place_on_node(void) {
    MPI_Comm node;
    int place = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
    return (uint32_t)place;
}

static void open_counters(world *self) {
    uint64_t *counters = NULL;
    MPI_Win_allocate(COUNTERS * sizeof *counters, sizeof *counters, MPI_INFO_NULL, self->work,
                     (void *)&counters, &self->counters);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (int)self->base.own, 0, self->counters);
    counters[TICKET] = counters[FAILURES] = 0;
    MPI_Win_unlock((int)self->base.own, self->counters);
    MPI_Barrier(self->work);
}

bool world_allows_threads(void) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_FUNNELED;
}

world *world_join(int *count, char ***words) {
    int own = 0, size = 0;
    MPI_Init_thread(count, words, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    world *self = calloc(1, sizeof *self + 2 * (size_t)size * sizeof(MPI_Request));
    if (!self)
        return NULL;
    self->base = (ranks){(uint32_t)own, (uint32_t)size, place_on_node(), .by = &by_mpi};
    MPI_Comm_dup(MPI_COMM_WORLD, &self->work);
    MPI_Comm_dup(MPI_COMM_WORLD, &self->ending);
    open_counters(self);
    return self;
}

ranks *world_ranks(world *self) {
    return &self->base;
}

void world_poll(world *self) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, self->work, &(int){0}, MPI_STATUS_IGNORE);
}

static int leave_within(world *self, int code, double seconds) {
    int largest = code;
    MPI_Iallreduce(&code, &largest, 1, MPI_INT, MPI_MAX, self->ending, self->requests);
    if (!wait_until(self->requests, 1, seconds))
        MPI_Abort(MPI_COMM_WORLD, code);
    MPI_Win_free(&self->counters);
    MPI_Finalize();
    free(self);
    return largest;
}

int world_leave(world *self, int code) {
    return leave_within(self, code, INFINITY);
}

int world_abandon(world *self, int code) {
    return leave_within(self, code, GRACE_SECONDS);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
