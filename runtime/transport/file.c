/* The session file, through which the loader steers the run and reads its buffers. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "transport/transport.h"

static bool file_is_open; /* written under stp_control_lock */

static int snapshot(void __user *user)
{
	struct stp_snapshot request;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	return stp_session_snapshot(&request)
		       ?: (copy_to_user(user, &request, sizeof(request)) ? -EFAULT : 0);
}

static long session_ioctl(struct file *file, unsigned int request, unsigned long argument)
{
	u64 now;

	switch (request) {
	case STP_IOCTL_OPEN:
		return stp_session_open();
	case STP_IOCTL_START:
		return stp_session_start();
	case STP_IOCTL_FINISH:
		stp_session_finish(1);
		return 0;
	case STP_IOCTL_EXCHANGE:
	case STP_IOCTL_DETACH:
	case STP_IOCTL_RESUME:
		return stp_buffers_request(request, argument);
	case STP_IOCTL_SNAPSHOT:
		return snapshot((void __user *)argument);
	case STP_IOCTL_FLUSH:
		now = stp_buffers_flush();
		return put_user(now, (u64 __user *)argument);
	default:
		return -ENOTTY;
	}
}

static __poll_t session_poll(struct file *file, poll_table *table)
{
	stp_watch_for_news(file, table);
	return stp_stopping() || stp_message_peek() ? EPOLLIN : 0;
}

static int session_release(struct inode *inode, struct file *file)
{
	bool goes_on = stp_detached && stp_session_is_under_way();

	/* Disarming may be slow, and needs no lock against commands. */
	if (!goes_on)
		stp_session_finish(0);
	mutex_lock(&stp_control_lock);
	if (!goes_on)
		stp_session_release();
	WRITE_ONCE(file_is_open, false);
	mutex_unlock(&stp_control_lock);
	return 0;
}

static const struct file_operations session_ops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = session_ioctl,
	.poll = session_poll,
	.mmap = stp_buffers_map,
	.release = session_release,
};

struct file *stp_session_file(void)
{
	struct file *file = anon_inode_getfile("[spile]", &session_ops, NULL, O_RDONLY);

	WRITE_ONCE(file_is_open, !IS_ERR(file));
	return file;
}

int stp_session_is_unattended(void)
{
	return !READ_ONCE(file_is_open) && READ_ONCE(stp_detached) && stp_session_is_under_way();
}

static int show_detached(char *text, const struct kernel_param *parameter)
{
	return sprintf(text, "%c\n", stp_session_is_unattended() ? 'Y' : 'N');
}

static const struct kernel_param_ops detached_ops = { .set = stp_refuse_parameter,
						      .get = show_detached };

module_param_cb(spile_detached, &detached_ops, NULL, 0400);
