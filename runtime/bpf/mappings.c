/* The part "objects" in BPF.  It cannot hold a file, so it notes where the loader may find one. */
#include "cpu/bpf.h"
#include "bpf/areas.h"
#include "symbols/objects.h"

#define PIECE (STP_BPF_GUARD / 2)
#define ROOM_FOR_LATER_TABLES (4 << 20)

#define THREAD_BITS 4
#define WAYS 4

/* From Linux 6.4 a process counts the changes to its mappings, so they need not be looked up again
 * until there has been one.  Each context keeps a few for each of a few threads. */
struct recent {
	u64 thread, changes;
	u32 next;
	struct stp_mapping mappings[WAYS];
};

static struct stp_scratch recents;

static bool counts_changes(void)
{
	return SIZE_OF_MEMBER(mm_struct, mm_lock_seq) == sizeof(u32);
}

static struct recent *recent_of_thread(const struct stp_context *c)
{
	u64 thread = OF_TASK(start_time) ^ OF_TASK(self_exec_id) << 48 ^ (u64)OF_TASK(pid) << 24;
	u64 changes = (u32)stp_peek_word(OF_TASK(mm) + OFFSET_OF(mm_struct, mm_lock_seq));
	struct recent *recent = (struct recent *)recents.of_cpu[c->cpu] +
				(stp_hash_long(0, (s64)thread) >> (64 - THREAD_BITS));

	if (recent->thread != thread || recent->changes != changes)
		*recent = (struct recent){ thread, changes };
	return recent;
}

void stp_space_open(struct stp_context *c, struct stp_space *space, u32 process)
{
	*space = (struct stp_space){ .process = process,
				     .is_live = process && process == stp_current_process() };
}

void stp_space_close(struct stp_context *c, struct stp_space *space)
{
}

static noinline void fill_object(struct stp_object *object, const struct stp_area *area, u64 image,
				 u32 size)
{
	struct stp_bpf_file *file = size ? NULL : stp_describe_file(area, object->key);

	object->image_size = size;
	object->source = size ? (void *)image : file;
	object->path = file ? file->path : NULL;
	stp_string_copy(object->name, size ? "vdso" : "?", sizeof(object->name));
	/* Pairs with is_ready() in symbols/objects.c. */
	__atomic_store_n(&object->is_ready, true, __ATOMIC_RELEASE);
}

/* As in symbols/mappings.c. */
static u32 object_of(const struct stp_area *area)
{
	u64 image = 0, key;
	u32 size = area->file ? 0 : stp_vdso_image(area->start, &image), number;
	bool is_new;

	if (size)
		key = stp_hash_long(0, (s64)image);
	else
		key = area->file && !(area->flags & VM_SHARED) ? stp_key_of_file(area->file) : 0;
	number = key ? stp_meet_object(key, &is_new) : 0;
	if (number && is_new)
		fill_object(&stp_objects[number], area, image, size);
	return number;
}

bool stp_find_mapping(struct stp_context *c, u64 address, struct stp_mapping *mapping)
{
	struct recent *recent = counts_changes() ? recent_of_thread(c) : NULL;
	struct stp_area area;

	for (u32 way = 0; recent && way < WAYS; way++) {
		if (address >= recent->mappings[way].start && address < recent->mappings[way].end) {
			*mapping = recent->mappings[way];
			return true;
		}
	}
	if (!stp_find_area(address, &area))
		return false;
	*mapping = (struct stp_mapping){ area.start, area.end, area.offset, object_of(&area),
					 !!(area.flags & VM_EXEC) };
	if (recent)
		recent->mappings[recent->next++ % WAYS] = *mapping;
	return true;
}

bool stp_is_mapped_to_run(u64 address)
{
	struct stp_area area;

	return stp_find_area(address, &area) && area.flags & VM_EXEC;
}

bool stp_is_bystander(const struct stp_context *c)
{
	return c->may_sleep || c->site->at.kind == STP_AT_TIMER ||
	       c->site->at.kind == STP_AT_INPUT || c->site->at.kind == STP_AT_PROCFS;
}

/* Context, for the rest: a part's hooks. */

static int claim(u64 address)
{
	struct stp_area area;
	u64 number = stp_unclaimed_object(!address			  ? -1
					  : stp_find_area(address, &area) ? (s64)object_of(&area)
									  : 0);
	struct stp_object *object = &stp_objects[number];
	u64 image = (u64)object->source;
	union {
		struct stp_bpf_file file;
		char with_path[sizeof(struct stp_bpf_file) + 1];
	} other = { .with_path = "" };

	if (!number)
		return 0;
	object->is_claimed = object->is_announced = true;
	if (object->image_size)
		other.file =
			(struct stp_bpf_file){ .start = image, .end = image + object->image_size };
	return stp_reply_with(&number, sizeof(number), object->path ? object->source : &other.file);
}

static int keep_table(const struct stp_request *request, u32 size, u64 rows)
{
	int error = stp_check_table(request, size);
	struct stp_table *table = error ? NULL : stp_heap_take(sizeof(*table) + size + 1);

	if (!table)
		return error ?: -ENOMEM;
	for (u64 done = 0; done < size; done += PIECE)
		if (bpf_probe_read_user((char *)table->data + done, min_t(u64, size - done, PIECE),
					rows + done))
			return -EIO;
	stp_keep_table(request, size, table);
	return 0;
}

static int answer(const void *data, u32 size)
{
	const struct stp_bpf_question *question = data;

	if (question->kind == STP_BPF_KEY)
		return stp_answer_key(question->subject);
	if (question->kind == STP_BPF_CLAIM)
		return claim(question->subject);
	return keep_table((const void *)(question + 1), question->number, question->subject);
}

static int open_objects(const struct stp_site *sites, u32 count)
{
	stp_heap_spare += ROOM_FOR_LATER_TABLES;
	if (counts_changes() && stp_scratch_open(&recents, sizeof(struct recent) << THREAD_BITS,
						 "the mappings of user stacks"))
		return -ENOMEM;
	return stp_objects_open(sites, count);
}

STP_PART(objects) = { .name = "objects", .open = open_objects, .receive = answer };
