/* The kernel headers that most of the runtime needs.  Reading them is most of the time that a file
 * takes to compile, so Kbuild precompiles this and has each such file start with it.  The first
 * two are those that kbuild itself starts every file with. */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
