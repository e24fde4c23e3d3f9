/* Notices changes to folders and files, and has a worker call stp_versions_review() for them.  The
 * task that made a change waits for that round, and so does one that opens the file meanwhile, so
 * nothing can run a new file before it has been looked at.  There is also a round each second, for
 * changes that the kernel does not announce, such as a mount.
 *
 * What a round does not ask for again is no longer watched. */
#ifndef STP_PROVIDERS_USER_LOOKOUT_H
#define STP_PROVIDERS_USER_LOOKOUT_H

#include <linux/types.h>

struct inode;
struct path;

/* Context, for these two: a part's hooks.  Each has a round, and waits for it. */
int stp_lookout_start(void);
void stp_lookout_stop(void);

/* Asks for a round, and waits a while for it.  Context: process. */
void stp_lookout_ask(void);

/* Context, for the rest: in a round. */

/* Watches a name in a folder, and looks it up without following a link.  *was_guarded says whether
 * it was watched before this round. */
int stp_lookout_find(const struct path *folder, const char *name, struct path *found,
		     bool *was_guarded);

/* What has happened to a file since the last round. */
struct stp_file_news {
	bool was_written;
	bool may_differ;  /* also if a writer has closed it, or it was not watched */
	bool wants_opens; /* for the caller to set: the target set's next open asks for a round */
};

/* NULL if it cannot be watched. */
struct stp_file_news *stp_lookout_file(struct inode *inode);

/* Whether a process may have started from a file that this round finds at such a name. */
bool stp_lookout_is_late(bool was_guarded);

/* Whether this round is for an open by a process of the target set. */
bool stp_lookout_saw_open(void);

#endif
