/* The loader's half of runtime/bpf/return_spots.c. */
#include "loader/backends/bpf/uprobes.h"

#include <string.h>
#include <unistd.h>

static bool arm_spot(struct bpf_run *run, const struct stp_bpf_watch *watch)
{
	const struct stp_bpf_file *code = (const void *)(watch + 1);
	struct stp_bpf_question judge = { STP_BPF_JUDGE, 0, watch->watch };
	int fd = open_mapped_file(run, "uprobe", code);
	char stored[STP_BPF_JUDGED_BYTES] = { 0 };
	AUTO_BUFFER struct buffer cookie = { 0 };
	struct layer layer = { 0 };

	if (pread(fd, stored, sizeof(stored), (off_t)watch->offset) <= 0 ||
	    ask_part(run, "uprobe", judge, stored, sizeof(stored), &cookie) !=
		    sizeof(layer.cookie)) {
		close_indirect(&fd);
		return false;
	}
	struct version *version = add_version(run, run->uprobes->files.items[watch->file - 1], fd);

	memcpy(&layer.cookie, cookie.data, sizeof(layer.cookie));
	vec_push(&run->arena, &layer.spots, ((struct spot){ watch->offset, 0 }));
	version->layers = (layer_list){ 0 };
	vec_push(&run->arena, &version->layers, layer);
	version->path = arena_strdup(&run->arena, code->path);
	version->is_return_spot = true;
	return arm_version(run, version);
}

/* A thread sets its wait after it has asked, so all those that are seen here get their answer: the
 * exchange of give_watch() keeps the copy first.  The release pairs with the thread's next
 * put_claim(), in translator/bytecode/programs.c. */
void serve_return_spots(struct bpf_run *run)
{
	struct stp_bpf_question next = { .kind = STP_BPF_NEXT_WATCH };
	AUTO_BUFFER struct buffer reply = { 0 };
	uint8_t waits[STP_BPF_WAITERS];

	memcpy(waits, run->ushers->waits, sizeof(waits));
	for (; ask_part(run, "uprobe", next, NULL, 0, &reply) > 0; buffer_clear(&reply)) {
		const struct stp_bpf_watch *watch = (const void *)reply.data;
		bool is_armed = !run->is_stopping && arm_spot(run, watch);

		ask_part(run, "uprobe",
			 (struct stp_bpf_question){ STP_BPF_SETTLE, is_armed, watch->watch }, NULL,
			 0, NULL);
	}
	for (size_t i = 0; i < sizeof(waits); i++)
		if (waits[i])
			__atomic_store_n(&run->ushers->waits[i], 0, __ATOMIC_RELEASE);
}
