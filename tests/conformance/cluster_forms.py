"""Clusters, and the copies that the copy engine makes."""

import re

from memory_forms import FEW, atomic, dump, fill, operand
from tables import types_of
from templates import forms

MEET = "barrier.cluster.arrive; barrier.cluster.wait;"
# The thread's cell in the other block of its cluster.
PEER = "mov.u32 %a7, %cluster_ctarank; xor.b32 %a7, %a7, 1; mapa.shared::cluster.u32 %a6, %shared, %a7;"
INIT = "mbarrier.init.shared.b64 [%shared+48], 1; fence.mbarrier_init.release.cluster;"
DRAIN = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
INTEGER_UPDATES = "{{and,or,xor}.b32,{inc,dec}.u32,add.{u32,s32,u64},{min,max}.{u32,s32}}"


def wait(expected, barrier="%shared+48"):
    """It gives up after a while, so that a mistake cannot hang a card."""
    expect = f"mbarrier.arrive.expect_tx.shared.b64 _, [{barrier}], {expected};" * bool(expected)
    return f"""{expect} mov.b32 %a5, 0;
        again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p0, [{barrier}], 0, 1000;
        add.u32 %a5, %a5, 1; setp.lt.and.u32 %p1, %a5, 20000, !%p0; @%p1 bra again;
        mov.pred <=pred>, %p0;"""


def with_directive(directive, cases):
    return [
        case._replace(ptx=case.ptx.replace("out) {", f"out) {directive} {{", 1)) for case in cases
    ]


def in_pairs(pattern, body, count=FEW):
    return with_directive(".reqnctapercluster 2", forms(pattern, body, count))


def remote_atomic(name):
    before, step, after = atomic(name.replace("::cluster", "")).split(";", 2)
    return f"{PEER} {before}; {MEET} {step.replace('%shared', '%a6')}; {MEET} {after}"


def remote_arrival(name):
    bytes_ = "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%a6+48], 32;"
    if "arrive" not in name:
        step = f"OP [%a6+48], 32; mbarrier.arrive.shared::cluster.b64 _, [%a6+48]; {bytes_}"
    else:
        step = f"OP _, [%a6+48], 32; {bytes_}" if "expect" in name else "OP _, [%a6+48];"
    return f"{PEER} {INIT} {MEET} {step} {wait(0)} {MEET}"


def remote_store(name):
    size = re.search(r"\.v(\d)", name)
    size = int(size[1] if size else 1) * int(types_of(name)[0][1:]) // 8
    return f"""{PEER} {fill("")} {INIT} {MEET} OP [%a6], {operand(name)}, [%a6+48];
        {wait(size)} {dump("")} {MEET}"""


def typed_fill(name, space, cell):
    element = types_of(name)[0]
    if element.endswith("64"):
        return f"st{space}.v2.b64 [{cell}], <{element}*2>;"
    return f"st{space}.v4.b32 [{cell}], <{element}{'x2' * element.endswith('16')}*4>;"


def reduce_to_global(name):
    return f"""{typed_fill(name, ".global", "%global")} {typed_fill(name, ".shared", "%shared")}
        fence.proxy.async; OP [%global], [%shared], 16; {DRAIN} {dump(".global")}"""


def copy_to_peer(name):
    filled = (
        fill(".shared", 2)
        if not types_of(name)
        else typed_fill(name, ".shared", "%shared") + typed_fill(name, ".shared", "%shared+16")
    )
    return f"""{PEER} {filled} {INIT} fence.proxy.async; {MEET} OP [%a6], [%shared+16], 16, [%a6+48];
        {wait(16)} {dump(".shared")} {MEET}"""


def cluster_cases():
    multicast = (
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
    )
    completes = "shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
    specials = (
        "%{{cluster_ctaid,cluster_nctaid,clusterid,nclusterid}.{x,y,z},cluster_ctarank,"
        "cluster_nctarank}"
    )
    return [
        *in_pairs(
            f"mov.u32 {specials} in pairs", lambda name: f"OP <=u32>, {name.split()[1]};", 512
        ),
        *in_pairs("mov.pred %is_explicit_cluster in pairs", "OP <=pred>, %is_explicit_cluster;"),
        *in_pairs(
            "mapa.u64 in pairs",
            f"""{PEER} {fill("")} {MEET} OP %w0, %generic, %a7; ld.u32 <=u32>, [%w0];
            getctarank.u64 <=u32>, %w0; getctarank.u64 <=u32>, %generic; sub.u64 <=u64>, %w0, %generic;
            isspacep.shared <=pred>, %w0; isspacep.shared::cluster <=pred>, %w0;
            isspacep.global <=pred>, %w0; isspacep.shared::cluster <=pred>, %generic;
            cvta.to.shared::cluster.u64 %w1, %w0; ld.shared::cluster.u32 <=u32>, [%w1+4];
            cvt.u64.u32 %w2, %a6; cvta.shared::cluster.u64 %w2, %w2; ld.u32 <=u32>, [%w2+8]; {MEET}""",
        ),
        *in_pairs(
            "mapa.shared::cluster.u32 in pairs",
            f"""{PEER} {fill("")} {MEET} ld.shared::cluster.v4.b32 <=b32*4>, [%a6];
            ld.shared::cluster.u32 <=u32>, [%shared]; ld.shared::cluster.u32 <=u32>, [cells+64];
            sub.u32 <=u32>, %a6, %shared; shr.u32 <=u32>, %shared, 24;
            getctarank.shared::cluster.u32 <=u32>, %a6; getctarank.shared::cluster.u32 <=u32>, %shared;
            {MEET} st.shared::cluster.u32 [%a6+4], <u32>; {MEET} {dump("")}""",
        ),
        *in_pairs(
            f"{{atom,red}}.shared::cluster.{{{INTEGER_UPDATES},add.{{f32,f64}}}}",
            remote_atomic,
            2048,
        ),
        *in_pairs(
            "mbarrier.{{arrive,arrive_drop}{,.expect_tx}.release,arrive.relaxed,expect_tx.relaxed}"
            ".cluster.shared::cluster.b64",
            remote_arrival,
        ),
        *in_pairs(
            "{st.async.shared::cluster.mbarrier::complete_tx::bytes.{b32,f64,v2.u32,v4.f32},"
            f"red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.{INTEGER_UPDATES}}}",
            remote_store,
        ),
        *in_pairs(
            f"{{cp.async.bulk.{completes},cp.reduce.async.bulk.{completes}.{INTEGER_UPDATES}}}",
            copy_to_peer,
        ),
        *in_pairs(
            multicast,
            f"""{PEER} {fill(".global")} {INIT} fence.proxy.async; {MEET} mad.lo.u32 %a0, %a7, 16, %shared;
            OP [%a0], [%global], 16, [%shared+48], 3; {wait(32)} {dump("", 2)} {MEET}""",
        ),
        *forms(
            f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{{{INTEGER_UPDATES},{{and,or,xor}}.b64,"
            "{min,max}.{u64,s64,f16,bf16},add.{f32,f64,noftz.{f16,bf16}}}",
            reduce_to_global,
        ),
    ]


def tensor_copy(name):
    """Each block makes a map of its threads' cells from nothing, and copies a box of them."""
    rank = int(re.search(r"\.(\d)d", name)[1])
    extents, box = [60, 4, 2, 2, 2][:rank], [8, 3, 2, 1, 2][:rank]
    fields = [
        "global_address.shared::cta.b1024.b64 [%a1], %w0",
        *(
            f"{field}.shared::cta.b1024.b32 [%a1], {value}"
            for field, value in [
                ("rank", rank - 1),
                ("elemtype", 2),
                ("interleave_layout", 0),
                ("swizzle_mode", 1),
                ("fill_mode", 0),
                *(("global_dim", f"{axis}, {size}") for axis, size in enumerate(extents)),
                *(("box_dim", f"{axis}, {size}") for axis, size in enumerate(box)),
                *(("element_stride", f"{axis}, 1") for axis in range(rank)),
            ]
        ),
        *(
            f"global_stride.shared::cta.b1024.b64 [%a1], {axis}, {stride}"
            for axis, stride in enumerate([256, 1024, 2048, 4096][: rank - 1])
        ),
    ]
    place = f"[%w1, {{{', '.join(map(str, [56, 2, 0, 1, 0][:rank]))}}}]"
    if "prefetch" in name:
        step = f"prefetch.tensormap [%w1]; OP {place};"
    elif "mbarrier" in name:
        size = 4 * [8, 24, 48, 48, 96][rank - 1]
        step = f"OP [%a0], {place}, [%a1+128]; {wait(size, '%a1+128').replace('<=pred>', '%p2')}"
    else:
        step = f"OP {place}, [%a0]; {DRAIN}"
    return f""".shared .align 1024 .b8 box[1024]; .shared .align 128 .b8 map[136];
        mov.u32 %a0, box; mov.u32 %a1, map; mad.lo.u32 %a2, %t0, 8, %a0; st.shared.b64 [%a2], <b64>;
        {fill(".global", 4)} mad.wide.s32 %w0, %t0, -64, %global; add.u64 %w1, %w0, 0x100000;
        and.b32 %a3, %t0, 31; mad.lo.u32 %a3, %a3, 4, %a1; setp.ge.u32 %p3, %t0, 32;
        @!%p3 st.shared.b32 [%a3], 0; fence.proxy.async; membar.gl; bar.sync 0;
        @%p3 bra done; setp.ne.u32 %p4, %t0, 0; @%p4 bra made;
        {"".join(f"tensormap.replace.tile.{field};" for field in fields)}
        mbarrier.init.shared.b64 [%a1+128], 1; made: bar.warp.sync -1;
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%w1], [%a1], 128;
        fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%w1], 128;
        bar.warp.sync -1; @%p4 bra done; {step}
        done: bar.sync 0; ld.shared.b64 <=b64>, [%a2]; {dump(".global", 4)}"""


def cases():
    copies = (
        "cp.{async.bulk.tensor.{1,2,3,4,5}d.{shared::{cluster,cta}.global{,.tile}.mbarrier::complete_tx::bytes,"
        "global.shared::cta.bulk_group},async.bulk.prefetch.tensor.{1,5}d.L2.global,"
        "reduce.async.bulk.tensor.{1,2,5}d.global.shared::cta.{add,min,max,inc,dec,and,or,xor}.bulk_group}"
    )
    fences = (
        "fence.{proxy.async.shared::cluster,{,proxy.async::generic.}"
        "{acquire.sync_restrict::shared::cluster,release.sync_restrict::shared::cta}.cluster}"
    )
    registers = "setmaxnreg.dec.sync.aligned.u32 40; OP 64; mov.b32 <=b32>, <b32>;"
    return [
        *cluster_cases(),
        *forms(copies, tensor_copy, FEW),
        *forms(fences, "OP; mov.b32 <=b32>, <b32>;", FEW),
        *with_directive(".maxnreg 64", forms("setmaxnreg.inc.sync.aligned.u32", registers, FEW)),
    ]
