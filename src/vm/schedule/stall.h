/* Whether anything in the process could still release the blocks that spin.
 *
 * A worker joins the stall while all its blocks repeat themselves. Nothing can release them once
 * every other thread sleeps with no time limit, and all the members have gone on repeating between
 * two sights of that same sleep. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The zero value has not joined. */
typedef struct StallMember {
    pid_t thread;
    bool has_blocks;
    uint64_t round;  /* of the stall; each join, departure and look at the threads starts one */
    unsigned turns;  /* that it has repeated in that round */
    bool has_proved; /* that it repeats in that round */
    uint64_t joined_ns;
    struct StallMember *next;
} StallMember;

/* For each turn in which the member has repeated itself. True if it will for ever. A thread
 * that only waits for other members has no period. */
bool stall_is_final(StallMember *member, unsigned period);
void stall_leave(StallMember *member);
/* Counts the threads that are running blocks. */
void stall_count_workers(int change);

bool launches_outlive_host(void);
