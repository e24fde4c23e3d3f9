#include "commands/profile/collect.h"

#include "common/system/containers.h"
#include "commands/profile/render.h"
#include "common/target/kernel.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

struct address {
	struct stp_frame frame;
	int32_t pid; /* of generated code */
	uint32_t is_timed;
};

static uint32_t address_of(struct collector *collector, const struct stp_frame *frame, int32_t pid)
{
	struct address address = { .frame = *frame };

	/* One place in a file is one frame, wherever processes have mapped it. */
	address.frame.flags &= STP_FRAME_AFTER_CALL;
	if (frame->kind == STP_FRAME_FILE) {
		address.frame.address = frame->offset;
	} else if (frame->kind == STP_FRAME_ANONYMOUS) {
		address.pid = pid;
		address.is_timed = symboliser_is_timed(collector->symboliser, pid);
	} else if (frame->kind != STP_FRAME_KERNEL && frame->kind != STP_FRAME_INTERPRETED) {
		address.frame = (struct stp_frame){ .kind = STP_FRAME_UNMAPPED };
	}
	return key_number(&collector->raw.arena, &collector->addresses, &address, sizeof(address));
}

static enum stack_cut cut_of(const struct stp_stack *stack)
{
	switch (stack->user_cut ?: stack->kernel_cut) {
	case STP_CUT_NONE:
		return CUT_NONE;
	case STP_CUT_DEPTH:
		return CUT_DEPTH;
	case STP_CUT_UNREADABLE:
		return CUT_UNREADABLE;
	case STP_CUT_NOT_LOADED:
		return CUT_NOT_LOADED;
	case STP_CUT_BUSY:
		return CUT_BUSY;
	default:
		return CUT_NO_RULE;
	}
}

/* A process that is in a container has that one's name after its own. */
static uint32_t process_of(struct collector *collector, const char *command, int32_t pid)
{
	struct arena *arena = &collector->raw.arena;
	char key[sizeof("-2147483648")], title[128];

	snprintf(key, sizeof(key), "%d", pid);
	const char *container = table_get(&collector->containers, key);

	if (!container) {
		container = (pid > 0 ? container_of_process(arena, pid).name : NULL) ?: "";
		table_put(arena, &collector->containers, arena_strdup(arena, key),
			  (void *)container);
	}
	snprintf(title, sizeof(title), *container ? "%s@%s" : "%s", command, container);
	return profile_add_process(&collector->raw, title, pid);
}

uint32_t collector_add(struct collector *collector, const struct stp_stack *sample, uint32_t event,
		       bool is_wanted)
{
	static const struct stp_frame nowhere = { .kind = STP_FRAME_UNMAPPED };
	char command[sizeof(sample->command) + 1] = { 0 };
	union stack_room room;
	struct stack *stack = &room.stack;

	memcpy(command, sample->command, sizeof(sample->command));
	stack->event = event;
	stack->process = process_of(collector, command, sample->pid);
	stack->cut = is_wanted ? cut_of(sample) : CUT_NONE;
	stack->depth = MIN(sample->kernel_count + sample->user_count, PROFILE_MOST_DEPTH);
	for (uint32_t i = 0; i < stack->depth; i++)
		stack->frames[i] = address_of(collector, &sample->frames[i], sample->pid);
	if (!stack->depth)
		stack->frames[stack->depth++] = address_of(collector, &nowhere, 0);
	return profile_add_stack(&collector->raw, stack, (struct count){ 0 });
}

static const struct address *address_at(const struct collector *collector, uint32_t number)
{
	return collector->addresses.keys.items[number].data;
}

void collector_count(struct collector *collector, uint32_t number, uint64_t weight, uint64_t time)
{
	const struct stack *stack = profile_stack(&collector->raw, number);

	for (uint32_t i = 0; i < stack->depth; i++) {
		if (!address_at(collector, stack->frames[i])->is_timed)
			continue;
		vec_push(&collector->raw.arena, &collector->timed,
			 ((struct timed_sample){ number, weight, time }));
		return;
	}
	collector->raw.counts.items[number].samples++;
	collector->raw.counts.items[number].weight += weight;
}

static const char *build_id_of(struct collector *collector, const struct stp_frame *frame,
			       const char *object)
{
	struct arena *arena = &collector->raw.arena;
	const char *path, *id = NULL;

	if (frame->kind != STP_FRAME_KERNEL) {
		symboliser_identify(collector->symboliser, frame->object, &path, &id);
		return id;
	}
	object = object ?: "kernel";
	id = table_get(&collector->kernel_ids, object);
	if (!id) {
		id = same_text(object, "kernel") ? kernel_running_build_id(arena)
						 : kernel_module_build_id(arena, object);
		table_put(arena, &collector->kernel_ids, object, (void *)id);
	}
	return id;
}

static struct frame generated_frame(struct collector *collector, const struct stp_frame *frame,
				    const char *name)
{
	const char *range = arena_printf(&collector->raw.arena, "[anon:%llx-%llx]", frame->start,
					 frame->start + (u64)frame->pages * STP_FRAME_PAGE);

	return (struct frame){ name ?: range, range, NULL, 0, FRAME_GENERATED, NULL };
}

static struct frame described_frame(struct collector *collector, const struct stp_frame *frame,
				    const struct stp_description *it)
{
	struct arena *arena = &collector->raw.arena;
	bool in_kernel = frame->kind == STP_FRAME_KERNEL;
	const char *object = it->object ?: in_kernel ? "kernel" : "unknown";
	const char *name =
		it->is_inlined ? arena_printf(arena, "%s (inlined)", it->name) : it->name;

	if (frame->kind == STP_FRAME_UNMAPPED)
		return (struct frame){
			"[no mapping]", "[no mapping]", NULL, 0, FRAME_UNMAPPED, NULL
		};
	if (frame->kind == STP_FRAME_ANONYMOUS)
		return generated_frame(collector, frame, name);
	/* A function is known by its name and its object, which for an interpreter is the source.
	 */
	if (it->is_interpreted)
		return (struct frame){ name,
				       it->file ?: arena_printf(arena, "[%s]", object),
				       it->line ? it->file : NULL,
				       it->line,
				       FRAME_GENERATED,
				       NULL };
	return (struct frame){ name ?: arena_printf(arena, "[%s]", short_object(object)),
			       in_kernel ? arena_printf(arena, "[%s]", object) : object,
			       it->file,
			       it->file ? it->line : 0,
			       in_kernel ? FRAME_KERNEL : FRAME_USER,
			       build_id_of(collector, frame, it->object) };
}

/* What an address is in the profile: its frames, innermost first, and the name that it had when
 * they were made. */
struct named {
	VEC(uint32_t) frames;
	const char *name;
};

static const struct named *name_address(struct collector *collector, struct profile *profile,
					struct named *all, uint32_t number, uint64_t time)
{
	const struct address *address = address_at(collector, number);
	struct stp_description found[MOST_EXPANDED];
	struct named *named = &all[number];

	if (named->frames.count && !address->is_timed)
		return named;
	uint32_t count = symboliser_expand(
		collector->symboliser, &address->frame, (struct sighting){ address->pid, time },
		address->frame.kind == STP_FRAME_KERNEL ? collector->wants_kernel_lines
							: collector->wants_user_lines,
		found);

	if (named->frames.count && named->name == found->name)
		return named;
	named->name = found->name;
	named->frames.count = 0;
	for (uint32_t i = 0; i < count; i++)
		vec_push(&collector->raw.arena, &named->frames,
			 profile_add_frame(profile,
					   described_frame(collector, &address->frame, &found[i])));
	return named;
}

static void add_frames(struct stack *stack, const struct named *named)
{
	vec_each(frame, &named->frames) {
		if (stack->depth < PROFILE_MOST_DEPTH)
			stack->frames[stack->depth++] = frame;
		else
			stack->cut = CUT_DEPTH;
	}
}

/* An event that the kernel raises by a call has the way to our handler on top of its stack. */
static bool is_delivery(const struct address *address, const struct frame *frame)
{
	return frame->kind == FRAME_KERNEL && address->frame.flags & STP_FRAME_AFTER_CALL &&
	       (starts_with(frame->name, "__traceiter_") ||
		starts_with(frame->name + strspn(frame->name, "_"), "perf_"));
}

static void add_named(struct collector *collector, struct profile *profile, struct named *all,
		      uint32_t number, struct count count, uint64_t time)
{
	const struct stack *raw = profile_stack(&collector->raw, number);
	const struct process *process = profile_process(&collector->raw, raw->process);
	union stack_room room;
	struct stack *stack = &room.stack;

	stack->event = raw->event;
	stack->process = profile_add_process(profile, process->command, process->pid);
	stack->cut = raw->cut;
	stack->depth = 0;
	for (uint32_t i = 0; i < raw->depth; i++) {
		const struct named *named =
			name_address(collector, profile, all, raw->frames[i], time);

		if (stack->depth || i + 1 == raw->depth ||
		    !is_delivery(address_at(collector, raw->frames[i]),
				 profile_frame(profile, named->frames.items[0])))
			add_frames(stack, named);
	}
	profile_add_stack(profile, stack, count);
}

static void note_unnamed(const struct collector *collector, struct profile *profile,
			 const struct named *all)
{
	uint64_t unnamed = 0, total = collector->timed.count;

	vec_each(count, &collector->raw.counts) {
		uint32_t top = profile_stack(&collector->raw, count_index)->frames[0];

		total += count.samples;
		if (address_at(collector, top)->frame.kind == STP_FRAME_ANONYMOUS && !all[top].name)
			unnamed += count.samples;
	}
	if (unnamed > total / 20)
		vec_push(&profile->arena, &profile->notes,
			 profile_text(
				 profile,
				 "Some generated code has no names.  Have its program write a perf "
				 "map or a jitdump file: "
				 "Node with --perf-prof, Java with -XX:+PreserveFramePointer "
				 "-XX:+UnlockDiagnosticVMOptions "
				 "-XX:+DumpPerfMapAtExit, and .NET with DOTNET_PerfMapEnabled=1."));
}

void collector_finish(struct collector *collector, struct profile *profile)
{
	struct named *all = arena_array(&collector->raw.arena, struct named,
					collector->addresses.keys.count + 1);

	vec_each(count, &collector->raw.counts)
		if (count.samples)
			add_named(collector, profile, all, count_index, count, UINT64_MAX);
	vec_each(sample, &collector->timed)
		add_named(collector, profile, all, sample.stack, (struct count){ 1, sample.weight },
			  sample.time);
	note_unnamed(collector, profile, all);
	profile_free(&collector->raw);
	symboliser_free(collector->symboliser);
	*collector = (struct collector){ 0 };
}
