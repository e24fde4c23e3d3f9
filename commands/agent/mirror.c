#include "commands/agent/mirror.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file's start stays on the disk, since its writer may look at it again. */
#define KEPT_BYTES ((off_t)1 << 20)

struct mirrored {
	const char *name;
	bool is_known; /* to the other end */
	uint64_t inode, sent, round;
	struct statx_timestamp born; /* inodes are used again */
};

static struct mirrored *file_named(struct mirror *mirror, const char *name)
{
	struct mirrored *file = table_get(&mirror->files, name);

	if (!file) {
		file = arena_new(mirror->arena, struct mirrored);
		file->name = arena_strdup(mirror->arena, name);
		table_put(mirror->arena, &mirror->files, file->name, file);
	}
	return file;
}

static void tell(const struct mirror *mirror, struct wire *wire, enum wire_kind kind,
		 const struct mirrored *file, const char *rest)
{
	AUTO_BUFFER struct buffer bytes = { 0 };

	buffer_add(&bytes, file->name, strlen(file->name) + 1);
	buffer_add_text(&bytes, rest);
	wire_send(wire, kind, mirror->number, bytes.data, bytes.length);
}

static bool is_same_file(const struct mirrored *file, const struct statx *status)
{
	return file->is_known && file->inode == status->stx_ino &&
	       file->born.tv_sec == status->stx_btime.tv_sec &&
	       file->born.tv_nsec == status->stx_btime.tv_nsec;
}

static bool give_up_on(struct mirror *mirror, const char *path)
{
	if (errno != ENOENT && !mirror->failed) {
		complain("cannot read the output %s: %m", path);
		mirror->failed = true;
	}
	return true;
}

static bool send_growth(struct mirror *mirror, struct wire *wire, struct mirrored *file,
			const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
		return give_up_on(mirror, path);
	if (!is_same_file(file, &status)) {
		*file = (struct mirrored){ file->name, true,	    status.stx_ino,
					   0,	       file->round, status.stx_btime };
		tell(mirror, wire, WIRE_FILE_NEW, file, "");
	}
	if (status.stx_size < file->sent) {
		file->sent = status.stx_size;
		buffer_printf(&bytes, "%" PRIu64, file->sent);
		tell(mirror, wire, WIRE_FILE_CUT, file, bytes.data);
	}
	while (file->sent < status.stx_size) {
		if (wire_backlog(wire) >= WIRE_CHUNK)
			return false;
		buffer_clear(&bytes);
		buffer_add(&bytes, file->name, strlen(file->name) + 1);
		ssize_t count = pread(fd, buffer_reserve(&bytes, WIRE_CHUNK), WIRE_CHUNK,
				      (off_t)file->sent);

		if (count <= 0)
			return count < 0 && give_up_on(mirror, path);
		wire_send(wire, WIRE_FILE_MORE, mirror->number, bytes.data, bytes.length + count);
		file->sent += count;

		/* A long run should not fill the host's disk. */
		if ((off_t)file->sent > KEPT_BYTES)
			fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, KEPT_BYTES,
				  (off_t)file->sent - KEPT_BYTES);
	}
	return true;
}

bool mirror_update(struct mirror *mirror, struct wire *wire)
{
	struct arena arena = { 0 };
	text_list paths = { 0 };
	bool is_all = true;

	mirror->round++;
	list_files(&arena, mirror->folder, "", &paths);

	/* Last name first: a trace is of no use without its metadata, which sorts after the rest.
	 */
	for (uint32_t i = paths.count; i-- > 0;) {
		const char *path = paths.items[i];
		struct mirrored *file = file_named(mirror, path + strlen(mirror->folder) + 1);

		file->round = mirror->round;
		is_all &= send_growth(mirror, wire, file, path);
	}
	vec_each(entry, &mirror->files.entries) {
		struct mirrored *file = entry.value;

		if (file->is_known && file->round != mirror->round) {
			file->is_known = false;
			tell(mirror, wire, WIRE_FILE_GONE, file, "");
		}
	}
	arena_free(&arena);
	return is_all;
}
