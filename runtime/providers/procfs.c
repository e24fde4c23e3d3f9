/* procfs("path").read and .write: files under /proc/systemtap/MODULE. */
#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "providers/attach.h"
#include "providers/procfs_value.h"
#include "stp_context.h"
#include "stp_module.h"

#define TOP "systemtap"

/* The data of a top folder that one of our modules made.  It is part of what they agree on. */
#define OUR_MARK ((void *)0x7370696c65UL)

struct value {
	bool filled;
	struct mutex lock;
	struct stp_procfs_value it;
};

static const struct stp_site *end_made; /* the sites before this have their files */
static struct proc_dir_entry *folder;
static struct path top; /* kept, since a loader that is dying can look up no path */

/* Files exist before the begin probes have run, but wait for this. */
static DECLARE_COMPLETION(begun);

/* The size of $value, or 0 if the file has no such probe. */
static u32 value_size(const char *path, bool writes)
{
	s64 usual = (writes ? 0 : stp_module.limits.procfs_bytes) ?: stp_module.limits.string_size;
	u32 size = 0;

	for (const struct stp_site *site = stp_procfs_first; site < stp_procfs_end; site++)
		if (stp_procfs_is_for(site, path, writes))
			size = max_t(u32, size, site->at.procfs.size ?: usual);
	return size;
}

static struct value *new_value(u32 size)
{
	struct value *value = kvzalloc(sizeof(*value) + size, GFP_KERNEL_ACCOUNT);

	if (value) {
		value->it.size = size;
		mutex_init(&value->lock);
	}
	return value;
}

static int run_handlers(const char *path, bool writes, struct value *value)
{
	if (wait_for_completion_interruptible(&begun))
		return -ERESTARTSYS;
	return stp_procfs_run(path, writes, &value->it);
}

static int open_file(struct inode *inode, struct file *file)
{
	const char *path = pde_data(inode);
	u32 size = value_size(path, false);

	if (((file->f_mode & FMODE_WRITE) && !value_size(path, true)) ||
	    ((file->f_mode & FMODE_READ) && !size))
		return -EACCES;
	file->private_data = new_value(size);
	return file->private_data ? 0 : -ENOMEM;
}

static int release_file(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

/* The handlers run for each read from the start, so a reader may rewind and poll. */
static ssize_t read_file(struct file *file, char __user *to, size_t count, loff_t *position)
{
	const char *path = pde_data(file_inode(file));
	struct value *value = file->private_data;
	ssize_t result = 0;

	if (mutex_lock_interruptible(&value->lock))
		return -ERESTARTSYS;
	if (!*position || !value->filled) {
		result = run_handlers(path, false, value);
		value->filled = !result;
	}
	if (!result)
		result = simple_read_from_buffer(to, count, position, value->it.text,
						 value->it.length);
	mutex_unlock(&value->lock);
	return result;
}

/* What does not fit one string is given to the handlers in pieces. */
static ssize_t write_file(struct file *file, const char __user *from, size_t count,
			  loff_t *position)
{
	struct value *value = new_value(stp_module.limits.string_size);
	size_t done = 0;
	int error = value ? 0 : -ENOMEM;

	while (done < count && !error) {
		value->it.length = min_t(size_t, count - done, value->it.size - 1);
		value->it.text[value->it.length] = '\0';
		if (copy_from_user(value->it.text, from + done, value->it.length))
			error = -EFAULT;
		else if (done && signal_pending(current))
			error = -EINTR;
		else
			error = run_handlers(pde_data(file_inode(file)), true, value);
		if (!error)
			done += value->it.length;
		cond_resched();
	}
	kvfree(value);
	return done ? (ssize_t)done : error;
}

static const struct proc_ops file_ops = {
	.proc_open = open_file,
	.proc_release = release_file,
	.proc_read = read_file,
	.proc_write = write_file,
	.proc_lseek = default_llseek,
};

static bool find_in_procfs(const char *name, struct path *found)
{
	struct path path;

	if (kern_path(name, 0, &path))
		return false;
	if (path.dentry->d_sb->s_magic != PROC_SUPER_MAGIC) {
		path_put(&path);
		return false;
	}
	*found = path;
	return true;
}

/* The last to leave removes it, unless SystemTap made it or has a folder there.  Context: under
 * the lock that make_folder() takes. */
static void leave_top_folder(void)
{
	struct kstat status;

	if (!top.dentry)
		return;
	if (pde_data(d_inode(top.dentry)) == OUR_MARK &&
	    !vfs_getattr_nosec(&top, &status, STATX_NLINK, 0) && status.nlink == 2)
		remove_proc_subtree(TOP, NULL);
	path_put(&top);
	top.dentry = NULL;
}

/* All scripts share the top folder, and making it twice is a kernel warning.  So folders are made
 * and removed under a lock that all can reach, that of the kernel's own parameters. */
static int make_folder(void)
{
	char name[sizeof(TOP "/") + MODULE_NAME_LEN];
	struct path other;

	if (!find_in_procfs("/proc/fs", &other))
		return stp_attach_error(-ENOENT, stp_procfs_first,
					"/proc is not mounted in full; mount it");
	path_put(&other);
	snprintf(name, sizeof(name), TOP "/%s", THIS_MODULE->name);
	kernel_param_lock(NULL);
	if (find_in_procfs("/proc/" TOP, &top) ||
	    (proc_mkdir_data(TOP, 0, NULL, OUR_MARK) && find_in_procfs("/proc/" TOP, &top)))
		folder = stp_injected_fault("a procfs folder") ? NULL : proc_mkdir(name, NULL);
	if (!folder)
		leave_top_folder();
	kernel_param_unlock(NULL);
	return folder ? 0 : stp_attach_error(-ENOMEM, stp_procfs_first, "cannot make its folder");
}

static bool earlier_path_starts_with(const struct stp_site *site, size_t length)
{
	for (const struct stp_site *other = stp_procfs_first; other < site; other++)
		if (!strncmp(other->at.procfs.path, site->at.procfs.path, length))
			return true;
	return false;
}

/* With the folders that lead to it, unless an earlier site has made them. */
static bool make_file(const struct stp_site *site)
{
	const char *path = site->at.procfs.path;
	umode_t mode = 0;

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		char *name;
		bool made;

		if (earlier_path_starts_with(site, slash - path + 1))
			continue;
		name = kstrndup(path, slash - path, GFP_KERNEL);
		made = name && proc_mkdir(name, folder);
		kfree(name);
		if (!made)
			return false;
	}
	if (earlier_path_starts_with(site, strlen(path) + 1))
		return true;
	for (const struct stp_site *other = site; other < stp_procfs_end; other++)
		if (!strcmp(other->at.procfs.path, path))
			mode |= other->at.procfs.mode;
	/* procfs takes a mode with no permissions to mean readable by all. */
	return proc_create_data(path, mode ?: 0400, folder, &file_ops, (void *)path);
}

static int arm_procfs(void)
{
	int error = make_folder();

	if (error)
		return error;
	for (end_made = stp_procfs_first; end_made < stp_procfs_end; end_made++)
		if (stp_injected_fault("a procfs file") || !make_file(end_made))
			return stp_attach_error(-ENOMEM, end_made, "cannot make its file");
	return 0;
}

static void start_procfs(void)
{
	complete_all(&begun);
}

/* Removing a file waits for calls in progress, so that is done without the lock.  It also releases
 * the file where that is still open. */
static void disarm_procfs(void)
{
	if (!completion_done(&begun))
		complete_all(&begun);
	if (!folder)
		return;
	for (const struct stp_site *site = stp_procfs_first; site < end_made; site++)
		remove_proc_subtree(site->at.procfs.path, folder);
	kernel_param_lock(NULL);
	proc_remove(folder);
	leave_top_folder();
	kernel_param_unlock(NULL);
	folder = NULL;
}

STP_PART(procfs) = {
	.name = "procfs",
	.open = stp_procfs_open,
	.arm = arm_procfs,
	.start = start_procfs,
	.disarm = disarm_procfs,
};
