#include "loader/backends/module/control.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PACKET_SIZE (STP_MOST_DATA + 4096)
#define MOST_NAME 1024
#define MOST_MESSAGE 8192

struct control {
	struct mnl_socket *socket;
	pthread_mutex_t lock; /* held from start_request() to the end of transact() */
	uint16_t family;
	uint32_t sequence;
	_Alignas(struct nlmsghdr) char packet[PACKET_SIZE];
};

/* Where an attribute of the reply goes.  A list of them ends with a type of 0. */
struct wanted {
	uint16_t type;
	void *data;
	size_t room, length;
};

static struct nlmsghdr *start_request(struct control *control, uint8_t command)
{
	pthread_mutex_lock(&control->lock);
	struct nlmsghdr *request = mnl_nlmsg_put_header(control->packet);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(request, sizeof(*generic));

	request->nlmsg_type = control->family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	request->nlmsg_seq = ++control->sequence;
	generic->cmd = command;
	generic->version = STP_PROTOCOL_VERSION;
	return request;
}

static int take_attribute(const struct nlattr *attribute, void *list)
{
	for (struct wanted *wanted = list; wanted && wanted->type; wanted++) {
		if (wanted->type == mnl_attr_get_type(attribute)) {
			wanted->length = MIN(wanted->room, mnl_attr_get_payload_len(attribute));
			memcpy(wanted->data, mnl_attr_get_payload(attribute), wanted->length);
		}
	}
	return MNL_CB_OK;
}

static int take_reply(const struct nlmsghdr *reply, void *list)
{
	return mnl_attr_parse(reply, sizeof(struct genlmsghdr), take_attribute, list);
}

/* Only the kernel is listened to, and libmnl does not say who sent a packet. */
static ssize_t receive(struct control *control)
{
	struct sockaddr_nl sender = { 0 };
	socklen_t size = sizeof(sender);
	ssize_t length;

	do {
		length = recvfrom(mnl_socket_get_fd(control->socket), control->packet, PACKET_SIZE,
				  0, (struct sockaddr *)&sender, &size);
	} while (length < 0 ? errno == EINTR : sender.nl_pid != 0);
	return length;
}

static bool transact(struct control *control, const struct nlmsghdr *request, struct wanted *list)
{
	int result = MNL_CB_OK;

	if (mnl_socket_sendto(control->socket, request, request->nlmsg_len) < 0)
		result = MNL_CB_ERROR;
	while (result == MNL_CB_OK) {
		ssize_t length = receive(control);

		result = length < 0 ? MNL_CB_ERROR
				    : mnl_cb_run(control->packet, length, control->sequence, 0,
						 take_reply, list);
	}
	pthread_mutex_unlock(&control->lock);
	return result == MNL_CB_STOP;
}

static bool find_family(struct control *control, const char *module_name)
{
	struct wanted reply[] = {
		{ CTRL_ATTR_FAMILY_ID, &control->family, sizeof(control->family), 0 },
		{ 0 },
	};
	struct nlmsghdr *request = start_request(control, CTRL_CMD_GETFAMILY);
	char name[STP_FAMILY_NAME_SIZE];

	stp_family_name(name, module_name);
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, name);
	return transact(control, request, reply);
}

struct control *control_open(const char *module_name)
{
	/* Once connected, the socket is refused to other senders, who could fill its queue. */
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct control *control = xcalloc(1, sizeof(*control));

	pthread_mutex_init(&control->lock, NULL);
	control->family = GENL_ID_CTRL;
	control->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (control->socket && mnl_socket_bind(control->socket, 0, MNL_SOCKET_AUTOPID) == 0 &&
	    connect(mnl_socket_get_fd(control->socket), (const void *)&kernel, sizeof(kernel)) ==
		    0 &&
	    find_family(control, module_name))
		return control;
	control_close(control);
	return NULL;
}

void control_close(struct control *control)
{
	int saved = errno;

	if (control && control->socket)
		mnl_socket_close(control->socket);
	free(control);
	errno = saved;
}

static int ask_for_file(struct control *control, const struct nlmsghdr *request,
			struct stp_layout *layout)
{
	int file = -1;
	struct wanted reply[] = {
		{ STP_ATTRIBUTE_FILE, &file, sizeof(file), 0 },
		{ STP_ATTRIBUTE_DATA, layout, sizeof(*layout), 0 },
		{ 0 },
	};

	*layout = (struct stp_layout){ 0 };
	return transact(control, request, reply) ? file : -1;
}

int control_attach(struct control *control, const struct stp_settings *settings,
		   struct stp_layout *layout)
{
	struct nlmsghdr *request = start_request(control, STP_COMMAND_ATTACH);

	mnl_attr_put(request, STP_ATTRIBUTE_DATA, sizeof(*settings), settings);
	return ask_for_file(control, request, layout);
}

int control_rejoin(struct control *control, struct stp_layout *layout)
{
	return ask_for_file(control, start_request(control, STP_COMMAND_REJOIN), layout);
}

bool control_recall(struct control *control, struct buffer *note)
{
	for (uint32_t offset = 0;;) {
		char *room = buffer_reserve(note, STP_MOST_DATA);
		struct wanted reply[] = { { STP_ATTRIBUTE_DATA, room, STP_MOST_DATA, 0 }, { 0 } };
		struct nlmsghdr *request = start_request(control, STP_COMMAND_RECALL);

		mnl_attr_put_u32(request, STP_ATTRIBUTE_OFFSET, offset);
		if (!transact(control, request, reply))
			return false;
		room[reply[0].length] = '\0';
		if (!reply[0].length)
			return true;
		note->length += reply[0].length;
		offset += reply[0].length;
	}
}

bool control_set(struct control *control, const char *name, const char *value)
{
	int64_t number;

	if (strlen(name) > MOST_NAME || strlen(value) > STP_MOST_DATA) {
		errno = E2BIG;
		return false;
	}
	struct nlmsghdr *request = start_request(control, STP_COMMAND_SET);

	mnl_attr_put_strz(request, STP_ATTRIBUTE_NAME, name);
	mnl_attr_put_strz(request, STP_ATTRIBUTE_TEXT, value);
	if (parse_integer(value, &number))
		mnl_attr_put_u64(request, STP_ATTRIBUTE_NUMBER, number);
	return transact(control, request, NULL);
}

bool control_resolve(struct control *control, const uint64_t *addresses, uint32_t count)
{
	const uint32_t most = STP_MOST_DATA / sizeof(*addresses);

	for (uint32_t first = 0; first < count; first += most) {
		struct nlmsghdr *request = start_request(control, STP_COMMAND_RESOLVE);

		mnl_attr_put_u32(request, STP_ATTRIBUTE_OFFSET, first);
		mnl_attr_put(request, STP_ATTRIBUTE_DATA,
			     MIN(most, count - first) * sizeof(*addresses), addresses + first);
		if (!transact(control, request, NULL))
			return false;
	}
	return true;
}

bool control_upload(struct control *control, const char *part, const void *data, size_t size)
{
	static pthread_mutex_t whole = PTHREAD_MUTEX_INITIALIZER; /* pieces must not interleave */
	bool sent = true;

	if (size > STP_MOST_UPLOAD || strlen(part) > MOST_NAME) {
		errno = E2BIG;
		return false;
	}
	pthread_mutex_lock(&whole);
	for (size_t offset = 0; sent && offset < size; offset += STP_MOST_DATA) {
		struct nlmsghdr *request = start_request(control, STP_COMMAND_UPLOAD);

		mnl_attr_put_strz(request, STP_ATTRIBUTE_NAME, part);
		mnl_attr_put_u32(request, STP_ATTRIBUTE_SIZE, size);
		mnl_attr_put_u32(request, STP_ATTRIBUTE_OFFSET, offset);
		mnl_attr_put(request, STP_ATTRIBUTE_DATA, MIN(STP_MOST_DATA, size - offset),
			     (const char *)data + offset);
		sent = transact(control, request, NULL);
	}
	pthread_mutex_unlock(&whole);
	return sent;
}

bool control_stop(struct control *control)
{
	return transact(control, start_request(control, STP_COMMAND_STOP), NULL);
}

bool control_status(struct control *control, struct stp_status *status)
{
	struct wanted reply[] = { { STP_ATTRIBUTE_DATA, status, sizeof(*status), 0 }, { 0 } };

	*status = (struct stp_status){ 0 };
	return transact(control, start_request(control, STP_COMMAND_STATUS), reply);
}

const struct stp_message *control_message(struct control *control, struct buffer *room)
{
	char *data = buffer_reserve(room, MOST_MESSAGE);
	struct wanted reply[] = { { STP_ATTRIBUTE_DATA, data, MOST_MESSAGE, 0 }, { 0 } };

	if (!transact(control, start_request(control, STP_COMMAND_MESSAGE), reply) ||
	    reply[0].length <= sizeof(struct stp_message))
		return NULL;
	data[reply[0].length] = '\0';
	room->length = reply[0].length;
	return (const struct stp_message *)data;
}

bool control_fetch(struct control *control, uint32_t cpu, uint32_t offset, void *to, size_t size)
{
	for (size_t done = 0; done < size; done += STP_MOST_DATA) {
		size_t piece = MIN(STP_MOST_DATA, size - done);
		struct wanted reply[] = { { STP_ATTRIBUTE_DATA, (char *)to + done, piece, 0 },
					  { 0 } };
		struct nlmsghdr *request = start_request(control, STP_COMMAND_FETCH);

		mnl_attr_put_u32(request, STP_ATTRIBUTE_CPU, cpu);
		mnl_attr_put_u32(request, STP_ATTRIBUTE_OFFSET, offset + done);
		mnl_attr_put_u32(request, STP_ATTRIBUTE_SIZE, piece);
		if (!transact(control, request, reply))
			return false;
	}
	return true;
}
