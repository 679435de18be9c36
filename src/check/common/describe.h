/* The words and places that findings share. */
#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

Location site_location(const char *role, const Site *site);
/* With the calls that led there, which need not have been inlined. */
Location fault_location(const char *role, const Fault *fault);
Location origin_location(const char *role, const Origin *origin);
/* Their roles are "allocation" and "free". */
Location allocation_location(const Allocation *allocation);
Location free_location(const Allocation *allocation);

/* Whether both come from one line of the source, through the same calls. */
bool on_one_line(const Site *a, const Site *b);

/* Whether each lane moves one value of this size, and not a vector or a run of bytes. */
bool is_scalar_access(const Site *site, uint32_t bytes);

/* A finding about one thread of a launch. It has the launch as its last location. */
Finding kernel_finding(FindingKind kind, const LaunchInfo *launch, uint64_t block, uint32_t thread);

/* "a 1000-element buffer allocated at {allocation}", or with `unit` 1, "a 4000-byte buffer...". */
Phrase describe_allocation(const Allocation *allocation, uint32_t unit);
const char *describe_access(AccessKind kind);
/* The same for any space. A shared or local object has only a size and a name. */
Phrase describe_object(PtxSpace space, const Allocation *object, uint32_t unit);
/* The cure for a use after free, if it is a tensor's; or else `otherwise`. */
Phrase keeping_hint(const Allocation *allocation, Phrase otherwise);
Phrase describe_position(Dim3 at);
/* By its kernel's symbol, or if that is null by the call that asked for it. */
Phrase describe_work(const char *kernel, const char *call);

/* For count_unchecked(), whether streams or the members of a family signal. */
#define UNCHECKED_SIGNALS "works that signal through memory, taken to be ordered as wholes"
