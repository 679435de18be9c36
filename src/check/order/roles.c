#include "check/order/roles.h"

#include "check/common/notes.h"
#include "check/common/offloading.h"
#include "check/order/replicas.h"
#include "check/order/uses.h"

#include <stdlib.h>

/* A function, and what its registers are used for. */
typedef struct {
    const PtxFunction *function;
    uint32_t *uses;
    bool is_offloaded;
} Flow;

static bool touches_memory(const PtxInsn *in)
{
    return insn_effects(in) & EFFECT_UPDATES || in->op == OP_wgmma ||
           (in->src_count && in->src[0].is_address);
}

static bool is_load(const PtxInsn *in)
{
    return insn_category(in) == CATEGORY_LOAD && !in->implicit;
}

/* The compiler may peel a wait's first load off its loop. */
static bool is_waited_on(const Flow *flow, const PtxInsn *load)
{
    FOR_EACH (in, flow->function->code)
        if (is_load(in) && insn_is_strong(in) && have_same_address(in, load) &&
            result_uses(in, flow->uses) & USE_LOOP)
            return true;
    return false;
}

static bool was_loaded(const Flow *flow, const PtxInsn *store)
{
    for (const PtxInsn *in = store; in-- > flow->function->code.items;)
        if (is_load(in) && have_same_address(in, store))
            return true;
    return false;
}

static Role ordering_role(const PtxInsn *in)
{
    PtxOrder order = in->qualifiers.order;
    bool is_narrow = in->qualifiers.scope == SCOPE_CTA || in->qualifiers.scope == SCOPE_CLUSTER;
    Strength strength = order == ORDER_WEAK       ? STRENGTH_WEAK
                        : order == ORDER_VOLATILE ? STRENGTH_VOLATILE
                        : is_narrow               ? STRENGTH_BLOCK
                                                  : STRENGTH_DEVICE;

    return (Role){.in_global = strength,
                  .in_shared = strength,
                  .scope = is_narrow ? REACH_BLOCK : REACH_GRID,
                  .spans_cluster = in->qualifiers.scope == SCOPE_CLUSTER,
                  .releases = order_releases(order),
                  .acquires = order_acquires(order)};
}

static bool is_beside_fence(const Flow *flow, const PtxInsn *in, int step)
{
    const PtxCode *code = &flow->function->code;

    for (in += step; in >= code->items && in < code->items + code->count; in += step)
        if (insn_category(in) != CATEGORY_COMPUTE || in->op == OP_label)
            return insn_category(in) == CATEGORY_MEMBAR;
    return false;
}

/* GCC writes a releasing store as a fence and a plain store, and an acquiring load likewise. */
static bool is_gccs_atomic(const Flow *flow, const PtxInsn *in, int step_to_fence)
{
    return flow->is_offloaded && !in->implicit && !insn_is_strong(in) &&
           is_beside_fence(flow, in, step_to_fence);
}

static Role reading_role(const Flow *flow, const PtxInsn *in)
{
    unsigned uses = result_uses(in, flow->uses);
    Role role = ordering_role(in);

    role.observes = insn_is_strong(in) && (uses || role.acquires);
    role.awaits = uses && role.in_global > STRENGTH_VOLATILE;
    role.is_cached = in->qualifiers.proxy == PROXY_READ_ONLY;
    if (!insn_is_strong(in)) {
        role.feeds_swap = uses & USE_COMPARAND;
        role.only_guards = uses && !(uses & USE_DATA);
    } else if (role.in_global == STRENGTH_VOLATILE && uses & USE_BRANCH) {
        /* In shared memory, a test that is no wait is a warp counting on running in step. */
        role.awaits = is_waited_on(flow, in);
        role.in_global = STRENGTH_DEVICE;
        role.in_shared = role.awaits ? STRENGTH_DEVICE : STRENGTH_VOLATILE;
    }
    return role;
}

static Role storing_role(const Flow *flow, const PtxInsn *in)
{
    Role role = ordering_role(in);

    role.writes_back = !in->implicit && was_loaded(flow, in);
    return role;
}

static Role mbarrier_role(const PtxInsn *in)
{
    return (Role){.in_global = STRENGTH_DEVICE,
                  .in_shared = STRENGTH_DEVICE,
                  .on_mbarrier = true,
                  .scope = REACH_BLOCK,
                  .spans_cluster = in->qualifiers.scope >= SCOPE_CLUSTER,
                  .releases = order_releases(in->qualifiers.order),
                  .acquires = order_acquires(in->qualifiers.order)};
}

static Role role_of(const Flow *flow, const PtxInsn *in)
{
    switch (insn_category(in)) {
    case CATEGORY_FENCE:
    case CATEGORY_MEMBAR:
        return insn_has(in, MOD_MBARRIER_INIT) ? (Role){0} : ordering_role(in);
    case CATEGORY_CLUSTER_ARRIVE:
    case CATEGORY_CLUSTER_WAIT:
        return mbarrier_role(in);
    case CATEGORY_LOAD:
        if (is_gccs_atomic(flow, in, 1))
            return (Role){0,          STRENGTH_DEVICE,  STRENGTH_DEVICE,
                          REACH_GRID, .observes = true, .awaits = true};
        return reading_role(flow, in);
    case CATEGORY_ATOMIC:
        return reading_role(flow, in);
    case CATEGORY_STORE:
        if (is_gccs_atomic(flow, in, -1))
            return (Role){0, STRENGTH_DEVICE, STRENGTH_DEVICE, REACH_GRID};
        return storing_role(flow, in);
    case CATEGORY_TEXTURE_FETCH:
    case CATEGORY_TEXTURE_GATHER:
        return (Role){.is_cached = true};
    case CATEGORY_ASYNC_COPY:
    case CATEGORY_BULK_COPY:
    case CATEGORY_TENSOR_COPY:
    case CATEGORY_ASYNC_STORE:
    case CATEGORY_ASYNC_UPDATE:
        return (Role){.is_async = true};
    /* An mbarrier's start is a weak store. cuda::pipeline orders its end by a vote, so that is not.
     */
    case CATEGORY_MBARRIER_SETUP:
        return in->op == OP_mbarrier_init ? (Role){0} : mbarrier_role(in);
    case CATEGORY_MBARRIER_COUNT:
    case CATEGORY_MBARRIER_ARRIVE:
    case CATEGORY_MBARRIER_WAIT:
        return mbarrier_role(in);
    case CATEGORY_WARP_BARRIER:
    case CATEGORY_MATRIX_LOAD:
    case CATEGORY_MATRIX_STORE:
    case CATEGORY_MAP_COPY:
    case CATEGORY_WARPGROUP_MULTIPLY:
    case CATEGORY_WARPGROUP_ORDER:
        return (Role){.joins_warp = true};
    /* Their accesses are weak, or their own events say how they order. */
    case CATEGORY_COMPUTE:
    case CATEGORY_MATRIX_MULTIPLY:
    case CATEGORY_MATRIX_TRANSPOSE:
    case CATEGORY_SHUFFLE:
    case CATEGORY_VOTE:
    case CATEGORY_LANE_QUERY:
    case CATEGORY_JUMP:
    case CATEGORY_CALL:
    case CATEGORY_END:
    case CATEGORY_SLEEP:
    case CATEGORY_CACHE_HINT:
    case CATEGORY_TEXTURE_QUERY:
    case CATEGORY_SURFACE_QUERY:
    case CATEGORY_SURFACE_LOAD:
    case CATEGORY_SURFACE_STORE:
    case CATEGORY_PRINT:
    case CATEGORY_SERVICE:
    case CATEGORY_PROXY_FENCE:
    case CATEGORY_GRID_DEPENDENCY:
    case CATEGORY_COPY_GROUP:
    case CATEGORY_BULK_GROUP:
    case CATEGORY_MAP_EDIT:
    case CATEGORY_BARRIER:
    case CATEGORY_UNKNOWN:
        break;
    }
    return (Role){0};
}

/* A kernel is judged alike in every launch, so one that could order a cluster is taken to. */
static Reach reach_of(const Kernel *kernel, const PtxInsn *in, Role role)
{
    if (insn_category(in) == CATEGORY_CLUSTER_ARRIVE || (role.releases && role.spans_cluster) ||
        (insn_category(in) == CATEGORY_MBARRIER_ARRIVE && in->qualifiers.spans_cluster) ||
        (in->op == OP_mapa && kernel->communicates))
        return REACH_GRID;
    if (role.releases)
        return role.scope;
    if (role.on_mbarrier || (insn_category(in) == CATEGORY_BARRIER && barrier_is_counted(in)))
        return REACH_BLOCK;
    return role.joins_warp ? REACH_WARP : REACH_THREAD;
}

static void add_role(const Kernel *kernel, Roles *roles, const Site *site, Role role)
{
    const PtxInsn *in = site->origin;

    roles->reach = MAX(roles->reach, reach_of(kernel, in, role));
    roles->leaves_cluster |= role.releases && role.scope == REACH_GRID;
    roles->has_async |= (insn_is_async(in) && in->op != OP_cp_async) || in->op == OP_wgmma;
    roles->releases |= role.releases && !role.on_mbarrier;
    roles->releases_to_host |= role.releases && in->qualifiers.scope == SCOPE_SYSTEM;
    roles->has_block_scope |= role.in_global == STRENGTH_BLOCK;
    roles->has_phases |= role.on_mbarrier;
    roles->has_atomics |= insn_category(in) == CATEGORY_ATOMIC;
    roles->signals |= role.awaits && insn_space(in) != SPACE_SHARED;
    if (touches_memory(in))
        roles->memory_sites[role.number = roles->memory_count++] = site;
    roles->of[site->index] = role;
}

static bool find_roles(const Kernel *kernel, Roles *roles)
{
    Flow flow = {0};

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (flow.function != site->function) {
            free(flow.uses);
            flow = (Flow){site->function, find_uses(site->function), is_offloaded_kernel(kernel)};
        }
        if (!flow.uses)
            return false;
        add_role(kernel, roles, site, role_of(&flow, site->origin));
    }
    free(flow.uses);
    for (Role *role = roles->of; role < roles->of + kernel->site_count; role++)
        if (roles->has_atomics && (role->feeds_swap || role->only_guards))
            role->in_global = role->in_shared = STRENGTH_PEEK;
    return true;
}

static bool find_idle_warps(const Kernel *kernel, Roles *roles)
{
    uint32_t *live_warps = find_live_warps(kernel->function);

    for (const Site *site = kernel->sites; live_warps && site < kernel->sites + kernel->site_count;
         site++)
        if (site->function == kernel->function && is_load(site->origin) &&
            !insn_is_strong(site->origin))
            roles->idle_warps[site->index] = ~result_uses(site->origin, live_warps);
    /* See is_own_replica(). */
    roles->reach = MAX(roles->reach, REACH_WARP);
    bool found = live_warps;
    free(live_warps);
    return found;
}

const Roles *kernel_roles(const Kernel *kernel)
{
    Roles *roles = kernel->notes[NOTES_ROLES];
    size_t head = ROUND_UP(sizeof(Roles) + kernel->site_count * sizeof(Role), sizeof(Site *));

    if (roles ||
        !(roles = calloc(1, head + kernel->site_count * (sizeof(Site *) + sizeof(uint32_t)))))
        return roles;
    roles->memory_sites = (const Site **)((char *)roles + head);
    roles->idle_warps = (uint32_t *)(roles->memory_sites + kernel->site_count);
    if (find_roles(kernel, roles) &&
        (!kernel->function->is_tritons || find_idle_warps(kernel, roles)))
        return keep_note(kernel, NOTES_ROLES, roles);
    free(roles);
    return NULL;
}
