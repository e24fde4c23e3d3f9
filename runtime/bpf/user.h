/* What the files on programs share in BPF, beyond providers/user/. */
#ifndef STP_BPF_USER_FILES_H
#define STP_BPF_USER_FILES_H

#include "bpf/areas.h"
#include "core/hit.h"
#include "providers/user/user.h"

/* files.c: as stp_user_wants(), for a task's address. */
bool stp_wants_task(u64 task, s64 process);

/* activations.c.  Each takes a struct task_struct; the second is the current task's new child. */
int stp_calls_open(const struct stp_site *sites, u32 count);
void stp_calls_forget(u64 task); /* of its process; or with 0, all */
void stp_calls_copy(struct stp_context *c, u64 child);

/* return_spots.c */
int stp_watches_open(void);
int stp_watches_answer(const struct stp_bpf_question *question);

/* process.c: see STP_BPF_GREET. */
s64 stp_greet_next(struct stp_context *c, s64 last);

#endif
