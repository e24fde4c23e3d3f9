#include "commands/profile/collect.h"

#include "commands/profile/render.h"
#include "common/target/kernel.h"

#include <string.h>
#include <sys/param.h>

/* Each takes two descriptors.  The maps of further processes are looked for only at the end. */
#define MOST_HELD_MAPS 1024

struct address {
	struct stp_frame frame;
	uint64_t generator; /* of anonymous memory: its number in `generators` */
};

static uint32_t generator_of(struct collector *collector, int64_t pid)
{
	struct arena *arena = &collector->raw.arena;
	uint32_t number = key_number(arena, &collector->generators, &pid, sizeof(pid));
	struct code_map map;

	if (number == collector->maps.count && number < MOST_HELD_MAPS) {
		code_map_open(&map, pid);
		vec_push(arena, &collector->maps, map);
	}
	return number;
}

static uint32_t address_of(struct collector *collector, const struct stp_frame *frame, int64_t pid)
{
	struct address address = { .frame = *frame };

	/* One place in a file is one frame, wherever processes have mapped it. */
	address.frame.flags &= STP_FRAME_AFTER_CALL;
	if (frame->kind == STP_FRAME_FILE)
		address.frame.address = frame->offset;
	else if (frame->kind == STP_FRAME_ANONYMOUS)
		address.generator = generator_of(collector, pid);
	else if (frame->kind != STP_FRAME_KERNEL)
		address.frame = (struct stp_frame){ .kind = STP_FRAME_UNMAPPED };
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

uint32_t collector_add(struct collector *collector, const struct stp_stack *sample, uint32_t event,
		       bool is_wanted)
{
	static const struct stp_frame nowhere = { .kind = STP_FRAME_UNMAPPED };
	char command[sizeof(sample->command) + 1] = { 0 };
	union stack_room room;
	struct stack *stack = &room.stack;

	memcpy(command, sample->command, sizeof(sample->command));
	stack->event = event;
	stack->process = profile_add_process(&collector->raw, command, sample->pid);
	stack->cut = is_wanted ? cut_of(sample) : CUT_NONE;
	stack->depth = MIN(sample->kernel_count + sample->user_count, PROFILE_MOST_DEPTH);
	for (uint32_t i = 0; i < stack->depth; i++)
		stack->frames[i] = address_of(collector, &sample->frames[i], sample->pid);
	if (!stack->depth)
		stack->frames[stack->depth++] = address_of(collector, &nowhere, 0);
	return profile_add_stack(&collector->raw, stack, (struct count){ 0 });
}

void collector_count(struct collector *collector, uint32_t stack, uint64_t weight)
{
	collector->raw.counts.items[stack].samples++;
	collector->raw.counts.items[stack].weight += weight;
}

static const struct address *address_at(const struct collector *collector, uint32_t number)
{
	return collector->addresses.keys.items[number].data;
}

static FILE *take_map(struct collector *collector, uint32_t generator)
{
	struct code_map map;

	if (generator < collector->maps.count)
		return code_map_take(&collector->maps.items[generator]);
	code_map_open(&map, *(const int64_t *)collector->generators.keys.items[generator].data);
	return code_map_take(&map);
}

/* The name that a JIT gave to each address, or NULL. */
static const char **generated_names(struct collector *collector)
{
	typedef VEC(struct code_name) name_list;
	struct arena *arena = &collector->raw.arena;
	const char **names = arena_array(arena, const char *, collector->addresses.keys.count + 1);
	name_list *wanted = arena_array(arena, name_list, collector->generators.keys.count + 1);

	for (uint32_t i = 0; i < collector->addresses.keys.count; i++) {
		const struct address *address = address_at(collector, i);
		struct code_name name = { .address = stp_frame_code(&address->frame), .frame = i };

		if (address->frame.kind == STP_FRAME_ANONYMOUS)
			vec_push(arena, &wanted[address->generator], name);
	}
	for (uint32_t i = 0; i < collector->generators.keys.count; i++) {
		FILE *file = take_map(collector, i);

		if (!file)
			continue;
		code_map_read(arena, file, wanted[i].items, wanted[i].count);
		fclose(file);
		vec_each(name, &wanted[i])
			names[name.frame] = name.name;
	}
	return names;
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

static struct frame name_frame(struct collector *collector, const struct stp_frame *frame,
			       const char *generated_name)
{
	struct arena *arena = &collector->raw.arena;
	bool in_kernel = frame->kind == STP_FRAME_KERNEL;

	if (frame->kind == STP_FRAME_UNMAPPED)
		return (struct frame){
			"[no mapping]", "[no mapping]", NULL, 0, FRAME_UNMAPPED, NULL
		};
	if (frame->kind == STP_FRAME_ANONYMOUS) {
		const char *range = arena_printf(arena, "[anon:%llx-%llx]", frame->start,
						 frame->start + (u64)frame->pages * STP_FRAME_PAGE);

		return (struct frame){ generated_name ?: range, range, NULL, 0,
				       FRAME_GENERATED,		NULL };
	}
	struct stp_description it = symboliser_describe(collector->symboliser, frame,
							in_kernel ? collector->wants_kernel_lines
								  : collector->wants_user_lines);
	const char *object = it.object ?: in_kernel ? "kernel" : "unknown";

	return (struct frame){ it.name ?: arena_printf(arena, "[%s]", short_object(object)),
			       in_kernel ? arena_printf(arena, "[%s]", object) : object,
			       it.file,
			       it.file ? it.line : 0,
			       in_kernel ? FRAME_KERNEL : FRAME_USER,
			       build_id_of(collector, frame, it.object) };
}

/* An event that the kernel raises by a call has the way to our handler on top of its stack. */
static bool is_delivery(const struct address *address, const struct frame *frame)
{
	return frame->kind == FRAME_KERNEL && address->frame.flags & STP_FRAME_AFTER_CALL &&
	       (starts_with(frame->name, "__traceiter_") ||
		starts_with(frame->name + strspn(frame->name, "_"), "perf_"));
}

static void add_named(const struct collector *collector, struct profile *profile,
		      const uint32_t *frames, uint32_t number)
{
	const struct stack *raw = profile_stack(&collector->raw, number);
	const struct process *process = profile_process(&collector->raw, raw->process);
	union stack_room room;
	struct stack *stack = &room.stack;
	uint32_t first = 0;

	while (first + 1 < raw->depth &&
	       is_delivery(address_at(collector, raw->frames[first]),
			   profile_frame(profile, frames[raw->frames[first]])))
		first++;
	stack->event = raw->event;
	stack->process = profile_add_process(profile, process->command, process->pid);
	stack->cut = raw->cut;
	stack->depth = raw->depth - first;
	for (uint32_t i = 0; i < stack->depth; i++)
		stack->frames[i] = frames[raw->frames[first + i]];
	profile_add_stack(profile, stack, collector->raw.counts.items[number]);
}

void collector_finish(struct collector *collector, struct profile *profile)
{
	uint32_t address_count = collector->addresses.keys.count;
	uint32_t *frames = arena_array(&collector->raw.arena, uint32_t, address_count + 1);
	const char **names = generated_names(collector);

	for (uint32_t i = 0; i < address_count; i++)
		frames[i] = profile_add_frame(
			profile, name_frame(collector, &address_at(collector, i)->frame, names[i]));
	vec_each(count, &collector->raw.counts)
		if (count.samples)
			add_named(collector, profile, frames, count_index);
	profile_free(&collector->raw);
	symboliser_free(collector->symboliser);
	*collector = (struct collector){ 0 };
}
