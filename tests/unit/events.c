/* Checkers see only events, so an instruction whose handler forgets one is checked in silence. Each
 * one that may touch memory or synchronise is run here, and must tell just what its row says. */
#include "base/text.h"
#include "device/catalogue.h"
#include "device/tensor_map.h"
#include "unit.h"
#include "vm/memory/allocator.h"
#include "vm/texture/texture.h"
#include "vm/vm.h"

#include <stdlib.h>

enum { LOADS = 1 << ACCESS_LOAD, STORES = 1 << ACCESS_STORE, UPDATES = 1 << ACCESS_ATOMIC };
#define SYNCS(kind) (8U << SYNC_##kind)

typedef struct {
    PtxOp op;
    const char *ptx;
    unsigned events;
    const char *why_silent;
} Sample;

#define BARRIER "mbarrier.init.shared.b64 [bar], 32; "
#define COMPLETED BARRIER "mbarrier.arrive.shared.b64 %d, [bar]; "
#define COMPLETES_BYTES "mbarrier::complete_tx::bytes"
#define CALL(name, results, arguments)                                                             \
    "{ .param .b64 a, b, r; .param .b32 n; st.param.b64 [a], %g; st.param.b64 [b], 0; "            \
    "call " results name ", (" arguments "); }"

/* %g is a buffer of zeros, %t a texture over it, %s a surface and %m a tensor map. */
/* clang-format off */
static const Sample samples[] = {
    {OP_ld, "ld.global.u32 %r, [%g];", LOADS},
    {OP_ldu, "ldu.global.u32 %r, [%g];", LOADS},
    {OP_st, "st.shared.u32 [tile], 1;", STORES},
    {OP_atom, "atom.global.add.u32 %r, [%g], 1;", UPDATES},
    {OP_red, "red.shared.add.u32 [tile], 1;", UPDATES},
    {OP_membar, "membar.gl;", SYNCS(FENCE)},
    {OP_fence, "fence.acq_rel.gpu;", SYNCS(FENCE)},

    {OP_cp_async, "cp.async.ca.shared.global [tile], [%g], 4;", LOADS | STORES},
    {OP_cp_commit, "cp.async.commit_group;", SYNCS(COPIES_COMMIT)},
    {OP_cp_wait, "cp.async.wait_group 0;", SYNCS(COPIES_WAIT)},
    {OP_cp_wait_all, "cp.async.wait_all;", SYNCS(COPIES_COMMIT) | SYNCS(COPIES_WAIT)},
    {OP_cp_bulk, "cp.async.bulk.global.shared::cta.bulk_group [%g], [tile], 16;", LOADS | STORES},
    {OP_cp_reduce, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%g], [tile], 16;",
     LOADS | UPDATES},
    {OP_cp_tensor, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%m, {0}], [tile];",
     LOADS | STORES | SYNCS(TENSOR_MAP_USED)},
    {OP_cp_reduce_tensor,
     "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%m, {0}], [tile];",
     LOADS | UPDATES | SYNCS(TENSOR_MAP_USED)},
    {OP_cp_bulk_commit, "cp.async.bulk.commit_group;", SYNCS(GROUP_COMMIT)},
    {OP_cp_bulk_wait, "cp.async.bulk.wait_group 0;", SYNCS(GROUP_WAIT)},
    {OP_st_async, BARRIER "st.async.shared::cluster." COMPLETES_BYTES ".u32 [tile], 1, [bar];",
     STORES | UPDATES | SYNCS(MBARRIER_BYTES)},
    {OP_red_async, BARRIER "red.async.relaxed.cluster." COMPLETES_BYTES ".add.u32 [tile], 1, [bar];",
     UPDATES | SYNCS(MBARRIER_BYTES)},
    {OP_tensormap_replace, "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [tile], %g;",
     STORES},
    {OP_tensormap_copy, "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
     ".sync.aligned [%g], [tile], 128;", LOADS | STORES | SYNCS(COLLECTIVE) | SYNCS(PROXY_FENCE)},
    {OP_fence_proxy, "fence.proxy.async;", SYNCS(PROXY_FENCE)},
    {OP_griddepcontrol, "griddepcontrol.wait;", SYNCS(GRID_DEPENDENCY)},
    {OP_cp_arrive, BARRIER "cp.async.mbarrier.arrive.shared.b64 [bar];", UPDATES | SYNCS(COPIES_ARRIVE)},

    {OP_mbarrier_init, BARRIER, STORES},
    {OP_mbarrier_inval, BARRIER "mbarrier.inval.shared.b64 [bar];", STORES},
    {OP_mbarrier_expect, BARRIER "mbarrier.expect_tx.shared.b64 [bar], 4;", UPDATES | SYNCS(MBARRIER_BYTES)},
    {OP_mbarrier_complete, BARRIER "mbarrier.complete_tx.shared.b64 [bar], 4;", UPDATES | SYNCS(MBARRIER_BYTES)},
    {OP_mbarrier_arrive, COMPLETED, UPDATES | SYNCS(MBARRIER_ARRIVE) | SYNCS(MBARRIER_COMPLETE)},
    {OP_mbarrier_drop, BARRIER "mbarrier.arrive_drop.shared.b64 %d, [bar];",
     UPDATES | SYNCS(MBARRIER_ARRIVE) | SYNCS(MBARRIER_COMPLETE)},
    {OP_mbarrier_test, COMPLETED "mbarrier.test_wait.shared.b64 %p, [bar], %d;",
     UPDATES | SYNCS(MBARRIER_PASS)},
    {OP_mbarrier_try, COMPLETED "mbarrier.try_wait.shared.b64 %p, [bar], %d;",
     UPDATES | SYNCS(MBARRIER_PASS)},

    {OP_wmma_load, "wmma.load.c.sync.aligned.row.m8n8k32.global.s32 {%r, %q}, [%g];",
     LOADS | SYNCS(COLLECTIVE)},
    {OP_wmma_store, "wmma.store.d.sync.aligned.row.m8n8k32.global.s32 [%g], {%r, %q};",
     STORES | SYNCS(COLLECTIVE)},
    {OP_wmma_mma, "wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32 {%r, %q}, {%r}, {%r}, {%r, %q};",
     SYNCS(COLLECTIVE)},
    {OP_mma, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r, %q}, {%r}, {%r}, {%r, %q};",
     SYNCS(COLLECTIVE)},
    {OP_wgmma, "mov.u64 %d, tile; shr.u64 %d, %d, 4; "
     "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r, %q}, %d, %d, 0, 1, 1, 0, 0;",
     LOADS | SYNCS(COLLECTIVE)},
    {OP_wgmma_fence, "wgmma.fence.sync.aligned;", SYNCS(COLLECTIVE)},
    {OP_wgmma_commit, "wgmma.commit_group.sync.aligned;", SYNCS(COLLECTIVE) | SYNCS(GROUP_COMMIT)},
    {OP_wgmma_wait, "wgmma.wait_group.sync.aligned 0;", SYNCS(COLLECTIVE) | SYNCS(GROUP_WAIT)},
    {OP_ldmatrix, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r}, [tile];",
     LOADS | SYNCS(COLLECTIVE)},
    {OP_stmatrix, "stmatrix.sync.aligned.m8n8.x1.shared.b16 [tile], {%r};",
     STORES | SYNCS(COLLECTIVE)},
    {OP_movmatrix, "movmatrix.sync.aligned.m8n8.trans.b16 %r, %q;", SYNCS(COLLECTIVE)},

    {OP_tex, "tex.1d.v4.u32.s32 {%r, %q, %r, %q}, [%t, {0}];", LOADS},
    {OP_tld4, "tld4.r.2d.v4.u32.f32 {%r, %q, %r, %q}, [%t, {%r, %q}];", LOADS},
    {OP_suld, "suld.b.1d.b32.trap {%r}, [%s, {0}];", LOADS},
    {OP_sust, "sust.b.1d.b32.trap [%s, {0}], {%r};", STORES},

    {OP_bar, "bar.sync 0;", SYNCS(ARRIVE)},
    {OP_bar_red, "bar.red.popc.u32 %r, 0, %p;", SYNCS(ARRIVE)},
    {OP_cluster_arrive, "barrier.cluster.arrive;", SYNCS(CLUSTER_ARRIVE)},
    {OP_cluster_wait, "barrier.cluster.arrive; barrier.cluster.wait;", SYNCS(CLUSTER_PASS)},
    {OP_bar_warp, "bar.warp.sync -1;", SYNCS(COLLECTIVE)},
    {OP_shfl, "shfl.sync.idx.b32 %r, %q, 0, 31, -1;", SYNCS(COLLECTIVE)},
    {OP_vote, "vote.sync.all.pred %p, %p, -1;", SYNCS(COLLECTIVE)},
    {OP_match, "match.any.sync.b32 %r, %q, -1;", SYNCS(COLLECTIVE)},
    {OP_redux, "redux.sync.add.u32 %r, %q, -1;", SYNCS(COLLECTIVE)},
    {OP_elect, "elect.sync %r|%p, -1;", SYNCS(COLLECTIVE)},
    {OP_printf, CALL("vprintf", "(n), ", "a, b"), LOADS},

    {OP_activemask, .why_silent = "it waits for no lane"},
    {OP_txq, .why_silent = "it reads the texture's description, not its memory"},
    {OP_suq, .why_silent = "it reads the surface's description, not its memory"},
    {OP_prefetch, .why_silent = "a hint"},
    {OP_prefetchu, .why_silent = "a hint"},
    {OP_applypriority, .why_silent = "a hint"},
    {OP_discard, .why_silent = "it is run as a hint, and leaves the bytes as they are"},
    {OP_cp_bulk_prefetch, .why_silent = "a hint"},
    {OP_cp_tensor_prefetch, .why_silent = "a hint"},
    {OP_st_bulk, .why_silent = "it becomes a loop of stores"},
    {OP_try_cancel, .why_silent = "it becomes an st.async"},
    {OP_nanosleep, .why_silent = "it orders nothing"},
    {OP_call, .why_silent = "the callee's instructions speak for themselves"},
    {OP_alloca, .why_silent = "it only moves a pointer"},
    {OP_malloc, .why_silent = "the block is an allocation, with bounds of its own"},
    {OP_free, .why_silent = "the allocator tells of it"},
    {OP_runtime, .why_silent = "the driver answers it"},
    {OP_brkpt, .why_silent = "it is a fault, or a debugger stops at it"},
    {OP_assert, .why_silent = "it is a fault"},
    {OP_unknown, .why_silent = "it is a fault"},
};
/* clang-format on */

static PtxOp watched;
static unsigned heard;

static Wishes on_access(void *state, const Access *access)
{
    heard |= access->site->origin->op == watched ? 1U << access->kind : 0;
    return WISH_NOTHING;
}

static void on_sync(void *state, const Sync *sync)
{
    heard |= sync->site && sync->site->origin->op == watched ? 8U << sync->kind : 0;
}

static const Observer listener = {"listener",
                                  1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL,
                                  .access = on_access, .sync = on_sync};

static void run_one_warp(const Sample *sample, const uint64_t *parameters)
{
    Gpu gpu = {.card = card_named("h100")};
    Error error;
    char *text;

    assert_true(asprintf(&text,
                         ".version 9.0\n.target sm_90\n.address_size 64\n"
                         ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b);\n"
                         ".entry k(.param .u64 g, .param .u64 t, .param .u64 s, .param .u64 m) {\n"
                         ".reg .b64 %%g, %%t, %%s, %%m, %%d; .reg .b32 %%r, %%q; .reg .pred %%p;\n"
                         ".shared .align 128 .b8 tile[128]; .shared .b64 bar;\n"
                         "ld.param.u64 %%g, [g]; ld.param.u64 %%t, [t]; ld.param.u64 %%s, [s];\n"
                         "ld.param.u64 %%m, [m]; %s }",
                         sample->ptx) > 0);
    Module *module = module_open(&gpu, (const char *[]){text}, 1, NULL, &error);
    const Kernel *kernel =
        module ? module_kernel(module, module_function(module, "k"), &error) : NULL;
    if (!kernel)
        fail_msg("%s: %s", sample->ptx, error.message);
    Launch *launch = launch_create(&(LaunchRequest){&gpu,
                                                    kernel,
                                                    {1, 1, 1},
                                                    {WARP_SIZE, 1, 1},
                                                    .cluster = {1, 1, 1},
                                                    .parameters = parameters,
                                                    .observers = &(Observers){{&listener}, 1}});
    launch_run(launch, false);
    if (launch_finish(launch) != FAULT_NONE)
        fail_msg("%s faults", sample->ptx);
    module_close(module);
    free(text);
}

static void each_instruction_tells_what_it_does(void **state)
{
    Allocation *buffer = memory_allocate(&(Allocation){.size = 1024});
    Texture texture = {.channel_bytes = 4,
                       .channels = 1,
                       .level_count = 1,
                       .levels = {{buffer->address, 64, 1024, {16, 16, 1}}}};
    Texture surface = texture;
    unsigned wrong = 0;

    surface.is_surface = true;
    Allocation *map = memory_allocate(&(Allocation){.size = sizeof(TensorMap)});
    Tensor row = {.address = buffer->address,
                  .type = TENSOR_U32,
                  .rank = 1,
                  .extents = {4},
                  .box = {4},
                  .steps = {1}};
    *(TensorMap *)map->data = tensor_encode(&row);
    uint64_t parameters[] = {buffer->address, texture_publish(&texture), texture_publish(&surface),
                             map->address};
    for (const Sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        if (sample->why_silent)
            continue;
        watched = sample->op;
        heard = 0;
        memset(buffer->data, 0, buffer->size);
        run_one_warp(sample, parameters);
        if (heard != sample->events || !heard) {
            print_error("%s tells %#x, not %#x\n", ptx_ops[watched].spelling, heard,
                        sample->events);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

/* An address counts whatever the category says, so a row cannot hide behind a wrong one. */
static bool may_concern_others(PtxOp op)
{
    PtxCategory category = ptx_ops[op].category;

    return strchr(ptx_ops[op].operands, 'm') ||
           (category != CATEGORY_COMPUTE && category != CATEGORY_JUMP && category != CATEGORY_END);
}

static void every_instruction_that_may_concern_a_checker_has_a_row(void **state)
{
    for (PtxOp op = 0; op < OP_COUNT; op++) {
        unsigned rows = 0;
        for (size_t i = 0; i < COUNT_OF(samples); i++)
            rows += samples[i].op == op;
        if (may_concern_others(op) && !rows)
            fail_msg("%s needs a row in this file's samples", ptx_ops[op].spelling);
        if (rows && ptx_ops[op].category == CATEGORY_COMPUTE)
            fail_msg("%s does more than compute, so it needs another category",
                     ptx_ops[op].spelling);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_that_may_concern_a_checker_has_a_row),
        cmocka_unit_test(each_instruction_tells_what_it_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
