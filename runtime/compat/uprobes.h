/* The uprobe interface, which has changed in how probes are registered and how they are called. */
#ifndef STP_COMPAT_UPROBES_H
#define STP_COMPAT_UPROBES_H

#include <linux/uprobes.h>

#include "compat/compat.h"

#ifdef HAVE_UPROBE_SESSION_DATA
#define STP_UPROBE_PARAMETERS(...) __VA_ARGS__, __u64 *session_data
#else
#define STP_UPROBE_PARAMETERS(...) __VA_ARGS__
#endif

#ifdef HAVE_UPROBE_FILTER_CONTEXT
#define STP_UPROBE_FILTER_PARAMETERS(consumer, mm) consumer, enum uprobe_filter_ctx context, mm
#else
#define STP_UPROBE_FILTER_PARAMETERS(consumer, mm) consumer, mm
#endif

#ifdef HAVE_UPROBE_HANDLES
#define stp_uprobe_register uprobe_register
#define stp_uprobe_unregister(handle, inode, offset, consumer)                                     \
	uprobe_unregister_nosync(handle, consumer)
#define stp_uprobes_wait uprobe_unregister_sync
#else
struct uprobe;
#define stp_uprobe_register(inode, offset, semaphore, consumer)                                    \
	((struct uprobe *)ERR_PTR(uprobe_register_refctr(inode, offset, semaphore, consumer)))
#define stp_uprobe_unregister(handle, inode, offset, consumer)                                     \
	uprobe_unregister(inode, offset, consumer)
#define stp_uprobes_wait() ((void)0)
#endif

#endif
