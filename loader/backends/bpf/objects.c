/* The loader's half of runtime/bpf/mappings.c: finds the files that stacks have met. */
#include "loader/backends/bpf/run.h"

#include "common/system/procfs.h"
#include "stp_stacks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define PEEKED_AT_ONCE 4096

/* Only a regular file is really opened.  Mapping it lets the library see it as a hit did. */
static int open_if_same(struct bpf_run *run, const char *part, const char *path, uint64_t key)
{
	AUTO_CLOSE int place = open(path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place);
	struct stat status;
	int fd = fstat(place, &status) == 0 && S_ISREG(status.st_mode)
			 ? open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
			 : -1;
	void *mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	bool is_same = false;

	if (mapping != MAP_FAILED) {
		is_same = ask_for_word(run, part,
				       (struct stp_bpf_question){ STP_BPF_KEY, 0,
								  (uintptr_t)mapping }) == key;
		munmap(mapping, 1);
	}
	if (!is_same)
		close_indirect(&fd);
	return is_same ? fd : -1;
}

static int open_under(struct bpf_run *run, const char *part, const char *process,
		      const struct stp_bpf_file *file)
{
	AUTO_FREE char *path = xasprintf("/proc/%s/root%s", process, file->path);

	return open_if_same(run, part, path, file->key);
}

/* A process that has ended may have left others in its container. */
static int open_in_namespace(struct bpf_run *run, const char *part, const struct stp_bpf_file *file)
{
	DIR *processes = opendir("/proc");
	int fd = -1;

	for (const struct dirent *entry; processes && fd < 0 && (entry = readdir(processes));) {
		AUTO_FREE char *link = xasprintf("%s/ns/mnt", entry->d_name);
		struct stat status;

		if (fstatat(dirfd(processes), link, &status, 0) == 0 &&
		    status.st_ino == file->mounts)
			fd = open_under(run, part, entry->d_name, file);
	}
	if (processes)
		closedir(processes);
	return fd;
}

int open_mapped_file(struct bpf_run *run, const char *part, const struct stp_bpf_file *file)
{
	AUTO_FREE char *process = xasprintf("%d", file->pid > 0 ? procfs_id(file->pid) : 0);
	AUTO_FREE char *mapped =
		xasprintf("/proc/%s/map_files/%llx-%llx", process, file->start, file->end);
	int fd = open_if_same(run, part, mapped, file->key);

	if (fd < 0)
		fd = open_under(run, part, process, file);
	if (fd < 0)
		fd = open_if_same(run, part, file->path, file->key);
	return fd < 0 && !file->is_deleted ? open_in_namespace(run, part, file) : fd;
}

static void copy_image(struct bpf_run *run, const struct stp_bpf_file *file,
		       struct stp_claim *claim)
{
	AUTO_BUFFER struct buffer image = { 0 };

	for (uint64_t at = file->start; at < MIN(file->end, file->start + sizeof(claim->image));
	     at += PEEKED_AT_ONCE)
		ask_with_mail(run, STP_BPF_PEEK,
			      (int64_t[]){ (int64_t)at, MIN(file->end - at, PEEKED_AT_ONCE) }, NULL,
			      &image);
	memcpy(claim->image, buffer_text(&image), image.length);
	claim->image_size = image.length;
}

static int claim(struct bpf_run *run, uint64_t address, struct stp_claim *claim)
{
	AUTO_BUFFER struct buffer reply = { 0 };
	int64_t size =
		ask_part(run, "objects", (struct stp_bpf_question){ STP_BPF_CLAIM, 0, address },
			 NULL, 0, &reply);

	claim->object = claim->image_size = 0;
	claim->file = -1;
	if (size <= 0)
		return (int)size;
	const struct stp_bpf_file *file = (const void *)(reply.data + sizeof(uint64_t));

	claim->object = *(const uint64_t *)reply.data;
	snprintf(claim->path, sizeof(claim->path), "%s%s",
		 file->pid   ? file->path
		 : file->end ? "vdso"
			     : "?",
		 file->is_deleted ? PROCFS_DELETED : "");
	if (file->pid)
		claim->file = open_mapped_file(run, "objects", file);
	else
		copy_image(run, file, claim);
	return 0;
}

int take_object_request(struct bpf_run *run, const void *data, size_t size)
{
	const struct stp_request *request = data;
	struct stp_bpf_question table = { STP_BPF_TABLE, size - sizeof(*request),
					  (uintptr_t)(request + 1) };
	int64_t result;

	if (request->kind == STP_REQUEST_CLAIM)
		return claim(run, request->address, IN_OUR_MEMORY(request->reply));
	HOLD_LOCK(run);

	do
		result = ask_part(run, "objects", table, request, sizeof(*request), NULL);
	while (result == -ENOMEM && grow_heap(run));
	return (int)result;
}
