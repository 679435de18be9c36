/* Watches a program on a real card, through CUPTI. It changes nothing that the program sees. */
#pragma once

#include "check/host/misuse.h"
#include "device/card.h"

#include <cupti.h>

/* start.c */

#define CUPTI_CALLS(X)                                                                             \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableDomain)                                                                           \
    X(cuptiGetResultString)                                                                        \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)

#define DRIVER_CALLS(X)                                                                            \
    X(cuGetErrorName)                                                                              \
    X(cuCtxGetDevice)                                                                              \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceTotalMem_v2)                                                                         \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuFuncGetAttribute)                                                                          \
    X(cuKernelGetFunction)                                                                         \
    X(cuMemGetAddressRange_v2)

typedef struct {
#define MEMBER(name) __typeof__(name) *name;
    CUPTI_CALLS(MEMBER)
    DRIVER_CALLS(MEMBER)
#undef MEMBER
} Vendor;

extern Vendor vendor;
extern bool checks_errors;

/* Asks the driver about its cards, once. It must not be done while the driver starts. */
void learn_cards(void);
/* Null until they have been learnt. */
const Card *card_at(uint32_t device);

/* calls.c */

void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void *data);

/* An API call that has returned. */
typedef struct {
    const char *name; /* without a version or a stream's suffix */
    const void *parameters;
    int result;
    const char *symbol; /* of a launch's kernel */
    int variant;        /* from the table of calls */
} Call;

/* ledger.c */

typedef enum { HELD_DEVICE, HELD_MANAGED, HELD_PINNED } Held;

/* The variant is a Held. */
void after_allocation(const Call *call);
void after_pitched_allocation(const Call *call);
void after_free(const Call *call);
/* Finds the live allocation that holds the address, or one that lately did. */
bool ledger_find(uint64_t address, Buffer *buffer, Held *held);

/* copies.c */

enum { DIRECTION_IS_A_PARAMETER = -1 };

/* The variant is a cudaMemcpyKind, or that. */
void after_copy(const Call *call);
void after_copy_2d(const Call *call);
void after_fill(const Call *call);
void after_other_copy(const Call *call);

/* launches.c. These take the driver's calls, whoever made them. */

void after_launch(const Call *call);
void after_configured_launch(const Call *call);
/* Any call may be the first to tell of a kernel's fault. */
void note_fault(const Call *call);

/* times.c */

CUptiResult start_timing(void);
