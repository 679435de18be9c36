#include "cli/judge.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/table.h"

const char occupancy_caution[] = "More occupancy is not always faster: more registers and more "
                                 "independent work for each thread\n"
                                 "can win. Measure before you trade them away.";

bool judge(const Card *card, KernelNeeds needs, const Dim3 *block, uint32_t dynamic_shared,
           json_t *object)
{
    Residency residency = {card, opted_in(card, needs), 0, dynamic_shared};
    Dim3 shape = block                    ? *block
                 : needs.required_block.x ? needs.required_block
                                          : (Dim3){best_block(&residency), 1, 1};
    /* Three sizes of 31 bits could overflow their product. */
    bool is_huge = (uint64_t)shape.x * shape.y > INT32_MAX || volume(shape) > INT32_MAX;
    Verdict verdict;
    bool fits =
        launch_fits(card, &residency.needs, (Dim3){1, 1, 1}, shape, dynamic_shared, &verdict);

    residency.threads = is_huge ? INT32_MAX : (uint32_t)volume(shape);
    json_object_update_new(object, json_pack("{so sb sb si so}", "block", json_dim3(shape),
                                             "block_given", block != NULL, "launches", fits,
                                             "largest_block", largest_block(card, &needs),
                                             "occupancy", occupancy_explained(&residency)));
    if (!fits)
        json_object_update_new(
            object, json_pack("{ss ss}", "cause", verdict.cause.text, "fix", verdict.fix.text));
    else if (needs.static_shared + (uint64_t)dynamic_shared > card->shared_per_block)
        json_object_set_new(object, "needs_opt_in", json_true());
    return fits;
}

static void print_arithmetic(const json_t *occupancy, FILE *out)
{
    json_t *table = json_array(), *limit;
    size_t index;

    json_array_foreach (json_object_get(occupancy, "limits"), index, limit) {
        table_start_row(table);
        table_add(table, "%s", text_at(limit, "resource"));
        table_add(table, "room for %s", counted(number_at(limit, "blocks"), "block").text);
        table_add(table, "%s", text_at(limit, "arithmetic"));
    }
    table_print(table, "    ", "l", out);
}

void print_judgement(const json_t *object, FILE *out)
{
    const json_t *occupancy = json_object_get(object, "occupancy"), *change;
    bool launches = json_is_true(json_object_get(object, "launches"));
    bool given = json_is_true(json_object_get(object, "block_given"));
    Phrase threads = counted(number_at(occupancy, "threads"), "thread");
    size_t index;

    fprintf(out, "  largest block: %s\n",
            counted(number_at(object, "largest_block"), "thread").text);
    if (!launches)
        fprintf(out, "  does not launch: %s\n", text_at(object, "cause"));
    else
        fprintf(out, "  %s %s: occupancy %s (%s, %d of %d warps), limited by %s\n",
                given ? "launches with" : "at its best, with", threads.text,
                say_percent(real_at(occupancy, "percent")).text,
                counted(number_at(occupancy, "blocks"), "block").text,
                (int)number_at(occupancy, "warps"), (int)number_at(occupancy, "most_warps"),
                say_limits(occupancy).text);
    if (given)
        print_arithmetic(occupancy, out);
    if (json_object_get(object, "needs_opt_in"))
        fputs("  this much shared memory must be dynamic, and allowed first with "
              "cudaFuncSetAttribute\n",
              out);
    if (!launches)
        fprintf(out, "  fix: %s\n", text_at(object, "fix"));
    json_array_foreach (json_object_get(occupancy, "raised_by"), index, change)
        fprintf(out, "  %s would give %s occupancy\n", text_at(change, "text"),
                say_percent(real_at(change, "percent")).text);
}
