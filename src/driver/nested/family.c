#include "driver/nested/family.h"

#include "vm/memory/allocator.h"

static void position_join(Position *into, Position other)
{
    vclock_join(&into->ended, other.ended);
    vclock_join(&into->past, other.past);
}

static void position_clear(Position *position)
{
    vclock_clear(&position->ended);
    vclock_clear(&position->past);
}

/* Takes the clocks over. Null if memory runs out. */
static Member *member_create(Family *family, Member *parent, Nesting nesting)
{
    Member *member = malloc(sizeof *member);

    if (!member) {
        position_clear(&(Position){nesting.ended, nesting.past});
        family->context->sticky = CUDA_ERROR_OUT_OF_MEMORY;
        return NULL;
    }
    nesting.number = ++family->member_count;
    nesting.shadow = &family->shadow;
    *member = (Member){{serve_runtime_call}, family, parent, .nesting = nesting};
    return member;
}

static void commands_clear(Commands *commands)
{
    for (size_t i = commands->next; i < commands->count; i++) {
        free(commands->items[i].work);
        vclock_clear(&commands->items[i].past);
    }
    free(commands->items);
}

static void member_destroy(Member *member)
{
    size_t cursor = 0;

    for (Object *object; (object = map_next(&member->objects, &cursor));)
        position_clear(&object->position);
    commands_clear(&member->commands);
    commands_clear(&member->tail);
    position_clear(&(Position){member->nesting.ended, member->nesting.past});
    vclock_clear(&member->ended);
    arena_release(&member->arena);
    free(member);
}

/* False while it waits. */
static bool run_own_work(Member *member, Work *first, bool nonblocking)
{
    Work *work = member->work ? member->work : first;
    Origin own = work->origin;

    work->origin = first->origin;
    work->origin.call = own.call;
    work->origin.at = own.at;
    work->origin.nesting = &member->nesting;
    work->origin.overlapped = work == first ? own.overlapped : (Moment){0};
    work->context = first->context;
    bool has_ended = work_is_kernel(work)
                         ? kernel_work_run((KernelWork *)work, &member->runtime, nonblocking)
                         : work->run(work, nonblocking);
    first->origin.nesting = NULL;
    if (!has_ended)
        return false;
    member->has_ended = true;
    free(member->work);
    member->work = NULL;
    FOR_EACH (buffer, member->buffers)
        memory_free(*buffer, NULL);
    free((void *)member->buffers.items);
    if (IS_WANTED(family_ended)) {
        vclock_join(&member->ended, member->nesting.ended);
        add_ended(&member->ended, member->nesting.number);
    }
    return true;
}

static bool take_command(Member *member, Commands *commands, Command *command)
{
    pthread_mutex_lock(&member->family->lock);
    bool has_one = commands->next < commands->count;
    if (has_one)
        *command = commands->items[commands->next++];
    member->runtime.has_commands = member->commands.next < member->commands.count;
    pthread_mutex_unlock(&member->family->lock);
    return has_one;
}

static void enter(Member *parent, Command command, Nesting nesting)
{
    Member *child = member_create(parent->family, parent, nesting);

    if (!child) {
        free(command.work);
        return;
    }
    child->work = command.work;
    child->stream = command.to;
    parent->family->current = child;
}

static void obey(Member *member, Command command)
{
    Position start = {vclock_retain(member->nesting.ended), command.past};

    if (command.replaces)
        position_clear(&command.to->position);
    if (command.from)
        position_join(&start, command.from->position);
    if (command.to) {
        position_join(&command.to->position, start);
        position_join(&start, command.to->position);
    }
    if (command.work)
        enter(member, command, (Nesting){0, start.ended, &member->nesting, start.past});
    else
        position_clear(&start);
}

/* The last one takes its parent's place, so that a chain of them needs no more memory than one. */
static void obey_tail(Member *member, Command command)
{
    vclock_clear(&command.past);
    enter(member, command,
          (Nesting){0, vclock_retain(member->ended), member->nesting.running,
                    vclock_retain(member->nesting.past)});
    Member *child = member->family->current;
    if (child == member || member->tail.next < member->tail.count)
        return;
    child->parent = member->parent;
    child->stream = member->stream;
    WITH_LOCK(&member->family->lock, member->family->pending -= member->nesting.number > 1);
    member_destroy(member);
}

static void leave(Member *member)
{
    Family *family = member->family;

    if (member->stream)
        vclock_join(&member->stream->position.ended, member->ended);
    if (member->parent)
        vclock_join(&member->parent->ended, member->ended);
    WITH_LOCK(&family->lock, family->pending -= member->nesting.number > 1);
    family->current = member->parent;
    member_destroy(member);
}

/* False while it waits for something outside the family. */
static bool advance(Member *member, Work *first, bool nonblocking)
{
    Command command;

    if (take_command(member, &member->commands, &command))
        obey(member, command);
    else if (!member->has_ended)
        return run_own_work(member, first, nonblocking) || member->runtime.has_commands;
    else if (take_command(member, &member->tail, &command))
        obey_tail(member, command);
    else
        leave(member);
    return true;
}

static Family *family_create(const KernelWork *first)
{
    Family *family = malloc(sizeof *family);

    if (!family)
        return NULL;
    *family =
        (Family){first->work.context, first->call.function, .lock = PTHREAD_MUTEX_INITIALIZER};
    family->current = member_create(family, NULL, (Nesting){0});
    return family;
}

bool family_run(Work *work, bool nonblocking)
{
    KernelWork *first = (KernelWork *)work;
    Family *family = first->family = first->family ? first->family : family_create(first);

    if (!family) {
        work->context->sticky = CUDA_ERROR_OUT_OF_MEMORY;
        return true;
    }
    while (family->current)
        if (!advance(family->current, work, nonblocking) && nonblocking)
            return false;
    ANNOUNCE(family_ended, family->shadow);
    free(family);
    first->family = NULL;
    return true;
}
