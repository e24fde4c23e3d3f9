/* Reaches a module's rings: by mapping them, or where that cannot be done by copying. */
#include "loader/backends/module/module.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

static size_t rings_size(const struct program *program)
{
	return (size_t)program->cpu_limit * program->buffer_size;
}

static bool reach_rings(struct program *program)
{
	struct module *module = module_of(program);
	size_t size = rings_size(program);
	void *memory;

	if (module->layout.mapped) {
		memory = mmap(NULL, size, PROT_READ, MAP_SHARED, module->file, 0);
	} else {
		module->fetcher = control_open(program->name);
		if (!module->fetcher)
			return false;
		module->fetched = xcalloc(program->cpu_limit, sizeof(*module->fetched));
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	}
	if (memory == MAP_FAILED)
		return false;
	module->rings = memory;

	/* A child with the mapping would keep the session file open. */
	return madvise(memory, size, MADV_DONTFORK) == 0;
}

bool module_open_buffers(struct program *program)
{
	if (reach_rings(program)) {
		program->rings =
			arena_array(program->arena, struct ring_memory, program->ring_count);
		for (uint32_t cpu = 0; cpu < program->cpu_limit; cpu++)
			program->rings[cpu] =
				(struct ring_memory){ module_of(program)->rings +
							      (size_t)cpu * program->buffer_size,
						      program->buffer_size, cpu };
		return true;
	}
	int error = errno;

	module_close_buffers(program);
	errno = error;
	return false;
}

void module_close_buffers(struct program *program)
{
	struct module *module = module_of(program);

	if (module->rings)
		munmap(module->rings, rings_size(program));
	control_close(module->fetcher);
	free(module->fetched);
	module->rings = NULL;
	module->fetcher = NULL;
	module->fetched = NULL;
}

static bool fetch(struct module *module, uint32_t cpu, uint64_t head)
{
	const uint64_t ring_size = module->layout.buffer_size;

	while (module->fetched[cpu] < head) {
		uint64_t offset = module->fetched[cpu] & (ring_size - 1);
		uint64_t size = MIN(head - module->fetched[cpu], ring_size - offset);

		if (!control_fetch(module->fetcher, cpu, offset,
				   module->rings + cpu * ring_size + offset, size))
			return false;
		module->fetched[cpu] += size;
	}
	return true;
}

bool module_exchange(struct program *program, struct stp_exchange *exchange)
{
	struct module *module = module_of(program);
	uint32_t copies = module->fetcher ? program->cpu_limit : 0;

	/* The reader of a run that was detached does not start from 0. */
	for (uint32_t cpu = 0; cpu < copies; cpu++)
		module->fetched[cpu] = MAX(module->fetched[cpu], exchange->positions[cpu]);
	if (ioctl(module->file, STP_IOCTL_EXCHANGE, exchange) != 0)
		return false;
	for (uint32_t cpu = 0; cpu < copies; cpu++)
		if (!fetch(module, cpu, exchange->positions[cpu]))
			return false;
	return true;
}

bool module_flush(struct program *program, uint64_t *now)
{
	return ioctl(module_of(program)->file, STP_IOCTL_FLUSH, now) == 0;
}
