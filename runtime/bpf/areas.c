#include "bpf/areas.h"
#include "cpu/bpf.h"

#define LONGEST_PATH 1024 /* only the end of a longer one is kept */
#define MOST_STEPS 512
#define OVERLAYFS_MAGIC 0x794c7630

#define WORD_IN(copy, offset) (*(const stp_word *)((const char *)(copy) + (offset)))

/* From the start of the struct to the end of that member. */
#define THROUGH(member) (OFFSET_OF(vm_area_struct, member) + sizeof(u64))

/* The members lie near each other, so they are read at once. */
bool stp_find_area(u64 address, struct stp_area *area)
{
	u64 copy[32], last;
	u64 size = max(max(THROUGH(vm_file), THROUGH(vm_pgoff)), THROUGH(vm_flags));

	area->address = stp_maple_load(OF_TASK(mm) + OFFSET_OF(mm_struct, mm_mt), address, &last);
	if (!area->address || size > sizeof(copy) ||
	    bpf_probe_read_kernel(copy, size, area->address))
		return false;
	area->start = WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_start));
	area->end = WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_end));
	area->flags = WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_flags));
	area->file = WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_file));
	area->offset =
		area->file ? WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_pgoff)) * PAGE_SIZE : 0;
	return area->start <= address && address < area->end &&
	       WORD_IN(copy, OFFSET_OF(vm_area_struct, vm_mm)) == (u64)OF_TASK(mm);
}

static u64 mixed(u64 key, u64 fact)
{
	return stp_hash_long(key ^ key >> 32, (s64)fact);
}

/* The address of a file system stands for its device.  The time of change is two words or less,
 * under whichever name. */
u64 stp_key_of_file(u64 file)
{
	u64 inode = stp_peek_word(file + OFFSET_OF(file, f_inode)), copy[32], key;
	s64 seconds = max(max(OFFSET_OF(inode, i_mtime), OFFSET_OF(inode, __i_mtime)),
			  OFFSET_OF(inode, i_mtime_sec));
	s64 fraction =
		OFFSET_OF(inode, i_mtime_nsec) < 0 ? seconds + 8 : OFFSET_OF(inode, i_mtime_nsec);
	u64 size = max(max(OFFSET_OF(inode, i_sb), OFFSET_OF(inode, i_ino)),
		       max(OFFSET_OF(inode, i_size), max(seconds, fraction))) +
		   sizeof(u64);

	if (size > sizeof(copy) || bpf_probe_read_kernel(copy, size, inode) ||
	    (WORD_IN(copy, OFFSET_OF(inode, i_mode)) & S_IFMT) != S_IFREG)
		return 0;
	key = mixed(mixed(0, WORD_IN(copy, OFFSET_OF(inode, i_sb))),
		    WORD_IN(copy, OFFSET_OF(inode, i_ino)));
	key = mixed(mixed(key, (u32)stp_peek_word(inode + OFFSET_OF(inode, i_generation))),
		    WORD_IN(copy, OFFSET_OF(inode, i_size)));
	return mixed(key, WORD_IN(copy, seconds) << 30 ^ (u32)WORD_IN(copy, fraction)) ?: 1;
}

static u64 mount_of(u64 path)
{
	return PEEK(path, mnt, path) - OFFSET_OF(mount, mnt);
}

/* A file that backs one of an overlay is in a mount that belongs to no namespace. */
static u64 path_of(u64 file)
{
	u64 own = file + OFFSET_OF(file, f_path), above = file + OFFSET_OF(backing_file, user_path);
	u64 system;

	if (OFFSET_OF(backing_file, user_path) < 0 ||
	    (s64)PEEK(mount, mnt_ns, mount_of(own)) != -EINVAL)
		return own;
	system = PEEK(dentry, d_sb, PEEK(path, dentry, above));
	return PEEK(super_block, s_magic, system) == OVERLAYFS_MAGIC ? above : own;
}

/* Writes the path so that it ends at `end`, and returns its start. */
static char *spell_path(const char *first, char *end, u64 dentry, u64 mount)
{
	for (u32 step = 0; step < MOST_STEPS; step++) {
		u64 parent = PEEK(dentry, d_parent, dentry),
		    length = PEEK(dentry, d_name.len, dentry);
		u64 above = PEEK(mount, mnt_parent, mount);

		if (dentry == PEEK(mount, mnt.mnt_root, mount)) {
			if (above == mount)
				break;
			dentry = PEEK(mount, mnt_mountpoint, mount);
			mount = above;
			continue;
		}
		if (length >= (u64)(end - first) || (parent == dentry && step))
			break;
		end -= length;
		bpf_probe_read_kernel(end, length, PEEK(dentry, d_name.name, dentry));
		*--end = '/';
		if (parent == dentry)
			break;
		dentry = parent;
	}
	return end;
}

struct stp_bpf_file *stp_describe_file(const struct stp_area *area, u64 key)
{
	u64 path = path_of(area->file), dentry = PEEK(path, dentry, path);
	char room[LONGEST_PATH], *end = room + sizeof(room) - 1;
	const char *text = spell_path(room, end, dentry, mount_of(path));
	struct stp_bpf_file *file = stp_heap_take(sizeof(*file) + (end - text) + 1);

	if (!file) {
		stp_ring_news_bell();
		return NULL;
	}
	*file = (struct stp_bpf_file){
		.key = key,
		.start = area->start,
		.end = area->end,
		.pid = (s32)stp_visible_id(stp_task(), 1) ?: -1,
		.mounts = PEEK(mnt_namespace, ns.inum, PEEK(nsproxy, mnt_ns, OF_TASK(nsproxy))),
		.is_deleted = !PEEK(dentry, d_hash.pprev, dentry),
	};
	*end = '\0';
	memcpy(file->path, text, end - text + 1);
	return file;
}

int stp_reply_with(const void *data, u32 size, const struct stp_bpf_file *file)
{
	u32 more = file ? sizeof(*file) + strlen(file->path) + 1 : 0;

	memcpy(stp_mail(), data, size);
	memcpy(stp_mail() + size, file, more);
	return (int)(size + more);
}

int stp_answer_key(u64 address)
{
	struct stp_area area;
	u64 key = stp_find_area(address, &area) ? stp_key_of_file(area.file) : 0;

	return stp_reply_with(&key, sizeof(key), NULL);
}

/* See functions/memory_mappings.c. */
static bool maps_start_of(u64 area, const char *name, u64 size)
{
	u64 file = PEEK(vm_area_struct, vm_file, area);
	char own[256];

	return file && !PEEK(vm_area_struct, vm_pgoff, area) &&
	       PEEK(inode, i_size, PEEK(file, f_inode, file)) == size &&
	       stp_try_read_string(own, sizeof(own),
				   (s64)PEEK(dentry, d_name.name, PEEK(file, f_path.dentry, file)),
				   0) > 0 &&
	       !strcmp(own, name);
}

STP_OPERATION(s64, stp_user_mapping, struct stp_context *c, const char *name, s64 size,
	      s64 last_segment)
{
	u64 tree = OF_TASK(mm) + OFFSET_OF(mm_struct, mm_mt), address = 0, last;

	while (OF_TASK(mm) && stp_is_user_address(address)) {
		u64 area = stp_maple_load(tree, address, &last);

		if (area && maps_start_of(area, name, size))
			return (s64)PEEK(vm_area_struct, vm_start, area);
		address = last + 1 ?: ~0ULL;
	}
	stp_fail(c, "this process has not loaded %s; test pid() or execname() first", name);
	return 0;
}

STP_PART(mappings) = { .name = "mappings" };
