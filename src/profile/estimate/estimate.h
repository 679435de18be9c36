/* A launch's time on the card, from a cold L2 cache. */
#pragma once

#include "profile/causes.h"
#include "profile/estimate/recording.h"

#include <jansson.h>

/* What a launch did that the model has no cost for. */
typedef enum {
    OMITS_PRINTING,
    OMITS_SERVICES,
    OMITS_SLEEPING,
    OMITS_MIGRATION,
    OMITS_DEBUG_CODE,
    OMISSION_COUNT
} Omission;

/* Every member is a sum, in seconds. */
typedef struct {
    double seconds;
    double parts[CAUSE_COUNT]; /* they add up to it */
    double busy[UNIT_COUNT];   /* each unit's work, spread evenly over the card */
    double savings[FIX_COUNT];
    double omissions[OMISSION_COUNT]; /* launches, for once */
} Estimate;

/* Gives each site its part of the time, too. False if memory runs out. */
bool estimate_launch(const Recording *recording, Estimate *estimate, double *site_seconds);
/* Works out what each site adds to its warp's time, and to its clock; see reuse.h. */
void plan_warp_times(Arena *arena, Plan *plan);

json_t *estimate_value(const Estimate *estimate, const Card *card);
