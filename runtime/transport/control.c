/* The netlink commands: see stp_protocol.h.  Each runs in its sender's process. */
#include <linux/file.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "transport/transport.h"

#define ATTRIBUTE(info, name) ((info)->attrs[STP_ATTRIBUTE_##name])

DEFINE_MUTEX(stp_control_lock);

static struct genl_family family;

/* An upload that has not come in full yet. */
static struct {
	char *data;
	u32 size, filled;
} upload;

/* `file` is left out if it is negative. */
static int reply(struct genl_info *info, const void *data, u32 size, int file)
{
	struct sk_buff *message =
		genlmsg_new(nla_total_size(size) + nla_total_size(sizeof(u32)), GFP_KERNEL);
	void *header;

	if (!message)
		return -ENOMEM;
	header = genlmsg_put_reply(message, info, &family, 0, info->genlhdr->cmd);
	if (!header || nla_put(message, STP_ATTRIBUTE_DATA, size, data) ||
	    (file >= 0 && nla_put_u32(message, STP_ATTRIBUTE_FILE, file))) {
		nlmsg_free(message);
		return -EMSGSIZE;
	}
	genlmsg_end(message, header);
	return genlmsg_reply(message, info);
}

static int hand_over_file(struct genl_info *info, int descriptor)
{
	struct stp_layout layout = {
		.anchor = (unsigned long)register_kprobe,
		.cpu_limit = stp_cpu_limit,
		.buffer_size = stp_buffer_size,
		.mapped = !(stp_module.flags & STP_MODULE_NETLINK_ONLY),
		.address_count = stp_module.address_count,
	};
	struct file *file = stp_session_file();
	int error;

	if (IS_ERR(file))
		return PTR_ERR(file);
	error = reply(info, &layout, sizeof(layout), descriptor);
	if (error)
		fput(file); /* its release runs later, as task work */
	else
		fd_install(descriptor, file);
	return error;
}

static int attach(struct genl_info *info)
{
	struct stp_settings settings = { 0 };
	int descriptor, error;

	if (ATTRIBUTE(info, DATA))
		nla_memcpy(&settings, ATTRIBUTE(info, DATA), sizeof(settings));
	if (settings.buffer_size &&
	    (settings.buffer_size < STP_LEAST_BUFFER || settings.buffer_size > STP_MOST_BUFFER))
		return -EINVAL;
	if (READ_ONCE(stp_state) != STP_STATE_LOADED)
		return -EBUSY;
	descriptor = get_unused_fd_flags(O_CLOEXEC);
	if (descriptor < 0)
		return descriptor;
	error = stp_session_attach(&settings) ?: hand_over_file(info, descriptor);
	if (error) {
		put_unused_fd(descriptor);
		stp_session_stop(STP_FAILED_BY_ERROR);
		stp_session_release();
	}
	return error;
}

static int rejoin(struct genl_info *info)
{
	int descriptor, error;

	if (!stp_session_is_unattended())
		return -EBUSY;
	descriptor = get_unused_fd_flags(O_CLOEXEC);
	if (descriptor < 0)
		return descriptor;
	error = hand_over_file(info, descriptor);
	if (error)
		put_unused_fd(descriptor);
	else
		stp_session_rejoin();
	return error;
}

static int recall(struct genl_info *info)
{
	u32 size, offset;
	const char *note = stp_note(&size);

	if (!note)
		return -ENOENT;
	if (!ATTRIBUTE(info, OFFSET) || nla_get_u32(ATTRIBUTE(info, OFFSET)) > size)
		return -EINVAL;
	offset = nla_get_u32(ATTRIBUTE(info, OFFSET));
	return reply(info, note + offset, min_t(u32, size - offset, STP_MOST_DATA), -1);
}

static int set(struct genl_info *info)
{
	s64 number = ATTRIBUTE(info, NUMBER) ? nla_get_u64(ATTRIBUTE(info, NUMBER)) : 0;

	if (!ATTRIBUTE(info, NAME) || !ATTRIBUTE(info, TEXT))
		return -EINVAL;
	return stp_session_set(nla_data(ATTRIBUTE(info, NAME)), nla_data(ATTRIBUTE(info, TEXT)),
			       ATTRIBUTE(info, NUMBER) ? &number : NULL);
}

static int resolve(struct genl_info *info)
{
	const struct nlattr *data = ATTRIBUTE(info, DATA);

	if (!data || !ATTRIBUTE(info, OFFSET) || nla_len(data) % sizeof(u64))
		return -EINVAL;
	return stp_session_resolve(nla_get_u32(ATTRIBUTE(info, OFFSET)), nla_data(data),
				   nla_len(data) / sizeof(u64));
}

static void forget_upload(void)
{
	kvfree(upload.data);
	upload.data = NULL;
}

/* Pieces come in order, and the part sees only the whole. */
static int take_upload(struct genl_info *info)
{
	const struct nlattr *data = ATTRIBUTE(info, DATA);
	u32 size, offset;
	int error;

	if (!data || !ATTRIBUTE(info, NAME) || !ATTRIBUTE(info, SIZE) || !ATTRIBUTE(info, OFFSET))
		return -EINVAL;
	size = nla_get_u32(ATTRIBUTE(info, SIZE));
	offset = nla_get_u32(ATTRIBUTE(info, OFFSET));
	if (!size || size > STP_MOST_UPLOAD || (u64)offset + nla_len(data) > size)
		return -EINVAL;
	if (!offset) {
		forget_upload();
		upload.data = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
		upload.size = size;
		upload.filled = 0;
		if (!upload.data)
			return -ENOMEM;
	}
	if (!upload.data || size != upload.size || offset != upload.filled)
		return -EINVAL;
	memcpy(upload.data + offset, nla_data(data), nla_len(data));
	upload.filled += nla_len(data);
	if (upload.filled < size)
		return 0;
	if (!nla_strcmp(ATTRIBUTE(info, NAME), STP_NOTE)) {
		stp_keep_note(upload.data, size);
		upload.data = NULL;
		return 0;
	}
	error = stp_session_upload(nla_data(ATTRIBUTE(info, NAME)), upload.data, size);
	forget_upload();
	return error;
}

static int give_status(struct genl_info *info)
{
	struct stp_status status = {
		.state = smp_load_acquire(&stp_state), /* pairs with stp_session_finish() */
		.failed = stp_session_failed(),
		.lost_messages = stp_messages_lost(),
		.memory = stp_most_memory,
	};

	stp_hits_count(&status);
	stp_buffers_count(&status);
	return reply(info, &status, sizeof(status), -1);
}

static int give_message(struct genl_info *info)
{
	const struct stp_message *message = stp_message_peek();
	int error;

	if (!message)
		return 0;
	error = reply(info, message, stp_message_size(), -1);
	if (!error)
		stp_message_drop();
	return error;
}

static int fetch(struct genl_info *info)
{
	const char *buffer;
	u32 offset, size;

	if (!ATTRIBUTE(info, CPU) || !ATTRIBUTE(info, OFFSET) || !ATTRIBUTE(info, SIZE))
		return -EINVAL;
	buffer = stp_buffer_of(nla_get_u32(ATTRIBUTE(info, CPU)));
	offset = nla_get_u32(ATTRIBUTE(info, OFFSET));
	size = nla_get_u32(ATTRIBUTE(info, SIZE));
	if (!buffer || size > STP_MOST_DATA || (u64)offset + size > stp_buffer_size)
		return -EINVAL;
	return reply(info, buffer + offset, size, -1);
}

static int run_locked(struct genl_info *info)
{
	switch (info->genlhdr->cmd) {
	case STP_COMMAND_ATTACH:
		return attach(info);
	case STP_COMMAND_SET:
		return set(info);
	case STP_COMMAND_RESOLVE:
		return resolve(info);
	case STP_COMMAND_UPLOAD:
		return take_upload(info);
	case STP_COMMAND_STOP:
		stp_session_stop(0);
		return 0;
	case STP_COMMAND_STATUS:
		return give_status(info);
	case STP_COMMAND_MESSAGE:
		return give_message(info);
	case STP_COMMAND_FETCH:
		return fetch(info);
	case STP_COMMAND_REJOIN:
		return rejoin(info);
	case STP_COMMAND_RECALL:
		return recall(info);
	default:
		return -EOPNOTSUPP;
	}
}

static int run_command(struct sk_buff *request, struct genl_info *info)
{
	int error;

	/* Whoever controls a module can do what loading one can; CAP_NET_ADMIN is not enough. */
	if (!netlink_capable(request, CAP_SYS_MODULE))
		return -EPERM;
	if (info->genlhdr->version != STP_PROTOCOL_VERSION)
		return -EPROTONOSUPPORT;
	if (mutex_lock_killable(&stp_control_lock))
		return -EINTR;
	error = run_locked(info);
	mutex_unlock(&stp_control_lock);
	return error;
}

static const struct nla_policy policy[STP_ATTRIBUTE_LIMIT] = {
	[STP_ATTRIBUTE_SIZE] = { .type = NLA_U32 },
	[STP_ATTRIBUTE_DATA] = { .type = NLA_BINARY, .len = STP_MOST_DATA },
	[STP_ATTRIBUTE_NAME] = { .type = NLA_NUL_STRING },
	[STP_ATTRIBUTE_TEXT] = { .type = NLA_NUL_STRING },
	[STP_ATTRIBUTE_NUMBER] = { .type = NLA_U64 },
	[STP_ATTRIBUTE_OFFSET] = { .type = NLA_U32 },
	[STP_ATTRIBUTE_CPU] = { .type = NLA_U32 },
};

#define COMMAND(name)                                                                              \
	{                                                                                          \
		.cmd = STP_COMMAND_##name, .doit = run_command                                     \
	}

static const struct genl_small_ops commands[] = {
	COMMAND(ATTACH), COMMAND(SET),	   COMMAND(RESOLVE), COMMAND(UPLOAD), COMMAND(STOP),
	COMMAND(STATUS), COMMAND(MESSAGE), COMMAND(FETCH),   COMMAND(REJOIN), COMMAND(RECALL),
};

static struct genl_family family = {
	.version = STP_PROTOCOL_VERSION,
	.maxattr = STP_ATTRIBUTE_LIMIT - 1,
	.policy = policy,
	.netnsok = true,
	.parallel_ops = true,
	.small_ops = commands,
	.n_small_ops = ARRAY_SIZE(commands),
	.module = THIS_MODULE,
};

int stp_control_open(void)
{
	BUILD_BUG_ON(sizeof(family.name) != STP_FAMILY_NAME_SIZE);
	stp_family_name(family.name, THIS_MODULE->name);
	return stp_family_add(&family);
}

void stp_control_close(void)
{
	stp_family_remove(&family);
	forget_upload();
}
