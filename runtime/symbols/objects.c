/* Finds the mapping of an address at the hit, and keeps the tables of each mapped file. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "compat/files.h"
#include "core/task.h"
#include "stp_out.h"
#include "stp_string.h"
#include "symbols/arch/x86_64/vdso.h"
#include "symbols/objects.h"

#define MOST_PROBES 128

/* Hits that come this soon after our own interrupt may have been caused by it. */
#define ECHO_NS 100000

struct object {
	u64 key;	   /* a hash of its identity, or 0 for a free slot */
	struct file *file; /* held until it is claimed, since its process may not wait for that */
	const void *image;
	u32 image_size;
	bool is_ready; /* the fields above and `name` are set */
	bool is_announced, is_claimed;
	char *path;
	struct stp_table *tables[STP_TABLE_KINDS];
	char name[40];
};

/* Unlocking may wake a writer, which most handlers must not do, so an interrupt does it later. */
struct unlocker {
	struct irq_work work;
	struct mm_struct *mm; /* that this CPU has locked, or NULL */
	struct mm_struct *last_mm;
	u64 last_time;
};

static struct object *objects; /* by number; the first stands for the kernel */
static DEFINE_PER_CPU(struct unlocker, unlockers);

u32 stp_current_process(void)
{
	if (!current->mm || stp_task()->flags & PF_KTHREAD)
		return 0;
	return (u32)stp_task()->tgid << 10 | (stp_task()->self_exec_id & 1023);
}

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

static void fill_object(struct object *object, struct file *file, const void *image, u32 size)
{
	const char *name = "vdso";

	/* A name may change while it is read, but is always ended, and RCU frees it. */
	rcu_read_lock();
	if (file)
		name = READ_ONCE(file->f_path.dentry->d_name.name);
	stp_string_copy(object->name, name, sizeof(object->name));
	rcu_read_unlock();
	object->file = file ? get_file(file) : NULL;
	object->image = image;
	object->image_size = size;
	smp_store_release(&object->is_ready, true); /* pairs with each acquire of it */
}

/* 0 for anonymous memory, and when there are too many objects.  The mappings are locked.
 * Shared mappings count as anonymous: programs are never loaded so, and JITs use them. */
static u32 object_of(const struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;
	u32 size = 0;
	const void *image = arch_vdso_image(vma, &size);
	u64 key;

	if (!image && (!file || vma->vm_flags & VM_SHARED || !S_ISREG(file_inode(file)->i_mode)))
		return 0;
	key = image ? stp_hash_long(0, (unsigned long)image) : key_of(file);
	for (u32 i = 0; i < MOST_PROBES; i++) {
		u32 number = 1 + ((u32)(key >> 32) + i) % STP_MOST_OBJECTS;
		struct object *object = &objects[number];
		u64 found = READ_ONCE(object->key) ?: cmpxchg64(&object->key, 0, key);

		if (!found)
			fill_object(object, file, image, size);
		if (!found || found == key)
			return number;
	}
	return 0;
}

static void announce(struct stp_context *c, struct object *object)
{
	char *at;

	if (likely(READ_ONCE(object->is_announced)) || !smp_load_acquire(&object->is_ready))
		return;
	at = stp_out_reserve(c, 0);
	if (!at)
		return;
	stp_out_commit(c, STP_RECORD_OBJECT, at);
	WRITE_ONCE(object->is_announced, true);
}

static void unlock_later(struct irq_work *work)
{
	struct unlocker *unlocker = container_of(work, struct unlocker, work);
	struct mm_struct *mm = unlocker->mm;

	unlocker->last_mm = mm;
	unlocker->last_time = stp_clock_ns();
	barrier();
	WRITE_ONCE(unlocker->mm, NULL);
	barrier();
	up_read_non_owner(&mm->mmap_lock);
}

/* True where the probed code can hold none of the scheduler's locks.  A real-time kernel turns
 * interrupts on as it wakes a writer, which no other handler could bear. */
static bool may_wake(const struct stp_context *c)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return c->may_sleep;
	if (in_nmi())
		return false;
	if (c->may_sleep || (in_task() && c->site->flags & (STP_SITE_USER | STP_SITE_SYSCALL)))
		return true;
	return in_hardirq() && c->regs && user_mode((struct pt_regs *)c->regs);
}

/* A probe on the path of our own interrupt must not raise another, or they would never end. */
static bool is_echo(struct unlocker *unlocker)
{
	u64 now;

	if (!in_hardirq() || in_nmi() || unlocker->last_mm != current->mm)
		return false;
	now = stp_clock_ns();
	if (now - unlocker->last_time > ECHO_NS && !irq_work_is_busy(&unlocker->work))
		return false;
	unlocker->last_time = now;
	return true;
}

void stp_space_open(struct stp_context *c, struct stp_space *space, u32 process)
{
	struct unlocker *unlocker = raw_cpu_ptr(&unlockers);
	struct mm_struct *mm = current->mm;

	*space = (struct stp_space){ .process = process };
	if (!process || process != stp_current_process())
		return;
	if (may_wake(c)) {
		space->is_live = space->must_unlock = down_read_trylock(&mm->mmap_lock);
	} else if (READ_ONCE(unlocker->mm)) {
		space->is_live = unlocker->mm == mm;
	} else if (!IS_ENABLED(CONFIG_PREEMPT_RT) && !is_echo(unlocker) &&
		   down_read_trylock(&mm->mmap_lock)) {
		/* Interrupts are off until the handler returns. */
		rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
		WRITE_ONCE(unlocker->mm, mm);
		irq_work_queue(&unlocker->work);
		space->is_live = true;
	}
}

void stp_space_close(struct stp_context *c, struct stp_space *space)
{
	if (space->must_unlock)
		up_read(&current->mm->mmap_lock);
}

static bool find_live(struct stp_context *c, u32 process, u64 address, struct stp_mapping *mapping)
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
	if (mapping->object)
		announce(c, &objects[mapping->object]);
	return true;
}

const struct stp_mapping *stp_space_place(struct stp_context *c, struct stp_space *space,
					  struct stp_frame *frame)
{
	struct stp_mapping *mapping = &space->last;
	u64 address = frame->address;

	if ((address < mapping->start || address >= mapping->end) &&
	    !(space->is_live ? find_live(c, space->process, address, mapping)
			     : stp_recall_mapping(space->process, address, mapping))) {
		mapping->end = 0;
		frame->kind = STP_FRAME_UNMAPPED;
		return NULL;
	}
	if (space->is_live)
		stp_remember_mapping(space->process, address, mapping);
	if (mapping->object) {
		frame->kind = STP_FRAME_FILE;
		frame->object = mapping->object;
		frame->offset = address - mapping->start + mapping->offset;
	} else {
		frame->kind = STP_FRAME_ANONYMOUS;
		frame->start = mapping->start;
		frame->pages =
			min_t(u64, (mapping->end - mapping->start) / STP_FRAME_PAGE, U32_MAX);
	}
	return mapping;
}

int stp_space_may_run(struct stp_space *space, u64 address)
{
	const struct vm_area_struct *vma;
	struct stp_mapping mapping;

	if (address < PAGE_SIZE || address >= TASK_SIZE_MAX)
		return false;
	if (!space->is_live)
		return !stp_recall_mapping(space->process, address, &mapping) ||
		       mapping.is_executable;
	vma = vma_lookup(current->mm, address);
	return vma && vma->vm_flags & VM_EXEC;
}

static bool place_in(struct stp_context *c, u32 process, struct stp_frame *frame)
{
	struct stp_space space = { .process = process };

	return stp_space_place(c, &space, frame);
}

void stp_place_given(struct stp_context *c, struct stp_frame *frames, u32 count, const char *text)
{
	u32 source = text ? stp_recall_text(text) : 0;
	u32 here = stp_current_process();
	struct stp_space space;

	/* In a timer or an end probe, the current process is there by chance. */
	bool by_chance = c->may_sleep || !in_task();

	stp_space_open(c, &space, source ?: here);
	for (struct stp_frame *frame = frames; frame < frames + count; frame++) {
		u32 last = stp_recall_address(frame->address);

		/* In a stack of our own making, nearly every caller does. */
		if (source && frame->flags & STP_FRAME_GIVEN)
			frame->flags |= STP_FRAME_AFTER_CALL;
		if (!source && by_chance && last != here && place_in(c, last, frame))
			continue;
		if (!stp_space_place(c, &space, frame) && !place_in(c, last, frame))
			place_in(c, stp_recall_neighbour(frame->address), frame);
	}
	stp_space_close(c, &space);
}

const char *stp_object_path(u32 number)
{
	const struct object *object = &objects[number];

	if (!smp_load_acquire(&object->is_ready))
		return "";
	return smp_load_acquire(&object->path) ?: object->name;
}

const struct stp_table *stp_object_table(u32 number, enum stp_table_kind kind)
{
	return smp_load_acquire(&objects[number].tables[kind]);
}

/* Context, for all below: a part's hooks.  receive() runs in the loader's own process. */

static bool can_be_claimed(u32 number)
{
	return number && smp_load_acquire(&objects[number].is_ready) && !objects[number].is_claimed;
}

static u32 choose_object(unsigned long address)
{
	const struct vm_area_struct *vma;
	u32 number = STP_MOST_OBJECTS;

	if (!address) {
		while (number && !can_be_claimed(number))
			number--;
		return number;
	}
	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	number = vma ? object_of(vma) : 0;
	mmap_read_unlock(current->mm);
	return can_be_claimed(number) ? number : 0;
}

static int give_path(struct object *object, struct stp_claim __user *reply)
{
	char *buffer = kmalloc(sizeof(reply->path), GFP_KERNEL), *copy;
	const char *path = object->name;
	int error = -ENOMEM;

	if (buffer && object->file)
		path = d_path(file_user_path(object->file), buffer, sizeof(reply->path));
	copy = kstrdup(IS_ERR(path) ? object->name : path, GFP_KERNEL);
	kfree(buffer);
	if (copy)
		error = copy_to_user(reply->path, copy, strlen(copy) + 1) ? -EFAULT : 0;
	smp_store_release(&object->path, copy);
	return error;
}

/* A file that backs an overlay may not have a descriptor, and really opening any file could wait
 * for its server, so the loader gets one that only names it. */
static int give_file(struct object *object, struct stp_claim __user *reply)
{
	struct file *file = dentry_open(&object->file->f_path, O_PATH, current_cred());
	int number;

	fput(object->file);
	object->file = NULL;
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
	struct object *object = &objects[number];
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
	if (put_user(size, &reply->image_size) || copy_to_user(reply->image, object->image, size))
		return -EFAULT;
	return object->file ? give_file(object, reply) : 0;
}

/* What the rows point to is checked where it is used. */
static int keep_table(const struct stp_request *request, u32 size)
{
	u32 kind = request->kind - STP_REQUEST_TABLE;
	u32 row_size = kind == STP_TABLE_UNWIND ? sizeof(struct stp_unwind_row)
						: sizeof(struct stp_text_row);
	struct stp_table *table;

	if (kind >= STP_TABLE_KINDS || request->object > STP_MOST_OBJECTS ||
	    request->rows > size / row_size)
		return -EINVAL;
	if (objects[request->object].tables[kind])
		return -EEXIST;
	table = stp_alloc(sizeof(*table) + size + 1, -1, "the tables of a program or library");
	if (!table)
		return -ENOMEM;
	table->rows = request->rows;
	table->row_size = row_size;
	table->extra_size = size - request->rows * row_size;
	table->base = request->address;
	memcpy(table->data, request + 1, size);
	smp_store_release(&objects[request->object].tables[kind], table);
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
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(unlockers, cpu).work = IRQ_WORK_INIT_HARD(unlock_later);
	objects = stp_alloc((STP_MOST_OBJECTS + 1) * sizeof(*objects), -1,
			    "the list of programs and libraries");
	return objects && stp_remembered_open() ? 0 : -ENOMEM;
}

static void close_objects(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(unlockers, cpu).work);
	for (u32 number = 0; objects && number <= STP_MOST_OBJECTS; number++) {
		struct object *object = &objects[number];

		if (object->file)
			fput(object->file);
		kfree(object->path);
		for (int kind = 0; kind < STP_TABLE_KINDS; kind++)
			stp_free(object->tables[kind]);
	}
	stp_free(objects);
	objects = NULL;
	stp_remembered_close();
}

STP_PART(objects) = {
	.name = "objects",
	.open = open_objects,
	.close = close_objects,
	.receive = receive_request,
};
