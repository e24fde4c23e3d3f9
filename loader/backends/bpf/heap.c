/* The heap and the other maps, and the move to a larger heap. */
#include "loader/backends/bpf/run.h"

#include "common/system/bpf_rights.h"
#include "stp_module.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define MB (UINT64_C(1) << 20)
#define MOST_IN_RINGS (96 * MB)
#define OLD_MAPPING (3 * (size_t)STP_BPF_GUARD) /* as far as the header */
#define SECOND INT64_C(1000000000)

static uint64_t power_above(uint64_t size)
{
	return UINT64_C(1) << (64 - __builtin_clzll((size - 1) | 1));
}

static uint64_t power_below(uint64_t size)
{
	return power_above(size + 1) / 2;
}

static uint64_t machine_memory(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static int new_heap(uint64_t size)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);

	return bpf_map_create(BPF_MAP_TYPE_ARRAY, "spile_heap", sizeof(uint32_t),
			      size + 2 * (uint64_t)STP_BPF_GUARD, 1, &options);
}

/* A child with the mapping would keep the heap. */
static void *map_heap(int fd, void *where, size_t size)
{
	void *mapping = mmap(where, size, PROT_READ | PROT_WRITE,
			     MAP_SHARED | (where ? MAP_FIXED : 0), fd, 0);

	return mapping == MAP_FAILED || madvise(mapping, size, MADV_DONTFORK) ? NULL : mapping;
}

/* A record may take half of a ring, and have many full strings. */
static void size_rings(struct stp_bpf_header *header, uint32_t asked)
{
	uint64_t each = MIN(machine_memory() / 16, MOST_IN_RINGS / 3 * 2) / header->cpus;
	uint64_t usual = MIN(header->flags & STP_MODULE_STREAMS ? 4 * MB : MB, each);
	uint64_t least = power_below(32 * (uint64_t)header->string_size);

	header->buffer_size =
		asked ? power_above(asked) : MAX(power_below(MAX(usual, MB / 8)), least);
	header->nested_buffer_size = MIN(MAX(least / 2, MB / 16), header->buffer_size);
}

static void describe_run(const struct bpf_run *run, struct stp_bpf_header *header,
			 const struct stp_settings *settings)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	header->cpus = libbpf_num_possible_cpus();
	header->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	header->page_shift = __builtin_ctzl(sysconf(_SC_PAGESIZE));
	header->hz = (SECOND + tick.tv_nsec / 2) / tick.tv_nsec;
	header->target = settings->target;
	header->loader_pid = getpid();
	header->tai_offset =
		(clock_ns(CLOCK_TAI) - clock_ns(CLOCK_REALTIME) + SECOND / 2) / SECOND * SECOND;
	strncpy(header->name, run->program->name, sizeof(header->name) - 1);
	size_rings(header, settings->buffer_size);
}

static enum stp_bpf_bound bound_at(const struct bpf_run *run, uint64_t size)
{
	if (size < run->most_size)
		return 0;
	return size < STP_BPF_MOST_HEAP ? STP_BPF_BY_SHARE : STP_BPF_BY_BPF;
}

static bool open_ushers(struct bpf_run *run)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int map = run->maps[STP_BPF_USHERS] =
		keep_descriptor(run, bpf_map_create(BPF_MAP_TYPE_ARRAY, "spile_ushers", 4,
						    sizeof(*run->ushers), 1, &options));

	run->ushers = map < 0 ? NULL : map_heap(map, NULL, sizeof(*run->ushers));
	if (run->ushers)
		arc4random_buf(&run->ushers->token, sizeof(run->ushers->token));
	return run->ushers;
}

static bool open_small_maps(struct bpf_run *run)
{
	LIBBPF_OPTS(bpf_map_create_opts, read_only, .map_flags = BPF_F_RDONLY_PROG);
	const char format[8] = STP_BPF_SYMBOL_FORMAT;
	int *maps = run->maps;

	maps[STP_BPF_FORMAT] = keep_descriptor(
		run, bpf_map_create(BPF_MAP_TYPE_ARRAY, "spile_format", 4, 8, 1, &read_only));
	if (bpf_map_update_elem(maps[STP_BPF_FORMAT], &(uint32_t){ 0 }, format, 0) ||
	    bpf_map_freeze(maps[STP_BPF_FORMAT]))
		return false;
	if (program_of_type(run, PROGRAM_SHARED)) {
		maps[STP_BPF_SHARED] = new_program_array(run);
		maps[STP_BPF_SENDERS] =
			keep_descriptor(run, bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY,
							    "spile_senders", 4, 8, 1, NULL));
	}
	return (!program_of_type(run, PROGRAM_USHER) || open_ushers(run)) &&
	       open_bell(run, &run->data_bell, STP_BPF_DATA_BELL) &&
	       open_bell(run, &run->news_bell, STP_BPF_NEWS_BELL);
}

bool open_heap(struct bpf_run *run, const struct stp_settings *settings)
{
	const char *image = run->object.sections[SECTION_IMAGE].data;
	struct stp_bpf_header header;

	memcpy(&header, image, sizeof(header));
	describe_run(run, &header, settings);
	uint64_t fixed = stp_bpf_rings_end(&header) + STP_BPF_GUARD;

	if (fixed > STP_BPF_MOST_HEAP / 8 * 7)
		return complain(
			"cannot run %s: its buffers and working memory need %llu MB on these %u "
			"CPUs, and BPF can address only %u; ask for smaller buffers, lower "
			"-DMAXSTRINGLEN, or run it as a module",
			run->program->name, (u64)(fixed / MB), header.cpus,
			STP_BPF_MOST_HEAP >> 20);
	run->most_size =
		header.memory_limit ? STP_BPF_MOST_HEAP : power_below(machine_memory() / 4 + fixed);
	run->most_size = MIN(MAX(run->most_size, power_above(fixed + MB)), STP_BPF_MOST_HEAP);
	header.size = MIN(power_above(fixed + header.reserve), run->most_size);
	header.is_full_grown = bound_at(run, header.size);
	run->maps[STP_BPF_HEAP] = keep_descriptor(run, new_heap(header.size));
	run->mapped = roundup(fixed, sysconf(_SC_PAGESIZE));
	if (run->maps[STP_BPF_HEAP] < 0 || !open_small_maps(run) ||
	    !(run->mapping = map_heap(run->maps[STP_BPF_HEAP], NULL, run->mapped)))
		return complain("cannot load %s as BPF: %s", run->program->name,
				bpf_refusal(errno));
	memcpy(header_of(run), image, run->object.sections[SECTION_IMAGE].size);
	header.token = run->ushers ? run->ushers->token : 0;
	*header_of(run) = header;
	return true;
}

void let_child_have_heap(struct bpf_run *run, bool may_have)
{
	int advice = may_have ? MADV_DOFORK : MADV_DONTFORK;

	madvise(run->mapping, run->mapped, advice);
	if (run->ushers)
		madvise(run->ushers, sizeof(*run->ushers), advice);
	vec_each(header, &run->old_headers)
		madvise((char *)header - STP_BPF_GUARD - STP_BPF_HEADER, OLD_MAPPING, advice);
}

void close_heap(struct bpf_run *run)
{
	if (run->mapping)
		munmap(run->mapping, run->mapped);
	if (run->ushers)
		munmap(run->ushers, sizeof(*run->ushers));
	vec_each(header, &run->old_headers)
		munmap((char *)header - STP_BPF_GUARD - STP_BPF_HEADER, OLD_MAPPING);
}

/* Gives the copy of each program that is for the new heap, and names it as its successor. */
static struct loaded *load_successors(struct bpf_run *run, int heap, uint64_t size)
{
	struct loaded *next = arena_array(&run->arena, struct loaded, run->loaded.count);
	int maps[STP_BPF_MAPS];

	memcpy(maps, run->maps, sizeof(maps));
	maps[STP_BPF_HEAP] = heap;
	vec_each(old, &run->loaded) {
		struct loaded *new = &next[old_index];

		*new = *old;
		if (!uses_heap(run->programs.items[old->how.number - 1].type))
			continue;
		if (old->successor >= 0)
			maps[STP_BPF_SUCCESSOR] = new->successor = new_program_array(run);
		new->fd = load_code(run, old->how, maps, size, 0);
		if (new->fd < 0 ||
		    (old->successor >= 0 &&
		     bpf_map_update_elem(old->successor, &(uint32_t){ 0 }, &new->fd, 0)))
			return NULL;
	}
	return next;
}

/* Hits that find no context are still counted in the old header. */
static bool move_to(struct bpf_run *run, uint64_t size)
{
	struct loading how = { .number = program_of_type(run, PROGRAM_MOVER) };
	int heap = run->maps[STP_BPF_NEXT_HEAP] = keep_descriptor(run, new_heap(size));
	struct loaded *next = heap < 0 ? NULL : load_successors(run, heap, size);
	int mover = next ? load_code(run, how, run->maps, header_of(run)->size, size) : -1;
	char *old = mover < 0 ? NULL : map_heap(run->maps[STP_BPF_HEAP], NULL, OLD_MAPPING);

	if (!old)
		return false;
	pthread_mutex_lock(&run->quick_lock);
	pthread_mutex_lock(&run->ring_lock);
	if (!run_holder(run, mover, run->programs.items[how.number - 1].start, (int64_t)size) ||
	    !map_heap(heap, run->mapping, run->mapped))
		die("cannot move %s to a larger heap: %m", run->program->name);
	vec_push(&run->arena, &run->old_headers, (void *)(old + STP_BPF_GUARD + STP_BPF_HEADER));
	run->maps[STP_BPF_HEAP] = heap;
	vec_each(loaded, &run->loaded)
		*loaded = next[loaded_index];
	pthread_mutex_unlock(&run->ring_lock);
	pthread_mutex_unlock(&run->quick_lock);
	return true;
}

bool grow_heap(struct bpf_run *run)
{
	HOLD_LOCK(run);
	uint64_t size = MIN(power_above(header_of(run)->wanted_size), run->most_size);

	if (size <= header_of(run)->size || header_of(run)->is_full_grown)
		return false;
	bool has_moved = move_to(run, size);

	header_of(run)->is_full_grown = has_moved ? bound_at(run, size) : STP_BPF_BY_KERNEL;
	return has_moved;
}

bool give_heap_time(struct bpf_run *run)
{
	if (!__atomic_exchange_n(&header_of(run)->loader_owes_time, 0, __ATOMIC_RELAXED))
		return false;
	grow_heap(run);
	return true;
}
