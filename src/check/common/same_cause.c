#include "check/common/same_cause.h"

#include "check/common/describe.h"
#include "check/common/shadow.h"

#include <stdlib.h>

enum { OWN_SITES = 2 };

bool same_cause_open(SameCause *same, size_t pairs)
{
    *same = (SameCause){(const Site **)calloc(2 * pairs + OWN_SITES, sizeof(Site *)),
                        calloc(2 * pairs + OWN_SITES, sizeof(Location))};
    if (same->sites && same->related)
        return true;
    same_cause_close(same);
    checkers_lack_memory();
    return false;
}

void same_cause_close(SameCause *same)
{
    free((void *)same->sites);
    free(same->related);
}

void same_cause_start(SameCause *same, const Site *site, const Site *other)
{
    same->sites[0] = site;
    same->sites[1] = other;
    same->count = OWN_SITES;
}

void same_cause_add(SameCause *same, const Site *site)
{
    for (size_t i = 0; i < same->count; i++)
        if (on_one_line(same->sites[i], site))
            return;
    same->sites[same->count] = site;
    same->related[same->count++] = site_location(ROLE_SAME_CAUSE, site);
}

void same_cause_attach(const SameCause *same, Finding *finding)
{
    finding->related = same->related + OWN_SITES;
    finding->related_count = same->count - OWN_SITES;
}
