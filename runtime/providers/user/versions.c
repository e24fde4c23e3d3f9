#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "compat/files.h"
#include "core/hit.h"
#include "providers/user/lookout.h"
#include "providers/user/versions.h"

/* For an exec that opened the old file to have mapped it. */
#define GRACE (2 * HZ)

struct version {
	struct hlist_node node;
	struct file *file;
	struct inode *inode, *real; /* on overlayfs, processes map the real one beneath */
	struct stp_breakpoint_set *breakpoints;
	const char *path;
	unsigned long named_at;
	bool is_late, is_unfit, is_reported;
};

struct path_of_file {
	struct path_of_file *next;
	struct path root;
	int error; /* the last that was reported */
	char text[];
};

/* Once the lookout has started, only its rounds change these. */
static struct probed_file {
	struct hlist_head versions;
	struct path_of_file *paths;
	u64 sum;
	bool has_spots;
} * files;
static u32 file_count, file_room;

static const struct stp_prober *prober;
static const struct cred *loader; /* with whose rights paths are followed */
static bool is_first_round = true;

#define for_each_file(file)                                                                        \
	for (struct probed_file *file = files; file < files + file_count; file++)

static u32 number_of(const struct probed_file *file)
{
	return file - files + 1;
}

bool stp_versions_include(u32 number, const struct inode *inode)
{
	const struct version *version;

	/* Pairs with the store in stp_versions_add_file(). */
	if (number - 1 >= smp_load_acquire(&file_count))
		return false;
	hlist_for_each_entry_rcu(version, &files[number - 1].versions, node)
		if (version->inode == inode)
			return true;
	return false;
}

/* Takes over the reference to `opened`, whatever happens. */
static struct version *add_version(struct probed_file *file, struct file *opened)
{
	struct version *version = kzalloc(sizeof(*version), GFP_KERNEL);

	if (!version) {
		fput(opened);
		return NULL;
	}
	version->file = opened;
	version->inode = file_inode(opened);
	version->real = d_real_inode(opened->f_path.dentry);
	version->path = "a probed file";
	hlist_add_head_rcu(&version->node, &file->versions);
	return version;
}

static void clear_breakpoints(struct version *version)
{
	if (version->breakpoints)
		prober->clear(version->breakpoints);
	version->breakpoints = NULL;
}

static void free_version(struct version *version)
{
	clear_breakpoints(version);
	fput(version->file);
	kfree(version);
}

/* Context, from here to the part's hooks: a round of the lookout. */

static void report(const char *path, const char *what)
{
	stp_notice("%s %s", path, what);
	stp_count_skipped(STP_SKIP_REPLACED, 1);
}

static void go_up(struct path *at, const struct path *root)
{
	struct dentry *parent;

	while (!path_equal(at, root) && at->dentry == at->mnt->mnt_root && follow_up(at))
		;
	if (path_equal(at, root))
		return;
	parent = dget_parent(at->dentry);
	dput(at->dentry);
	at->dentry = parent;
}

/* Those such as /proc/PID/root lead straight to their place, and have a text only for show.  Asking
 * for that outside the kernel's own look-up would crash it. */
static bool is_magic_link(const struct dentry *dentry)
{
	return d_is_symlink(dentry) && d_inode(dentry)->i_op->readlink;
}

/* Puts a link's text before the rest of a path. */
static char *through_link(struct dentry *link, const char *rest)
{
	DEFINE_DELAYED_CALL(done);
	const char *text = is_magic_link(link) ? NULL : vfs_get_link(link, &done);
	char *path = IS_ERR_OR_NULL(text) ? NULL : kasprintf(GFP_KERNEL, "%s/%s", text, rest ?: "");

	do_delayed_call(&done);
	return path;
}

/* Looks a path up one name at a time, as a change to any of them, or to a link's, changes the file.
 * The caller puts *at. */
static int walk(const struct path_of_file *path, struct path *at, bool *was_guarded)
{
	char *text = kstrdup(path->text, GFP_KERNEL), *rest = text;
	int error = text ? 0 : -ENOMEM;

	*at = path->root;
	path_get(at);
	for (int links = 0; rest && !error;) {
		const char *name = strsep(&rest, "/");
		struct path found;

		if (!strcmp(name, ".."))
			go_up(at, &path->root);
		if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		error = d_is_dir(at->dentry) ? stp_lookout_find(at, name, &found, was_guarded)
					     : -ENOENT;
		if (!error && is_magic_link(found.dentry)) {
			path_put(&found);
			error = vfs_path_lookup(at->dentry, at->mnt, name, LOOKUP_FOLLOW, &found);
		}
		if (error)
			break;
		if (!d_is_symlink(found.dentry)) {
			swap(*at, found);
		} else {
			rest = ++links <= MAXSYMLINKS ? through_link(found.dentry, rest) : NULL;
			kfree(text);
			text = rest;
			error = text ? 0 : -ELOOP;
			if (text && *text == '/') {
				path_put(at);
				*at = path->root;
				path_get(at);
			}
		}
		path_put(&found);
	}
	kfree(text);
	return error ?: d_is_reg(at->dentry) ? 0 : -ENOENT;
}

static struct version *version_at(struct probed_file *file, const struct path *at, bool was_guarded)
{
	const struct inode *real = d_real_inode(at->dentry);
	struct version *version;
	struct file *opened;

	hlist_for_each_entry(version, &file->versions, node)
		if (version->real == real)
			return version;
	opened = dentry_open(at, O_RDONLY | O_LARGEFILE | O_NONBLOCK | O_NOATIME, loader);
	if (IS_ERR(opened))
		return ERR_CAST(opened);
	version = add_version(file, opened);
	if (!version)
		return ERR_PTR(-ENOMEM);
	version->is_late = !is_first_round && stp_lookout_is_late(was_guarded);
	return version;
}

/* A path that leads nowhere for a while, as in the middle of an upgrade, loses nothing. */
static void follow(struct probed_file *file, struct path_of_file *path)
{
	struct version *version;
	bool was_guarded = false;
	struct path at;
	int error = walk(path, &at, &was_guarded);

	version = error ? ERR_PTR(error) : version_at(file, &at, was_guarded);
	path_put(&at);
	error = PTR_ERR_OR_ZERO(version);
	if (!error) {
		version->path = path->text;
		version->named_at = jiffies;
	} else if (error != path->error && error != -ENOENT && error != -ELOOP &&
		   error != -ESTALE) {
		stp_notice(
			"%s cannot be followed: error %d; if it is replaced, hits will be missing",
			path->text, -error);
		stp_count_skipped(STP_SKIP_REPLACED, 1);
	}
	path->error = error;
}

/* Bytes that were written may be what the kernel has copied from under a breakpoint, and truncation
 * takes breakpoints out of running processes, so then even the same build is probed afresh.
 * Returns whether anything has changed. */
static bool probe_again(struct probed_file *file, struct version *version, bool was_written)
{
	u64 sum = prober->sum(number_of(file), version->file);
	struct inode *real = version->real;

	if (version->breakpoints && sum == file->sum && !was_written)
		return false;
	clear_breakpoints(version);

	/* One that is still being written can be neither run nor judged. */
	version->is_unfit = sum || (i_size_read(real) && !inode_is_open_for_write(real));
	if (sum && sum == file->sum) {
		struct stp_breakpoint_set *set = prober->set(number_of(file), real, false);

		version->is_unfit = IS_ERR(set);
		version->breakpoints = IS_ERR(set) ? NULL : set;
		version->is_reported = false;
	}
	return true;
}

static void review(struct probed_file *file, struct version *version)
{
	struct stp_file_news *news = stp_lookout_file(version->inode);
	bool is_open_case = !version->breakpoints && !version->is_unfit;
	bool is_missed = version->is_late;

	/* A write to the lower file of an overlay goes to a copy, which is another version. */
	if (d_real_inode(version->file->f_path.dentry) != version->real)
		return;
	if ((!news || news->may_differ || is_open_case) &&
	    probe_again(file, version, news && news->was_written) && !is_first_round)
		is_missed |= mapping_mapped(version->real->i_mapping);
	if (version->breakpoints && is_missed)
		report(version->path, "was in use before its new contents could be probed, so hits "
				      "may be missing");
	if (version->is_unfit && !version->is_reported && (is_missed || stp_lookout_saw_open())) {
		report(version->path, "has been replaced by another build, which is not probed, so "
				      "its hits are missing; run stap again");
		version->is_reported = true;
	}
	version->is_late &= !version->breakpoints && !version->is_unfit;
	if (news) /* pairs with on_file() in lookout.c */
		smp_store_release(&news->wants_opens,
				  !version->breakpoints && !version->is_reported);
}

void stp_versions_review(void)
{
	const struct cred *own = override_creds(loader);
	struct version *version;

	/* Pairs with stp_versions_add_path(). */
	for_each_file(file)
		for (struct path_of_file *path = smp_load_acquire(&file->paths); path;
		     path = path->next)
			follow(file, path);
	if (prober)
		prober->review();
	for_each_file(file)
		hlist_for_each_entry(version, &file->versions, node)
			if (file->has_spots)
				review(file, version);
	is_first_round = false;
	revert_creds(own);
}

/* So that a long run does not keep every removed file on its disk. */
void stp_versions_prune(void)
{
	struct hlist_node *next;
	struct version *version;

	for_each_file(file) {
		hlist_for_each_entry_safe(version, next, &file->versions, node) {
			if (!file->paths || !d_unlinked(version->file->f_path.dentry) ||
			    time_in_range(jiffies, version->named_at, version->named_at + GRACE) ||
			    mapping_mapped(version->real->i_mapping) || version->real->i_nlink)
				continue;
			hlist_del_rcu(&version->node);
			synchronize_rcu_expedited();
			free_version(version);
		}
	}
}

int stp_versions_add_file(u32 count, int fd)
{
	struct file *opened;

	if (!files) {
		files = stp_alloc((u64)count * sizeof(*files), -1, "the probed files");
		if (!files)
			return -ENOMEM;
		file_room = count;
		loader = get_current_cred();
	}
	if (file_count == file_room)
		return -EINVAL;
	opened = fget(fd);
	if (!opened)
		return -EBADF;
	if (!add_version(&files[file_count], opened))
		return -ENOMEM;
	smp_store_release(&file_count, file_count + 1); /* pairs with stp_versions_include() */
	return 0;
}

int stp_versions_add_path(u32 number, int root, const char *text)
{
	struct path_of_file *path;
	struct file *folder;

	if (number - 1 >= file_count || !is_first_round)
		return -EINVAL;
	folder = fget(root);
	if (!folder)
		return -EBADF;
	path = stp_alloc(struct_size(path, text, strlen(text) + 1), -1, "the probed files");
	if (path) {
		path->root = folder->f_path;
		path_get(&path->root);
		memcpy(path->text, text, strlen(text));
		path->next = files[number - 1].paths;
		smp_store_release(&files[number - 1].paths, path); /* see stp_versions_review() */
	}
	fput(folder);
	return path ? 0 : -ENOMEM;
}

int stp_versions_probe(const struct stp_prober *given, u32 last_number)
{
	if (last_number > file_count)
		return stp_start_error(-ENOENT, "the loader did not pass the probed files");
	prober = given;
	for_each_file(file) {
		struct version *version = hlist_entry(file->versions.first, struct version, node);
		struct stp_breakpoint_set *set;

		file->sum = prober->sum(number_of(file), version->file);
		set = prober->set(number_of(file), version->real, true);
		if (IS_ERR(set))
			return PTR_ERR(set);
		version->breakpoints = set;
		file->has_spots = set;
	}
	return 0;
}

void stp_versions_follow(void)
{
	if (file_count && stp_lookout_start())
		report("a probed file", "cannot be followed, as the kernel is out of memory");
}

void stp_versions_stop(void)
{
	struct version *version;

	stp_lookout_stop();
	for_each_file(file)
		hlist_for_each_entry(version, &file->versions, node)
			clear_breakpoints(version);
}

void stp_versions_close(void)
{
	struct hlist_node *next;
	struct version *version;

	for_each_file(file) {
		hlist_for_each_entry_safe(version, next, &file->versions, node)
			free_version(version);
		while (file->paths) {
			struct path_of_file *path = file->paths;

			file->paths = path->next;
			path_put(&path->root);
			stp_free(path);
		}
	}
	stp_free(files);
	put_cred(loader);
}
