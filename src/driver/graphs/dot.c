/* A graph as a drawing for Graphviz. */
#include "base/file.h"
#include "base/text.h"
#include "driver/code/launch.h"
#include "driver/graphs/graph.h"
#include "driver/memory/copy.h"
#include "driver/memory/mempool.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const type_names[] = {
    [CU_GRAPH_NODE_TYPE_KERNEL] = "KERNEL",
    [CU_GRAPH_NODE_TYPE_MEMCPY] = "MEMCPY",
    [CU_GRAPH_NODE_TYPE_MEMSET] = "MEMSET",
    [CU_GRAPH_NODE_TYPE_HOST] = "HOST",
    [CU_GRAPH_NODE_TYPE_GRAPH] = "GRAPH",
    [CU_GRAPH_NODE_TYPE_EMPTY] = "EMPTY",
    [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = "EVENT_WAIT",
    [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = "EVENT_RECORD",
    [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = "MEM_ALLOC",
    [CU_GRAPH_NODE_TYPE_MEM_FREE] = "MEM_FREE",
    [CU_GRAPH_NODE_TYPE_BATCH_MEM_OP] = "BATCH_MEM_OP",
    [CU_GRAPH_NODE_TYPE_CONDITIONAL] = "CONDITIONAL",
};

static Phrase describe_kernel(const KernelCall *call)
{
    const char *name = "";

    cuFuncGetName(&name, call->function);
    return phrase("%s<<<(%u,%u,%u), (%u,%u,%u), %u>>>", demangled(name).text, call->grid.x,
                  call->grid.y, call->grid.z, call->block.x, call->block.y, call->block.z,
                  call->dynamic_shared);
}

static Phrase describe(const Action *action)
{
    if (action->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return describe_kernel(&((KernelWork *)action->work)->call);
    if (action->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        const CUDA_MEMCPY3D *copy = &((CopyWork *)action->work)->described;
        return counted(copy->WidthInBytes * copy->Height * copy->Depth, "byte");
    }
    if (action->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        const CUDA_MEMSET_NODE_PARAMS *fill = &((FillWork *)action->work)->described;
        return counted(fill->width * fill->elementSize * fill->height, "byte");
    }
    return action->block ? counted(block_description(action->block).bytesize, "byte") : (Phrase){0};
}

static void print_node(FILE *out, const Node *node)
{
    Phrase detail = describe(&node->action);

    fprintf(out, "n%" PRIu64 " [shape=box label=\"%s%s", node->id, type_names[node->action.type],
            detail.text[0] ? "\\n" : "");
    for (const char *c = detail.text; *c; c++)
        fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    fputs("\"];\n", out);
    FOR_NODES (earlier, node->before)
        fprintf(out, "n%" PRIu64 " -> n%" PRIu64 ";\n", earlier->id, node->id);
}

static void print_graph(FILE *out, const Graph *graph)
{
    fprintf(out, "subgraph cluster_%" PRIu64 " {\n", graph->id);
    FOR_NODES (node, graph->nodes) {
        print_node(out, node);
        if (node->action.child)
            print_graph(out, node->action.child);
    }
    fputs("}\n", out);
}

CUresult cuGraphDebugDotPrint(CUgraph graph, const char *path, unsigned flags)
{
    Blob text = {0};
    Error ignored;

    REQUIRE(graph_exists(graph) && path);
    FILE *out = open_memstream(&text.bytes, &text.size);
    if (!out)
        return CUDA_ERROR_OUT_OF_MEMORY;
    fputs("digraph dot {\n", out);
    print_graph(out, graph);
    fputs("}\n", out);
    bool written = fclose(out) == 0 && file_write(path, blob_slice(text), &ignored);
    free(text.bytes);
    return written ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
}
