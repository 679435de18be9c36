/* An estimate as it stands in the report. */
#include "device/timing.h"
#include "profile/estimate/estimate.h"

static const char *const omission_names[OMISSION_COUNT] = {
    "printf", "malloc, free or launches in the kernel", "nanosleep",
    "the migration of managed memory", "the slowness of code built with -G"};

static json_t *causes_value(const double *seconds, int count)
{
    json_t *value = json_object();

    for (int cause = 0; cause < count; cause++)
        if (seconds[cause] > 0)
            json_object_set_new_nocheck(value, cause_names[cause].key, json_real(seconds[cause]));
    return value;
}

json_t *estimate_value(const Estimate *estimate, const Card *card)
{
    json_t *savings = json_object(), *omissions = json_object();
    Cause limit = 0;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        limit = estimate->parts[cause] > estimate->parts[limit] ? cause : limit;
    for (Fix fix = 0; fix < FIX_COUNT; fix++)
        if (estimate->savings[fix] > 0)
            json_object_set_new_nocheck(savings, fix_kinds[fix], json_real(estimate->savings[fix]));
    for (Omission omission = 0; omission < OMISSION_COUNT; omission++)
        if (estimate->omissions[omission] > 0)
            json_object_set_new_nocheck(omissions, omission_names[omission],
                                        json_integer((json_int_t)estimate->omissions[omission]));
    return json_pack("{sf sb ss so so so so}", "seconds", estimate->seconds, "validated",
                     timing_of(card).is_measured, "limited_by", cause_names[limit].key, "parts",
                     causes_value(estimate->parts, CAUSE_COUNT), "busy",
                     causes_value(estimate->busy, UNIT_COUNT), "savings", savings, "leaves_out",
                     omissions);
}
