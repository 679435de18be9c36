/* What is decoded from a mnemonic. */
#include "ptx/type_sets.h"
#include "ptx/words.h"
#include "unit.h"

static PtxInsn decoded(const char *mnemonic)
{
    PtxInsn in = {0};

    if (!ptx_read_mnemonic(slice_of(mnemonic), &in))
        fail_msg("%s is refused", mnemonic);
    return in;
}

static void words_and_defaults_give_the_order_scope_and_proxy(void **state)
{
    static const struct {
        const char *mnemonic;
        PtxOrder order;
        PtxScope scope;
        PtxProxy proxy;
        bool is_strong;
    } rows[] = {
        {"add.s32"},
        {"ld.global.u32"},
        {"ld.weak.global.u32"},
        {"ld.volatile.shared.u32", ORDER_VOLATILE, .is_strong = true},
        {"ld.acquire.cta.u32", ORDER_ACQUIRE, SCOPE_CTA, .is_strong = true},
        {"st.global.release.sys.u32", ORDER_RELEASE, SCOPE_SYSTEM, .is_strong = true},
        {"ld.mmio.relaxed.sys.u32", ORDER_RELAXED, SCOPE_SYSTEM, .is_strong = true},
        {"atom.add.u32", ORDER_RELAXED, SCOPE_GPU, .is_strong = true},
        {"red.release.cluster.add.u32", ORDER_RELEASE, SCOPE_CLUSTER, .is_strong = true},
        {"fence.cta", ORDER_ACQ_REL, SCOPE_CTA, .is_strong = true},
        {"membar.gl", ORDER_SC, SCOPE_GPU, .is_strong = true},
        {"mbarrier.arrive.shared.b64", ORDER_RELEASE, SCOPE_CTA, .is_strong = true},
        {"mbarrier.try_wait.relaxed.cluster.b64", ORDER_RELAXED, SCOPE_CLUSTER, .is_strong = true},
        {"fence.proxy.async.shared::cta", .proxy = PROXY_ASYNC},
        {"membar.proxy.alias", .proxy = PROXY_ALIAS},
        {"cp.async.ca.shared.global"},
        {"cp.async.bulk.global.shared::cta.bulk_group", .proxy = PROXY_ASYNC},
        {"tex.2d.v4.f32.f32", .proxy = PROXY_TEXTURE},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        PtxInsn in = decoded(rows[i].mnemonic);
        if (in.qualifiers.order != rows[i].order || in.qualifiers.scope != rows[i].scope ||
            in.qualifiers.proxy != rows[i].proxy || insn_is_strong(&in) != rows[i].is_strong)
            fail_msg("%s means something else", rows[i].mnemonic);
    }
}

static void a_copy_has_a_space_for_each_address(void **state)
{
    PtxInsn load = decoded("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes");
    PtxInsn store = decoded("cp.async.bulk.global.shared::cta.bulk_group");

    assert_int_equal(insn_address_space(&load, 0), SPACE_SHARED);
    assert_int_equal(insn_address_space(&load, 1), SPACE_GLOBAL);
    assert_int_equal(insn_address_space(&load, 3), SPACE_SHARED);
    assert_int_equal(insn_address_space(&store, 0), SPACE_GLOBAL);
    assert_int_equal(insn_address_space(&store, 1), SPACE_SHARED);
}

static void traits_come_from_the_row(void **state)
{
    PtxInsn copy = decoded("cp.async.cg.shared.global"), wait = decoded("cp.async.wait_all");
    PtxInsn product = decoded("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32");
    PtxInsn load = decoded("ldmatrix.sync.aligned.m8n8.x4.shared.b16");

    assert_true(insn_is_async(&copy) && !insn_is_async(&wait));
    assert_true(insn_is_tensor(&product) && !insn_is_tensor(&load));
}

static void bar_is_aligned_and_barrier_only_if_it_says_so(void **state)
{
    assert_true(decoded("bar.sync").qualifiers.is_aligned);
    assert_true(decoded("bar.cta.red.popc.u32").qualifiers.is_aligned);
    assert_true(decoded("barrier.sync.aligned").qualifiers.is_aligned);
    assert_false(decoded("barrier.sync").qualifiers.is_aligned);
    assert_false(decoded("barrier.cta.red.popc.u32").qualifiers.is_aligned);
}

static void any_shape_is_parsed(void **state)
{
    MatrixShape wide = decoded("mma.m64n248k16.f32").qualifiers.shape;
    MatrixShape flat = decoded("ldmatrix.m8n16.b16").qualifiers.shape;

    assert_true(wide.m == 64 && wide.n == 248 && wide.k == 16);
    assert_true(flat.m == 8 && flat.n == 16 && flat.k == 0);
}

static void what_is_no_word_is_refused(void **state)
{
    static const char *const mnemonics[] = {"mma.m16.f32",
                                            "mma.m16n8k.f32",
                                            "mma.m16n8k8x.f32",
                                            "mma.m0n8k8.f32",
                                            "mma.m65552n8k8.f32",
                                            "mma.m8n8.m8n8.f32",
                                            "ld..u32",
                                            "ld.shared.global.local.u32",
                                            "mov.u32.u32.u32.u32.u32"};

    for (size_t i = 0; i < COUNT_OF(mnemonics); i++)
        if (ptx_read_mnemonic(slice_of(mnemonics[i]), &(PtxInsn){0}))
            fail_msg("%s is taken", mnemonics[i]);
}

static void a_type_set_has_room_for_64_types(void **state)
{
    assert_true(type_is_among(63, ANY));
    assert_false(type_is_among(32 + TYPE_F32, FLOATS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_and_defaults_give_the_order_scope_and_proxy),
        cmocka_unit_test(a_copy_has_a_space_for_each_address),
        cmocka_unit_test(traits_come_from_the_row),
        cmocka_unit_test(bar_is_aligned_and_barrier_only_if_it_says_so),
        cmocka_unit_test(any_shape_is_parsed),
        cmocka_unit_test(what_is_no_word_is_refused),
        cmocka_unit_test(a_type_set_has_room_for_64_types),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
