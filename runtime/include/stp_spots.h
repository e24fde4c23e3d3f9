/* A spot is one instruction with a breakpoint, and the steps that any site takes there.  A module
 * gathers its own; for BPF the translator does. */
#ifndef STP_SPOTS_H
#define STP_SPOTS_H

#include "stp_user.h"

struct stp_duty {
	const struct stp_site *site;
	const struct stp_user_step *step;
};

struct stp_spot {
	u32 file; /* of its sites, numbered as in stp_at.h */
	u32 count;
	const struct stp_duty *duties; /* in the order that they are done */
	u64 offset, semaphore;
	const void *program; /* if set, only processes that run this inode are wanted */
	_Bool has_hits;	     /* some step is STP_USER_HIT */
	_Bool is_plain;	     /* every step is, and is all that its site has */
	_Bool in_go;
};

#define STP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int stp_compare_spots(const struct stp_duty *a, const struct stp_duty *b)
{
	return STP_COMPARE(a->site->at.uprobe.file, b->site->at.uprobe.file)
		       ?: STP_COMPARE(a->step->offset, b->step->offset);
}

static inline int stp_compare_duties(const void *left, const void *right)
{
	const struct stp_duty *a = left, *b = right;

	return stp_compare_spots(a, b) ?: STP_COMPARE(a->step->role, b->step->role)
		       ?: STP_COMPARE(a->site, b->site);
}

/* Many functions may end in a jump to the same one, and each asks for the same steps there. */
static inline _Bool stp_is_redundant(const struct stp_duty *duty, const struct stp_duty *last)
{
	return duty->step->role != STP_USER_HIT && !stp_compare_spots(duty, last) &&
	       !__builtin_memcmp(duty->step, last->step, sizeof(*duty->step)) &&
	       duty->site->at.uprobe.process == last->site->at.uprobe.process;
}

static inline void stp_add_duty(struct stp_spot *spot, const struct stp_duty *duty)
{
	const struct stp_site *site = duty->site;

	if (!spot->count++) {
		spot->file = site->at.uprobe.file;
		spot->offset = duty->step->offset;
		spot->duties = duty;
		spot->is_plain = 1;
	}
	spot->is_plain &= site->at.uprobe.step_count == 1;
	spot->in_go |= !!(site->flags & STP_SITE_GO);
	if (duty->step->role == STP_USER_HIT) {
		spot->has_hits = 1;
		spot->semaphore = (u64)site->at.uprobe.semaphore ?: spot->semaphore;
	}
}

/* Takes duties in the order of stp_compare_duties(), and zeroed room for as many spots.  Returns
 * how many they make. */
static inline u32 stp_gather_spots(struct stp_duty *duties, u64 count, struct stp_spot *spots)
{
	u32 made = 0;

	for (u64 i = 0, kept = 0; i < count; i++) {
		if (kept && stp_is_redundant(&duties[i], &duties[kept - 1]))
			continue;
		made += !kept || stp_compare_spots(&duties[kept - 1], &duties[i]);
		duties[kept] = duties[i];
		stp_add_duty(&spots[made - 1], &duties[kept++]);
	}
	return made;
}

#endif
