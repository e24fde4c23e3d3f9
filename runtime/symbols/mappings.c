/* The part "objects" in a module: finds the mapping of an address, and hands files to the loader.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "compat/files.h"
#include "compat/memory.h"
#include "core/holds.h"
#include "core/task.h"
#include "stp_string.h"
#include "cpu/memory.h"
#include "symbols/objects.h"

/* A file that is rewritten in place becomes another object.  Under overlayfs this is the inode
 * of the layer, for the loader's own mappings as for any others. */
static u64 key_of(struct file *file)
{
	struct inode *inode = file_inode(file);
	struct timespec64 changed = inode_get_mtime(inode);
	const u64 facts[] = { inode->i_sb->s_dev, inode->i_ino,	  inode->i_generation,
			      inode->i_size,	  changed.tv_sec, changed.tv_nsec };
	u64 key = 0;

	for (u32 i = 0; i < ARRAY_SIZE(facts); i++)
		key = stp_hash_long(key ^ key >> 32, facts[i]);
	return key ?: 1;
}

/* A file is held until it is claimed, since its process may not wait for that. */
static void fill_object(struct stp_object *object, struct file *file, const void *image, u32 size)
{
	const char *name = "vdso";

	/* A name may change while it is read, but is always ended, and RCU frees it. */
	rcu_read_lock();
	if (file)
		name = READ_ONCE(file->f_path.dentry->d_name.name);
	stp_string_copy(object->name, name, sizeof(object->name));
	rcu_read_unlock();
	object->source = file ? get_file(file) : (void *)image;
	object->image_size = size;
	smp_store_release(&object->is_ready, true); /* pairs with is_ready() in objects.c */
}

/* 0 for anonymous memory, and when there are too many objects.  The mappings are locked.
 * Shared mappings count as anonymous: programs are never loaded so, and JITs use them. */
static u32 object_of(const struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;
	u32 size = 0;
	const void *image = arch_vdso_image(vma, &size);
	bool is_new;
	u32 number;

	if (!image && (!file || vma->vm_flags & VM_SHARED || !S_ISREG(file_inode(file)->i_mode)))
		return 0;
	number = stp_meet_object(image ? stp_hash_long(0, (unsigned long)image) : key_of(file),
				 &is_new);
	if (is_new)
		fill_object(&stp_objects[number], file, image, size);
	return number;
}

void stp_space_open(struct stp_context *c, struct stp_space *space, u32 process)
{
	enum stp_hold hold =
		process && process == stp_current_process() ? stp_hold_mappings(c) : STP_NOT_HELD;

	*space = (struct stp_space){ process, hold != STP_NOT_HELD, hold == STP_HELD_TO_UNLOCK };
}

void stp_space_close(struct stp_context *c, struct stp_space *space)
{
	if (space->must_unlock)
		up_read(&current->mm->mmap_lock);
}

bool stp_find_mapping(struct stp_context *c, u64 address, struct stp_mapping *mapping)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, address);

	if (!vma)
		return false;
	*mapping = (struct stp_mapping){
		.start = vma->vm_start,
		.end = vma->vm_end,
		.offset = vma->vm_file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0,
		.object = object_of(vma),
		.is_executable = !!(vma->vm_flags & VM_EXEC),
	};
	return true;
}

bool stp_is_mapped_to_run(u64 address)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, address);

	return vma && vma->vm_flags & VM_EXEC;
}

bool stp_is_bystander(const struct stp_context *c)
{
	return c->may_sleep || !in_task();
}

/* Context, for all below: a part's hooks.  receive() runs in the loader's own process. */

static struct file *file_of(const struct stp_object *object)
{
	return object->image_size ? NULL : object->source;
}

static u32 choose_object(unsigned long address)
{
	const struct vm_area_struct *vma;
	u32 number;

	if (!address)
		return stp_unclaimed_object(-1);
	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	number = vma ? object_of(vma) : 0;
	mmap_read_unlock(current->mm);
	return stp_unclaimed_object(number);
}

static int give_path(struct stp_object *object, struct stp_claim __user *reply)
{
	char *buffer = kmalloc(sizeof(reply->path), GFP_KERNEL), *copy;
	const char *path = object->name;
	int error = -ENOMEM;

	if (buffer && file_of(object))
		path = d_path(file_user_path(file_of(object)), buffer, sizeof(reply->path));
	copy = kstrdup(IS_ERR(path) ? object->name : path, GFP_KERNEL);
	kfree(buffer);
	if (copy)
		error = copy_to_user(reply->path, copy, strlen(copy) + 1) ? -EFAULT : 0;
	smp_store_release(&object->path, copy); /* pairs with stp_object_path() in objects.c */
	return error;
}

/* A file that backs an overlay may not have a descriptor, and really opening any file could wait
 * for its server, so the loader gets one that only names it. */
static int give_file(struct stp_object *object, struct stp_claim __user *reply)
{
	struct file *file = dentry_open(&file_of(object)->f_path, O_PATH, current_cred());
	int number;

	fput(file_of(object));
	object->source = NULL;
	if (IS_ERR(file))
		return PTR_ERR(file);
	number = get_unused_fd_flags(O_CLOEXEC);
	if (number >= 0 && put_user(number, &reply->file)) {
		put_unused_fd(number);
		number = -EFAULT;
	}
	if (number < 0) {
		fput(file);
		return number;
	}
	fd_install(number, file);
	return 0;
}

static int claim(const struct stp_request *request)
{
	struct stp_claim __user *reply = u64_to_user_ptr(request->reply);
	u32 number = current->mm ? choose_object(request->address) : 0;
	struct stp_object *object = &stp_objects[number];
	u32 size = min_t(u32, object->image_size, sizeof(reply->image));
	int error;

	if (put_user(number, &reply->object) || put_user(-1, &reply->file))
		return -EFAULT;
	if (!number)
		return 0;
	object->is_claimed = true;
	WRITE_ONCE(object->is_announced, true);
	error = give_path(object, reply);
	if (error)
		return error;
	if (put_user(size, &reply->image_size) || copy_to_user(reply->image, object->source, size))
		return -EFAULT;
	return file_of(object) ? give_file(object, reply) : 0;
}

static int keep_table(const struct stp_request *request, u32 size)
{
	int error = stp_check_table(request, size);
	struct stp_table *table;

	if (error)
		return error;
	table = stp_alloc(sizeof(*table) + size + 1, -1, "the tables of a program or library");
	if (!table)
		return -ENOMEM;
	memcpy(table->data, request + 1, size);
	stp_keep_table(request, size, table);
	return 0;
}

static int receive_request(const void *data, u32 size)
{
	const struct stp_request *request = data;

	if (size < sizeof(*request))
		return -EINVAL;
	return request->kind == STP_REQUEST_CLAIM ? claim(request)
						  : keep_table(request, size - sizeof(*request));
}

static int open_objects(const struct stp_site *sites, u32 count)
{
	stp_holds_open();
	return stp_objects_open(sites, count);
}

static void close_objects(void)
{
	stp_holds_close();
	for (u32 number = 0; stp_objects && number <= STP_MOST_OBJECTS; number++) {
		struct stp_object *object = &stp_objects[number];

		if (file_of(object))
			fput(file_of(object));
		kfree(object->path);
		for (int kind = 0; kind < STP_TABLE_KINDS; kind++)
			stp_free(object->tables[kind]);
	}
	stp_free(stp_objects);
	stp_objects = NULL;
	stp_remembered_close();
}

STP_PART(objects) = {
	.name = "objects",
	.open = open_objects,
	.close = close_objects,
	.receive = receive_request,
};
