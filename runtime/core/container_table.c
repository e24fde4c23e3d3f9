/* Containers, by the ids of their cgroups. */
#include "compat/basics.h"
#include "stp_containers.h"
#include "stp_context.h"
#include "stp_module.h"

static struct containers {
	u64 slots[STP_CONTAINER_SLOTS];
	struct stp_container names[STP_MOST_CONTAINERS];
} * all;

int stp_containers_are_known;

/* 0 if it is in none.  The acquire pairs with the release in receive_note(). */
static u64 slot_of(u64 cgroup)
{
	for (u32 i = 0; all && cgroup && i < STP_CONTAINER_REACH; i++) {
		u64 value = __atomic_load_n(&all->slots[(cgroup + i) % STP_CONTAINER_SLOTS],
					    __ATOMIC_ACQUIRE);

		if (!value || value >> STP_CONTAINER_ID_SHIFT == cgroup)
			return value;
	}
	return 0;
}

int stp_container_was_chosen(u64 cgroup)
{
	return !!(slot_of(cgroup) & STP_CONTAINER_IS_CHOSEN);
}

const struct stp_container *stp_container_of(u64 cgroup)
{
	u64 value = slot_of(cgroup);

	return value ? &all->names[value % STP_MOST_CONTAINERS] : STP_NULL;
}

static int receive_note(const void *data, u32 size)
{
	const struct stp_container_note *note = data;

	if (size != sizeof(*note) || !all)
		return -EINVAL;
	if (note->container.name[0])
		__builtin_memcpy(&all->names[note->value % STP_MOST_CONTAINERS], &note->container,
				 sizeof(note->container));
	WRITE_ONCE(stp_containers_are_known, 1);
	__atomic_store_n(&all->slots[note->slot % STP_CONTAINER_SLOTS], note->value,
			 __ATOMIC_RELEASE);
	return 0;
}

static int open_containers(const struct stp_site *sites, u32 count)
{
	all = stp_alloc(sizeof(*all), -1, "the names of containers");
	return all ? 0 : -ENOMEM;
}

static void close_containers(void)
{
	stp_free(all);
	all = STP_NULL;
}

STP_PART(containers) = {
	.name = "containers",
	.open = open_containers,
	.close = close_containers,
	.receive = receive_note,
};
