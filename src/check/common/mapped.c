#include "check/common/mapped.h"

#include "check/common/describe.h"

void explain_denied(const char *use, const Allocation *reservation, uint64_t offset, int device,
                    Finding *finding)
{
    const Page *page = &reservation->pages[offset >> PAGE_SHIFT];
    Phrase act = phrase("%s byte %s of %s", use, grouped(offset).text,
                        describe_allocation(reservation, 1).text);

    finding->kind = KIND_OUT_OF_BOUNDS;
    finding->locations[1] = allocation_location(reservation);
    if (page->mapping) {
        bool may_read = page_allows(page, device < 0 ? UINT64_MAX : UINT64_C(1) << device, false);
        finding->message =
            phrase("%s, which is mapped at {mapping} %s", act.text,
                   may_read     ? "only for reading"
                   : device < 0 ? "with no access"
                                : phrase("with no access for device %d", device).text);
        finding->hint = phrase("after cuMemMap, call cuMemSetAccess on that range with "
                               "CU_MEM_ACCESS_FLAGS_PROT_READWRITE, for each device that uses it");
        finding->locations[2] = (Location){"mapping", .stack = page->mapped_at};
    } else if (page->unmapped_at) {
        finding->kind = KIND_USE_AFTER_FREE;
        finding->message = phrase("%s, which was unmapped at {free}", act.text);
        finding->hint = phrase("unmap it after its last use, or map memory there again");
        finding->locations[2] = (Location){"free", .stack = page->unmapped_at};
    } else {
        finding->message = phrase("%s, where nothing is mapped", act.text);
        finding->hint = phrase("stay inside what is mapped, or map more with cuMemCreate, cuMemMap "
                               "and cuMemSetAccess");
    }
}
