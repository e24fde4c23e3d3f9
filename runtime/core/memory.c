/* Counted allocation, and the contexts. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/hit.h"
#include "core/session.h"
#include "stp_marks.h"

/* Each block starts with its size, in a cache line of its own. */
#define HEADER 64

struct stp_context **stp_contexts __read_mostly;
u32 stp_cpu_limit __read_mostly;
DEFINE_PER_CPU(struct stp_context *, stp_this_context);
u64 stp_memory_used, stp_most_memory;

static void charge(s64 bytes)
{
	u64 used = __atomic_add_fetch(&stp_memory_used, bytes, __ATOMIC_RELAXED);

	for (u64 most; (most = READ_ONCE(stp_most_memory)) < used;)
		cmpxchg64(&stp_most_memory, most, used);
}

/* All that the module holds stays within three quarters of what would be free without it. */
static u64 spare_bytes(void)
{
	u64 used = READ_ONCE(stp_memory_used);
	u64 most = ((u64)si_mem_available() * PAGE_SIZE + used) / 4 * 3;

	return most - min(most, used);
}

int stp_passes_memory_limit(u64 more)
{
	u64 limit_kb = stp_module.limits.memory_kb;

	return limit_kb && (READ_ONCE(stp_memory_used) + more) / 1024 > limit_kb;
}

int stp_check_room(u64 size, const char *purpose)
{
	u64 spare = spare_bytes();

	if (size > spare)
		return stp_start_error(-ENOMEM,
				       "%s needs %llu KB, but this machine can spare only %llu KB; "
				       "declare smaller arrays, or lower -DMAXMAPENTRIES or "
				       "-DMAXSTRINGLEN",
				       purpose, size / 1024 + 1, spare / 1024);
	if (stp_passes_memory_limit(size))
		return stp_start_error(-ENOMEM,
				       "%s needs %llu KB, which takes the script past its limit of "
				       "%llu KB; raise it with -DSTP_MAXMEMORY=KB",
				       purpose, size / 1024 + 1, stp_module.limits.memory_kb);
	return 0;
}

static void *count_block(u64 *block, u64 size)
{
	*block = size;
	charge(size);
	return (char *)block + HEADER;
}

void *stp_alloc_quietly(u64 size)
{
	u64 *block = NULL;

	if (size <= spare_bytes())
		block = kvmalloc(size + HEADER, GFP_KERNEL | __GFP_NOWARN);
	return block ? count_block(block, size + HEADER) : NULL;
}

void *stp_alloc(u64 size, int cpu, const char *purpose)
{
	const gfp_t how = GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	int node = cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);
	u64 *block;

	if (stp_injected_fault(purpose) || stp_check_room(size, purpose))
		return NULL;

	/* The slabs that serve multiples of 128 are aligned to cache lines. */
	size = round_up(size + HEADER, 128);
	block = size <= 8 * PAGE_SIZE ? kmalloc_node(size, how, node) : NULL;
	if (!block)
		block = vzalloc_node(size, node);
	if (!block) {
		stp_start_error(-ENOMEM, "the kernel has no memory for %s (%llu KB)", purpose,
				size / 1024 + 1);
		return NULL;
	}
	return count_block(block, size);
}

void stp_free(void *memory)
{
	u64 *block;

	if (!memory)
		return;
	block = (u64 *)((char *)memory - HEADER);
	charge(-*block);
	kvfree(block);
}

int stp_contexts_open(void)
{
	const char *purpose = "the handlers' working memory";
	u64 own_size = round_up(stp_module.own_size, 64);
	u64 size = sizeof(struct stp_context) + own_size + stp_module.frame_size;
	int cpu;

	if (stp_check_room((size + stp_error_text_size()) * num_possible_cpus(), purpose))
		return -ENOMEM;
	stp_contexts = stp_alloc(nr_cpu_ids * sizeof(*stp_contexts), -1, purpose);
	if (!stp_contexts)
		return -ENOMEM;
	stp_cpu_limit = nr_cpu_ids;
	stp_stack_margin = stp_module.limits.stack_bytes;
	for_each_possible_cpu(cpu) {
		struct stp_context *c =
			stp_alloc(size + STP_MARKED_SIZE(stp_error_text_size()), cpu, purpose);

		if (!c)
			return -ENOMEM;
		c->cpu = cpu;
		c->frame = (char *)c->own + own_size;
		c->error_text = (char *)c + size;
		stp_contexts[cpu] = c;
		per_cpu(stp_this_context, cpu) = c;
	}
	return 0;
}

void stp_contexts_close(void)
{
	while (stp_cpu_limit)
		stp_free(stp_contexts[--stp_cpu_limit]);
	stp_free(stp_contexts);
	stp_contexts = NULL;
}
