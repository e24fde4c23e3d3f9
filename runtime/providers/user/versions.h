/* The files that process probes name, each with every inode that has stood at its paths. */
#ifndef STP_PROVIDERS_USER_VERSIONS_H
#define STP_PROVIDERS_USER_VERSIONS_H

#include <linux/types.h>

struct file;
struct inode;
struct stp_breakpoint_set;

/* What the part "uprobe" does for a file, which is given by its number.  These are pointers so that
 * other scripts link none of it.  Context: process. */
struct stp_prober {
	/* Equal for files that can have the same breakpoints; 0 for one that is no whole program.
	 */
	u64 (*sum)(u32 number, struct file *file);
	/* Gives an ERR_PTR() on failure, and NULL if the script has no spot in that file. */
	struct stp_breakpoint_set *(*set)(u32 number, struct inode *inode, bool is_first);
	void (*clear)(struct stp_breakpoint_set *set);
	void (*review)(void); /* in each round of the lookout */
};

/* Whether an inode is or was that file.  Context: under RCU, NMI included. */
bool stp_versions_include(u32 number, const struct inode *inode);

/* Context, for these six: a part's hooks. */

/* Each takes a descriptor of the loader's, which is the caller. */
int stp_versions_add_file(u32 count, int fd);
int stp_versions_add_path(u32 number, int root, const char *path);

/* Sets breakpoints in the files that the loader passed, and from now on in their successors. */
int stp_versions_probe(const struct stp_prober *prober, u32 last_number);

void stp_versions_follow(void);
void stp_versions_stop(void); /* clears all breakpoints; it may be repeated */
void stp_versions_close(void);

/* A round of the lookout, and what is left to do once nobody waits. */
void stp_versions_review(void);
void stp_versions_prune(void);

#endif
